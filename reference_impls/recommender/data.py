"""Ratings of our own, from hidden tastes. As in the course, ids count from 1 and lines are sorted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from reference_impls.common.lines import write_rows
from reference_impls.common.task import Case, Probe
from reference_impls.recommender.files import ratings_of

Rating = tuple[int, int, int]
_FILES = ("u1.base", "u1.test")
_USERS, _ITEMS = 60, 70


def ratings(users: int, items: int, count: int, seed: int) -> tuple[list[Rating], list[Rating]]:
    """Training and test ratings, four to one. Every user and item is in the training part."""
    rng = np.random.default_rng(seed)
    activity = np.outer(rng.lognormal(0, 0.5, users), rng.lognormal(0, 0.7, items))
    urgency = rng.exponential(size=(users, items)) / activity
    cover = np.arange(max(users, items))
    urgency[cover % users, cover % items] = 0
    user, item = np.divmod(np.argsort(urgency, axis=None, kind="stable")[:count], items)
    taste = np.vecdot(rng.normal(0, 0.55, (users, 3))[user], rng.normal(0, 0.55, (items, 3))[item])
    liking = 3.55 + rng.normal(0, 0.45, users)[user] + rng.normal(0, 0.5, items)[item] + taste
    values = (liking + rng.normal(0, 0.75, count)).round().clip(1, 5).astype(int)
    rows = list(zip((user + 1).tolist(), (item + 1).tolist(), values.tolist(), strict=True))
    held = set(rng.choice(np.arange(len(cover), count), count // 5, replace=False).tolist())
    return [row for index, row in enumerate(rows) if index not in held], [rows[index] for index in held]


def case_of(name: str, train: Iterable[Rating], test: Iterable[Rating], args: Sequence[str] = _FILES) -> Case:
    files = (write_rows((*row, 880_000_000 + 97 * row[0] + row[1]) for row in sorted(part)) for part in (train, test))
    return Case(name, tuple(args), dict(zip(args, files, strict=True)))


def rows_of(case: Case) -> list[list[Rating]]:
    """Return the training and the test ratings. A test file without ratings gets the middle of the scale."""
    tables = (np.column_stack([part.users, part.items, np.nan_to_num(part.values, nan=3)]) for part in ratings_of(case))
    return [[(user, item, value) for user, item, value in table.astype(int).tolist()] for table in tables]


def numbering(rows: Sequence[Rating]) -> list[dict[int, int]]:
    """Return new names for the users and for the items, which count from 1 without a gap."""
    return [{old: new for new, old in enumerate(sorted({row[side] for row in rows}), 1)} for side in (0, 1)]


def renamed(rows: Iterable[Rating], users: Mapping[int, int], items: Mapping[int, int]) -> list[Rating]:
    """Leave out the ratings whose user or item has no new name."""
    return [(users[user], items[item], value) for user, item, value in rows if user in users and item in items]


def _small() -> tuple[list[Rating], list[Rating]]:
    return ratings(_USERS, _ITEMS, 1200, 0)


def tiny() -> Case:
    return case_of("tiny", *_small())


def probes() -> list[Probe]:
    train, test = _small()
    return [
        Probe(
            case_of("unseen-item", train, [*test, *((user, _ITEMS + 1, 3) for user in range(1, 7))]),
            "학습 데이터에 없는 아이템",
            False,
            "테스트 파일에 학습 데이터의 어느 아이템보다 번호가 큰 아이템이 나온다.",
            "cold-start",
        ),
        Probe(
            case_of("unseen-user", train, [*test, *((_USERS + 1, item, 3) for item in range(1, 7))]),
            "학습 데이터에 없는 사용자",
            False,
            "테스트 파일에 평점을 한 번도 남기지 않은 사용자가 나온다.",
            "cold-start",
        ),
    ]


def scrambled(case: Case) -> Case:
    """Return the case with random ratings in its test file."""
    rng, name = Random(0), case.args[1]
    rows = (line.decode().split() for line in case.inputs[name].splitlines())
    test = write_rows((user, item, rng.randint(1, 5), *rest) for user, item, _, *rest in rows)
    return replace(case, id="scrambled-ratings", inputs={**case.inputs, name: test})
