"""Two tiny tables that tell a threshold on the gain from one on the impurity that remains."""

from itertools import product

from reference_impls.common.lines import write_rows
from reference_impls.common.task import Case, Files

THRESHOLD = 0.12
Rows = dict[tuple[str, ...], int]  # how often each row occurs; its last value is the class
# By entropy and by Gini, the splits gain at least 0.135 and leave at most 0.1.
LARGE_GAINS: Rows = {
    ("p", "p", "p", "red"): 45,
    ("p", "q", "p", "red"): 45,
    ("q", "p", "p", "green"): 5,
    ("q", "q", "p", "blue"): 5,
}
# The class is the parity of three skewed attributes: the first two splits gain under 0.03 and leave over 0.45.
SMALL_GAINS: Rows = {
    (*row, "red" if row.count("p") % 2 else "green"): 3 ** row.count("p") * 2 ** row.count("q")
    for row in product("pq", repeat=3)
}

_TABLES = {"large-gains": LARGE_GAINS, "small-gains": SMALL_GAINS}


def gain_case(args: tuple[str, ...], large: bool) -> Case:
    """Return one of the two tables for training, with each of its distinct rows once for testing."""
    name = "large-gains" if large else "small-gains"
    rows = _TABLES[name]
    train = [("first", "second", "third", "colour"), *(row for row, count in rows.items() for _ in range(count))]
    test = [("first", "second", "third"), *(row[:-1] for row in rows)]
    return Case(name, args, {args[0]: write_rows(train), args[1]: write_rows(test)})


def rows_learnt(case: Case, outputs: Files) -> tuple[int, int]:
    """Count the test rows that got their class, and all of them."""
    rows = _TABLES[case.id]
    lines = b"".join(outputs.values()).strip().splitlines()[-len(rows) :]
    return sum(line.split()[-1:] == [row[-1].encode()] for line, row in zip(lines, rows, strict=False)), len(rows)
