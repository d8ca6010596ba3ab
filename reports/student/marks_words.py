"""How a mark follows from a program's results, in the report's words."""

from collections import defaultdict

from reference_impls.common.text import quote
from reports.grading.grade import rubric_of, was_set
from reports.layout.prose import number
from reports.record.model import AssignmentResult, Audit, CaseMark, CaseResult
from reports.record.rubric import Rubric
from reports.student.words import points
from rules.finding import Table
from rules.observation import CASES

_KINDS = {"course": "과제 데이터", "hidden": "비공개", "unseen": "새로 생성"}


def policies(audit: Audit) -> list[str]:
    """Return the rules of the marking, once for all the assignments that share them."""
    sharing: dict[str, list[str]] = defaultdict(list)
    for assignment in filter(was_set, audit.assignments):
        sharing[_policy(rubric_of(audit, assignment), assignment)].append(assignment.id)
    return [text if len(sharing) == 1 else f"{', '.join(names)} 과제: {text}" for text, names in sharing.items()]


def _policy(rubric: Rubric, assignment: AssignmentResult) -> str:
    if assignment.scheme > 1 and rubric.marking == "cases":
        return "점수는 통과한 필수 케이스의 배점을 100점 만점으로 환산한 것이다. 그 밖의 지적은 감점하지 않는다."
    parts = [
        f"필수 케이스의 결과가 틀리면 {points(rubric.wrong_cap)}, 결과가 하나도 없으면 {points(rubric.failed_cap)}에서 "
        f"시작해, 맞지 않은 비율만큼 {points(rubric.attempt_score)}까지 내려간다.",
        f"입력에서 계산하지 않은 결과는 {points(rubric.no_algorithm_score)}이다.",
        f"성능에 우열이 있는 과제에서는 맞는 결과도 성능에 따라 {points(rubric.level_points)}까지 차이가 난다.",
        f"그 밖의 지적은 치명적 {points(rubric.critical)}, 중대 {points(rubric.major)}, 경미 {points(rubric.minor)}을 "
        f"빼고, 과제가 요구하지 않은 부분의 경미한 지적은 {points(min(rubric.minor, rubric.minor_extra))}을 뺀다.",
        "과목이 감점을 따로 정한 규칙도 있다." if rubric.rules else "",
    ]
    if assignment.scheme > 1:
        parts += [
            f"작은 입력에서의 실패는 첫 종류가 {points(rubric.major)}, 그다음부터는 그 절반이고, 합계"
            f"({points(rubric.robustness_cap)}까지)를 종류마다 고르게 나눈다.",
            f"느린 실행은 시간이 두 배가 될 때마다 {points(rubric.major / 4)}씩 {points(rubric.major)}까지 뺀다.",
            f"코드를 읽어 찾은 지적은 실행으로 영향을 확인하지 못했으면 {points(rubric.minor)}까지만 뺀다.",
        ]
    else:
        parts.append("검증한 작은 수정으로 모두 맞게 되는 결과는 그 결함의 감점만 뺀다.")
    parts.append(
        f"결과 밖의 감점은 과제마다 모두 합쳐 {points(rubric.findings_cap)}, 그중 요구하지 않은 기능에서는 "
        f"{points(rubric.extras_cap)}을 넘지 않는다. 같은 실패는 한 번만 감점한다."
    )
    return " ".join(filter(None, parts))


def case_marks(assignment: AssignmentResult) -> list[CaseMark]:
    """Return what the program achieved on each case on which its mark rests, under either scheme."""
    if assignment.achievement:
        return assignment.achievement.cases
    return [
        CaseMark.model_validate(vars(one) | {"id": one.case, "points": one.weight, "right": not one.failed})
        for one in assignment.observations
        if one.kind in CASES and one.verdict != "unknown"
    ]


def marks_table(audit: Audit, assignment: AssignmentResult) -> Table | None:
    """Return each case on which the mark rests, with what the program achieved on it. A void result has none."""
    rubric, marks = rubric_of(audit, assignment), case_marks(assignment)
    if not marks or any(charge.kind == "no-algorithm" for charge in assignment.charges):
        return None
    if assignment.scheme > 1 and rubric.marking == "cases":
        required = (one for one in assignment.observations if one.kind in ("course", "hidden"))
        earned = {one.case: (one.awarded or 0) if one.failed else 1 for one in required}
        marks = [mark.model_copy(update={"share": earned[mark.id]}) for mark in marks if mark.kind != "unseen"]
    has_levels, unseen = any(mark.level is not None for mark in marks), sum(mark.kind == "unseen" for mark in marks)
    course = sum(mark.points for mark in marks if mark.kind != "unseen")
    unseen_weight = rubric.unseen_weight if unseen and course else float(not course)

    def row(mark: CaseMark) -> tuple[str, ...]:
        weight = unseen_weight / unseen if mark.kind == "unseen" else (1 - unseen_weight) * mark.points / course
        cells = (
            quote(mark.id),
            _KINDS[mark.kind],
            *(f"{number(round(100 * part, 1))}%" for part in (weight, mark.share)),
        )
        if not has_levels:
            return cells
        return (*cells, "재지 않음" if mark.level is None else f"{mark.level:.2f}")

    headers = ("케이스", "데이터", "비중", "맞은 비율")
    return Table(
        (*headers, "성능(참조 구현이 1)") if has_levels else headers,
        tuple(map(row, marks)),
        f"{assignment.id} 점수의 바탕이 된 케이스",
    )


def case_label(case: CaseResult) -> str:
    """Return a case's id with what sets it apart from an ordinary required case."""
    if case.stands_for:
        return f"{quote(case.id)} ({quote(case.stands_for)} 케이스를 줄인 입력)"
    if case.hidden:
        return f"{quote(case.id)} (비공개)"
    return quote(case.id) if case.required else f"{quote(case.id)} (선택)"


def case_time(case: CaseResult) -> str:
    """Return the CPU time that a case took, or would take."""
    if case.estimated_cpu is not None:
        return f"{case.estimated_cpu:,.0f}초 이상(어림)"
    if case.cpu is None:
        return "–"
    return f"{case.cpu:,.1f}초" if case.cpu >= 0.1 else "0.1초 미만"
