"""The log as the TA reads it. An action is one entry, whomever it covers and however often it was undone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from auditor.results.decisions import DecisionStore, Entry, Event


@dataclass(frozen=True)
class Action:
    """`event` is what the TA did, and `last` is that or its latest undoing or redoing. Reversing undoes `last`."""

    event: Event
    last: Event
    is_undone: bool
    can_reverse: bool
    added: Sequence[Entry]  # what `event` put in force
    removed: Sequence[Entry]  # and what it took back

    @property
    def names(self) -> list[str]:
        return sorted({entry.submission for entry in (*self.added, *self.removed)})


def actions_of(store: DecisionStore) -> list[Action]:
    """Return the actions, the latest first."""
    entries = {entry.id: entry for entry in store.entries()}
    added, undoers = defaultdict(list), set()
    for entry in entries.values():
        added[entry.event.id].append(entry)
        undoers.add(entry.undone_by and entry.undone_by.id)

    def put_in_force(event: Event) -> list[Entry]:
        return [*added[event.id], *(entries[id] for id in event.restored if id in entries)]

    # For each event, the action that it belongs to, and whether that action is undone after it.
    roots: dict[str, tuple[Event, bool]] = {}
    latest: dict[str, Event] = {}
    for event in store.events():
        root, was_undone = roots.get(event.undoes, (event, True))
        roots[event.id], latest[root.id] = (root, not was_undone), event
    actions = []
    for last in reversed(latest.values()):
        (event, is_undone), own = roots[last.id], put_in_force(last)
        # Where a later action has changed a part of it, undoing would bring back what both replaced.
        is_built_on = any(entry.undone_by and entry.undone_by.added for entry in own)
        has_effect = last.id in undoers or any(not entry.undone_by for entry in own)
        removed = [entries[id] for id in event.undone if id in entries]
        actions.append(Action(event, last, is_undone, has_effect and not is_built_on, put_in_force(event), removed))
    return actions
