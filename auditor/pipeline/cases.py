"""Course cases as the record holds them: the program's result beside the reference's and the baselines."""

import time

from auditor.cache.memo import Memo
from auditor.cache.storage import digest
from auditor.course.cases import CourseCase
from reference_impls.common.abilities import Plottable
from reference_impls.common.task import Case, Metrics, Task
from reference_impls.common.text import quote
from reports.record import CaseResult, Status
from rules.finding import Figure, Series
from rules.subject import Trial


def status_of(trial: Trial, adapted: bool) -> Status:
    if trial.run.ending == "timed-out":
        return "timed-out"
    return "failed" if not trial.produced else "ran-adapted" if adapted else "ran"


def case_result(task: Task, course_case: CourseCase, trial: Trial | None, adapted: bool) -> CaseResult:
    """Without a trial, the case was not checked."""
    case = course_case.case
    plain = CaseResult(
        id=case.id, status="not-checked", required=course_case.when == "required", data=course_case.origin
    )
    if trial is None:
        return plain
    verdict, yardstick = trial.verdict, _yardstick(task, case)
    return plain.model_copy(
        update={
            "status": status_of(trial, adapted),
            "command": trial.run.command,
            "run": trial.run.key,
            "figures": _figures(task, trial),
            "quality": verdict.quality if trial.run.ok else None,
            "summary": verdict.summary if trial.run.ok else "",
            "metrics": _rounded(verdict.metrics) if trial.produced else {},
            "cpu": round(trial.run.cpu, 2),
            "memory": trial.run.memory or None,
            "reference": yardstick.reference,
            "baselines": yardstick.baselines,
            "reference_cpu": yardstick.reference_cpu,
        }
    )


def _figures(task: Task, trial: Trial) -> list[Figure]:
    if not isinstance(task, Plottable) or not trial.produced:
        return []
    points = task.plot(trial.case, trial.run.outputs)
    panels = {"제출물": points.program, "참조 구현": points.reference}
    series = tuple(Series(label, points.x, points.y, groups=groups) for label, groups in panels.items())
    return [Figure("clusters", f"{quote(trial.case.id)} 케이스의 군집", series)]


def _yardstick(task: Task, case: Case) -> CaseResult:
    """The reference's and the baselines' scores, worked out once for a whole class."""
    files = {name: digest(data) for name, data in (*case.inputs.items(), *case.answers.items())}
    key, known = digest([task.name, case.args, files]), Memo("references")
    if key not in known:
        started = time.process_time()
        outputs = task.solve(case)
        cpu = time.process_time() - started
        known[key] = CaseResult(
            id=case.id,
            status="ran",
            reference=_rounded(task.judge(case, outputs).metrics) if outputs else {},
            baselines={name: _rounded(metrics) for name, metrics in task.baselines(case).items()},
            reference_cpu=round(cpu, 3),
        ).model_dump_json()
    return CaseResult.model_validate_json(known[key])


def _rounded(metrics: Metrics) -> dict[str, int | float]:
    return {name: round(value, 6) for name, value in metrics.items()}
