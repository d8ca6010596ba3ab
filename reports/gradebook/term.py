"""A term's marks by student. One student may have several submissions, and one submission several students."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from reports.gradebook.class_list import Student, may_be_a_groups, students_of
from reports.gradebook.sheet import key
from reports.gradebook.worksheet import People
from reports.grading.grade import letter, was_set
from reports.record.model import AssignmentResult, Audit, Rubric


@dataclass(frozen=True)
class Senders:
    """What was known of a hand-in's people when it came. `earlier` are the people of those that it replaced."""

    people: People = ()
    platform: str | None = None
    numbers: Sequence[str] | None = None  # as the roster of that time stated them
    earlier: Sequence[People] = ()
    label: str = ""  # the name that Canvas put on the upload: a student's, or a group's


@dataclass(frozen=True)
class Submitter:
    """A member of the class. `handed_in` also has the assignments whose upload could not be audited.

    A team may change between assignments, so `senders` are by assignment.
    """

    name: str
    audit: Audit | None
    handed_in: Collection[str]
    senders: Mapping[str, Senders] = field(default_factory=dict)

    @property
    def platform(self) -> str | None:
        return next((one.platform for one in self.senders.values() if one.platform), None)

    @property
    def has_changed(self) -> bool:
        """Whether its assignments are not all of the same people."""
        teams = {(frozenset(map(tuple, one.people)), tuple(one.numbers or ())) for one in self.senders.values()}
        return len(teams) > 1 and any(len(people) > 1 or numbers for people, numbers in teams)

    def senders_of(self, id: str | None) -> Senders:
        """Of an assignment for which nothing came, only the name is known."""
        return self.senders.get(id or "", Senders(platform=self.platform))

    def result(self, id: str) -> AssignmentResult | None:
        return self.audit.result(id) if self.audit else None


_Share = tuple[Submitter, Collection[str | None] | None]  # with the assignments that are one's own, if not all


@dataclass(frozen=True)
class Row:
    """One student's marks. A score is None where it is held or does not count, and `notes` say which."""

    student: Student | None
    submissions: list[str]
    scores: dict[str, float | None]
    total: float | None
    grade: str | None
    notes: list[str]
    held: dict[str, str]  # the reason for each score that is held


@dataclass(frozen=True)
class Term:
    """`order` is that of the course's assignments. The `optional` ones cost nothing when they are missing."""

    submitters: Sequence[Submitter]
    roster: Sequence[Student] = ()
    order: Sequence[str] = ()
    optional: Collection[str] = ()
    awaited: Mapping[str, People] = field(default_factory=dict)  # by assignment, who handed in work that has not come

    @cached_property
    def weights(self) -> dict[str, float]:
        """The weight of each assignment that was set."""
        audits = (submitter.audit for submitter in self.submitters if submitter.audit)
        weights = {result.id: result.weight for audit in audits for result in audit.assignments if was_set(result)}
        return {id: weights[id] for id in dict.fromkeys([*self.order, *weights]) if id in weights}

    def rows(self) -> list[Row]:
        """Return a row for each student on the roster, and then one for each submission that belongs to none."""
        rows = [self._row(self._owned_by(student), student) for student in self.roster]
        for submitter in self.submitters:
            if unowned := [id for id, students in self._students[submitter.name].items() if not students]:
                is_whole = len(unowned) == len(self._students[submitter.name])
                rows.append(self._row([(submitter, None if is_whole else unowned)]))
        return rows

    def row(self, names: Collection[str]) -> Row:
        """Return the marks of these submissions."""
        return self._row([(submitter, None) for submitter in self.submitters if submitter.name in names])

    def total_of(self, names: Collection[str], cells: Collection[str]) -> Row:
        """Return all the marks of the student who handed in these submissions. `cells` are their row's in an export."""
        shared = [one for one in self.roster if all(name in self._names_of[one.number] for name in names)]
        if len(shared) > 1:
            shared = [one for one in shared if not {key(one.number), *one.emails}.isdisjoint(map(key, cells))]
        if len(shared) == 1:
            return self._row(self._owned_by(shared[0]), shared[0])
        row = self.row(names)
        if any(submitter.has_changed for submitter in self.submitters if submitter.name in names):
            reason = "과제마다 모둠원이 달라 누구의 총점인지 알 수 없다. 명단을 주거나 과제별로 채운다."
            return replace(row, total=None, grade=None, held=row.held | {"": reason})
        return row

    def _owned_by(self, student: Student) -> list[_Share]:
        shares: list[_Share] = []
        for submitter in self.submitters:
            if submitter.name in self._names_of[student.number]:
                students = self._students[submitter.name]
                ids = [id for id in students if student in students[id]]
                shares.append((submitter, None if len(ids) == len(students) else ids))
        return shares

    def _row(self, shares: Sequence[_Share], student: Student | None = None) -> Row:
        own = {id: [submitter for submitter, ids in shares if ids is None or id in ids] for id in self.weights}
        marks = {id: self._mark(own[id], id, student) for id in self.weights}
        names = [submitter.name for submitter, _ in shares]
        counted = {id: mark for id, mark in marks.items() if mark}
        scores = {id: score for id, (score, _) in counted.items() if score is not None}
        total = None
        if scores and len(scores) == len(counted):
            weighted = sum(score * self.weights[id] for id, score in scores.items())
            total = round(weighted / sum(self.weights[id] for id in scores), 2)
        notes = [f"{id} {note}" for id, (_, note) in counted.items() if note]
        if self.roster and student is None:
            notes.insert(0, "명단의 누구인지 알 수 없음")
        shown = {id: scores.get(id) for id in self.weights}
        held = {}
        for id in (id for id in counted if id not in scores):
            results = filter(None, (submitter.result(id) for submitter in own[id]))
            reason = next((result.hold or result.reason for result in results if result.status != "absent"), "")
            held[id] = f"{id} {counted[id][1]}. {reason}".strip()
        return Row(student, sorted(names), shown, total, letter(self._rubric, total), notes, held)

    def submissions_for(self, id: str | None) -> list[str]:
        """Return the submissions that have a mark in one assignment, or should have; with None, all of them."""
        results = ((submitter, submitter.result(id or "")) for submitter in self.submitters)
        return [s.name for s, result in results if id is None or _holds(s, id) or (result and was_set(result))]

    def ids_by_submission(self, id: str | None) -> dict[str, list[str]]:
        """Return the student numbers of each submission that the roster knows, in one assignment or in any."""
        found = {}
        for submitter in self.submitters:
            groups = [self._students_in(submitter, id)] if id else self._students[submitter.name].values()
            found[submitter.name] = list(dict.fromkeys(student.number for group in groups for student in group))
        return {name: numbers for name, numbers in found.items() if numbers}

    def people_by_submission(self, id: str | None) -> dict[str, People]:
        """Return whom a worksheet named when each submission came, for one assignment or for any."""
        found = {}
        for submitter in self.submitters:
            senders = [submitter.senders_of(id)] if id else submitter.senders.values()
            found[submitter.name] = list(dict.fromkeys(tuple(person) for one in senders for person in one.people))
        return {name: people for name, people in found.items() if people}

    @cached_property
    def _students(self) -> dict[str, dict[str | None, list[Student]]]:
        """The students of each submission, by the assignments for which something came. Without any, under None."""
        ids: dict[str, list[str | None]] = {s.name: list(s.senders) for s in self.submitters}
        return {s.name: {id: self._resolve(s, id) for id in ids[s.name] or [None]} for s in self.submitters}

    @cached_property
    def _names_of(self) -> dict[str, set[str]]:
        """The submissions in which each student has a part, by the student's number."""
        found = defaultdict(set)
        for name, groups in self._students.items():
            for student in chain(*groups.values()):
                found[student.number].add(name)
        return found

    def _students_in(self, submitter: Submitter, id: str) -> list[Student]:
        groups = self._students[submitter.name]
        return groups[id] if id in groups else next(iter(groups.values()))

    def _resolve(self, submitter: Submitter, id: str | None) -> list[Student]:
        senders = submitter.senders_of(id)
        if senders.numbers is not None:
            return [student for student in self.roster if student.number in senders.numbers]
        names = [other.name for other in self.submitters]
        return students_of(self.roster, submitter.name, senders.platform, senders.people, names)

    @cached_property
    def _left_behind(self) -> set[tuple[str, str]]:
        """The students who were on a hand-in that was replaced, each with its assignment."""
        return {
            (student.number, id)
            for submitter in self.submitters
            for id, senders in submitter.senders.items()
            for people in senders.earlier
            if people != senders.people
            for student in students_of(self.roster, submitter.name, senders.platform, people)
        }

    @cached_property
    def _awaited(self) -> set[tuple[str, str]]:
        """The students whose work the platform has and the class has not, each with its assignment."""
        people = ((id, person) for id, everyone in self.awaited.items() for person in everyone)
        return {(one.number, id) for id, person in people for one in students_of(self.roster, "", "moodle", [person])}

    @cached_property
    def _rubric(self) -> Rubric:
        return next((submitter.audit.rubric for submitter in self.submitters if submitter.audit), Rubric())

    @cached_property
    def _unclaimed(self) -> set[str]:
        """The assignments of which some upload's people are not all known, so that no one's absence is certain."""
        uploads = ((id, s, self._students_in(s, id)) for id in self.weights for s in self.submitters if _holds(s, id))
        return {
            id
            for id, s, students in uploads
            if not students or may_be_a_groups(s.name, s.senders_of(id).label, students)
        }

    def _mark(self, own: Sequence[Submitter], id: str, student: Student | None) -> tuple[float | None, str] | None:
        """Return the score and a note, or nothing if the assignment does not count for this student."""
        results = [submitter.result(id) for submitter in own if _holds(submitter, id)]
        if len(results) > 1:
            return None, "제출물이 둘 이상"
        if results:
            score = results[0].score if results[0] else None
            return score, "보류" if score is None else ""
        if student and (student.number, id) in self._left_behind:
            return None, "모둠이 바뀌기 전의 제출물만 있음"
        absent = [result for submitter in own if (result := submitter.result(id)) and was_set(result)]
        if scores := [result.score for result in absent if result.score is not None]:
            return max(scores), "프로그램 없음"
        if student and (student.number, id) in self._awaited:
            return None, "LMS에는 제출했지만 내려받은 파일에 없음"
        if id in self.optional and not absent:
            return None
        is_known = student or (own and all(self._students_in(submitter, id) for submitter in own))
        if is_known and not absent and id not in self._unclaimed:
            return self._rubric.absent_score, "미제출"
        return None, "제출물을 찾지 못함"


def _holds(submitter: Submitter, id: str) -> bool:
    result = submitter.result(id)
    if result is None:
        return id in submitter.handed_in or (submitter.audit is None and not submitter.handed_in)
    return result.status != "absent"
