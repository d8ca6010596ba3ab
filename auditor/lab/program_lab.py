"""The lab of one program: meets `rules.lab.Lab`, and keeps its budget."""

import posixpath
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from auditor.course.model import Assignment
from auditor.intake.snapshot import is_safe
from auditor.lab.call import Call, fill
from auditor.lab.harness import Harness, as_reported, with_harness
from auditor.lab.recipe import Product, Recipe
from auditor.lab.workshop import Performed, Workshop, committed_folders
from auditor.runtimes.python import as_it_varies
from auditor.runtimes.runtime import Runtime
from auditor.sandbox.host import is_linux
from reference_impls.common.task import Case, Task
from reference_impls.declared.comparison import STREAM
from rules.experiments.staff_code import READING
from rules.lab import BudgetSpent, Era, Experiment, NotChecked, Run, Upgrade

if TYPE_CHECKING:  # its module imports what only Linux has
    from auditor.lab.toolchain import JavaToolchain, NativeToolchain

_INSTRUMENT_SLOWDOWN = 3
_LEAST_CHARGE = 0.05


@dataclass(frozen=True)
class Program:
    """An assignment's program, and how to run it."""

    assignment: Assignment
    task: Task
    entry: str
    runtime: Runtime
    call: Call
    wait: float | None = None  # CPU seconds after which one of its cases is stopped


class ProgramLab:
    def __init__(self, workshop: Workshop, program: Program, budget: float = 0) -> None:
        self.workshop, self.program, self.budget = workshop, program, budget
        self.spent = 0.0
        self.reserve = 0.0  # held back for a later step
        self._runs: dict[str, Run] = {}

    @property
    def remaining(self) -> float:
        return max(self.budget - self.reserve - self.spent, 0)

    def run(self, experiment: Experiment, cpu_limit: float | None = None) -> Run:
        recipe = self._recipe(experiment)
        limit = cpu_limit or self.workshop.limits.probe_cpu * (_INSTRUMENT_SLOWDOWN if experiment.instruments else 1)
        return self._known(recipe, experiment, limit) or self._perform(recipe, experiment, limit)

    def run_small(self, experiment: Experiment, cpu_limit: float) -> Run:
        return self._tried(self._recipe(experiment), experiment, cpu_limit, is_small=True)[1]

    @cached_property
    def toolchain(self) -> "NativeToolchain | JavaToolchain":
        if not is_linux():
            raise NotChecked(
                "C, C++, Java 프로그램의 원인은 Linux에서만 찾는다.", "WSL2나 GitHub Actions에서 검사한다."
            )
        from auditor.lab.toolchain import Bench, toolchain_for

        bench = Bench(self.workshop, self._recipe, self._as_run, self.program.task.tiny())
        return toolchain_for(bench, self.program.runtime)

    def spend(self, experiment: Experiment, estimate: float = 0, cpu_limit: float | None = None) -> Run:
        recipe = self._recipe(experiment)
        full = self.workshop.limits.case_cpu * (_INSTRUMENT_SLOWDOWN if experiment.instruments else 1)
        full = min(full, cpu_limit or full)
        if known := self._known(recipe, experiment, full):
            return known
        if self.remaining >= max(estimate, _LEAST_CHARGE):
            limit = min(self.remaining, full)
            run = self._perform(recipe, experiment, limit)
            self.spent += max(run.cpu, _LEAST_CHARGE)
            if run.ending != "timed-out" or limit == full:
                return run
        raise BudgetSpent("추가 증거에 쓸 CPU 예산이 모자랐다.", "`--budget` 값을 늘려 다시 감사한다.")

    def environment(self, era: Era) -> Mapping[str, str]:
        environment = self._runtime(era).environment
        return {environment.language: environment.version, **environment.packages}

    def recall(self, key: str) -> Run | None:
        return self._runs.get(key)

    def remember(self, run: Run) -> None:
        self._runs[run.key] = run

    def runs_on(self, inputs: Collection[bytes]) -> list[str]:
        """The keys of the runs that were given any of these files."""
        return [key for key, run in self._runs.items() if any(d in inputs for d in run.experiment.case.inputs.values())]

    def _known(self, recipe: Recipe, experiment: Experiment, limit: float) -> Run | None:
        run = self._runs.get(recipe.key)
        if run is None or (run.ending == "timed-out" and run.cpu < limit):
            return None
        return replace(run, experiment=experiment)

    def _perform(self, recipe: Recipe, experiment: Experiment, limit: float) -> Run:
        product, self._runs[recipe.key] = self._tried(recipe, experiment, limit, is_small=False)
        if not experiment.case.secret:
            self.workshop.performed[recipe.key] = Performed(recipe, product, limit, self._harness(experiment).withheld)
        return self._runs[recipe.key]

    def _tried(self, recipe: Recipe, experiment: Experiment, limit: float, is_small: bool) -> tuple[Product, Run]:
        """Return what came of a recipe, and the run that counts."""
        runtime = self._runtime(experiment.era)
        if is_small:
            product = self.workshop.perform_warm(self.program.entry, recipe, runtime, limit, experiment.case.secret)
        else:
            product = self.workshop.perform(recipe, runtime, limit)
        return product, self._as_run(recipe, experiment, product)

    def _as_run(self, recipe: Recipe, experiment: Experiment, product: Product) -> Run:
        harness = self._harness(experiment)
        product = as_reported(product, harness, recipe.code)
        forgiven = product.ending == "crashed" and self.program.call.late_failure == signature(product)
        if READING in product.observations and harness.start.endswith(".py"):
            forgiven = forgiven and product.observations[READING].finished
        outputs = self._outputs(experiment.case, product)
        return Run(
            key=recipe.key,
            experiment=experiment,
            command=harness.typed(self._runtime(experiment.era), recipe.args),
            ending="ok" if forgiven and outputs else product.ending,
            cpu=product.cpu,
            memory=product.memory,
            outputs=outputs,
            written=product.written,
            stdout=product.stdout,
            stderr=product.stderr,
            failure=product.failure,
            readings=product.observations,
            pace=product.pace,
        )

    def _outputs(self, case: Case, product: Product) -> dict[str, bytes]:
        task, written = self.program.task, dict(product.written)
        if not self.program.assignment.built_in:
            written[STREAM] = product.stdout.encode()
        if self.program.call.from_stdout:
            roles = zip(case.args, task.parameters, strict=False)
            written |= {name: product.stdout.encode() for name, parameter in roles if parameter.role == "output"}
        return {name: written[path] for name, path in task.collect(case, written).items()}

    def _recipe(self, experiment: Experiment) -> Recipe:
        call, case = self.program.call, experiment.case
        entry, code = self.workshop.code(self.program.entry, experiment.commit)
        if experiment.options and self.program.assignment.driven:
            raise NotChecked("과목의 드라이버나 테스트가 프로그램을 불러 쓰는 과제여서 명령행 옵션은 실험하지 않았다.")
        here, harness = posixpath.dirname(entry), self._harness(experiment)
        inputs = {name: self._as_handed_out(data, case.other_ending) for name, data in case.inputs.items()}
        stdin = inputs.pop(STREAM, fill(call.stdin, case).encode())
        names = list(inputs)
        inputs |= {path.replace("{name}", names[n]): inputs[names[n]] for n, path in call.copies if n < len(names)}
        placed = {posixpath.normpath(posixpath.join(here, path)): data for path, data in inputs.items()}
        placed |= {path: self.workshop.project.files[path] for path in call.extra_files}
        folders = [posixpath.normpath(posixpath.join(here, path)) for path in (*self._folders, *call.folders)]
        if not all(map(is_safe, placed)):
            raise NotChecked("입력 파일을 제출물 폴더 바깥에 두어야 해서 실행하지 않았다.")
        return Recipe(
            code=harness.laid_over(call.relocated({**code, **experiment.patch})),
            entry=harness.start,
            environment=self._runtime(experiment.era).environment,
            args=(*call.arguments(case), *experiment.options),
            inputs=placed,
            stdin=stdin,
            folders=tuple(filter(is_safe, folders)),
            import_root=call.import_root,
            conditions=as_it_varies(self._runtime(experiment.era), experiment.conditions),
            instruments=experiment.instruments,
            repeat=experiment.repeat,
        )

    def _harness(self, experiment: Experiment) -> Harness:
        program = self.program
        return self.workshop.harness(program.assignment, program.entry, experiment, program.call.runs_top_level)

    def _as_handed_out(self, data: bytes, other_ending: bool) -> bytes:
        """Every input, probes included, ends its lines as the course's own files do."""
        assignment = self.program.assignment
        if assignment.newline == "keep" and not self.program.call.unix_newlines and not other_ending:
            return data
        data = data.replace(b"\r\n", b"\n")
        data = data if assignment.final_newline != other_ending else data.removesuffix(b"\n")
        windows = assignment.newline == "crlf" and not self.program.call.unix_newlines
        return data.replace(b"\n", b"\r\n") if windows else data

    @cached_property
    def _folders(self) -> list[str]:
        entry = self.program.entry
        here = posixpath.dirname(entry) or "."
        return [posixpath.relpath(path, here) for path in committed_folders(self.workshop.project, entry)]

    def _runtime(self, era: Era) -> Runtime:
        if isinstance(era, Upgrade):
            return self.workshop.runtimes.upgraded(self.program.runtime.environment, era.library)
        return self.program.runtime if era == "period" else self._current

    @cached_property
    def _current(self) -> Runtime:
        started = with_harness(self.workshop.project, self.program.assignment, self.program.entry)
        return self.workshop.runtimes.current(*started)


def signature(ended: Product | Run) -> tuple[str, int | None]:
    """What tells one crash from another."""
    failure = ended.failure
    return (failure.kind, failure.place.line if failure.place else None) if failure else ("", None)
