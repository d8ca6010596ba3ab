"""Which of a tree's formulas a function computes, told from its numbers on one table.

An impurity is checked against the function's own argument. Any other quantity is looked up among the values that
it takes on the table's nodes and splits.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, product

from reference_impls.common.abilities import Call, Formula, FormulaError
from reference_impls.common.task import Case
from reference_impls.common.values import Values, telling_calls
from reference_impls.decision_tree.algorithm import Impurity, Row, entropy, error, gini
from reference_impls.decision_tree.checked_probes import listed_case

Counts = list[float]
_COLUMNS = {"persons": ("2", "4", "more"), "safety": ("low", "med", "high"), "lug_boot": ("small", "big")}
_CLASSES = ("unacc", "acc", "good")
# One digit for each combination of values: its class, and its number of rows. Each branch of the root has every class.
_LABELS, _COPIES = "001012011220022111", "753426135742631524"
BASES = (1, math.log(2), math.log10(2), 1 / math.log2(3), 1 / math.log(2))  # what another logarithm multiplies by
_ENOUGH = 3  # distinct values
_CLOSE = 2e-3  # a program may round, or add a little before it takes a logarithm
_IMPURITIES: Mapping[str, tuple[Impurity, str, str]] = {  # each with the names of such functions, and its formula
    "엔트로피": (
        entropy,
        "entropy",
        "개수가 0인 클래스는 그 항만 건너뛰고, 나머지 클래스마다 `-p * log2(p)`를 더한다.",
    ),
    "지니 지수": (gini, "gini", "1에서 모든 클래스의 `p * p`를 뺀다."),
}
_RATIO = "이득비는 부모의 엔트로피에서 자식들의 가중 엔트로피를 뺀 뒤에 분할 정보로 나눈 값이고, 클수록 좋다."
_WEIGHTS = "자식의 엔트로피마다 그 자식이 차지하는 행의 비율을 곱해서 더한다."
_SHARES = "이 함수에 넘기는 값을 만드는 곳에서, 클래스별 개수를 그 개수들의 합으로 나눈다."
# By id: the quantity meant, what is computed, and the remedy.
_MISTAKES = {
    "no-parent": ("이득비", "부모의 엔트로피에서 빼지 않은 채, 자식들의 가중 엔트로피를 분할 정보로 나눈다.", _RATIO),
    "precedence": ("이득비", "자식들의 가중 엔트로피만 분할 정보로 나눈 뒤에 부모의 엔트로피에서 뺀다.", _RATIO),
    "multiplied": ("이득비", "정보 이득을 분할 정보로 나누지 않고 곱한다.", _RATIO),
    "unweighted": ("정보 이득", "자식들의 엔트로피를 행의 수로 가중하지 않고 합친다.", _WEIGHTS),
}


def _cells() -> dict[Row, Counter[str]]:
    rows = zip(product(*_COLUMNS.values()), _LABELS, _COPIES, strict=True)
    return {row: Counter({_CLASSES[int(label)]: int(copies)}) for row, label, copies in rows}


def watch_case() -> Case:
    """Return a table with every combination of values, in which no two rows contradict each other."""
    counts = {" ".join((*row, label)): copies for row, cell in _cells().items() for label, copies in cell.items()}
    return listed_case("formulas", " ".join(_COLUMNS), counts, list(counts))


def recognise(name: str, calls: Sequence[Call]) -> Formula | None:
    """Say which quantity the calls computed, and how they depart from it."""
    right, wrong = _tables()
    telling = telling_calls(calls)
    if len(telling) < _ENOUGH:
        return None
    strange = [call for call in telling if not any(call.value in values for values in right.values())]
    if formula := _impurity(calls, [call for call in telling if call not in strange]):
        return formula
    for quantity, values in right.items():
        if all(call.value in values for call in telling):
            return Formula(quantity)
    at_root = telling[:_ENOUGH]
    for key, values in wrong.items():
        if all(call.value in values and call in strange for call in at_root):
            quantity, mistake, remedy = _MISTAKES[key]
            shown = ", ".join(f"{call.value:.4f}" for call in at_root)
            observed = f"{mistake} 처음 돌려준 세 값({shown})이 모두 그렇게 계산한 값과 같다."
            return Formula(quantity, FormulaError(at_root[0], observed, remedy))
    return _misnamed(name, telling) if 2 * len(strange) > len(telling) else None


def _impurity(calls: Sequence[Call], plausible: Sequence[Call]) -> Formula | None:
    """Recognise the impurity of an argument. The `plausible` calls must all fit, or the function may be a gain."""
    for (quantity, (impurity, _, remedy)), read, base in product(_IMPURITIES.items(), _READERS, BASES):
        expected = [(call, counts) for call in calls if (counts := _counts(call, read))]
        off = [(c, n) for c, n in expected if abs(abs(c.value) - base * _of(impurity, n)) > _CLOSE]
        fitting = [call for call, counts in expected if (call, counts) not in off]
        if len(telling_calls(fitting)) < _ENOUGH or any(call not in fitting for call in plausible):
            continue
        if not off:
            return Formula(quantity)
        call, counts = off[0]
        observed = f"{len(expected):,}번의 호출 중 {len(off):,}번은 값이 다르다. "
        return Formula(quantity, FormulaError(call, observed + _example(call, counts, base, impurity), remedy))
    return None


def _misnamed(name: str, calls: Sequence[Call]) -> Formula | None:
    """Recognise a function that is named for an impurity, is given nothing but classes, and returns no impurity."""
    if any(sum(argument is not None for argument in call.arguments) != 1 for call in calls):
        return None
    given = [counts for call in calls if (counts := _counts(call, _classes) or _counts(call, _few_numbers))]
    if len(given) < len(calls) or any(_is_some_impurity(c.value, n) for c, n in zip(calls, given, strict=True)):
        return None
    for quantity, (impurity, pattern, remedy) in _IMPURITIES.items():
        if re.fullmatch(rf"_*((get|calc|calculate|compute)_?)?{pattern}", name, re.I):
            for call, numbers in zip(calls, given, strict=True):
                if not _are_counts_or_shares(numbers):
                    shown = ", ".join(f"{number:g}" for number in numbers)
                    observed = f"이 함수가 받은 값({shown})이 클래스별 개수도, 합이 1인 비율도 아니다."
                    return Formula(quantity, FormulaError(call, observed, _SHARES, is_in_argument=True))
            observed = "로그의 밑이나 부호를 바꾸어도 맞는 값이 없다. " + _example(calls[0], given[0], 1, impurity)
            return Formula(quantity, FormulaError(calls[0], observed, remedy))
    return None


def _are_counts_or_shares(numbers: Counts) -> bool:
    return all(number == round(number) for number in numbers) or abs(sum(numbers) - 1) <= _CLOSE


def _is_some_impurity(value: float, counts: Counts) -> bool:
    measures = [_of(impurity, counts) for impurity in (entropy, gini, error)] + [1 - _of(gini, counts)]
    weights = (1, sum(counts), sum(counts) / sum(map(int, _COPIES)))
    return any(abs(abs(value) - math.prod(factors)) <= _CLOSE for factors in product(measures, BASES, weights))


def _of(impurity: Callable[..., float], counts: Counts) -> float:
    return abs(impurity(counts))


def _example(call: Call, counts: Counts, base: float, impurity: Impurity) -> str:
    shown, right = ", ".join(f"{count:g}" for count in counts), base * _of(impurity, counts)
    scale = "코드와 같은 밑의 로그로 계산해서 " if impurity is entropy and base != 1 else ""
    return f"클래스별 개수가 ({shown})일 때 {scale}맞는 값은 {right:.4f}인데 돌려준 값은 {call.value:.4f}이다."


def _counts(call: Call, read: Callable[[list[object]], Counts | None]) -> Counts | None:
    """Read class counts from the call's only collection, or else from its plain arguments taken together."""
    collections = [argument for argument in call.arguments if isinstance(argument, list)]
    if len(collections) > 1:
        return None
    counts = read(collections[0] if collections else [argument for argument in call.arguments if argument is not None])
    return counts if counts and sum(counts) > 0 else None


def _few_numbers(items: list[object]) -> Counts | None:
    numbers = [item for item in items if isinstance(item, (int, float)) and item >= 0]
    return numbers if 1 < len(numbers) == len(items) <= len(_CLASSES) else None


def _classes(items: list[object]) -> Counts | None:
    """Count the classes in a list of labels or of rows."""
    rows = [item if isinstance(item, list) else [item] for item in items]
    labels = [[cell.strip() for cell in row if isinstance(cell, str) and cell.strip() in _CLASSES] for row in rows]
    if any(len(found) != 1 for found in labels):
        return None
    return list(Counter(found[0] for found in labels).values())


_READERS = (_few_numbers, _classes)


@cache
def _tables() -> tuple[dict[str, Values], dict[str, Values]]:
    """Return the values of each right quantity and of each mistake, over every node that a tree could have."""
    right: dict[str, list[float]] = defaultdict(list)
    wrong: dict[str, list[float]] = defaultdict(list)
    for parts in _splits():
        sizes, whole = [part.total() for part in parts], sum(parts, Counter[str]()).values()
        children = [entropy(part.values()) for part in parts]
        parent, spread = entropy(whole), entropy(sizes)
        left = sum(size * child for size, child in zip(sizes, children, strict=True)) / sum(sizes)
        left_gini = sum(part.total() * gini(part.values()) for part in parts) / sum(sizes)
        right["지니 지수"] += [gini(whole), *(gini(part.values()) for part in parts)]
        right["가중 지니 지수"] += [left_gini]
        right["지니 이득"] += [gini(whole) - left_gini]
        for base in BASES:
            right["엔트로피"] += [base * value for value in (parent, *children)]
            right["가중 엔트로피"] += [base * left]
            right["정보 이득"] += [base * (parent - left)]
            right["분할 정보"] += [base * spread]
            right["이득비"] += [base * (parent - left) / spread]
            wrong["no-parent"] += [base * left / spread]
            wrong["precedence"] += [base * parent - left / spread]
            wrong["multiplied"] += [base * base * (parent - left) * spread]
            wrong["unweighted"] += [
                base * (start - sum(children) / divisor) for start in (0, parent) for divisor in (1, len(parts))
            ]
    first, second = ({name: Values(values) for name, values in table.items()} for table in (right, wrong))
    return first, second


def _splits() -> Iterator[list[Counter[str]]]:
    """Yield the class counts of the branches of each split, multiway or binary, of each node."""
    cells = _cells()
    for node in product(*map(_subsets, _COLUMNS.values())):
        rows = list(product(*node))
        for column, values in enumerate(node):
            if len(values) < 2:
                continue
            groupings: list[Sequence[Collection[str]]] = [[[value] for value in values]]
            groupings += [[[value], set(values) - {value}] for value in values]
            for groups in groupings:
                yield [sum((cells[row] for row in rows if row[column] in group), Counter[str]()) for group in groups]


def _subsets(values: Row) -> list[Row]:
    return [subset for size in range(1, len(values) + 1) for subset in combinations(values, size)]
