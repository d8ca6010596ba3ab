"""One issue in full: what happens, why it matters, the evidence, the commit, the fix and how to see it again."""

import re
from collections.abc import Iterator, Sequence

from reference_impls.common.text import quote
from reports.blocks import Block, Bullets, Card, Diff, Fold, Paragraph, Picture
from reports.narrative.decisions import decisions_on
from reports.narrative.issues import Issue, Review
from reports.pictures.figures import picture
from reports.prose import sentence
from reports.words import commit_of, place_of, points
from rules.finding import SEVERITY_NAMES, Excerpt, Finding, Fix

_BASES = {"proven": "실행으로 확인", "read": "파일에서 확인", "suspected": "의심 단계, 감점 없음"}
_FIXES = {
    "verified": "아래 수정을 적용하고 다시 실행해 확인했다.",
    "partial": "아래 수정으로 이 증상은 사라지지만 프로그램에는 다른 결함이 남는다.",
    "harmful": "가장 간단한 수정은 적용해 보니 프로그램을 망가뜨려서 권하지 않는다.",
    "no-effect": "아래 수정을 적용해 실행했지만 결과에서 잴 수 있는 차이는 없었다.",
    "ineffective": "가장 간단한 수정을 적용해 실행해 봤지만 그것만으로는 해결되지 않았다.",
    "not-run": "아래 수정안은 실행해서 확인하지는 않았다.",
}
_OPEN_DIFF_LINES, _FULL_REPEATS, _LISTED_PLACES = 24, 3, 8


def patch_path(finding: Finding) -> str | None:
    """Where a finding's patch is saved. Only a patch that was run, and did no harm, is."""
    if finding.fix and finding.fix.diff and finding.fix.status in ("verified", "no-effect"):
        return f"patches/{re.sub(r'[^A-Za-z0-9-]', '_', finding.id)}.patch"
    return None


def card(review: Review, issue: Issue) -> Card:
    lead = issue.lead
    dismissed, doubted = lead.id in review.standing.dismissed, lead.basis == "suspected"
    badge = "철회" if dismissed else "의심" if doubted else SEVERITY_NAMES[lead.severity]
    tone = "note" if dismissed or doubted else lead.severity
    if lead.severity == "strength":
        return Card(lead.id, tone, badge * dismissed, issue.title, [], list(_praise(review, issue)), dismissed)
    tags = [tag for tag in (place_of(lead), _BASES[lead.basis], _price(review, issue)) if tag]
    folded = tone in ("minor", "note") or (review.origin(issue) is not None and not issue.wrong)
    return Card(lead.id, tone, badge, issue.title, tags, list(_body(review, issue)), folded)


def cure_of(review: Review, issue: Issue) -> Finding:
    """The first cause that is certain and has a remedy, since mending it mends the rest."""
    family = (finding for finding in (issue.lead, *issue.linked) if finding.remedy or review.rule(finding).remedy)
    certain = filter(review.standing.certain, family)
    return min(certain, key=lambda finding: len(review.standing.lineage(finding)), default=issue.lead)


def remedy_of(review: Review, issue: Issue) -> str:
    cure = cure_of(review, issue)
    return cure.remedy or review.rule(cure).remedy


def commit_in(issue: Issue) -> str | None:
    return next((finding.commit for finding in (issue.lead, *issue.linked) if finding.commit), None)


def relation(review: Review, lead: Finding, other: Finding) -> str:
    """What a linked finding is to its issue's lead."""
    if other in review.standing.lineage(lead):
        return "원인"
    return "그 결과" if lead in review.standing.lineage(other) else "같은 원인"


def _price(review: Review, issue: Issue) -> str:
    if cost := review.cost(issue):
        return f"감점 {points(cost)}"
    kind = review.charges[issue.lead.id].kind if issue.lead.id in review.charges else None
    if kind == "same-cause" and (origin := review.origin(issue)) and origin.assignment:
        return f"{origin.assignment}에서 한 번만 감점"
    if kind == "proposed":
        return "조교가 확인하기 전에는 감점 없음"
    if kind in ("capped", "extra-capped"):
        return "감점 상한에 닿아 추가 감점 없음"
    return "감점 없음" if review.standing.certain(issue.lead) else ""


def _praise(review: Review, issue: Issue) -> Iterator[Block]:
    lead = issue.lead
    yield from decisions_on(review, issue.findings)
    said = [case.summary for a in review.audit.assignments if a.id == lead.assignment for case in a.cases]
    if not any(summary and (summary in lead.detail or lead.detail in summary) for summary in said):
        yield from _paragraphs(lead.detail)
    exhibits = list(_exhibits(lead))
    yield from (block for block in exhibits if isinstance(block, Picture))
    if proof := [*(block for block in exhibits if not isinstance(block, Picture)), *_replay(issue)]:
        yield Fold(" · ".join(filter(None, ["근거", place_of(lead)])), proof)


def _body(review: Review, issue: Issue) -> Iterator[Block]:
    lead = issue.lead
    yield from decisions_on(review, issue.findings)
    if origin := review.origin(issue):
        where = " ".join(filter(None, [origin.assignment, place_of(origin)]))
        yield Paragraph(f"먼저 나온 지적({where})과 원인이 같다.", link=review.anchors[origin.id])
    yield from _paragraphs(lead.detail)
    yield from _exhibits(lead)
    previous = ""
    for finding in issue.linked:
        label = relation(review, lead, finding) + " (의심)" * (finding.basis == "suspected")
        yield from _companion(finding, "덧붙여" if label == previous == "그 결과" else label, lead)
        previous = label
    yield from _repeats(issue)
    if why := review.rule(lead).why:
        yield Paragraph(why, "왜 중요한가")
    if commit := commit_in(issue):
        yield Paragraph(commit_of(review.audit, commit), "들어온 커밋")
    if remedy := remedy_of(review, issue):
        yield Paragraph(remedy, "고치는 법")
    fixes = {finding.fix.diff: (finding, finding.fix) for finding in reversed(issue.findings) if finding.fix}
    for finding, fix in list(reversed(fixes.values()))[:_FULL_REPEATS]:
        yield from _fix(finding, fix)
    if any(finding.silenced for finding in issue.findings):
        yield Paragraph("소스의 주석으로 훅에서는 꺼 둔 지적이다. 감사에서는 그대로 다룬다.", tone="quiet")
    yield from _replay(issue)


def _companion(finding: Finding, label: str, lead: Finding) -> Iterator[Block]:
    place = place_of(finding) if place_of(finding) != place_of(lead) else ""
    title = finding.title.rstrip(".") + (f"({place})." if place else ".")
    first, *rest = (finding.detail * (finding.detail != lead.detail)).split("\n\n")
    yield Paragraph(f"{title} {first}", label)
    yield from _paragraphs("\n\n".join(rest))
    seen = {(excerpt.path, excerpt.first_line + n) for excerpt in lead.excerpts for n in range(len(excerpt.lines))}
    yield from _exhibits(finding, excerpts=(finding.path, finding.line) not in seen)


def _repeats(issue: Issue) -> Iterator[Block]:
    for finding in issue.repeats[:_FULL_REPEATS]:
        yield from _companion(finding, "또 한 곳", issue.lead)
    if rest := issue.repeats[_FULL_REPEATS:]:
        items = [Paragraph(f"{place_of(finding)} {sentence(finding.title)} ({quote(finding.id)})") for finding in rest]
        yield Fold(f"나머지 {len(rest)}곳", [Bullets(items)])


def _paragraphs(text: str) -> Iterator[Block]:
    return (Paragraph(part) for part in text.split("\n\n") if part.strip())


def _exhibits(finding: Finding, excerpts: bool = True) -> Iterator[Block]:
    kept = _distinct(finding.excerpts)
    yield from kept if excerpts else ()
    shown = {(excerpt.path, line) for excerpt in kept for line, _ in excerpt.notes}
    unseen = (place for place in finding.related if (place.path, place.line) not in shown)
    places = [place for place in unseen if place_of(place) not in finding.detail]
    if places:
        listed = Bullets([Paragraph(f"{place_of(place)} {place.note}", tone="quiet") for place in places])
        yield listed if len(places) <= _LISTED_PLACES else Fold(f"관련된 곳 {len(places)}군데", [listed])
    yield from (table for table in finding.tables if table.rows)
    yield from filter(None, map(picture, finding.figures))


def _distinct(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """A copy of lines that are already shown is worth only its address."""
    by_text: dict[tuple[str, ...], Excerpt] = {}
    for excerpt in excerpts:
        marked = dict(excerpt.notes)
        lines = (line.strip() for number, line in enumerate(excerpt.lines, excerpt.first_line) if number in marked)
        by_text.setdefault(tuple(lines) or excerpt.lines, excerpt)
    return list(by_text.values())


def _fix(finding: Finding, fix: Fix) -> Iterator[Block]:
    yield Paragraph(
        f"{_FIXES[fix.status]} {sentence(fix.effect)}", "검증한 수정" if fix.status == "verified" else "수정안"
    )
    if fix.diff and fix.status != "ineffective":
        diff = Diff(fix.diff)
        yield diff if fix.diff.count("\n") <= _OPEN_DIFF_LINES else Fold("수정 내용", [diff])
    if path := patch_path(finding):
        yield Paragraph(f"저장소 최상위에서 `git apply <보고서 폴더>/{path}`", "적용", tone="quiet")


def _replay(issue: Issue) -> Iterator[Block]:
    findings = (issue.lead, *issue.linked, *issue.repeats[:_FULL_REPEATS])
    proven = [finding for finding in findings if finding.evidence]
    blocks: list[Block] = []
    for finding in proven:
        runs = [
            Paragraph(
                f"{run.label}: {quote(run.command)}"
                + (f" (입력: {', '.join(map(quote, run.inputs))})" * bool(run.inputs)),
                tone="quiet",
            )
            for run in finding.evidence
        ]
        blocks += [
            Paragraph(f"보고서 폴더에서 {quote(f'auditor replay . {finding.id}')}", tone="quiet"),
            Bullets(list(dict.fromkeys(runs))),
        ]
    if blocks:
        yield from blocks if issue.lead.severity == "strength" else [Fold("직접 다시 실행하기", blocks)]
    if issue.lead.severity != "strength":
        yield Paragraph(f"지적 번호: {', '.join(quote(finding.id) for finding in findings)}", tone="quiet")
