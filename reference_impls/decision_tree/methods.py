"""The legitimate ways to build a tree. A prediction is certain only where all of them agree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from reference_impls.decision_tree.algorithm import Row, gain_of, majority

Split = list[frozenset[str]]  # the values that go to each branch
_LEAST_COPIES = 4  # so that a bootstrap sample or a held-out part still has the row
_CLEAR_MAJORITY = 0.75


@dataclass(frozen=True)
class Method:
    """A split criterion, a shape of split, and the rules by which growth stops early."""

    criterion: str
    shape: str = "multiway"  # or "subset" for any two groups of values, or "single" for one value against the rest
    least_rows: int = 0
    least_gain: float = -1
    purity: float = 1
    last_on_tie: bool = False

    def predict(self, rows: Sequence[Row], query: Row) -> str:
        """Grow only the path that the query takes, and return the majority at its end."""
        while True:
            label = majority(row[-1] for row in rows)
            if len(rows) < self.least_rows or sum(row[-1] == label for row in rows) >= self.purity * len(rows):
                return label
            scored = self.scored_splits(tuple(rows))
            if not scored:
                return label
            score, column, split = max(reversed(scored) if self.last_on_tie else scored, key=lambda entry: entry[0])
            branch = next((values for values in split if query[column] in values), None)
            if score <= self.least_gain or branch is None:
                return label
            rows = [row for row in rows if row[column] in branch]

    @lru_cache(maxsize=128)  # noqa: B019 (many queries pass through one node, and a method is a small value)
    def scored_splits(self, rows: tuple[Row, ...]) -> list[tuple[float, int, Split]]:
        """Return every split of these rows, with its score and its column."""
        scored = []
        for column in range(len(rows[0]) - 1):
            counts: dict[str, Counter[str]] = defaultdict(Counter)
            for row in rows:
                counts[row[column]][row[-1]] += 1
            for split in self._splits(sorted(counts)):
                parts = [sum((counts[value] for value in values), Counter[str]()) for values in split]
                gain = gain_of(sum(parts, Counter[str]()).values(), [part.values() for part in parts], self.criterion)
                scored.append((gain, column, split))
        return scored

    def _splits(self, values: Sequence[str]) -> Iterator[Split]:
        if len(values) < 2:
            return
        if self.shape == "multiway":
            yield [frozenset([value]) for value in values]
            return
        for size in range(1, len(values) // 2 + 1 if self.shape == "subset" else 2):
            for chosen in combinations(values, size):
                yield [frozenset(chosen), frozenset(values).difference(chosen)]


PANEL = (
    Method("gain"),
    Method("gini", "subset"),
    Method("ratio", least_rows=11, least_gain=0.1, purity=0.8),
    Method("gain", least_rows=11, least_gain=0.1, purity=0.8, last_on_tie=True),
    Method("gini", "subset", least_rows=11, least_gain=0.05, purity=0.8, last_on_tie=True),
    Method("gain", "single", least_rows=11, least_gain=0.1, purity=0.8),
)


def certain_rows(train: Sequence[Row], queries: Sequence[Row]) -> list[Row]:
    """Return, with its class, each query that is well attested in training and that no way of pruning changes."""
    certain = []
    for query in dict.fromkeys(queries):
        labels = [row[-1] for row in train if row[:-1] == query]
        if len(labels) < _LEAST_COPIES:
            continue
        label = majority(labels)
        is_clear = labels.count(label) >= _CLEAR_MAJORITY * len(labels)
        if is_clear and all(method.predict(train, query) == label for method in PANEL):
            certain.append((*query, label))
    return certain
