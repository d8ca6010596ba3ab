"""Expected outputs from a course's own reference command. The command is the TA's, so it runs as the TA."""

import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from auditor.course.model import Assignment, CaseSpec, Course
from reference_impls.common.errors import InputError
from reference_impls.declared.comparison import STREAM


def answer_refs(assignment: Assignment, case: CaseSpec) -> Mapping[str, str]:
    """A case's answers by output name: those that it lists, else those that the reference command writes."""
    if case.answers or not assignment.reference:
        return case.answers
    return {name: f"reference:{assignment.id}/{case.id}/{name}" for name in assignment.outputs or (STREAM,)}


def reference_answers(course: Course, assignments: Iterable[Assignment], data: Mapping[str, bytes]) -> dict[str, bytes]:
    answers: dict[str, bytes] = {}
    for assignment in assignments:
        for case in assignment.cases:
            if assignment.reference and not case.answers and all(ref in data for ref in case.inputs.values()):
                outputs = _solve(course, assignment, case, {name: data[ref] for name, ref in case.inputs.items()})
                answers |= {ref: outputs[name] for name, ref in answer_refs(assignment, case).items()}
    return answers


def _solve(course: Course, assignment: Assignment, case: CaseSpec, inputs: dict[str, bytes]) -> dict[str, bytes]:
    command = [str(course.folder / word) if (course.folder / word).is_file() else word for word in assignment.reference]
    with tempfile.TemporaryDirectory(prefix="auditor-reference-") as folder:
        stdin = inputs.pop(STREAM, b"")
        for name, content in inputs.items():
            Path(folder, name).write_bytes(content)
        try:
            done = subprocess.run(
                [*command, *case.args],
                cwd=folder,
                input=stdin,
                capture_output=True,
                check=True,
                timeout=course.limits.case_cpu * 3,
            )
            return {STREAM: done.stdout} | {
                name: Path(folder, name).read_bytes() for name in assignment.outputs if name != STREAM
            }
        except (OSError, subprocess.SubprocessError) as error:
            said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip().splitlines()
            cause = said[-1] if said else error
            raise InputError(
                f"{assignment.id} 과제의 reference 명령이 {case.id} 케이스에서 실패했다: {cause}"
            ) from error
