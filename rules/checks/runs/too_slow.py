"""A required case takes much longer than the task's programs usually do."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.abilities import Scalable
from reference_impls.common.marking import Sampleable
from reference_impls.common.text import quote
from rules.experiments.hot_lines import hot_lines, scans_at
from rules.finding import Finding, Link, Place, Table
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.subject import Slow, Subject, Trial

RULE = Rule(
    id="too-slow",
    name="느린 실행",
    why="과제 데이터에서 오래 걸리는 프로그램은 결과를 확인하기도, 설정을 바꿔 실험하기도 어렵다.",
    remedy="오래 걸리는 반복문을 찾아, 되풀이하는 계산을 밖으로 빼거나 배열 연산이나 색인으로 바꾼다.",
    theme="speed",
    minutes=40,
    stage=Stage.CASES,
)

_FAR_SLOWER = 4  # times the usual time
_PROFILED_SECONDS = 1.0  # beyond the start-up: enough work for the start-up not to be the hottest line


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    timed = subject.observations.get(subject.observation_id("time", "required"))
    finding = subject.finding(
        RULE.id,
        title="",
        severity="major",
        remedy=subject.task.speed_remedy if isinstance(subject.task, Scalable) else "",
        tables=tuple(_times(slow) for slow in subject.slow[:1] if slow.samples),
    )
    unfinished = [slow for slow in subject.slow if slow.stand_in.produced and not slow.whole]
    timing = subject.marking.timing
    if unfinished and not timing.is_cut_short:
        slow = unfinished[0]
        yield replace(
            finding,
            title=f"{quote(slow.case.id)} 케이스를 제한 시간(CPU {timing.limit:g}초) 안에 끝내지 못한다",
            detail=" ".join(_account(slow)),
            evidence=(slow.stand_in.run.evidence("줄인 입력"),),
            observed=tuple(subject.observation_id("course", one.case.id) for one in unfinished),
        )
    elif timed and timed.failed and timed.seconds:
        yield replace(
            finding,
            title=f"가장 오래 걸리는 필수 케이스에 CPU {timed.seconds:,g}초를 쓴다",
            severity="major" if timed.seconds > _FAR_SLOWER * timing.usual else "minor",
            detail=f"{timing.usual:g}초까지는 감점하지 않고, 그 뒤로는 시간이 두 배가 될 때마다 조금씩 감점한다. "
            "시간은 채점한 컴퓨터의 속도를 보정한 값이다.",
            observed=(timed.id,),
        )


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding | Link]:
    """Find the lines at which the time goes."""
    for finding in subject.found(RULE.id):
        if hot := _hot_places(subject):
            yield replace(finding, path=hot[0].path, line=hot[0].line, note=hot[0].note, related=tuple(hot[1:]))
            yield from (Link(finding.id, scan.id) for scan in scans_at(subject, hot)[:1])


def _hot_places(subject: Subject) -> list[Place]:
    """Profile the smallest sample on which the program's own work outweighs its start-up."""
    ended = [trial for trial in subject.graded if trial.produced]
    if subject.language != "python" or not (subject.slow or ended):
        return []
    case = subject.slow[0].case if subject.slow else max(ended, key=lambda trial: trial.run.cpu).case
    run = None
    samples = subject.task.samples(case) if isinstance(subject.task, Sampleable) else ()
    for sample in samples:
        run = subject.lab.run(Experiment(sample, instruments=("profile",)), subject.marking.case_cpu)
        if run.cpu >= _PROFILED_SECONDS + min(subject.tiny.run.cpu, _PROFILED_SECONDS):
            break
    return hot_lines(run or subject.lab.run(Experiment(case, instruments=("profile",)), subject.marking.case_cpu))


def _account(slow: Slow) -> Iterator[str]:
    if slow.attempt:
        yield f"CPU {slow.attempt.run.cpu:,.0f}초가 지나도 끝나지 않아 중단했다."
    elif slow.estimate is not None:
        yield f"입력을 줄여 잰 시간으로 어림하면 적게 잡아도 {_rough(slow.estimate):,}초쯤 걸려서 실행하지 않았다."
    yield "이 보고서의 다른 실험은 줄인 입력으로 했고, 점수는 그것으로 매기지 않는다."


def _times(slow: Slow) -> Table:
    def row(trial: Trial) -> tuple[str, str, str]:
        return "줄인 입력", f"{trial.case.size / whole:.1%}", f"{trial.run.cpu:,.1f}초"

    whole = max(slow.case.size, 1)
    unfinished = quote(slow.case.id), "100%", "끝까지 실행하지 못함"
    rows = (*map(row, slow.samples), row(slow.whole) if slow.whole else unfinished)
    return Table(("입력", "크기", "이 컴퓨터에서 잰 CPU 시간"), rows)


def _rough(seconds: float) -> int:
    """Round to two significant digits."""
    return round(float(f"{seconds:.2g}"))
