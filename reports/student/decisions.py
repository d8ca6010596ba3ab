"""The TA's decisions, shown where they apply."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from reports.grading.lateness import moment_text
from reports.grading.points import total
from reports.layout.blocks import Paragraph
from reports.layout.prose import sentence
from reports.record.model import Audit, Decision
from reports.student.issues import Issue, Review
from reports.student.words import points
from rules.finding import SEVERITY_NAMES


def decisions_on(review: Review, issue: Issue) -> Iterator[Paragraph]:
    """Yield the decisions about an issue. Lowering a cause leaves the price of the wrong result that it explains."""
    yield from map(notice, review.decisions_on(issue))
    kept = total([line for line in review.lines(issue) if line.kind in ("result", "share", "shortfall")])
    if kept and any(finding.id in review.standing.lowered for finding in issue.findings):
        text = f"심각도를 낮춘 것은 원인에 대한 지적이다. 결과가 맞지 않아 깎인 {points(kept)}은 그대로 남는다."
        yield Paragraph(text, tone="notice")


def decisions_about(audit: Audit, assignment: str | None) -> Iterator[Paragraph]:
    """Those about one assignment as a whole, or with None about the whole submission."""
    own = (d for d in audit.decisions if not d.override.finding and d.override.assignment == assignment)
    return (notice(decision, audit) for decision in own)


def notice(decision: Decision, audit: Audit | None = None) -> Paragraph:
    label = "조교 결정" if decision.override.reason else "조교 의견"
    return Paragraph(account(decision, audit), label, tone="notice")


def account(decision: Decision, audit: Audit | None = None) -> str:
    """What was decided and why, and whether it still fits the submission. With the audit, an item has its title."""
    o = decision.override
    assignments = audit.assignments if audit else []
    items = (item for a in assignments if a.id == o.assignment for item in a.manual)
    item = next((f"‘{item.title}’" for item in items if item.id == o.item), quote(o.item))
    if decision.unmatched and decision.covers:
        return f"결정한 지적이 이번 감사에는 없어서 적용하지 않았다. {o.comment}".strip()
    if decision.unmatched and not o.entry:
        target = " ".join(map(quote, filter(None, [o.finding or o.assignment, o.item])))
        return f"결정의 대상({target})이 이번 감사에 없거나 값이 맞지 않아서 적용하지 않았다. {o.comment}".strip()
    parts = [
        o.dismiss and "이 지적을 철회했다.",
        o.confirm and "이 지적을 확인하고 채점에 반영했다.",
        o.severity and f"심각도를 ‘{SEVERITY_NAMES[o.severity]}’ 단계로 바꿨다.",
        o.score is not None and f"점수를 {points(o.score)}으로 정했다.",
        o.entry and f"채점할 프로그램을 지정했다({quote(' '.join(filter(None, [o.entry, o.call])))}).",
        o.patch and "조교가 쓴 수정안을 검증하게 했다.",
        o.repair and "검증한 수정안대로 고친 프로그램의 점수를 인정하기로 했다.",
        o.repair is False and "고치기 전의 프로그램으로 채점한다.",
        o.adjust is not None and f"{points(abs(o.adjust))}을 {'뺐다' if o.adjust < 0 else '더했다'}.",
        o.bonus is not None and f"가산점 {points(o.bonus)}을 주었다.",
        o.item and f"{item} 항목에 {points(o.points)}을 주었다.",
        o.due and f"기한을 {moment_text(o.due)}까지로 정했다.",
        o.submitted and f"제출 시각을 확인했다({moment_text(o.submitted)}).",
        o.hand_in and "여러 제출물 가운데 채점할 것을 정했다.",
        o.path and quote(f"{o.path}:{o.line}" if o.line else o.path),
        o.reason and f"이유: {sentence(o.reason)}",
        o.comment,
        decision.changed and "이 결정을 내린 뒤에 제출물이 바뀌었다.",
        decision.lapsed and "조교가 다시 확인하기 전에는 적용하지 않는다.",
        decision.disputed and "같은 일을 다르게 정한 조교가 있다.",
        decision.overtaken and "점수를 정해 두어서, 그 뒤에 지적에 대해 내린 결정이 점수에 반영되지 않는다.",
        decision.unmatched and "이 감사는 그 프로그램으로 한 것이 아니므로 다시 감사해야 한다.",
    ]
    return " ".join(part for part in parts if part)
