"""One issue as the report tells it, once: a serious one in full, a lesser one in a few sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reports.layout.blocks import Block, Bullets, Card, Fold, Paragraph, Section, to_appendix
from reports.layout.patches import patch_of, patch_path
from reports.layout.prose import opening, sentence, unsaid
from reports.pictures.figures import picture
from reports.student.cards import patch_blocks, patch_links, reason_of, tables_of
from reports.student.decisions import decisions_on
from reports.student.issues import Issue, Review
from reports.student.samples import short_sample
from reports.student.wording import (
    BASES,
    badge_and_tone,
    commit_in,
    cure_of,
    fix_words,
    is_symptom,
    lacks_cause,
    no_cause,
    price_of,
    remedy_for,
    remedy_of,
    verified_in,
)
from reports.student.words import commit_of, place_of
from rules.finding import Excerpt, Finding, Table

_TABLE_ROWS, _DIFF_LINES, _LISTED, _SHORT_SENTENCE = 6, 24, 4, 120


def stories(review: Review, assignment: str | None) -> Iterator[Block]:
    """Yield an assignment's issues, or with None the repository's, worst first. What costs nothing is folded."""
    issues = [issue for issue in review.of(assignment) if issue.lead.severity != "strength"]
    full = [issue for issue in issues if _is_told_in_full(review, issue)]
    lesser = [issue for issue in issues if issue not in full and _is_told_briefly(review, issue)]
    yield from (_full(review, issue) for issue in full)
    if lesser:
        yield Section("그 밖에 고칠 것" if full else "고칠 것", [_brief(review, issue) for issue in lesser])
    if notes := [_note(review, issue) for issue in issues if issue not in full and issue not in lesser]:
        yield Fold(f"참고 {len(notes)}건(감점 없음)" if review.audit.assignments else f"참고 {len(notes)}건", notes)


def _is_told_in_full(review: Review, issue: Issue) -> bool:
    if not review.standing.certain(issue.lead):
        return False
    return issue.wrong or issue.lead.holds or (issue.lead.severity != "minor" and review.origin(issue) is None)


def _is_told_briefly(review: Review, issue: Issue) -> bool:
    is_decided = any(decisions_on(review, issue.findings))
    return review.standing.certain(issue.lead) or is_decided or issue.lead.holds or bool(review.cost(issue))


def _card(review: Review, issue: Issue, tags: Sequence[str], blocks: Sequence[Block], brief: bool = True) -> Card:
    badge, tone = badge_and_tone(review, issue)
    evidence = to_appendix("근거", issue.evidence_anchor)
    told = [*blocks, *decisions_on(review, issue.findings)]
    title = sentence(issue.lead.title) if brief else issue.lead.title.rstrip(".")
    return Card(issue.lead.id, tone, badge, title, [tag for tag in tags if tag], told, brief=brief, evidence=evidence)


def _full(review: Review, issue: Issue) -> Card:
    tags = [place_of(issue.lead), BASES[issue.lead.basis], price_of(review, issue)]
    return _card(review, issue, tags, list(_story(review, issue)), brief=False)


def _story(review: Review, issue: Issue) -> Iterator[Block]:
    """Yield what happens, the input that shows it, the reason, the line, what else it explains, and last the fix."""
    lead, cure = issue.lead, cure_of(review, issue)
    example = next((f.counterexample for f in (lead, *issue.linked) if f.counterexample), None)
    patched = [finding for finding in issue.findings if _has_short_patch(review, finding)]
    said = _said_in_the_opening(review, issue)
    yield from (Paragraph(text) for part in lead.detail.split("\n\n") if (text := unsaid(part, said)))
    if example:
        yield short_sample(example)
    else:
        yield from map(_first_rows, tables_of(lead)[:1])
    yield from filter(None, map(picture, lead.figures[:1]))
    if cure is not lead and cure in review.standing.lineage(lead):
        yield Paragraph(f"{_located(cure, lead)} {reason_of(cure) or opening(cure.detail, 2)}", "원인")
    elif reason := reason_of(lead):
        yield Paragraph(reason, "원인")
    # A diagnosed line is in its patch.
    if not (cure.reason and cure in patched):
        yield from map(_around_marks, (cure.excerpts or lead.excerpts)[:1])
    yield from _companions(review, issue, measured=example is None and not is_symptom(lead))
    if background := _background(review, issue):
        yield Paragraph(background)
    if not (cure.reason and cure in patched):
        yield from _advice(review, issue)
    if repeats := _repeats(review, issue):
        yield Paragraph(repeats)
    yield from _fixes(review, issue, patched)


def _said_in_the_opening(review: Review, issue: Issue) -> str:
    """Return the result with which the issue's assignment opens, if the issue is about that result alone."""
    assignment = next((a for a in review.audit.assignments if a.id == issue.lead.assignment), None)
    failing = [case for case in assignment.cases if case.required and case.quality != "right"] if assignment else []
    return failing[0].summary if len(failing) == 1 and is_symptom(issue.lead) and issue.lead.scope == "result" else ""


def _companions(review: Review, issue: Issue, measured: bool) -> Iterator[Block]:
    """Yield one finding of each other rule that the same cause explains. A counterexample replaces their details."""
    lead, label = issue.lead, "원인이 같은 문제"
    by_rule: dict[str, Finding] = {}
    for finding in filter(review.standing.certain, issue.linked):
        if finding not in review.standing.lineage(lead) and finding.title != lead.title:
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
    if not lacks_cause(review, issue):
        if remedy:
            yield Paragraph(remedy, "고치는 법")
    elif issue.lead.remedy:
        yield Paragraph(f"{remedy} 이런 증상의 흔한 처방이며, 이 코드에 적용해 확인하지는 못했다.", "해 볼 것")
    else:
        yield Paragraph(remedy if no_cause(review) in issue.lead.detail else f"{no_cause(review)} {remedy}", "해 볼 것")


def _fixes(review: Review, issue: Issue, patched: Sequence[Finding]) -> Iterator[Block]:
    """Yield every different patch that was run. A long one is only linked."""
    tried = {f.fix.diff or f.id: (f, f.fix) for f in reversed(issue.findings) if f.fix and f.fix.status != "not-run"}
    said = set()
    for finding, fix in reversed(tried.values()):
        label, text = fix_words(fix)
        words, *diff = patch_blocks(review, finding)
        if text in said and finding.line:
            words = Paragraph(f"{place_of(finding)} 줄도 함께 고친다.", label, links=patch_links(review, finding))
        said.add(text)
        yield words
        if finding in patched:
            yield from diff


def _has_short_patch(review: Review, finding: Finding) -> bool:
    return bool(patch_path(finding)) and patch_of(finding, review.audit.findings).count("\n") <= _DIFF_LINES


def _background(review: Review, issue: Issue) -> str:
    """Say why a fault matters, unless a failure makes that plain, and when it came in, unless it always was there."""
    lead, parts = issue.lead, []
    is_first = lead is next(other.lead for other in review.issues if other.lead.rule == lead.rule)
    if is_first and not lead.reason and not is_symptom(lead):
        parts.append(opening(review.rule(lead).why, 2))
    first_commits = {assignment.commits[0] for assignment in review.audit.assignments if assignment.commits}
    if (commit := commit_in(issue)) and commit not in first_commits and review.audit.submission.commit_count != 1:
        parts.append(f"{commit_of(review.audit, commit)} 커밋에서 들어왔다.")
    return " ".join(parts).strip()


def _brief(review: Review, issue: Issue) -> Card:
    lead, fixed = issue.lead, verified_in(issue)
    parts, links = [], []
    if origin := review.origin(issue):
        parts.append(f"{origin.assignment or '저장소'}의 지적({place_of(origin)})과 원인이 같다.")
    elif lead.id not in review.standing.dismissed:
        parts += _what_happens(review, issue)
        if not lacks_cause(review, issue) or lead.remedy:
            parts.append(opening(remedy_of(review, issue), 2))
        elif no_cause(review) not in " ".join(parts):
            parts.append(no_cause(review))
        if fixed and fixed.fix and not fixed.reason:
            parts.append(f"고쳐서 확인했다. {sentence(fixed.fix.effect)}".strip())
        elif lead.fix and lead.fix.status in ("harmful", "ineffective"):
            parts.append(opening(fix_words(lead.fix)[1]))
        links = [link for finding in issue.findings for link in patch_links(review, finding)]
    parts.append(_repeats(review, issue))
    text = " ".join(part for part in parts if part)
    said = [Paragraph(text, links=links)] if text else []
    return _card(review, issue, [place_of(lead), price_of(review, issue)], said)


def _what_happens(review: Review, issue: Issue) -> list[str]:
    """Return the sentences that a brief entry has room for: a measured symptom if there is one, else the detail."""
    lead = issue.lead
    symptoms = [finding for finding in issue.linked if review.standing.certain(finding) and finding.basis == "proven"]
    if symptoms and lead.reason:
        titles = [sentence(finding.title) for finding in symptoms[:2] if finding.title != lead.title]
        return list(dict.fromkeys([*titles, reason_of(lead)]))
    if symptoms and not is_symptom(lead):
        return [opening(lead.detail), sentence(symptoms[0].title), opening(symptoms[0].detail, 2)]
    if reason := reason_of(lead):
        return [opening(lead.detail), reason]
    if lead.scope == "hygiene" and lead.basis != "proven":
        detail = opening(lead.detail)
        return [detail] if len(detail) <= _SHORT_SENTENCE and not detail.startswith(place_of(lead) or " ") else []
    if lead.rule == "output-format" and lead.tables and lead.tables[0].rows and lead.tables[0].rows[0][-1]:
        return [f"예: {lead.tables[0].rows[0][-1]}.", opening(lead.detail)]
    return [opening(lead.detail, 3 if is_symptom(lead) else 2)]


def _note(review: Review, issue: Issue) -> Card:
    """Return a title with its place, and with what a run showed if there was one."""
    lead = issue.lead
    measured = [Paragraph(opening(lead.detail, 2))] if lead.basis == "proven" and lead.detail else []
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
        return f"{_located(finding, lead)} {opening(finding.detail, 2)}".strip()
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
