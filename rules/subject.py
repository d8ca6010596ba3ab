"""One assignment of one submission, as run rules see it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, Unpack

from reference_impls.common.task import Case, Metrics, Quality, Task, Verdict
from rules.finding import Finding, FindingFields, Place
from rules.help import Help
from rules.history import History
from rules.lab import Lab, Run
from rules.observation import Kind, Observation
from rules.source.project import Project

T = TypeVar("T")
_PATIENCE, _GRACE = 4, 6.0  # a small input may take so many times the tiny one's time, and so many seconds more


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
    def quality(self) -> Quality:
        """The verdict's, except that what a failed run left behind counts as `missing`."""
        return self.verdict.quality if self.run.ok else "missing"

    @property
    def produced(self) -> bool:
        """Whether it ended well and wrote something to judge."""
        return self.quality != "missing"

    @property
    def is_right(self) -> bool:
        return self.quality == "right"

    @property
    def is_sound(self) -> bool:
        """Whether a result on generated data passes. A weak one does: the method may be tuned to the course's data."""
        return self.quality in ("right", "weak", "undecided")

    @property
    def failure_mode(self) -> tuple[object, ...]:
        """What tells one failure from another: the kinds of flaw in a result, or how and where a run ended."""
        if self.run.ok:
            return tuple(flaw.kind for flaw in self.verdict.errors) or (self.verdict.quality,)
        failure = self.run.failure
        # The line at which the stack ran out is a matter of chance.
        place = failure.place if failure and not self.run.recurses_endlessly else None
        return self.run.ending, failure and failure.kind, place


@dataclass(frozen=True)
class Timing:
    """The CPU seconds that one of an assignment's cases may take."""

    usual: float = 120  # what costs no points, in calibrated seconds
    limit: float = 120  # beyond this, further experiments take a sample in the case's place
    wait: float = 600  # a run is stopped here
    # Where running out of time fails a case, a run that ends after these calibrated seconds is too near that to tell.
    near: float | None = None
    is_cut_short: bool = False  # whether `wait` is less than a full audit's

    @property
    def is_binding(self) -> bool:
        """Whether a run that is stopped has failed its case. Otherwise the mark is held."""
        return self.near is not None and not self.is_cut_short


@dataclass(frozen=True)
class Slow:
    """A required case that takes longer than the limit. Experiments use the smaller `stand_in` in its place."""

    case: Case
    stand_in: Trial
    samples: tuple[Trial, ...]  # the smaller inputs that finished, smallest first
    estimate: float | None  # CPU seconds for the whole case, where the samples tell
    attempt: Trial | None = None  # the whole case, if it was started

    @property
    def whole(self) -> Trial | None:
        """The whole case, if it was run to its end."""
        return self.attempt if self.attempt and self.attempt.run.ending != "timed-out" else None


@dataclass(frozen=True)
class Marking:
    """What a mark rests on besides the required cases. No rule may cite or quote a case that is kept from students."""

    hidden: tuple[Case, ...] = ()  # the course's hidden required cases, which `Subject.cases` leaves out
    seed: int = 0  # of the unseen cases and the batch
    private: bool = False  # whether the TA chose the seed
    case_cpu: float = 120  # the most that a further run of a course case may take
    timing: Timing = Timing()
    points: Mapping[str, float] = field(default_factory=dict)  # of the required cases, by id
    by_cases: bool = False  # whether the mark is the points of the cases passed
    by_checker: bool = False  # whether the share of a result is its score: a checker's, or that of a function's calls
    several_answers: bool = False  # whether a kit, for want of the checker, can tell only that an output is right
    closed_files: frozenset[str] = frozenset()  # the staff's files beside the program that it must leave alone
    # The functions that are as they were handed out, each with its line, or with None if it is missing.
    unattempted: Mapping[str, int | None] = field(default_factory=dict)
    reference_metrics: Callable[[Case], Metrics] = lambda case: {}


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
    required: tuple[Trial, ...]  # the required cases, already run, or what stands in for the slow ones
    tiny: Trial  # the task's tiny input, already run
    rule_ids: frozenset[str]  # of every rule that there is
    part: str = ""  # where this stands for one part of a `Composite` task, its name
    generated: frozenset[str] = frozenset()  # ids of the cases on generated data, for want of the course's
    slow: tuple[Slow, ...] = ()  # the required cases for which `required` holds a stand-in
    marking: Marking = Marking()
    forbidden: tuple[str, ...] = ()  # dotted names of the library code that the course rules out
    adaptations: tuple[Adaptation, ...] = ()
    supplied_patch: str = ""  # a unified diff from the TA, still to be verified
    help: Help = field(default_factory=Help)  # for the diagnosis alone; no mark may rest on it
    findings: Mapping[str, Finding] = field(default_factory=dict)  # this assignment's so far, by id; a live view
    observations: Mapping[str, Observation] = field(default_factory=dict)  # likewise
    _derived: dict[Any, Any] = field(default_factory=dict)

    def finding(self, rule: str, place: Place | None = None, **fields: Unpack[FindingFields]) -> Finding:
        """A finding on this assignment. By default it is proven, and lies at `place` or else in the entry file."""
        place = place or Place(self.entry)
        usual: dict[str, Any] = {"basis": "proven", "path": place.path, "line": place.line, "note": place.note}
        return Finding(rule=rule, assignment=self.assignment, **{**usual, **fields})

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

    @property
    def graded(self) -> list[Trial]:
        """The required cases themselves, on which the mark rests. One that was not waited for is left out."""
        stand_ins = [slow.stand_in for slow in self.slow]
        quick = [trial for trial in self.required if not any(trial is stand_in for stand_in in stand_ins)]
        trials = [*quick, *filter(None, (slow.whole for slow in self.slow))]
        return sorted(trials, key=lambda trial: list(self.cases).index(trial.case.id))

    @property
    def small_limit(self) -> float:
        """The CPU seconds that the program may take on a small input."""
        return _GRACE + _PATIENCE * self.tiny.run.cpu

    def observation_id(self, kind: Kind, case: str) -> str:
        return Observation(assignment=self.assignment, kind=kind, case=case, verdict="unknown").id

    def ids_of(self, trials: Iterable[Trial], kind: Kind = "course") -> tuple[str, ...]:
        """Return the ids of the observations that these trials are."""
        return tuple(self.observation_id(kind, trial.case.id) for trial in trials)

    def estimate(self, case: Case) -> float:
        """CPU seconds that a case is likely to take, scaled by input size from the largest required case."""
        if not self.working:
            return 0
        known = largest(self.working)
        return known.run.cpu * case.size / max(known.case.size, 1)

    def found(self, *rules: str) -> Iterator[Finding]:
        """Yield the findings so far of these rules. An id that no rule has raises `ValueError`."""
        if unknown := set(rules) - self.rule_ids:
            raise ValueError(f"no such rule: {', '.join(sorted(unknown))}")
        return iter([finding for finding in self.findings.values() if finding.rule in rules])

    def derived(self, compute: Callable[["Subject"], T]) -> T:
        """`compute(self)`, worked out once for all the rules that share it."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        value: T = self._derived[compute]
        return value


def largest(trials: Iterable[Trial]) -> Trial:
    """Return the first of those with the most input."""
    return max(trials, key=lambda trial: trial.case.size)
