"""`u1.base u1.test`"""

from collections.abc import Sequence
from zlib import crc32

from reference_impls.common.abilities import Call, Excess, Formula, Variant
from reference_impls.common.lines import NOTHING_WRITTEN, pick_output
from reference_impls.common.provenance import MOST, Implied
from reference_impls.common.task import Case, Files, Flaw, Parameter, Probe, Task, Verdict
from reference_impls.recommender import (
    comparison,
    data,
    description,
    formulas,
    identification,
    scale,
    small,
    variants,
)
from reference_impls.recommender.algorithm import Settings, predict
from reference_impls.recommender.files import (
    is_prediction,
    output_name,
    ratings_of,
    read_predictions,
    write_predictions,
)
from reference_impls.recommender.marking import RecommenderMarking


class Recommender(RecommenderMarking):
    name = "recommender"
    metric = "rmse"
    metric_label = "RMSE"
    higher_is_better = False
    leak_margin = 0.25
    keywords: tuple[str, ...] = ("recommend", "rating", "rmse", "collaborative", "movie", "factorization", "user_id")
    libraries: tuple[str, ...] = (
        "surprise.prediction_algorithms",
        "implicit",
        "lightfm",
        "lenskit",
        "cornac",
        "fastai.collab",
    )
    parameters: tuple[Parameter, ...] = (
        Parameter("input", ("base", "train", "training", "input")),
        Parameter("input", ("test", "testing")),
    )

    baselines = staticmethod(comparison.baselines)
    scrambled = staticmethod(data.scrambled)
    small_case = staticmethod(small.small_case)
    smaller = staticmethod(small.smaller)
    separating_cases = staticmethod(variants.separating_cases)
    watch_case = staticmethod(data.tiny)
    identify = staticmethod(identification.identify)
    tiny = staticmethod(data.tiny)

    def solve(self, case: Case) -> Files:
        train, test = ratings_of(case)
        return {output_name(case): write_predictions(test, predict(train, test, Settings()))}

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        return pick_output(output_name(case), written, case.inputs, is_prediction)

    def judge(self, case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
        output = outputs.get(output_name(case))
        return comparison.judge(case, output) if output else NOTHING_WRITTEN

    def distance(self, case: Case, first: Files, second: Files) -> float:
        return comparison.distance(case, first.get(output_name(case), b""), second.get(output_name(case), b""))

    def damage(self, case: Case, outputs: Files) -> Sequence[Flaw]:
        return comparison.damage(case, outputs.get(output_name(case), b""))

    def implied_arguments(self, case: Case, outputs: Files) -> Implied | None:
        """Predictions belong to the test set whose pairs of user and item they are for."""
        read = read_predictions(case, outputs.get(output_name(case), b""))
        known = sum(line is not None for line in read.lines)
        return {} if known and known >= MOST * (known + len(read.surplus) + len(read.unread)) else None

    def generate(self, case_id: str, args: tuple[str, ...], seed: int) -> Case:
        return data.case_of(case_id, *data.ratings(943, 1682, 100_000, seed + crc32(case_id.encode())), args)

    def excess(self, case: Case, outputs: Files) -> Excess | None:
        return scale.excess(case, outputs[output_name(case)])

    def describe(self, case: Case, outputs: Files) -> Sequence[str]:
        return description.describe(case, outputs.get(output_name(case), b""))

    def variants(self) -> Sequence[Variant]:
        return variants.VARIANTS

    def recognise(self, name: str, calls: Sequence[Call]) -> Formula | None:
        return formulas.recognise(calls)

    def probes(self) -> Sequence[Probe]:
        return [*data.probes(), *self.changes_of_form()]


TASK: Task = Recommender()
