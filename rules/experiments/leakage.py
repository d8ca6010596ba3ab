"""Whether a program's predictions change when only the answers in its input do."""

from dataclasses import dataclass

from reference_impls.common.abilities import Leakable
from rules.lab import Experiment
from rules.subject import Subject, Trial


@dataclass(frozen=True)
class Leakage:
    original: Trial
    scrambled: Trial
    distance: float
    error: float  # of the new predictions on the made-up answers
    blind_error: float  # of the original predictions on them
    margin: float
    steady: bool  # whether two runs on the same input agree

    @property
    def follows(self) -> bool:
        return self.error < self.blind_error - self.margin

    @property
    def leaks(self) -> bool:
        return self.follows or (self.distance > 0 and self.steady)


def leakage(subject: Subject) -> Leakage | None:
    """Run the tiny input again with made-up answers. Call it through `subject.derived`."""
    original, task = subject.tiny, subject.task
    if not isinstance(task, Leakable) or not original.produced or task.metric not in original.verdict.metrics:
        return None
    case = task.scrambled(original.case)
    limit = 10 + 3 * original.run.cpu
    scrambled = subject.judged(subject.lab.run(Experiment(case), limit))
    if not scrambled.produced or task.metric not in scrambled.verdict.metrics:
        return None

    def distance(outputs_of: Trial) -> float:
        return subject.task.distance(case, original.run.outputs, outputs_of.run.outputs)

    gap = distance(scrambled)
    steady = not gap or not distance(subject.judged(subject.lab.run(Experiment(original.case, repeat=1), limit)))
    blind_error = task.judge(case, original.run.outputs).metrics[task.metric]
    error = scrambled.verdict.metrics[task.metric]
    return Leakage(original, scrambled, gap, error, blind_error, task.leak_margin, steady)
