"""Whether a recommender's predictions change when only the test file's ratings do."""

from dataclasses import dataclass, replace
from random import Random

from reference_impls.lines import write_rows
from reference_impls.task import Case
from rules.lab import Experiment
from rules.subject import Subject, Trial

_FOLLOWING = 0.25  # of RMSE: so much closer to made-up ratings than predictions that never saw them


@dataclass(frozen=True)
class Leakage:
    original: Trial
    scrambled: Trial
    distance: float
    blind_error: float  # of the original predictions on the made-up ratings
    steady: bool  # whether two runs on the same input agree

    @property
    def error(self) -> float:
        return self.scrambled.verdict.metrics["rmse"]

    @property
    def follows(self) -> bool:
        return self.error < self.blind_error - _FOLLOWING

    @property
    def leaks(self) -> bool:
        return self.follows or (self.distance > 0 and self.steady)


def leakage(subject: Subject) -> Leakage | None:
    """For `subject.derived`. Only the recommender's test file holds its labels."""
    original = subject.tiny
    if subject.task.name != "recommender" or not original.produced or "rmse" not in original.verdict.metrics:
        return None
    case = _scrambled(original.case)
    limit = 10 + 3 * original.run.cpu
    scrambled = subject.judged(subject.lab.run(Experiment(case), limit))
    if not scrambled.produced or "rmse" not in scrambled.verdict.metrics:
        return None

    def distance(outputs_of: Trial) -> float:
        return subject.task.distance(case, original.run.outputs, outputs_of.run.outputs)

    gap = distance(scrambled)
    steady = not gap or not distance(subject.judged(subject.lab.run(Experiment(original.case, repeat=1), limit)))
    return Leakage(original, scrambled, gap, subject.task.judge(case, original.run.outputs).metrics["rmse"], steady)


def _scrambled(case: Case) -> Case:
    rng, name = Random(0), case.args[1]
    rows = (line.decode().split() for line in case.inputs[name].splitlines())
    test = write_rows((user, item, rng.randint(1, 5), *rest) for user, item, _, *rest in rows)
    return replace(case, id="scrambled-ratings", inputs={**case.inputs, name: test})
