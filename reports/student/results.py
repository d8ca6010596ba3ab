"""One assignment's section: what the program does, how its result stands, and what to fix."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from reports.grading.adjustments import unmarked_items
from reports.grading.grade import is_wrong, was_set
from reports.layout.blocks import Block, Card, Paragraph, Section, to_appendix
from reports.layout.prose import opening, sentence
from reports.pictures.figures import picture
from reports.record.model import AssignmentResult, CaseResult, Charge, ChargeKind
from reports.student.decisions import decisions_about
from reports.student.issues import Review
from reports.student.praise import is_distrusted, praise, routine_checks
from reports.student.stories import stories
from reports.student.words import grade_of, points

# The kinds of charge that can lack a finding, each with the title and the advice of its card.
UNREPORTED: dict[ChargeKind, tuple[str, str]] = {
    "level": ("만점 기준에 못 미친다.", "결함을 찾아서 깎은 점수가 아니며, 방법이나 설정을 개선하면 오른다."),
    "shortfall": ("채점용 데이터에서 맞지 않은 결과가 있다.", "부록의 표에서 어느 케이스인지 확인한다."),
}
_SLOW_ADVICE = "입력을 줄여 프로파일러로 실행해 보고, 가장 오래 걸리는 반복문부터 고친다."


def headline_case(assignment: AssignmentResult) -> CaseResult | None:
    """Return the required case that speaks for the assignment: the last one with a score, and a wrong one first."""
    scored = [case for case in reversed(assignment.cases) if case.required and assignment.metric in case.metrics]
    return min(scored, key=lambda case: case.quality == "right", default=None)


def passed_cases(assignment: AssignmentResult) -> tuple[int, int]:
    """Return how many required cases passed, and how many were judged. Every sentence that counts them asks here."""
    waiting = {one.case for one in assignment.observations if one.verdict == "unknown"}
    cases = [case for case in assignment.cases if case.required and not case.stands_for and case.id not in waiting]
    cases = [case for case in cases if case.status != "not-checked" and case.quality != "undecided"]
    failed = {one.case for one in assignment.observations if one.kind in ("course", "hidden") and one.failed}
    return sum(case.quality == "right" and case.id not in failed for case in cases), len(cases)


def has_section(review: Review, assignment: AssignmentResult) -> bool:
    """Say whether there is more to tell than the overview does, which for a missing program is rare."""
    is_mentioned = bool(review.of(assignment.id)) or any(decisions_about(review.audit, assignment.id))
    return assignment.status != "absent" or is_mentioned


def assignment_section(review: Review, assignment: AssignmentResult) -> Section:
    """Return the section of one assignment."""
    blocks: list[Block] = [
        Paragraph(" ".join(filter(None, map(sentence, _introduction(review, assignment))))),
        *decisions_about(review.audit, assignment.id),
        *praise(review, assignment),
    ]
    case = headline_case(assignment)
    if case and case.quality != "right":
        blocks += filter(None, map(picture, case.figures[:1]))
    blocks += stories(review, assignment.id, list(_unreported_losses(assignment)))
    badge = " · ".join(filter(None, [grade_of(assignment), points(assignment.score)]))
    return Section(f"{assignment.id} — {assignment.title}", blocks, f"assignment-{assignment.id}", badge)


def _introduction(review: Review, assignment: AssignmentResult) -> Iterator[str]:
    if not was_set(assignment):
        yield "이 과제의 프로그램을 찾지 못했다. 선택 과제라서 총점에 넣지 않았다."
        return
    yield _program(review, assignment)
    faults = review.faults(assignment.id)
    if all(issue.lead.rule != "interface-deviation" for issue in faults):  # or its card tells of them
        yield from assignment.adaptations
    yield from _result(review, assignment)
    yield routine_checks(review, assignment)
    yield from (assignment.reason, staff_remedy(review, assignment))
    yield assignment.hold if assignment.hold != assignment.reason else ""
    waiting = unmarked_items(review.audit, assignment)
    if assignment.score is None and waiting:
        yield f"조교가 채점할 항목({', '.join(item.title for item in waiting)})이 남아 있어 아직 등급이 없다."
    elif assignment.score is None and not (assignment.reason or assignment.hold):
        yield "결과를 판정하는 검사를 끝내지 못해 등급을 보류한다. 조교가 확인해서 정한다."
    if assignment.status == "timed-out" and not any(review.rule(issue.lead).theme == "speed" for issue in faults):
        yield _SLOW_ADVICE


def staff_remedy(review: Review, assignment: AssignmentResult) -> str:
    """Return how a status is resolved. That is for whoever runs the audit: the TA, except in a self-check."""
    if review.audit.settings.self_check or not assignment.remedy:
        return assignment.remedy
    if assignment.status == "absent":
        return "낸 프로그램이 있다면 그 파일의 경로를 조교에게 알린다."
    return f"조교가 할 일: {assignment.remedy}"


def _program(review: Review, assignment: AssignmentResult) -> str:
    if not assignment.entry:
        return ""
    entry = quote(assignment.entry)
    # A wrong program can match a method by chance, and a wrong formula has its own card.
    rules = {finding.rule for issue in review.faults(assignment.id) for finding in issue.findings}
    if assignment.method and not is_wrong(assignment) and "wrong-formula" not in rules:
        return f"{entry} 프로그램은 시험한 입력에서 {assignment.method}처럼 동작했다"
    if environment := assignment.environment:
        if environment.language != "python":
            return f"{entry} 프로그램을 컴파일러 {environment.version} 버전으로 채점했다"
        return f"{entry} 프로그램을 {environment.language.capitalize()} {environment.version} 환경에서 실행했다"
    return f"이 과제의 프로그램은 {entry} 파일이다"


def _result(review: Review, assignment: AssignmentResult) -> Iterator[str]:
    """Yield how many cases passed, and the headline case's result."""
    case, (right, judged) = headline_case(assignment), passed_cases(assignment)
    if judged > 1 and right < judged:
        yield (
            f"필수 케이스 {judged}개 중 {right}개를 통과했다"
            if right
            else f"필수 케이스 {judged}개 중 통과한 것이 없다"
        )
    elif judged > 1 and not is_distrusted(review, assignment):
        yield f"필수 케이스 {judged}개를 모두 통과했다"
    # Without a baseline a summary only says whether the case passed, and a card tells of those that did not.
    if not case or not case.summary or (judged > 1 and right < judged and not case.baselines):
        return
    sample = f"{quote(case.stands_for)} 케이스를 줄인 입력" if case.stands_for else f"{quote(case.id)} 케이스"
    if is_distrusted(review, assignment):
        yield f"{sample}에서 {opening(case.summary)} 다만 아래 지적 때문에 이 결과를 그대로 인정할 수 없다"
        return
    yield f"{sample}에서 {case.summary}"
    if case.data == "generated":
        yield "과제 데이터가 없어 같은 형식으로 생성한 데이터로 잰 값이다"


def _unreported_losses(assignment: AssignmentResult) -> Iterator[Card]:
    """Yield a card for the points that the results lost, where no finding reports them."""
    for charge in assignment.charges:
        if charge.kind in UNREPORTED and charge.points > 0 and not charge.finding:
            title, remedy = UNREPORTED[charge.kind]
            text, evidence = f"{charge.note} {remedy}", to_appendix("근거", "ledger")
            tags = [f"감점 {points(charge.points)}"]
            anchor = loss_anchor(assignment, charge)
            yield Card(anchor, "note", "성능", title, tags, [Paragraph(text)], brief=True, evidence=evidence)


def loss_anchor(assignment: AssignmentResult, charge: Charge) -> str:
    """Return the anchor of the card for a charge that has no finding."""
    return f"{charge.kind}-{assignment.id}"
