"""Rules are compared as sets, and their numbers with the exact fractions, so a tie may round either way."""

import re
from collections.abc import Sequence
from fractions import Fraction

from reference_impls.apriori.algorithm import Mining, Rule
from reference_impls.apriori.files import WrittenRule, mining_of, output_of, read_rules, rule_fields, transactions_of
from reference_impls.common.lines import NOTHING_WRITTEN, Line, flaws
from reference_impls.common.task import Case, Files, Flaw, Verdict

ROUNDING = Fraction(5, 1000)
_SET = re.compile(r"\{-?\d+(,-?\d+)*\}")
_TWO_DECIMALS = re.compile(r"\d+\.\d\d")


def judge(case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
    mining, name, output = mining_of(case), case.args[2], output_of(case, outputs)
    expected = {rule[:2]: rule for rule in mining.rules()}
    if expected and not output:
        return NOTHING_WRITTEN
    written, unread = read_rules(output)
    known = [rule for rule in written if rule.sides in expected]
    off = _off(mining, known, 1)
    as_ratios = bool(off) and not _off(mining, known, 100)
    if as_ratios:
        off = {}
    found = {rule.sides for rule in known}
    errors = [
        *_missing(mining, [rule for sides, rule in expected.items() if sides not in found]),
        *_extra(case, mining, [rule for rule in written if rule.sides not in expected]),
        *flaws("value", "지지도나 신뢰도가 틀린 규칙이 {n}개 있다.", [rule.line for rule in off], name),
    ]
    stray = flaws("unreadable", "규칙으로 읽을 수 없는 줄이 {n}개 있다.", unread, name)
    form = _form(written, name) + stray
    if as_ratios:
        form += flaws("ratio", "지지도와 신뢰도를 백분율이 아닌 비율로 썼다.", [rule.line for rule in known], name)
    right = len(found - {rule.sides for rule in off})
    metrics = {"rules": len(found), "exact": right, "expected": len(expected), "written": len(written)}
    if errors:
        metrics["wrong_numbers"] = sum({rule.sides: count for rule, count in off.items()}.values())
        summary = ""
        if right < len(expected):
            summary = f"참조 구현의 규칙 {len(expected):,}개 중 {right:,}개가 맞는다. "
        elif expected:
            summary = f"참조 구현의 규칙 {right:,}개는 모두 있지만, "
        return Verdict("wrong", summary + " ".join(e.text for e in errors), metrics, tuple(errors), tuple(form))
    summary = (
        f"규칙 {right:,}개의 지지도와 신뢰도가 모두 참조 구현과 일치한다." if right else "참조 구현처럼 규칙이 없다."
    )
    return Verdict("right", summary, metrics, format_flaws=tuple(form))


def _off(mining: Mining, rules: Sequence[WrittenRule], scale: int) -> dict[WrittenRule, int]:
    """Return the rules with a wrong number, and how many of their two numbers are wrong."""
    wrong = {
        rule: sum(
            abs(Fraction(text) * scale - exact) > ROUNDING
            for text, exact in zip((rule.support, rule.confidence), mining.measures(*rule.sides), strict=True)
        )
        for rule in rules
    }
    return {rule: count for rule, count in wrong.items() if count}


def _missing(mining: Mining, missing: Sequence[Rule]) -> list[Flaw]:
    lines = [Line(0, "\t".join(rule_fields(rule))) for rule in missing]
    if all(mining.counts[tuple(sorted(premise + conclusion))] == mining.least for premise, conclusion, *_ in missing):
        return flaws("at-threshold", "최소 지지도를 꼭 맞게 채우는 규칙 {n}개가 빠졌다.", lines)
    if all(len(conclusion) > 1 for _, conclusion, *_ in missing):
        return flaws("missing", "결론의 항목이 둘 이상인 규칙 {n}개가 빠졌다.", lines)
    return flaws("missing", "규칙 {n}개가 빠졌다.", lines)


def _extra(case: Case, mining: Mining, extra: Sequence[WrittenRule]) -> list[Flaw]:
    if not extra:
        return []
    transactions, lines = transactions_of(case), [rule.line for rule in extra]
    itemsets = {frozenset(rule.premise + rule.conclusion) for rule in extra}
    if all(sum(map(itemset.issubset, transactions)) == mining.least - 1 for itemset in itemsets):
        return flaws("below-threshold", "최소 지지도에 못 미치는 규칙 {n}개가 들어 있다.", lines, case.args[2])
    return flaws("extra", "나오면 안 되는 규칙 {n}개가 들어 있다.", lines, case.args[2])


def _form(written: Sequence[WrittenRule], name: str) -> list[Flaw]:
    firsts = {rule.sides: rule for rule in reversed(written)}
    repeated = [rule.line for rule in written if firsts[rule.sides] is not rule]
    split = [(rule.line, [field.strip() for field in rule.line.text.strip().split("\t")]) for rule in written]
    untabbed = [line for line, fields in split if len(fields) != 4]
    sets = [line for line, fields in split if len(fields) == 4 and not all(map(_SET.fullmatch, fields[:2]))]
    decimals = [rule.line for rule in written if not all(map(_TWO_DECIMALS.fullmatch, (rule.support, rule.confidence)))]
    return [
        *flaws("repeated", "같은 규칙을 다시 쓴 줄이 {n}개 있다.", repeated, name),
        *flaws("separator", "네 칸을 탭 하나로 구분하지 않은 줄이 {n}개 있다.", untabbed, name),
        *flaws("itemset", "항목 집합이 `{{1,2}}` 꼴이 아닌 줄이 {n}개 있다.", sets, name),
        *flaws("decimals", "수를 소수 둘째 자리까지 쓰지 않은 줄이 {n}개 있다.", decimals, name),
    ]


def distance(case: Case, first: Files, second: Files) -> float:
    """The share of rules that only one output has, or whose numbers differ by more than a rounding tie."""
    if first == second:
        return 0.0
    ours, theirs = ({rule.sides: rule for rule in read_rules(output_of(case, files))[0]} for files in (first, second))
    same = sum(
        abs(float(rule.support) - float(theirs[sides].support)) < 0.0101
        and abs(float(rule.confidence) - float(theirs[sides].confidence)) < 0.0101
        for sides, rule in ours.items()
        if sides in theirs
    )
    return 1 - same / len(ours | theirs) if ours or theirs else 0.0


def damage(case: Case, outputs: Files) -> list[Flaw]:
    (written, unread), name = read_rules(output_of(case, outputs)), case.args[2]
    if not written:
        return []
    impossible = [rule.line for rule in written if float(rule.support) > 100 or float(rule.confidence) > 100]
    broken = [line for line in unread if line.number > written[0].line.number and line.text.startswith("{")]
    return [
        *flaws("impossible", "지지도나 신뢰도가 100%를 넘는 줄이 {n}개 있다.", impossible, name),
        *flaws("cut-off", "중간에 끊긴 줄이 {n}개 있다.", broken, name),
    ]
