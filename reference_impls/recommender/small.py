"""Small seeded ratings in which every test user and item was seen in training.

They stay above 50 users and 50 items, since a sound program may ask for that many neighbours or factors. So little
data cannot show that a model is poor: these cases check that every row gets a number.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random

from reference_impls.common.reduction import without_chunks
from reference_impls.common.task import Case
from reference_impls.recommender.data import Rating, case_of, numbering, ratings, renamed, rows_of

_LEAST_RATINGS = 4  # of one user, as in the course's folds


@lru_cache(maxsize=256)
def small_case(seed: int) -> Case:
    """Return ratings from hidden tastes. As in the course, each user has several, and they are not all alike."""
    rng = Random(seed)
    users, items = rng.randint(52, 64), rng.randint(52, 72)
    train, test = ratings(users, items, rng.randint(850, 1100), rng.getrandbits(32))
    test = rng.sample(test, rng.randint(40, 80))
    for user in range(1, users + 1):
        given = [value for rater, _, value in train if rater == user]
        if len(given) < _LEAST_RATINGS or len(set(given)) == 1:
            rated = {item for rater, item, _ in (*train, *test) if rater == user}
            unrated = [item for item in range(1, items + 1) if item not in rated]
            train += [(user, item, value) for item, value in zip(rng.sample(unrated, 3), (3, 4, 5), strict=True)]
    return case_of(f"small-{seed}", train, test)


def smaller(case: Case) -> Iterator[Case]:
    """Yield the case with fewer ratings. It never brings in an unseen user or item, or a gap in the ids."""
    train, test = rows_of(case)
    had_unseen = _has_unseen(train, test)
    for kept_train, kept_test in _reductions(train, test):
        if kept_train and kept_test and (had_unseen or not _has_unseen(kept_train, kept_test)):
            names = numbering([*kept_train, *kept_test])
            reduced = case_of(case.id, renamed(kept_train, *names), renamed(kept_test, *names), case.args)
            yield replace(case, inputs=reduced.inputs)


def _has_unseen(train: Sequence[Rating], test: Sequence[Rating]) -> bool:
    return any({row[side] for row in test} - {row[side] for row in train} for side in (0, 1))


def _reductions(train: list[Rating], test: list[Rating]) -> Iterator[tuple[list[Rating], list[Rating]]]:
    for rows in without_chunks(test):
        yield train, rows
    for side in (0, 1):
        for ids in map(set, without_chunks(sorted({row[side] for row in (*train, *test)}))):
            yield [row for row in train if row[side] in ids], [row for row in test if row[side] in ids]
    for rows in without_chunks(train):
        yield rows, test
