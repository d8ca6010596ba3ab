"""Marking scheme 2: a mark is worked out from the observations of the first pass and the TA's decisions.

No patch, cause or budgeted run is read here, unless a decision of the TA names it.
"""

from collections.abc import Iterator, Sequence

from reports.grading.deductions import capped, deductions
from reports.grading.points import FULL, Ledger, finding_hold, price, total
from reports.grading.results import by_cases, by_rubric, ceiling
from reports.grading.standing import FAULTS, Ruled, Standing, excuse, ruled
from reports.layout.prose import number
from reports.record.model import AssignmentResult, Audit, Charge, Rubric
from reports.record.overrides import said_about
from rules.observation import Observation

_UNDER_CASES = ("course", "hidden", "origin")  # all that counts where the mark is the points of the cases passed


def ledger(audit: Audit, assignment: AssignmentResult, standing: Standing) -> Ledger:
    """Return the lines of a program that was handed in."""
    rubric = assignment.rubric or audit.rubric
    if not assignment.observations:
        return Ledger([], is_held=True)
    now = ruled(audit, assignment.observations)
    lines = _lines(audit, assignment, standing, now)
    lines += _free_lines(assignment, standing, rubric, lines)
    if unknown := _unknown(rubric, now):
        if unknown.kind == "origin":
            return finding_hold(lines, unknown.reason)
        granted = _repair(audit, assignment, standing, now, FULL - total(lines))
        return Ledger([*lines, granted]) if granted else Ledger(lines, True, unknown.reason, unknown.remedy)
    granted = _repair(audit, assignment, standing, now, FULL - total(lines))
    return Ledger([*lines, granted] if granted and granted.points < 0 else lines)


def mended_score(audit: Audit, assignment: AssignmentResult, standing: Standing) -> float | None:
    """Return what the program earns under its verified patch, if it has one and all of that result is known."""
    mended = ruled(audit, assignment.repaired)
    if not assignment.repaired or _unknown(assignment.rubric or audit.rubric, mended):
        return None
    return round(FULL - total(_lines(audit, assignment, standing, mended)), 2)


def _unknown(rubric: Rubric, now: Ruled) -> Observation | None:
    """Return what the mark waits for. Nothing else matters once the result is known to be no work of the program's."""
    if _void(now):
        return None
    counting = (one for one in now.observations if rubric.marking == "rubric" or one.kind in _UNDER_CASES)
    return next((one for one in counting if one.verdict == "unknown"), None)


def _void(now: Ruled) -> Observation | None:
    return next((one for one in now.observations if one.kind == "origin" and one.failed and not one.share), None)


def _lines(audit: Audit, assignment: AssignmentResult, standing: Standing, now: Ruled) -> list[Charge]:
    rubric = assignment.rubric or audit.rubric
    # A rule's own price replaces what its finding about the result's origin would cost.
    own = [one for one in now.observations if one.kind == "origin" and one.failed and one.rule in rubric.rules]
    now = Ruled([one for one in now.observations if one not in own], now.priced, now.confirmed)
    results = by_cases(now.observations) if rubric.marking == "cases" else by_rubric(rubric, now.observations)
    if void := _void(now):
        points = max(FULL - rubric.no_algorithm_score, total(results))
        return [Charge(finding=void.finding, kind="no-algorithm", points=points, observed=[void.id])]
    lines = [Charge(finding=o.finding, kind="charged", points=rubric.rules[o.rule], observed=[o.id]) for o in own]
    lines += _priced_lines(assignment, rubric, now)
    if rubric.marking == "cases":
        return [*results, *capped(lines, FULL - total(results), "capped")]
    paid = total([line for line in results if line.kind != "level"])
    lines += deductions(rubric, now, paid, _earlier_code(audit, assignment))
    lines += _confirmed_lines(audit, assignment, standing, [*results, *lines])
    unasked = {one.id for one in assignment.observations if not one.asked}
    unasked |= {finding.id for finding in audit.findings if finding.scope == "extra" and not finding.observed}
    extras = [line for line in lines if (line.observed[0] if line.observed else line.finding) in unasked]
    lines = capped(lines, rubric.extras_cap, "extra-capped", extras)
    lowest = (rubric.attempt_score + rubric.no_algorithm_score) / 2  # so that a real attempt stays above a stub
    room = min(rubric.findings_cap, max(round(FULL - lowest - total(results), 2), 0))
    return [*results, *capped(lines, room, "capped")]


def _priced_lines(assignment: AssignmentResult, rubric: Rubric, now: Ruled) -> Iterator[Charge]:
    """Charge once for each decision that gave a severity. Under `cases`, it can only lessen what cases cost."""
    whole = sum(one.weight for one in assignment.observations if one.kind in ("course", "hidden"))
    for group in now.priced:
        points = price(rubric, group[0].severity, any(one.asked for one in group))
        if rubric.marking == "cases" and all(one.kind != "origin" for one in group):
            points = min(points, round(FULL * sum(one.weight for one in group if one.kind in _UNDER_CASES) / whole, 2))
        yield Charge(finding=group[0].finding, kind="charged", points=points, observed=[one.id for one in group])


def _earlier_code(audit: Audit, assignment: AssignmentResult) -> dict[tuple[str, ...], Observation]:
    """Return the static findings of the earlier assignments, by the code that they lie in."""
    found: dict[tuple[str, ...], Observation] = {}
    for other in audit.assignments:
        if other.id == assignment.id:
            break
        for one in other.observations:
            if one.kind == "code" and one.signature:
                found.setdefault(one.signature, one)
    return found


def _confirmed_lines(
    audit: Audit, assignment: AssignmentResult, standing: Standing, lines: Sequence[Charge]
) -> Iterator[Charge]:
    """Charge the proposed and suspected findings that the TA confirmed, once for each cause."""
    rubric = assignment.rubric or audit.rubric
    doubted = [f for f in audit.findings if f.assignment == assignment.id and (f.proposed or f.basis == "suspected")]
    found = [standing.findings[finding.id] for finding in doubted if not finding.observed]
    prices = {
        f.id: rubric.rules.get(f.rule, price(rubric, f.severity, f.scope != "extra"))
        for f in found
        if f.severity in FAULTS and not excuse(f, standing)
    }
    if not prices:  # as nearly always, which spares following every finding to its root
        return
    roots = {finding.id: standing.lineage(finding)[-1].id for finding in standing.findings.values()}
    payers = {roots[line.finding]: line.finding for line in lines if line.points and line.finding in roots}
    for name in sorted(prices, key=lambda name: -prices[name]):
        payer = payers.setdefault(roots[name], name)
        if payer == name:
            yield Charge(finding=name, kind="charged", points=prices[name])
        else:
            yield Charge(finding=name, kind="same-cause", instead=payer)


def _free_lines(
    assignment: AssignmentResult, standing: Standing, rubric: Rubric, lines: Sequence[Charge]
) -> list[Charge]:
    """Say why a fault has no line. Under `cases` nothing is proposed, since confirming it would cost nothing."""
    told = {line.finding for line in lines if line.points or line.finding not in standing.dismissed}
    faults = (f for f in standing.findings.values() if f.assignment == assignment.id and f.severity in FAULTS)
    excused = ((finding.id, excuse(finding, standing)) for finding in faults if finding.id not in told)
    return [
        Charge(finding=name, kind=kind)
        for name, kind in excused
        if kind and not (kind == "proposed" and rubric.marking == "cases")
    ]


def _repair(audit: Audit, assignment: AssignmentResult, standing: Standing, now: Ruled, score: float) -> Charge | None:
    """Return the line that leads from `score` to what the TA has granted for the verified patch."""
    rubric = assignment.rubric or audit.rubric
    said = [decision.repair for decision in said_about(audit, assignment.id)]
    is_granted = next((granted for granted in reversed(said) if granted is not None), False)
    earned = mended_score(audit, assignment, standing) if is_granted else None
    if earned is None:
        return None
    granted = min(max(earned - rubric.repair, 0), ceiling(rubric, now.observations) if rubric.cap_slips else FULL)
    note = f"검증한 수정을 적용한 프로그램은 {number(earned)}점이고, 조교가 {number(round(granted, 2))}점을 인정했다."
    return Charge(finding=None, kind="repair", points=round(score - granted, 2), note=note)
