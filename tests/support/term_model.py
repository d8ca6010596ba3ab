"""What a term's marks must be, in a few lines that share no code with the product.

A program is a text: it loses 10 points if it says `major`. Each day late costs 10 more. A decision is a `score`, the
`dismiss`al of that fault, or an `adjust`ment. Each copy of a class folder has one `Term`.
"""

from dataclasses import dataclass, field
from itertools import count

_clock = count()


@dataclass(frozen=True)
class Work:
    text: str
    minute: int  # when it was handed in, counted from the deadline
    people: frozenset = field(compare=False)


@dataclass(frozen=True)
class Action:
    """One entry of the log. It has a decision if it has a `kind`, and it may take others back or restore them."""

    id: str
    slot: tuple = ()  # the submission and the assignment
    kind: str = ""
    value: float = 0
    text: str = ""  # of the work that the TA had before them
    words: str = ""  # its reason. Two decisions that are equal in every word count once
    seen: frozenset = frozenset()
    undone: frozenset = frozenset()
    restored: frozenset = frozenset()
    at: int = field(default_factory=lambda: next(_clock))


@dataclass
class Term:
    works: dict = field(default_factory=dict)  # by slot, a set: work that comes again keeps its first people
    log: dict = field(default_factory=dict)  # actions by id

    def hand_in(self, slot, work):
        self.works = self.works | {slot: self.works.get(slot, frozenset()) | {work}}

    def latest(self, slot):
        return max(self.works[slot], key=lambda work: work.minute)

    def decide(self, id, slot, kind, value, words, undone=()):
        seen = frozenset(one.id for one in self.live() if (one.slot, one.kind) == (slot, kind) and kind != "adjust")
        self.log[id] = Action(id, slot, kind, value, self.latest(slot).text, words, seen, self.with_twins(undone))

    def undo(self, id, target):
        """Take back all that an action did, as far as it still stands."""
        undoers, action = self.undoers(), self.log[target]
        undone = {one for one in (target, *action.restored) if self.log[one].kind and one not in undoers}
        restored = {one for one, undoer in undoers.items() if undoer == target}
        self.log[id] = Action(id, undone=self.with_twins(undone), restored=frozenset(restored))

    def with_twins(self, ids):
        pairs = [(self.log[id], other) for id in ids for other in self.live() if other.words == self.log[id].words]
        return frozenset(other.id for one, other in pairs if one.id not in other.seen and other.id not in one.seen)

    def undoers(self):
        found = {}
        for action in sorted(self.log.values(), key=lambda action: action.at):
            for one in action.undone:
                found.setdefault(one, action.id)
            for one in action.restored:
                found.pop(one, None)
        return found

    def live(self):
        undone = self.undoers()
        return [action for action in self.log.values() if action.kind and action.id not in undone]

    def in_force(self):
        live = self.live()
        return [a for a in live if not any(a.id in b.seen or (a.words == b.words and a.at < b.at) for b in live)]

    def mark(self, slot):
        """Return a submission's mark, or None if it is held."""
        work, said = self.latest(slot), [action for action in self.in_force() if action.slot == slot]
        fresh = [action for action in said if action.text == work.text]
        kinds = {action.kind for action in fresh} - {"adjust"} | (set() if "major" in work.text else {"dismiss"})
        is_disputed = len({action.value for action in said if action.kind == "score"}) > 1
        if is_disputed or any(action not in fresh and action.kind not in kinds for action in said):
            return None
        fixed = max((action for action in said if action.kind == "score"), key=lambda action: action.at, default=None)
        if fixed in fresh and "major" in work.text and any(a.kind == "dismiss" and a.at > fixed.at for a in said):
            return None  # the score hides a later appeal
        earned = next((action.value for action in fresh if action.kind == "score"), 100 if "dismiss" in kinds else 90)
        minute = min(other.minute for other in self.works[slot] if other.text == work.text)
        days = max(-(-minute // 1440), 0)
        return max(max(earned - 10 * days, 0) + sum(action.value for action in fresh if action.kind == "adjust"), 0)

    def mark_of(self, student, assignment):
        """Return a student's mark. One who is in no hand-in, or in two, has none."""
        slots = [slot for slot in self.works if slot[1] == assignment and student in self.latest(slot).people]
        return self.mark(slots[0]) if len(slots) == 1 else None
