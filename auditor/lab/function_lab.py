"""The lab of an assignment of functions.

A function that fails is tried again with the solution's helpers in place of those that lost points of their own. The
solution never enters this sandbox. A helper's stand-in reads a table of answers, which holds the calls that the
solution itself makes and then, round by round, those that the program asks for. Such runs are secret: only whether they
were right comes out of them.
"""

import json
import posixpath
from dataclasses import replace
from functools import cached_property

from auditor.course.secrets import files_for_students, solution_files
from auditor.lab.call_files import CALLER, beside, caller_files, imports_for, shadows_library
from auditor.lab.definitions import definitions
from auditor.lab.forks import Forks
from auditor.lab.harness import Harness
from auditor.lab.program_lab import Program, ProgramLab
from auditor.lab.recipe import Product, Recipe
from auditor.lab.workshop import Performed, Workshop
from reference_impls.common.task import Files
from reference_impls.common.text import quote
from reference_impls.functions.task import RESULTS, FunctionsTask, calls_of, named_in, weighted_cases
from rules.lab import Experiment, NotChecked, Run

_HELPERS, _ASKED = "_helpers.json", "_asked.json"
_MOST_ROUNDS = 6


def lab_for(workshop: Workshop, program: Program, budget: float = 0) -> ProgramLab:
    return (FunctionLab if program.assignment.functions else ProgramLab)(workshop, program, budget)


class FunctionLab(ProgramLab):
    def run_small(self, experiment: Experiment, cpu_limit: float) -> Run:
        return self._tried(self._recipe(experiment), experiment, cpu_limit)[1]

    def _perform(self, recipe: Recipe, experiment: Experiment, limit: float) -> Run:
        self.workshop.on_run()
        product, run = self._tried(recipe, experiment, limit)
        if not experiment.case.secret:
            self.workshop.performed[recipe.key] = Performed(recipe, product, limit, self._harness(experiment).withheld)
        self._runs[recipe.key] = run
        return run

    def _tried(self, recipe: Recipe, experiment: Experiment, limit: float) -> tuple[Product, Run]:
        """Return what the program did with its own helpers, and the run that counts."""
        case, task = experiment.case, self._task
        product = self._forks.perform(recipe, self._runtime(experiment.era), limit, case.secret)
        run = self._as_run(recipe, experiment, product)
        if run.ok and task.judge(case, run.outputs).quality == "right":
            return product, run
        helpers = [name for name in task.functions[case.args[0]].helpers if self._has_lost_points(name)]
        if not helpers:
            return product, run
        helped = self._helped(recipe, experiment, limit, helpers)
        outputs = task.merged(case, run.outputs, _results(helped))
        if experiment.instruments:  # a helper that crashes would hide the lines after its call
            run = replace(run, readings=helped.observations)
        if outputs == run.outputs:
            return product, run
        return product, replace(
            run, outputs=outputs, ending="ok", failure=None, stderr="", cpu=min(run.cpu, helped.cpu)
        )

    def _helped(self, recipe: Recipe, experiment: Experiment, limit: float, helpers: list[str]) -> Product:
        case, task = experiment.case, self._task
        table = task.helper_table(case, helpers, None)
        for _ in range(_MOST_ROUNDS):
            given = beside(recipe.entry, {_HELPERS: json.dumps({"names": helpers, "table": table}).encode()})
            with_table = replace(recipe, inputs={**recipe.inputs, **given})
            product = self._forks.perform(with_table, self._runtime(experiment.era), limit, is_secret=True)
            if _ASKED not in product.written or task.judge(case, _results(product)).quality == "right":
                break
            more = task.helper_table(case, helpers, product.written[_ASKED])
            if more.keys() <= table.keys():
                break
            table |= more
        return product

    def _has_lost_points(self, name: str) -> bool:
        """A helper that passes its own cases stays, or a fault in it that only its caller shows would cost nothing."""
        if name not in self._verdicts:
            limit, task = self.program.wait, self._task
            runs = (self.run(Experiment(case), limit) for case, _ in weighted_cases(task.functions[name]))
            self._verdicts[name] = any(task.judge(r.experiment.case, r.outputs).quality != "right" for r in runs)
        return self._verdicts[name]

    @cached_property
    def _verdicts(self) -> dict[str, bool]:
        return {}

    @property
    def _task(self) -> FunctionsTask:
        assert isinstance(self.program.task, FunctionsTask)
        return self.program.task

    @property
    def _forks(self) -> Forks:
        """Discovery and the rules have labs of their own, and share the interpreter."""
        key = self.program.assignment.id, self.program.entry
        if key not in self.workshop.forks:
            self.workshop.forks[key] = Forks(self.workshop, self.program.entry)
        forks: Forks = self.workshop.forks[key]
        return forks

    def _recipe(self, experiment: Experiment) -> Recipe:
        recipe = super()._recipe(experiment)
        entry, _ = self.workshop.code(self.program.entry, experiment.commit)
        loaded = definitions(
            entry, recipe.code[entry], (experiment.case.args[0], *sorted(named_in(calls_of(experiment.case))))
        )
        return replace(recipe, code={**recipe.code, entry: loaded}, args=())

    def _harness(self, experiment: Experiment) -> Harness:
        assignment = self.program.assignment
        key = assignment.id, self.program.entry, experiment.commit
        if key not in self.workshop.harnesses:
            entry, code = self.workshop.code(self.program.entry, experiment.commit)
            name = posixpath.basename(entry)
            kept = {name, *solution_files(assignment)}
            support = {path: data for path, data in assignment.staff.beside.items() if path not in kept}
            files = {**support, **caller_files(CALLER, name, imports_for(assignment, entry, code[entry]))}
            withheld = {path: data for path, data in support.items() if path not in files_for_students(assignment)}
            self.workshop.harnesses[key] = Harness(
                start=posixpath.join(posixpath.dirname(entry), CALLER),
                files=beside(entry, files),
                withheld=frozenset(beside(entry, withheld)),
                unused=frozenset(path for path in code if shadows_library(path) and path != entry),
            )
        return self.workshop.harnesses[key]

    def _as_run(self, recipe: Recipe, experiment: Experiment, product: Product) -> Run:
        """An exception that the solution raises too is a result. A traceback points only into the student's files."""
        case, failure, ours = experiment.case, product.failure, self._harness(experiment).files
        if failure and failure.kind == "CannotCall":
            raise NotChecked(
                f"제출물의 실행 환경에서 {quote(case.args[0])} 함수의 인자를 만들지 못했다: {quote(failure.message)}.",
                "조교가 직접 실행해 확인한다.",
            )
        outputs = _results(product)
        is_expected = product.ending == "crashed" and self._task.judge(case, outputs).quality == "right"
        frames = tuple(frame for frame in failure.frames if frame.path not in ours) if failure else ()
        return Run(
            key=recipe.key,
            experiment=experiment,
            command=case.args[1],
            ending="ok" if is_expected else product.ending,
            cpu=product.cpu,
            memory=product.memory,
            outputs=outputs,
            written=product.written,
            stdout=product.stdout,
            stderr="" if is_expected else product.stderr,
            failure=replace(failure, frames=frames) if failure and not is_expected else None,
            readings=product.observations,
            pace=product.pace,
        )


def _results(product: Product) -> Files:
    return {RESULTS: product.written[RESULTS]} if RESULTS in product.written else {}
