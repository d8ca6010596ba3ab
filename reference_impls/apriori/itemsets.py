"""Which itemset each step of a student's run is working on.

An itemset is a flat collection of item ids, as numbers or digits, or such ids joined into one string. Transactions
look the same, so a variable that is seen to hold the transactions, all at once or one after another, is left out.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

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
        self._of_transactions = self._variables_of_transactions(history)
        self.current: dict[Step, Items] = {}
        for activation in history.activations:
            self._follow(activation)

    def single(self, value: object) -> Items | None:
        """Return the itemset that a value is."""
        if id(value) not in self._single:
            items = re.findall(r"\d+", value) if isinstance(value, str) and _JOINED.fullmatch(value) else value
            digits = [str(item).strip() for item in items] if isinstance(items, (tuple, list)) else []
            is_itemset = digits and all(map(str.isdecimal, digits)) and len(set(digits)) == len(digits)
            self._single[id(value)] = frozenset(map(int, digits)) if is_itemset else None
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

    def _variables_of_transactions(self, history: History) -> set[object]:
        seen: dict[object, list[object]] = defaultdict(list)
        for activation in history.activations:
            for name, value in activation.arguments.items():
                seen[activation.code, name, 0].append(value)
            for step in activation.steps:
                for name, value in (*step.reads.items(), *step.writes.items()):
                    seen[activation.code, name, step.line].append(value)
        return {key[:2] for key, values in seen.items() if self._are_transactions(values)}  # type: ignore[index]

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
        """Note the current itemset of each step. A call that is given none goes on with its caller's."""
        inherited = self.current.get(activation.caller) if activation.caller else None
        given = map(self.single, self.values(activation, list(activation.arguments.items())))
        bound = {(0, str(number)): items for number, items in enumerate((inherited, *given)) if items}
        for step in activation.steps:
            if step.kind == "loop":
                bound = {key: items for key, items in bound.items() if key[0] < step.line}
            subscripted = [(name, value) for name, value in step.reads.items() if "[" in name]
            for name, value in (*subscripted, *step.writes.items()):
                if items := next(map(self.single, self.values(activation, [(name, value)])), None):
                    bound.pop((step.line, name), None)
                    bound[step.line, name] = items
            if bound:
                self.current[step] = max(reversed(bound.values()), key=len)
