"""One student's page: a fault or an assignment, with the code or the written report beside it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from auditor.desk.board import Board, Draft, Student, Target
from auditor.desk.forms import Verdict, comments_at, entries_on, made_for, mark_text, verdict_on
from auditor.desk.reading import Line, is_document, nearest_document, outputs_of, show
from auditor.results.decisions import Entry, Made
from auditor.results.doubts import options_for
from auditor.results.saved_code import load_code
from reports.grading.adjustments import unmarked_items
from reports.grading.scheme2 import mended_score
from reports.grading.standing import standing
from reports.layout.blocks import Block, Card, Command, Grid, Paragraph
from reports.layout.prose import sentence, sentences
from reports.record.model import AssignmentResult, Decision, Override
from reports.record.overrides import said_about, submission_of, target_of
from reports.staff.evidence import OwnFault
from reports.staff.summary import Group, Kind, doubt_about, has_fixed_score, is_held_for_its_program, is_in_doubt
from reports.student.cards import card
from reports.student.decisions import account
from reports.student.issues import Issue
from reports.student.ledger import points_section
from reports.student.wording import badge_and_tone
from reports.student.words import place_of


@dataclass(frozen=True)
class Sharer:
    """Another student to whom the same decision can go."""

    target: Target
    text: str
    is_ticked: bool = False


@dataclass(frozen=True)
class Said:
    """The decisions of one action about one student, which are kept or dropped together."""

    ids: str
    text: str
    author: str
    doubt: str
    can_keep: bool


def review_values(board: Board, student: Student, asked: Mapping[str, str]) -> dict[str, object]:
    """Return what the template shows, given the page's `assignment`, `finding`, `group` and `path`, if any."""
    review, group, fault = student.review, board.group(asked.get("group")), student.fault(asked.get("finding"))
    # A finding about the whole repository leaves the page on the assignment from which it was opened.
    wanted = (fault and fault.assignment) or asked.get("assignment")
    result = min(student.audit.assignments, key=lambda r: (r.id != wanted, r.status == "absent"), default=None)
    id = result.id if result else ""
    concerns = [concern for concern in student.summary.concerns if concern.assignment == id]
    if not fault and not group:
        fault = next((concern.fault for concern in concerns if concern.kind == Kind.HELD), None)
    said = said_about(student.audit, id)
    decisions = list(_said(student, id))
    slot = board.now.standings(student.name).get(id)
    values: dict[str, object] = {
        "student": student,
        "result": result,
        "target": student.target(id),
        "group": group,
        "fault": fault,
        "faults": [own for own in student.summary.faults if own.assignment in (id, "")],
        "badge_of": lambda own: badge_and_tone(review, Issue(review.standing.findings[own.lead.id])),
        "kinds": {concern.kind.name for concern in concerns},
        "in_doubt": bool(result and is_in_doubt(result)),
        "is_held": bool(result and is_held_for_its_program(result)),
        "options": options_for(board.now, student.name, id) if slot else [],
        "can_rerun": bool(slot and slot.counts),
        "queued": _queued(board, group, student) if group and not fault else [],
        "items": {one.item: one for one in said if one.item},
        "fixed": next((one for one in reversed(said) if one.score is not None), None),
        "remark": " ".join(entry.override.comment for entry in comments_at(student, id, None, None)),
        "decisions": decisions,
        "doubts": [one for one in decisions if one.doubt],
        "repair": result and _repair_offer(board, student, result, fault),
        "outputs": outputs_of(board.folder.folder_of(student.name), result) if result else [],
        "ledger": [block.table for block in points_section(review).blocks if isinstance(block, Grid)],
    }
    if fault:
        values |= {
            "cards": list(_cards(student, fault)),
            "verdict": verdict_on(student, fault),
            "sharers": _sharers(board, student, fault),
        }
    return values | _beside(board, student, result, fault, asked.get("path"))


def decisions_text(student: Student | None, entries: Iterable[Entry]) -> str:
    """Say what some of one student's decisions were about and what they said, whether or not they still hold."""
    parts: list[str] = []
    for said in (entry.override for entry in entries):
        fault = student.fault(said.finding) if student else None
        parts += [fault.assignment, sentence(fault.label)] if fault else [said.assignment or ""]
        parts += sentences(account(Decision(override=said, fingerprint=""), student.audit if student else None))
    return " ".join(filter(None, dict.fromkeys(parts)))


def _said(student: Student, id: str) -> Iterator[Said]:
    known, by_action = [result.id for result in student.audit.assignments], defaultdict(list)
    for entry, decision in student.decisions:
        home = target_of(student.audit, decision.override, decision.covers)
        if home == id or home not in known:
            by_action[entry.event.id, entry.override.reason, doubt_about(decision)].append((entry, decision))
    for (_, _, doubt), pairs in by_action.items():
        entries = [entry for entry, _ in pairs]
        can_keep = all(decision.override.entry or not decision.unmatched for _, decision in pairs)
        ids = " ".join(entry.id for entry in entries)
        yield Said(ids, decisions_text(student, entries), entries[0].author, doubt, can_keep)


def _cards(student: Student, fault: OwnFault) -> Iterator[Card]:
    """Yield the fault's cards as they stand now, without the ids and commands that the student's appendix gives."""
    review, own = student.review, {finding.id for finding in fault.findings}

    def is_shown(block: Block) -> bool:
        has_id = isinstance(block, Paragraph) and any(id in block.text for id in review.anchors)
        return not has_id and not isinstance(block, Command)

    for issue in review.issues:
        if any(finding.id in own for finding in issue.findings):
            whole = card(review, issue)
            yield replace(whole, blocks=list(filter(is_shown, whole.blocks)))


def _sharers(board: Board, student: Student, fault: OwnFault) -> list[Sharer]:
    """Return the others with this fault. Those who share this student's verdict, or the lack of one, are ticked."""

    def actions(who: Student, own: OwnFault) -> set[str]:
        return {entry.event.id for entry in entries_on(who, own, with_lapsed=False)}

    sharers, shared = [], actions(student, fault)
    for own in board.same_fault(fault):
        other = board.students[own.submission]
        result = other.audit.result(own.assignment)
        if own is not fault and not (result and is_in_doubt(result)):
            is_apart, is_fixed = actions(other, own) != shared, bool(result and has_fixed_score(result))
            parts = [
                result and mark_text(other.audit, result),
                is_apart and ("따로 정했다" if own.is_decided else "아직 정하지 않았다"),
                is_fixed and "점수를 정해 두었다",
                own.change or place_of(own.lead),
            ]
            text = " · ".join(part for part in parts if part)
            sharers.append(Sharer(other.target(own.assignment, own.lead.id), text, not (is_apart or is_fixed)))
    return sharers


def _queued(board: Board, group: Group, student: Student) -> list[Sharer]:
    """Return the others in the queue's group. Points or a time are seldom the same for all, so none is ticked."""
    others = (concern for concern in group.concerns if concern.submission != student.name and not concern.fault)
    known = (concern for concern in others if concern.submission in board.students)
    return [Sharer(board.students[concern.submission].target(concern.assignment), "") for concern in known]


def _repair_offer(
    board: Board, student: Student, result: AssignmentResult, fault: OwnFault | None
) -> tuple[float | None, str] | None:
    """Return what the program earns under its patch and the mark that granting it gives, where granting does anything.

    On a fault's page, granting replaces the verdict on that fault.
    """
    if not result.repaired or has_fixed_score(result):
        return None
    draft, grant = Draft(board.now), Override(submission=student.name, assignment=result.id, repair=True, reason="-")
    made = made_for(student, fault, Verdict("repair")) if fault else [Made.on(student.audit, grant)]
    draft.decisions.add(made, board.author, entries_on(student, fault) if fault else ())
    audit = draft.audit(student.name)
    granted = audit.result(result.id)
    if granted is None or all(charge.kind != "repair" for charge in granted.charges):
        return None
    return mended_score(audit, granted, standing(audit)), mark_text(audit, granted)


def _beside(
    board: Board, student: Student, result: AssignmentResult | None, fault: OwnFault | None, asked: str | None
) -> dict[str, object]:
    """Return the file on the right: the one asked for, the fault's, the report to be scored, or the program."""
    id, entry = (result.id, result.entry) if result else ("", None)
    folder, fingerprint = board.folder.folder_of(student.name), submission_of(student.audit, id).fingerprint
    code = load_code(folder, fingerprint)
    paths = sorted([*(file.path for file in code.files), *code.others, *code.too_large])
    findings = fault.findings if fault else ()
    is_scoring = result and unmarked_items(student.audit, result) and not is_held_for_its_program(result)
    taken = {other.entry: other.id for other in student.audit.assignments if other.entry != entry}
    programs = [path for path in paths if not is_document(path)]
    wanted = [asked, *(f.path for f in findings if f.line), *(f.path for f in findings)]
    wanted += [nearest_document(paths, entry) if is_scoring and not fault else None, entry]
    wanted += [path for path in programs if path not in taken]
    path = next((path for path in wanted if path in paths), None)
    places = [(f.cell, f.line) for f in findings if f.path == path and f.line]
    places += [(place.cell, place.line) for f in findings for place in f.related if place.path == path and place.line]
    home = taken.get(path, id)  # a comment on another assignment's program is that assignment's

    def comments(line: Line) -> Sequence[str]:
        return [entry.override.comment for entry in comments_at(student, home, path, line.number, line.cell)]

    return {
        "paths": paths,
        "programs": programs,
        "skipped": code.skipped,
        "shown": show(folder, fingerprint, code, path) if path else None,
        "places": places,
        "note_target": student.target(home),
        "comments_on": comments if any(entry.override.path == path for entry in student.entries) else lambda line: (),
    }
