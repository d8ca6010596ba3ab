"""What the report's cards and the appendix's both say of an issue: its badge, price, remedy and patch."""

from reports.layout.prose import opening, sentence, unsaid
from reports.record.model import Charge
from reports.student.issues import Issue, Review
from reports.student.words import place_of, points
from rules.finding import SEVERITY_NAMES, Finding, Fix

BASES = {"proven": "실행으로 확인", "read": "파일에서 확인", "suspected": "의심 단계"}
_FIXES = {
    "verified": ("검증한 수정", "적용하고 다시 실행해 확인했다."),
    "partial": ("일부만 고치는 수정", "이것만으로는 프로그램이 다 고쳐지지 않는다."),
    "harmful": ("권하지 않는 수정", "가장 간단한 수정은 적용해 보니 프로그램을 망가뜨렸다."),
    "no-effect": ("수정안", "적용해 실행했지만 결과에서 잴 수 있는 차이는 없었다."),
    "ineffective": ("권하지 않는 수정", "가장 간단한 수정은 적용해 보니 결과가 나아지지 않았다."),
    "not-run": ("수정안", "실행해서 확인하지는 않았다."),
}
_NOT_FOUND = "원인은 찾지 못했다."
# These rules report that the program fails, and not why.
_SYMPTOMS = {
    "wrong-result",
    "run-failure",
    "edge-wrong",
    "edge-crash",
    "weak-result",
    "baseline-collapse",
    "unseen-failure",
    "hidden-failure",
}


def badge_and_tone(review: Review, issue: Issue) -> tuple[str, str]:
    """Return the word before an issue's title, and the name of its colour."""
    if issue.lead.id in review.standing.dismissed:
        return "철회", "note"
    if issue.lead.basis == "suspected":
        return "의심", "note"
    return SEVERITY_NAMES[issue.lead.severity], issue.lead.severity


def price_of(review: Review, issue: Issue) -> str:
    """Return what the issue costs, or why it costs nothing. A review without grades has no prices."""
    charge = review.charges.get(issue.lead.id)
    if not review.audit.assignments:
        return ""
    if cost := review.cost(issue):
        is_held = any(a.id == issue.lead.assignment and a.score is None for a in review.audit.assignments)
        return f"감점 {points(cost)}, 등급 보류 중" if is_held else f"감점 {points(cost)}"
    kind = charge.kind if charge else None
    payer = review.standing.findings.get(charge.instead or "") if charge else None
    if kind == "same-cause" and payer and payer.assignment not in (None, issue.lead.assignment):
        return f"{payer.assignment}에서 한 번만 감점"
    if kind == "same-cause":
        return (charge and overlap_of(review, charge)) or "다른 지적에서 한 번만 감점"
    if kind == "maybe-same-cause":
        return "원인을 찾지 못한 실패와 같은 결함일 수 있어 그쪽에서만 감점"
    waiting = {one.id for a in review.audit.assignments for one in a.observations if one.verdict == "unknown"}
    if kind == "held" or (waiting.intersection(issue.lead.observed) and not any(review.decisions_on(issue))):
        return "조교가 정할 때까지 등급 보류"
    if kind == "proposed":
        return "조교가 확인하기 전에는 감점 없음"
    if kind in ("capped", "extra-capped"):
        return "상한에 닿아 추가 감점 없음"
    if issue.lead.reason and any(map(review.cost, review.of(issue.lead.assignment))):
        return "따로 감점하지 않음"  # the failure that it shares with another cause may be charged there
    return "" if issue.lead.severity in ("note", "strength") else "감점 없음"


def overlap_of(review: Review, charge: Charge) -> str:
    """Say why a static finding is free where it only shares a line or a topic with another fault that is charged."""
    own, payer = (review.standing.findings.get(name or "") for name in (charge.finding, charge.instead))
    if charge.kind != "same-cause" or not (own and payer) or (own.cause or own.id) == (payer.cause or payer.id):
        return ""
    observed = [one for a in review.audit.assignments if a.id == own.assignment for one in a.observations]
    static = [one for one in observed if one.kind == "code" and one.id in charge.observed]
    pairs = [(one, other) for one in static for other in observed if other.finding == payer.id]
    if any(set(one.lines) & set(other.lines) for one, other in pairs):
        return "같은 줄에 다른 지적이 있어 따로 감점하지 않음"
    if any(one.topic and one.topic == other.topic for one, other in pairs):
        return "같은 종류로 치는 다른 지적이 있어 따로 감점하지 않음"
    return ""


def is_symptom(finding: Finding) -> bool:
    """Say whether a finding reports a failure without naming its cause."""
    return finding.rule in _SYMPTOMS and not finding.reason


def detail_of(finding: Finding) -> str:
    """Return a finding's detail. Only its whole issue can tell whether a cause was found, so that is left out."""
    detail = finding.detail.removesuffix(_own_reason(finding))
    return "\n\n".join(unsaid(part, _NOT_FOUND) for part in detail.split("\n\n"))


def reason_of(finding: Finding) -> str:
    """Return why a finding's input goes wrong, and what was watched on it. What is said elsewhere is left out."""
    is_said = finding.reason.removesuffix(".") in f"{finding.title} {finding.detail}"
    return f"{_own_reason(finding) if is_said else finding.reason} {finding.watched}".strip()


def _own_reason(finding: Finding) -> str:
    """Return the end of a failure's detail that gives its reason. Without a label, it would read as advice."""
    has_one = finding.reason and finding.rule in _SYMPTOMS
    return "".join(finding.detail.partition(finding.reason)[1:]) if has_one else ""


def lacks_cause(review: Review, issue: Issue) -> bool:
    """Say whether an issue is a failure whose cause no experiment showed."""
    certain = filter(review.standing.certain, (issue.lead, *issue.linked))
    return is_symptom(issue.lead) and all(map(_names_no_cause, certain)) and not verified_in(issue)


def _names_no_cause(finding: Finding) -> bool:
    return is_symptom(finding) or finding.rule == "regression"  # which only tells when a failure began


def unpaid_causes(review: Review, issue: Issue) -> list[Finding]:
    """Return the diagnosed causes on the assignment's other cards that cost nothing by themselves."""
    others = (other for other in review.faults(issue.lead.assignment) if other is not issue and not review.cost(other))
    return [cure for other in others if (cure := cure_of(review, other)).reason and cure.scope != "extra"]


def _suspect(review: Review, issue: Issue) -> Finding | None:
    """Return a serious or charged fault on another card that may be what causes this failure."""
    others = (other for other in review.faults(issue.lead.assignment) if other is not issue)
    cures = (cure_of(review, other) for other in others if other.lead.severity != "minor" or review.cost(other))
    # A verified patch was tried on this failure too, or mends another function. A partial one met the edge inputs.
    tried = ("verified", "partial") if issue.lead.rule in ("edge-wrong", "edge-crash") else ("verified",)
    cures = (c for c in cures if not (c.rule == "located-fault" and c.fix and c.fix.status in tried))
    # A loop that never ends raises no error, so it is not behind a run that stopped at a line.
    hangs = any(a.id == issue.lead.assignment and a.status == "timed-out" for a in review.audit.assignments)
    cures = (c for c in cures if c.rule != "endless-loop" or hangs or not issue.lead.line)
    located = (c for c in cures if c.line and "extra" not in (c.scope, issue.lead.scope))
    faults = (c for c in located if not is_symptom(c) and review.rule(c).theme in ("correctness", "wiring"))
    return min(faults, key=lambda c: bool(c.fix and c.fix.status == "no-effect"), default=None)


def no_cause(review: Review, issue: Issue) -> str:
    """Say that a failure has no known cause, without claiming a search that was never made or denying another's."""
    if review.audit.settings.marks_only:
        return "원인은 아직 찾아보지 않았다."
    if suspect := _suspect(review, issue):
        return f"다른 지적({place_of(suspect)}) 때문인지는 가리지 못했으므로, 그쪽을 먼저 고치고 다시 본다."
    return _NOT_FOUND


def cure_of(review: Review, issue: Issue) -> Finding:
    """Return the first cause that is certain and has a remedy, since mending it mends the rest."""
    family = (finding for finding in (issue.lead, *issue.linked) if finding.remedy or review.rule(finding).remedy)
    certain = [finding for finding in family if review.standing.certain(finding)]
    causes = [finding for finding in certain if not _names_no_cause(finding)]
    return min(causes, key=lambda finding: len(review.standing.lineage(finding)), default=issue.lead)


def problem_of(review: Review, issue: Issue) -> str:
    """Say what is wrong: the cause if one is known, and else how it shows."""
    cure = cure_of(review, issue)
    return sentence(cure.reason or cure.title)


def action_of(review: Review, issue: Issue) -> str:
    """Return the first thing to do about an issue."""
    cure = cure_of(review, issue)
    if cure.holds:
        return "조교가 확인할 때까지 기다린다. 사정이 있으면 조교에게 알린다."
    if cure.reason and cure.id in review.series.taken:
        return "지적에 실린 패치를 적용하고 다시 실행한다."
    if lacks_cause(review, issue) and (suspect := _suspect(review, issue)):
        where = "같은 줄의 다른" if place_of(suspect) == place_of(issue.lead) else place_of(suspect)
        return f"{where} 지적을 먼저 고치고, 이 실패가 남는지 다시 실행해 본다."
    if lacks_cause(review, issue) and not cure.remedy and (example := cure.counterexample):
        what = "오류가 난 줄의 값이 어디서 왔는지" if example.error else "결과가 처음 어긋나는 곳을"
        return f"지적에 실린 입력으로 실패를 재현하고, {what} 찾는다."
    return opening(remedy_of(review, issue), 2) or "지적에 적힌 곳을 살펴본다."


def remedy_for(review: Review, finding: Finding) -> str:
    """Return a finding's advice. Advice that was tried and did not help is not given."""
    if finding.fix and finding.fix.status == "ineffective":
        return ""
    return finding.remedy or review.rule(finding).remedy


def remedy_of(review: Review, issue: Issue) -> str:
    """Return the advice that mends the whole issue."""
    return remedy_for(review, cure_of(review, issue))


def verified_in(issue: Issue) -> Finding | None:
    """Return the first of an issue's causes and symptoms whose patch was verified."""
    return next((f for f in (issue.lead, *issue.linked) if f.fix and f.fix.status == "verified"), None)


def commit_in(issue: Issue) -> str | None:
    """Return the commit that brought the issue, if that is known."""
    return next((finding.commit for finding in (issue.lead, *issue.linked) if finding.commit), None)


def fix_words(fix: Fix) -> tuple[str, str]:
    """Return a label for a patch, and what running it showed."""
    label, said = _FIXES[fix.status]
    if fix.effect and fix.status in ("verified", "no-effect"):
        return label, sentence(fix.effect)
    return label, f"{said} {sentence(fix.effect)}".strip()
