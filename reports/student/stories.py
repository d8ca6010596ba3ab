"""One issue as the report tells it, once: a serious one in full, a lesser one in a few sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reference_impls.common.text import quote
from reports.layout.blocks import Block, Bullets, Card, Fold, Paragraph, Section, to_appendix
from reports.layout.prose import opening, sentence
from reports.pictures.figures import picture
from reports.student.cards import patch_blocks, patch_links, tables_of
from reports.student.decisions import decisions_on
from reports.student.issues import Issue, Review
from reports.student.samples import short_sample
from reports.student.wording import (
    action_of,
    badge_and_tone,
    cure_of,
    detail_of,
    fix_words,
    further_causes,
    is_only_grouped,
    is_symptom,
    lacks_cause,
    no_cause,
    price_of,
    reason_of,
    reason_paragraphs,
    remedy_for,
    remedy_of,
    tags_of,
    why_of,
)
from reports.student.words import commit_of, place_of
from rules.diagnosis.counterexample import is_short_case
from rules.experiments.probing import GENERATED, PLAIN_INPUT
from rules.finding import Counterexample, Excerpt, Finding, Table

_TABLE_ROWS, _DIFF_LINES, _LISTED, _SHORT_SENTENCE = 6, 24, 4, 120


def stories(review: Review, assignment: str | None, further: Sequence[Card] = ()) -> Iterator[Block]:
    """Yield an assignment's issues, or with None the repository's, worst first. What costs nothing is folded.

    `further` are brief cards for points that no finding accounts for.
    """
    full, lesser, notes = review.tiers(assignment)
    shown: set[Counterexample] = set()
    for issue in full:
        yield _card(review, issue, tags_of(review, issue), list(_story(review, issue, shown)), brief=False)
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


def _story(review: Review, issue: Issue, shown: set[Counterexample]) -> Iterator[Block]:
    """Yield what happens, the input that shows it, the reason, the line, what else it explains, and last the fix.

    `shown` are the runs that earlier cards have shown, to which this card's is added.
    """
    lead, cure = issue.lead, cure_of(review, issue)
    examples = [(f, f.counterexample) for f in (cure, lead, *issue.linked) if f.counterexample]
    is_mended = bool(cure.reason) and cure.id in review.series.taken
    yield from map(Paragraph, filter(None, detail_of(lead).split("\n\n")))
    if examples:
        owner, example = min(examples, key=lambda pair: bool(pair[1].source) and not is_short_case(pair[1]))
        yield from _example(lead, owner, example, example in shown)
        shown.add(example)
    else:
        yield from map(_first_rows, tables_of(lead)[:1])
    yield from filter(None, map(picture, lead.figures[:1]))
    if cure.id == lead.cause:
        yield Paragraph(f"{_located(cure, lead)} {reason_of(cure) or opening(detail_of(cure), 2)}", "원인")
    elif cure is not lead and cure.reason:
        yield Paragraph(f"{sentence(cure.reason)} {cure.watched}", "원인 가운데 하나")
    else:
        yield from reason_paragraphs(lead)
    if not (is_mended and _has_short_patch(review, cure)):  # a diagnosed line is in its patch
        yield from map(_around_marks, (cure.excerpts or lead.excerpts)[:1])
    yield from _companions(review, issue, has_example=bool(examples))
    yield from _background(review, issue)
    if lacks_cause(review, issue):
        yield Paragraph(f"{no_cause(review, issue)} {remedy_of(review, issue)}", "해 볼 것")
    elif not is_mended and (remedy := remedy_of(review, issue)):
        yield Paragraph(remedy, "고치는 법")
    if repeats := _repeats(review, issue):
        yield Paragraph(repeats)
    yield from _fixes(review, issue)


def _example(lead: Finding, owner: Finding, example: Counterexample, was_shown: bool) -> Iterator[Block]:
    """Yield a run. Unless the card's words are about that very run, say which one it is and what is wrong in it."""
    if was_shown:
        yield Paragraph("입력과 출력은 앞의 지적에 실린 것과 같다.", tone="quiet")
        return
    if example.inputs and (owner is not lead or lead.observed):
        seen = " ".join(text for text in example.observed[:2] if text not in lead.detail)
        yield Paragraph(f"{example.source or '따로 찾은 입력'}. {seen}", "실린 입력", tone="quiet")
    yield short_sample(example)


def _companions(review: Review, issue: Issue, has_example: bool) -> Iterator[Block]:
    """Yield one finding of each other rule that the same cause explains. An example replaces their details."""
    lead, cure = issue.lead, cure_of(review, issue)
    by_rule: dict[str, Finding] = {}
    for finding in filter(review.standing.certain, issue.linked):
        is_told = finding is cure and (cure.id == lead.cause or bool(cure.reason))
        # That some small input fails is just what the example shows.
        is_plain = has_example and is_symptom(finding) and finding.key in (GENERATED, PLAIN_INPUT)
        if not is_told and not is_plain and finding.title != lead.title:
            by_rule.setdefault(finding.rule, finding)
    is_measured = not has_example and not is_symptom(lead)
    by_label: dict[str, list[str]] = {"원인이 같은 문제": [], "함께 묶은 지적": []}
    for finding in list(by_rule.values())[:_LISTED]:
        is_a_claim = review.rule(finding).theme in ("docs", "results")
        has_figures = (is_measured or is_a_claim) and finding.basis == "proven" and finding.detail != lead.detail
        text = f"{_located(finding, lead)} {opening(detail_of(finding), 2) if has_figures else ''}".strip()
        by_label["함께 묶은 지적" if is_only_grouped(review, issue, finding) else "원인이 같은 문제"].append(text)
    for label, said in by_label.items():
        if is_measured and len(said) > 1:
            yield Paragraph("", label)
            yield Bullets([Paragraph(text) for text in said])
        elif said:
            yield Paragraph(" ".join(said), label)


def _fixes(review: Review, issue: Issue) -> Iterator[Block]:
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
        if _has_short_patch(review, finding):
            yield from diff


def _has_short_patch(review: Review, finding: Finding) -> bool:
    return 0 < review.series.diffs.get(finding.id, "").count("\n") <= _DIFF_LINES


def _background(review: Review, issue: Issue) -> Iterator[Paragraph]:
    """Say what else the price pays for, when the fault came in unless it always was there, and why it matters."""
    audit, lead = review.audit, issue.lead
    if others := further_causes(review, issue):
        places = ", ".join(dict.fromkeys(map(place_of, others)))
        yield Paragraph(f"이 감점에는 이 프로그램에서 찾은 다른 원인({places})의 몫도 들어 있을 수 있다.")
    first_commits = {assignment.commits[0] for assignment in audit.assignments if assignment.commits}
    if issue.commit and issue.commit not in first_commits and audit.submission.commit_count != 1:
        yield Paragraph(commit_of(audit, issue.commit), "들어온 커밋")
    is_first = lead is next(other.lead for other in review.issues if other.lead.rule == lead.rule)
    if is_first and (why := why_of(review, lead)):
        yield Paragraph(opening(why, 2), "일반적으로")  # without a label, it reads as a claim about this program


def _brief(review: Review, issue: Issue) -> Card:
    lead, fixed = issue.lead, issue.verified
    parts = []
    if origin := review.origin(issue):
        parts.append(f"{origin.assignment or '저장소'}의 지적({place_of(origin)})과 원인이 같다.")
    elif lead.id not in review.standing.dismissed:
        parts += map(sentence, _what_happens(review, issue))
        if lacks_cause(review, issue) and not lead.remedy:
            parts.append(no_cause(review, issue))
        elif lead.reason and lead.id in review.series.taken:
            parts.append(f"고치는 법: {action_of(review, issue)}")
        elif remedy := remedy_of(review, issue):  # whole, since its last sentence may say when it does not apply
            parts.append(f"고치는 법: {remedy}")
        if fixed and fixed.fix and not fixed.reason:
            parts.append(f"고쳐서 확인했다. {sentence(fixed.fix.effect)}".strip())
        elif lead.fix and lead.fix.status in ("harmful", "ineffective"):
            parts.append(opening(fix_words(lead.fix)[1]))
    text = " ".join(filter(None, [*parts, _repeats(review, issue)]))
    return _card(review, issue, [place_of(lead), price_of(review, issue)], _with_patches(review, issue, text))


def _with_patches(review: Review, issue: Issue, text: str) -> list[Paragraph]:
    """Return the text with its patches. One that edits another place than the lead's says which."""
    links = patch_links(review, issue.lead, *issue.linked)
    for finding in issue.repeats:
        where = f"({place_of(finding, with_folder=False).replace('`', '')})" if finding.path else ""
        links += [replace(link, label=link.label + where) for link in patch_links(review, finding)]
    return [Paragraph(text, links=links)] if text or links else []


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
        case, *_, examples = lead.tables[0].rows[0]
        return [f"{quote(case)} 케이스의 예: {examples}.", opening(detail)]
    if lead.rule == "interface-deviation":  # each sentence is a deviation that has to be mended
        return [detail]
    return [opening(detail, 3 if is_symptom(lead) else 2)]


def _note(review: Review, issue: Issue) -> Card:
    """Return a title with its place, and with what a run showed if there was one."""
    lead = issue.lead
    is_measured = lead.basis == "proven" and lead.id not in review.standing.dismissed
    text = opening(detail_of(lead), 2) if is_measured else ""
    card = _card(review, issue, [place_of(lead)], _with_patches(review, issue, text))
    return replace(card, title=sentence(issue.title))


def _repeats(review: Review, issue: Issue) -> str:
    """Name the other findings of the lead's rule. One that says something else keeps its own title and advice."""
    lead, parts = issue.lead, []
    same = sorted((f for f in issue.repeats if f.title == lead.title and f.path), key=lambda f: (f.path, f.line or 0))
    if places := list(dict.fromkeys(map(place_of, same))):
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
    """Return a finding's title as a sentence, with its place if that is a line of its own. A failure has none."""
    if finding.line is None or is_symptom(finding) or place_of(finding) == place_of(lead):
        return sentence(finding.title)
    return f"{finding.title.rstrip('.')}({place_of(finding, with_folder=finding.path != lead.path)})."


def _first_rows(table: Table) -> Table:
    if len(table.rows) <= _TABLE_ROWS:
        return table
    caption = f"{table.caption} (전체 {len(table.rows)}행 중 {_TABLE_ROWS}행)".strip()
    return replace(table, rows=table.rows[:_TABLE_ROWS], caption=caption)


def _around_marks(excerpt: Excerpt) -> Excerpt:
    """Return the marked lines and what lies between them, with one line before. Unmarked lines are all kept.

    Where the last marked line breaks off in a list of arguments, the lines that go on with it are kept too.
    """
    marked = [line for line, note in excerpt.notes if note]
    if not marked:
        return excerpt
    first = max(min(marked) - 1, excerpt.first_line)
    if not excerpt.lines[first - excerpt.first_line].strip():
        first = min(marked)
    end = max(marked) - excerpt.first_line + 1
    while end < len(excerpt.lines) and excerpt.lines[end - 1].rstrip().endswith((",", "(")):
        end += 1
    lines = excerpt.lines[first - excerpt.first_line : end]
    return replace(excerpt, first_line=first, lines=lines)
