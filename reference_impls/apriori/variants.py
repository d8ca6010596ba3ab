"""Apriori with one common mistake switched on, and the inputs that tell the mistakes apart."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial

from reference_impls.apriori.algorithm import Mining, Rule, hundredths, mine
from reference_impls.apriori.data import padded
from reference_impls.apriori.files import read_support, rule_fields, transactions_of
from reference_impls.common.abilities import Side, Variant
from reference_impls.common.lines import write_rows
from reference_impls.common.task import Case, Files

IsFrequent = Callable[[int, int, float], bool]  # from an itemset's count, the total, and the support in percent
_IN_INTEGERS = "`count * 100 >= support * total`처럼 정수끼리 비교한다."
_EVERY_SPLIT = "빈발 집합마다, 비어 있지 않은 진부분집합을 모두 조건으로 삼아 규칙을 만든다."
_EVERY_LEVEL = "새 빈발 집합이 나오지 않을 때까지 크기를 늘리고, 모든 단계의 빈발 집합에서 규칙을 만든다."


def _solve(
    case: Case,
    is_frequent: IsFrequent | None = None,
    rules: Callable[[Mining], Iterable[Rule]] = Mining.rules,
    rows: slice = slice(None),
) -> Files:
    transactions = transactions_of(case)
    transactions = transactions[rows] or transactions
    percent, total = read_support(case.args[0]), len(transactions)
    if is_frequent:
        least = next((count for count in range(1, total + 1) if is_frequent(count, total, float(percent))), total + 1)
        percent = Fraction(100 * least, total)
    return {case.args[2]: write_rows(map(rule_fields, rules(mine(transactions, percent))))}


def _threshold(name: str, mistake: str, is_frequent: IsFrequent, side: Side = "limit") -> Variant:
    return Variant(name, mistake, _IN_INTEGERS, partial(_solve, is_frequent=is_frequent), argument=0, side=side)


def _in_floats(name: str, formula: str, is_frequent: IsFrequent, side: Side = "limit") -> Variant:
    mistake = f"`{formula}` 꼴의 실수 계산에서 오차가 생겨, 최소 지지도와 꼭 같은 집합을 놓친다."
    return _threshold(f"float-{name}", mistake, is_frequent, side)


def _rules(name: str, mistake: str, remedy: str, rules: Callable[[Mining], Iterable[Rule]]) -> Variant:
    return Variant(name, mistake, remedy, partial(_solve, rules=rules))


def _only(name: str, mistake: str, remedy: str, keeps: Callable[[int, int], bool]) -> Variant:
    """Make a variant that writes only the rules whose two sides have sizes that `keeps` accepts."""
    return _rules(name, mistake, remedy, lambda found: (r for r in found.rules() if keeps(len(r[0]), len(r[1]))))


def _without_last_level(mining: Mining) -> Iterator[Rule]:
    largest = max(map(len, mining.counts), default=0)
    return (rule for rule in mining.rules() if len(rule[0] + rule[1]) < largest)


def _premise_support(mining: Mining) -> Iterator[Rule]:
    for premise, conclusion, _, confidence in mining.rules():
        yield premise, conclusion, hundredths(mining.counts[premise], mining.total), confidence


def _reversed_confidence(mining: Mining) -> Iterator[Rule]:
    return ((conclusion, premise, support, confidence) for premise, conclusion, support, confidence in mining.rules())


def _swapped_columns(mining: Mining) -> Iterator[Rule]:
    return ((premise, conclusion, confidence, support) for premise, conclusion, support, confidence in mining.rules())


def _with_empty_premises(mining: Mining) -> Iterator[Rule]:
    yield from mining.rules()
    for itemset, count in mining.counts.items():
        if len(itemset) == 1:
            yield (), itemset, hundredths(count, mining.total), hundredths(count, mining.total)


VARIANTS = (
    _threshold(
        "strict",
        "최소 지지도와 꼭 같은 집합을 빈발하지 않다고 본다(`>=` 대신 `>`).",
        lambda c, n, s: 100 * c > s * n,
        None,
    ),
    _in_floats("share-of-total", "support / 100 * total", lambda c, n, s: c >= s / 100 * n),
    _in_floats("hundredth-of-total", "support * 0.01 * total", lambda c, n, s: c >= s * 0.01 * n),
    _in_floats("hundredth", "count / total >= support * 0.01", lambda c, n, s: c / n >= s * 0.01),
    _in_floats("percentage", "count / total * 100", lambda c, n, s: c / n * 100 >= s, "measure"),
    _in_floats("one-percent", "total / 100 * support", lambda c, n, s: c >= n / 100 * s),
    _threshold(
        "floored-count",
        "최소 거래 수의 소수점 아래를 버려, 지지도가 모자란 집합도 받아들인다.",
        lambda c, n, s: c >= s * n // 100,
    ),
    _threshold(
        "rounded-count",
        "최소 거래 수를 반올림해, 지지도가 모자란 집합도 받아들인다.",
        lambda c, n, s: c >= round(s * n / 100),
    ),
    _threshold(
        "rounded-support",
        "지지도를 정수 백분율로 반올림한 뒤에 최소 지지도와 비교한다.",
        lambda c, n, s: round(100 * c / n) >= s,
        "measure",
    ),
    _threshold("support-as-count", "최소 지지도를 백분율이 아니라 거래 수로 쓴다.", lambda c, n, s: c >= s, None),
    _only("pairs-only", "항목이 둘인 규칙만 쓴다.", _EVERY_LEVEL, lambda left, right: left + right <= 2),
    _only("up-to-triples", "항목이 셋 이하인 규칙만 쓴다.", _EVERY_LEVEL, lambda left, right: left + right <= 3),
    _only("single-conclusion", "결론의 항목이 하나인 규칙만 쓴다.", _EVERY_SPLIT, lambda left, right: right == 1),
    _only("single-premise", "조건의 항목이 하나인 규칙만 쓴다.", _EVERY_SPLIT, lambda left, right: left == 1),
    _rules("last-level-lost", "가장 큰 빈발 집합에서는 규칙을 만들지 않는다.", _EVERY_LEVEL, _without_last_level),
    _rules(
        "premise-support",
        "규칙의 지지도 자리에 조건 쪽만의 지지도를 쓴다.",
        "조건과 결론을 합친 집합의 지지도를 쓴다.",
        _premise_support,
    ),
    _rules(
        "reversed-confidence",
        "신뢰도를 구할 때 조건이 아니라 결론의 지지도로 나눈다.",
        "합친 집합의 거래 수를 조건의 거래 수로 나눈다.",
        _reversed_confidence,
    ),
    _rules(
        "swapped-columns",
        "지지도와 신뢰도의 자리를 바꿔 쓴다.",
        "셋째 칸에 지지도를, 넷째 칸에 신뢰도를 쓴다.",
        _swapped_columns,
    ),
    _rules(
        "empty-premise",
        "빈발 항목 하나하나를 조건이 빈 규칙으로 쓴다.",
        "항목이 둘 이상인 빈발 집합에서만 규칙을 만든다.",
        _with_empty_premises,
    ),
    Variant(
        "first-row-lost",
        "입력의 첫 거래를 빼고 센다.",
        "입력에는 머리글이 없으므로 첫 줄부터 거래로 읽는다.",
        partial(_solve, rows=slice(1, None)),
    ),
    Variant(
        "last-row-lost",
        "입력의 마지막 거래를 빼고 센다.",
        "마지막 줄을 무조건 버리지 말고, 빈 줄만 건너뛴다.",
        partial(_solve, rows=slice(-1)),
    ),
)


def separating_cases() -> list[Case]:
    """Return one input far from the threshold, and several on it or just below it."""
    cases = [padded("apart-sizes", 20, 22, ((0, 1, 2, 3, 4), 7), ((0, 1), 4), ((2, 3, 4), 3), ((1, 4), 2))]
    for support, total, count in (
        *((25, 20, 5), (28, 25, 7), (35, 20, 7), (58, 50, 29), (25, 28, 7), (10, 70, 7)),  # exactly on it
        *((20, 24, 4), (20, 21, 4), (14, 44, 6)),  # just below it
    ):
        cases.append(padded(f"apart-{count}-of-{total}", support, total, ((3, 4), count), ((0, 1, 3), 2), ((0, 1), 8)))
    return cases
