"""What every Apriori keeps: no frequent itemset is lost on its way, and a rule's numbers are its own and exact.

A comparison with the minimum support is left to the variants, which tell what is wrong with it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

from reference_impls.apriori.algorithm import Mining
from reference_impls.apriori.files import (
    WrittenRule,
    braces,
    mining_of,
    output_of,
    read_rules,
    read_support,
    transactions_of,
)
from reference_impls.apriori.itemsets import Items, Itemsets
from reference_impls.common.history import Activation, Breach, History, Step, decisions, is_number
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote

_ENOUGH = 3  # distinct numbers, before a line is said to follow a pattern
_PRINTED = 0.0051  # how far a number moves when it is written with two decimals
_COARSE = 5  # how far a confidence moves, in points, if it and both its supports are rounded to whole percents
_LATE_ROUNDING = "계산과 비교에는 나눈 값을 그대로 쓰고, 반올림은 백분율로 바꿔 결과를 쓸 때에만 한다."


def breaches(case: Case, outputs: Files, history: History) -> Iterator[Breach]:
    if not outputs or not history.is_complete:
        return
    mining, transactions = mining_of(case), transactions_of(case)
    written, _ = read_rules(output_of(case, outputs))
    itemsets = Itemsets(history, transactions)
    frequent = {frozenset(itemset) for itemset in mining.counts if len(itemset) > 1}
    kept = {frozenset(rule.premise + rule.conclusion) for rule in written}
    if frequent - kept:
        yield from _lost(case, history, itemsets, frequent - kept, kept)
    yield from _one_sided(history, written)
    rules = [rule for rule in written if rule.premise and frozenset(rule.premise + rule.conclusion) in frequent]
    if rules and all(rule.conclusion and set(rule.premise).isdisjoint(rule.conclusion) for rule in rules):
        # A program that writes fractions has that flaw of format, and its numbers are read as it means them.
        scale = 100 if all(float(rule.confidence) <= 1 for rule in written) else 1
        columns = [[scale * float(text) for text in (rule.support, rule.confidence)] for rule in written]
        if all(_is_whole(support) for support, _ in columns):
            yield from _rounded_supports(history, itemsets, transactions)
        if len(rules) == len(written):
            yield from _wrong_columns(history, mining, rules, columns)


def _lost(case: Case, history: History, itemsets: Itemsets, lost: set[Items], kept: set[Items]) -> Iterator[Breach]:
    """Follow the smallest frequent itemset that has no rule. The larger ones may be lost for want of it."""
    mining = mining_of(case)
    itemset = min(lost, key=lambda items: (len(items), -mining.counts[tuple(sorted(items))], sorted(items)))
    count = mining.counts[tuple(sorted(itemset))]
    observed = f"{_shown(itemset)} 집합은 거래 {mining.total}건 중 {count}건에 들어 있어 빈발한데"
    percent = float(read_support(case.args[0]))
    limits = (percent, percent / 100, percent * mining.total / 100, mining.least, percent * mining.total // 100)

    def is_threshold(step: Step) -> bool:
        """Any number but a level's size may be a count or a limit, rightly or wrongly worked out."""
        sizes = range(len(itemset) - 2, len(itemset) + 2)
        return any(value not in sizes or value in limits for value in step.inputs if is_number(value))

    test = _dropping_test(history, itemsets, itemset, kept) or _dropping_filter(history, itemsets, itemset, kept)
    if test is None and (handing := _partial_handover(history, itemsets, itemset, kept)):
        yield Breach(
            "all-levels",
            handing,
            "빈발 집합 가운데 일부만 규칙을 만드는 곳으로 넘긴다.",
            f"{observed}, 여기서 넘기는 것에는 들어 있지 않아 그 규칙이 나오지 않는다.",
            "크기가 2 이상인 모든 단계의 빈발 집합에서 규칙을 만든다.",
        )
    elif test and not is_threshold(test) and (at := _blamed(test, itemsets, itemset, kept, mining)):
        yield Breach(
            "frequent-kept",
            at,
            "빈발한 집합을 지지도와 상관없는 이유로 버린다.",
            f"{observed}, 여기서 버려져 그 규칙이 나오지 않는다.",
            "집합은 지지도가 모자라거나 빈발하지 않은 부분집합이 있을 때에만 버린다. "
            "집합을 찾거나 비교할 때는 순서에 좌우되지 않게 `frozenset`이나 정렬한 튜플로 맞춘다.",
        )
    elif test is None and count > mining.least and (maker := _maker_without(history, itemsets, itemset)):
        yield Breach(
            "frequent-made",
            maker,
            "빈발한 집합이 후보로 만들어지지 않는다.",
            f"{observed}, 크기가 같은 후보를 만드는 동안 한 번도 나오지 않는다.",
            "크기가 하나 작은 빈발 집합 둘의 합집합 가운데 크기가 맞는 것을 빠짐없이 후보로 삼는다.",
        )


def _dropping_test(history: History, itemsets: Itemsets, lost: Items, kept: set[Items]) -> Step | None:
    """Return the last test on the lost itemset, if it went a way that it went for no itemset that was kept."""
    own = [step for step in history.steps if itemsets.current.get(step) == lost and step.decision is not None]
    # A test of a flag, or of a function's verdict, only repeats a decision that was made before it.
    own = [step for step in own if not any(isinstance(value, bool) for value in step.inputs)]
    if not own:
        return None
    usual = decisions(step for step in history.steps if itemsets.current.get(step) in kept)
    last = [step for step in own if step.place == own[-1].place]
    if last[0].place not in usual:
        return None
    return next((step for step in last if step.decision not in usual[step.place]), None)


def _dropping_filter(history: History, itemsets: Itemsets, lost: Items, kept: set[Items]) -> Step | None:
    """Return a comprehension that takes a collection with the lost itemset, and keeps a part without it."""
    of_its_size = {items for items in kept if len(items) == len(lost)}
    for step in (step for step in history.steps if step.filters):
        made = [itemsets.held(value) for value in step.writes.values() if not itemsets.single(value)]
        is_part = any(of_its_size <= part <= held - {lost} for held in _sources(step, itemsets, lost) for part in made)
        if is_part and (of_its_size or () in step.writes.values()):
            return step
    return None


def _partial_handover(history: History, itemsets: Itemsets, lost: Items, kept: set[Items]) -> Step | None:
    """Return the last call that is given just the itemsets of the output, out of a collection with the lost one."""
    for step in (step for step in reversed(history.steps) if step.calls):
        arguments = (value for call in step.calls for value in call.arguments.values())
        given = [itemsets.held(value) for value in arguments if not itemsets.single(value)]
        is_whole = any(lost in held for held in given)
        if kept and kept in given and not is_whole and any(kept < held for held in _sources(step, itemsets, lost)):
            return step
    return None


def _sources(step: Step, itemsets: Itemsets, lost: Items) -> list[frozenset[Items]]:
    """Return the itemsets of each collection that a step reads and that has the lost one."""
    read = map(itemsets.held, itemsets.values(step.activation, list(step.reads.items())))
    return [held for held in read if lost in held and len(held) > 1]


def _blamed(test: Step, itemsets: Itemsets, lost: Items, kept: set[Items], mining: Mining) -> Step | None:
    """A test that looks subsets up is to blame only if it has them all, or a list of none but infrequent itemsets.

    If the one that it looks for is there in another order, the line that made it so is. Otherwise the test must
    have let another itemset of this size pass, or it may be the list that is the wrong one.
    """
    subsets = {lost - {item} for item in lost}
    collections = [value for value in test.reads.values() if not itemsets.single(value) and itemsets.held(value)]
    tables = [held for held in map(itemsets.held, collections) if lost not in held or subsets <= held]
    frequent = set(map(frozenset, mining.counts))
    if not tables or not all(subsets <= held or frequent.isdisjoint(held) for held in tables):
        return None
    for name, value in test.reads.items():
        if itemsets.single(value) in subsets and isinstance(value, tuple):
            stored = [each for c in collections if isinstance(c, (tuple, dict)) for each in c]
            is_in_order = list(value) == sorted(value, key=str if isinstance(value[0], str) else int)
            if value not in stored and not is_in_order:
                return test.writer(name) or test
    return test if any(len(items) == len(lost) for items in kept) else None


def _maker_without(history: History, itemsets: Itemsets, lost: Items) -> Step | Activation | None:
    """Return what makes the candidates of the lost itemset's size out of all its subsets, if the run never held it.

    That is a line if one statement makes them all, and otherwise the function that collects them.
    """
    subsets, first = {lost - {item} for item in lost}, None
    for step in history.steps:
        for value in itemsets.values(step.activation, list(step.writes.items())):
            if lost in itemsets.held(value):
                return None
            if first is None and not itemsets.single(value) and len(lost) in map(len, itemsets.held(value)):
                first = step
    if first is None:
        return None

    def has_subsets(activation: Activation, variables: Mapping[str, object]) -> bool:
        return any(subsets <= itemsets.held(value) for value in itemsets.values(activation, list(variables.items())))

    if first.kind == "other" and not first.calls and has_subsets(first.activation, first.reads):
        return first
    return first.activation if has_subsets(first.activation, first.activation.arguments) else None


def _one_sided(history: History, written: Sequence[WrittenRule]) -> Iterator[Breach]:
    """Find the line that writes the rules with an empty side. One that writes proper rules too only hands them on."""
    is_proper = {rule.line.text.strip(): bool(rule.premise and rule.conclusion) for rule in written}
    texts = ((step, value.strip()) for step in history.steps for value in step.inputs if isinstance(value, str))
    handled = [(step, text) for step, text in texts if text in is_proper]
    of_proper = {step.place for step, text in handled if is_proper[text]}
    for step, text in reversed(handled):
        if of_proper and step.place not in of_proper:
            yield Breach(
                "both-sides",
                step,
                "조건이나 결론이 빈 규칙을 쓴다.",
                f"여기서 {quote(text)} 줄을 쓴다.",
                "항목이 둘 이상인 빈발 집합을, 비어 있지 않은 두 쪽으로 나눈 것만 규칙으로 쓴다.",
            )
            return


def _rounded_supports(history: History, itemsets: Itemsets, transactions: Sequence[Items]) -> Iterator[Breach]:
    """Find the first line that gives each itemset its support in whole percents."""
    for series in history.series.values():
        pairs = [(itemsets.current.get(step), number) for step, number in series]
        shares = {items: sum(map(items.issubset, transactions)) / len(transactions) for items, _ in set(pairs) if items}
        for scale, digits in ((1, 2), (100, 0)):
            exact = [(items, number, scale * shares[items]) for items, number in pairs if items]
            off = {number: (items, share) for items, number, share in exact if not math.isclose(number, share)}
            if len(off) >= _ENOUGH and all(number == round(share, digits) for _, number, share in exact):
                number, (items, share) = next(iter(off.items()))
                observed = f"{_shown(items)} 집합의 지지도는 {share:.4f}인데 여기서 얻는 값은 {number:g}이다."
                yield Breach(
                    "exact-support", series[0][0], "지지도를 정수 백분율로 반올림한다.", observed, _LATE_ROUNDING
                )
                return


def _wrong_columns(
    history: History, mining: Mining, rules: Sequence[WrittenRule], columns: Sequence[Sequence[float]]
) -> Iterator[Breach]:
    """Find the lines that make a column of the output, where that column follows a known mistake."""
    supports, confidences = ([row[column] for row in columns] for column in (0, 1))
    exact = [[float(number) for number in mining.measures(*rule.sides)] for rule in rules]
    of_premises = [100 * mining.counts[rule.premise] / mining.total for rule in rules]
    wrong = [index for index, (support, _) in enumerate(exact) if abs(supports[index] - support) > 1]
    if wrong and all(abs(ours - theirs) <= 0.5 for ours, theirs in zip(of_premises, supports, strict=True)):
        makers = _makers(history, supports)
        # A variable that a second line reads may be the premise's support by right, for the confidence.
        if len(makers) == 1 and len(_readers(*makers[0])) == 1:
            yield Breach(
                "rule-support",
                makers[0][0],
                "규칙의 지지도 자리에 조건 쪽만의 지지도를 쓴다.",
                _column_error(rules[wrong[0]], "지지도", exact[wrong[0]][0], supports[wrong[0]]),
                "조건과 결론을 합친 집합의 지지도를 쓴다.",
            )
    wrong = [index for index, (_, confidence) in enumerate(exact) if abs(confidences[index] - confidence) > _PRINTED]
    is_near = all(
        abs(written - confidence) <= _COARSE for written, (_, confidence) in zip(confidences, exact, strict=True)
    )
    if len(wrong) >= _ENOUGH and is_near and all(map(_is_whole, confidences)):
        for step, _ in _makers(history, confidences)[:1]:
            # A larger difference may come from supports that were rounded on another line.
            nearest = min(wrong, key=lambda index: abs(confidences[index] - exact[index][1]))
            observed = _column_error(rules[nearest], "신뢰도", exact[nearest][1], confidences[nearest])
            yield Breach("exact-confidence", step, "신뢰도를 정수 백분율까지만 남긴다.", observed, _LATE_ROUNDING)


def _makers(history: History, column: Sequence[float]) -> list[tuple[Step, str]]:
    """Return each line and variable whose numbers, one for each rule, are those of a column. The earliest is first."""
    found = []
    for (_, name), series in history.series.items():
        numbers = sorted(number for _, number in series)
        if len(numbers) == len(column) and len(set(column)) >= _ENOUGH:
            pairs = list(zip(numbers, sorted(column), strict=True))
            if any(all(abs(scale * ours - theirs) <= _PRINTED for ours, theirs in pairs) for scale in (1, 100)):
                found.append((series[0][0], name))
    return found


def _readers(writer: Step, name: str) -> set[int]:
    return {step.line for step in writer.activation.steps if name in step.reads}


def _column_error(rule: WrittenRule, quantity: str, exact: float, written: float) -> str:
    sides = quote(f"{braces(rule.premise)} → {braces(rule.conclusion)}")
    return f"{sides} 규칙의 {quantity}는 {exact:.2f}%인데 여기서 얻는 값은 {written:g}%이다."


def _is_whole(number: float) -> bool:
    return math.isclose(number, round(number))


def _shown(items: Items) -> str:
    return quote(braces(tuple(sorted(items))))
