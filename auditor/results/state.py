"""`_state/class.json`: who is in a class, what they handed in, and the settings under which it is marked.

A field may be added, with a default, but never changed. Every path is relative to the class's folder.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, Field, PlainSerializer

from auditor.cache.storage import digest
from auditor.course.model import Assignment, Course
from auditor.pipeline.request import Request
from auditor.results.hand_ins import HandIn, Slot, Standing
from auditor.results.output import content_of
from reports.gradebook.class_list import Student
from reports.gradebook.sheet import key
from reports.gradebook.term import Senders, Submitter, Term
from reports.gradebook.worksheet import People
from reports.record.model import AssignmentResult, Audit, LatePolicy, ManualItem, Model, Rubric
from reports.staff.summary import Overlap

STATE = "_state"
OVERVIEW_FILES = ("index.html", "grades.csv", "failures.json", "term.csv", "term.xlsx")
RESERVED = (STATE, *OVERVIEW_FILES, "similarity.html")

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
        """An assignment's own late policy replaces the course's, but for the time zone."""
        assignments = {}
        for one in course.assignments:
            late = one.late or course.late
            late = late.model_copy(update={"timezone": late.timezone or course.late.timezone})
            same = one.model_dump(include={"title", "weight", "optional", "due", "manual"})
            assignments[one.id] = AssignmentTerms(**same, late=late, rubric=course.rubric_of(one))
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
        results = []
        for result in audit.assignments:
            if terms := self.assignments.get(result.id):
                said = {name: getattr(terms, name) for name in ("weight", "due", "late", "manual")}
                result = result.model_copy(update=said | {"rubric": terms.rubric or result.rubric})
            results.append(result)
        return audit.model_copy(update={"rubric": self.rubric, "assignments": results})


class KeptOptions(Model):
    """The options that one assignment was graded with. They hold for its later downloads too."""

    before: AwareDatetime | None = None
    working_files: bool = False
    cases: tuple[str, ...] = ()
    entry: str | None = None
    call: str | None = None


class Member(BaseModel):
    """One submitter, a student or a team, whose folder has the same name."""

    origin: str | None = None  # what identifies it in a download: a platform's number, a URL or a file name
    failure: str = ""  # why its last upload could not be audited
    withdrawn: bool = False  # by the TA's own word
    slots: dict[str, Slot] = {}

    @property
    def active(self) -> bool:
        """Whether it is in the class. Once something is withdrawn, only work that was handed in keeps it there."""
        if any(slot.withdrawn for slot in self.slots.values()):
            return not self.withdrawn and bool(self.handed_in)
        return not self.withdrawn

    @property
    def handed_in(self) -> list[str]:
        """The assignments for which some work came."""
        slots = ((id, slot) for id, slot in self.slots.items() if not slot.withdrawn)
        return [id for id, slot in slots if any(one.has_work and not one.is_guessed for one in slot.hand_ins)]


class State(BaseModel):
    """The whole file."""

    format: Literal[2]
    terms: Terms | None = None  # None in an adopted folder, where each record has its own until a course is given
    audited_under: Terms | None = None  # those of the course file that the last audit was given
    course_file: str | None = None
    course_origin: str | None = None  # its absolute path, for a class that was moved away from it
    seed: str | None = None  # of the unseen cases. It is secret
    allow_large: bool = False
    kept: dict[str, KeptOptions] = {}  # by assignment
    bases: dict[str, str] = {}  # by assignment, of the cases and data that the last audit used
    schemes: dict[str, int] = {}  # by assignment, the newest by which a submission is marked
    named: list[str] = []  # assignments that were asked for by name, and so were set
    not_set: list[str] = []  # those that were not, and that nobody handed in
    members: dict[str, Member] = {}
    roster: list[Student] = []
    submitters: dict[str, list[list[str]]] = {}  # by assignment, all who handed in by some worksheet's word
    archives: list[str] = []  # the folders last given for the similarity pass
    starters: list[str] = []
    overlaps: list[Overlap] = []  # what that pass last found

    @property
    def assignments(self) -> dict[str, AssignmentTerms]:
        return self.terms.assignments if self.terms else {}

    @property
    def origins(self) -> dict[str, str | None]:
        return {name: member.origin for name, member in self.members.items()}

    def hand_ins(self, id: str) -> list[HandIn]:
        """Return all that anybody handed in for one assignment."""
        return [one for member in self.members.values() for one in member.slots.get(id, Slot()).hand_ins]

    @property
    def handed_in(self) -> set[str]:
        """The assignments for which somebody in the class handed work in."""
        return {id for member in self.members.values() if member.active for id in member.handed_in}

    def set_terms(self, terms: Terms) -> None:
        """Put the class under a course. Assignments that it does not mention keep their terms."""
        self.terms = terms.model_copy(update={"assignments": self.assignments | terms.assignments})

    def set_course_file(self, root: Path, path: Path) -> None:
        self.course_file, self.course_origin = path_from(root, path), str(path.resolve())

    def set_roster(self, roster: Sequence[Student], is_correction: bool) -> set[str]:
        """Take a new roster, and return the submissions for which it states other students than the last one.

        Unless it is a correction, the hand-ins that the class already has stay with the students stated before.
        """
        changed = set()
        for name, member in self.members.items():
            before = _stated_students(self.roster, name)
            if before != _stated_students(roster, name):
                changed.add(name)
                for slot in member.slots.values():
                    for place, one in enumerate(slot.hand_ins):
                        students = None if is_correction else one.students or before or None
                        slot.hand_ins[place] = one.model_copy(update={"students": students})
        self.roster = list(roster)
        return changed

    def note_schemes(self, audit: Audit) -> None:
        """Note by which scheme each of a record's results is marked."""
        for result in audit.assignments:
            if result.status not in ("absent", "not-checked"):
                self.schemes[result.id] = max(result.scheme, self.schemes.get(result.id, 1))

    def is_set(self, result: AssignmentResult) -> bool:
        """Say whether an assignment counts in the total of one who handed in nothing for it."""
        is_optional = self.assignments.get(result.id, result).optional
        return result.id in self.named or not (is_optional or result.id in self.not_set)

    def staleness(self, slot: Slot, result: AssignmentResult) -> str:
        """Return why a saved result cannot be compared with the class's others, or nothing if it can."""
        if result.status == "absent":
            return ""
        if result.scheme < self.schemes.get(result.id, 1):
            return (
                "예전 버전의 채점 방식으로 매긴 점수여서 새로 매긴 점수와 견줄 수 없다. "
                f"이 과제의 제출물을 모두 `auditor cohort --only {result.id}` 명령으로 다시 채점한다."
            )
        if (result.basis or slot.basis) not in (None, self.bases.get(result.id, result.basis)):
            return "다른 제출물과 다른 케이스나 데이터, 시드로 채점했다. 이 제출물도 cohort 명령으로 다시 채점한다."
        return ""


def path_from(root: Path, path: Path) -> str:
    """Return a path as the class saves it."""
    try:
        return Path(os.path.relpath(path.resolve(), root.resolve())).as_posix()
    except ValueError:  # on another drive of Windows
        return str(path.resolve())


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


def _stated_students(roster: Sequence[Student], name: str) -> tuple[str, ...]:
    """Return the numbers of the students for whom a roster's own column names this submission."""
    wanted = key(name)
    return tuple(sorted(student.number for student in roster if wanted in student.submissions))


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
                prefix = hand_in.upload.prefix if hand_in.upload and hand_in.upload.platform == "canvas" else ""
                label = prefix.rpartition("_")[0].removesuffix("_LATE").removesuffix("_late")
                senders[id] = Senders(slot.people_of(hand_in), platform, hand_in.students, earlier, label)
        awaited = [id for id, standing in own.items() if standing.doubt or member.slots[id].pending]
        submitters.append(Submitter(name, audits.get(name), {*member.handed_in, *awaited}, senders))
    optional = [id for id, terms in state.assignments.items() if terms.optional and id not in state.named]
    missing: dict[str, People] = {}  # those who handed in by a worksheet's word, and whose work no download has brought
    for id, people in state.submitters.items():
        came = {tuple(person) for one in state.hand_ins(id) for person in one.people}
        missing[id] = [person for person in people if tuple(person) not in came]
    return Term(submitters, state.roster, list(state.assignments), optional, missing)


def term_files(root: Path, term: Term) -> dict[str, bytes]:
    """Return the term's tables, unless those in `root` say the same: a workbook's bytes differ at every saving."""
    from reports.gradebook.term_table import as_csv, as_xlsx, marks_table  # pandas takes a second to load

    table = marks_table(term)
    text = as_csv(table)
    if (root / "term.xlsx").is_file() and content_of(root / "term.csv") == text:
        return {}
    return {"term.xlsx": as_xlsx(table), "term.csv": text}
