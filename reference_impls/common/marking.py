"""What a task may offer so that a mark follows what a program achieves. All of it is optional."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

from reference_impls.common.task import Case, Files, Metrics, Probe, Task, Verdict


@runtime_checkable
class Sampleable(Protocol):
    """A task whose cases can be cut down, so that a program which is too slow for them can still be judged."""

    time_follows_size: bool  # whether the times on the samples foretell the time on the whole case

    def samples(self, case: Case) -> Sequence[Case]:
        """Return smaller cases cut from this one, smallest first. From the second on, each is fit to be judged."""


@runtime_checkable
class Paced(Protocol):
    """A task that knows how long its programs take."""

    usual_cpu: float  # seconds on a course case that cost no points
    batch_size: int  # how many small generated inputs every program gets


@runtime_checkable
class Divisible(Protocol):
    """A task whose result can be partly right."""

    def share(self, case: Case, outputs: Files, verdict: Verdict) -> float:
        """Return how much of a result that is not right is right all the same, from 0 to 1."""


@runtime_checkable
class Improvable(Protocol):
    """A task in which one right result can be better than another."""

    plausible_gain: float  # the most that an honest method is known to gain
    unseen_shows_level: bool  # whether an unseen case holds enough data to rank sound methods fairly

    def gain(self, case: Case, metrics: Metrics) -> float | None:
        """Return the part of the trivial baseline's error that a result removes, or None if the case cannot tell."""

    def is_constant(self, case: Case, outputs: Files) -> bool:
        """Return whether every prediction is the same."""


@runtime_checkable
class Renewable(Protocol):
    """A task that can ask a course case's question about other data."""

    def unseen(self, like: Case, seed: int) -> Case:
        """Return ordinary new data for the same command line. It aims at no bug, and is no dearer than `like`."""

    def relabelled(self, case: Case, seed: int) -> Case:
        """Return the same problem with its ids or classes renamed, so that only its answer's text changes."""


@runtime_checkable
class HasTies(Protocol):
    """A task whose course data is full of ties that the tiny input lacks."""

    def tie_case(self) -> Case:
        """Return a small input on which a program that breaks ties by chance gives different results."""


def share_of(task: Task, case: Case, outputs: Files, verdict: Verdict) -> float:
    """Return how much of a result is right, from 0 to 1. A task that cannot say gives all or nothing."""
    if verdict.quality == "right":
        return 1.0
    if verdict.quality in ("missing", "collapsed") or not isinstance(task, Divisible):
        return 0.0
    return min(max(task.share(case, outputs, verdict), 0.0), 1.0)


def other_ending(case: Case) -> Probe:
    """Return the probe that differs from an easy case only in whether its files end with a line break."""
    return Probe(
        replace(case, id="other-ending", other_ending=True),
        "마지막 줄바꿈만 다른 입력",
        False,
        "내용은 그대로이고, 파일 끝에 줄바꿈이 있는지만 과제 파일과 다르다.",
    )


def sample_id(case: Case, number: int) -> str:
    """Return the id of a case's sample, counting from 1."""
    return f"{case.id}-sample{number}"
