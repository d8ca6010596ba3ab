"""The files that show a whole class."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from auditor.results.state import State
from reports.gradebook.term import Submitter, Term
from reports.record.model import Audit
from reports.staff.cohort import cohort_files


def overview_files(
    audits: Sequence[Audit], failures: Mapping[str, str], waiting: Sequence[str], gathering: int, beside: Sequence[str]
) -> dict[str, bytes]:
    """Return the contents by name. `gathering` submissions have their marks and await further evidence."""
    files = cohort_files(audits, failures, waiting, gathering, beside)
    return {"failures.json": json.dumps(failures, indent=1).encode(), **files}


def term_files(root: Path, term: Term) -> dict[str, bytes]:
    """Return the term's tables, unless those in `root` say the same: a workbook's bytes differ at every saving."""
    from reports.gradebook.term_table import as_csv, as_xlsx, marks_table  # pandas takes a second to load

    table = marks_table(term)
    text = as_csv(table)
    if (root / "term.xlsx").is_file() and (root / "term.csv").is_file() and (root / "term.csv").read_bytes() == text:
        return {}
    return {"term.xlsx": as_xlsx(table), "term.csv": text}


def term_of(state: State, audits: Sequence[Audit], unaudited: Sequence[str]) -> Term:
    """Return the class's marks by student."""
    records: dict[str, Audit | None] = dict.fromkeys(unaudited)
    records |= {audit.submission.name: audit for audit in audits}
    submitters = []
    for name, audit in sorted(records.items()):
        member = state.members[name]
        slots = {id: slot for id, slot in member.slots.items() if not slot.withdrawn}
        open_ones = [id for id, slot in slots.items() if slot.handed_in or state.doubt(slot, id)]
        platform = next((slot.upload.platform for slot in slots.values() if slot.upload), None)
        submitters.append(Submitter(name, audit, open_ones, member.people, platform))
    assignments = state.terms.assignments if state.terms else {}
    optional = [id for id, terms in assignments.items() if terms.optional and id not in state.named]
    return Term(submitters, state.roster, list(assignments), optional)
