"""One issue as the report tells it, once: a serious one in full, a lesser one in a few sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reports.layout.blocks import Block, Bullets, Card, Fold, Paragraph, Section, to_appendix
from reports.layout.prose import opening, sentence, unsaid
from reports.pictures.figures import picture
from reports.student.cards import patch_blocks, patch_links, tables_of
from reports.student.decisions import decisions_on
from reports.student.issues import Issue, Review
from reports.student.samples import short_sample
from reports.student.wording import (
    BASES,
    action_of,
    badge_and_tone,
    commit_in,
    cure_of,
    detail_of,
    fix_words,
    is_symptom,
    lacks_cause,
    no_cause,
    price_of,
    reason_of,
    remedy_for,
    remedy_of,
    unpaid_causes,
    verified_in,
)
from reports.student.words import commit_of, place_of
from rules.finding import Counterexample, Excerpt, Finding, Table

_TABLE_ROWS, _DIFF_LINES, _LISTED, _SHORT_SENTENCE = 6, 24, 4, 120


def stories(review: Review, assignment: str | None, further: Sequence[Card] = ()) -> Iterator[Block]:
    """Yield an assignment's issues, or with None the repository's, worst first. What costs nothing is folded.

    `further` are brief cards for points that no finding accounts for.
    """
    full, lesser, notes = review.tiers(assignment)
    yield from (_full(review, issue) for issue in full)
    if brief := [*(_brief(review, issue) for issue in lesser), *further]:
        yield Section("그 밖에 고칠 것" if full else "고칠 것", brief)
    if notes:
        summary = f"참고 {len(notes)}건(감점 없음)" if review.audit.assignments else f"참고 {len(notes)}건"
        yield Fold(summary, [_note(review, issue) for issue in notes])


def _card(review: Review, issue: Issue, tags: Sequence[str], blocks: Sequence[Block], brief: bool = True) -> Card:
    badge, tone = badge_and_tone(review, issue)
    evidence = to_appendix("근거", issue.evidence_anchor)
    told = [*blocks, *decisions_on(review, issue)]
    title = sentence(issue.lead.title) if brief else issue.lead.title.rstrip(".")
    return Card(issue.lead.id, tone, badge, title, [tag for tag in tags if tag], told, brief=brief, evidence=evidence)


def _full(review: Review, issue: Issue) -> Card:
    tags = [place_of(issue.lead), BASES[issue.lead.basis], price_of(review, issue)]
    return _card(review, issue, tags, list(_story(review, issue)), brief=False)


def _story(review: Review, issue: Issue) -> Iterator[Block]:
    """Yield what happens, the input that shows it, the reason, the line, what else it explains, and last the fix."""
    lead, cure = issue.lead, cure_of(review, issue)
    examples = [(f, f.counterexample) for f in (cure, lead, *issue.linked) if f.counterexample]
    shown = min(examples, key=lambda pair: bool(pair[1].source), default=None)  # a reduced input comes first
    patched = [finding for finding in issue.findings if _has_short_patch(review, finding)]
    said, is_mended = _said_in_the_opening(review, issue), bool(cure.reason) and cure.id in review.series.taken
    yield from (Paragraph(text) for part in detail_of(lead).split("\n\n") if (text := unsaid(part, said)))
    if shown:
        yield from _example(lead, *shown)
    else:
        yield from map(_first_rows, tables_of(lead)[:1])
    yield from filter(None, map(picture, lead.figures[:1]))
    if cure is not lead and cure in review.standing.lineage(lead):
        yield Paragraph(f"{_located(cure, lead)} {reason_of(cure) or opening(detail_of(cure), 2)}", "원인")
    elif cure is not lead and cure.reason:
        yield Paragraph(f"{sentence(cure.reason)} {cure.watched}", "원인 가운데 하나")
    elif reason := reason_of(lead):
        yield Paragraph(reason, "원인")
    if not (is_mended and cure in patched):  # a diagnosed line is in its patch
        yield from map(_around_marks, (cure.excerpts or lead.excerpts)[:1])
    yield from _companions(review, issue, measured=shown is None and not is_symptom(lead))
    if background := _background(review, issue):
        yield Paragraph(background)
    if not is_mended:
        yield from _advice(review, issue)
    if repeats := _repeats(review, issue):
        yield Paragraph(repeats)
    yield from _fixes(review, issue, patched)


def _example(lead: Finding, shown: Finding, example: Counterexample) -> Iterator[Block]:
    """Yield a run. Unless the card's words are about that very run, say which one it is and what is wrong in it."""
    if example.inputs and (shown is not lead or lead.observed):
        seen = " ".join(text for text in example.observed[:2] if text not in lead.detail)
        yield Paragraph(
            f"아래는 {example.source or '이런 실패가 나는 작은 입력'}에서 실행한 결과다. {seen}", tone="quiet"
        )
    yield short_sample(example)


def _said_in_the_opening(review: Review, issue: Issue) -> str:
    """Return the result with which the issue's assignment opens, if the issue is about that result alone."""
    assignment = next((a for a in review.audit.assignments if a.id == issue.lead.assignment), None)
    failing = [case for case in assignment.cases if case.required and case.quality != "right"] if assignment else []
    return failing[0].summary if len(failing) == 1 and is_symptom(issue.lead) and issue.lead.scope == "result" else ""


def _companions(review: Review, issue: Issue, measured: bool) -> Iterator[Block]:
    """Yield one finding of each other rule that the same cause explains. A counterexample replaces their details."""
    lead, cure = issue.lead, cure_of(review, issue)
    label = "함께 묶은 지적" if lacks_cause(review, issue) else "원인이 같은 문제"
    by_rule: dict[str, Finding] = {}
    for finding in filter(review.standing.certain, issue.linked):
        is_told = finding in review.standing.lineage(lead) or (finding is cure and bool(cure.reason))
        if not is_told and finding.title != lead.title:
            by_rule.setdefault(finding.rule, finding)
    said = [_with_measurement(f, lead, measured or _is_a_claim(review, f)) for f in list(by_rule.values())[:_LISTED]]
    if measured and len(said) > 1:
        yield Paragraph("", label)
        yield Bullets([Paragraph(text) for text in said])
    elif said:
        yield Paragraph(" ".join(said), label)


def _advice(review: Review, issue: Issue) -> Iterator[Paragraph]:
    """Yield how to mend an issue. Advice for a failure whose cause was not found says so."""
    remedy = remedy_of(review, issue)
    if lacks_cause(review, issue):
        yield Paragraph(f"{no_cause(review, issue)} {remedy}", "해 볼 것")
    elif remedy:
        yield Paragraph(remedy, "고치는 법")


def _fixes(review: Review, issue: Issue, patched: Sequence[Finding]) -> Iterator[Block]:
    """Yield every different patch that was run. A long one is only linked."""
    tried = {f.fix.diff or f.id: (f, f.fix) for f in reversed(issue.findings) if f.fix and f.fix.status != "not-run"}
    said = set()
    for finding, fix in sorted(tried.values(), key=lambda pair: issue.findings.index(pair[0])):
        label, text = fix_words(fix)
        words, *diff = patch_blocks(review, finding)
        if text in said and finding.line and finding.id in review.series.diffs:
            words = Paragraph(f"{place_of(finding)} 줄도 함께 고친다.", label, links=patch_links(review, finding))
        said.add(text)
        yield words
        if finding in patched:
            yield from diff


def _has_short_patch(review: Review, finding: Finding) -> bool:
    return 0 < review.series.diffs.get(finding.id, "").count("\n") <= _DIFF_LINES


def _background(review: Review, issue: Issue) -> str:
    """Say why a fault matters, unless a failure makes that plain, and when it came in, unless it always was there."""
    lead, parts = issue.lead, []
    is_first = lead is next(other.lead for other in review.issues if other.lead.rule == lead.rule)
    if is_first and not lead.reason and not is_symptom(lead):
        parts.append(opening(review.rule(lead).why, 2))
    if issue.wrong and cure_of(review, issue).reason and (others := unpaid_causes(review, issue)):
        places = ", ".join(dict.fromkeys(map(place_of, others)))
        parts.append(f"이 감점은 틀린 결과 전체의 몫이고, 이 프로그램에서 찾은 원인은 더 있다({places}).")
    first_commits = {assignment.commits[0] for assignment in review.audit.assignments if assignment.commits}
    if (commit := commit_in(issue)) and commit not in first_commits and review.audit.submission.commit_count != 1:
        parts.append(f"{commit_of(review.audit, commit)} 커밋에서 들어왔다.")
    return " ".join(parts).strip()


def _brief(review: Review, issue: Issue) -> Card:
    lead, fixed = issue.lead, verified_in(issue)
    parts = []
    if origin := review.origin(issue):
        parts.append(f"{origin.assignment or '저장소'}의 지적({place_of(origin)})과 원인이 같다.")
    elif lead.id not in review.standing.dismissed:
        parts += _what_happens(review, issue)
        if lacks_cause(review, issue) and not lead.remedy:
            parts.append(no_cause(review, issue))
        elif lead.reason and lead.id in review.series.taken:
            parts.append(f"고치는 법: {action_of(review, issue)}")
        elif remedy := opening(remedy_of(review, issue), 2):
            parts.append(f"고치는 법: {remedy}")
        if fixed and fixed.fix and not fixed.reason:
            parts.append(f"고쳐서 확인했다. {sentence(fixed.fix.effect)}".strip())
        elif lead.fix and lead.fix.status in ("harmful", "ineffective"):
            parts.append(opening(fix_words(lead.fix)[1]))
    links = [link for finding in issue.findings for link in patch_links(review, finding)]
    parts.append(_repeats(review, issue))
    text = " ".join(part for part in parts if part)
    said = [Paragraph(text, links=links)] if text or links else []
    return _card(review, issue, [place_of(lead), price_of(review, issue)], said)


def _what_happens(review: Review, issue: Issue) -> list[str]:
    """Return the sentences that a brief entry has room for: a measured symptom if there is one, else the detail."""
    lead, detail = issue.lead, detail_of(issue.lead)
    symptoms = [finding for finding in issue.linked if review.standing.certain(finding) and finding.basis == "proven"]
    if symptoms and lead.reason:
        titles = [sentence(finding.title) for finding in symptoms[:2] if finding.title != lead.title]
        return list(dict.fromkeys([*titles, reason_of(lead)]))
    if symptoms and not is_symptom(lead):
        return [opening(detail), sentence(symptoms[0].title), opening(detail_of(symptoms[0]), 2)]
    if reason := reason_of(lead):
        return [opening(detail), reason]
    if lead.scope == "hygiene" and lead.basis != "proven":
        detail = opening(detail)
        return [detail] if len(detail) <= _SHORT_SENTENCE and not detail.startswith(place_of(lead) or " ") else []
    if lead.rule == "output-format" and lead.tables and lead.tables[0].rows and lead.tables[0].rows[0][-1]:
        return [f"예: {lead.tables[0].rows[0][-1]}.", opening(detail)]
    return [opening(detail, 3 if is_symptom(lead) else 2)]


def _note(review: Review, issue: Issue) -> Card:
    """Return a title with its place, and with what a run showed if there was one."""
    lead = issue.lead
    text = opening(detail_of(lead), 2) if lead.basis == "proven" else ""
    links = [link for finding in issue.findings for link in patch_links(review, finding)]
    measured = [Paragraph(text, links=links)] if text or links else []
    is_dismissed = lead.id in review.standing.dismissed
    card = _card(review, issue, [place_of(lead)], [] if is_dismissed else measured)
    return replace(card, title=sentence(issue.title))


def _repeats(review: Review, issue: Issue) -> str:
    """Name the other findings of the lead's rule. One that says something else keeps its own title and advice."""
    lead, parts = issue.lead, []
    if places := list(dict.fromkeys(place_of(f) for f in issue.repeats if f.title == lead.title and f.path)):
        rest = f" 외 {len(places) - _LISTED}곳" if len(places) > _LISTED else ""
        parts.append(f"{', '.join(places[:_LISTED])}{rest}에도 같은 문제가 있다.")
    different = [finding for finding in issue.repeats if finding.title != lead.title]
    for finding in different[:_LISTED]:
        parts.append(f"또 {_located(finding, lead)}")
        if remedy_for(review, finding) != remedy_for(review, lead):
            parts.append(opening(remedy_for(review, finding)))
    if rest_count := len(different[_LISTED:]):
        parts.append(f"나머지 {rest_count}건은 부록에 있다.")
    return " ".join(dict.fromkeys(parts))


def _located(finding: Finding, lead: Finding) -> str:
    """Return a finding's title as a sentence, with its place if that is a line of its own."""
    if finding.line is None or place_of(finding) == place_of(lead):
        return sentence(finding.title)
    place = (
        f"{finding.line}행" if finding.path == lead.path and not (finding.cell or finding.page) else place_of(finding)
    )
    return f"{finding.title.rstrip('.')}({place})."


def _is_a_claim(review: Review, finding: Finding) -> bool:
    return review.rule(finding).theme in ("docs", "results")


def _with_measurement(finding: Finding, lead: Finding, measured: bool) -> str:
    if measured and finding.basis == "proven" and finding.detail != lead.detail:
        return f"{_located(finding, lead)} {opening(detail_of(finding), 2)}".strip()
    return _located(finding, lead)


def _first_rows(table: Table) -> Table:
    if len(table.rows) <= _TABLE_ROWS:
        return table
    caption = f"{table.caption} (전체 {len(table.rows)}행 중 {_TABLE_ROWS}행)".strip()
    return replace(table, rows=table.rows[:_TABLE_ROWS], caption=caption)


def _around_marks(excerpt: Excerpt) -> Excerpt:
    """Return the marked lines and what lies between them, with one line before. Unmarked lines are all kept."""
    marked = [line for line, note in excerpt.notes if note]
    if not marked:
        return excerpt
    first = max(min(marked) - 1, excerpt.first_line)
    if not excerpt.lines[first - excerpt.first_line].strip():
        first = min(marked)
    lines = excerpt.lines[first - excerpt.first_line : max(marked) - excerpt.first_line + 1]
    return replace(excerpt, first_line=first, lines=lines)
