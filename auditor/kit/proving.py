"""A kit is tried before it is written: it must load, and the staff's own solution must pass it."""

from auditor.intake.kit_place import COURSE_FILE
from auditor.pipeline.course_check import solution_of, solved_by
from auditor.pipeline.request import Request
from auditor.sandbox.workspace import workspace
from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from reference_impls.common.text import quote


def prove(request: Request, files: Files) -> None:
    """Raise `InputError` if the kit would fail right work."""
    with workspace(files) as space:
        kit = Request.build(space.root / COURSE_FILE, allow_uncontained=request.allow_uncontained)
        for original, assignment in zip(request.assignments, kit.assignments, strict=True):
            kit.prepare(assignment, {})
            if path := solution_of(request.course, original):
                with solved_by(kit, original, path) as subject:
                    failed = [trial for trial in subject.required if trial.quality in ("wrong", "missing")]
                if failed:
                    failure = failed[0].run.failure
                    raise InputError(
                        f"{assignment.id} 과제의 풀이가 키트의 {quote(failed[0].case.id)} 케이스를 통과하지 못한다: "
                        f"{quote(failure.message) if failure else failed[0].verdict.summary} `auditor init --check` "
                        "명령으로 과목 파일을 확인한다. 필요한 support 파일이 빠졌다면 public 항목에 그 이름을 적는다."
                    )
