"""What every decision tree keeps, whatever its criterion, its shape of split and its pruning.

Children share out their parent's rows, and the rows get fewer. A split is chosen on the node's own rows. A leaf answers
its majority, no node stops while a row that leaves no choice is still misplaced, and a test row reaches its own leaf.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from reference_impls.common.history import (
    Activation,
    Breach,
    History,
    Step,
    atoms,
    decisions,
    origin,
    overlap,
    parts,
)
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote
from reference_impls.decision_tree.algorithm import Row
from reference_impls.decision_tree.checked_probes import listed_case
from reference_impls.decision_tree.comparison import read_output
from reference_impls.decision_tree.files import certain_of, problem_of
from reference_impls.decision_tree.identification import agreed_cases
from reference_impls.decision_tree.methods import Method
from reference_impls.decision_tree.nodes import Node, Reader, commonest, told, tree_of
from reference_impls.decision_tree.splits import poor_splits
from reference_impls.decision_tree.variants import OWN_MAJORITY


def contract_cases() -> list[Case]:
    """Return a table in which one value is spelt inside another, and one whose best split differs by the node."""
    counts = {"high 2 unacc": 9, "high 4 acc": 7, "vhigh 2 good": 13, "vhigh 4 good": 11, "low 2 vgood": 8}
    return [listed_case("similar-values", "buying persons", counts, list(counts)), agreed_cases()[-1]]


def breaches(case: Case, outputs: Files, history: History) -> Iterator[Breach]:
    problem = problem_of(case)
    reader = Reader(problem)
    root = tree_of(history, reader) if reader.classes.isdisjoint({*reader.values, *problem.header}) else None
    if root is None:
        return
    if not outputs:
        yield from _endless(root, len(problem.header))
    if not history.is_complete:
        return
    certain, labels = certain_of(case), read_output(case, outputs).labels
    wrong = {row: str(label) for row, label in zip(problem.test, labels, strict=True) if label in reader.classes}
    wrong = {row: label for row, label in wrong.items() if certain.get(row, label) != label}
    if shared := next(_overlaps(root, reader), None):
        yield shared
        return  # whatever is done with those rows is wrong too
    yield from poor_splits(root, reader, is_wrong=bool(wrong))
    for query, given in wrong.items():
        leaves = [node for node in root.walk() if not node.children and any(row[:-1] == query for row in node.rows)]
        if len(leaves) == 1:
            answer = _answer_of(root, leaves[0], reader)
            if answer == certain[query]:
                yield from _wrong_turn(history, root, reader, query, answer)
                yield from _misread_leaf(history, leaves[0], query, given)
            elif answer == given:
                yield from _wrong_leaf(root, leaves[0], reader, given)


def _endless(root: Node, columns: int) -> Iterator[Breach]:
    """A tree may split on each attribute once without dividing the rows, and no more often than that.

    If some split would gain, or the rows are of one class, the fault may as well lie in the scores.
    """
    path = [root]
    while path[-1].children:
        path.append(path[-1].children[-1])
    alike = [node for node in path if node.counts == path[-1].counts]
    rows = tuple(alike[0].rows)
    is_stuck = (
        rows and len(alike[0].counts) > 1 and all(score <= 0 for score, _, _ in Method("gain").scored_splits(rows))
    )
    if len(alike) > columns + 1 and is_stuck and (call := alike[-1].activation.caller):
        yield Breach(
            "same-rows",
            _choice(alike[0]) or call,
            "어느 속성으로도 행이 나뉘지 않는데, 멈추지 않고 같은 행을 다시 나눈다.",
            f"{told(alike[0].counts)}인 노드가 자기 행을 그대로 자식에게 넘기기를 끝없이 되풀이한다.",
            "어떤 속성으로도 행이 나뉘지 않으면, 자식을 만들지 말고 그 노드의 다수 클래스를 답하는 잎으로 삼는다.",
            is_endless=True,
        )


def _choice(node: Node) -> Step | None:
    """Return the statement that picks a node's split from the scores, if just one takes scores and gives none."""

    def has_scores(values: Iterable[object]) -> bool:
        return any(isinstance(atom, float) for atom in atoms(tuple(values)))

    steps = [step for step in node.activation.steps if step.kind == "other" and step.writes]
    choosing = [step for step in steps if has_scores(step.inputs) and not has_scores(step.writes.values())]
    return choosing[0] if len(choosing) == 1 else None


def _overlaps(root: Node, reader: Reader) -> Iterator[Breach]:
    for node in root.walk():
        together = sum((child.counts for child in node.children), Counter[str]())
        # With more calls than any attribute has values, the program is trying several splits out.
        most = max(len(set(column)) for column in zip(*reader.train, strict=True))
        if together <= node.counts or not 1 < len(node.children) <= most:
            continue
        child = max(node.children, key=lambda each: (each.counts & (together - node.counts)).total())

        def holds_rows(value: object, given: object = child.given) -> bool:
            return any(each is given for each in (value, *parts(value)))

        yield Breach(
            "partition",
            _guard(origin(child.activation.caller or node.activation.steps[-1], holds_rows)),
            "자식 노드에 그 가지의 것이 아닌 행까지 넘긴다.",
            f"행이 {node.counts.total()}개인 노드의 자식들이 받은 행을 모두 더하면 {together.total()}개다.",
            "자식에게는 부모의 행 가운데 속성 값이 그 가지의 값과 정확히 같은 것만 넘긴다.",
        )


def _answer_of(root: Node, leaf: Node, reader: Reader) -> str | None:
    """Return the class that a leaf's call returned or, if it returns nothing, the last that it stored."""
    if leaf.activation.result is not None:
        return reader.answer(leaf.activation.result)
    # Unless pure nodes get calls of their own, a call without further calls may have made several leaves in place.
    if not any(len(node.counts) == 1 for node in root.walk()):
        return None
    stored = (
        value for step in reversed(leaf.activation.steps) if step.kind != "loop" for value in step.writes.values()
    )
    return next(filter(None, (reader.answer(value) for value in stored if isinstance(value, str))), None)


def _wrong_leaf(root: Node, leaf: Node, reader: Reader, given: str) -> Iterator[Breach]:
    """The leaf's answer went to a test row that leaves no choice, and is wrong for it."""
    activation, majority = leaf.activation, commonest(leaf.counts)
    if majority is None:
        return
    if given != majority:
        last = next((s for s in reversed(activation.steps) if given in map(reader.answer, s.writes.values())), None)
        made = origin(last, lambda value: reader.answer(value) == given) if last else activation
        # A line that runs once for each row or class may be right, and its loop or its test wrong.
        if isinstance(made, Step) and sum(step.line == made.line for step in made.activation.steps) > 1:
            made = made.activation
        observed = f"{told(leaf.counts)}인 잎이 {quote(given)} 클래스를 답한다."
        yield Breach("leaf-majority", made, "잎이 자기 행의 다수 클래스가 아닌 것을 답한다.", observed, OWN_MAJORITY)
    elif (stop := _stop_test(root, leaf, reader)) is not None:
        yield Breach(
            "early-leaf",
            stop,
            "더 나누면 클래스가 갈리는 노드를 잎으로 만든다.",
            f"{told(leaf.counts)}인 노드는 남은 속성으로 나눌 수 있는데, 나누지 않고 {quote(given)} 클래스를 답한다.",
            "클래스가 하나뿐이거나, 클래스 열을 빼고 센 속성이 하나도 남지 않았을 때에만 멈춘다.",
        )


def _stop_test(root: Node, leaf: Node, reader: Reader) -> Step | None:
    """Return the test that ended a leaf's call and no split node's, if it did so with an attribute still at hand."""
    inner, steps = [node for node in root.walk() if node.children], leaf.activation.steps
    usual = decisions(step for node in inner for step in node.activation.steps)
    ending = (step for step in steps if step.kind == "test" and step.line <= steps[-1].line <= step.last_line)
    test = next((step for step in ending if step.decision not in usual.get(step.place, {step.decision})), None)
    if test is None or test.calls:
        return None
    varied = [column for column in range(len(reader.header) - 1) if len({row[column] for row in leaf.rows}) > 1]

    def is_sound(name: str, value: object) -> bool:
        """A score, a flag or a list without that attribute was worked out elsewhere, and the test only obeys it."""
        if isinstance(value, str) or (isinstance(value, int) and not isinstance(value, bool)):
            return isinstance(value, str) or test.writer(name) is None
        if value is leaf.given:
            cells = reader.cells(value) or Counter()
            return any(all(cells[row[column]] for row in leaf.rows) for column in varied)
        return any(column in parts(value) or reader.header[column] in parts(value) for column in varied)

    # Where another node as deep was split, this one lacks an attribute for some other reason.
    depth = len(list(leaf.activation.outer()))
    is_deepest = all(len(list(node.activation.outer())) < depth for node in inner)
    unsound = [name for name, value in test.reads.items() if not is_sound(name, value)]
    return test if is_deepest and not unsound else None


def _wrong_turn(history: History, root: Node, reader: Reader, query: Row, label: str) -> Iterator[Breach]:
    """The tree has the right leaf for a test row. Find where the walk down it left that leaf behind."""
    tree = root.activation.result
    if not _leads_to(tree, query, label, reader):
        return
    branches = {id(value) for value in _within(tree)}

    def leaves_path(before: object, after: object) -> bool:
        classes = reader.classes.intersection(atoms(after)) if {id(before), id(after)} <= branches else set()
        return bool(classes) and label not in classes and label in atoms(before)

    for call in _calls_on(history, query):
        for step in call.steps:
            inner = (each for each in step.calls if each.code == call.code)
            moves = [(call.arguments[name], value) for each in inner for name, value in each.arguments.items()]
            # A walk in a loop gives one variable a part of itself.
            if step.kind == "other":
                for name, value in step.writes.items():
                    moves += [(held, value) for read, held in step.reads.items() if overlap(name, read)]
            if any(leaves_path(*move) for move in moves):
                yield Breach(
                    "own-branch",
                    _guard(step),
                    "예측할 때 그 행의 값과 맞지 않는 가지로 내려간다.",
                    f"트리에는 {quote(' '.join(query))} 행이 닿아야 할 {quote(label)} 잎이 있는데 다른 가지로 간다.",
                    "노드가 나눈 속성의 열에서 그 행의 값을 읽고, 그 값의 가지로만 내려간다.",
                )
                return


def _misread_leaf(history: History, leaf: Node, query: Row, given: str) -> Iterator[Breach]:
    """The test row reaches a leaf that counts its classes rightly, and a line takes another class from that tally."""
    tallies = {id(value) for value in _within(leaf.activation.result) if value == leaf.counts}
    for step in (step for call in _calls_on(history, query) for step in call.steps if step.kind == "other"):
        if given in step.writes.values() and given not in step.inputs and not tallies.isdisjoint(map(id, step.inputs)):
            observed = f"{told(leaf.counts)}인 잎에 닿은 행에 {quote(given)} 클래스를 답한다."
            yield Breach(
                "leaf-majority", step, "잎에서 가장 많은 클래스가 아닌 것을 꺼내 답한다.", observed, OWN_MAJORITY
            )


def _calls_on(history: History, query: Row) -> Iterator[Activation]:
    """Yield the calls that are given one test row."""
    for call in history.activations:
        if query in (tuple(value.values()) if isinstance(value, dict) else value for value in call.arguments.values()):
            yield call


def _leads_to(value: object, query: Row, label: str, reader: Reader) -> bool:
    """Say whether a label lies in a tree under no keys but the row's own values."""
    if isinstance(value, dict):
        ways = (each for key, each in value.items() if key in query or key not in reader.values)
        return any(_leads_to(each, query, label, reader) for each in ways)
    return value == label or any(_leads_to(each, query, label, reader) for each in parts(value))


def _within(value: object) -> Iterator[object]:
    yield value
    for part in parts(value):
        yield from _within(part)


def _guard(at: Step | Activation) -> Step | Activation:
    """Return the test that led straight to a step which only hands a value on, and otherwise the step itself."""
    if isinstance(at, Activation):
        return at
    position = at.activation.steps.index(at)
    before = at.activation.steps[max(position - 1, 0)]
    is_in_loop = any(step.kind == "loop" for step in at.activation.steps[max(position - 3, 0) : position])
    return before if before.kind == "test" and is_in_loop and not at.filters else at
