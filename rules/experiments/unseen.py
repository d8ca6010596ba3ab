"""Runs on data that the student has not seen: the course's hidden cases, generated cases, and relabelled copies."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from reference_impls.common.abilities import Generative
from reference_impls.common.marking import Improvable, Renewable, Sampleable, share_of
from reference_impls.common.task import Case
from rules.experiments.pacing import Pacer
from rules.lab import Experiment, NotChecked
from rules.subject import Slow, Subject, Trial, largest

_SMALL_CASES = 5  # where the task has only a generator of small inputs
_FIRST_SMALL_SEED = 1_000_000  # beyond the seeds that a diagnosis searches with
_PATIENCE, _LEAST_SECONDS = 10, 20  # a case that is no dearer than the course's hangs if it takes this much longer


@dataclass(frozen=True)
class Unseen:
    """`trials` count towards the mark. `relabelled` is `original`'s problem under other names, run only on a doubt."""

    trials: tuple[Trial, ...]
    original: Trial
    relabelled: Trial | None = None
    stored: bool = False  # the program answers the course's file well, and cannot solve the same problem relabelled
    is_unfinished: bool = False  # whether a run on which the mark rests was not waited for

    @property
    def failed(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.is_sound]

    @property
    def fails_relabelled(self) -> bool:
        return self.relabelled is not None and not self.relabelled.is_sound


def share(subject: Subject, trial: Trial) -> float:
    """Return how much of a trial's result is right, from 0 to 1."""
    return share_of(subject.task, trial.case, trial.run.outputs, trial.verdict) if trial.produced else 0.0


def hidden(subject: Subject) -> list[Trial | None]:
    """Run the course's hidden cases. None stands for one that was not waited for. Call it through `subject.derived`."""
    timing = subject.marking.timing
    if not timing.is_binding and all(trial.run.ending == "timed-out" for trial in subject.graded):
        return [None for _ in subject.marking.hidden]
    pacer = Pacer(subject.task, lambda *run: subject.judged(subject.lab.run(*run)), subject.tiny, timing)
    results = map(pacer.run, subject.marking.hidden)
    trials = [result.whole if isinstance(result, Slow) else result for result in results]
    return [trial if trial and is_decided(subject, trial) else None for trial in trials]


def is_decided(subject: Subject, trial: Trial) -> bool:
    """Say whether a case has a verdict, and one that would be the same on a somewhat faster or slower machine."""
    timing = subject.marking.timing
    if trial.quality == "undecided":
        return False
    if trial.run.ending == "timed-out":
        return timing.is_binding
    return timing.near is None or trial.run.calibrated_cpu <= timing.near or not trial.produced


def unseen_cases(subject: Subject) -> list[Case]:
    """Return the generated cases, which one seed makes the same for a whole class. Call it through `derived`."""
    task, seed, secret = subject.task, subject.marking.seed, subject.marking.private
    if isinstance(task, Renewable):
        return [replace(task.unseen(largest(subject.graded or subject.required).case, seed), secret=secret)]
    if isinstance(task, Generative):
        seeds = range(_FIRST_SMALL_SEED + seed, _FIRST_SMALL_SEED + seed + _SMALL_CASES)
        return [replace(task.small_case(one), id=f"unseen{n}", secret=secret) for n, one in enumerate(seeds, 1)]
    return []


def unseen_limit(subject: Subject) -> float:
    """Return the CPU limit of an unseen case, as a multiple of the program's own time, which load does not change."""
    longest = max(trial.run.cpu for trial in (subject.tiny, *subject.required, *subject.graded))
    return min(_LEAST_SECONDS + _PATIENCE * longest, subject.marking.timing.wait)


def unseen(subject: Subject) -> Unseen:
    """Run the generated cases, and settle any doubt that they raise. Call it through `subject.derived`."""
    original = largest(subject.graded or subject.required)
    if not subject.working and not subject.tiny.produced:
        return Unseen((), original)
    limit = unseen_limit(subject)
    trials = [subject.judged(subject.lab.run(Experiment(case), limit)) for case in subject.derived(unseen_cases)]
    trials = [trial for trial in trials if trial.quality != "undecided"]
    # A run that we stopped waiting for has not been shown to hang.
    is_hang = limit < subject.marking.timing.wait or subject.marking.timing.is_binding
    ended = [trial for trial in trials if is_hang or trial.run.ending != "timed-out"]
    found = Unseen(tuple(ended), original, is_unfinished=len(ended) < len(trials))
    if original.is_sound and (found.failed or _too_good(subject, original)):
        with suppress(NotChecked):
            return _settled(subject, found)
    return found


def _settled(subject: Subject, found: Unseen) -> Unseen:
    """Tell a program that knows only the course's file from one that needs the kind of data which that file holds."""
    original, twin = found.original, None
    for case in _relabelled(subject, original):
        experiment = Experiment(replace(case, secret=subject.marking.private))
        twin = subject.judged(subject.lab.run(experiment, subject.marking.timing.wait))
        if twin.is_sound:
            break
    if twin is None or twin.run.ending == "timed-out":
        return replace(found, is_unfinished=found.is_unfinished or twin is not None)
    # An ordinary bug can fail the copy too. It cannot make the copy's output answer the original.
    recited = subject.task.judge(original.case, twin.run.outputs).quality == "right"
    is_lost = twin.verdict.quality == "collapsed" and original.is_right
    defeated = twin.produced and not twin.is_sound and (recited or is_lost)
    lost = defeated and bool(found.failed)
    fell = _too_good(subject, original) and twin.produced and _gain(subject, twin) < _gain(subject, original) / 2
    # A method that learns from the course's data may learn nothing from our smaller set, and that is no fault.
    trials = [t for t in found.trials if not (twin.is_sound and t.quality == "collapsed")]
    return Unseen(tuple(trials), original, twin, lost or fell, found.is_unfinished)


def _relabelled(subject: Subject, original: Trial) -> Iterator[Case]:
    """Yield a sample first where there is one: solving it clears a program at a fraction of the cost."""
    task, seed = subject.task, subject.marking.seed
    if not isinstance(task, Renewable):
        return
    if isinstance(task, Sampleable) and not _too_good(subject, original):
        yield from (task.relabelled(sample, seed) for sample in task.samples(original.case)[1:2])
    yield task.relabelled(original.case, seed)


def _too_good(subject: Subject, trial: Trial) -> bool:
    return isinstance(subject.task, Improvable) and _gain(subject, trial) > subject.task.plausible_gain


def _gain(subject: Subject, trial: Trial) -> float:
    if not isinstance(subject.task, Improvable):
        return 0
    return subject.task.gain(trial.case, trial.verdict.metrics) or 0
