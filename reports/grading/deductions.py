"""The parts of a mark besides the result: robustness, method, and code and documents."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from reports.grading.points import price, shared, total
from reports.grading.standing import Ruled
from reports.record.model import Charge, ChargeKind, Rubric
from rules.observation import CASES, Observation

_BY_SEVERITY = ("method", "time", "form", "repeat")
_DOUBLINGS = 4  # of the usual time, at which slowness costs its whole price


def deductions(rubric: Rubric, now: Ruled, paid: float, earlier: Mapping[tuple[str, ...], Observation]) -> list[Charge]:
    """Return the lines before the caps. The failed cases have `paid` so much, and `earlier` are other assignments'."""
    failed = [one for one in now.observations if one.failed]
    lines = _robustness(rubric, now.observations, paid)
    lines += [_line([one], "charged", _price(rubric, one)) for one in failed if one.kind in _BY_SEVERITY]
    # A failure that the TA has priced is still the one that a static finding shows again.
    charged = [*(one for one in failed if one.kind not in ("code", "effect")), *(o for g in now.priced for o in g)]
    return _without_repeats(rubric, [*lines, *_code(rubric, now, charged, earlier)], failed)


def capped(
    lines: Sequence[Charge], cap: float, kind: ChargeKind, among: Collection[Charge] | None = None
) -> list[Charge]:
    """Shrink the lines, or those `among` them, in proportion until they cost `cap` together."""
    bound = [index for index, line in enumerate(lines) if line.points and (among is None or line in among)]
    if total([lines[index] for index in bound]) <= cap:
        return list(lines)
    shares = dict(zip(bound, shared(cap, [lines[index].points for index in bound]), strict=True))
    return [
        line.model_copy(update={"points": shares[index], "kind": kind}) if index in shares else line
        for index, line in enumerate(lines)
    ]


def _robustness(rubric: Rubric, observations: Sequence[Observation], paid: float) -> list[Charge]:
    """A kind that is like a failed case costs only what the cases have not paid, so failing more never earns more."""
    kinds: dict[str, list[Observation]] = defaultdict(list)
    for one in sorted(observations, key=lambda one: not one.asked):
        if one.failed and one.kind in ("probe", "batch"):
            kinds[one.topic or one.id].append(one)
    # A case that the TA has lifted keeps its signature, and the kinds that are like it go free with it.
    cases = sorted((one for one in observations if one.kind in CASES), key=lambda one: not one.failed)
    lines, own, alike = [], [], []
    for kind in kinds.values():
        same = _same_failure(kind, cases)
        if same and not (same.failed and kind[0].asked and kind[0].rule not in rubric.rules):
            lines.append(_line(kind, "same-cause", instead=same))
        elif same:
            alike.append(kind)
        elif kind[0].asked and kind[0].rule not in rubric.rules:
            own.append(kind)
        else:
            lines.append(_line(kind, "charged", rubric.rules.get(kind[0].rule, price(rubric, "minor", asked=False))))
    for group, credit in ((own, 0), (alike, paid)):
        # The first kind costs `major`, and each further one half of that.
        points = round(max(min(rubric.major * (len(group) + 1) / 2, rubric.robustness_cap) - credit, 0), 2)
        for kind, share in zip(group, shared(points, [1] * len(group)), strict=True):
            same = None if share else _same_failure(kind, cases)
            lines.append(_line(kind, "same-cause" if same else "charged", share, same))
    return lines


def _same_failure(group: Sequence[Observation], cases: Sequence[Observation]) -> Observation | None:
    return next((case for case in cases if any(one.fails_like(case) for one in group)), None)


def _code(
    rubric: Rubric, now: Ruled, charged: list[Observation], earlier: Mapping[tuple[str, ...], Observation]
) -> list[Charge]:
    """A static finding costs more than `minor` only if a run showed its effect, and nothing if that is charged."""
    effects = {one.case: one for one in now.observations if one.kind == "effect"}
    static = [one for one in now.observations if one.kind == "code" and one.failed]
    lines = []
    for one in sorted(static, key=lambda one: (-_price(rubric, one), one.id)):
        effect, is_confirmed = effects.get(one.case), one.id in now.confirmed
        if effect and not effect.failed and not is_confirmed:
            continue
        same = earlier.get(one.signature) or next((other for other in charged if _shows(other, one, effect)), None)
        if same:
            lines.append(_line([one], "same-cause", instead=same))
            continue
        points = _price(rubric, one)
        if not (effect or is_confirmed or one.rule in rubric.rules):
            points = min(points, price(rubric, "minor", one.asked))
        lines.append(_line([one], "charged", points))
        charged = [*charged, one]
    return lines


def _shows(charged: Observation, static: Observation, effect: Observation | None) -> bool:
    """Say whether a charged failure is a static finding's own fault, as the first pass found.

    Records from before `shown_by` keep their marks. Only their static findings have lines or a topic.
    """
    if charged.id in static.shown_by or (effect and charged.id in effect.cures):
        return True
    is_on_topic = bool(static.topic) and static.topic == charged.topic and charged.kind != "code"
    return is_on_topic or not set(static.lines).isdisjoint(charged.lines)


def _price(rubric: Rubric, one: Observation) -> float:
    if one.seconds and one.usual_seconds:
        part = min(max(math.log2(one.seconds / one.usual_seconds), 0) / _DOUBLINGS, 1)
        return round(rubric.rules.get(one.rule, rubric.major) * part)
    return rubric.rules.get(one.rule, price(rubric, one.severity, one.asked))


def _without_repeats(rubric: Rubric, lines: Sequence[Charge], failed: Sequence[Observation]) -> list[Charge]:
    """Charge only the first few findings of one rule. Kinds of failure that the handout covers have their own cap."""
    rules = {one.id: one.rule for one in failed if not (one.kind in ("probe", "batch") and one.asked)}
    seen, kept = Counter[str](), []
    for line in lines:
        rule = rules.get(line.observed[0], "") if line.points else ""
        seen[rule] += 1
        is_repeat = bool(rule) and seen[rule] > rubric.repeats
        kept.append(line.model_copy(update={"points": 0.0, "kind": "repeat"}) if is_repeat else line)
    return kept


def _line(
    group: Sequence[Observation], kind: ChargeKind, points: float = 0, instead: Observation | None = None
) -> Charge:
    ids, payer = [one.id for one in group], instead.finding if instead else None
    return Charge(finding=group[0].finding, kind=kind, points=points, instead=payer, observed=ids)
