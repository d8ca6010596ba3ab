"""Transactions in, rules out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from reference_impls.apriori.algorithm import Itemset, Mining, Rule, mine
from reference_impls.common.errors import InputError
from reference_impls.common.lines import Line, bad_line, output_lines, read_lines, write_rows
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote

_ITEM = re.compile(r"-?[0-9]{1,18}")
_DECIMAL = r"[0-9]{1,20}(?:\.[0-9]{0,40})?|\.[0-9]{1,40}"
_WRAPPER = re.compile(r"\b(?:np|numpy)\.\w+\(([^()]*)\)|frozenset|set")
_SIDE = r"[\[({]++([^\[\](){}]*+)[\])}]++"
_VALUES = rf"({_DECIMAL})[%\s,]+({_DECIMAL})[%\s]*"
_BRACKETED = re.compile(rf"\s*{_SIDE}[\s,=>-]*{_SIDE}[\s,:]*{_VALUES}")
_BARE = re.compile(rf"([0-9, ]++)\t([0-9, ]++)\t{_VALUES}")


@dataclass(frozen=True)
class WrittenRule:
    line: Line
    premise: Itemset
    conclusion: Itemset
    support: str
    confidence: str

    @property
    def sides(self) -> tuple[Itemset, Itemset]:
        return self.premise, self.conclusion


def read_transactions(data: bytes, name: str) -> list[frozenset[int]]:
    transactions = []
    for line in read_lines(data, name):
        items = line.text.split()
        if not all(map(_ITEM.fullmatch, items)):
            raise bad_line(name, line, "한 줄은 탭으로 구분한 정수 항목 번호여야 한다.")
        transactions.append(frozenset(map(int, items)))
    if not transactions:
        raise InputError(f"{quote(name)} 파일에 거래가 하나도 없다.")
    return transactions


def read_support(text: str) -> Fraction:
    digits = text.removesuffix("%")
    if not re.fullmatch(_DECIMAL, digits) or not 0 < Fraction(digits) <= 100:
        raise InputError(f"최소 지지도는 0보다 크고 100 이하인 백분율이어야 한다: {quote(text)}")
    return Fraction(digits)


def transactions_of(case: Case) -> list[frozenset[int]]:
    return read_transactions(case.inputs[case.args[1]], case.args[1])


def output_of(case: Case, outputs: Files) -> bytes:
    return outputs.get(case.args[2], b"")


def mining_of(case: Case) -> Mining:
    support, name, _ = case.args
    return _mined(case.inputs[name], name, support)


@lru_cache(maxsize=8)
def _mined(data: bytes, name: str, support: str) -> Mining:
    return mine(read_transactions(data, name), read_support(support))


def rule_fields(rule: Rule) -> tuple[str, ...]:
    return braces(rule[0]), braces(rule[1]), *(f"{value // 100}.{value % 100:02}" for value in rule[2:])


def write_rules(mining: Mining) -> bytes:
    return write_rows(map(rule_fields, mining.rules()))


def braces(itemset: Itemset) -> str:
    return "{" + ",".join(map(str, itemset)) + "}"


def read_rule(line: Line) -> WrittenRule | None:
    """A rule in the handout's form, or in any form that printing a Python or Java collection gives."""
    text = _WRAPPER.sub(lambda match: match[1] or "", line.text)
    match = _BRACKETED.fullmatch(text) or _BARE.fullmatch(text)
    if not match:
        return None
    premise, conclusion = (tuple(sorted(map(int, _ITEM.findall(side)))) for side in match.group(1, 2))
    return WrittenRule(line, premise, conclusion, match[3], match[4])


@lru_cache(maxsize=64)
def read_rules(data: bytes) -> tuple[Sequence[WrittenRule], Sequence[Line]]:
    """The rules of an output, and its lines that are not rules."""
    read = [(line, read_rule(line)) for line in output_lines(data)]
    return [rule for _, rule in read if rule], [line for line, rule in read if not rule]
