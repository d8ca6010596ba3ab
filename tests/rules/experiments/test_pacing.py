import pytest

from reference_impls.common.task import Case, Verdict
from rules.experiments.pacing import Pacer
from rules.lab import Experiment, Run
from rules.subject import Slow, Timing, Trial

LIMIT, WAIT = 120, 600


def case_of(size):
    return Case(str(size), (), {"input": b"x" * size})


class Halved:
    time_follows_size = True

    def samples(self, case):
        return [case_of(size) for size in (200, 400, 1600)]


def paced(seconds, task=None):
    """The result on 10,000 bytes of a program whose time is a function of the size, and the sizes that it ran on."""
    sizes = []

    def perform(experiment, limit):
        size = len(experiment.case.inputs["input"])
        sizes.append(size)
        ending = "ok" if seconds(size) < limit else "timed-out"
        run = Run(str(size), experiment, "", ending, min(seconds(size), limit), 0, {}, {})
        return Trial(run, Verdict("right" if run.ok else "missing", ""))

    tiny = perform(Experiment(case_of(100)), 20)
    return Pacer(task or Halved(), perform, tiny, Timing(10, LIMIT, WAIT)).run(case_of(10_000)), sizes[1:]


def test_a_quick_program_runs_on_the_whole_case_at_once():
    result, sizes = paced(lambda size: 0.01)
    assert result.produced and sizes == [10_000]


@pytest.mark.parametrize(
    "seconds", [lambda n: n / 90, lambda n: (n / 1000) ** 2, lambda n: 15 + n / 100, lambda n: 100], ids=range(4)
)
def test_a_program_that_can_finish_is_judged_on_the_whole_case(seconds):
    result, _ = paced(seconds)
    assert isinstance(result, Trial) and result.produced and result.case.id == "10000"


@pytest.mark.parametrize("seconds", [lambda n: 0.5 + n / 12, lambda n: 0.2 + (n / 130) ** 2], ids=range(2))
@pytest.mark.parametrize("slowdown", [1, 2])
def test_a_run_that_cannot_finish_is_estimated_and_never_started(seconds, slowdown):
    result, sizes = paced(lambda size: slowdown * seconds(size))
    assert 10_000 not in sizes and result.stand_in.case.id == "400"
    assert 0.3 < result.estimate / (slowdown * seconds(10_000)) < 1.001


def test_a_program_over_the_limit_is_judged_on_the_whole_case_and_examined_on_a_sample():
    result, _ = paced(lambda size: size / 30)
    assert (result.whole.case.id, result.whole.produced, result.stand_in.case.id) == ("10000", True, "400")


def test_a_task_without_samples_is_only_ever_judged_on_the_case():
    result, sizes = paced(lambda size: size / 10, task=object())
    assert sizes == [10_000] and result.run.ending == "timed-out"


def test_the_limit_is_spent_once_when_nothing_finishes():
    result, sizes = paced(lambda size: 1000)
    assert sizes == [200] and isinstance(result, Slow) and result.stand_in.run.cpu == LIMIT
