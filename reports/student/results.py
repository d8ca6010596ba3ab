"""One assignment's section: what the program does, how its result stands, and what to fix."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from reports.grading.adjustments import unmarked_items
from reports.grading.grade import was_set
from reports.layout.blocks import Block, Paragraph, Section
from reports.layout.prose import number, opening, predicate, sentence
from reports.pictures.figures import picture
from reports.record.model import AssignmentResult, CaseResult
from reports.student.decisions import decisions_about
from reports.student.issues import Review
from reports.student.praise import is_distrusted, praise, routine_checks
from reports.student.stories import stories
from reports.student.wording import cure_of, is_symptom
from reports.student.words import grade_of, place_of, points

_SLOW_ADVICE = "입력을 줄여 프로파일러로 실행해 보고, 가장 오래 걸리는 반복문부터 고친다."


def headline_case(assignment: AssignmentResult) -> CaseResult | None:
    """Return the required case that speaks for the assignment: the last one with a score, and a wrong one first."""
    scored = [case for case in reversed(assignment.cases) if case.required and assignment.metric in case.metrics]
    return min(scored, key=lambda case: case.quality == "right", default=None)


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
    blocks += stories(review, assignment.id)
    badge = " · ".join(filter(None, [grade_of(assignment), points(assignment.score)]))
    return Section(f"{assignment.id} — {assignment.title}", blocks, f"assignment-{assignment.id}", badge)


def _introduction(review: Review, assignment: AssignmentResult) -> Iterator[str]:
    if not was_set(assignment):
        yield "이 과제의 프로그램을 찾지 못했다. 선택 과제라서 총점에 넣지 않았다."
        return
    yield _program(assignment)
    told = " ".join(issue.lead.detail for issue in review.faults(assignment.id))
    yield from (adaptation for adaptation in assignment.adaptations if adaptation not in told)
    yield from _result(review, assignment)
    yield routine_checks(review, assignment)
    yield from (assignment.reason, assignment.remedy, assignment.hold if assignment.hold != assignment.reason else "")
    waiting = unmarked_items(review.audit, assignment)
    if assignment.score is None and waiting:
        yield f"조교가 채점할 항목({', '.join(item.title for item in waiting)})이 남아 있어 아직 등급이 없다."
    elif assignment.score is None and not (assignment.reason or assignment.hold):
        yield "결과를 판정하는 검사를 끝내지 못해 등급을 보류한다. 조교가 확인해서 정한다."
    yield _first_fix(review, assignment)


def _program(assignment: AssignmentResult) -> str:
    if not assignment.entry:
        return ""
    entry = quote(assignment.entry)
    if assignment.method:
        return f"{entry} 프로그램은 {predicate(assignment.method)}"
    if environment := assignment.environment:
        return f"{entry} 프로그램을 {environment.language.capitalize()} {environment.version} 환경에서 실행했다"
    return f"이 과제의 프로그램은 {entry} 파일이다"


def _result(review: Review, assignment: AssignmentResult) -> Iterator[str]:
    """Yield the headline case's result beside the reference and the baselines, and how the other cases went."""
    cases = [
        case for case in assignment.cases if case.required and case.status != "not-checked" and not case.stands_for
    ]
    case, right = headline_case(assignment), sum(case.quality == "right" for case in cases)
    if len(cases) > 1 and right < len(cases):
        yield (
            f"필수 케이스 {len(cases)}개 중 {right}개가 맞는다"
            if right
            else f"필수 케이스 {len(cases)}개 중 맞는 것이 없다"
        )
    elif len(cases) > 1 and not is_distrusted(review, assignment):
        yield f"필수 케이스 {len(cases)}개가 모두 맞는다"
    if not case or not case.summary:
        return
    sample = f"{quote(case.stands_for)} 케이스를 줄인 입력" if case.stands_for else f"{quote(case.id)} 케이스"
    if is_distrusted(review, assignment):
        yield f"{sample}에서 {opening(case.summary)} 다만 아래 지적 때문에 이 결과를 프로그램의 성능으로 볼 수 없다"
        return
    yield f"{sample}에서 {case.summary}"
    reference = case.reference.get(assignment.metric)
    is_scored = number(case.metrics[assignment.metric]) in case.summary if assignment.metric in case.metrics else False
    if case.baselines and is_scored and reference is not None and number(reference) not in case.summary:
        yield f"참조 구현의 {assignment.metric_label} 값은 {number(reference)}이다"
    if case.data == "generated":
        yield "과제 데이터가 없어 같은 형식으로 생성한 데이터로 잰 값이다"


def _first_fix(review: Review, assignment: AssignmentResult) -> str:
    faults = review.faults(assignment.id)
    if assignment.status == "timed-out" and not any(review.rule(issue.lead).theme == "speed" for issue in faults):
        return _SLOW_ADVICE
    if len(faults) < 2:
        return ""  # the one fault follows at once
    cure = cure_of(review, faults[0])
    if cure.reason and cure.fix and cure.fix.status == "verified":
        return f"가장 먼저 고칠 곳은 {place_of(cure)} 줄이고, 실행해서 확인한 패치가 아래에 있다"
    if cure.title.endswith("다") and ". " not in cure.title and (cure.reason or is_symptom(cure)):
        return f"가장 먼저 고칠 것은 {cure.title}는 점이다"
    if is_symptom(cure):
        return "가장 먼저 할 일은 아래의 실패를 재현해 원인을 찾는 것이다"
    first = f"가장 먼저 고칠 것은 {predicate(review.rule(cure).name)}"
    return f"{first}({place_of(cure)})" if cure.line else first
