"""The points: each assignment's deductions in a line for the report, and the whole ledger for the appendix."""

from collections import defaultdict
from collections.abc import Iterator

from reference_impls.common.text import quote
from reports.grading.grade import rubric_of, was_set
from reports.layout.blocks import Block, Bullets, Fold, Grid, Paragraph, Section, to_appendix
from reports.layout.prose import number, sentence
from reports.record.model import AssignmentResult, Audit, CaseMark, Charge, ChargeKind, Rubric
from reports.student.decisions import account, notice
from reports.student.issues import Issue, Review
from reports.student.results import UNREPORTED, case_marks
from reports.student.wording import cure_of, further_causes, price_of, symptom_of
from reports.student.words import HELD, grade_of, place_of, points
from rules.finding import SEVERITY_NAMES, Table

_KINDS: dict[ChargeKind, str] = {
    "charged": "",
    "result": "필수 케이스의 결과",
    "slip": "검증한 수정안으로 맞게 되는 결과",
    "share": "결과 가운데 맞지 않은 몫",
    "shortfall": "제대로 구현한 방법에 못 미친 몫",
    "repair": "검증한 수정을 조교가 인정",
    "level": "만점 기준에 못 미친 성능",
    "no-algorithm": "알고리즘이 낸 결과로 볼 수 없음",
    "held": "조교가 정할 때까지 등급 보류",
    "capped": "감점 상한 적용",
    "extra-capped": "추가 기능의 감점 상한 적용",
    "same-cause": "다른 지적과 겹쳐 한 번만 감점",
    "maybe-same-cause": "원인이 같을 수 있어 한 번만 감점",
    "repeat": "같은 종류의 반복",
    "suspected": "의심 단계",
    "proposed": "조교 확인 전",
    "hygiene": "저장소 정리 사항",
    "dismissed": "조교가 철회",
    "absent": "프로그램을 찾지 못함",
    "override": "조교가 정한 점수",
    "program-share": "프로그램 배점으로 환산",
    "manual": "조교 채점 항목",
    "late": "제출 기한",
    "adjustment": "조교의 점수 조정",
    "bonus": "가산점",
}
_DATA = {"course": "과제 데이터", "hidden": "비공개", "unseen": "새로 생성"}


def kind_name(assignment: AssignmentResult, charge: Charge) -> str:
    """Name a charge without a finding. An absent assignment that has a program is the untouched handout."""
    return "배포한 코드 그대로" if charge.kind == "absent" and assignment.entry else _KINDS[charge.kind]


def deductions_section(review: Review) -> Iterator[Section]:
    """Yield one line for each assignment, which accounts for every point that it lost."""
    audit = review.audit
    assignments = [assignment for assignment in audit.assignments if was_set(assignment)]
    if not assignments:
        return
    lines = [Paragraph(_deductions(review, a), f"{a.id} {points(a.score) or HELD}") for a in assignments]
    known = review.standing.findings
    stray = [notice(d) for d in audit.decisions if d.override.finding and d.override.finding not in known]
    text = "과제마다 100점에서 뺀 점수다."
    if len(assignments) > 1 and audit.score is not None:
        mean = "평균" if len({assignment.weight for assignment in assignments}) == 1 else "가중 평균"
        text += f" 총점 {points(audit.score)}은 그 결과의 {mean}이다."
    lead = Paragraph(text, tone="quiet", links=[to_appendix("채점 기준과 전체 내역", "ledger")])
    yield Section("점수", [lead, Bullets(lines), *stray], "points")


def _deductions(review: Review, assignment: AssignmentResult) -> str:
    costs: dict[str, list[float]] = defaultdict(list)
    for issue in review.of(assignment.id):
        if cost := review.cost(issue):
            costs[_short_name(review, issue)].append(cost)
    parts = []
    for name, each in costs.items():
        parts.append(f"{name} {len(each)}건 {_change(sum(each))}" if each[1:] else f"{name} {_change(each[0])}")
    own = [charge for charge in assignment.charges if not charge.finding]
    parts += [f"{kind_name(assignment, c)} {_change(c.points)}" for c in own if c.points and c.kind != "share"]
    if assignment.score is None:
        listed = f"{', '.join(parts)} (아직 반영하지 않았다)." if parts else "아직 점수가 없다."
    else:
        listed = f"{', '.join(parts)}." if parts else "감점이 없다."
    if any(charge.points and charge.kind in ("capped", "extra-capped") for charge in assignment.charges):
        listed += " 감점 상한에 닿은 것은 비율대로 줄였다." if assignment.scheme > 1 else " 감점 상한을 적용했다."
    return " ".join([listed, *(sentence(c.note) for c in own if c.note and c.kind not in UNREPORTED)])


def _short_name(review: Review, issue: Issue) -> str:
    """Name an issue by its line, unless its price pays for other causes too."""
    cure = cure_of(review, issue)
    if further_causes(review, issue):
        return review.rule(symptom_of(review, issue) or issue.lead).name
    return f"{place_of(cure, with_folder=False)}의 결함" if cure.reason and cure.line else review.rule(issue.lead).name


def _change(lost: float) -> str:
    if not lost:
        return "0"
    return f"−{number(lost)}" if lost > 0 else f"+{number(-lost)}"


def points_section(review: Review) -> Section:
    """Return the whole ledger, with the TA's decisions and the rules of the marking."""
    audit = review.audit
    assignments = [assignment for assignment in audit.assignments if was_set(assignment)]
    rows = [(a.id, number(a.weight), points(a.score) or "–", grade_of(a)) for a in assignments]
    rows.append(("총점(가중 평균)", "", points(audit.score) or "–", audit.grade or HELD))
    blocks: list[Block] = [Table(("과제", "가중치", "점수", "등급"), tuple(rows))]
    for assignment in assignments:
        blocks += _ledger(review, assignment)
    if audit.decisions:
        targets = [d.override.finding or d.override.assignment or audit.submission.name for d in audit.decisions]
        decided = tuple((quote(target), account(d, audit)) for target, d in zip(targets, audit.decisions, strict=True))
        blocks.append(Table(("대상", "결정"), decided, "조교의 결정과 의견"))
    return Section(
        "채점 기준과 전체 내역", [*blocks, *(Paragraph(text, tone="quiet") for text in _policies(audit))], "ledger"
    )


def _ledger(review: Review, assignment: AssignmentResult) -> Iterator[Block]:
    """Yield a row for each issue, as its card prices it, and for each line that has no finding."""
    headers = ("지적", "근거", "점수")
    issues = [issue for issue in review.of(assignment.id) if any(f.id in review.charges for f in issue.findings)]
    paid = [issue for issue in issues if review.cost(issue)]
    own = [charge for charge in assignment.charges if not charge.finding and charge.kind != "share"]
    rows = [(issue.title, _grounds(review, issue), _change(review.cost(issue))) for issue in paid]
    rows += [(kind_name(assignment, charge), charge.note, _change(charge.points)) for charge in own]
    if rows:
        outcome = "등급을 보류해 아직 반영하지 않은 감점"
        if assignment.score is not None:
            outcome = f"100점 → {points(assignment.score)}"
        anchors = [issue.lead.id for issue in paid] + [""] * len(own)
        yield Grid(Table(headers, tuple(rows), f"{assignment.id}: {outcome}"), anchors)
    if marks := _marks_table(review.audit, assignment):
        yield Fold(marks.caption, [marks])
    if free := [issue for issue in issues if issue not in paid]:
        cells = tuple((i.title, _grounds(review, i) or price_of(review, i), "0") for i in free)
        grid = Grid(Table(headers, cells), [issue.lead.id for issue in free])
        yield Fold(f"{assignment.id}에서 감점하지 않은 지적 {len(free)}건", [grid])


def _grounds(review: Review, issue: Issue) -> str:
    lines = review.lines(issue)
    paid = [charge for charge in lines if charge.points]
    if len(paid) > 1:
        names = {finding.id: review.rule(finding).name for finding in issue.findings}
        kinds = [f"{_KINDS[c.kind] or names[c.finding or '']} {_change(c.points)}" for c in paid]
    else:
        kinds = list(dict.fromkeys(_KINDS[charge.kind] for charge in paid or lines))
    listed = ", ".join(filter(None, [SEVERITY_NAMES[issue.lead.severity], *kinds]))
    return ". ".join([listed, *(charge.note for charge in lines if charge.note)])


def _policies(audit: Audit) -> list[str]:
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
            "코드와 문서에 대한 지적은 그것이 채점용 실행의 결과를 바꾸지 않았으면 경미한 지적만큼만 뺀다.",
        ]
    else:
        parts.append("검증한 작은 수정으로 모두 맞게 되는 결과는 그 결함의 감점만 뺀다.")
    parts.append(
        f"결과 밖의 감점은 과제마다 모두 합쳐 {points(rubric.findings_cap)}, 그중 요구하지 않은 기능에서는 "
        f"{points(rubric.extras_cap)}을 넘지 않는다. 같은 실패는 한 번만 감점한다."
    )
    return " ".join(filter(None, parts))


def _marks_table(audit: Audit, assignment: AssignmentResult) -> Table | None:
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
            _DATA[mark.kind],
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
