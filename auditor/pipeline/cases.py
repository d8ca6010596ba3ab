"""Course cases as the record holds them: the program's result beside the reference's and the baselines."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from auditor.cache.memo import Memo
from auditor.cache.storage import digest
from auditor.course.cases import CourseCase
from reference_impls.common.abilities import Plottable
from reference_impls.common.task import Case, Metrics, Task
from reference_impls.common.text import quote
from reports.record.model import CaseResult, Status
from rules.experiments.unseen import hidden
from rules.finding import Figure, Series
from rules.subject import Slow, Subject, Trial


def status_of(trial: Trial, adapted: bool) -> Status:
    if trial.run.ending == "timed-out":
        return "timed-out"
    return "failed" if not trial.produced else "ran-adapted" if adapted else "ran"


def case_results(subject: Subject, cases: Sequence[CourseCase], trials: Mapping[str, Trial]) -> list[CaseResult]:
    """Return the cases that were meant to run. One that was not waited for is followed by a sample."""
    adapted, slow = bool(subject.adaptations), {one.case.id: one for one in subject.slow}
    secret = dict(zip((case.id for case in subject.marking.hidden), subject.derived(hidden), strict=False))
    results: list[CaseResult] = []
    for case in cases:
        if case.case.id in slow and not slow[case.case.id].whole:
            results += _slow_results(subject, case, slow[case.case.id])
        elif case.hidden and case.case.id in secret:
            results.append(_hidden_result(secret[case.case.id], case, adapted))
        elif case.when != "asked" and not case.hidden:
            results.append(case_result(subject.task, case, trials.get(case.case.id), adapted))
    return results


def _hidden_result(trial: Trial | None, course_case: CourseCase, adapted: bool) -> CaseResult:
    """Record how a hidden case ended, and nothing that tells of its data, its answer or the program's output."""
    if trial is None:
        return CaseResult(id=course_case.case.id, status="timed-out", data=course_case.origin, hidden=True)
    return CaseResult(
        id=course_case.case.id,
        status=status_of(trial, adapted),
        data=course_case.origin,
        quality=trial.verdict.quality if trial.run.ok else None,
        cpu=round(trial.run.cpu, 2),
        hidden=True,
    )


def _slow_results(subject: Subject, course_case: CourseCase, slow: Slow) -> Iterator[CaseResult]:
    task, adapted, sample = subject.task, bool(subject.adaptations), slow.stand_in
    estimate = None if slow.estimate is None else round(slow.estimate)
    whole = case_result(task, course_case, None, adapted)
    yield whole.model_copy(update={"status": "timed-out", "estimated_cpu": estimate})
    if sample is not subject.tiny:
        judged = case_result(task, replace(course_case, case=sample.case), sample, adapted)
        yield judged.model_copy(update={"stands_for": slow.case.id})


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


def reference_metrics(task: Task, case: Case) -> Metrics:
    """Return the reference implementation's scores on a case."""
    return _yardstick(task, case).reference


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
