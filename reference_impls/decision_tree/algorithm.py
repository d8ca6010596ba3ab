"""A tree over categorical attributes, with one branch for each value, and a seeded forest of such trees."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

Row = tuple[str, ...]  # in training, the class comes last
Impurity = Callable[[Collection[int]], float]


def entropy(counts: Collection[int]) -> float:
    total = sum(counts)
    return -sum(count / total * math.log2(count / total) for count in counts if count)


def gini(counts: Collection[int]) -> float:
    return 1 - sum(count * count for count in counts) / sum(counts) ** 2


def error(counts: Collection[int]) -> float:
    return 1 - max(counts) / sum(counts)


CRITERIA: Mapping[str, Impurity] = {"gain": entropy, "ratio": entropy, "gini": gini, "error": error}


@dataclass
class Node:
    label: str  # the majority here, which is also the answer for a value that has no branch
    column: int | None = None
    branches: dict[str, "Node"] = field(default_factory=dict)

    def predict(self, row: Row) -> str:
        node = self
        while node.column is not None and row[node.column] in node.branches:
            node = node.branches[row[node.column]]
        return node.label


def majority(labels: Iterable[str]) -> str:
    """A tie goes to the first name in order, so that the order of the rows never matters."""
    counts = Counter(labels)
    return min(counts, key=lambda label: (-counts[label], label))


def split_score(rows: Sequence[Row], column: int, criterion: str) -> float:
    parts: dict[str, list[int]] = defaultdict(list)
    for (value, _), count in Counter((row[column], row[-1]) for row in rows).items():
        parts[value].append(count)
    return gain_of(Counter(row[-1] for row in rows).values(), parts.values(), criterion)


def gain_of(whole: Collection[int], parts: Collection[Collection[int]], criterion: str) -> float:
    """How much a split into these class counts lowers the impurity; for `ratio`, over the split's own entropy."""
    impurity = CRITERIA[criterion]
    gain = impurity(whole) - sum(sum(part) * impurity(part) for part in parts) / sum(whole)
    if criterion == "ratio" and len(parts) > 1:
        gain /= entropy([sum(part) for part in parts])
    return round(gain, 12)  # equal scores stay equal in whatever order they were summed


def grow(rows: Sequence[Row], criterion: str = "ratio") -> Node:
    """Split until a node is pure or its rows are alike. A split of no gain is still made: the next may have one."""
    root = Node(majority(row[-1] for row in rows))
    pending = [(root, rows)]
    while pending:
        node, part = pending.pop()
        if all(row[-1] == node.label for row in part):
            continue
        varied = [column for column in range(len(part[0]) - 1) if any(row[column] != part[0][column] for row in part)]
        if not varied:
            continue
        node.column = max((split_score(part, column, criterion), -column, column) for column in varied)[-1]
        groups = defaultdict(list)
        for row in part:
            groups[row[node.column]].append(row)
        for value, group in groups.items():
            node.branches[value] = Node(majority(row[-1] for row in group))
            pending.append((node.branches[value], group))
    return root


def classify(
    train: Sequence[Row], test: Sequence[Row], criterion: str = "ratio", trees: int = 1, seed: int = 0
) -> list[str]:
    """One tree on all the rows, or the vote of several on bootstrap samples."""
    rng, rows = Random(seed), sorted(train)
    samples = [rows] if trees == 1 else (rng.choices(rows, k=len(rows)) for _ in range(trees))
    forest = [grow(sample, criterion) for sample in samples]
    return [majority(tree.predict(row) for tree in forest) for row in test]
