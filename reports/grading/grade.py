"""From findings to points and grades. It reads only the record, so grading again changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from reports.grading.adjustments import adjusted
from reports.grading.results_rubric import FULL as FULL
from reports.grading.results_rubric import Results
from reports.grading.standing import FAULTS, Standing, standing
from reports.record.model import AssignmentResult, Audit, Charge, ChargeKind, Rubric
from reports.record.overrides import Overrides, decide
from rules.finding import Finding

_GRADED = ("ran", "ran-adapted", "failed")
_HOLD_REMEDY = "조교가 그 지적을 확정하거나, 취소하거나, 심각도를 정하면 등급이 나온다."


def grade(audit: Audit, overrides: Overrides | None = None) -> Audit:
    """The audit with its ledger, scores and grades. Without `overrides`, the decisions in the record stay."""
    audit = audit.model_copy(update={"decisions": decide(audit, overrides)})
    now = standing(audit)
    payers = _payers(audit, now)
    assignments = [_graded(audit, assignment, now, payers) for assignment in audit.assignments]
    counted = [assignment for assignment in assignments if was_set(assignment)]
    scored = [(assignment.score, assignment.weight) for assignment in counted if assignment.score is not None]
    total = None
    if scored and len(scored) == len(counted):
        total = round(sum(score * weight for score, weight in scored) / sum(weight for _, weight in scored), 2)
    return audit.model_copy(update={"assignments": assignments, "score": total, "grade": letter(audit.rubric, total)})


def letter(rubric: Rubric, score: float | None) -> str | None:
    """The grade of a score."""
    if score is None:
        return None
    return max((least, name) for name, least in rubric.grades.items() if least <= score)[1]


def was_set(assignment: AssignmentResult) -> bool:
    """Whether it counts towards the total."""
    return not (assignment.optional and assignment.status == "absent" and assignment.score is None)


def is_wrong(assignment: AssignmentResult) -> bool:
    """Whether a required case did not come out right, or the result is charged as if one had not."""
    return _has_wrong_case(assignment) or any(c.kind in ("result", "no-algorithm") for c in assignment.charges)


def _has_wrong_case(assignment: AssignmentResult) -> bool:
    """Whether a required case failed, came out wrong or was no better than the trivial baseline."""
    bad = ("wrong", "collapsed", "missing")
    cases = [case for case in assignment.cases if case.required and case.status in _GRADED]
    return assignment.status == "failed" or any(case.status == "failed" or case.quality in bad for case in cases)


def _graded(audit: Audit, assignment: AssignmentResult, now: Standing, payers: Mapping[str, str]) -> AssignmentResult:
    charges, score = _program_score(audit, assignment, now, payers)
    chosen = [d.override.score for d in audit.decisions if d.override.assignment == assignment.id]
    if (fixed := next((value for value in reversed(chosen) if value is not None), None)) is not None:
        rest = round(FULL - sum(charge.points for charge in charges) - fixed, 2)
        charges, score = [*charges, Charge(finding=None, kind="override", points=rest)], fixed
    words = _hold_words(audit, assignment, now, held=score is None)
    further, score = adjusted(audit, assignment, score)
    graded = {"charges": [*charges, *further], "score": score, "grade": letter(audit.rubric, score)}
    return assignment.model_copy(update=graded | words)


def _program_score(
    audit: Audit, assignment: AssignmentResult, now: Standing, payers: Mapping[str, str]
) -> tuple[list[Charge], float | None]:
    """Return the program's own ledger lines and its score, which is None while the grade is held."""
    rubric = audit.rubric
    if assignment.status == "absent" and assignment.optional:
        return [], None
    if assignment.status == "absent":
        return [Charge(finding=None, kind="absent", points=FULL - rubric.absent_score)], rubric.absent_score
    charges = list(_charges(rubric, assignment, now, payers))
    if assignment.status not in _GRADED or _unexplained(audit, assignment) or _holding(assignment, now):
        return charges, None
    return charges, round(FULL - sum(charge.points for charge in charges), 2)


def _holding(assignment: AssignmentResult, now: Standing) -> list[Finding]:
    own = (finding for finding in now.findings.values() if finding.assignment == assignment.id)
    return [finding for finding in own if finding.holds and finding.id not in now.dismissed]


def _hold_words(audit: Audit, assignment: AssignmentResult, now: Standing, held: bool) -> dict[str, str]:
    """Say why a finding holds the grade of a program that ran, and stop saying so once the TA has decided."""
    if assignment.status not in _GRADED or not any(f.holds and f.assignment == assignment.id for f in audit.findings):
        return {}
    if held and (holding := _holding(assignment, now)):
        return {"reason": f"조교가 확인할 지적이 있어 등급을 보류한다. {holding[0].title}", "remedy": _HOLD_REMEDY}
    return {"reason": "", "remedy": ""}


def _unexplained(audit: Audit, assignment: AssignmentResult) -> bool:
    """A wrong result that no finding answers for is our failure: it earns neither a pass nor a charge."""
    findings = (finding for finding in audit.findings if finding.assignment == assignment.id)
    return _has_wrong_case(assignment) and not any(
        f.scope == "result" and f.severity in FAULTS and f.basis != "suspected" and not f.proposed for f in findings
    )


def _excuse(finding: Finding, now: Standing) -> ChargeKind | None:
    if finding.id in now.dismissed:
        return "dismissed"
    if finding.holds:
        return "held"
    if finding.basis == "suspected":
        return "suspected"
    if finding.scope == "hygiene":
        return "hygiene"
    return "proposed" if finding.proposed else None


def _price(rubric: Rubric, finding: Finding) -> float:
    minor = min(rubric.minor, rubric.minor_extra) if finding.scope == "extra" else rubric.minor
    by_severity = {"critical": rubric.critical, "major": rubric.major, "minor": minor}
    return rubric.rules.get(finding.rule, by_severity[finding.severity])


def _payers(audit: Audit, now: Standing) -> dict[str, str]:
    """For each chargeable finding, the one that pays for its cause: the dearest where the cause first appeared."""
    order = {a.id: index for index, a in enumerate(audit.assignments) if a.status != "absent"}
    families: dict[str, list[Finding]] = defaultdict(list)
    for finding in now.findings.values():
        if finding.severity in FAULTS and finding.assignment in order and not _excuse(finding, now):
            families[now.lineage(finding)[-1].id].append(finding)
    payers: dict[str, str] = {}
    for family in families.values():
        home = min(family, key=lambda f: (len(now.lineage(f)), order[f.assignment or ""])).assignment
        payer = min(
            (finding for finding in family if finding.assignment == home),
            key=lambda f: (f.scope != "result", -_price(audit.rubric, f), len(now.lineage(f)), f.id),
        )
        payers |= {finding.id: payer.id for finding in family}
    return payers


def _charges(
    rubric: Rubric, assignment: AssignmentResult, now: Standing, payers: Mapping[str, str]
) -> Iterator[Charge]:
    faults = [f for f in now.findings.values() if f.assignment == assignment.id and f.severity in FAULTS]
    faults.sort(key=lambda f: (-_price(rubric, f), f.scope == "extra", f.path or "", f.line or 0, f.id))
    live = [finding for finding in faults if finding.id in payers]
    results = Results(rubric, assignment, now, live, partial(_price, rubric)).charges()
    yield from results
    settled = {charge.finding for charge in results}
    doubted = [finding for finding in live if finding.id not in settled and finding.charged_with in payers]
    yield from (Charge(finding=f.id, kind="maybe-same-cause", instead=payers[f.charged_with or ""]) for f in doubted)
    others = [finding for finding in live if finding.id not in settled and finding not in doubted]
    floor = rubric.no_algorithm_score if assignment.achievement else 0
    room = min(rubric.findings_cap, max(round(FULL - floor - sum(charge.points for charge in results), 2), 0))
    yield from _within_caps(rubric, [f for f in others if payers[f.id] == f.id], room)
    yield from (Charge(finding=f.id, kind="same-cause", instead=payers[f.id]) for f in others if payers[f.id] != f.id)
    yield from (Charge(finding=finding.id, kind=excuse) for finding in faults if (excuse := _excuse(finding, now)))


def _within_caps(rubric: Rubric, findings: Sequence[Finding], room: float) -> Iterator[Charge]:
    extras_room, seen = rubric.extras_cap, Counter[str]()
    for finding in findings:
        seen[finding.rule] += 1
        if seen[finding.rule] > rubric.repeats:
            yield Charge(finding=finding.id, kind="repeat")
            continue
        price, extra = _price(rubric, finding), finding.scope == "extra"
        points = round(min(price, room, extras_room if extra else room), 2)
        kind: ChargeKind = "charged" if points >= round(price, 2) else "extra-capped" if points < room else "capped"
        yield Charge(finding=finding.id, kind=kind, points=points)
        room = round(room - points, 2)
        if extra:
            extras_room = round(extras_room - points, 2)
