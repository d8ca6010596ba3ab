"""Tables of our own, with the course's column names and values, since programs often depend on those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from random import Random

from reference_impls.common.lines import write_rows
from reference_impls.common.task import Case, Files, Probe
from reference_impls.decision_tree.algorithm import Row

_PRICES = ("low", "med", "high", "vhigh")
CARS: Mapping[str, Row] = {
    "buying": _PRICES,
    "maint": _PRICES,
    "doors": ("2", "3", "4", "5more"),
    "persons": ("2", "4", "more"),
    "lug_boot": ("small", "med", "big"),
    "safety": ("low", "med", "high"),
}
BUYERS: Mapping[str, Row] = {
    "age": ("<=30", "31...40", ">40"),
    "income": ("low", "medium", "high"),
    "student": ("no", "yes"),
    "credit_rating": ("fair", "excellent"),
}
CLASS_COLUMN, CLASSES = "car_evaluation", ("unacc", "acc", "good", "vgood")
_CAR_HEADER = (*CARS, CLASS_COLUMN)
FILES = ("dt_train1.txt", "dt_test1.txt", "dt_result1.txt")

# Two tiny tables tell a threshold on the gain from one on the impurity that remains.
GAIN_THRESHOLD = 0.12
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
_GAIN_TABLES = {"large-gains": LARGE_GAINS, "small-gains": SMALL_GAINS}


def _graded(row: Row) -> str:
    """A class that depends on every attribute."""
    buying, maint, doors, persons, boot, safety = (v.index(cell) for v, cell in zip(CARS.values(), row, strict=True))
    if not persons or not safety:
        return "unacc"
    worth = 2 * safety + boot + (doors > 0) - buying - maint
    return "unacc" if worth < 1 else "acc" if worth < 4 else "good" if worth < 5 else "vgood"


def _plain(row: Row) -> str:
    """A class that two splits settle, so that every criterion and every sample finds the same tree."""
    persons, safety = row[3], row[5]
    return {"low": "unacc", "med": "acc"}.get(safety) or {"2": "unacc", "4": "good", "more": "vgood"}[persons]


def _buys(row: Row) -> str:
    return "yes" if row[2] == "yes" or row[1] == "high" else "no"


def _rows(columns: Mapping[str, Row], concept: Callable[[Row], str], seed: int) -> list[Row]:
    rows = [(*row, concept(row)) for row in product(*columns.values())]
    Random(seed).shuffle(rows)
    return rows


def case_of(name: str, train: Sequence[Row], test: Sequence[Row], header: Row = _CAR_HEADER, args: Row = FILES) -> Case:
    inputs = {args[0]: write_rows([header, *train]), args[1]: write_rows(row[:-1] for row in (header, *test))}
    return Case(name, args, inputs, {"dt_answer1.txt": write_rows([header, *test])})


def generate(case_id: str, args: Row, seed: int) -> Case:
    """The course's small table goes by a name without a digit."""
    if not any(map(str.isdigit, args[0])):
        rows = _rows(BUYERS, _buys, seed)
        return case_of(case_id, rows[:24], rows[24:29], (*BUYERS, "Class:buys_computer"), args)
    rows = _rows(CARS, _graded, seed)
    return case_of(case_id, rows[346:], rows[:346], args=args)


def tiny() -> Case:
    """Its test rows are training rows, so no branch can be missing."""
    rows = _rows(CARS, _plain, 0)[:120]
    return case_of("tiny", rows, rows[:40])


def probes() -> list[Probe]:
    rows = _rows(CARS, _plain, 0)[:120]
    rare = [row for row in rows if (row[3], row[5]) == ("more", "high")]
    others = [row for row in _rows(CARS, _plain, 0) if (row[3], row[5]) != ("more", "high")][:120]
    twins = [(*row[:-1], "acc") for row in rows if row[-1] == "unacc"][:3]
    # So many of one row, in both classes, that no rule which stops at a nearly pure node gets round them.
    twins += [(*twins[0][:-1], label) for label in ("acc", "unacc") for _ in range(12)]
    new = [(*row[:5], "vhigh", row[-1]) for row in rare[:2]] + [(*row[:3], "6", *row[4:]) for row in rare[:2]]
    renamed = ("price", "upkeep", "gates", "seats", "trunk", "guard", "verdict")
    return [
        Probe(
            case_of("contradiction", [*rows, *twins], rows[:20]),
            "속성은 같고 클래스만 다른 학습 행",
            True,
            "학습 데이터에 속성이 모두 같고 클래스만 다른 행이 있다. 더 나눌 속성이 없으면 다수결로 답해야 한다.",
        ),
        Probe(
            case_of("missing-branch", others, [*others[:4], *rare[:4]]),
            "트리에 가지가 없는 값의 조합",
            True,
            "테스트 행의 값은 모두 학습 데이터에 있지만, 그 조합은 없다. 그래도 클래스 하나를 답해야 한다.",
            "unseen",
        ),
        Probe(
            case_of("unseen-value", rows, [*rows[:4], *new]),
            "학습 데이터에 없는 속성 값",
            False,
            "테스트 행에 학습 데이터에 한 번도 나오지 않은 값이 있다. 그래도 클래스 하나를 답해야 한다.",
            "unseen",
        ),
        Probe(
            case_of("renamed-columns", rows, rows[:40], renamed),
            "열 이름이 다른 입력",
            True,
            "데이터는 그대로이고 머리글의 이름만 다르다.",
        ),
    ]


def shuffled(case: Case, seed: int) -> Case:
    """Return the case with its training rows in another order."""
    name = case.args[0]
    header, *rows = filter(bytes.strip, case.inputs[name].splitlines())
    Random(seed).shuffle(rows)
    return replace(case, id=f"{case.id}-shuffled", inputs={**case.inputs, name: b"\n".join([header, *rows, b""])})


def gain_case(args: tuple[str, ...], large: bool) -> Case:
    """Return one of the two gain tables for training, with each of its distinct rows once for testing."""
    name = "large-gains" if large else "small-gains"
    rows = _GAIN_TABLES[name]
    train = [row for row, count in rows.items() for _ in range(count)]
    return replace(case_of(name, train, list(rows), ("first", "second", "third", "colour"), args), answers={})


def rows_learnt(case: Case, outputs: Files) -> tuple[int, int]:
    """Count the test rows of a gain table that got their class, and all of them."""
    rows = _GAIN_TABLES[case.id]
    lines = b"".join(outputs.values()).strip().splitlines()[-len(rows) :]
    return sum(line.split()[-1:] == [row[-1].encode()] for line, row in zip(lines, rows, strict=False)), len(rows)
