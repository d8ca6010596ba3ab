"""Course cases as the record holds them: the program's result beside the reference's and the baselines."""

import time
from collections.abc import Mapping, Sequence

from auditor.cache.memo import Memo
from auditor.cache.storage import digest
from auditor.course.cases import CourseCase
from reference_impls.common.abilities import Plottable
from reference_impls.common.task import Case, Metrics, Task
from reference_impls.common.text import quote
from reports.record.model import CaseResult, Status
from rules.experiments.unseen import hidden
from rules.finding import Figure, Series
from rules.subject import Subject, Trial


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
        name = case.case.id
        plain = CaseResult(id=name, status="not-checked", required=case.when == "required", data=case.origin)
        if name in slow and not slow[name].whole:
            sample, seconds = slow[name].stand_in, slow[name].estimate
            estimate = None if seconds is None else round(seconds)
            results.append(plain.model_copy(update={"status": "timed-out", "estimated_cpu": estimate}))
            if sample is not subject.tiny:
                told = {"id": sample.case.id, "stands_for": name, **_ending(sample, adapted)}
                results.append(plain.model_copy(update=told | _details(subject.task, sample)))
        elif case.hidden and name in secret:
            trial = secret[name]
            told = _ending(trial, adapted) if trial else {"status": "timed-out"}
            results.append(plain.model_copy(update=told | {"hidden": True}))
        elif case.when != "asked" and not case.hidden:
            trial = trials.get(name)
            told = _ending(trial, adapted) | _details(subject.task, trial) if trial else {}
            results.append(plain.model_copy(update=told))
    return results


def _ending(trial: Trial, adapted: bool) -> dict[str, object]:
    """Return all that is recorded of a hidden case: nothing tells of its data, its answer or the program's output."""
    quality = trial.verdict.quality if trial.run.ok else None
    return {"status": status_of(trial, adapted), "quality": quality, "cpu": round(trial.run.cpu, 2)}


def _details(task: Task, trial: Trial) -> dict[str, object]:
    known = yardstick(task, trial.case)
    return {
        "command": trial.run.command,
        "run": trial.run.key,
        "figures": _figures(task, trial),
        "summary": trial.verdict.summary if trial.run.ok else "",
        "metrics": _rounded(trial.verdict.metrics) if trial.produced else {},
        "memory": trial.run.memory or None,
        "reference": known.reference,
        "baselines": known.baselines,
        "reference_cpu": known.reference_cpu,
    }


def _figures(task: Task, trial: Trial) -> list[Figure]:
    if not isinstance(task, Plottable) or not trial.produced:
        return []
    points = task.plot(trial.case, trial.run.outputs)
    panels = {"제출물": points.program, "참조 구현": points.reference}
    series = tuple(Series(label, points.x, points.y, groups=groups) for label, groups in panels.items())
    return [Figure("clusters", f"{quote(trial.case.id)} 케이스의 군집", series)]


def yardstick(task: Task, case: Case) -> CaseResult:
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
