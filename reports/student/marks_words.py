"""How a mark follows from a program's results, in the report's words."""

from reference_impls.common.text import quote
from reports.layout.prose import number
from reports.record.model import AssignmentResult, Audit, CaseMark, CaseResult
from reports.student.words import points
from rules.finding import Table

_KINDS = {"course": "과제 데이터", "hidden": "비공개", "unseen": "새로 생성"}


def results_policy(audit: Audit) -> str:
    """Return the rules by which results are marked, or nothing for a record that is marked by its findings alone."""
    rubric = audit.rubric
    if not any(assignment.achievement for assignment in audit.assignments):
        return ""
    slip = "그 상한 안에서" if rubric.cap_slips else "그 대신"
    return (
        f"거기서 맞지 않은 비율만큼 {points(rubric.attempt_score)}까지 내려간다. 검증한 작은 수정으로 모두 맞게 되면 "
        f"{slip} 고친 프로그램의 점수에서 그 결함의 감점만 뺀다. "
        f"입력에서 계산하지 않은 결과는 {points(rubric.no_algorithm_score)}이다. "
        f"성능에 우열이 있는 과제에서는 맞는 결과도 성능에 따라 {points(rubric.level_points)}까지 차이가 난다."
    )


def marks_table(assignment: AssignmentResult) -> Table | None:
    """Return each case on which the mark rests, with what the program achieved on it. A void result has none."""
    achieved = assignment.achievement
    if achieved is None or any(charge.kind == "no-algorithm" for charge in assignment.charges):
        return None
    levels = any(mark.level is not None for mark in achieved.cases)

    def row(mark: CaseMark) -> tuple[str, ...]:
        weight = "–" if mark.kind == "unseen" else number(mark.points)
        cells = (quote(mark.id), _KINDS[mark.kind], weight, f"{number(round(100 * mark.share, 1))}%")
        if not levels:
            return cells
        return (*cells, "–" if mark.level is None else f"{mark.level:.2f}")

    headers = ("케이스", "데이터", "배점", "맞은 비율")
    return Table(
        (*headers, "성능(참조 구현이 1)") if levels else headers,
        tuple(map(row, achieved.cases)),
        f"{assignment.id} 점수의 바탕이 된 케이스",
    )


def case_label(case: CaseResult) -> str:
    """Return a case's id with what sets it apart from an ordinary required case."""
    if case.stands_for:
        return f"{quote(case.id)} ({quote(case.stands_for)} 대신 판정)"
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
