"""`_state/class.json`: who is in a class, under which course and rubric, and which marks are fresh.

A field may be added, with a default, but never changed.
"""

from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, PlainSerializer

from auditor.cache.storage import digest
from auditor.course.model import Assignment, Course
from auditor.pipeline.request import Request
from reports.gradebook.students import Student
from reports.gradebook.worksheet import Times
from reports.record.model import AssignmentResult, Audit, HandInTime, LatePolicy, ManualItem, Model, Rubric

STATE = "_state"
OVERVIEW_FILES = ("index.html", "grades.csv", "failures.json", "term.csv", "term.xlsx")
RESERVED = (STATE, *OVERVIEW_FILES, "similarity.html")

Platform = Literal["moodle", "canvas"]
# The file leaves out other defaults. A rubric is saved whole, since its defaults differ between releases.
WholeRubric = Annotated[Rubric, PlainSerializer(lambda rubric: rubric.model_dump())]
_NOT_IN_BASIS = {"title", "weight", "optional", "due", "late", "manual", "rubric", "names", "keywords", "solution"}


class AssignmentTerms(Model):
    """What a course says about marking one assignment."""

    title: str
    weight: float = 1
    optional: bool = False
    due: str | None = None
    late: LatePolicy = LatePolicy()
    manual: list[ManualItem] = Field(default_factory=list)
    rubric: WholeRubric | None = None  # None in terms that version 0.1.0 saved


class Terms(Model):
    """The part of a course that turns results into marks. Changing it needs no program to run again."""

    course: str
    rubric: WholeRubric
    assignments: dict[str, AssignmentTerms]

    @classmethod
    def of(cls, course: Course) -> Self:
        assignments = {
            a.id: AssignmentTerms(
                title=a.title,
                weight=a.weight,
                optional=a.optional,
                due=a.due,
                late=a.late or course.late,
                manual=list(a.manual),
                rubric=course.rubric_of(a),
            )
            for a in course.assignments
        }
        return cls(course=course.name, rubric=course.rubric, assignments=assignments)

    def with_own_rubrics(self, course: Course) -> Self:
        """Give each assignment that was saved without a rubric the one that these terms would give it today."""
        assignments, under_these = dict(self.assignments), course.model_copy(update={"rubric": self.rubric})
        for one in course.assignments:
            if one.id in assignments and assignments[one.id].rubric is None:
                with suppress(ValueError):  # its own keys contradict this rubric, so the course file's holds
                    assignments[one.id] = assignments[one.id].model_copy(update={"rubric": under_these.rubric_of(one)})
        return self.model_copy(update={"assignments": assignments})

    def applied(self, audit: Audit) -> Audit:
        """Return the record under these terms, not yet graded."""
        return audit.model_copy(update={"rubric": self.rubric, "assignments": list(map(self._on, audit.assignments))})

    def _on(self, result: AssignmentResult) -> AssignmentResult:
        terms = self.assignments.get(result.id)
        if terms is None:
            return result
        said = {name: getattr(terms, name) for name in ("weight", "due", "late", "manual")}
        return result.model_copy(update=said | {"rubric": terms.rubric or result.rubric})


class Upload(Model):
    """How a learning platform named an upload. Feedback must go back under the same names."""

    platform: Platform
    prefix: str  # Moodle's `<name>_<participant>`, or Canvas's `<name>_[LATE_]<user>`
    attachments: dict[str, str] = Field(default_factory=dict)  # Canvas's file names, by attachment number
    late: bool | None = None


class Slot(BaseModel):
    """One assignment of one member."""

    download: str | None = None  # the path that `cohort` was given
    upload: Upload | None = None
    times: Times | None = None
    fingerprint: str | None = None  # of the upload that those times belong to
    basis: str | None = None  # of the cases and data that it was audited on
    scheme: int = 1  # by which it is marked
    handed_in: bool = False
    expected: bool | None = None  # whether its absence costs marks; None leaves that to the record
    pending: str | None = None  # the download of a run that has begun on it and has not finished
    doubt: str = ""  # why the saved mark cannot be used
    withdrawn: bool = False  # it was taken out of its download

    def applied(self, result: AssignmentResult) -> AssignmentResult:
        """Return a result with what only the class knows. A worksheet's times are in the deadline's time zone."""
        hand_in = result.hand_in
        if self.upload and result.due:
            times, zone = self.times or Times(), datetime.fromisoformat(result.due).tzinfo
            at, extended_to = _in_zone(times.submitted, zone), _in_zone(times.extended_to, zone)
            hand_in = HandInTime(at=at, late=self.upload.late, extended_to=extended_to)
        optional = result.optional if self.expected is None else not self.expected
        return result.model_copy(update={"optional": optional, "hand_in": hand_in})


class Member(BaseModel):
    """One submitter, a student or a team, whose folder has the same name."""

    origin: str | None = None  # what identifies it in a download: a platform's number, a URL or a file name
    people: list[list[str]] = []  # for each person, what a worksheet calls them: e-mail address, student number
    failure: str = ""
    withdrawn: bool = False  # by the TA's own word
    slots: dict[str, Slot] = {}

    @property
    def active(self) -> bool:
        """Whether it is in the class. Once something is withdrawn, only work that was handed in keeps it there."""
        slots = self.slots.values()
        if any(slot.withdrawn for slot in slots):
            return not self.withdrawn and any(slot.handed_in and not slot.withdrawn for slot in slots)
        return not self.withdrawn


class State(BaseModel):
    """The whole file."""

    format: Literal[1] = 1
    terms: Terms | None = None  # None in an adopted folder, where each record has its own until a course is given
    audited_under: Terms | None = None  # those of the course file that the last audit was given
    course_file: str | None = None
    bases: dict[str, str] = {}  # by assignment, of the cases and data that the last audit used
    schemes: dict[str, int] = {}  # by assignment, the newest by which a submission is marked
    named: list[str] = []  # assignments that were asked for by name, and so were set
    members: dict[str, Member] = {}
    roster: list[Student] = []
    archives: list[str] = []  # the folders last given for the similarity pass
    starters: list[str] = []

    def set_terms(self, terms: Terms) -> None:
        """Put the class under a course. Assignments that it does not mention keep their terms."""
        earlier = self.terms.assignments if self.terms else {}
        self.terms = terms.model_copy(update={"assignments": earlier | terms.assignments})

    def note_schemes(self, name: str, audit: Audit) -> None:
        """Note by which scheme each of a member's saved results is marked."""
        for result in audit.assignments:
            if slot := self.members[name].slots.get(result.id):
                slot.scheme = result.scheme
            if result.status not in ("absent", "not-checked"):
                self.schemes[result.id] = max(result.scheme, self.schemes.get(result.id, 1))

    def doubt(self, slot: Slot, assignment: str) -> str:
        """Return why a mark is not fresh, or nothing if it is."""
        if slot.pending:
            return "이 과제의 채점이 아직 끝나지 않았다. 중단했다면 cohort 명령을 다시 실행한다."
        if not slot.doubt and slot.handed_in and slot.basis not in (None, self.bases.get(assignment)):
            return "다른 제출물과 다른 케이스나 데이터로 채점한 점수다. 이 제출물도 cohort 명령으로 다시 채점한다."
        if not slot.doubt and slot.handed_in and slot.scheme < self.schemes.get(assignment, 1):
            return (
                "예전 버전의 채점 방식으로 매긴 점수여서 새로 매긴 점수와 견줄 수 없다. "
                f"이 과제의 제출물을 모두 `auditor cohort --only {assignment}` 명령으로 다시 채점한다."
            )
        return slot.doubt


def basis_of(assignment: Assignment, request: Request) -> str:
    """Return a key for the cases and data that make two students' marks in one assignment comparable."""
    refs = [ref for case in assignment.cases for ref in (*case.inputs.values(), *case.answers.values())]
    return digest(
        [
            assignment.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_IN_BASIS),
            {ref: digest(request.data[ref]) for ref in refs if ref in request.data},
            [case.id for case in assignment.cases if case.id in request.cases],
            assignment.staff.version,
            request.course.seed,
        ]
    )


def _in_zone(moment: datetime | None, zone: tzinfo | None) -> str | None:
    return moment.replace(tzinfo=moment.tzinfo or zone).isoformat() if moment else None
