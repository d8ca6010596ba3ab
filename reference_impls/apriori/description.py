"""What the missing, surplus and miscalculated rules of an output have in common."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial

from reference_impls.apriori.algorithm import Itemset, Mining
from reference_impls.apriori.comparison import ROUNDING
from reference_impls.apriori.files import WrittenRule, mining_of, output_of, read_rules, transactions_of
from reference_impls.common.description import Boundary, shared_traits
from reference_impls.common.task import Case, Files

Sides = tuple[Itemset, Itemset]
Count = Callable[[Itemset], int]
_ENOUGH_RULES = 4


def describe(case: Case, outputs: Files) -> list[str]:
    """Return Korean sentences about the rules that differ from the reference's."""
    mining, transactions = mining_of(case), transactions_of(case)
    traits = partial(
        _traits_with_count, mining, cache(lambda items: sum(row.issuperset(items) for row in transactions))
    )
    expected = {rule[:2] for rule in mining.rules()}
    written = {rule.sides: rule for rule in read_rules(output_of(case, outputs))[0]}
    known = [rule for sides, rule in written.items() if sides in expected]
    return [
        *shared_traits("빠진 규칙", expected - written.keys(), expected, traits),
        *shared_traits("나오면 안 되는 규칙", written.keys() - expected, expected | written.keys(), traits),
        *_numbers(mining, known),
    ]


def _traits(sides: Sides) -> Iterator[str]:
    premise, conclusion = sides
    items = premise + conclusion
    yield f"항목 {len(items)}개로 이루어진다"
    yield from (f"{item}번 항목을 포함한다" for item in items)
    if len(items) > 2:
        yield "항목이 셋 이상이다"
    for name, side in (("조건", premise), ("결론", conclusion)):
        if side:
            yield f"{name}의 항목이 하나다" if len(side) == 1 else f"{name}의 항목이 둘 이상이다"
        else:
            yield Boundary(f"{name} 쪽이 비어 있다")
    if len(premise) == 1:
        yield f"조건이 {premise[0]}번 항목 하나다"
        if premise[0] >= 10:
            yield "조건이 번호가 두 자리 이상인 항목 하나다"
    if set(premise) & set(conclusion):
        yield Boundary("조건과 결론에 같은 항목이 있다")


def _traits_with_count(mining: Mining, count: Count, sides: Sides) -> Iterator[str]:
    """The threshold bears on whether a rule is written, not on its numbers. A lone transaction is always at it."""
    yield from _traits(sides)
    items = sides[0] + sides[1]
    if mining.total == 1:
        return
    if count(items) == mining.least:
        yield Boundary(f"거래 {mining.total:,}건 중 꼭 {mining.least:,}건(필요한 최소 건수)에 나온다")
    elif count(items) == mining.least - 1:
        yield Boundary(f"필요한 최소 건수({mining.least:,}건)보다 한 건 적은 거래에 나온다")


def _numbers(mining: Mining, rules: Sequence[WrittenRule]) -> Iterator[str]:
    """Describe each column that is off: what else its numbers equal, or which rules they belong to."""
    exact = {rule.sides: mining.measures(*rule.sides) for rule in rules}
    for column, name in enumerate(("지지도", "신뢰도")):
        values = {rule.sides: Fraction((rule.support, rule.confidence)[column]) for rule in rules}
        off = [sides for sides, value in values.items() if abs(value - exact[sides][column]) > ROUNDING]
        if not off:
            continue
        yield f"{name}는 규칙 {len(rules):,}개 중 {len(off):,}개에서 다르다."
        others = {sides: _other_quantities(mining, sides, column) for sides in values}
        alike = [
            what
            for what in others[off[0]]
            if all(abs(value - others[sides][what]) <= ROUNDING for sides, value in values.items())
        ]
        # On a few rules, several quantities coincide.
        if alike and len(off) >= _ENOUGH_RULES:
            yield f"{name} 칸의 값은 모두 {alike[0]} 같다."
        elif len(off) < len(values):  # where all are off, no trait sets them apart
            yield from shared_traits(f"{name}가 다른 규칙", off, values, _traits)


def _other_quantities(mining: Mining, sides: Sides, column: int) -> dict[str, Fraction]:
    """Return the numbers that a column may hold by mistake, by their Korean names with a particle."""
    count, measures = mining.counts[tuple(sorted(sides[0] + sides[1]))], mining.measures(*sides)
    premise, conclusion = (mining.counts[side] for side in sides)
    return {
        "맞는 값을 100으로 나눈 것과": measures[column] / 100,
        "맞는 값에 100을 곱한 것과": measures[column] * 100,
        "맞는 값의 소수점 아래를 버린 것과": Fraction(int(measures[column])),
        "맞는 값을 정수로 반올림한 것과": Fraction(round(measures[column])),
        "맞는 값의 소수 셋째 자리부터를 버린 것과": Fraction(int(measures[column] * 100), 100),
        "맞는 값을 소수 첫째 자리까지 반올림한 것과": round(measures[column], 1),
        ("그 규칙의 신뢰도와", "그 규칙의 지지도와")[column]: measures[1 - column],
        "규칙이 나오는 거래의 수와": Fraction(count),
        "조건 쪽만의 지지도와": Fraction(100 * premise, mining.total),
        "조건 쪽만의 지지도를 100으로 나눈 것과": Fraction(premise, mining.total),
        "결론 쪽만의 지지도와": Fraction(100 * conclusion, mining.total),
        "조건과 결론을 맞바꾼 규칙의 신뢰도와": Fraction(100 * count, conclusion),
        "거래 수를 하나 더 세어 구한 지지도와": Fraction(100 * count, mining.total + 1),
    }
