"""Whether a patch deserves belief. Edits that pass the known inputs by luck are common, so it must pass others too."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from reference_impls.common.abilities import Generative, Leakable
from rules.diagnosis.doubts import faults_in_code
from rules.diagnosis.edits import Chain, Edit
from rules.diagnosis.examples import Examples
from rules.diagnosis.runner import Example, Runner
from rules.experiments.probing import symptom
from rules.lab import Experiment
from rules.subject import Subject, Trial

FRESH_INPUTS = 100
_LEAST_CURED = 3  # inputs that an edit without a name must cure, unless it cures a course case
_LEAST_SHARE = 1 / 3  # of the failing inputs, that a named edit must cure if its symptom is still seen
_TOLERANCE = 0.03  # by which a course case's score may fall
_MOST_COURSE_ROUNDS = 3
_QUICK_COURSE_CASE = 2.0  # CPU seconds; a slower one is only run after the small inputs
_PATIENCE, _GRACE = 5, 10.0
_QUALITIES = ("missing", "wrong", "collapsed", "weak", "right")


@dataclass(frozen=True)
class Validated:
    """A chain that was found sound. It is `complete` if the program then passes everything."""

    chain: Chain
    complete: bool
    repaired: tuple[Trial, ...]  # the required cases under it
    fresh: int  # the inputs that it was tried on which the search never saw
    still_failing: int = 0  # of those
    new_flaw: str = ""  # a flaw of format that it brings in, in Korean


class Validator:
    def __init__(self, runner: Runner, examples: Examples) -> None:
        self._runner, self._examples, self._subject = runner, examples, runner.subject
        self._course_rounds = 0
        self.accepted: Validated | None = None
        self.unsupported: list[Chain] = []  # those that fail no input, but cure too few to rule out luck
        self.objection = ""  # why the last chain was refused, in Korean

    def accept(self, chain: Chain) -> bool:
        """Say whether the program passes everything under a chain. An input on which it fails becomes a known one."""
        runner, fresh = self._runner, []
        passed_before = [extra for extra in self._examples.extras if runner.passes(extra)]
        for example in (*self._examples.known, *passed_before, *self._wrong_course_cases):
            if not runner.passes(example, chain):
                return self._refuse(example)
        for example in self._fresh():
            if not runner.passes(example, chain):
                return self._refuse(example)
            fresh.append(example)
        if not self._is_supported(chain, fresh):
            self.unsupported.append(chain)
            self.objection = "달라지는 입력이 너무 적다."
            return False
        repaired = None if self._leaks(chain) else self._required(chain)
        if repaired is None or not all(_quality(trial) == "right" for trial in repaired):
            self.objection = "필수 케이스를 통과하지 못한다."
            return False
        flaw = next(filter(None, (runner.new_format_flaw(example, chain) for example in self._examples.known)), "")
        self.accepted = Validated(chain, not flaw, repaired, len(fresh), new_flaw=flaw)
        return True

    def partial(self, chain: Chain) -> Validated | None:
        """Validate a chain that leaves another fault: it must break nothing, and cure more than luck would."""
        runner, fresh = self._runner, []
        seen = [*self._examples.known, *self._examples.extras]
        if not isinstance(self._subject.task, Generative):
            return None
        if any(runner.passes(example) for example in runner.failing(seen, chain)) or not self._cures(chain, []):
            return None
        for example in self._fresh():
            if not runner.passes(example, chain) and runner.passes(example):
                return None
            fresh.append(example)
        if not self._cures(chain, fresh):
            return None
        self._course_rounds = 0
        repaired = None if self._leaks(chain) else self._required(chain)
        still_failing = len(runner.failing(fresh, chain))
        return None if repaired is None else Validated(chain, False, repaired, len(fresh), still_failing)

    def _cures(self, chain: Chain, fresh: list[Example]) -> bool:
        """Say whether each edit removes a symptom for good. For a named edit, a fair share of the failures will do."""
        runner = self._runner
        failing = runner.failing([*self._examples.known, *fresh], chain)
        left = {sign for example in failing for sign in _signs(runner.trial(example, chain))}
        if self._hides_crash(chain):
            return False
        for edit in chain:
            others = tuple(other for other in chain if other is not edit)
            before = runner.failing(self._examples.known, others)
            cured = [example for example in before if runner.passes(example, chain)]
            is_gone = any(left.isdisjoint(_signs(runner.trial(example, others))) for example in cured)
            if self._has_reason(edit):
                is_sound = is_gone or len(cured) >= max(_LEAST_SHARE * len(before), _LEAST_CURED)
            else:
                is_sound = is_gone and len(cured) >= _LEAST_CURED
            if not is_sound:
                return False
        return True

    def _hides_crash(self, chain: Chain) -> bool:
        """Say whether a program that mostly works now gives, where it crashed, a wrong answer of a new kind."""
        runner, known = self._runner, self._examples.known
        failing = runner.failing(known)
        if len(failing) == len(known):
            return False
        before = {symptom(runner.trial(example)) for example in failing}
        after = (
            runner.trial(example, chain)
            for example in runner.failing(failing, chain)
            if not runner.trial(example).run.ok
        )
        return any(trial.produced and symptom(trial) not in before for trial in after)

    @cached_property
    def _wrong_course_cases(self) -> list[Example]:
        """The smallest course case that is wrong. It stops a lucky edit sooner than a hundred small inputs do."""
        wrong = [trial for trial in self._subject.required if trial.produced and _quality(trial) != "right"]
        smallest = min(wrong, key=lambda trial: sum(map(len, trial.case.inputs.values())), default=None)
        if smallest is None or smallest.run.cpu > _QUICK_COURSE_CASE or self._examples.find(smallest.case):
            return []
        return [Example(smallest.case, "course", strict=True)]

    def _refuse(self, example: Example) -> bool:
        if example in self._examples.held_back:
            self._examples.held_back.remove(example)
        if example not in self._examples.known and example not in self._wrong_course_cases:
            self._examples.known.append(example)
        self.objection = f"`{example.case.id}` 입력을 통과하지 못한다."
        return False

    def _fresh(self) -> Iterable[Example]:
        """Return inputs that no search has seen. Each validation draws new ones."""
        task = self._subject.task
        if not isinstance(task, Generative):
            return list(self._examples.held_back)
        drawn = (Example(task.small_case(seed), "generated") for seed in self._examples.fresh_seeds)
        return islice(drawn, FRESH_INPUTS)

    def _is_supported(self, chain: Chain, fresh: list[Example]) -> bool:
        """Fresh inputs say nothing for an edit unless the program needs it on some of them."""
        if not isinstance(self._subject.task, Generative):
            return True
        for edit in (edit for edit in chain if not self._has_reason(edit)):
            others = tuple(other for other in chain if other is not edit)
            needing = (each for each in (*self._examples.known, *fresh) if not self._runner.passes(each, others))
            cured = list(islice(needing, _LEAST_CURED))
            is_course_cure = any(
                example.origin == "course" and _quality(self._runner.trial(example, others)) != "weak"
                for example in cured
            )
            if len(cured) < _LEAST_CURED and not is_course_cure:
                return False
        return True

    def _has_reason(self, edit: Edit) -> bool:
        """Say whether an edit mends a known mistake, or a line at which another rule saw a serious fault."""
        if edit.kind.explains:
            return True
        serious = (fault for fault in faults_in_code(self._subject) if fault.severity in ("critical", "major"))
        return any(fault.path == edit.path and fault.line in edit.lines for fault in serious)

    def _leaks(self, chain: Chain) -> bool:
        """Say whether the patched program's result depends on answers that lie in its input."""
        task, case = self._subject.task, self._subject.tiny.case
        if not isinstance(task, Leakable):
            return False
        plain, scrambled = (self._runner.trial(Example(each, "probe"), chain) for each in (case, task.scrambled(case)))
        return task.distance(case, plain.run.outputs, scrambled.run.outputs) > 0

    def _required(self, chain: Chain) -> tuple[Trial, ...] | None:
        """Run the required cases cold. Return None if one got worse, or if too many patches have come this far."""
        self._course_rounds += 1
        if self._course_rounds > _MOST_COURSE_ROUNDS:
            return None
        subject, trials = self._subject, []
        for before in sorted(subject.required, key=lambda trial: trial.run.cpu):
            is_too_slow = before.run.ending == "timed-out" and not self._runner.always_hangs
            if is_too_slow and not self._examples.find(before.case):
                continue
            experiment = Experiment(before.case, patch=self._runner.patch(chain))
            after = subject.judged(subject.lab.run(experiment, limit_for(subject, before)))
            if self._is_worse(before, after):
                return None
            trials.append(after)
        order = [trial.case.id for trial in subject.required]
        return tuple(sorted(trials, key=lambda trial: order.index(trial.case.id)))

    def _is_worse(self, before: Trial, after: Trial) -> bool:
        old, new = (_QUALITIES.index(_quality(trial)) for trial in (before, after))
        task = self._subject.task
        if _quality(after) == "right" and _quality(before) == "weak":
            # A score near the bar can cross it by chance, so a cure has to reach the reference's.
            before = replace(before, verdict=task.judge(before.case, task.solve(before.case)))
        elif old != new or _quality(after) == "wrong":
            return new < old
        first, second = (trial.verdict.metrics.get(task.metric, 0) for trial in (before, after))
        return (first - second if task.higher_is_better else second - first) > _TOLERANCE * abs(first)


def limit_for(subject: Subject, before: Trial) -> float:
    """Return the CPU seconds that a large case gets under a patch. A crash says nothing of how long it takes."""
    limit = subject.marking.case_cpu
    return min(limit, _GRACE + _PATIENCE * before.run.cpu) if before.produced else limit


def _signs(trial: Trial) -> tuple[object, ...]:
    """Return each kind of error in a wrong result, or the one way in which a run crashed."""
    return symptom(trial) if trial.run.ok else (symptom(trial),)


def _quality(trial: Trial) -> str:
    return trial.verdict.quality if trial.produced else "missing"
