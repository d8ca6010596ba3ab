"""One issue with all its evidence, as the appendix and the TA's desk show it. `stories` tells it more briefly."""

import shlex
from collections.abc import Iterator

from reference_impls.common.text import quote
from reports.layout.blocks import Block, Bullets, Card, Command, Diff, Link, Paragraph
from reports.layout.patches import can_be_copied
from reports.layout.prose import sentence
from reports.pictures.figures import picture
from reports.student.decisions import decisions_on
from reports.student.issues import Issue, Review
from reports.student.samples import whole_sample
from reports.student.series import patch_path
from reports.student.wording import (
    badge_and_tone,
    detail_of,
    fix_words,
    is_only_grouped,
    reason_paragraphs,
    remedy_for,
    tags_of,
    why_of,
)
from reports.student.words import commit_of, place_of
from rules.diagnosis.counterexample import table_of
from rules.finding import Finding, Table


def card(review: Review, issue: Issue) -> Card:
    """Return everything that the record holds about an issue."""
    lead = issue.lead
    badge, tone = badge_and_tone(review, issue)
    blocks: list[Block] = list(decisions_on(review, issue))
    for finding in issue.findings:
        blocks += _finding(review, issue, finding)
    if why := why_of(review, lead):
        blocks.append(Paragraph(why, "일반적으로"))
    return Card(lead.id, tone, "통과" if tone == "strength" else badge, issue.title, tags_of(review, issue), blocks)


def tables_of(finding: Finding) -> list[Table]:
    """Return a finding's tables, without the one that only repeats its counterexample."""
    repeated = table_of(finding.counterexample) if finding.counterexample else None
    return [table for table in finding.tables if table.rows and table != repeated]


def patch_links(review: Review, *findings: Finding) -> list[Link]:
    """Return links to the findings' patches that are saved."""
    diffs = review.series.diffs
    return [Link("패치 파일", patch_path(finding.id), diffs[finding.id]) for finding in findings if finding.id in diffs]


def patch_blocks(review: Review, finding: Finding) -> Iterator[Block]:
    """Yield what running a finding's patch showed, and the patch itself unless it is not to be applied."""
    if not finding.fix:
        return
    series, (label, text) = review.series, fix_words(finding.fix)
    patch = series.diffs.get(finding.id, "")
    if finding.fix.status == "no-effect" and review.fix_mattered(finding):
        text += " 그러나 채점에 쓴 다른 입력에서는 이 수정으로 결과가 달라졌다."
    if finding.id in series.left_out:
        text += " 다른 패치와 같은 곳을 고치므로 패치는 싣지 않는다."
    elif finding.id in series.taken:
        text += "" if patch else " 이 수정은 앞의 패치에 들어 있다."
    elif finding.fix.status not in ("ineffective", "harmful") and (patch := series.alone(finding)):
        text += " 패치 파일에는 넣지 않았으며, 제출한 그대로의 코드에 적용된다."
    if patch and not can_be_copied(patch):
        text += " 파일에 그대로 보여 줄 수 없는 문자가 있어서, 화면의 내용을 복사해서는 적용할 수 없다."
    yield Paragraph(text, label, links=patch_links(review, finding))
    if patch:
        yield Diff(patch)


def _finding(review: Review, issue: Issue, finding: Finding) -> Iterator[Block]:
    is_lead = finding is issue.lead
    if not is_lead:
        yield Paragraph(f"{sentence(finding.title)} {place_of(finding)}", _relation(review, issue, finding))
    if is_lead or finding.detail != issue.lead.detail:
        yield from (Paragraph(part) for part in detail_of(finding).split("\n\n") if part.strip())
    if finding.counterexample:
        yield whole_sample(finding.counterexample)
    yield from reason_paragraphs(finding)
    yield from (excerpt for excerpt in finding.excerpts if is_lead or excerpt not in issue.lead.excerpts)
    shown = {(excerpt.path, line) for excerpt in finding.excerpts for line, _ in excerpt.notes}
    if places := [place for place in finding.related if (place.path, place.line) not in shown]:
        yield Bullets([Paragraph(f"{place_of(place)} {place.note}", tone="quiet") for place in places])
    yield from tables_of(finding)
    yield from filter(None, map(picture, finding.figures))
    if finding.commit:
        yield Paragraph(commit_of(review.audit, finding.commit), "들어온 커밋")
    remedy = remedy_for(review, finding)
    if remedy and (is_lead or remedy != remedy_for(review, issue.lead)):
        yield Paragraph(remedy, "고치는 법")
    yield from patch_blocks(review, finding)
    if finding.id in review.series.diffs:
        name = patch_path(finding.id).removeprefix("patches/")
        yield Command("앞의 패치들을 적용한 뒤, 패치 파일을 제출물의 최상위 폴더에 두고", f"git apply {name}")
    if finding.silenced:
        yield Paragraph("소스의 주석으로 훅에서는 꺼 둔 지적이다. 감사에서는 그대로 다룬다.", tone="quiet")
    yield from _runs(finding)
    yield Paragraph(f"지적 번호: {quote(finding.id)}", tone="quiet")


def _relation(review: Review, issue: Issue, finding: Finding) -> str:
    """Name what a finding is to its issue's lead. Sharing a cause does not make it a consequence."""
    if finding in issue.repeats:
        return "같은 종류의 지적"
    if is_only_grouped(review, issue, finding):
        return "함께 묶은 지적"
    label = "원인" if finding in review.standing.lineage(issue.lead) else "원인이 같은 지적"
    return f"{label}(의심)" if finding.basis == "suspected" else label


def _runs(finding: Finding) -> Iterator[Block]:
    if not finding.evidence:
        return
    runs = []
    for run in dict.fromkeys(finding.evidence):
        inputs = [Link(path.rpartition("/")[2], path) for path in run.inputs]
        runs.append(Paragraph(f"{run.label}: {quote(run.command, 2000)}", tone="quiet", links=inputs))
    yield Bullets(runs)
    yield Command("이 실행을 다시 하려면 보고서 폴더에서", f"auditor replay . {shlex.quote(finding.id)}", True)
