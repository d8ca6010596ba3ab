"""The contracts on a tree's splits: each is scored by a known formula on the node's own rows, and the best is taken."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product

from reference_impls.common.history import Activation, Breach, Step, atoms
from reference_impls.common.values import Values
from reference_impls.decision_tree.algorithm import CRITERIA, Row, entropy
from reference_impls.decision_tree.formulas import BASES
from reference_impls.decision_tree.methods import Method
from reference_impls.decision_tree.nodes import Node, Reader, classes_of, told

_METHODS = [Method(*choice) for choice in product(CRITERIA, ("multiway", "subset", "single"))]
_ROUNDED = 1e-4  # a program may round a score, or add a little before it takes a logarithm
_NEARLY_BEST = 0.8  # of the best score; a program may weigh two criteria against each other


def poor_splits(root: Node, reader: Reader, is_wrong: bool) -> Iterator[Breach]:
    """Yield why each split that is poor by every method was chosen. `is_wrong` says that a certain row is misplaced."""
    for node in root.walk():
        chosen = _split_columns(node)
        if not chosen or _is_good(node.rows, node.rows, chosen):
            continue
        observed = f"{told(node.counts)}인 노드를, 그 행들로 재면 어느 기준으로도 뒤지는 속성으로 나눈다."
        # A program that keeps row numbers reads the whole table by right, so a score must be the whole table's too.
        own, whole = _measures(node.rows), _measures(reader.train)
        scores = [call.result for call in _measuring_calls(node) if isinstance(call.result, float)]
        is_foreign = any(score in whole and score not in own for score in scores)
        uses = _uses_of_whole_table(node, reader) if is_foreign else []
        if uses and _is_good(reader.train, node.rows, chosen):
            yield Breach(
                "own-rows",
                uses[0] if len({step.place for step in uses}) == 1 else uses[0].activation,
                "분할 기준을 그 노드의 행이 아니라 학습 데이터 전체로 계산한다.",
                f"{observed} 이때 기준값의 계산에 쓰는 것은 전체 {len(reader.train)}행이다.",
                "기준값은 그 노드에 내려온 행만으로 계산한다.",
            )
        elif is_wrong:
            yield from _scoring(node, reader, observed)


def _scoring(node: Node, reader: Reader, observed: str) -> Iterator[Breach]:
    """Tell wrong scores from a wrong choice among right ones, by the calls that score the node's rows."""
    known = _measures(node.rows)

    def is_wrong(value: object) -> bool:
        return isinstance(value, float) and value not in known

    calls = [call for call in _measuring_calls(node) if node.counts in map(reader.counts, call.arguments.values())]
    scorers = Counter(call.code for call in calls)
    # A function that is called once for the node gives its impurity, and one that is called for each split a score.
    scores = [call for call in calls if scorers[call.code] > 1]
    if wrong := next((call for call in scores if is_wrong(call.result)), None):
        culprit = _culprit(wrong, node, reader, is_wrong)
        if culprit is None:
            return
        yield Breach(
            "split-score",
            culprit,
            "분할 기준의 값이 정의와 다르다.",
            f"{observed} 돌려준 기준값({wrong.result:.4f})은 그 행들의 정보 이득도, 이득비도, 지니 지수도 아니다.",
            "부모의 불순도에서, 자식마다 행의 비율을 곱한 불순도의 합을 뺀다. 작은 표에서 손으로 구한 값과 맞춰 본다.",
        )
        return
    choosers = {call.caller for call in scores if call.caller}
    chooser = choosers.pop() if len(choosers) == 1 else None
    # One statement both scores and chooses only if it keeps none of the scores.
    if chooser and not any(isinstance(atom, float) for atom in atoms(tuple(chooser.writes.values()))):
        yield Breach(
            "best-split",
            chooser,
            "기준값이 가장 좋은 속성을 고르지 않는다.",
            f"{observed} 속성마다 구한 기준값은 맞다.",
            "이득은 가장 큰 것을, 나눈 뒤의 불순도는 가장 작은 것을 고른다.",
        )


def _culprit(
    scorer: Activation, node: Node, reader: Reader, is_wrong: Callable[[object], bool]
) -> Step | Activation | None:
    """Return where a wrong score is spoiled: in the innermost call whose own helpers all gave right impurities."""
    for helper in (call for step in scorer.steps for call in step.calls):
        if not isinstance(helper.result, float):
            continue
        tables = [counts for counts in map(reader.counts, helper.arguments.values()) if counts]
        if not tables or not all(counts <= node.counts for counts in tables):
            return None  # it may return a right term, or have been given wrong rows
        if is_wrong(helper.result):
            return _culprit(helper, node, reader, is_wrong)
        has_helpers = any(isinstance(call.result, float) for step in helper.steps for call in step.calls)
        impurities = (impurity(counts.values()) for counts in tables for impurity in CRITERIA.values())
        if has_helpers or helper.result not in Values((each * base for each in impurities for base in BASES), _ROUNDED):
            return None  # among so many measures, a wrong one may be found by chance
    last = scorer.steps[-1]
    is_whole_formula = last.calls and last.computes and not any(isinstance(v, float) for v in last.reads.values())
    return last if is_whole_formula else scorer


def _measuring_calls(node: Node) -> Iterator[Activation]:
    """Yield the outermost calls by which a node works out a number, apart from its children's."""
    pending = [node.activation]
    for activation in pending:
        for call in (call for step in activation.steps for call in step.calls if call.code != node.activation.code):
            if isinstance(call.result, float):
                yield call
            else:
                pending.append(call)


def _measures(rows: Sequence[Row]) -> Values:
    """Return every gain, impurity and split information of a node, in any base, as a share or summed over rows."""
    found = []
    for method in _METHODS:
        impurity = CRITERIA[method.criterion]
        whole = impurity(classes_of(rows).values())
        for score, column, split in method.scored_splits(tuple(rows)):
            parts = [classes_of([row for row in rows if row[column] in values]) for values in split]
            found += [score, whole, whole - score, 1 - whole + score, entropy([part.total() for part in parts])]
            found += [impurity(part.values()) * share for part in parts for share in (1, part.total() / len(rows))]
    return Values((value * base * weight for value in found for base in BASES for weight in (1, len(rows))), _ROUNDED)


def _split_columns(node: Node) -> set[int]:
    """Return the attributes whose values tell a node's children apart."""
    children = [child.rows for child in node.children if child.counts]
    if len(children) < 2 or not all(children):
        return set()
    values = ([{row[column] for row in rows} for rows in children] for column in range(len(node.rows[0]) - 1))
    return {column for column, each in enumerate(values) if all(a.isdisjoint(b) for a, b in combinations(each, 2))}


def _is_good(rows: Sequence[Row], node: Sequence[Row], chosen: set[int]) -> bool:
    """Say whether, measured on `rows`, some method puts a chosen attribute near the best that can divide the node."""
    varied = {column for column in range(len(node[0]) - 1) if len({row[column] for row in node}) > 1}
    for method in _METHODS:
        scores = [(score, column) for score, column, _ in method.scored_splits(tuple(rows)) if column in varied]
        if max(score for score, column in scores if column in chosen) >= _NEARLY_BEST * max(scores)[0]:
            return True
    return False


def _uses_of_whole_table(node: Node, reader: Reader) -> list[Step]:
    """Return the steps by which all the training rows get into a number that the node works out."""
    found: list[Step] = []
    pending = [(node.activation, False)]
    for activation, measures in pending:
        for step in activation.steps:
            calls = [call for call in step.calls if call.code != node.activation.code]
            given = {call: [reader.counts(value) for value in call.arguments.values()] for call in calls}
            on_whole = [call for call in calls if reader.whole in given[call] and node.counts not in given[call]]
            reads_whole = measures and reader.whole in map(reader.counts, step.reads.values())
            if reads_whole or any(isinstance(call.result, float) for call in on_whole):
                found.append(step)
            pending += [(call, isinstance(call.result, float)) for call in calls if call not in on_whole]
    return found
