"""Runs the program on small inputs under chains of edits, and counts the work that this takes."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from statistics import median, median_high
from typing import Literal

from reference_impls.common.marking import Divisible, share_of
from reference_impls.common.task import Case, Files, Flaw, Verdict
from rules.experiments.probing import outcome_of
from rules.lab import Experiment
from rules.memo import remembered
from rules.repair.edits import Chain
from rules.repair.languages.compiled import Compiled
from rules.repair.languages.language import Language, Line, Trail
from rules.repair.languages.python import Python
from rules.subject import Subject, Trial

Origin = Literal["course", "probe", "extra", "generated", "shrunk"]

# Counts miss the time that is spent inside libraries, so each step of a diagnosis also has so many CPU seconds.
CPU_FOR = {"gathering": 3, "search": 16, "fresh": 5, "extras": 2, "explaining": 4}
_SLOW_RUN = 1.0  # CPU seconds on a small input, beyond which a program is neither traced nor searched
# Work is counted in units of one run of a trivial program, from counts alone, so that it is the same on any machine.
_STEPS_PER_UNIT = 50_000
_OVERHEAD = 0.002  # CPU seconds to lay out, compile and judge one run
_LEAST_LIMIT, _PATIENCE = 0.01, 6  # CPU seconds for a candidate, and times those that the others take
_HANGING_LIMIT = 0.4  # further CPU seconds for the first candidate that is late; the second gets half, and so on
_UNTIMED_RUN = 0.012  # CPU seconds that a small run is taken to need, as long as none has given a result
_TIMED_CANDIDATES = 15  # on each input, whose median sets the limit of the rest
_GENEROUS_LIMIT = 3.0
_TRACING_SLOWDOWN = 4
_SHORT_OUTPUT = 200  # bytes


@dataclass(frozen=True, eq=False)
class Example:
    """An input, and where it came from. An `extra` is one that the handout does not cover."""

    case: Case
    origin: Origin
    strict: bool = False  # whether a weak result fails on it, as on a course case


def _always_hangs(subject: Subject) -> bool:
    """Say whether the program computes without end on every input. One that only waits uses up no CPU limit."""
    is_busy = any(trial.run.cpu >= subject.marking.case_cpu for trial in subject.required)
    return subject.tiny.run.ending == "timed-out" and not subject.working and is_busy


class Runner:
    """Asking twice for the same run costs nothing more."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        python = Python(subject)
        self.modules = python.modules  # none in another language
        self.language: Language = python if subject.language == "python" else Compiled(subject)
        self.patcher = self.language.patcher
        self.work = 0.0
        self.cpu = 0.0
        self._cpu_limit = math.inf
        self.always_hangs = _always_hangs(subject)
        self._trials: dict[tuple[Example, Chain], Trial] = {}
        self._screened: set[tuple[Example, Chain]] = set()
        self._verdicts: dict[object, Verdict] = {}
        self._distances: dict[object, float] = {}
        self._trails: dict[tuple[Example, Chain], Trail] = {}
        self._steps: dict[Example, int] = {}
        self._own_flaws = {flaw.kind for trial in subject.required for flaw in trial.verdict.format_flaws}
        self._ever_right = any(trial.is_right for trial in subject.required)
        self._cpu: dict[Example, float] = {}
        self._time_outs = 0
        self._candidates_cpu: dict[Example, list[float]] = {}

    def allow(self, seconds: float) -> None:
        """Start a step that may take so much CPU time."""
        self._cpu_limit = self.cpu + seconds

    @property
    def has_time(self) -> bool:
        return self.cpu < self._cpu_limit

    @property
    def is_slow(self) -> bool:
        """Whether even its quickest run so far took long."""
        return min(self._cpu.values(), default=0) > _SLOW_RUN

    def affordable(self, examples: Iterable[Example]) -> Iterator[Example]:
        """Yield the inputs that have been run already, and the others for as long as there is time."""
        return (example for example in examples if self.has_time or (example, ()) in self._trials)

    def patch(self, chain: Chain) -> Files:
        return self.patcher.patch(chain)

    def trial(self, example: Example, chain: Chain = (), short_limit: bool = False) -> Trial:
        """Run and judge. `short_limit` is for sifting candidates: one that takes much longer than others is stopped."""
        known = self._trials.get((example, chain))
        if known is None and not chain and example.origin == "course":
            hanging = (each for each in self.subject.required if each.run.ending == "timed-out")
            if given := next((each for each in hanging if each.case is example.case), None):
                return given  # it would only use up its limit again
        if not short_limit and (example, chain) in self._screened:
            known = None  # nothing that is told to a student rests on a run that shared its process
        if known and (known.run.ending != "timed-out" or short_limit or known.run.cpu >= _GENEROUS_LIMIT):
            return known
        return self._run(example, chain, self._limit(example, short_limit), is_screening=short_limit and bool(chain))

    def passes_patiently(self, example: Example, chain: Chain) -> bool:
        """For a chain that has shown some promise. A mended program may do much more work than a faulty one."""
        run, limit = self.trial(example, chain, short_limit=True).run, self._limit(example, short_limit=True)
        if run.ending == "timed-out" and run.cpu < _HANGING_LIMIT + limit / 2:
            self._run(example, chain, _HANGING_LIMIT + limit, is_screening=True)
        return self.passes(example, chain, short_limit=True)

    def _run(self, example: Example, chain: Chain, limit: float, is_screening: bool) -> Trial:
        run = self.language.run(example.case, chain, limit, example.origin != "course", is_screening)
        self.work += self.weight(example)
        self.cpu += run.cpu + _OVERHEAD
        if run.ending == "timed-out":
            self.work += _PATIENCE * self.weight(example)
            self._time_outs += is_screening
        if run.ok and not chain:
            self._cpu[example] = run.cpu
        (self._screened.add if is_screening else self._screened.discard)((example, chain))
        timed = self._candidates_cpu.setdefault(example, [])
        if run.ok and run.cpu and is_screening and len(timed) < _TIMED_CANDIDATES:
            timed.append(run.cpu)
        # Most edits change nothing, or change the same thing, and judging can cost more than running.
        result = example, tuple(run.outputs.items())
        if result not in self._verdicts:
            self._verdicts[result] = self.subject.judged(run).verdict
        trial = self._trials[example, chain] = Trial(run, self._verdicts[result])
        if not chain:
            self._own_flaws.update(flaw.kind for flaw in trial.verdict.format_flaws)
            self._ever_right = self._ever_right or trial.is_right
        return trial

    def cold(self, example: Example, chain: Chain = ()) -> Trial:
        """Run in a fresh sandbox, so that a finding can cite the run."""
        start_up = 0 if self.always_hangs else self.subject.tiny.run.cpu
        limit = _GENEROUS_LIMIT + self._limit(example, short_limit=False) + start_up
        return self.subject.judged(self.subject.lab.run(Experiment(example.case, patch=self.patch(chain)), limit))

    def passes(self, example: Example, chain: Chain = (), short_limit: bool = False) -> bool:
        """Say whether the result is right. An edit that gets there by spoiling the format does not pass."""
        return self.is_right(example, self.trial(example, chain, short_limit)) and not self._spoils(example, chain)

    def _spoils(self, example: Example, chain: Chain) -> bool:
        """Say whether a chain brings in a flaw of format.

        Where the original is wrong, its failure may have hidden a flaw in how it prints, but none that changes meaning.
        """
        flaws = self.trial(example, chain, short_limit=True).verdict.format_flaws if chain else ()
        if not flaws:
            return False
        before = self.trial(example)
        if self.is_right(example, before):
            return not {flaw.kind for flaw in flaws} <= {flaw.kind for flaw in before.verdict.format_flaws}
        return self._ever_right and bool(self.strange_flaws(example, chain)) and self.differs(example, chain)

    def differs(self, example: Example, chain: Chain) -> bool:
        """Say whether a result differs from the reference's in more than its text."""
        outputs = self.trial(example, chain, short_limit=True).run.outputs
        return self.subject.task.distance(example.case, outputs, self.expected(example)) > 0

    def strange_flaws(self, example: Example, chain: Chain) -> list[Flaw]:
        """Return the flaws of format that the original was never seen to have."""
        flaws = self.trial(example, chain, short_limit=True).verdict.format_flaws if chain else ()
        return [flaw for flaw in flaws if flaw.kind not in self._own_flaws]

    def failing(self, examples: Iterable[Example], chain: Chain = ()) -> list[Example]:
        return [example for example in examples if not self.passes(example, chain)]

    def is_right(self, example: Example, trial: Trial) -> bool:
        passed = outcome_of(self.subject, trial) == "passed"
        return passed and (not example.strict or trial.verdict.quality == "right")

    def closeness(self, example: Example, chain: Chain) -> float:
        """Return 1 for a right result and 0 for none. A wrong one lies between, by how far off it is."""
        trial = self.trial(example, chain, short_limit=True)
        if self.passes(example, chain, short_limit=True):
            return 1
        if not trial.produced or self.is_right(example, trial):
            return 0
        outputs, expected = trial.run.outputs, self.expected(example)
        result = example, tuple(outputs.items())
        if result not in self._distances:
            distance = self.subject.task.distance(example.case, outputs, expected) if expected else 1
            ours, theirs = b"".join(outputs.values()), b"".join(expected.values())
            if expected and max(len(ours), len(theirs)) <= _SHORT_OUTPUT:
                distance *= 1 - SequenceMatcher(None, ours, theirs).ratio() / 2  # a wrong line can be nearly right
            if isinstance(self.subject.task, Divisible):  # a row that is half right is no nearer by its distance
                distance = (distance + 1 - share_of(self.subject.task, example.case, outputs, trial.verdict)) / 2
            self._distances[result] = distance
        return 0.7 - 0.6 * self._distances[result]

    @remembered
    def expected(self, example: Example) -> Files:
        return self.subject.task.solve(example.case)

    def trail(self, example: Example, chain: Chain = ()) -> Trail:
        """Trace a run, which also tells how much work this input is."""
        if (example, chain) not in self._trails:
            hangs = self.trial(example, chain, short_limit=bool(chain)).run.ending == "timed-out"
            limit = self._limit(example, short_limit=False) * (1 if hangs else _TRACING_SLOWDOWN)
            trail = self.language.trace(example.case, chain, limit, example.origin != "course", hangs)
            self.cpu += trail.cpu
            if not hangs:
                self._steps[example] = max(self._steps.get(example, 0), trail.steps)
            self.work += self.weight(example) * 2
            self._trails[example, chain] = trail
        return self._trails[example, chain]

    def traceback(self, example: Example, chain: Chain) -> list[Line]:
        """Return the lines of the original files at which a run crashed, innermost last."""
        run = self.trial(example, chain, short_limit=True).run
        frames = run.failure.frames if run.failure and not run.ok else ()
        return [(frame.path, self.patcher.original_line(chain, frame.path, frame.line or 0)) for frame in frames]

    def weight(self, example: Example | None = None) -> float:
        """Return the work of one run on this input, or on a typical small one."""
        steps = self._steps.get(example) if example else None
        if steps is None:
            small = [count for known, count in self._steps.items() if known.origin != "course"]
            steps = median_high(small or list(self._steps.values()) or [0])
        return self.language.least_work + steps / _STEPS_PER_UNIT

    def _limit(self, example: Example, short_limit: bool) -> float:
        usual = self._cpu.get(example) or max(self._cpu.values(), default=None)
        if not short_limit:
            given = (trial for trial in self.subject.required if trial.case is example.case)
            ended = (trial.run.cpu for trial in (self.subject.tiny, *given) if trial.run.ending != "timed-out")
            return _GENEROUS_LIMIT + _PATIENCE * max([usual or 0, *ended])
        if timed := self._candidates_cpu.get(example):
            usual = median(timed)
        elif usual is None:
            crashed = self._trials.get((example, ()))
            usual = max(_UNTIMED_RUN, crashed.run.cpu if crashed and crashed.run.ending == "crashed" else 0)
        # The first candidate that gets past a fault may be slow for good reasons. Where many are late, they loop.
        return _LEAST_LIMIT + _PATIENCE * usual + _HANGING_LIMIT / (1 + self._time_outs)
