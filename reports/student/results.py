"""One assignment's section: what the program does, how its result stands, what it does well, and what to fix."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from reference_impls.common.text import quote
from reports.grading.adjustments import unmarked_items
from reports.grading.grade import is_wrong, was_set
from reports.layout.blocks import Block, Card, Paragraph, Section, to_appendix
from reports.layout.prose import opening, sentence
from reports.pictures.figures import picture
from reports.record.model import AssignmentResult, CaseMark, CaseResult, Charge, ChargeKind
from reports.student.decisions import decisions_about
from reports.student.issues import Issue, Review
from reports.student.stories import stories
from reports.student.words import case_name, grade_of, place_of, points
from rules.observation import CASES

# The kinds of charge that can lack a finding, each with the title and the advice of its card.
UNREPORTED: dict[ChargeKind, tuple[str, str]] = {
    "level": ("만점 기준에 못 미친다.", "코드가 아니라 결과의 성능만 보고 매긴 감점이다."),
    "shortfall": ("채점용 데이터에서 맞지 않은 결과가 있다.", "부록의 표에서 어느 케이스인지 확인한다."),
}
_SLOW_ADVICE = "입력을 줄여 프로파일러로 실행해 보고, 가장 오래 걸리는 반복문부터 고친다."
_ROUTINE = {"no-leak": "정답 누수", "repeatable": "반복 실행", "output-reproduced": "커밋된 결과 파일의 재현"}
_ABOVE_REFERENCE = 1.05  # the reference's level is 1, and less than this may be luck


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


def case_marks(assignment: AssignmentResult) -> list[CaseMark]:
    """Return what the program achieved on each case on which its mark rests, under either scheme."""
    if assignment.achievement:
        return assignment.achievement.cases
    return [
        CaseMark.model_validate(vars(one) | {"id": one.case, "points": one.weight, "right": not one.failed})
        for one in assignment.observations
        if one.kind in CASES and one.verdict != "unknown"
    ]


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
    heading = " — ".join(dict.fromkeys((assignment.id, assignment.title)))
    return Section(heading, blocks, f"assignment-{assignment.id}", badge)


def _introduction(review: Review, assignment: AssignmentResult) -> Iterator[str]:
    if not was_set(assignment):
        yield "이 과제의 프로그램을 찾지 못했다. 선택 과제라서 총점에 넣지 않았다."
        return
    yield _program(review, assignment)
    faults = review.faults(assignment.id)
    if all(issue.lead.rule != "interface-deviation" for issue in faults):  # or its card tells of them
        yield from assignment.adaptations
    yield from _result(review, assignment)
    yield from _routine_checks(review, assignment)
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
    # A wrong or weak program can match a method by chance, and a wrong formula has its own card.
    rules = {finding.rule for issue in review.faults(assignment.id) for finding in issue.findings}
    if assignment.method and is_sound(review, assignment) and "wrong-formula" not in rules:
        return f"{entry} 프로그램은 시험한 입력에서 {assignment.method}처럼 동작했다"
    if assignment.environment and assignment.environment.language == "python":
        return f"{entry} 프로그램을 Python {assignment.environment.version} 환경에서 실행했다"
    return f"이 과제의 프로그램은 {entry} 파일이다"


def _result(review: Review, assignment: AssignmentResult) -> Iterator[str]:
    """Yield how many cases passed, and the headline case's result."""
    case, (right, judged) = headline_case(assignment), passed_cases(assignment)
    is_trusted = not is_distrusted(review, assignment)
    if judged > 1 and right < judged:
        yield f"필수 케이스 {judged}개 중 " + (f"{right}개를 통과했다" if right else "통과한 것이 없다")
    elif judged > 1 and is_trusted:
        yield f"필수 케이스 {judged}개를 모두 통과했다"
    # Without a baseline a summary only says whether the case passed, and a card tells of those that did not.
    if not case or not case.summary or (judged > 1 and not case.baselines and (right < judged or is_trusted)):
        return
    if not is_trusted:
        yield f"{case_name(case)}에서 {opening(case.summary)} 다만 아래 지적 때문에 이 결과를 그대로 인정할 수 없다"
        return
    yield f"{case_name(case)}에서 {case.summary}"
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


def is_distrusted(review: Review, assignment: AssignmentResult) -> bool:
    """Say whether the result may be no work of the program's, however good it looks."""
    findings = (finding for issue in review.faults(assignment.id) for finding in issue.findings)
    return any(finding.voids or finding.holds or finding.rule == "label-leak" for finding in findings)


def is_sound(review: Review, assignment: AssignmentResult) -> bool:
    """Say whether the program ran and its results are right and its own. Nothing else is praised."""
    is_weak = any(case.required and case.quality == "weak" for case in assignment.cases)
    has_run = assignment.status in ("ran", "ran-adapted")
    return has_run and not is_wrong(assignment) and not is_weak and not is_distrusted(review, assignment)


def _uncontested(review: Review, assignment: AssignmentResult) -> list[Issue]:
    """Return the strengths of a sound program that nothing on the page contradicts, by its subject or by its line."""
    if not is_sound(review, assignment):
        return []
    faults = [finding for issue in review.faults(assignment.id) for finding in issue.findings]
    notes = [issue.lead for issue in review.of(assignment.id) if issue.lead.severity == "note"]
    themes = {review.rule(finding).theme for finding in faults} & {"variation", "results"}
    themes |= {review.rule(note).theme for note in notes} & {"results"}  # such as a stale file beside a fresh one
    lines = {(finding.path, finding.line) for finding in faults if finding.line}
    strengths = review.strengths(assignment.id)
    return [s for s in strengths if review.rule(s.lead).theme not in themes and (s.lead.path, s.lead.line) not in lines]


def _routine_checks(review: Review, assignment: AssignmentResult) -> Iterator[str]:
    """Yield a sentence on the probes, and one on the ordinary checks that the program passed."""
    outcomes = Counter(probe.outcome for probe in assignment.probes)
    tried, passed = outcomes.total() - outcomes["not-checked"], outcomes["passed"]
    if passed and is_sound(review, assignment):
        if passed < tried:
            yield f"경계 입력은 {tried}가지 중 {passed}가지를 통과했다"
        elif any(f.counterexample for issue in review.faults(assignment.id) for f in issue.findings):
            yield f"경계 입력 {tried}가지는 통과했지만 다른 입력에서 결함이 드러났다"
        else:
            yield f"경계 입력 {tried}가지를 모두 통과했다"
    if names := [_ROUTINE[s.lead.rule] for s in _uncontested(review, assignment) if s.lead.rule in _ROUTINE]:
        yield f"{', '.join(dict.fromkeys(names))} 검사를 통과했다"


def praise(review: Review, assignment: AssignmentResult) -> Iterator[Paragraph]:
    """Yield the strengths that have a line of their own, after a result that beats the reference on unseen data."""
    if not is_sound(review, assignment):
        return
    marks = case_marks(assignment)
    unseen = [mark for mark in marks if mark.kind == "unseen"]
    levels = [mark.level for mark in unseen if mark.level is not None]
    if levels and all(mark.right for mark in marks) and min(levels) >= 1 and fmean(levels) >= _ABOVE_REFERENCE:
        text = (
            "채점용으로 새로 만든 데이터에서 성능이 참조 구현보다 좋다. "
            f"그 데이터만 보면 가장 단순한 답이 0, 참조 구현이 1일 때 {fmean(levels):.2f}이다."
        )
        yield Paragraph(text, "잘한 것", tone="strength")
    for issue in _uncontested(review, assignment):
        if issue.lead.line and issue.lead.rule not in _ROUTINE:
            text = f"{issue.lead.title.rstrip('.')}({place_of(issue.lead)}). {sentence(opening(issue.lead.detail))}"
            yield Paragraph(text, "잘한 것", tone="strength", links=[to_appendix("근거", issue.evidence_anchor)])
