"""A tree with one common mistake switched on, and tables on which every sound criterion builds the same tree."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from reference_impls.common.abilities import Variant
from reference_impls.common.task import Case, Files
from reference_impls.decision_tree import checked_probes
from reference_impls.decision_tree.algorithm import Row, entropy, majority, split_score
from reference_impls.decision_tree.files import problem_of

OWN_MAJORITY = "더 나눌 수 없는 노드는 그 노드의 행에서 가장 많은 클래스를 답한다."
NODE_MAJORITY = "노드마다 다수 클래스를 저장해 두고, 값에 맞는 가지가 없으면 그 클래스로 답한다."
_BEST_SPLIT = "속성마다 이득을 구해, 가장 큰 속성으로 나눈다."
# By id: the mistake, and its remedy.
_MISTAKES = {
    "minority-leaf": ("클래스가 섞인 잎에서 가장 적은 클래스를 답한다.", OWN_MAJORITY),
    "first-row-leaf": ("클래스가 섞인 잎에서 맨 먼저 나온 행의 클래스를 답한다.", OWN_MAJORITY),
    "last-row-leaf": ("클래스가 섞인 잎에서 맨 나중에 나온 행의 클래스를 답한다.", OWN_MAJORITY),
    "parent-leaf": ("속성을 다 쓴 잎에서 자기가 아니라 부모 노드의 다수 클래스를 답한다.", OWN_MAJORITY),
    "last-attribute-unused": (
        "속성이 하나 남았을 때 나누기를 멈춘다.",
        "클래스 열을 빼고 센 속성이 하나도 남지 않았을 때에만 멈춘다.",
    ),
    "never-splits": ("한 번도 나누지 않고 전체의 다수 클래스만 답한다.", _BEST_SPLIT),
    "worst-split": ("이득이 가장 큰 속성이 아니라 가장 작은 속성으로 나눈다.", _BEST_SPLIT),
    "absent-class-is-pure": (
        "없는 클래스가 하나라도 있는 가지의 엔트로피를 0으로 계산한다.",
        "개수가 0인 클래스는 그 항만 건너뛰고 나머지 항을 더한다.",
    ),
    "root-fallback": ("값에 맞는 가지가 없으면 그 노드가 아니라 전체의 다수 클래스를 답한다.", NODE_MAJORITY),
    "first-branch-fallback": ("값에 맞는 가지가 없으면 첫 가지를 따라간다.", NODE_MAJORITY),
}


def _solve(mistake: str, case: Case) -> Files:
    problem = problem_of(case)
    return {case.args[2]: problem.written([_predict(mistake, problem.train, row) for row in problem.test])}


def _predict(mistake: str, train: Sequence[Row], query: Row) -> str:
    rows, parent, columns = train, train, list(range(len(query)))
    unused = {"last-attribute-unused": 1, "never-splits": len(columns)}.get(mistake, 0)
    while len({row[-1] for row in rows}) > 1:
        if len(columns) <= unused:
            return _leaf(mistake, rows, parent)
        column = max(columns, key=partial(_preference, mistake, rows, {row[-1] for row in train}))
        value = query[column]
        if all(row[column] != value for row in rows):
            if mistake != "first-branch-fallback":
                return majority(row[-1] for row in (train if mistake == "root-fallback" else rows))
            value = rows[0][column]
        columns.remove(column)
        parent, rows = rows, [row for row in rows if row[column] == value]
    return rows[0][-1]


def _preference(mistake: str, rows: Sequence[Row], classes: set[str], column: int) -> float:
    if mistake == "absent-class-is-pure":
        values = sorted({row[column] for row in rows})
        parts = [Counter(row[-1] for row in rows if row[column] == value) for value in values]
        return -sum(part.total() * entropy(part.values()) for part in parts if part.keys() == classes)
    gain = split_score(rows, column, "gain")
    return -gain if mistake == "worst-split" else gain


def _leaf(mistake: str, rows: Sequence[Row], parent: Sequence[Row]) -> str:
    labels = [row[-1] for row in rows]
    mistaken = {
        "minority-leaf": Counter(labels).most_common()[-1][0],
        "first-row-leaf": labels[0],
        "last-row-leaf": labels[-1],
        "parent-leaf": majority(row[-1] for row in parent),
    }
    return mistaken.get(mistake, majority(labels))


VARIANTS = tuple(Variant(name, mistake, remedy, partial(_solve, name)) for name, (mistake, remedy) in _MISTAKES.items())


def separating_cases() -> list[Case]:
    """Return the tables whose answers are certain."""
    probes = [probe.case for probe in checked_probes.probes()]
    return [*probes, checked_probes.weak_attribute(), checked_probes.node_majority()]
