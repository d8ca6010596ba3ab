"""Everything that decides an audit besides the submission. It is plain data, so that it can travel to a worker."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from auditor.cache.memo import Memo
from auditor.cache.storage import digest
from auditor.course.cases import CourseCase, prepare
from auditor.course.data import course_data, files_of
from auditor.course.donors import in_language_of, staff_programs, texts_of
from auditor.course.model import Assignment, Course, load_course
from auditor.course.plugins import task_of
from auditor.course.solutions import patience, reference_answers, run_reference
from auditor.functions.sheet import answer_sheet, prepare_functions, read_sheet, sheet_ref
from auditor.functions.solution import Permissions
from auditor.intake.submission import Selection
from auditor.lab.calibration import pace
from auditor.pipeline.model_server import ModelServer
from reference_impls.common.errors import InputError
from reference_impls.common.marking import Paced
from reference_impls.common.task import Case, Task
from rules.help import Help, Sources
from rules.lab import NotChecked
from rules.subject import Timing

_WAIT = 5  # times the limit
_LEAST_LIMIT, _LIMIT_WITHOUT_REFERENCE = 2, 24  # CPU seconds
_ROOM_BESIDE_QUICK, _ROOM_BESIDE_SLOW = 20, 4  # times the reference's time
_LEAST_MARKS_ONLY_WAIT = 30  # CPU seconds; otherwise `--marks-only` waits only as long as time costs no points


@dataclass(frozen=True)
class Correction:
    """A TA's word on which file is the program, on its argument template, or on a diff that cures it."""

    entry: str | None = None
    call: str | None = None
    patch: str | None = None


@dataclass(frozen=True, kw_only=True)
class Request:
    course: Course
    data: Mapping[str, bytes]  # by the fingerprint or path that the course file gives
    budget: float
    timings: Mapping[str, Timing] = field(default_factory=dict)  # by assignment
    only: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()  # cases asked for, which then always run
    run: bool = True
    marks_only: bool = False  # whether to stop after the first pass
    own_data: bool = True  # whether missing course data may come from the submission
    selection: Selection = field(default_factory=Selection)
    corrections: Mapping[str, Correction] = field(default_factory=dict)
    allow_uncontained: bool = False
    allow_large: bool = False
    no_course: bool = False  # an ungraded review, which takes only its limits from `course`
    # What a diagnosis may draw on, by assignment. No mark rests on any of it.
    solutions: Mapping[str, tuple[Sources, ...]] = field(default_factory=dict, repr=False)
    classmates: Mapping[str, tuple[Sources, ...]] = field(default_factory=dict, repr=False)
    model: ModelServer | None = field(default=None, repr=False)

    @classmethod
    def build(
        cls,
        course: Path | None = None,
        data: Path | None = None,
        only: Sequence[str] = (),
        budget: float | None = None,
        seed: str | None = None,
        **rest: Any,
    ) -> Self:
        """Load the course and its data. `rest` are the other fields."""
        if rest.get("no_course") and any([course, data, only, seed, rest.get("cases"), rest.get("corrections")]):
            raise InputError("--no-course 옵션은 과목, 데이터, 과제, 케이스, 시드를 정하는 옵션과 함께 쓸 수 없다.")
        if rest.get("marks_only") and (rest.get("no_course") or not rest.get("run", True)):
            raise InputError("--marks-only 옵션은 채점하지 않는 --no-run, --no-course 옵션과 함께 쓸 수 없다.")
        loaded = load_course(course)
        if seed is not None:
            if not seed.strip():
                raise InputError("시드가 비어 있다. 학생이 짐작할 수 없는 문자열을 준다.")
            loaded = loaded.model_copy(update={"seed": seed})
        budget = loaded.budget if budget is None else budget
        return cls(course=loaded, data={}, only=tuple(only), budget=budget, **rest)._with_data(data)

    def _with_data(self, folder: Path | None) -> Self:
        """Check the settings against the course, and work out what the whole class shares."""
        course, chosen = self.course, self.course.pick(self.only)
        course.pick(list(self.corrections))
        known = [case.id for assignment in chosen for case in assignment.cases]
        if unknown := [case for case in self.cases if case not in known]:
            raise InputError(f"과목에 없는 케이스다: {', '.join(unknown)} (있는 케이스: {', '.join(known)})")
        if not 0 <= self.budget < math.inf:
            raise InputError("예산은 0 이상의 초여야 한다.")
        files = course_data(course, folder)
        files |= reference_answers(course, chosen, files)
        for one in (one for one in chosen if one.functions and self.run):
            try:
                files[sheet_ref(one)] = answer_sheet(one, course.limits, self._permissions)
            except NotChecked as error:
                raise InputError(f"{one.id} 과제의 풀이를 실행하지 못했다. {error.reason} {error.remedy}") from error
        timings = {one.id: timing_of(course, one, files, self.marks_only) for one in chosen}
        return replace(self, data=files, timings=timings, solutions={a.id: staff_programs(course, a) for a in chosen})

    @property
    def _permissions(self) -> Permissions:
        return Permissions(self.allow_uncontained, self.allow_large)

    def prepare(self, assignment: Assignment, own: Mapping[str, bytes]) -> tuple[Task, list[CourseCase]]:
        """Return an assignment's task and cases. `own` are the submission's copies of the course's data."""
        if assignment.functions:
            return prepare_functions(assignment, self.data, self.course.limits, self._permissions)
        return prepare(assignment, self.data, own)

    def help_for(self, assignment: Assignment, entry: str) -> Help:
        """Return what the diagnosis of the program at `entry` may draw on."""
        donors = (*self.solutions.get(assignment.id, ()), *self.classmates.get(assignment.id, ()))
        return Help(
            donors=in_language_of(entry, donors),
            starter=in_language_of(entry, [texts_of(assignment.staff.starter)]),
            ask_model=self.model.ask if self.model else None,
        )

    def corrected(self, corrections: Mapping[str, Correction]) -> Self:
        """With one submission's corrections, which the command line's take precedence over."""
        return replace(self, corrections={**corrections, **self.corrections})

    def is_optional(self, assignment: Assignment) -> bool:
        """An assignment that is asked for by name was set this year."""
        return assignment.optional and not self.only

    @property
    def assignments(self) -> list[Assignment]:
        return [] if self.no_course else self.course.pick(self.only)


def timing_of(course: Course, assignment: Assignment, data: Mapping[str, bytes], marks_only: bool) -> Timing:
    """Return how long an assignment's cases may take: as the course says, or else in step with its reference.

    Only a declared assignment can fail for time, and only against a limit that the course or its reference sets.
    """
    limit, is_binding = course.limits.case_cpu, assignment.declared
    if assignment.declared and "case_cpu" not in course.limits.model_fields_set:
        seconds = _reference_seconds(course, assignment, data)
        limit, is_binding = _limit_beside(seconds), seconds is not None
    task = None if assignment.declared else task_of(assignment)
    usual = min(task.usual_cpu, limit) if isinstance(task, Paced) else limit
    wait = _WAIT * limit * max(round(_steady("pace", pace)), 1)  # a slow machine waits longer
    waited = min(wait, max(usual, _LEAST_MARKS_ONLY_WAIT)) if marks_only else wait
    return Timing(usual, limit, waited, near=_WAIT * limit / 2 if is_binding else None, is_cut_short=waited < wait)


def _limit_beside(seconds: float | None) -> float:
    if seconds is None:
        return _LIMIT_WITHOUT_REFERENCE
    roomy = min(_ROOM_BESIDE_QUICK * seconds, _LIMIT_WITHOUT_REFERENCE)
    return math.ceil(max(_LEAST_LIMIT, roomy, _ROOM_BESIDE_SLOW * seconds))


def _reference_seconds(course: Course, assignment: Assignment, data: Mapping[str, bytes]) -> float | None:
    """Return the calibrated CPU time of the reference command, or of the solution's functions, on the slowest case."""
    if sheet_ref(assignment) in data:
        return max(function.seconds for function in read_sheet(data[sheet_ref(assignment)]).values())
    times = []
    for spec in assignment.cases:
        inputs = files_of(spec.inputs, data)
        if assignment.reference and spec.when == "required" and inputs is not None:
            case = Case(spec.id, spec.args, inputs)
            contents = {name: digest(content) for name, content in inputs.items()}
            key = digest([assignment.reference, assignment.staff.version, spec.args, contents])
            times.append(_steady(key, partial(_timed, course, assignment, case)))
    return max(times, default=None)


def _timed(course: Course, assignment: Assignment, case: Case) -> float:
    before = os.times()
    run_reference(assignment, case, patience(course))
    after = os.times()
    return (after.children_user + after.children_system - before.children_user - before.children_system) / pace()


def _steady(key: str, measure: Callable[[], float]) -> float:
    """Measure once and remember, so that every audit on this machine has the same limits."""
    known = Memo("timings")
    return float(known.get(key) or known.setdefault(key, str(measure())))
