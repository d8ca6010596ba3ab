"""What one run adds to a class: the hand-ins in a download, or in one submission that `audit` was given.

Without `--only`, which assignments a download is for shows only when all of it has been seen. So an upload that would
replace an earlier hand-in waits on the shelf until the end. Every mark that the run may change is held meanwhile, and
stays held if the run is stopped.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from auditor.cache.storage import digest
from auditor.intake.snapshot import normal
from auditor.pipeline.audit import Outcome, audit_session
from auditor.pipeline.request import Request
from auditor.pipeline.session import Session
from auditor.results.class_folder import ClassFolder
from auditor.results.hand_ins import HandIn, Slot, Upload, commit_facts
from auditor.results.joining import kept_from, narrowed, shelve
from auditor.results.output import manifest_of
from auditor.results.saved_code import code_files
from auditor.results.settings import corrections_for
from auditor.results.state import Member, State, basis_of
from auditor.runtimes.languages import sources_of
from reports.gradebook.class_list import Student
from reports.gradebook.worksheet import Participants
from reports.record.model import AssignmentResult, Audit, HandInTime
from reports.record.overrides import submission_of
from rules.source.project import Project


@dataclass(frozen=True)
class Sender:
    """What a download says of one submission before it is opened."""

    origin: str | None = None
    upload: Upload | None = None
    participants: Participants | None = None


@dataclass
class Delivery:
    """`path` is the download's, from the class's folder. `edition` tells apart two archives that had that path."""

    folder: ClassFolder
    request: Request
    senders: Mapping[str, Sender]
    path: str
    edition: str = ""
    submitters: list[list[str]] = field(default_factory=list)  # all who handed in, by this download's worksheet
    began: datetime = field(default_factory=lambda: datetime.now(UTC))
    brought: dict[tuple[str, str], str] = field(default_factory=dict)  # hand-ins' ids, by submission and assignment
    left_aside: list[str] = field(default_factory=list)  # programs that came in another assignment's place
    _uploads: dict[str, dict[str, HandIn]] = field(default_factory=dict)  # what each would be, by its assignment
    _regrouped: set[str] = field(default_factory=set)  # submissions for which this run's roster states other students
    _has_ended: bool = False

    @property
    def ids(self) -> list[str]:
        return [assignment.id for assignment in self.request.assignments]

    @property
    def download(self) -> str:
        return f"{self.path}#{self.edition}" if self.edition else self.path

    def begin(self, roster: Sequence[Student] | None = None) -> None:
        """Hold every mark that this run may change."""
        with self.folder.editing() as state:
            state.named = list(dict.fromkeys([*state.named, *self.request.only]))
            if self.request.run:
                state.bases |= {one.id: basis_of(one, self.request) for one in self.request.assignments}
            if roster:
                self._regrouped = state.set_roster(roster, is_correction=False)
            for name, sender in self.senders.items():
                member = state.members.setdefault(name, Member())
                member.origin = sender.origin or member.origin
                for id in self.ids:
                    slot = member.slots.setdefault(id, Slot())
                    slot.pending = list(dict.fromkeys([*slot.pending, self.path]))

    def audited(self, name: str, fingerprint: str, outcome: Outcome | None, stamp: str | None = None) -> None:
        """Take in an upload. Without an outcome, the saved record was made from it."""
        audit = outcome.audit if outcome else self.folder.record(name)
        self._uploads[name] = {id: self._hand_in(name, id, audit, fingerprint) for id in self.ids}
        with self.folder.locked():
            with self.folder.editing() as state:
                member = state.members[name]
                member.failure = ""
                for id, slot in member.slots.items():  # what was only a failure to read this download is void
                    void = [one for one in slot.hand_ins if one.failure and one.download == self.download]
                    slot.hand_ins = [h for h in slot.hand_ins if h not in void or not (id in self.ids or h.is_guessed)]
                for id, new in self._uploads[name].items():
                    if self._is_plain(member.slots[id], new):
                        self._admit(state, name, new)
                state.note_schemes(audit)
            if outcome:
                self._save(name, outcome, stamp)
            self.folder.refresh([name])

    def failed(self, name: str, reason: str, fingerprint: str) -> None:
        """Note an upload that could not be audited. `fingerprint` is whatever tells it from another such upload."""
        facts = {"doubt": "unopened", "failure": reason, "is_guessed": not self.request.only}
        self._uploads[name] = {id: self._blank(name, id, fingerprint).model_copy(update=facts) for id in self.ids}
        with self.folder.editing() as state:
            state.members[name].failure = reason
            if self.request.only:
                for new in self._uploads[name].values():
                    self._admit(state, name, new)

    def offered(self, name: str, outcome: Outcome) -> None:
        """Take in an earlier commit of a submission. It does not count unless the TA chooses it."""
        for result in outcome.audit.assignments:
            if result.entry:
                shelve(self.folder.root, name, outcome, result.id)
                new = self._hand_in(name, result.id, outcome.audit, outcome.audit.submission.fingerprint)
                with self.folder.editing() as state:
                    slot = state.members[name].slots[result.id]
                    if not any(one.is_same_as(new) for one in slot.hand_ins):
                        slot.hand_ins.append(_with_id(name, slot, new))

    def end(self) -> None:
        """Take in what waited for the whole download."""
        with self.folder.editing() as state:
            held, chief = self._assignments(state)
            for name, upload in self._uploads.items():
                for id, new in upload.items():
                    slot = state.members[name].slots[id]
                    if (name, id) not in self.brought:
                        if self._is_meant(state, name, new, held, chief):
                            self._admit(state, name, new, is_chief=id in chief)
                        slot.pending = [path for path in slot.pending if path != self.path]
            if self.submitters:
                for id in self.request.only or chief:
                    known = state.submitters.setdefault(id, [])
                    known += [person for person in self.submitters if person not in known]
            handed_in = state.handed_in
            if not self.request.only:
                state.named = [id for id in state.named if id in handed_in or id not in self.ids]
            state.not_set = [id for id in state.assignments if handed_in and id not in (*handed_in, *state.named)]
            state.kept = {id: options for id, options in state.kept.items() if id not in state.not_set}
        self._has_ended = True

    def counting(self) -> list[tuple[str, str]]:
        """Return the submissions and assignments in which this run brought the hand-in that counts."""
        standings = {name: self.folder.standings(name) for name in self.senders}
        counts = {(name, id): standings[name][id].counts for name, id in self.brought}
        return [slot for slot, one in counts.items() if one and one.id == self.brought[slot] and one.has_work]

    def outdated(self) -> list[str]:
        """Return the submissions of which this run brought a hand-in that has been replaced."""
        found = []
        for (name, id), brought in self.brought.items():
            standing = self.folder.standings(name)[id]
            if brought not in (one.id for one in (standing.counts, standing.rival) if one):
                found.append(f"{name} {id}")
        return found

    def no_longer_listed(self) -> list[str]:
        """Return the members that came from this folder or list before, and are not in it now."""
        members = {name: one for name, one in self.folder.state.members.items() if name not in self.senders}
        slots = ((name, slot) for name, one in members.items() if one.active for slot in one.slots.values())
        return [name for name, slot in slots if any(one.download == self.download for one in slot.hand_ins)]

    def _blank(self, name: str, id: str, fingerprint: str) -> HandIn:
        sender = self.senders[name]
        new = HandIn(
            assignment=id, fingerprint=fingerprint, download=self.download, arrived=self.began, upload=sender.upload
        )
        told = sender.participants
        return new.model_copy(update={"people": told.people, "times": told.times}) if told else new

    def _hand_in(self, name: str, id: str, audit: Audit, fingerprint: str) -> HandIn:
        """A record keeps an earlier upload's result where this upload has no work for the assignment."""
        own = [result for result in audit.assignments if submission_of(audit, result.id).fingerprint == fingerprint]
        result = next((result for result in own if result.id == id), None)
        upload = submission_of(audit, own[0].id) if own else audit.submission
        has_work = result is not None and result.status != "absent"
        facts = {"programs": (result or own[0]).programs if own else {}, "has_work": has_work}
        return self._blank(name, id, fingerprint).model_copy(update=facts | commit_facts(upload, result))

    def _is_plain(self, slot: Slot, new: HandIn) -> bool:
        """Say whether an upload is a hand-in of this assignment, whatever the rest of the download holds."""
        if self.request.only or any(one.is_same_as(new) for one in slot.hand_ins):
            return True
        is_alone = new.upload is None or len(new.programs) < 2
        return not self._has_ended and new.has_program and not slot.hand_ins and is_alone

    def _assignments(self, state: State) -> tuple[Collection[str], Collection[str]]:
        """Return the assignments that some upload holds work for, and the chief ones, which most uploads do."""
        uploads = ((name, new) for name, own in self._uploads.items() for new in own.values())
        work = [(name, new.assignment) for name, new in uploads if new.has_work and not new.failure]
        counts, senders = Counter(id for _, id in work), {name for name, _ in work}
        chief = [id for id, count in counts.items() if 2 * count > len(senders)]
        held = list(counts) or [id for id in self.ids if id in state.handed_in] or self.ids
        return held, chief or held

    def _is_meant(self, state: State, name: str, new: HandIn, held: Collection[str], chief: Collection[str]) -> bool:
        """Say whether an upload speaks of an assignment, in a download that did not name its own."""
        id, slot = new.assignment, state.members[name].slots[new.assignment]
        if new.failure:
            return id in chief
        if slot.hand_ins:
            return new.has_program or (id in chief and not _brings_another(new, slot.hand_ins))
        if new.has_program and new.upload:
            # A platform takes one assignment at a time, and Moodle gives a student a new name in each.
            others = [one for one in state.hand_ins(id) if one.download != self.download]
            if any(one.has_program for one in others) and _brings_another(new, others):
                self.left_aside.append(f"{name} {id}")
                return False
        return new.has_work or id in held

    def _admit(self, state: State, name: str, new: HandIn, is_chief: bool = True) -> None:
        slot = state.members[name].slots[new.assignment]
        counts = self.folder.standings(name, state)[new.assignment].counts
        known = next((one for one in reversed(slot.hand_ins) if one.is_same_as(new)), None)
        if known and self._has_returned(slot, known, new):
            known, new = None, new.model_copy(update={"doubt": "returned"})
        elif not known and counts and _is_carried(counts, new):
            known = counts
        elif not known and counts and new.has_program and not self.request.only:
            is_astray = not is_chief or _brings_another(new, [counts])
            new = new.model_copy(update={"doubt": "other-assignment" if is_astray else None})
        if known and known.is_same_as(new):
            now = known.completed_by(new)
        elif known:
            now = known.model_copy(update={"carriers": tuple(dict.fromkeys([*known.carriers, new.fingerprint]))})
        else:
            now = _with_id(name, slot, new.model_copy(update={"students": counts.students if counts else None}))
        if name in self._regrouped and now.fingerprint == new.fingerprint:
            now = now.model_copy(update={"students": None})
        slot.hand_ins = [now if one is known else one for one in slot.hand_ins] if known else [*slot.hand_ins, now]
        # A stopped run is over once its download is graded or gone, or something newer has come.
        stopped = (path for path in slot.pending if path != self.path and (self.folder.root / path).exists())
        slot.pending, slot.withdrawn = list(stopped) if known else [], False
        self.brought[name, new.assignment] = now.id

    def _has_returned(self, slot: Slot, known: HandIn, new: HandIn) -> bool:
        """Say whether earlier content is back in the place that later content came from, with no date to tell why."""
        later = slot.hand_ins[slot.hand_ins.index(known) + 1 :]
        is_overwritten = any(one.download == self.download and not one.failure for one in later)
        return is_overwritten and not (new.is_dated or new.failure) and new.fingerprint == known.fingerprint

    def _save(self, name: str, outcome: Outcome, stamp: str | None) -> None:
        """Put the results of the hand-ins that count into the submission's folder, and the others on the shelf."""
        results = outcome.audit.assignments
        fingerprint, state = outcome.audit.submission.fingerprint, self.folder.state
        standings, saved = self.folder.standings(name), self.folder.readable_record(name)
        shown = {result.id: result for result in saved.assignments} if saved else {}
        explained = manifest_of(self.folder.folder_of(name)).explained
        taken, blanks, carried = [], [], []
        for result in results:
            id, counts, slot = result.id, standings[result.id].counts, state.members[name].slots[result.id]
            if counts and counts.came_in(fingerprint):
                # The same program in another assignment's upload leaves a sound result alone.
                is_shown = saved and id in shown and counts.came_in(submission_of(saved, id).fingerprint)
                is_sound = is_shown and not state.staleness(slot, shown[id])
                is_sound = is_sound and (id in explained or outcome.audit.settings.marks_only)
                if counts.fingerprint == fingerprint or self.request.only or not is_sound:
                    taken.append(id)
                else:
                    carried.append(id)
            elif not slot.hand_ins and result.status == "absent":
                blanks.append(id)  # it shows that nothing came, until something does
        if not taken and saved:
            blanks = [id for id in blanks if id not in shown]
        if self.request.run:
            for id in set(self.ids) - {*taken, *blanks}:
                shelve(self.folder.root, name, outcome, id)
        if taken or blanks or not saved:
            empty = [result.id for result in results if result.status == "absent"]
            publish(self.folder, narrowed(outcome, [*taken, *blanks]), self.request, stamp, [*empty, *carried])


def _brings_another(new: HandIn, earlier: Sequence[HandIn]) -> bool:
    """Say whether an upload holds another assignment's program, which never came with this assignment before."""
    return bool(new.programs.keys() - {new.assignment} - {id for one in earlier for id in one.programs})


def _is_carried(earlier: HandIn, new: HandIn) -> bool:
    """Say whether an upload holds this program unchanged, and differs in another assignment's."""
    id, old = new.assignment, earlier.programs
    is_unchanged = bool(old.get(id)) and old[id] == new.programs.get(id) and earlier.before == new.before
    return is_unchanged and any(program != old.get(other) for other, program in new.programs.items())


def _with_id(name: str, slot: Slot, new: HandIn) -> HandIn:
    """Two copies of a class that get the same download give its hand-ins the same ids."""
    repeats = sum(one.fingerprint == new.fingerprint for one in slot.hand_ins)
    facts = [name, new.assignment, new.fingerprint, *([repeats] if repeats else [])]
    return new.model_copy(update={"id": digest(facts)[:8]})


def audit_hand_in(session: Session, in_class: bool = True) -> Outcome:
    """Audit an upload, and add what tells its hand-ins from others: its programs, and when each last changed.

    A class also keeps the code, and the key of the cases and data that each result rests on.
    """
    outcome, opened, request = audit_session(session), session.opened, session.request
    project, programs = Project(opened.files), {}
    for id in (one.id for one in request.course.assignments):
        own = outcome.audit.result(id)
        entry = own.entry if own else next((found.path for found in session.ranked[id][:1] if found.likely), None)
        if entry and entry in opened.files:
            programs[id] = digest({path: opened.files.blobs[path].id for path in sources_of(project, entry)})
    bases = {one.id: basis_of(one, request) for one in request.assignments if in_class and request.run}
    told = []
    for result in outcome.audit.assignments:
        facts: dict[str, object] = {"programs": programs, "basis": bases.get(result.id)}
        if result.commits and opened.record.audited == "commit":
            facts["hand_in"] = HandInTime(committed=opened.history.last_dated(result.commits), strict=True)
        elif result.commits:
            facts["hand_in"] = HandInTime(late=False)  # the commits say nothing of files that differ from them
        told.append(result.model_copy(update=facts))
    files = outcome.files | code_files(opened) if in_class else outcome.files
    return replace(outcome, audit=outcome.audit.model_copy(update={"assignments": told}), files=files)


def publish(
    folder: ClassFolder, outcome: Outcome, request: Request, stamp: str | None = None, others: Collection[str] = ()
) -> Audit:
    """Join an outcome with what its folder holds, grade it and save it.

    An audit that only read the code replaces no mark, and one of the marks only replaces no full audit of the same.
    The stamp also goes to the `others` for which the upload has nothing new, so that a second run can reuse the audit.
    """
    new = outcome.audit
    name = normal(new.submission.name)
    request = request.corrected(corrections_for(folder, name))
    keys = {result.id: _explained_key(new, result, request) for result in new.assignments}
    with folder.locked():
        earlier, kept, untouched = folder.readable_record(name), set[str](), set[str]()
        is_full = new.settings.ran and not new.settings.marks_only
        if earlier and _same_course(earlier, new):
            saved = manifest_of(folder.folder_of(name)).explained
            same = {id for id in keys if new.settings.marks_only and saved.get(id) == keys[id]}
            kept = {*kept_from(earlier, new), *same}
            untouched = same if new.settings.ran else kept
            if not is_full and earlier.settings.ran and keys.keys() <= untouched:
                if not new.settings.ran:
                    folder.notices.append(f"{name}: --no-run 옵션으로는 채점한 결과를 바꾸지 않는다.")
                folder.refresh([name])
                return folder.record(name)
        stamps = {id: stamp for id in (*keys, *others) if stamp and id not in untouched}
        checked = {result.id for result in new.assignments if is_full and result.status != "not-checked"}
        return folder.save(outcome, kept, stamps, {id: keys[id] for id in checked - kept})


def _explained_key(audit: Audit, result: AssignmentResult, request: Request) -> str:
    """Return a key for what a result was made from: the submission, the scheme and the course."""
    [assignment] = request.course.pick([result.id])
    found_by = [assignment.names, assignment.keywords, repr(request.corrections.get(result.id))]
    course = [basis_of(assignment, request), request.course.limits.model_dump(exclude_unset=True), result.optional]
    return digest([audit.submission.model_dump_json(), result.scheme, found_by, course])


def _same_course(earlier: Audit, new: Audit) -> bool:
    shared = {(a.id, a.title) for a in earlier.assignments} & {(a.id, a.title) for a in new.assignments}
    return earlier.settings.course == new.settings.course or bool(shared)
