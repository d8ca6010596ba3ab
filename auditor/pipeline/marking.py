"""What a program achieved, as the record holds it for the rubric, and what a failing result cancels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from zlib import crc32

from auditor.course.cases import CourseCase
from auditor.course.model import Course
from auditor.pipeline.cases import reference_metrics
from auditor.pipeline.ledger import Ledger
from reference_impls.common.marking import Improvable
from reference_impls.common.task import Files
from reports.record.model import Achievement, CaseMark
from rules.diagnosis.diagnose import diagnose
from rules.experiments.unseen import hidden, is_right, is_sound, share, unseen, unseen_cases, unseen_limit
from rules.finding import Assessment, Result, Withdrawal
from rules.lab import Experiment
from rules.subject import Marking, Subject, Trial

_CASE_RULES = ("wrong-result", "run-failure", "weak-result", "baseline-collapse", "hidden-failure", "unseen-failure")
_SEEDS = 10**9  # so that a generator may read its seed as a 32-bit integer
_CLEAR_GAIN = 0.02  # the least gain of the reference beside which a level means something


def marking_of(course: Course, cases: Sequence[CourseCase]) -> Marking:
    """Return what the rules need to know of the course in order to run the cases that students do not see."""
    return Marking(
        hidden=tuple(case.case for case in cases if case.hidden and case.when == "required"),
        seed=crc32((course.seed or "public").encode()) % _SEEDS,
        private=course.seed is not None,
        case_cpu=course.limits.case_cpu,
    )


def achievement(ledger: Ledger, subject: Subject, cases: Sequence[CourseCase]) -> Achievement | None:
    """Mark every case. If that fails, the failure is listed and the program is marked by its findings alone."""
    made: list[Achievement] = []

    def mark() -> Iterator[Result]:
        made.append(_achieved(subject, {case.case.id: case.points for case in cases}))
        yield from _linked(subject, made[0])
        yield from _cancelled(subject)

    ledger.take("케이스별 점수", mark, subject.assignment)
    return next(iter(made), None)


def _achieved(subject: Subject, points: Mapping[str, float]) -> Achievement:
    wholes = {slow.stand_in.case.id: slow.case.id for slow in subject.slow if slow.stand_in is not subject.tiny}
    unjudged = [slow.case.id for slow in subject.slow if slow.stand_in is subject.tiny]
    named = {wholes.get(trial.case.id, trial.case.id): trial for trial in subject.required}
    course = [(name, trial) for name, trial in named.items() if name in points]
    secret = list(zip((case.id for case in subject.marking.hidden), subject.derived(hidden), strict=False))
    fresh = subject.derived(unseen).trials

    def marks(patch: Files) -> list[CaseMark]:
        limit = subject.marking.case_cpu
        # No sample of such a case finished, so nothing of it is known to be right.
        found = [CaseMark(id=name, kind="course", points=points[name], right=False, share=0) for name in unjudged]
        for kind, trials in (("course", course), ("hidden", secret)):
            found += [_mark(subject, _under(subject, t, patch, limit), name, kind, points[name]) for name, t in trials]
        return found + [_unseen_mark(subject, trial) for trial in _unseen_under(subject, fresh, patch)]

    own = marks({})
    answering = [f.id for f in subject.found(*_CASE_RULES) if not f.proposed and f.severity in ("critical", "major")]
    if unjudged:
        answering += [finding.id for finding in subject.found("too-slow")]
    patch = subject.derived(diagnose).patch
    if not patch or (all(mark.right for mark in own) and not isinstance(subject.task, Improvable)):
        return Achievement(cases=own, answering=answering)
    repaired = marks(patch)
    cured = answering if all(mark.right for mark in repaired) else []
    return Achievement(cases=own, repaired=repaired, cured=cured, answering=answering)


def _under(subject: Subject, trial: Trial, patch: Files, limit: float) -> Trial:
    if not patch or trial.run.ending == "timed-out":
        return trial
    run = subject.lab.run(Experiment(trial.case, patch=patch), limit)
    return Trial(run, subject.task.judge(trial.case, run.outputs))


def _unseen_under(subject: Subject, trials: Sequence[Trial], patch: Files) -> list[Trial]:
    """A program that gave no result at all has not met the unseen cases yet, and its repair must."""
    if not patch:
        return list(trials)
    cases = [trial.case for trial in trials] if subject.working else subject.derived(unseen_cases)
    runs = (subject.lab.run(Experiment(case, patch=patch), unseen_limit(subject)) for case in cases)
    return [Trial(run, subject.task.judge(run.experiment.case, run.outputs)) for run in runs]


def _mark(subject: Subject, trial: Trial, name: str, kind: str, points: float) -> CaseMark:
    right, part = is_right(trial), round(share(subject, trial), 4)
    return CaseMark.model_validate(
        {"id": name, "kind": kind, "points": points, "right": right, "share": part, "level": _level(subject, trial)}
    )


def _unseen_mark(subject: Subject, trial: Trial) -> CaseMark:
    """A weak result on generated data passes, and shows in the level where the task's unseen cases can show one."""
    telling = isinstance(subject.task, Improvable) and subject.task.unseen_shows_level
    return CaseMark(
        id=trial.case.id,
        kind="unseen",
        right=is_sound(trial),
        share=1 if is_sound(trial) else round(share(subject, trial), 4),
        level=_level(subject, trial) if telling else None,
    )


def _level(subject: Subject, trial: Trial) -> float | None:
    task = subject.task
    if not isinstance(task, Improvable) or not trial.produced:
        return None
    gain = task.gain(trial.case, trial.verdict.metrics)
    ours = None if gain is None else task.gain(trial.case, reference_metrics(task, trial.case))
    return round(gain / ours, 3) if gain is not None and ours is not None and ours >= _CLEAR_GAIN else None


def _linked(subject: Subject, achieved: Achievement) -> Iterator[Result]:
    """A diagnosis never sees the cases that are kept from students, so what its patch cures there is linked here."""
    causes = subject.derived(diagnose).causes
    for finding in list(subject.found("hidden-failure", "unseen-failure")):
        if causes and finding.id in achieved.cured and not finding.cause:
            yield replace(finding, cause=causes[0].id)


def _cancelled(subject: Subject) -> Iterator[Result]:
    """Where the result is not the program's own work, that explains its score and withdraws the praise for it."""
    findings = list(subject.findings.values())
    if void := next((finding for finding in findings if finding.voids), None):
        poor = subject.found("wrong-result", "baseline-collapse", "weak-result")
        yield from (replace(finding, cause=void.id) for finding in poor if not finding.cause and not finding.proposed)
    if not any(finding.voids or finding.rule == "label-leak" for finding in findings):
        return
    reason = "결과를 프로그램이 입력에서 스스로 계산했다고 볼 수 없어, 참조 구현과 견주지 않는다."
    yield from (Withdrawal(finding.id, reason) for finding in findings if finding.severity == "strength")
    yield Assessment("agrees", None, "입력과 인자", "구현(제출물과 참조 구현)", reason)
