"""The nodes of a student's tree, found in the history of its run.

The function that builds the tree is the recursive one whose first call is given all the training rows. Rows are
recognised by the classes among their cells, so they may lie in lists, columns, dictionaries, arrays or frames, with or
without the attributes that were used. A list of row numbers will do too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from reference_impls.common.history import UNKNOWN, Activation, History, atoms, is_number, parts
from reference_impls.common.text import quote
from reference_impls.decision_tree.algorithm import Row
from reference_impls.decision_tree.files import Problem


@dataclass(eq=False)
class Node:
    """`counts` are the classes of the rows that it was given. `rows` is empty where these could not be told."""

    activation: Activation
    given: object
    counts: Counter[str]
    rows: Sequence[Row] = ()
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Reader:
    """Says what a value of the program is, in terms of one training table."""

    def __init__(self, problem: Problem) -> None:
        self.header, self.train, self.classes = problem.header, problem.train, problem.classes
        self.values = frozenset(cell for row in problem.train for cell in row[:-1])
        self.whole = classes_of(problem.train)
        self._cells: dict[int, Counter[str] | None] = {}

    def cells(self, value: object) -> Counter[str] | None:
        """Count the cells of a collection of rows. Anything else gives None."""
        if id(value) not in self._cells:
            self._cells[id(value)] = self._read(value)
        return self._cells[id(value)]

    def counts(self, value: object) -> Counter[str] | None:
        """Count the classes of a collection of rows. Anything else gives None."""
        cells = self.cells(value)
        return None if cells is None else Counter({label: cells[label] for label in self.classes if cells[label]})

    def answer(self, value: object) -> str | None:
        """Return the class that a value stands for: a label, a leaf that holds one, or the commonest in a tally."""
        if isinstance(value, str):
            return value.strip() if value.strip() in self.classes else None
        if isinstance(value, dict) and value and all(key in self.classes and is_number(value[key]) for key in value):
            return commonest(Counter(value))
        fields = _members(value)
        if isinstance(value, tuple) and _is_regular(value):
            return commonest(Counter(filter(None, map(self.answer, atoms(value)))))
        direct = {self.answer(each) for each in fields if isinstance(each, str)} - {None}
        answers = direct or {self.answer(each) for each in fields} - {None}
        return answers.pop() if len(answers) == 1 else None

    def _read(self, value: object) -> Counter[str] | None:
        if not isinstance(value, (tuple, dict)) or not _is_regular(value):
            return None
        numbers = [item for item in value if isinstance(item, int) and 0 <= item < len(self.train)]
        if isinstance(value, tuple) and len(set(numbers)) == len(value):
            return Counter(cell for number in numbers for cell in self.train[number])
        found = list(atoms(value))
        cells = Counter(atom.strip() for atom in found if isinstance(atom, str))
        return None if UNKNOWN in found or self.classes.isdisjoint(cells) else cells


def _members(value: object) -> Sequence[object]:
    return list(value.values()) if isinstance(value, dict) else parts(value)


def _is_regular(value: object) -> bool:
    """Say whether a collection's members are all of one shape. Rows that are bundled with a class are no table."""
    return len({len(member) if isinstance(member, (tuple, dict)) else None for member in _members(value)}) <= 1


def classes_of(rows: Sequence[Row]) -> Counter[str]:
    return Counter(row[-1] for row in rows)


def told(counts: Counter[str]) -> str:
    """Say in Korean how many rows each class has."""
    return ", ".join(f"{quote(label)} {count}행" for label, count in counts.most_common())


def commonest(counts: Counter[str]) -> str | None:
    """A tie has none."""
    first, second, *_ = [*counts.most_common(2), ("", 0), ("", 0)]
    return first[0] if first[1] > second[1] else None


def tree_of(history: History, reader: Reader) -> Node | None:
    """Return the root, or None for a forest, coded classes, and a tree grown in a loop or on a part of the rows."""
    calls = defaultdict(list)
    for activation in history.activations:
        calls[activation.code].append(activation)
    for first, *others in calls.values():
        if not others or not all(first in other.outer() for other in others):
            continue
        names = [name for name, value in _given(first).items() if reader.counts(value) == reader.whole]
        trees = list(filter(None, (_tree(reader, [first, *others], name) for name in names)))
        if trees:
            # Another argument may hold the parent's rows, or all of them.
            return min(trees, key=lambda root: sum(node.counts.total() for node in root.walk()))
    return None


def _given(activation: Activation) -> dict[str, object]:
    """Return a call's arguments, and the fields of those that are objects."""
    objects = {name: value for name, value in activation.arguments.items() if isinstance(value, dict)}
    fields = {f"{name}.{key}": each for name, value in objects.items() for key, each in value.items()}
    return {**fields, **activation.arguments}


def _tree(reader: Reader, calls: Sequence[Activation], name: str) -> Node | None:
    nodes: dict[Activation, Node] = {}
    for call in calls:
        given = _given(call).get(name)
        counts = reader.counts(given)
        if counts is None:
            return None
        node = nodes[call] = Node(call, given, counts, reader.train)
        if parent := next((nodes[outer] for outer in call.outer() if outer in nodes), None):
            node.rows = _selection(reader, parent.rows, node)
            parent.children.append(node)
    # A tree that hands the same table down picks its rows by some other argument, which was not recognised.
    is_divided = any(node.counts != reader.whole for node in nodes.values())
    return nodes[calls[0]] if is_divided or calls[0].result is UNKNOWN else None


def _selection(reader: Reader, rows: Sequence[Row], node: Node) -> Sequence[Row]:
    """Return the parent's rows with certain values of one attribute, if just one such choice fits the node."""
    held = Counter({cell: count for cell, count in (reader.cells(node.given) or {}).items() if cell in reader.values})
    fitting = set()
    for column in range(len(rows[0]) - 1 if rows else 0):
        values = sorted({row[column] for row in rows})
        for chosen in (each for size in range(1, len(values) + 1) for each in combinations(values, size)):
            part = tuple(row for row in rows if row[column] in chosen)
            if classes_of(part) == node.counts and held <= Counter(cell for row in part for cell in row):
                fitting.add(part)
    return fitting.pop() if len(fitting) == 1 else ()
