"""What the marks of a recommender rest on: its lead over the mean rating, unseen tastes and dense samples."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random

import numpy as np

from reference_impls.common.marking import other_ending, sample_id
from reference_impls.common.task import Case, Files, Metrics, Probe, Verdict
from reference_impls.recommender.algorithm import biased_mean, global_mean, rmse
from reference_impls.recommender.comparison import SOUND_FROM
from reference_impls.recommender.data import Rating, case_of, ratings, tiny
from reference_impls.recommender.files import output_name, ratings_of, read_predictions

_SAMPLE_SHARES = (1 / 16, 1 / 8, 1 / 4)  # of the users, and of the items
_ENOUGH_ROWS = 1000  # on fewer, a sound method may well lose to a mean
_UNSEEN_USERS, _UNSEEN_ITEMS, _UNSEEN_TRAINING = 60, 70, 1600


class RecommenderMarking:
    """Meets `Sampleable`, `Paced`, `Divisible`, `Improvable` and `Renewable`."""

    time_follows_size = True
    usual_cpu = 60.0
    batch_size = 2  # these inputs are dear, and only check that every row gets a number
    plausible_gain = 0.4
    unseen_shows_level = False  # on so few ratings, plain means do as well as any model

    def samples(self, case: Case) -> Sequence[Case]:
        """Keep some users and the most rated items, numbered from 1, so that neighbours still have items in common."""
        train, test = _rows(case)
        if len(test) < 4 * _ENOUGH_ROWS:
            return ()
        users = sorted({user for user, _, _ in train})
        Random(0).shuffle(users)
        items = [item for item, _ in Counter(item for _, item, _ in train).most_common()]
        samples = []
        for number, share in enumerate(_SAMPLE_SHARES, 1):
            some_users, some_items = (set(ids[: int(share * len(ids)) + 1]) for ids in (users, items))
            known = [row for row in train if row[0] in some_users and row[1] in some_items]
            user_names, item_names = (_numbered(sorted({row[column] for row in known})) for column in (0, 1))
            parts = [_renamed(part, user_names, item_names) for part in (known, test)]
            if all(parts):
                samples.append(case_of(sample_id(case, number), parts[0], parts[1], case.args))
        return samples

    def gain(self, case: Case, metrics: Metrics) -> float | None:
        train, test = ratings_of(case)
        if "rmse" not in metrics or len(test.values) < _ENOUGH_ROWS:
            return None
        plain = rmse(global_mean(train, test), test.values)
        return 1 - metrics["rmse"] / plain if plain else None

    def is_constant(self, case: Case, outputs: Files) -> bool:
        return len(np.unique(read_predictions(case, outputs.get(output_name(case), b"")).values)) == 1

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
        train, test = ratings(_UNSEEN_USERS, _UNSEEN_ITEMS, _UNSEEN_TRAINING + _ENOUGH_ROWS, seed)
        return case_of("unseen", train[:_UNSEEN_TRAINING], [*test, *train[_UNSEEN_TRAINING:]], like.args)

    def relabelled(self, case: Case, seed: int) -> Case:
        """Swap the ids among those of the training file, so that the largest id and the unseen ones stay."""
        rng, (train, test) = Random(seed), _rows(case)
        names = []
        for column in (0, 1):
            ids = sorted({row[column] for row in train})
            swapped = dict(zip(ids, rng.sample(ids, len(ids)), strict=True))
            names.append({row[column]: row[column] for row in test} | swapped)
        return case_of(f"{case.id}-relabelled", _renamed(train, *names), _renamed(test, *names), case.args)

    def changes_of_form(self) -> list[Probe]:
        """Return the probes that change the tiny input in ways that mean nothing."""
        train, test = _rows(tiny())
        fold = case_of("other-fold", train, test, ("u2.base", "u2.test"))
        story = "내용은 그대로이고 파일 이름만 `u2.base`, `u2.test`로 바꿨다."
        return [other_ending(tiny()), Probe(fold, "다른 폴드의 파일 이름", True, story)]


def _rows(case: Case) -> list[list[Rating]]:
    """Return the training and the test ratings. A test file without ratings gets zeros."""
    tables = (np.column_stack([part.users, part.items, np.nan_to_num(part.values)]) for part in ratings_of(case))
    return [[(user, item, value) for user, item, value in table.astype(int).tolist()] for table in tables]


def _numbered(ids: Sequence[int]) -> dict[int, int]:
    return {old: new for new, old in enumerate(ids, 1)}


def _renamed(rows: Iterable[Rating], users: Mapping[int, int], items: Mapping[int, int]) -> list[Rating]:
    """Leave out the ratings whose user or item has no new name."""
    return [(users[user], items[item], value) for user, item, value in rows if user in users and item in items]
