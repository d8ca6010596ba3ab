"""The points: each assignment's deductions in a line for the report, and the whole ledger for the appendix."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from reference_impls.common.text import quote
from reports.grading.grade import was_set
from reports.layout.blocks import Block, Bullets, Fold, Grid, Paragraph, Section, to_appendix
from reports.layout.prose import number, sentence
from reports.record.model import AssignmentResult, Charge, ChargeKind
from reports.student.decisions import account, notice
from reports.student.issues import Issue, Review
from reports.student.marks_words import marks_table, policies
from reports.student.results import UNREPORTED
from reports.student.wording import cure_of, overlap_of, price_of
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
    "same-cause": "같은 원인은 한 번만 감점",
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
    return " ".join([listed, *(sentence(c.note) for c in own if c.note and c.kind not in UNREPORTED)])


def _short_name(review: Review, issue: Issue) -> str:
    cure = cure_of(review, issue)
    if cure.reason and cure.path:
        return f"{place_of(replace(cure, path=PurePosixPath(cure.path).name))}의 결함"
    return review.rule(issue.lead).name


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
        "채점 기준과 전체 내역", [*blocks, *(Paragraph(text, tone="quiet") for text in policies(audit))], "ledger"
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
    if marks := marks_table(review.audit, assignment):
        yield Fold(marks.caption, [marks])
    if free := [issue for issue in issues if issue not in paid]:
        cells = tuple((i.title, _grounds(review, i) or price_of(review, i), "0") for i in free)
        grid = Grid(Table(headers, cells), [issue.lead.id for issue in free])
        yield Fold(f"{assignment.id}에서 감점하지 않은 지적 {len(free)}건", [grid])


def _grounds(review: Review, issue: Issue) -> str:
    lines = review.lines(issue)
    paid = [charge for charge in lines if charge.points]
    if len(paid) > 1:
        kinds = [f"{_KINDS[charge.kind] or '지적'} {_change(charge.points)}" for charge in paid]
    else:
        kinds = list(dict.fromkeys(overlap_of(review, charge) or _KINDS[charge.kind] for charge in paid or lines))
    listed = ", ".join(filter(None, [SEVERITY_NAMES[issue.lead.severity], *kinds]))
    return ". ".join([listed, *(charge.note for charge in lines if charge.note)])
