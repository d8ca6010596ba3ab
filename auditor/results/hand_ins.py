"""A hand-in is one upload's work for one assignment: its content, its people and its time.

A download only adds hand-ins. What is known of one is never changed, though a later download may tell what was not
known. Which of them counts is never stored: `Slot.standing` works it out, so the order of downloads matters only
where nothing else tells which hand-in is the later.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, Field

from auditor.results.decisions import Entry, Made
from reports.gradebook.worksheet import Times
from reports.grading.lateness import in_course_zone
from reports.record.model import AssignmentResult, Audit, Decision, HandInTime, Model, Submission
from reports.record.overrides import submission_of, target_of

Platform = Literal["moodle", "canvas"]
Doubt = Literal["unopened", "no-program", "other-assignment", "returned", "same-time", "no-history"]
_DOUBTS: dict[Doubt, str] = {
    "unopened": "제출물을 감사하지 못했다.",
    "no-program": "나중에 받은 제출물에는 이 과제의 프로그램이 없다. 앞선 제출물은 남겨 두었다.",
    "other-assignment": "다른 과제의 제출물에 이 과제의 프로그램이 바뀐 채 들어 있다. 앞선 제출물은 남겨 두었다.",
    "returned": "같은 폴더에 예전 내용이 다시 들어왔다. 학생이 되돌린 것인지 예전 파일을 다시 푼 것인지 알 수 없다.",
    "no-history": "git 이력이 없어서 --before 시각 전의 내용인지 알 수 없다.",
    "same-time": "내용이 다른 두 제출물의 제출 시각이 같다. 워크시트와 제출물을 서로 다른 때에 내려받았을 수 있다.",
}


class Upload(Model):
    """How a learning platform named an upload. Feedback must go back under the same names."""

    platform: Platform
    prefix: str  # Moodle's `<name>_<participant>`, or Canvas's `<name>_[LATE_]<user>`
    attachments: dict[str, str] = Field(default_factory=dict)  # Canvas's file names, by attachment number
    late: bool | None = None


class HandIn(Model):
    """One entry of a slot."""

    id: str = ""
    assignment: str
    fingerprint: str  # of the upload
    carriers: tuple[str, ...] = ()  # fingerprints of later uploads that held the same program beside other work
    programs: dict[str, str] = Field(default_factory=dict)  # by assignment, a key of each program in the upload
    has_work: bool = True  # False where the upload has nothing for this assignment
    download: str = ""  # its path from the class's folder; that of an archive is followed by a key of its content
    arrived: AwareDatetime  # when the run that brought it began
    upload: Upload | None = None
    people: list[list[str]] = Field(default_factory=list)  # for each person, what the worksheet called them
    students: tuple[str, ...] | None = None  # what an earlier roster stated, where a later one states others
    times: Times = Times()
    commit: str | None = None
    committed: AwareDatetime | None = None  # when the program last changed, by its commits
    before: AwareDatetime | None = None  # the `--before` that chose the commit
    doubt: Doubt | None = None  # why it may not be meant to replace the hand-in before it
    failure: str = ""  # why it could not be audited
    is_guessed: bool = False  # it could not be audited, so its assignment is only that of the others in its download
    is_migrated: bool = False  # an earlier release marked it, and took a guess about its time

    @property
    def has_program(self) -> bool:
        return self.assignment in self.programs

    @property
    def is_dated(self) -> bool:
        """Whether anything but its arrival tells when it was made."""
        return any(value is not None for value in self._order)

    def came_in(self, fingerprint: str) -> bool:
        return fingerprint in (self.fingerprint, *self.carriers)

    def is_older_than(self, other: Self) -> bool:
        """Say whether the platform or the commits show that this was made before the other."""
        pairs = zip(self._order, other._order, strict=True)
        return next((a < b for a, b in pairs if a is not None and b is not None and a != b), False)

    def is_same_as(self, new: Self) -> bool:
        """Say whether a download brought this hand-in again."""
        are_apart = self.is_older_than(new) or new.is_older_than(self)
        return self.came_in(new.fingerprint) and self.before == new.before and not are_apart

    def completed_by(self, again: Self) -> Self:
        """Add what a later download tells of it. An extension is no part of the work, and may have come since."""
        if again.fingerprint != self.fingerprint:
            return self  # a carrier's time and people are those of the other assignment
        extensions = filter(None, [self.times.extended_to, again.times.extended_to])
        times = Times(
            submitted=self.times.submitted or again.times.submitted,
            extended_to=max(extensions, key=_on_the_clock, default=None),
            draft=again.times.draft if again.times.submitted else self.times.draft,
        )
        known = {name: getattr(self, name) or getattr(again, name) for name in ("upload", "people", "committed")}
        if again.upload and again.upload.late is False:  # Canvas drops its late mark when it grants an extension
            known["upload"] = again.upload
        found = {"programs": self.programs | again.programs, "has_work": again.has_work, "times": times}
        # An earlier release kept only a team's last people, so a worksheet may put them right.
        renewed = {"is_migrated": False, "arrived": again.arrived, "people": again.people or self.people}
        return self.model_copy(update=known | found | (renewed if self.is_migrated else {}))

    @property
    def _order(self) -> tuple[float | None, ...]:
        """Canvas numbers its attachments in the order in which they are uploaded."""
        return (
            _on_the_clock(self.times.submitted) if self.times.submitted else None,
            max(map(int, self.upload.attachments), default=None) if self.upload else None,
            self.committed.timestamp() if self.committed else None,
        )


@dataclass(frozen=True)
class Standing:
    """The hand-in that counts. While a `rival` may be meant to replace it, the mark is held for the `doubt`."""

    counts: HandIn | None = None
    rival: HandIn | None = None
    doubt: str = ""


class Slot(BaseModel):
    """One assignment of one member."""

    hand_ins: list[HandIn] = []  # in the order of their arrival
    pending: list[str] = []  # the downloads of the runs that have begun on it and have not finished
    withdrawn: bool = False  # an earlier release took it out with its download; it returns when it is listed again
    basis: str | None = None  # of a result that an earlier release saved; later ones name their own

    def standing(self, before: datetime | None, choice: Made | None) -> Standing:
        """Return the latest hand-in about which there is no doubt. `before` is the class's `--before`.

        The TA's `choice` of one says nothing of those that were not among the ones to choose from.
        """
        counts = next((one for one in self.hand_ins if choice and one.id == choice.override.hand_in), None)
        if choice and counts is None:
            return Standing(doubt="조교가 고른 제출물이 이 분반 폴더에 없다. 그 제출물을 cohort 명령으로 채점한다.")
        others = [one for one in self.hand_ins if not (choice and one.id in (choice.override.hand_in, *choice.among))]
        # A commit that another `--before` chose is only on offer, unless there is nothing else.
        asked = [one for one in others if not one.commit or one.before == before]
        found = Standing(counts)
        for one in _oldest_first(asked if asked or counts else others):
            if found.counts and one.is_older_than(found.counts):
                continue
            doubt = _doubt_about(one, found.counts)
            found = Standing(found.counts, one, one.failure or _DOUBTS[doubt]) if doubt else Standing(one)
        last = found.counts
        if before and last and last is not counts and not found.doubt and _escapes(last, before):
            return Standing(last, last, _DOUBTS["no-history"])
        return found

    def at(self, moment: datetime) -> HandIn | None:
        """Return the latest hand-in that the class had at a moment, or else the first that came after it."""
        readable = [one for one in self.hand_ins if not one.failure]
        first = max([moment, *(one.arrived for one in readable[:1])])
        return next(reversed(_oldest_first([one for one in readable if one.arrived <= first])), None)

    def people_of(self, hand_in: HandIn) -> list[list[str]]:
        """Return whose it is. One that came without a worksheet is of the people who last handed this work in."""
        return hand_in.people or next((one.people for one in reversed(self.hand_ins) if one.people), [])

    def time_of(self, hand_in: HandIn, result: AssignmentResult) -> HandInTime | None:
        """Return what is known of its time. Work that was uploaded twice was in by the first time."""
        if hand_in.is_migrated and not (hand_in.upload or hand_in.committed):
            return None
        same = [one for one in self.hand_ins if one.fingerprint == hand_in.fingerprint]
        known = HandInTime(
            draft=hand_in.times.draft,
            committed=hand_in.committed.isoformat() if hand_in.committed else None,
            strict=not hand_in.is_migrated or hand_in.committed is not None,
        )
        if result.due is None:
            return known
        due = datetime.fromisoformat(result.due)

        def moments(times: Sequence[datetime | None]) -> list[datetime]:
            return [in_course_zone(time, due.isoformat(), result.late) for time in times if time]

        at = min(moments([one.times.submitted for one in same]), default=None)
        extended_to = max([due, *moments([one.times.extended_to for one in self.hand_ins])])
        marks = [one.upload.late for one in same if one.upload and one.upload.late is not None]
        late = all(marks) if marks else None
        if not hand_in.is_migrated and late is None and hand_in.arrived <= extended_to:
            late = False  # the class had it before the deadline
        extension = extended_to.isoformat() if extended_to > due else None
        told = {"at": at and at.isoformat(), "late": late, "extended_to": extension}
        return known.model_copy(update=told | ({"committed": None} if self._is_backdated(hand_in, extended_to) else {}))

    def _is_backdated(self, hand_in: HandIn, deadline: datetime) -> bool:
        """Say whether its commits claim to be in time, though the repository lacked them after the deadline."""
        if hand_in.committed is None or hand_in.committed > deadline:
            return False
        id, earlier = hand_in.assignment, self.hand_ins[: self.hand_ins.index(hand_in)]
        # A commit that is only on offer comes from the history of another hand-in, and says nothing.
        clones = [one for one in earlier if one.commit and one.before == hand_in.before and one.arrived > deadline]
        return bool(clones) and all(one.programs.get(id) != hand_in.programs.get(id) for one in clones)


def _oldest_first(hand_ins: Sequence[HandIn]) -> list[HandIn]:
    """Each goes after those that arrived before it, except that it goes before the first that is shown to be later."""
    ordered: list[HandIn] = []
    for one in hand_ins:
        ordered.insert(next((at for at, other in enumerate(ordered) if one.is_older_than(other)), len(ordered)), one)
    return ordered


def _escapes(hand_in: HandIn, before: datetime) -> bool:
    """Say whether `--before` could choose nothing in it, and nothing else shows when it was made."""
    is_vouched = hand_in.times.submitted or (hand_in.upload and hand_in.upload.late is False)
    return hand_in.has_program and not (hand_in.commit or is_vouched) and hand_in.arrived > before


def _doubt_about(later: HandIn, earlier: HandIn | None) -> Doubt | None:
    if later.doubt or earlier is None:
        return later.doubt
    if earlier.has_program and not later.has_program:
        return "no-program"
    is_tied = later.times.submitted is not None and later.times.submitted == earlier.times.submitted
    return "same-time" if is_tied and not earlier.came_in(later.fingerprint) and not later.commit else None


def _on_the_clock(time: datetime) -> float:
    """Return a number that orders a worksheet's times, which name no zone."""
    return (time.replace(tzinfo=None) - datetime.min).total_seconds()


def commit_facts(upload: Submission, result: AssignmentResult | None) -> dict[str, Any]:
    """Return the fields of a hand-in that its repository gives."""
    committed = result.hand_in.committed if result and result.hand_in else None
    return {
        "commit": upload.commit if upload.audited == "commit" else None,
        "committed": committed and datetime.fromisoformat(committed),
        "before": upload.deadline and datetime.fromisoformat(upload.deadline),
    }


def shows(record: Audit, hand_in: HandIn) -> bool:
    """Say whether a record holds the result of a hand-in."""
    id = hand_in.assignment
    return record.result(id) is not None and hand_in.came_in(submission_of(record, id).fingerprint)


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
