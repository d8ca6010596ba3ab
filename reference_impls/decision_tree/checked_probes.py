"""Probes that check the class and not only the absence of a crash. Pruning, binary splits and forests all pass them."""

from collections.abc import Mapping, Sequence

from reference_impls.common.task import Case, Probe
from reference_impls.decision_tree.data import CLASS_COLUMN
from reference_impls.decision_tree.small import checked_case


def listed_case(
    name: str,
    columns: str,
    counts: Mapping[str, int],
    certain: Sequence[str],
    first: Sequence[str] = (),
    last: Sequence[str] = (),
) -> Case:
    """Build a case from rows written with spaces. The training rows are `first`, the counted ones, and `last`.

    Each counted row is spread over the file, so that a program that holds out a part of it still meets them all.
    """
    spread = sorted(((copy + 0.5) / count, row) for row, count in counts.items() for copy in range(count))
    train = [tuple(row.split()) for row in (*first, *(row for _, row in spread), *last)]
    answers = [tuple(row.split()) for row in certain]
    return checked_case(name, ((*columns.split(), CLASS_COLUMN), train, [row[:-1] for row in answers]), answers)


def _leaf_majority() -> Case:
    """A mixed leaf's majority is not its first, last or rarest class, nor its parent's majority."""
    counts = {"2 low unacc": 30, "2 med good": 14, "2 med acc": 1, "4 low good": 14, "4 med acc": 30}
    first, last = ["2 med vgood", "4 low unacc", "4 low unacc"], ["2 med acc", "4 low acc"]
    certain = ["2 low unacc", "2 med good", "4 low good", "4 med acc"]
    return listed_case("leaf-majority", "persons safety", counts, certain, first, last)


def _last_attribute() -> Case:
    counts = {"2 low unacc": 16, "2 high unacc": 18, "4 low unacc": 18, "4 high acc": 14}
    return listed_case("last-attribute", "persons safety", counts, list(counts))


def _constant_attribute() -> Case:
    counts = {"med 2 low unacc": 14, "med 2 high unacc": 14, "med 4 low acc": 12, "med 4 high good": 16}
    return listed_case("constant-attribute", "buying persons safety", counts, list(counts))


def _nearly_pure() -> Case:
    counts = {
        "2 small low unacc": 50,
        "2 big low unacc": 49,
        "2 big high acc": 1,
        "4 small high acc": 30,
        "4 big low acc": 30,
    }
    return listed_case("nearly-pure", "persons lug_boot safety", counts, [row for row in counts if counts[row] > 1])


def _decoy() -> Case:
    """Three attributes each settle the class. Each value of the decoy lacks one class, and the test rows are those."""
    kinds = ("2 small low unacc", "4 med med acc", "more big high good")
    rows = {
        f"{doors} {kind}": index == absent for absent, doors in enumerate("234") for index, kind in enumerate(kinds)
    }
    counts = {row: 10 for row, is_absent in rows.items() if not is_absent}
    absent_rows = [row for row in rows if row not in counts]
    return listed_case("decoy-split", "doors persons lug_boot safety", counts, absent_rows)


def weak_attribute() -> Case:
    """Return a table whose second attribute says little, so that a tree that splits on it finds no branch."""
    counts = {"2 low unacc": 20, "2 med unacc": 8, "4 med acc": 20, "4 high acc": 8, "more high good": 20}
    return listed_case("weak-attribute", "persons safety", counts | {"more low good": 8}, ["2 high unacc", "4 low acc"])


def node_majority() -> Case:
    """Return a table with a missing branch at a node whose majority is neither the root's nor its first branch's."""
    counts = {"2 low acc": 24, "2 high good": 6, "more med acc": 12, "4 low unacc": 30, "4 high unacc": 30}
    return listed_case("node-majority", "persons maint", counts, ["2 med acc"], ["2 high good"])


def probes() -> list[Probe]:
    return [
        Probe(
            _leaf_majority(),
            "클래스가 섞인 잎",
            True,
            "속성을 다 써도 클래스가 섞여 있는 잎이 있다. 그 잎은 자기 행의 80% 넘게 차지하는 클래스를 답해야 한다.",
            "contradiction",
        ),
        Probe(
            _last_attribute(),
            "속성을 모두 써야 나뉘는 입력",
            True,
            "속성 두 개를 모두 쓰면 학습 행이 클래스별로 완전히 나뉜다. 테스트 행은 학습 행과 같다.",
        ),
        Probe(
            _constant_attribute(),
            "값이 하나뿐인 속성",
            True,
            "첫 속성은 모든 행에서 값이 같아 분할 정보가 0이다. 나머지 속성으로는 클래스가 완전히 나뉜다.",
        ),
        Probe(
            _nearly_pure(),
            "거의 순수한 노드",
            True,
            "100행 중 99행이 한 클래스인 노드가 있다. 더 나누어도 멈추어도 되지만, 그 99행은 맞혀야 한다.",
        ),
        Probe(
            _decoy(),
            "쓸모없는 속성이 섞인 입력",
            True,
            "첫 속성으로는 클래스가 나뉘지 않고, 나머지 속성은 어느 하나만으로도 클래스가 정해진다.",
        ),
    ]
