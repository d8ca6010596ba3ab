"""One student's page: a finding or an assignment, with the code beside it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from auditor.desk.board import Board, Student
from auditor.desk.forms import Target, cell_label, issue_with
from auditor.results.doubts import options_for
from auditor.results.saved_code import load_code
from reports.layout.listing import highlighted
from reports.record.model import AssignmentResult
from reports.record.overrides import said_about, submission_of, target_of
from reports.staff.concerns import Group, Stakes, anchor_of, repaired_score, stakes_of
from reports.staff.fault_kinds import kind_of
from reports.student.cards import card
from reports.student.issues import Issue, Review
from reports.student.ledger import points_section
from rules.finding import Excerpt, Finding, Place
from rules.similarity.sources import SourceFile

_MOST_LINES, _LONGEST_LINE = 5000, 500


@dataclass(frozen=True)
class Line:
    """A line of code. In a notebook `number` counts within `cell`."""

    cell: int | None
    number: int
    html: Markup
    marked: bool
    comments: Sequence[str]


@dataclass(frozen=True)
class Sharer:
    """Another student to whom the same decision could go."""

    target: Target
    text: str
    stakes: Stakes | None


def review_values(board: Board, student: Student, asked: Mapping[str, str]) -> dict[str, object]:
    """Return what the template shows, given the page's `assignment`, `finding`, `group` and `path`, if any."""
    audit, name = student.audit, student.summary.name
    review = Review(audit)
    issue = issue_with(review, asked.get("finding", ""))
    wanted = issue.lead.assignment if issue else asked.get("assignment")
    handed_in = sorted(audit.assignments, key=lambda result: (result.id != wanted, result.status == "absent"))
    assignment = handed_in[0] if handed_in else None
    id = assignment.id if assignment else ""
    fingerprint = submission_of(audit, id).fingerprint
    group = board.group(asked.get("group", ""))
    code = load_code(board.folder.folder_of(name), fingerprint)
    source = _source(code.files, asked.get("path"), issue, assignment)
    faults = [own for own in (*review.of(id), *review.of(None)) if own.lead.severity != "strength"]
    return {
        "student": student.summary,
        "review": review,
        "assignment": assignment,
        "target": Target(name, id, "", fingerprint, student.shown),
        "options": options_for(board.folder, name, id) if id in student.state.members[name].slots else [],
        "issue": issue,
        "issue_target": issue and Target(name, id, issue.lead.id, fingerprint, student.shown),
        "issue_card": issue and card(review, issue),
        "stakes": stakes_of(review, issue) if issue else None,
        "repaired_score": assignment and repaired_score(audit, assignment),
        "issues": [(own, card(review, own)) for own in faults],
        "sharers": _sharers(board, name, group, issue),
        "group": group,
        "ledger": points_section(review).blocks,
        "entries": list(zip(student.entries, audit.decisions, strict=False)),
        "given": {said.item: said.points for said in said_about(audit, id) if said.item},
        "anchor": issue.lead.id if issue else anchor_of(review, assignment) if assignment else "",
        "paths": [file.path for file in code.files],
        "skipped": code.skipped,
        "source": source,
        "lines": _lines(source, student, id, issue) if source else [],
    }


def _source(
    files: Sequence[SourceFile], asked: str | None, issue: Issue | None, assignment: AssignmentResult | None
) -> SourceFile | None:
    by_path = {file.path: file for file in files}
    wanted = [asked, *(finding.path for finding in issue.findings)] if issue else [asked]
    wanted += [assignment.entry if assignment else None, *by_path]
    return next((by_path[path] for path in wanted if path in by_path), None)


def _lines(source: SourceFile, student: Student, assignment: str, issue: Issue | None) -> list[Line]:
    marked = set()
    if issue:
        places: list[Finding | Place] = list(issue.findings)
        places += [place for finding in issue.findings for place in finding.related]
        marked = {(place.cell, place.line) for place in places if place.path == source.path}
    comments = defaultdict(list)
    for entry in student.entries:
        said = entry.override
        if said.path == source.path and target_of(student.audit, said) in (assignment, None):
            comments[said.line].append(said.comment)
    text = tuple(line[:_LONGEST_LINE] for line in source.text.removesuffix("\n").split("\n")[:_MOST_LINES])
    lines = []
    for position, html, _ in highlighted(Excerpt("cell.py" if source.cells else source.path, 1, text)):
        cell, number = source.locate(position)
        own = [comment for comment in comments[number] if cell is None or comment.startswith(cell_label(cell))]
        lines.append(Line(cell, number, html, (cell, number) in marked, own))
    return lines


def _sharers(board: Board, name: str, group: Group | None, issue: Issue | None) -> list[Sharer]:
    """Return the others in the queue's group, or outside the queue those for whom the same fault is certain."""
    sharers = []
    if group and any(concern.submission == name for concern in group.concerns):
        for concern in group.concerns:
            if concern.submission != name and concern.assignment and bool(concern.findings) == bool(issue):
                fingerprint = board.students[concern.submission].summary.marks[concern.assignment].fingerprint
                finding = concern.anchor if concern.findings else ""
                target = Target(
                    concern.submission,
                    concern.assignment,
                    finding,
                    fingerprint,
                    board.students[concern.submission].shown,
                )
                sharers.append(Sharer(target, concern.text, concern.stakes))
    elif issue:
        kind = kind_of(issue.lead)
        for other, student in board.students.items():
            mark = student.summary.marks.get(kind.assignment)
            # Where the fault is only a part of another's issue, deciding that issue would decide more than the fault.
            if other != name and mark and kind in mark.faults and mark.faults[kind].leads:
                fault = mark.faults[kind]
                sharers.append(
                    Sharer(
                        Target(other, kind.assignment, fault.anchor, mark.fingerprint, student.shown), fault.label, None
                    )
                )
    return sharers
