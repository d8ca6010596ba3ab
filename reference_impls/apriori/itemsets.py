"""Which itemset each step of a student's run is working on.

An itemset is a flat collection of item ids, as numbers or digits, or such ids joined into one string. Transactions
look the same, so a variable that is seen to hold the transactions, all at once or one after another, is left out.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from reference_impls.common.history import Activation, History, Step, parts

Items = frozenset[int]
_JOINED = re.compile(r"[\[({]?\d+([,\s_-]+\d+)+,?[\])}]?\s*")
_TELLING_ROWS = 6  # a variable that takes the first so many transactions in turn is going through them


class Itemsets:
    """`current` has, for each step, the largest itemset that a variable was given in this turn of its loop."""

    def __init__(self, history: History, transactions: Sequence[Items]) -> None:
        self._transactions = list(transactions)
        self._single: dict[int, Items | None] = {}
        self._held: dict[int, frozenset[Items]] = {}
        self._items = frozenset().union(*transactions)
        seen = _values_by_variable(history).items()
        self._of_transactions = {variable for (variable, _), values in seen if self._are_transactions(values)}
        self._of_itemsets = {variable for (variable, _), values in seen if self._changes_itemset(values)}
        self.current: dict[Step, Items] = {}
        for activation in history.activations:
            self._follow(activation)

    def single(self, value: object) -> Items | None:
        """Return the itemset that a value is."""
        if id(value) not in self._single:
            items = re.findall(r"\d+", value) if isinstance(value, str) and _JOINED.fullmatch(value) else value
            digits = [str(item).strip() for item in items] if isinstance(items, (tuple, list)) else []
            is_itemset = digits and all(map(str.isdecimal, digits)) and len(set(digits)) == len(digits)
            found = frozenset(map(int, digits)) if is_itemset else None
            self._single[id(value)] = found if found and found <= self._items else None
        return self._single[id(value)]

    def held(self, value: object) -> frozenset[Items]:
        """Return the itemsets in a value, at any depth."""
        if id(value) not in self._held:
            own = self.single(value)
            self._held[id(value)] = frozenset([own]) if own else frozenset().union(*map(self.held, parts(value)))
        return self._held[id(value)]

    def values(self, activation: Activation, variables: Sequence[tuple[str, object]]) -> Iterator[object]:
        """Yield the values of these variables, less the transactions."""
        for name, value in variables:
            if (activation.code, name) not in self._of_transactions:
                yield value

    def _changes_itemset(self, values: Sequence[object]) -> bool:
        """Say whether a variable takes one itemset after another. A list of items only grows, or stays as it is."""
        taken = [items for items in dict.fromkeys(map(self.single, values)) if items]
        return any(not (first <= second or second <= first) for first, second in pairwise(taken))

    def _are_transactions(self, values: Sequence[object]) -> bool:
        first = self._transactions[:_TELLING_ROWS]
        collections = (value.values() if isinstance(value, dict) else parts(value) for value in (values[0], values[-1]))
        for rows in (values, *collections):
            turns = (self._as_transaction(row) for row in list(rows)[: len(first)])
            if list(turns) == first:
                return True
        return False

    def _as_transaction(self, value: object) -> Items | None:
        """A line of the file that holds one item is no joined string."""
        is_lone_item = isinstance(value, str) and value.strip().isdecimal()
        return frozenset([int(str(value))]) if is_lone_item else self.single(value)

    def _follow(self, activation: Activation) -> None:
        """Note the current itemset of each step. A call goes on with its caller's, unless it is given a larger one."""
        inherited = self.current.get(activation.caller) if activation.caller else None
        bound = {(0, ""): inherited} if inherited else {}
        bound |= {(0, name): items for name, items in self._bound(activation, activation.arguments.items())}
        for step in activation.steps:
            if step.kind == "loop":
                bound = {key: items for key, items in bound.items() if key[0] < step.line}
            subscripted = [(name, value) for name, value in step.reads.items() if "[" in name]
            for name, items in self._bound(activation, (*subscripted, *step.writes.items())):
                bound.pop((step.line, name), None)
                bound[step.line, name] = items
            if bound:
                self.current[step] = max(reversed(bound.values()), key=len)

    def _bound(self, activation: Activation, variables: Iterable[tuple[str, object]]) -> Iterator[tuple[str, Items]]:
        for name, value in variables:
            variable = activation.code, name
            if (
                variable in self._of_itemsets
                and variable not in self._of_transactions
                and (items := self.single(value))
            ):
                yield name, items


def _values_by_variable(history: History) -> dict[tuple[object, int], list[object]]:
    """Return the values that each variable of each function had at each line. Its arguments count as line 0."""
    seen: dict[tuple[object, int], list[object]] = defaultdict(list)
    for activation in history.activations:
        for name, value in activation.arguments.items():
            seen[(activation.code, name), 0].append(value)
        for step in activation.steps:
            for name, value in (*step.reads.items(), *step.writes.items()):
                seen[(activation.code, name), step.line].append(value)
    return seen
