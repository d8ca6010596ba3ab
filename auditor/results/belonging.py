"""Which hand-in a saved result or a decision belongs to."""

from collections.abc import Iterable, Mapping

from auditor.results.decisions import Entry, Made
from auditor.results.hand_ins import Choice, HandIn, Slot
from reports.record.model import Audit, Decision
from reports.record.overrides import submission_of, target_of


def shows(record: Audit, hand_in: HandIn) -> bool:
    """Say whether a record holds the result of a hand-in."""
    has_result = any(result.id == hand_in.assignment for result in record.assignments)
    return has_result and hand_in.came_in(submission_of(record, hand_in.assignment).fingerprint)


def choices_in(entries: Iterable[Entry]) -> dict[str | None, Choice]:
    """Return the TA's choice of hand-in, by assignment."""
    return {e.override.assignment: Choice(e.override.hand_in, e.made.among) for e in entries if e.override.hand_in}


def decision_of(
    record: Audit, entry: Entry, slots: Mapping[str, Slot], counting: Mapping[str, HandIn], disputed: bool
) -> Decision:
    """Return a decision with the content that it belongs to.

    One that came before its hand-in belongs to the run that brought it. Where an earlier release did not note the
    content, the record in which the decision first held tells it.
    """
    made, said = entry.made, entry.override.without_patch_text()
    held = next((decision for decision in record.decisions if decision.override.without_patch_text() == said), None)
    covers = made.covers or (held.covers if held else ())
    id = target_of(record, said, covers) or ""
    now, fingerprint = submission_of(record, id).fingerprint, made.fingerprint
    if fingerprint is None and (entry.event.format > 1 or held is None) and id in slots:
        first = slots[id].at(entry.event.at)
        fingerprint = first.fingerprint if first else None
    fingerprint = fingerprint or (held or Made.on(record, said)).fingerprint or ""
    if id in counting and counting[id].came_in(fingerprint) and counting[id].came_in(now):
        fingerprint = now
    return Decision(override=made.override, fingerprint=fingerprint, covers=list(covers), disputed=disputed)
