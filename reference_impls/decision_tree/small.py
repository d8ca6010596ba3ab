"""Small seeded tables that the handout covers: the course's columns, two classes or more, and no unseen value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from random import Random

from reference_impls.common.lines import write_rows
from reference_impls.common.reduction import without_chunks
from reference_impls.common.task import Case
from reference_impls.decision_tree.algorithm import Row
from reference_impls.decision_tree.data import CARS, CLASS_COLUMN, CLASSES, FILES
from reference_impls.decision_tree.files import CERTAIN, problem_of
from reference_impls.decision_tree.methods import certain_rows

Table = tuple[Row, Sequence[Row], Sequence[Row]]  # the header, the training rows, and the test rows


@lru_cache(maxsize=256)
def small_case(seed: int) -> Case:
    """Return a table whose class two attributes settle.

    Contradictory rows, constant attributes and test rows without a branch come and go with the seed.
    """
    rng = Random(seed)
    while True:
        header, train, test = _table(rng)
        certain = certain_rows(train, test)
        if len({row[-1] for row in certain}) > 1 and 2 * len(certain) >= len(test):
            return checked_case(f"small-{seed}", (header, train, test), certain)


def checked_case(name: str, table: Table, certain: Sequence[Row], args: Row = FILES) -> Case:
    """Return a case in which the `certain` test rows must get their class, and the others may get any."""
    header, train, test = table
    inputs = {args[0]: write_rows([header, *train]), args[1]: write_rows([header[:-1], *test])}
    return Case(name, args, inputs, {CERTAIN: write_rows([header, *certain])} if certain else {})


def _table(rng: Random) -> Table:
    names = sorted(rng.sample(list(CARS), rng.choice((2, 2, 3, 4, 6))), key=list(CARS).index)
    first, second = rng.sample(range(len(names)), 2)
    has_constants, has_contradictions = rng.random() < 0.3, rng.random() < 0.4
    values = [rng.sample(CARS[name], rng.choice((2, 2, 3))) for name in names]
    for column in range(len(names)):
        if has_constants and column not in (first, second) and rng.random() < 0.6:
            values[column] = values[column][:1]
    classes = rng.sample(CLASSES, rng.randint(2, 4))
    train: list[Row] = []
    for outer in values[first]:
        is_leaf, label = rng.random() < 0.4, rng.choice(classes)
        for inner in values[second]:
            label = label if is_leaf else rng.choice(classes)
            for _ in range(1 if len(names) == 2 else 2):
                cells = [rng.choice(choices) for choices in values]
                cells[first], cells[second] = outer, inner
                train += _copies(rng, tuple(cells), label, classes if has_contradictions else ())
    rng.shuffle(train)
    test = list(dict.fromkeys(row[:-1] for row in train))
    if rng.random() < 0.3:
        seen = [sorted({row[column] for row in train}) for column in range(len(names))]
        untrained = [row for row in product(*seen) if row not in test]
        test += rng.sample(untrained, min(3, len(untrained)))
    rng.shuffle(test)
    return (*names, CLASS_COLUMN), train, test


def _copies(rng: Random, cells: Row, label: str, rivals: Sequence[str]) -> list[Row]:
    """Repeat one row. Where `rivals` are given, a small minority of the copies may get one of those classes."""
    others = [rival for rival in rivals if rival != label]
    if others and rng.random() < 0.5:
        return [(*cells, label)] * rng.randint(8, 11) + [(*cells, rng.choice(others))] * rng.randint(1, 2)
    return [(*cells, label)] * rng.randint(5, 8)


def smaller(case: Case) -> Iterator[Case]:
    """Yield the case with fewer rows or columns, which never brings in an unseen value or a single class."""
    problem = problem_of(case)
    had_unseen, least_classes = _has_unseen(problem.train, problem.test), min(2, len(problem.classes))
    for table in _reductions(problem.header, problem.train, problem.test):
        _, train, test = table
        if len({row[-1] for row in train}) >= least_classes and (had_unseen or not _has_unseen(train, test)):
            reduced = checked_case(case.id, table, certain_rows(train, test), case.args)
            yield replace(case, inputs=reduced.inputs, answers=reduced.answers)


def _has_unseen(train: Sequence[Row], test: Sequence[Row]) -> bool:
    seen = {pair for row in train for pair in enumerate(row)}
    return any(pair not in seen for row in test for pair in enumerate(row))


def _reductions(header: Row, train: Sequence[Row], test: Sequence[Row]) -> Iterator[Table]:
    for queries in without_chunks(test):
        yield header, train, queries
    for kinds in without_chunks(list(dict.fromkeys(row[:-1] for row in train))):
        kept = set(kinds)
        yield header, [row for row in train if row[:-1] in kept], test
    if len(header) > 3:
        for column in range(len(header) - 1):
            names, *rows = (row[:column] + row[column + 1 :] for row in (header, *train, *test))
            yield names, rows[: len(train)], rows[len(train) :]
    for rows in without_chunks(train):
        yield header, rows, test
