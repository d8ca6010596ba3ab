"""Whether a function returns the support of the itemset that it is given."""

from collections.abc import Sequence

from reference_impls.apriori.data import padded
from reference_impls.apriori.files import braces, transactions_of
from reference_impls.common.abilities import Call, Formula, FormulaError
from reference_impls.common.task import Case
from reference_impls.common.text import quote

_ENOUGH = 4  # distinct supports
# In percentage points: a function within the first is a support, and must be within the second.
_NEAR, _EXACT = 1.0, 0.0051
_TOTAL = 47


def watch_case() -> Case:
    """Return a prime number of transactions, so that no support is a round number."""
    groups = ((0, 1, 2), 8), ((0, 1), 5), ((1, 2), 3), ((2, 3), 11), ((0, 3), 2), ((0,), 4), ((3,), 1)
    return padded("formulas", 15, _TOTAL, *groups)


def recognise(name: str, calls: Sequence[Call]) -> Formula | None:
    """Recognise a support as a share or in percent, and report one that is rounded too early to stay exact."""
    transactions = transactions_of(watch_case())
    given = [(call, items) for call in calls if (items := _itemset(call))]
    supports = [100 * sum(map(items.issubset, transactions)) / _TOTAL for _, items in given]
    if len(set(supports)) < _ENOUGH:
        return None
    for scale in (1, 100):
        gaps = [abs(scale * call.value - support) for (call, _), support in zip(given, supports, strict=True)]
        if max(gaps) > _NEAR:
            continue
        if max(gaps) <= _EXACT:
            return Formula("지지도")
        worst = gaps.index(max(gaps))
        call, items = given[worst]
        observed = (
            f"{quote(braces(tuple(sorted(items))))} 집합의 지지도는 {supports[worst] / scale:.4f}인데 "
            f"돌려준 값은 {call.value:.4f}이다."
        )
        remedy = "지지도는 거래 수를 전체 거래 수로 나눈 값 그대로 쓰고, 반올림은 결과를 쓸 때에만 한다."
        return Formula("지지도", FormulaError(call, observed, remedy))
    return None


def _itemset(call: Call) -> frozenset[int] | None:
    """Return the call's only argument that is a flat collection of item ids."""
    flat = [
        frozenset(int(str(item)) for item in argument)
        for argument in call.arguments
        if isinstance(argument, list) and argument and all(str(item).strip().isdecimal() for item in argument)
    ]
    return flat[0] if len(flat) == 1 else None
