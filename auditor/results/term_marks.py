"""From a class's hand-ins to the term's marks by student, and to their tables."""

from collections.abc import Mapping
from pathlib import Path

from auditor.results.hand_ins import HandIn, Standing
from auditor.results.state import State
from reports.gradebook.term import Senders, Submitter, Term
from reports.gradebook.worksheet import People
from reports.record.model import Audit


def term_of(state: State, standings: Mapping[str, Mapping[str, Standing]], audits: Mapping[str, Audit]) -> Term:
    """Return the term of the members whose `standings` are given, by name and assignment."""
    submitters = []
    for name, own in standings.items():
        member, senders = state.members[name], {}
        for id, standing in own.items():
            slot, hand_in = member.slots[id], standing.counts or standing.rival
            if hand_in and not slot.withdrawn:
                platform = next((one.upload.platform for one in slot.hand_ins if one.upload), None)
                earlier = [one.people for one in slot.hand_ins if one.people]
                senders[id] = Senders(slot.people_of(hand_in), platform, hand_in.students, earlier, _label(hand_in))
        awaited = [id for id, standing in own.items() if standing.doubt or member.slots[id].pending]
        submitters.append(Submitter(name, audits.get(name), {*member.handed_in, *awaited}, senders))
    assignments = state.terms.assignments if state.terms else {}
    optional = [id for id, terms in assignments.items() if terms.optional and id not in state.named]
    return Term(submitters, state.roster, list(assignments), optional, _awaited(state))


def _awaited(state: State) -> dict[str, People]:
    """Return, by assignment, those who handed in by a worksheet's word, and whose work no download has brought."""
    awaited: dict[str, People] = {}
    for id, people in state.submitters.items():
        slots = (member.slots[id] for member in state.members.values() if id in member.slots)
        came = {tuple(person) for slot in slots for one in slot.hand_ins for person in one.people}
        awaited[id] = [person for person in people if tuple(person) not in came]
    return awaited


def _label(hand_in: HandIn) -> str:
    upload = hand_in.upload
    if upload is None or upload.platform != "canvas":
        return ""
    return upload.prefix.rpartition("_")[0].removesuffix("_LATE").removesuffix("_late")


def term_files(root: Path, term: Term) -> dict[str, bytes]:
    """Return the term's tables, unless those in `root` say the same: a workbook's bytes differ at every saving."""
    from reports.gradebook.term_table import as_csv, as_xlsx, marks_table  # pandas takes a second to load

    table = marks_table(term)
    text = as_csv(table)
    if (root / "term.xlsx").is_file() and (root / "term.csv").is_file() and (root / "term.csv").read_bytes() == text:
        return {}
    return {"term.xlsx": as_xlsx(table), "term.csv": text}
