"""One assignment of one submission, as run rules see it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from reference_impls.common.task import Case, Task, Verdict
from rules.finding import Finding, Place
from rules.history import History
from rules.lab import Experiment, Lab, Run
from rules.observation import Observation
from rules.rule import all_rules
from rules.source.project import Project

T = TypeVar("T")


@dataclass(frozen=True)
class Adaptation:
    """Something that the auditor did, without changing what the program computes, so that the program would run."""

    kind: str
    text: str
    deviates: bool = True  # False where the handout leaves the matter open
    places: tuple[Place, ...] = ()  # the lines that made it necessary, the most telling first


@dataclass(frozen=True)
class Trial:
    """A run and the task's verdict on its outputs."""

    run: Run
    verdict: Verdict

    @property
    def case(self) -> Case:
        return self.run.experiment.case

    @property
    def produced(self) -> bool:
        """Whether it ended well and wrote something to judge."""
        return self.run.ok and self.verdict.quality != "missing"


@dataclass(frozen=True)
class Slow:
    """A required case that cannot finish within the limit. `stand_in`, on a smaller input, is judged in its place."""

    case: Case
    stand_in: Trial
    samples: tuple[Trial, ...]  # the smaller inputs that finished, smallest first
    estimate: float | None  # CPU seconds for the whole case, where the samples tell
    limit: float
    attempt: Run | None = None  # the run of the whole case, if one was started


@dataclass(frozen=True)
class Marking:
    """What a mark rests on besides the required cases. No rule may cite or quote a case that is kept from students."""

    hidden: tuple[Case, ...] = ()  # the course's hidden required cases, which `Subject.cases` leaves out
    seed: int = 0  # of the unseen cases
    private: bool = False  # whether the TA chose the seed
    case_cpu: float = 120


@dataclass(frozen=True, kw_only=True)
class Subject:
    """The program, its course cases and the lab that runs it."""

    assignment: str
    task: Task
    entry: str
    language: str  # python, java, c or c++
    sources: tuple[str, ...]  # the entry and the files that it uses
    paths: frozenset[str]  # every file that belongs to this assignment, documents and outputs included
    course_files: frozenset[str]  # paths whose content is the course's own inputs or keys
    project: Project
    history: History
    lab: Lab
    cases: Mapping[str, Case]  # every course case, required or not
    required: tuple[Trial, ...]  # the required cases, already run
    tiny: Trial  # the task's tiny input, already run
    generated: frozenset[str] = frozenset()  # ids of the cases on generated data, for want of the course's
    slow: tuple[Slow, ...] = ()  # the required cases for which `required` holds a stand-in
    marking: Marking = Marking()
    forbidden: tuple[str, ...] = ()  # dotted names of the library code that the course rules out
    adaptations: tuple[Adaptation, ...] = ()
    supplied_patch: str = ""  # a unified diff from the TA, still to be verified
    findings: Mapping[str, Finding] = field(default_factory=dict)  # this assignment's so far, by id; a live view
    observations: Mapping[str, Observation] = field(default_factory=dict)  # likewise
    _derived: dict[Any, Any] = field(default_factory=dict)

    def judged(self, run: Run) -> Trial:
        """Judge a run under the conventions that the program follows on the required cases."""
        return Trial(run, self.task.judge(run.experiment.case, run.outputs, self.conventions))

    @cached_property
    def conventions(self) -> frozenset[str] | None:
        seen = [trial.verdict.conventions for trial in self.required if trial.verdict.conventions]
        return (frozenset.intersection(*seen) or None) if seen else None

    @property
    def working(self) -> list[Trial]:
        """The required cases on which the program produced a result."""
        return [trial for trial in self.required if trial.produced]

    def attempt(self, case: Case) -> Trial:
        """Any course case with default settings: free if it is required, else from the budget."""
        known = next((trial for trial in self.required if trial.case.id == case.id and trial.case == case), None)
        return known or self.judged(self.lab.spend(Experiment(case), self.estimate(case)))

    def estimate(self, case: Case) -> float:
        """CPU seconds that a case is likely to take, scaled by input size from the largest required case."""
        if not self.working:
            return 0
        known = max(self.working, key=lambda trial: _size(trial.case))
        return known.run.cpu * _size(case) / max(_size(known.case), 1)

    def found(self, *rules: str) -> Iterator[Finding]:
        """Yield the findings so far of these rules. An id that no rule has raises `ValueError`."""
        if unknown := set(rules) - all_rules().keys():
            raise ValueError(f"no such rule: {', '.join(sorted(unknown))}")
        return iter([finding for finding in self.findings.values() if finding.rule in rules])

    def derived(self, compute: Callable[["Subject"], T]) -> T:
        """`compute(self)`, worked out once for all the rules that share it."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        value: T = self._derived[compute]
        return value


def _size(case: Case) -> int:
    return sum(map(len, case.inputs.values()))
