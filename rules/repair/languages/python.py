"""Python, whose candidates are forked from a warm interpreter and traced by the agent."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from reference_impls.common.task import Case
from rules.experiments.probing import probing
from rules.lab import Experiment, Run
from rules.repair import ranking
from rules.repair.catalogue.listing import edits_of
from rules.repair.edits import Chain, Edit, Patcher
from rules.repair.languages.language import HeldTypes, Line, Lines, Trail
from rules.subject import Subject

_REUSE = "warm_reuse"
_SAMPLE = 1000  # bytes of each file


class Python:
    """Meets `Language`."""

    def __init__(self, subject: Subject) -> None:
        self._lab, self._tiny = subject.lab, subject.tiny
        self.least_work = 1.0
        suffixes = (".py", ".ipynb") if subject.part else ".py"
        modules = (subject.project.module(path) for path in subject.sources if path.endswith(suffixes))
        self.modules = [module for module in modules if module]
        self.patcher = Patcher(subject.project, self.modules)
        self._samples = _samples(subject)
        self._draws = any("pyplot" in module.text for module in self.modules)
        self._is_endless = any(probed.trial.run.recurses_endlessly for probed in subject.derived(probing))

    def edits(self, types: HeldTypes) -> list[Edit]:
        edits = []
        for module in self.modules:
            own = {(start, name): held for (path, start, name), held in types.items() if path == module.path}
            edits += edits_of(module, own, self._samples)
        return edits

    def suspicion(
        self, failing: Sequence[Lines], passing: Sequence[Lines], crash: Sequence[Line], prints: bool
    ) -> dict[Line, float]:
        return ranking.suspicion(self.modules, failing, passing, crash, prints)

    def endless_loops(self, executed: Lines) -> list[Line]:
        return ranking.endless_loops(self.modules, executed)

    def expect(self, edits: Iterable[Edit]) -> None:
        """Nothing is built beforehand."""

    def run(self, case: Case, chain: Chain, limit: float, is_small: bool, is_screening: bool = False) -> Run:
        if is_screening and self._can_reuse:
            run = self._lab.run_small(self._experiment(case, chain, is_small, _REUSE), limit)
            if run.ending != "crashed" or run.failure:
                return run
        # A shared process that ends without an error of the program's may have broken by itself.
        alone = self._lab.run_small(self._experiment(case, chain, is_small), limit)
        if is_screening and alone.ok:
            self._can_reuse = False
        self._is_endless = self._is_endless or (not chain and is_small and alone.recurses_endlessly)
        return alone

    def is_sound(self, chain: Chain, cured: Sequence[Case]) -> bool:
        return True

    def trace(self, case: Case, chain: Chain, limit: float, is_small: bool, hangs: bool) -> Trail:
        instrument = "short_trail" if hangs else "trail"
        run = self._lab.run_small(self._experiment(case, chain, is_small, instrument), limit)
        seen, own = run.readings.get(instrument, {}), self.patcher.original_line
        lines = {(path, own(chain, path, line)) for path, ran in seen.get("lines", {}).items() for line in ran}
        types: dict[tuple[str, int, str], frozenset[str]] = {}
        for path, start, name, held in seen.get("types", ()):
            key = path, start and own(chain, path, start), name
            types[key] = types.get(key, frozenset()) | {held}
        return Trail(frozenset(lines), types, seen.get("steps", 0), run.cpu)

    @cached_property
    def _can_reuse(self) -> bool:
        """Whether the program, run twice in one process, does both times what it does in a process of its own."""
        alone = self._tiny.run
        if any("multiprocessing" in module.text for module in self.modules):
            return False
        if alone.ending == "timed-out":
            return True
        experiment = self._experiment(self._tiny.case, (), True, _REUSE)
        runs = (self._lab.run_small(replace(experiment, repeat=repeat), 1 + alone.cpu) for repeat in (1, 2))
        return all((run.ending, run.outputs) == (alone.ending, alone.outputs) for run in runs)

    def _experiment(self, case: Case, chain: Chain, is_small: bool, *instruments: str) -> Experiment:
        if self._draws:
            instruments = (*instruments, "no_plots")
        if self._is_endless and is_small:
            instruments = (*instruments, "shallow")
        return Experiment(case, patch=self.patcher.patch(chain), instruments=instruments)


def _samples(subject: Subject) -> str:
    """Return the start of what the public cases give a program, and of what the smallest one expects of it."""
    cases = [trial.case for trial in (subject.tiny, *subject.required) if not trial.case.secret]
    texts = [argument for case in cases for argument in case.args]
    for files in (*(subject.task.solve(case) for case in cases[:1]), *(case.inputs for case in cases)):
        texts += [*files, *(data[:_SAMPLE].decode(errors="ignore") for data in files.values())]
    return "".join(f"{text}\0" for text in texts)
