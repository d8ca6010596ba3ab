"""The task's edge cases and a batch of generated inputs, run once for all the rules that report on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reference_impls.common.abilities import Generative
from reference_impls.common.marking import Paced
from reference_impls.common.task import Case, Probe
from rules.finding import ProbeResult
from rules.lab import Experiment
from rules.subject import Subject, Trial

Outcome = Literal["passed", "wrong", "crashed", "not-checked"]
FRACTIONAL_EPS = "fractional-eps"  # this probe has a rule of its own
_WARM_LIMIT = 1.0
_SLOWEST_WARM = 3.0  # CPU seconds on the tiny input, beyond which saving the start-up gains little
PLAIN_INPUT = "plain-input"  # the topic of the control, where that fails too
GENERATED = "generated"  # the topic of the batch
_BATCH_SIZE = 16
_FIRST_PRIVATE_SEED = 2_000_000  # beyond the seeds that a diagnosis searches with, and those of the unseen cases
_MOST_HANGS = 2


@dataclass(frozen=True)
class Probed:
    probe: Probe
    outcome: Outcome
    trial: Trial
    fixed_name: str = ""  # the file that got the result, though this input asks for another name

    @property
    def result(self) -> ProbeResult:
        return ProbeResult(self.probe.case.id, self.probe.title, "wrong" if self.fixed_name else self.outcome)

    @property
    def topic(self) -> str:
        return self.probe.topic or self.probe.case.id

    @property
    def kind(self) -> Literal["probe", "batch"]:
        return "batch" if self.topic == GENERATED else "probe"


def probing(subject: Subject) -> list[Probed]:
    """For `subject.derived`. The tiny input is the control: a probe that fails just as it does shows nothing."""
    probes = subject.task.probes()
    if not probes:
        return []
    control = outcome_of(subject, subject.tiny)
    found = (
        [] if control == "passed" or not subject.working else [Probed(_plain(subject.tiny.case), control, subject.tiny)]
    )
    if not subject.tiny.produced:
        return [*found, *(Probed(probe, "not-checked", subject.tiny) for probe in probes)]
    for probe in probes:
        trial = _tried(subject, probe.case)
        outcome = outcome_of(subject, trial)
        fixed_name = _fixed_name(subject, trial) if outcome == "passed" else ""
        found.append(Probed(probe, "not-checked" if _is_masked(subject, trial) else outcome, trial, fixed_name))
    return found


def batch(subject: Subject) -> list[Probed]:
    """For `subject.derived`. Every program of a class gets the same inputs, and as many."""
    task, marking = subject.task, subject.marking
    if not isinstance(task, Generative) or not subject.tiny.produced:
        return []
    first = _FIRST_PRIVATE_SEED + marking.seed if marking.private else 0
    found: list[Probed] = []
    for number in range(task.batch_size if isinstance(task, Paced) else _BATCH_SIZE):
        case = task.small_case(first + number)
        case = replace(case, id=f"generated{number + 1}", secret=True) if marking.private else case
        trial = _tried(subject, case, [probed.trial for probed in found if probed.outcome != "passed"])
        outcome = "not-checked" if _is_masked(subject, trial) else outcome_of(subject, trial)
        found.append(Probed(Probe(case, "명세에 맞는 작은 입력", True, topic=GENERATED), outcome, trial))
        # All failures of the batch cost as one kind, so more of these dear ones would change no mark.
        if sum(probed.trial.run.ending == "timed-out" for probed in found) >= _MOST_HANGS:
            break
    return found


def _is_masked(subject: Subject, trial: Trial) -> bool:
    are_wrong = outcome_of(subject, trial) == outcome_of(subject, subject.tiny) == "wrong"
    return are_wrong and set(trial.failure_mode) <= set(subject.tiny.failure_mode)


def _fixed_name(subject: Subject, trial: Trial) -> str:
    """Return a file that is named as for the tiny input, though the handout names it otherwise for this one."""
    usual, these = (subject.task.collect(each.case, each.run.written) for each in (subject.tiny, trial))
    is_fixed = usual.keys().isdisjoint(these) and set(these.values()) <= set(usual.values())
    return min(these.values(), default="") if is_fixed else ""


def _tried(subject: Subject, case: Case, failed: Sequence[Trial] = ()) -> Trial:
    """The warm interpreter's word is enough for a pass, or for a failure like one of `failed`. Others run cold."""
    if subject.language == "python" and subject.tiny.run.cpu < _SLOWEST_WARM:
        warm = subject.judged(subject.lab.run_small(Experiment(case), _WARM_LIMIT + subject.tiny.run.cpu))
        is_known = warm.run.ending != "timed-out" and any(warm.failure_mode == other.failure_mode for other in failed)
        if outcome_of(subject, warm) == "passed" or is_known or _is_masked(subject, warm):
            return warm
    return subject.judged(subject.lab.run(Experiment(case), subject.small_limit))


def _plain(case: Case) -> Probe:
    story = "형식은 과목 데이터와 같고 크기만 작다. 특별한 경계 조건은 없다."
    return Probe(case, "평범한 작은 입력", False, story, topic=PLAIN_INPUT)


def outcome_of(subject: Subject, trial: Trial) -> Outcome:
    """Say how a run on a small input went. A weak result passes, as so little data cannot show that a model is poor."""
    run, quality = trial.run, trial.verdict.quality
    if (run.ending == "timed-out" and trial is subject.tiny) or trial.quality == "undecided":
        return "not-checked"
    if not run.ok:
        nothing_to_write = quality == "right" and not any(subject.task.solve(trial.case).values())
        chose_to_stop = run.ending == "crashed" and subject.language == "python" and "Traceback" not in run.stderr
        return "passed" if nothing_to_write and chose_to_stop else "crashed"
    if quality in ("wrong", "missing"):
        return "wrong"
    return "wrong" if quality == "collapsed" and subject.tiny.verdict.quality == "right" else "passed"


def failures(subject: Subject, outcome: Outcome) -> list[list[Probed]]:
    """The probes that ended so, by cause: one topic, or one error at one line. What the handout covers comes first."""
    groups: list[list[Probed]] = []
    for probed in sorted(subject.derived(probing), key=lambda probed: not probed.probe.asked):
        if probed.outcome == outcome and probed.probe.case.id != FRACTIONAL_EPS:
            group = next((group for group in groups if any(_one_cause(probed, other) for other in group)), None)
            if group is None:
                groups.append(group := [])
            group.append(probed)
    generated: list[Probed] = []
    for probed in (probed for probed in subject.derived(batch) if probed.outcome == outcome):
        alike = (group for group in groups if any(_fails_alike(probed, other) for other in group))
        next(alike, generated).append(probed)
    return [*groups, generated] if generated else groups


def _fails_alike(generated: Probed, probed: Probed) -> bool:
    """A generated input may show only some of a probe's flaws, or these and more."""
    ours, theirs = set(generated.trial.failure_mode), set(probed.trial.failure_mode)
    return ours == theirs or (generated.outcome == "wrong" and not ours.isdisjoint(theirs))


def _one_cause(first: Probed, second: Probed) -> bool:
    telling = first.outcome == "wrong" or bool(first.trial.run.failure_place)
    return first.topic == second.topic or (telling and first.trial.failure_mode == second.trial.failure_mode)
