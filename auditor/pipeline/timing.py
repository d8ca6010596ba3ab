"""How long an assignment's cases may take: as the course says, or else in step with its reference."""

import math
import os
from collections.abc import Callable, Mapping
from functools import partial

from auditor.cache.memo import Memo
from auditor.cache.storage import digest
from auditor.course.data import files_of
from auditor.course.model import Assignment, Course
from auditor.course.plugins import task_of
from auditor.course.solutions import patience, run_reference
from auditor.functions.sheet import read_sheet, sheet_ref
from auditor.lab.calibration import pace
from reference_impls.common.marking import Paced
from reference_impls.common.task import Case
from rules.subject import Timing

_WAIT = 5  # times the limit
_LEAST_LIMIT, _LIMIT_WITHOUT_REFERENCE = 2, 24  # CPU seconds
_ROOM_BESIDE_QUICK, _ROOM_BESIDE_SLOW = 20, 4  # times the reference's time
_LEAST_MARKS_ONLY_WAIT = 30  # CPU seconds; otherwise `--marks-only` waits only as long as time costs no points


def timing_of(course: Course, assignment: Assignment, data: Mapping[str, bytes], marks_only: bool) -> Timing:
    """Only a declared assignment can fail for time, and only against a limit that the course or its reference sets."""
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
    before = _children_cpu()
    run_reference(assignment, case, patience(course))
    return (_children_cpu() - before) / pace()


def _steady(key: str, measure: Callable[[], float]) -> float:
    """Measure once and remember, so that every audit on this machine has the same limits."""
    known = Memo("timings")
    return float(known.get(key) or known.setdefault(key, str(measure())))


def _children_cpu() -> float:
    spent = os.times()
    return spent.children_user + spent.children_system
