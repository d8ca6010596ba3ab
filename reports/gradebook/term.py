"""A term's marks by student. One student may have several submissions, and one submission several students."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from reports.gradebook.students import Student, students_of
from reports.grading.grade import letter, was_set
from reports.record.model import AssignmentResult, Audit, Rubric


@dataclass(frozen=True)
class Submitter:
    """A member of the class. `handed_in` also has the assignments whose upload could not be audited."""

    name: str
    audit: Audit | None
    handed_in: Collection[str]
    people: Sequence[Sequence[str]] = ()
    platform: str | None = None

    def result(self, id: str) -> AssignmentResult | None:
        return next((result for result in self.audit.assignments if result.id == id), None) if self.audit else None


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

    @cached_property
    def weights(self) -> dict[str, float]:
        """The weight of each assignment that was set."""
        audits = (submitter.audit for submitter in self.submitters if submitter.audit)
        weights = {result.id: result.weight for audit in audits for result in audit.assignments if was_set(result)}
        return {id: weights[id] for id in dict.fromkeys([*self.order, *weights]) if id in weights}

    def rows(self) -> list[Row]:
        """Return a row for each student on the roster, and then one for each submission that belongs to none."""
        rows = []
        for student in self.roster:
            rows.append(self.row([name for name, students in self._students.items() if student in students], student))
        return rows + [self.row([name]) for name, students in self._students.items() if not students]

    def row(self, names: Collection[str], student: Student | None = None) -> Row:
        """Return the marks of whoever handed in these submissions."""
        own = [submitter for submitter in self.submitters if submitter.name in names]
        marks = {id: self._mark(own, id) for id in self.weights}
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
        held = {id: f"{id} {note}. {_reason(own, id)}".strip() for id, (_, note) in counted.items() if id not in scores}
        return Row(student, sorted(names), shown, total, letter(self._rubric, total), notes, held)

    def submissions_for(self, id: str | None) -> list[str]:
        """Return the submissions that have a mark in one assignment, or should have; with None, all of them."""
        return [s.name for s in self.submitters if id is None or _holds(s, id) or _counts(s.result(id))]

    def ids_by_submission(self) -> dict[str, list[str]]:
        """Return the student numbers of each submission that the roster knows."""
        return {name: [student.number for student in own] for name, own in self._students.items() if own}

    def submissions_with(self, names: Collection[str]) -> list[str]:
        """Return these submissions, with the others of the one student whom the roster gives for them all."""
        owners = [self._students.get(name, []) for name in names]
        shared = [student for student in self.roster if all(student in students for students in owners)]
        if len(shared) != 1:
            return list(names)
        return [name for name, students in self._students.items() if shared[0] in students]

    @cached_property
    def _students(self) -> dict[str, list[Student]]:
        names = [submitter.name for submitter in self.submitters]
        return {s.name: students_of(self.roster, s.name, s.platform, s.people, names) for s in self.submitters}

    @cached_property
    def _rubric(self) -> Rubric:
        return next((submitter.audit.rubric for submitter in self.submitters if submitter.audit), Rubric())

    @cached_property
    def _unclaimed(self) -> set[str]:
        """The assignments of which some upload belongs to nobody yet, so that no one's absence is certain."""
        return {id for id in self.weights for s in self.submitters if not self._students[s.name] and _holds(s, id)}

    def _mark(self, own: Sequence[Submitter], id: str) -> tuple[float | None, str] | None:
        """Return the score and a note, or nothing if the assignment does not count for this student."""
        results = [submitter.result(id) for submitter in own if _holds(submitter, id)]
        if len(results) > 1:
            return None, "제출물이 둘 이상"
        if results:
            score = results[0].score if results[0] else None
            return score, "보류" if score is None else ""
        absent = [result for submitter in own if (result := submitter.result(id)) and was_set(result)]
        if scores := [result.score for result in absent if result.score is not None]:
            return max(scores), "프로그램 없음"
        if id in self.optional and not absent:
            return None
        is_known = self.roster and all(self._students[submitter.name] for submitter in own)
        if is_known and not absent and id not in self._unclaimed:
            return self._rubric.absent_score, "미제출"
        return None, "제출물을 찾지 못함"


def _counts(result: AssignmentResult | None) -> bool:
    return result is not None and was_set(result)


def _reason(own: Sequence[Submitter], id: str) -> str:
    results = (submitter.result(id) for submitter in own)
    return next((result.reason for result in results if result and result.status != "absent"), "")


def _holds(submitter: Submitter, id: str) -> bool:
    result = submitter.result(id)
    if result is None:
        return id in submitter.handed_in or (submitter.audit is None and not submitter.handed_in)
    return result.status != "absent"
