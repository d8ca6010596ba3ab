"""What the report's cards and the appendix's both say of an issue: its badge, price, remedy and patch."""

from reports.layout.blocks import Paragraph
from reports.layout.prose import sentence, unsaid
from reports.record.model import ChargeKind
from reports.student.issues import CRASHES, KEPT_FROM_STUDENTS, SYMPTOMS, Issue, Review
from reports.student.words import place_of, points
from rules.finding import SEVERITY_NAMES, Finding, Fix

_BASES = {"proven": "실행으로 확인", "read": "파일에서 확인", "suspected": "의심 단계"}
_FIXES = {
    "verified": ("검증한 수정", "적용하고 다시 실행해 확인했다."),
    "partial": ("일부만 고치는 수정", "이것만으로는 프로그램이 다 고쳐지지 않는다."),
    "harmful": ("권하지 않는 수정", "가장 간단한 수정은 적용해 보니 프로그램을 망가뜨렸다."),
    "no-effect": ("수정안", "적용해 실행했지만 결과에서 잴 수 있는 차이는 없었다."),
    "ineffective": ("권하지 않는 수정", "가장 간단한 수정은 적용해 보니 결과가 나아지지 않았다."),
    "not-run": ("수정안", "실행해서 확인하지는 않았다."),
}
_WHY_FREE: dict[ChargeKind, str] = {
    "same-cause": "다른 지적과 겹쳐 따로 감점하지 않음",
    "maybe-same-cause": "원인을 찾지 못한 실패와 같은 결함일 수 있어 그쪽에서만 감점",
    "held": "조교가 정할 때까지 등급 보류",
    "proposed": "조교가 확인하기 전에는 감점 없음",
    "capped": "상한에 닿아 추가 감점 없음",
    "extra-capped": "상한에 닿아 추가 감점 없음",
}
_NOT_FOUND = "원인은 찾지 못했다."


def badge_and_tone(review: Review, issue: Issue) -> tuple[str, str]:
    """Return the word before an issue's title, and the name of its colour."""
    if issue.lead.id in review.standing.dismissed:
        return "철회", "note"
    if issue.lead.basis == "suspected":
        return "의심", "note"
    return SEVERITY_NAMES[issue.lead.severity], issue.lead.severity


def tags_of(review: Review, issue: Issue) -> list[str]:
    """Return an issue's place, what it rests on, and its price. A run may have shown what was first only read."""
    lead = issue.lead
    was_run = lead.basis == "read" and (review.fix_mattered(lead) or symptom_of(review, issue))
    return list(filter(None, [place_of(lead), _BASES["proven" if was_run else lead.basis], price_of(review, issue)]))


def price_of(review: Review, issue: Issue) -> str:
    """Return what the issue costs, or why it costs nothing. A review without grades has no prices."""
    lead, charge = issue.lead, review.charges.get(issue.lead.id)
    if not review.audit.assignments:
        return ""
    if cost := review.cost(issue):
        return f"감점 {points(cost)}, 등급 보류 중" if lead.assignment in review.held else f"감점 {points(cost)}"
    payer = review.standing.findings.get(charge.instead or "") if charge else None
    if payer and payer.assignment not in (None, lead.assignment):
        return f"{payer.assignment}에서 한 번만 감점"
    if review.is_unfinished(issue) and not any(review.decisions_on(issue)):
        return _WHY_FREE["held"]
    if any(lead in further_causes(review, other) for other in review.faults(lead.assignment) if review.cost(other)):
        return "감점은 다른 지적과 합쳐 계산"
    if charge and charge.kind in _WHY_FREE:
        return _WHY_FREE[charge.kind]
    if lead.reason and any(map(review.cost, review.of(lead.assignment))):
        return "따로 감점하지 않음"  # the failure that it shares with another cause may be charged there
    if lead.severity in ("note", "strength"):
        return ""
    return "아직 채점하지 않음" if lead.assignment in review.held and not charge else "감점 없음"


def symptom_of(review: Review, issue: Issue) -> Finding | None:
    """Return the failure by which an issue shows. Every sentence that names one asks here."""
    failures = (f for f in (issue.lead, *issue.linked) if f.rule in SYMPTOMS and review.standing.certain(f))
    return min(failures, key=lambda failure: failure.proposed, default=None)


def is_symptom(finding: Finding) -> bool:
    """Say whether a finding reports a failure without naming its cause."""
    return finding.rule in SYMPTOMS and not finding.reason


def detail_of(finding: Finding) -> str:
    """Return a finding's detail. Only its whole issue can tell whether a cause was found, so that is left out."""
    detail = finding.detail.removesuffix(_own_reason(finding))
    return "\n\n".join(unsaid(part, _NOT_FOUND) for part in detail.split("\n\n"))


def reason_of(finding: Finding) -> str:
    """Return why a finding's input goes wrong, and what was watched on it. What is said elsewhere is left out."""
    is_said = finding.reason.removesuffix(".") in f"{finding.title} {finding.detail}"
    return f"{_own_reason(finding) if is_said else finding.reason} {finding.watched}".strip()


def reason_paragraphs(finding: Finding) -> list[Paragraph]:
    """Return the reason under its label. Where the title has given the cause, what is left is only its evidence."""
    text = reason_of(finding)
    return [Paragraph(text, "원인" if finding.reason and finding.reason in text else "확인한 것")] if text else []


def _own_reason(finding: Finding) -> str:
    """Return the end of a failure's detail that gives its reason. Without a label, it would read as advice."""
    has_one = finding.reason and finding.rule in SYMPTOMS
    return "".join(finding.detail.partition(finding.reason)[1:]) if has_one else ""


def lacks_cause(review: Review, issue: Issue) -> bool:
    """Say whether an issue is a failure whose cause no experiment showed."""
    certain = filter(review.standing.certain, (issue.lead, *issue.linked))
    return is_symptom(issue.lead) and all(map(_names_no_cause, certain)) and not issue.verified


def _names_no_cause(finding: Finding) -> bool:
    return is_symptom(finding) or finding.rule == "regression"  # which only tells when a failure began


def is_only_grouped(review: Review, issue: Issue, finding: Finding) -> bool:
    """Say whether a finding stands on a card without a run that ties it to that card's cause.

    Of several causes, only a verified patch shows which one a failure comes from. Secret and optional cases are run
    only under the whole of that patch.
    """
    is_untraced = finding.rule in KEPT_FROM_STUDENTS or (finding.proposed and is_symptom(finding))
    return is_untraced or lacks_cause(review, issue) or bool(further_causes(review, issue) and not issue.verified)


def further_causes(review: Review, issue: Issue) -> list[Finding]:
    """Return the causes on other cards that a wrong result's price may pay for, besides the issue's own.

    One that pays for a wrong result itself lies in another function, and only the hidden cases are common to both.
    """
    if not (issue.wrong and cure_of(review, issue).reason):
        return []
    others = [other for other in review.faults(issue.lead.assignment) if other is not issue]
    if not any(finding.rule in KEPT_FROM_STUDENTS for finding in issue.findings):
        others = [other for other in others if not (other.wrong and review.cost(other))]
    return [cure for other in others if (cure := cure_of(review, other)).reason and cure.scope != "extra"]


def _stops_at_a_line(review: Review, failure: Finding) -> bool:
    assignment = review.audit.result(failure.assignment)
    return failure.rule in CRASHES and bool(failure.line) and not (assignment and assignment.status == "timed-out")


def _was_tried_on(cure: Finding, failure: Finding) -> bool:
    """A verified patch was tried on a failure too, or mends another function. A partial one met the edge inputs.

    A failure that is only proposed, such as an optional case's, may have been found after the search.
    """
    tried = ("verified", "partial") if failure.rule in ("edge-wrong", "edge-crash") else ("verified",)
    return cure.rule == "located-fault" and bool(cure.fix and cure.fix.status in tried) and not failure.proposed


def _loses_a_value_read_at(review: Review, cure: Finding, failure: Finding) -> bool:
    is_there = any((place.path, place.line) == (failure.path, failure.line) for place in cure.related)
    return is_there and review.rule(cure).theme == "wiring" and not is_symptom(cure)


def _suspect(review: Review, issue: Issue) -> Finding | None:
    """Return a fault on another card that may be what causes this failure.

    An error's own line is a surer lead, so only a fault that points at that very line is suspected of it.
    """
    failure = issue.lead
    if failure.scope == "extra":
        return None
    if _stops_at_a_line(review, failure):
        cures = (cure_of(review, other) for other in review.faults(failure.assignment))
        return next((cure for cure in cures if _loses_a_value_read_at(review, cure, failure)), None)
    suspects = []
    for other in review.faults(failure.assignment):
        cure = cure_of(review, other)
        is_weighty = other.lead.severity != "minor" or (cure.basis == "proven" and review.cost(other))
        can_cause = review.rule(cure).theme in ("correctness", "wiring") and cure.scope != "extra"
        is_apart = (issue.wrong and other.wrong) or _was_tried_on(cure, failure)  # such as another function's fault
        if cure.line and can_cause and is_weighty and not is_symptom(cure) and not is_apart:
            suspects.append(cure)
    return min(suspects, key=lambda cure: bool(cure.fix and cure.fix.status == "no-effect"), default=None)


def no_cause(review: Review, issue: Issue) -> str:
    """Say that a failure has no known cause, without claiming a search that was never made or denying another's."""
    failure = issue.lead
    if review.audit.settings.marks_only:
        return "원인은 아직 찾아보지 않았다."
    if any(skip.crashed and skip.assignment == failure.assignment for skip in review.audit.skipped):
        return "감사 도구의 내부 오류로 끝내지 못한 검사가 있으며, 원인은 아직 모른다."
    if suspect := _suspect(review, issue):
        return f"다른 지적({place_of(suspect)}) 때문인지는 가리지 못했으므로, 그쪽을 먼저 고치고 다시 본다."
    if _stops_at_a_line(review, failure):
        return "오류가 나는 줄까지만 찾았다."
    others = (other.lead for other in review.faults(failure.assignment))
    if failure.counterexample and any(_was_tried_on(other, failure) for other in others):
        return f"다른 지적의 패치로는 이 실패가 다 없어지지 않으며, 남은 {_NOT_FOUND}"
    return f"이 실패의 {_NOT_FOUND}"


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
        return f"원인은 아직 모른다. {where} 지적을 먼저 고치고, 이 실패가 남는지 다시 실행해 본다."
    if lacks_cause(review, issue) and not cure.remedy and cure.counterexample:
        what = "오류가 난 줄의 값이 어디서 왔는지" if _stops_at_a_line(review, cure) else "결과가 처음 어긋나는 곳을"
        return f"지적에 실린 입력으로 실패를 재현하고, {what} 찾는다."
    return remedy_of(review, issue) or "지적에 적힌 곳을 살펴본다."


def remedy_for(review: Review, finding: Finding) -> str:
    """Return a finding's advice. Advice that was tried and did not help is not given."""
    if finding.fix and finding.fix.status == "ineffective":
        return "지적한 곳의 값을 결과에 쓰일 때까지 따라가며, 같은 문제가 더 있는지 찾는다."
    return finding.remedy or review.rule(finding).remedy


def remedy_of(review: Review, issue: Issue) -> str:
    """Return the advice that mends the whole issue."""
    return remedy_for(review, cure_of(review, issue))


def why_of(review: Review, finding: Finding) -> str:
    """Return the rule's general lesson. A diagnosed cause has its own reason, and a failure needs none."""
    return "" if finding.reason or is_symptom(finding) else review.rule(finding).why


def fix_words(fix: Fix) -> tuple[str, str]:
    """Return a label for a patch, and what running it showed."""
    label, said = _FIXES[fix.status]
    if fix.effect and fix.status in ("verified", "no-effect"):
        return label, sentence(fix.effect)
    return label, f"{said} {sentence(fix.effect)}".strip()
