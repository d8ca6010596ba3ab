"""A fault as an example for the lecture. Paths often hold a student's name or number, so it shows none."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from reports.layout.blocks import Block, Diff, Paragraph
from reports.layout.listing import changed_lines
from reports.layout.prose import sentence
from reports.staff.evidence import OwnFault
from reports.student.issues import Review
from rules.finding import Excerpt, Finding


def clarity(fault: OwnFault) -> int:
    """Return how much an example of this fault would show."""
    return max(map(_clarity, fault.findings))


def example(review: Review, fault: OwnFault) -> list[Block]:
    finding = max(fault.findings, key=_clarity)
    places = [own.path for own in fault.findings]
    places += [place.path for own in fault.findings for place in own.related]
    places += [excerpt.path for excerpt in finding.excerpts]
    paths = set(filter(None, [*places, *(result.entry for result in review.audit.assignments)]))
    names = sorted({*paths, *(PurePosixPath(path).name for path in paths)}, key=len, reverse=True)

    def unnamed(text: str) -> str:
        pattern = "|".join(map(re.escape, names))
        return re.sub(pattern, lambda path: f"example{PurePosixPath(path[0]).suffix}", text) if names else text

    blocks: list[Block] = [Paragraph(unnamed(finding.detail.partition("\n\n")[0] or sentence(finding.title)))]
    for excerpt in finding.excerpts[:1]:
        notes = tuple((line, unnamed(note)) for line, note in excerpt.notes)
        blocks.append(replace(excerpt, path=unnamed(excerpt.path), notes=notes))
    if shown := finding.counterexample:
        for title, files in (("입력", shown.inputs), ("나온 출력", shown.actual), ("맞는 출력", shown.expected)):
            blocks += [Excerpt(title, 1, tuple(unnamed(text).splitlines()[:12])) for _, text in files[:2] if text]
    if finding.fix and finding.fix.status == "verified":
        lines = [line for line in changed_lines(finding.fix.diff) if not line.startswith(("--- ", "+++ "))]
        blocks.append(Diff("\n".join(lines)))
    if why := review.rule(finding).why:
        blocks.append(Paragraph(why, "왜 중요한가"))
    if remedy := finding.remedy or review.rule(finding).remedy:
        blocks.append(Paragraph(unnamed(remedy), "고치는 법"))
    return blocks


def _clarity(finding: Finding) -> int:
    return sum(map(bool, [finding.excerpts, finding.counterexample, finding.fix and finding.fix.status == "verified"]))
