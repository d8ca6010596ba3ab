"""The fixed runs of the first pass as observations: the cases, their time, the probes and the batch."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.marking import Improvable
from reference_impls.common.text import quote
from rules.experiments.probing import GENERATED, Probed, batch, failures, probing
from rules.experiments.unseen import hidden, is_decided, share, unseen
from rules.lab import NotChecked
from rules.observation import Kind, Observation
from rules.subject import Subject, Trial

_CLEAR_GAIN = 0.02  # the least gain of the reference beside which a level means something
_FULL_AUDIT = "`--marks-only` 옵션 없이 다시 감사하면 끝까지 기다린다."
_LONGER_LIMIT = "과목 파일의 `limits.case_cpu` 값을 늘려 다시 감사하거나, 조교가 점수를 정한다."


def required_cases(subject: Subject) -> Iterator[Observation]:
    """Yield the course's and the hidden cases, and the time of the slowest."""
    public = {trial.case.id: trial for trial in subject.graded if is_decided(subject, trial)}
    secret = dict(zip((case.id for case in subject.marking.hidden), subject.derived(hidden), strict=True))
    undecided = {trial.case.id: trial.verdict.summary for trial in subject.graded if trial.quality == "undecided"}
    for name, points in subject.marking.points.items():
        kind: Kind = "hidden" if name in secret else "course"
        trial = secret.get(name) or public.get(name)
        if name in undecided:
            unknown = replace(_plain(subject, kind, name, False), verdict="unknown", weight=points)
            yield replace(unknown, reason=undecided[name], remedy="조교의 채점기가 판정한다.")
        elif trial is None:
            yield replace(_unfinished(subject, kind, name, f"{quote(name)} 케이스"), weight=points)
        elif trial.verdict.counts:
            yield replace(_case(subject, kind, trial, trial.is_right), weight=points)
    if not any(trial is None or trial.verdict.counts for trial in (*subject.required, *secret.values())):
        raise NotChecked("과목의 테스트를 모두 건너뛰었다.", "조교가 테스트의 `skipif` 조건을 확인한다.")
    times = [trial.run.calibrated_cpu for trial in (*public.values(), *secret.values()) if trial and trial.produced]
    if times:
        seconds, usual = round(max(times), 1), subject.marking.timing.usual
        timed = _plain(subject, "time", "required", passed=seconds <= usual)
        yield replace(timed, seconds=seconds, usual_seconds=usual)


def unseen_cases(subject: Subject) -> Iterator[Observation]:
    """A weak result on generated data passes, unless the task's unseen cases hold enough data to show a level."""
    found = subject.derived(unseen)
    shows_level = isinstance(subject.task, Improvable) and subject.task.unseen_shows_level
    for trial in found.trials:
        observation = _case(subject, "unseen", trial, trial.is_right if shows_level else trial.is_sound)
        yield observation if shows_level else replace(observation, level=None)
    if found.is_unfinished:
        yield _unfinished(subject, "unseen", "unfinished", "새로 만든 데이터")


def small_inputs(subject: Subject) -> Iterator[Observation]:
    """Yield the probes and the batch. Failures that are told as one have one topic."""
    if subject.tiny.run.ending == "timed-out" and subject.working and subject.task.probes():
        remedy = "과목 파일의 `limits.probe_cpu` 값을 늘려 다시 감사하거나, 조교가 점수를 정한다."
        raise NotChecked("작은 입력도 제한 시간 안에 끝나지 않아 경계 입력을 시험하지 못했다.", remedy)
    groups = (*failures(subject, "crashed"), *failures(subject, "wrong"))
    topics = {probed.probe.case.id: group[0].topic for group in groups for probed in group}
    for probed in _small_runs(subject):
        observation = _plain(subject, probed.kind, probed.probe.case.id, probed.outcome == "passed")
        observation = replace(observation, asked=probed.probe.asked, topic=topics.get(observation.case, probed.topic))
        yield replace(observation, signature=signature(subject, probed.trial) if observation.failed else ())


def public_failures(subject: Subject) -> dict[str, Trial]:
    """Return the runs of the failed observations that a patch may be tried on, by the observations' ids."""
    trials = {subject.observation_id("course", trial.case.id): trial for trial in subject.graded}
    for probed in _small_runs(subject):
        if probed.topic != GENERATED or not subject.marking.private:
            trials[subject.observation_id(probed.kind, probed.probe.case.id)] = probed.trial
    if not subject.marking.private:
        trials |= {subject.observation_id("unseen", trial.case.id): trial for trial in subject.derived(unseen).trials}
    return {name: trials[name] for name, seen in subject.observations.items() if seen.failed and name in trials}


def signature(subject: Subject, trial: Trial) -> tuple[str, ...]:
    """Return how a run failed. It holds nothing that the program printed, since the record goes to the student."""
    if trial.run.ok:
        return tuple(map(str, trial.failure_mode))
    if trial.run.recurses_endlessly:
        return ("endless recursion",)
    if (place := trial.run.failure_place) and place.path in subject.sources:
        return (f"{trial.run.ending} at {place.path}:{place.line}",)
    return (trial.run.ending,)


def _small_runs(subject: Subject) -> list[Probed]:
    return [one for one in (*subject.derived(probing), *subject.derived(batch)) if one.outcome != "not-checked"]


def _plain(subject: Subject, kind: Kind, case: str, passed: bool) -> Observation:
    return Observation(assignment=subject.assignment, kind=kind, case=case, verdict="passed" if passed else "failed")


def _case(subject: Subject, kind: Kind, trial: Trial, passed: bool) -> Observation:
    part = 1 if passed else round(share(subject, trial), 4)
    return replace(
        _plain(subject, kind, trial.case.id, passed),
        quality=None if trial.quality == "undecided" else trial.quality,
        signature=() if passed else signature(subject, trial),
        share=part,
        awarded=part if subject.marking.by_checker else None,
        level=_level(subject, trial),
    )


def _unfinished(subject: Subject, kind: Kind, case: str, what: str) -> Observation:
    timing = subject.marking.timing
    if timing.is_binding:
        reason = f"{what}의 실행 시간이 실패로 치는 한도에 가까워, 컴퓨터에 따라 판정이 갈릴 수 있다."
    else:
        reason = f"{what}의 실행이 너무 오래 걸려 결과를 얻지 못했다."
    remedy = _FULL_AUDIT if timing.is_cut_short else _LONGER_LIMIT
    return replace(_plain(subject, kind, case, False), verdict="unknown", reason=reason, remedy=remedy)


def _level(subject: Subject, trial: Trial) -> float | None:
    task = subject.task
    if not isinstance(task, Improvable) or not trial.produced:
        return None
    gain = task.gain(trial.case, trial.verdict.metrics)
    ours = None if gain is None else task.gain(trial.case, subject.marking.reference_metrics(trial.case))
    return round(gain / ours, 3) if gain is not None and ours is not None and ours >= _CLEAR_GAIN else None
