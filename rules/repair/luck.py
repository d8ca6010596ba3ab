"""Whether an edit that cures something did so by luck, as blind edits often do on a few inputs."""

from collections.abc import Sequence
from itertools import islice
from math import log2

from rules.repair.candidates import broken_lines, proven_lines
from rules.repair.edits import Chain, Edit, likelihood, without
from rules.repair.runner import Example, Runner
from rules.subject import Trial

_LEAST_CURED = 3  # inputs that an edit without a reason must cure, unless it cures a course case
_LEAST_SHARE = 1 / 3  # of the failing inputs, that an edit with a reason must cure if its kind of failure is still seen
_MOST_LEFT = 0.05  # of the inputs, that may still fail under a general edit, and for another fault
_LEAST_ODDS = 0.65  # for a chain without a reason, in a task that has only its given cases
_FURTHER_GUESS = 0.3  # by which each further edit lowers the odds: there are far more pairs that could pass by luck
_TELLING_OUTPUT = 8  # bytes, from which an answer is seldom hit by chance
_ENOUGH_FOR_GUARD = 5  # given cases. Among fewer, some test or other nearly always tells the failing ones apart.


def beats_chance(runner: Runner, chain: Chain) -> bool:
    """For a chain that passes every given case. The odds are its likelihood, doubled for each case that it cures.

    A case with a long answer counts as two. Among very few cases, a guard needs a reason and two such counts.
    Several guesses together easily tilt a program towards one answer, so for them equal answers count once.
    """
    guesses = tuple(edit for edit in chain if not _has_reason(runner, edit, ()))
    cured = [trial.case for trial in runner.subject.required if not trial.is_right]
    answers = [b"".join(runner.subject.task.solve(case).values()) for case in cured]
    doublings = sum(1 + (len(answer) >= _TELLING_OUTPUT) for answer in (set(answers) if guesses[1:] else answers))
    guards = [edit for edit in chain if edit.kind.guard or edit.kind.skips]
    is_doubtful = doublings < 2 or any(guard in guesses for guard in guards)
    if guards and is_doubtful and len(runner.subject.required) < _ENOUGH_FOR_GUARD:
        return False
    odds = likelihood(guesses) * _FURTHER_GUESS ** (len(guesses) - 1)
    return odds > 0 and log2(odds / _LEAST_ODDS) + doublings >= 0


def is_needed_often(runner: Runner, chain: Chain, inputs: Sequence[Example]) -> bool:
    """For a chain that passes everything. Inputs say nothing for an edit unless the program needs it on some."""
    for edit in (edit for edit in chain if not _has_reason(runner, edit, inputs)):
        others = without(chain, edit)
        cured = list(islice((each for each in inputs if not runner.passes(each, others)), _LEAST_CURED))
        is_course_cure = any(e.origin == "course" and runner.trial(e, others).quality != "weak" for e in cured)
        if len(cured) < _LEAST_CURED and not is_course_cure:
            return False
    return True


def ends_a_failure(runner: Runner, chain: Chain, known: Sequence[Example], fresh: Sequence[Example] = ()) -> bool:
    """For a chain that leaves another fault. Each edit must end one kind of failure, or with a reason a fair share.

    A general edit without a reason must also leave next to nothing: on what still fails, nothing checks it.
    """
    failing = runner.failing([*known, *fresh], chain)
    left = {kind for example in failing for kind in _kinds(runner.trial(example, chain))}
    leaves_little = len(failing) <= _MOST_LEFT * (len(known) + len(fresh))
    for edit in chain:
        others = without(chain, edit)
        before = runner.failing(known, others)
        cured = [example for example in before if runner.passes(example, chain)]
        is_gone = any(left.isdisjoint(_kinds(runner.trial(example, others))) for example in cured)
        if _has_reason(runner, edit, known):
            is_sound = is_gone or len(cured) >= max(_LEAST_SHARE * len(before), _LEAST_CURED)
        else:
            is_sweeping = leaves_little and len(cured) >= _LEAST_SHARE * len(known)
            is_sound = (edit.kind.named or is_sweeping) and is_gone and len(cured) >= _LEAST_CURED
        if not is_sound:
            return False
    return not _hides_crash(runner, chain, known) and not _leaves_own_line_wrong(runner, chain, known)


def is_guess(runner: Runner, chain: Chain, known: Sequence[Example]) -> bool:
    return not all(_has_reason(runner, edit, known) for edit in chain)


def moves_an_error(runner: Runner, chain: Chain, known: Sequence[Example], extras: Sequence[Example]) -> bool:
    """Say whether guesses change the result of an input that keeps a kind of error which they cure elsewhere.

    A slip that spoils every result changes them all, whatever else is wrong with one, so there it says nothing.
    """
    failing = runner.failing(known)
    if len(failing) == len(known) or not is_guess(runner, chain, known):
        return False
    cured = {kind for example in failing if runner.passes(example, chain) for kind in _kinds(runner.trial(example))}
    for example in runner.failing(runner.failing(extras), chain):
        before, after = runner.trial(example), runner.trial(example, chain)
        if before.run.outputs != after.run.outputs and cured.intersection(_kinds(before), _kinds(after)):
            return True
    return False


def _leaves_own_line_wrong(runner: Runner, chain: Chain, known: Sequence[Example]) -> bool:
    """Say whether a contract still breaks at or beside an edited line, so that the edit only eased its symptom."""
    left = {runner.trial(example, chain).failure_mode: example for example in runner.failing(known, chain)}
    broken = {line for example in left.values() for line in broken_lines(runner, example, chain)}
    return any((edit.path, edit.lines[0] + step) in broken for edit in chain for step in (-1, 0, 1))


def _hides_crash(runner: Runner, chain: Chain, known: Sequence[Example]) -> bool:
    """Say whether a program that mostly works now gives, where it crashed, a wrong answer of a new kind."""
    failing = runner.failing(known)
    before = {runner.trial(example).failure_mode for example in failing}
    after = (runner.trial(each, chain) for each in runner.failing(failing, chain) if not runner.trial(each).run.ok)
    return len(failing) < len(known) and any(trial.produced and trial.failure_mode not in before for trial in after)


def _has_reason(runner: Runner, edit: Edit, inputs: Sequence[Example]) -> bool:
    """Say whether an edit mends a known mistake, or a line at which a rule saw a serious fault or a contract breaks."""
    if edit.kind.explains or proven_lines(runner.subject).intersection((edit.path, line) for line in edit.lines):
        return True
    failing = islice((each for each in inputs if not runner.passes(each)), 1)
    return any((edit.path, edit.lines[0]) in broken_lines(runner, example) for example in failing)


def _kinds(trial: Trial) -> tuple[object, ...]:
    """Return each kind of error in a wrong result, or the one way in which a run crashed."""
    return trial.failure_mode if trial.run.ok else (trial.failure_mode,)
