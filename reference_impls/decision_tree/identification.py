"""Which criterion a tree splits by, told from tables on which the criteria choose different attributes.

In each table, one value of each of two attributes leads straight to a pure leaf, and no training row has both. A
test row with both values gets the class of whichever attribute is split first, however the tree prunes or treats a
missing branch. The attributes have two values, so that binary and multiway trees agree.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from reference_impls.common.abilities import Identity, Shortcoming, Specimen, Trait
from reference_impls.common.task import Case, Probe
from reference_impls.decision_tree.checked_probes import listed_case
from reference_impls.decision_tree.comparison import read_output
from reference_impls.decision_tree.data import CLASSES
from reference_impls.decision_tree.files import certain_of, problem_of
from reference_impls.decision_tree.methods import Method
from reference_impls.decision_tree.variants import NODE_MAJORITY

# By criterion: its name, and how a report calls it.
_NAMES = {
    "gain": ("정보 이득", r"(information|info)[ _-]?gain(?![ _-]?ratio)|정보 ?(이득|획득량?)(?! ?(비|률|율))"),
    "ratio": ("이득비", r"gain[ _-]?ratio|이득 ?(비|률|율)"),
    "gini": ("지니 지수", r"gini|지니"),
    "error": ("분류 오차", r"(mis)?classification[ _-]?error"),
}
_RANDOMISED = r"forest|bagging|boosting|ensemble|bootstrap|random|shuffle|포레스트|앙상블"
_COLUMNS = "persons safety lug_boot"
_CELLS = ("2 high small", "2 high big", "4 low small", "4 low big", "4 high small", "4 high big")
# The rows of each cell, and the classes of the last two. In turn, the ratio, Gini and the error go their own way.
_DISPUTED = (((40, 40, 12, 0, 38, 11), (2, 0)), ((8, 4, 18, 30, 30, 40), (1, 3)), ((6, 10, 20, 1, 36, 15), (2, 1)))
_AGREED = ((20, 20, 4, 4, 24, 6), (2, 1))


def _counts(copies: Sequence[int], mixed: Sequence[int]) -> dict[str, int]:
    labels = (CLASSES[index] for index in (0, 0, 1, 1, *mixed))
    return {f"{cell} {label}": count for cell, label, count in zip(_CELLS, labels, copies, strict=True)}


def _both_orders(name: str, columns: str, counts: Mapping[str, int], query: str) -> list[Case]:
    """Return a table, and the same with its first two columns swapped, so that no order of ties can pass both."""

    def swapped(row: str) -> str:
        first, second, *rest = row.split()
        return " ".join((second, first, *rest))

    mirrored = {swapped(row): count for row, count in counts.items()}
    return [
        listed_case(name, columns, counts, [query]),
        listed_case(f"{name}-swapped", swapped(columns), mirrored, [swapped(query)]),
    ]


def _without_answers(cases: Iterable[Case]) -> list[Case]:
    return [replace(case, answers={}) for case in cases]


@cache
def disputed_cases() -> list[Case]:
    """Return the tables on which the criteria disagree."""
    tables = enumerate(_counts(*table) for table in _DISPUTED)
    query = "2 low small unacc"
    return _without_answers(c for n, counts in tables for c in _both_orders(f"criterion-{n}", _COLUMNS, counts, query))


@cache
def agreed_cases() -> list[Case]:
    """Return tables on which one attribute is far better by every criterion: at the root, and one level down."""
    counts = _counts(*_AGREED)
    nested = {"{} 2 {}".format(*row.rsplit(" ", 1)): count for row, count in counts.items()}
    # Over the whole table, these rows make the other attribute look better.
    nested |= {"2 low small 4 vgood": 20, "4 low big 4 vgood": 24, "2 high big 4 vgood": 8, "2 low big 4 vgood": 12}
    return [
        *_both_orders("clear-split", _COLUMNS, counts, "2 low small unacc"),
        *_both_orders("clear-inner-split", f"{_COLUMNS} doors", nested, "2 low small 2 unacc"),
    ]


@cache
def shape_cases(criterion: str) -> list[Case]:
    """Return tables on which a four-way split of one attribute and its best binary split rank differently."""
    counts = {"high high small unacc": 14, "low low small acc": 8, "med low big acc": 8, "vhigh low small acc": 20}
    counts |= {"low high big vgood": 16, "med high small good": 24}
    if criterion == "ratio":
        counts = {"high high small unacc": 18, "high high big unacc": 18}
        for value in ("low", "med", "vhigh"):
            counts |= {f"{value} low small acc": 6, f"{value} low big acc": 6}
            counts |= {f"{value} high small acc": 2, f"{value} high big good": 6}
    return _without_answers(_both_orders("split-shape", "buying safety lug_boot", counts, "high low small unacc"))


def fallback_case(with_gaps: bool) -> Case:
    """Return three nodes that lack one value. Each has one small branch of another class, under another value.

    The node's majority, the root's, the largest branch and a vote of the branches all give the same class.
    """
    odd = {"2": "low", "3": "high", "4": "vhigh"}
    counts = {"5more med acc": 30, "5more low acc": 6, "5more high acc": 6, "5more vhigh acc": 6}
    for (doors, rare), label in zip(odd.items(), ("good", "vgood", "good"), strict=True):
        counts |= {f"{doors} {value} unacc": 14 for value in odd.values() if value != rare}
        counts[f"{doors} {rare} {label}"] = 5
    trained = [row for row in counts if row.endswith(" unacc")]
    queries = [f"{doors} med unacc" for doors in odd] if with_gaps else []
    name = "missing-branches" if with_gaps else "no-missing-branch"
    counts["2 low good"] = counts["3 high vgood"] = 4  # the fifth rows open and close the file
    return listed_case(name, "doors maint", counts, trained + queries, ["2 low good"], ["3 high vgood"])


def expected(method: Method, cases: Sequence[Case]) -> list[str]:
    """Return the class that a method gives to each table's test row."""
    return [method.predict(problem.train, problem.test[0]) for problem in map(problem_of, cases)]


def identify(program: Specimen) -> Identity | None:
    """Return the criterion and the shape of the splits, as far as they can be told."""
    agreed = agreed_cases()
    answers = _answers(program, agreed)
    # Another class means that the tree stopped before either split, which says nothing about its criterion.
    if any(answer not in CLASSES[:2] for answer in answers):
        return None
    failed = [case for case, answer in zip(agreed, answers, strict=True) if answer != CLASSES[0]]
    if failed:
        return _no_criterion(failed) if len(failed) > 1 else None
    answers = _answers(program, disputed_cases())
    criterion = next((name for name in _NAMES if answers == expected(Method(name), disputed_cases())), None)
    if criterion is None:
        return None
    shapes = shape_cases(criterion)
    answers = _answers(program, shapes)
    multiway, binary = (answers == expected(Method(criterion, shape), shapes) for shape in ("multiway", "subset"))
    splits = "나누는" if multiway == binary else "값마다 가지를 내는" if multiway else "이진 분할을 평가하는"
    return Identity(
        f"{_NAMES[criterion][0]} 기준으로 {splits} 트리",
        tuple(disputed_cases()),
        tuple(Trait(label, pattern, name == criterion) for name, (label, pattern) in _NAMES.items()),
        _arbitrary_branch(program) if multiway and not binary else (),
    )


def _labels(program: Specimen, case: Case) -> Sequence[str | None]:
    return read_output(case, program.run(case) or {}).labels


def _answers(program: Specimen, cases: Sequence[Case]) -> list[str | None]:
    return [_labels(program, case)[0] for case in cases]


def _no_criterion(failed: Sequence[Case]) -> Identity:
    probe = Probe(
        failed[0],
        "어느 분할 기준으로도 뒤지는 속성으로 먼저 나눈다",
        True,
        f"정보 이득, 이득비, 지니 지수가 모두 한 속성을 뚜렷이 앞세우는 표 {len(agreed_cases())}개 중 "
        f"{len(failed)}개에서, 다른 속성으로 먼저 나눈 트리의 답을 냈다.",
    )
    remedy = "노드마다 그 노드의 행만으로 기준값을 구하는지, 가장 좋은 값을 고르는지 작은 표에서 확인한다."
    return Identity(
        "알려진 분할 기준을 따르지 않는 트리", tuple(failed), (), (Shortcoming(probe, remedy, unless=_RANDOMISED),)
    )


def _arbitrary_branch(program: Specimen) -> tuple[Shortcoming, ...]:
    """Find a tree that gives the class of a node's smallest branch. A crash there is the plain probes' to report."""
    case, control = fallback_case(with_gaps=True), fallback_case(with_gaps=False)
    problem, certain = problem_of(case), certain_of(case)
    wrong = [
        (row, label) for row, label in zip(problem.test, _labels(program, case), strict=True) if label != certain[row]
    ]
    siblings = {(row[0], row[-1]) for row in problem.train}
    if not wrong or any(row in problem_of(control).test or (row[0], label) not in siblings for row, label in wrong):
        return ()
    probe = Probe(
        case,
        "값에 맞는 가지가 없으면 행이 적은 가지의 클래스를 답한다",
        False,
        "노드의 행 33개 중 28개가 한 클래스이고 전체의 다수 클래스도 그것인데, 5행뿐인 가지의 클래스를 답했다.",
    )
    return (Shortcoming(probe, NODE_MAJORITY, control),)
