"""`u1.base u1.test`

Marks rest on the lead over the mean rating, on unseen tastes and on dense samples.
"""

from collections import Counter
from collections.abc import Sequence
from random import Random
from zlib import crc32

import numpy as np

from reference_impls.common.abilities import MOST, Implied, Variant
from reference_impls.common.lines import pick_output
from reference_impls.common.marking import other_ending, sample_id
from reference_impls.common.task import Case, Files, Metrics, Parameter, Probe, Task, Verdict
from reference_impls.recommender import (
    comparison,
    contracts,
    data,
    description,
    formulas,
    identification,
    small,
    variants,
)
from reference_impls.recommender.algorithm import Settings, biased_mean, global_mean, predict, rmse
from reference_impls.recommender.comparison import ENOUGH_ROWS, SOUND_FROM
from reference_impls.recommender.data import case_of, numbering, renamed, rows_of
from reference_impls.recommender.files import PREDICTION, output_name, ratings_of, read_predictions, write_predictions

_SAMPLE_SHARES = (1 / 16, 1 / 8, 1 / 4)  # of the users, and of the items
_UNSEEN_USERS, _UNSEEN_ITEMS, _UNSEEN_TRAINING = 60, 70, 1600


class Recommender:
    name = "recommender"
    metric = "rmse"
    metric_label = "RMSE"
    higher_is_better = False
    leak_margin = 0.25
    time_follows_size = True
    usual_cpu = 60.0
    batch_size = 2  # these inputs are dear, and only check that every row gets a number
    plausible_gain = 0.4
    unseen_shows_level = False  # on so few ratings, plain means do as well as any model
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
    breaches = staticmethod(contracts.breaches)
    tiny = staticmethod(data.tiny)
    judge = staticmethod(comparison.judge)
    distance = staticmethod(comparison.distance)
    damage = staticmethod(comparison.damage)
    excess = staticmethod(description.excess)
    describe = staticmethod(description.describe)
    recognise = staticmethod(formulas.recognise)

    def solve(self, case: Case) -> Files:
        train, test = ratings_of(case)
        return {output_name(case): write_predictions(test, predict(train, test, Settings()))}

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        return pick_output(output_name(case), written, case.inputs, PREDICTION.fullmatch)

    def implied_arguments(self, case: Case, outputs: Files) -> Implied | None:
        """Predictions belong to the test set whose pairs of user and item they are for."""
        read = read_predictions(case, outputs)
        known = sum(line is not None for line in read.lines)
        return {} if known and known >= MOST * (known + len(read.surplus) + len(read.unread)) else None

    def generate(self, case_id: str, args: tuple[str, ...], seed: int) -> Case:
        return case_of(case_id, *data.ratings(943, 1682, 100_000, seed + crc32(case_id.encode())), args)

    def contract_cases(self) -> Sequence[Case]:
        """No input that a model can learn from is small enough to watch a right program on."""
        return ()

    def variants(self) -> Sequence[Variant]:
        return variants.VARIANTS

    def probes(self) -> Sequence[Probe]:
        return [*data.probes(), *self.changes_of_form()]

    def samples(self, case: Case) -> Sequence[Case]:
        """Keep some users and the most rated items, numbered from 1, so that neighbours still have items in common."""
        train, test = rows_of(case)
        if len(test) < 4 * ENOUGH_ROWS:
            return ()
        users = sorted({user for user, _, _ in train})
        Random(0).shuffle(users)
        items = [item for item, _ in Counter(item for _, item, _ in train).most_common()]
        samples = []
        for number, share in enumerate(_SAMPLE_SHARES, 1):
            some_users, some_items = (set(ids[: int(share * len(ids)) + 1]) for ids in (users, items))
            known = [row for row in train if row[0] in some_users and row[1] in some_items]
            parts = [renamed(part, *numbering(known)) for part in (known, test)]
            if all(parts):
                samples.append(case_of(sample_id(case, number), parts[0], parts[1], case.args))
        return samples

    def gain(self, case: Case, metrics: Metrics) -> float | None:
        train, test = ratings_of(case)
        if "rmse" not in metrics or len(test.values) < ENOUGH_ROWS:
            return None
        plain = rmse(global_mean(train, test), test.values)
        return 1 - metrics["rmse"] / plain if plain else None

    def is_constant(self, case: Case, outputs: Files) -> bool:
        return len(np.unique(read_predictions(case, outputs).values)) == 1

    def share(self, case: Case, outputs: Files, verdict: Verdict) -> float:
        """Count only the lead over the mean rating, which also stands in for the rows that have no prediction."""
        train, test = ratings_of(case)
        gain = self.gain(case, verdict.metrics)
        biased = self.gain(case, {"rmse": rmse(biased_mean(train, test), test.values)})
        if gain is None or biased is None or not biased > 0:
            return 0
        return gain / biased / (SOUND_FROM if verdict.quality == "weak" else 1)

    def unseen(self, like: Case, seed: int) -> Case:
        """Keep the training part small, so that a slow program can afford it, and the test part large enough."""
        train, test = data.ratings(_UNSEEN_USERS, _UNSEEN_ITEMS, _UNSEEN_TRAINING + ENOUGH_ROWS, seed)
        return case_of("unseen", train[:_UNSEEN_TRAINING], [*test, *train[_UNSEEN_TRAINING:]], like.args)

    def relabelled(self, case: Case, seed: int) -> Case:
        """Swap the ids among those of the training file, so that the largest id and the unseen ones stay."""
        rng, (train, test) = Random(seed), rows_of(case)
        names = []
        for column in (0, 1):
            ids = sorted({row[column] for row in train})
            swapped = dict(zip(ids, rng.sample(ids, len(ids)), strict=True))
            names.append({row[column]: row[column] for row in test} | swapped)
        return case_of(f"{case.id}-relabelled", renamed(train, *names), renamed(test, *names), case.args)

    def changes_of_form(self) -> list[Probe]:
        """Return the probes that change the tiny input in ways that mean nothing."""
        train, test = rows_of(data.tiny())
        fold = case_of("other-fold", train, test, ("u2.base", "u2.test"))
        story = "내용은 그대로이고 파일 이름만 `u2.base`, `u2.test`로 바꿨다."
        return [other_ending(data.tiny()), Probe(fold, "다른 폴드의 파일 이름", True, story)]


TASK: Task = Recommender()
