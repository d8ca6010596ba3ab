"""What a student reads first: where most points went, the first step, and what the patches would bring back."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from reports.layout.blocks import Link, Paragraph
from reports.layout.prose import opening, sentence
from reports.record.model import AssignmentResult, Charge
from reports.student.issues import Issue, Review
from reports.student.ledger import kind_name
from reports.student.patterns import costliest, stake, steps
from reports.student.results import UNREPORTED, has_section, loss_anchor, staff_remedy
from reports.student.series import ALL_PATCHES, Forecast, forecasts
from reports.student.wording import action_of, cure_of, price_of, problem_of
from reports.student.words import named, place_of, points

_COSTLIEST, _FIRST_STEP = "가장 크게 깎인 곳", "먼저 할 일"


def first_screen(review: Review) -> Iterator[Paragraph]:
    """Yield the greatest loss, the fault to mend first if that is another, its first step, and the patches."""
    issue = next((issues[0] for issues in steps(review)), None)
    lost = stake(review, issue) if issue and issue is costliest(review) else 0
    losses = [(a, c) for a in review.audit.assignments if a.score is not None for c in a.charges if _stands_alone(c)]
    greater = [(a, c) for a, c in losses if c.points * a.weight > lost]
    if greater:
        assignment, charge = max(greater, key=lambda loss: loss[0].weight * loss[1].points)
        yield _loss(review, assignment, charge)
    if absent := [a for a, charge in losses if charge.kind == "absent" and not a.entry]:
        names = ", ".join(map(named, absent))
        yield Paragraph(f"{names} 과제의 프로그램을 찾지 못했다. {staff_remedy(review, absent[0])}", tone="notice")
    if issue:
        is_greatest = bool(lost) and not greater
        if is_greatest and any(other.is_hidden and stake(review, other) > lost for other in review.faults()):
            yield _fault(review, issue, f"직접 실행해 볼 수 있는 것 가운데 {_COSTLIEST}")
        else:
            yield _fault(review, issue, _COSTLIEST if is_greatest else "가장 먼저 고칠 곳")
        yield Paragraph(action_of(review, issue), _FIRST_STEP)
    yield from _patches(review)
    gravest = next((other for other in review.faults() if other.lead.severity == "critical"), None)
    if issue and gravest and issue.lead.severity != "critical":
        yield _fault(review, gravest, "가장 치명적인 것")


def _stands_alone(charge: Charge) -> bool:
    return charge.points > 0 and not charge.finding and charge.kind != "share"


def _loss(review: Review, assignment: AssignmentResult, charge: Charge) -> Paragraph:
    """Tell of points that no finding accounts for, such as those of a missing or a late program."""
    anchor = f"assignment-{assignment.id}" if has_section(review, assignment) else "points"
    name = kind_name(assignment, charge)
    text = f"{named(assignment)} 과제, 감점 {points(charge.points)}({name}). {sentence(charge.note)}"
    return Paragraph(
        text, _COSTLIEST, loss_anchor(assignment, charge) if charge.kind in UNREPORTED else anchor, "major"
    )


def _fault(review: Review, issue: Issue, label: str) -> Paragraph:
    cure, cost, problem = cure_of(review, issue), review.cost(issue), problem_of(review, issue)
    where = "의 ".join(filter(None, [cure.assignment and f"{cure.assignment} 과제", place_of(cure)])) or "저장소"
    failures = [f for f in issue.findings if f is not cure and f.basis == "proven" and review.standing.certain(f)]
    # A diagnosed cause may bear the title of the failure that it explains.
    effect = next((f.title for f in (*failures, cure) if sentence(f.title) != problem), "")
    price = f", {price_of(review, issue)}" if cost else ""
    effect = opening(sentence(effect))
    told = f"{effect} 원인: {problem}" if cure.reason and effect else f"{problem} {effect}"
    return Paragraph(f"{where}{price}. {issue.unattempted or told}", label, issue.lead.id, issue.lead.severity)


def _patches(review: Review) -> Iterator[Paragraph]:
    series = review.series
    if not series.diffs:
        return
    count = f"{len(series.diffs)}개는 실린 순서대로 적용된다. 한 번에" if len(series.diffs) > 1 else "1개를"
    command = quote(f"git apply {ALL_PATCHES}")
    text = f"패치 {count} 적용하려면 {quote(ALL_PATCHES)} 파일을 제출물의 최상위 폴더에 두고 {command} 명령을 실행한다."
    if gains := list(map(_gain, forecasts(review.audit, list(review.standing.findings.values()), series))):
        text += f" 적용한 프로그램의 예상 점수는 {', '.join(gains)}이다."
    yield Paragraph(text, "패치", links=[Link(ALL_PATCHES, ALL_PATCHES, series.whole)])


def _gain(forecast: Forecast) -> str:
    before, caution = forecast.assignment, "(아직 못 한 검사 제외)" if forecast.is_partial else ""
    return f"{before.id} {points(before.score)} → {points(forecast.score)}{caution}"
