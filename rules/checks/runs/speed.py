"""The rules on run time: how long the required cases take, how that grows, and at which lines it goes."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from reference_impls.common.abilities import Scalable
from reference_impls.common.marking import Sampleable
from reference_impls.common.text import quote
from rules.finding import Figure, Finding, Link, Place, Result, Series, Skip, Table
from rules.lab import RAISE_BUDGET, BudgetSpent, Experiment, Run
from rules.numerics.growth import Growth, fit_growth
from rules.rule import Rule, Stage
from rules.subject import Slow, Subject, Trial

# A required case takes much longer than the task's programs usually do.
TOO_SLOW = Rule(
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


@TOO_SLOW.observes
def observe_time(subject: Subject) -> Iterator[Finding]:
    timed = subject.observations.get(subject.observation_id("time", "required"))
    finding = subject.finding(
        TOO_SLOW.id,
        title="",
        severity="major",
        remedy=subject.task.speed_remedy if isinstance(subject.task, Scalable) else "",
        tables=tuple(_times(slow) for slow in subject.slow[:1] if slow.samples),
    )
    unfinished = [slow for slow in subject.slow if slow.stand_in.produced and not slow.whole]
    timing = subject.marking.timing
    if unfinished and not timing.is_cut_short:
        slow = unfinished[0]
        ending = "끝내지 못한다" if slow.attempt else "끝내지 못할 것으로 보인다"
        yield replace(
            finding,
            title=f"{quote(slow.case.id)} 케이스를 제한 시간(CPU {timing.limit:g}초) 안에 {ending}",
            detail=" ".join(_account(slow, timing.wait)),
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


@TOO_SLOW.examines
def examine_hot_lines(subject: Subject) -> Iterator[Finding | Link]:
    """Find the lines at which the time goes."""
    for finding in subject.found(TOO_SLOW.id):
        if hot := _hot_places(subject):
            yield replace(finding, path=hot[0].path, line=hot[0].line, note=hot[0].note, related=tuple(hot[1:]))
            yield from (Link(finding.id, scan.id) for scan in _scans_at(subject, hot)[:1])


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
    return _hot_lines(run or subject.lab.run(Experiment(case, instruments=("profile",)), subject.marking.case_cpu))


def _account(slow: Slow, wait: float) -> Iterator[str]:
    if slow.attempt:
        yield f"CPU {slow.attempt.run.cpu:,.0f}초가 지나도 끝나지 않아 중단했다."
    elif slow.estimate is not None and slow.estimate > wait:
        yield f"입력을 줄여 잰 시간으로 어림하면 적게 잡아도 {_rough(slow.estimate):,}초쯤 걸려서 실행하지 않았다."
    else:
        yield "줄인 입력에서도 제한 시간 안에 끝나지 않아, 케이스 전체는 실행하지 않았다."
    yield "이 보고서의 다른 실험은 줄인 입력으로 했고, 점수는 그것으로 매기지 않는다."


def _times(slow: Slow) -> Table:
    def row(trial: Trial) -> tuple[str, str, str]:
        name = quote(slow.case.id) if trial is slow.whole else "줄인 입력"
        return name, f"{trial.case.size / whole:.1%}", f"{trial.run.cpu:,.1f}초"

    whole = max(slow.case.size, 1)
    unfinished = quote(slow.case.id), "100%", "끝까지 실행하지 못함"
    rows = (*map(row, slow.samples), row(slow.whole) if slow.whole else unfinished)
    return Table(("입력", "크기", "이 컴퓨터에서 잰 CPU 시간"), rows)


def _rough(seconds: float) -> int:
    """Round to two significant digits."""
    return round(float(f"{seconds:.2g}"))


# Run time grows clearly faster with the input than the task needs.
SLOW_GROWTH = Rule(
    id="slow-growth",
    name="입력보다 빨리 늘어나는 실행 시간",
    why="이 과제는 입력 크기에 거의 비례하는 시간에 풀 수 있다. "
    "시간이 제곱으로 늘면 데이터가 열 배일 때 백 배를 기다린다.",
    remedy="반복문 안에서 전체를 훑는 탐색을 색인으로 바꾼다.",
    theme="speed",
    minutes=30,
    stage=Stage.ALGORITHM,
)

_SIZES = (125, 177, 250, 354, 500, 707, 1000, 1414, 2000, 2828, 4000, 5657, 8000)
_NEEDED = 1.35  # above n log n, with room for caches that a larger input outgrows
_QUICK = 0.25  # CPU seconds on a required case, less the start-up, below which speed is not worth a word
_SHARE, _MOST_SECONDS = 0.6, 15.0  # of the budget that is left


@SLOW_GROWTH.examines
def examine_growth(subject: Subject) -> Iterator[Result]:
    task = subject.task
    if not isinstance(task, Scalable) or not subject.tiny.produced:
        return
    if _longest(subject) - subject.tiny.run.cpu < _QUICK:
        return
    bare = subject.lab.spend(Experiment(task.scaled(_SIZES[0] // 4)), subject.tiny.run.cpu)
    start_up = min(run.cpu for run in (bare, subject.tiny.run) if run.ok)
    runs, growth = _measure(subject, task, start_up)
    if growth is None or growth.exponent - growth.margin <= _NEEDED < growth.exponent:
        reason = "예산 안에서 잰 실행 시간으로는 늘어나는 정도를 가릴 수 없었다."
        yield Skip(SLOW_GROWTH.name, reason, RAISE_BUDGET, subject.assignment)
    elif growth.exponent - growth.margin > _NEEDED:
        hot = _hot_lines(runs[growth.sizes[-1]])
        scans = _scans_at(subject, hot)
        finding = _growth_finding(subject, task, growth, start_up, hot, [runs[size] for size in growth.sizes])
        yield replace(finding, cause=scans[0].id if scans else None)
        yield from (replace(scan, basis="proven", evidence=finding.evidence[-1:]) for scan in scans)


def _longest(subject: Subject) -> float:
    return max(trial.run.cpu for trial in subject.required)


def _measure(subject: Subject, task: Scalable, start_up: float) -> tuple[dict[int, Run], Growth | None]:
    """Run larger and larger inputs, until the verdict is clear either way or the allowance is spent.

    Runs that end without a verdict are wasted. So until there is one, the rest of the budget may be used too.
    """
    most = min(subject.lab.remaining, _MOST_SECONDS + 8 * start_up + 4 * _longest(subject))
    share, allowance = min(subject.lab.remaining * _SHARE, most), most
    instruments = ("profile",) if subject.language == "python" else ()
    runs: dict[int, Run] = {}
    growth, index, estimate = None, 0, start_up
    with suppress(BudgetSpent):
        while index < len(_SIZES) and estimate <= allowance:
            run = subject.lab.spend(Experiment(task.scaled(_SIZES[index]), instruments=instruments), estimate)
            if not run.ok:
                break
            runs[_SIZES[index]] = run
            growth = fit_growth(list(runs), [run.cpu for run in runs.values()], start_up)
            is_clear = growth is not None and abs(growth.exponent - _NEEDED) > growth.margin
            if growth and is_clear and growth.margin < 0.3:
                break
            allowance = (share if is_clear else most) - sum(run.cpu for run in runs.values())
            net = max(run.cpu - start_up, 0)
            step = 2 if index + 2 < len(_SIZES) and start_up + 4 * net <= allowance else 1
            index, estimate = index + step, start_up + net * 2**step
    return runs, growth


def _reference_seconds(subject: Subject, runs: Sequence[Run]) -> tuple[float, ...]:
    subject.task.solve(subject.tiny.case)  # its imports are start-up too
    seconds = []
    for run in runs:
        started = time.thread_time()
        subject.task.solve(run.experiment.case)
        seconds.append(max(round(time.thread_time() - started, 3), 0.001))
    return tuple(seconds)


def _growth_finding(
    subject: Subject, task: Scalable, growth: Growth, start_up: float, hot: Sequence[Place], runs: Sequence[Run]
) -> Finding:
    sizes, ours = growth.sizes, _reference_seconds(subject, runs)
    seconds, errors = (tuple(round(value, 3) for value in values) for values in (growth.seconds, growth.errors))
    power = "제곱" if abs(growth.exponent - 2) <= max(growth.margin, 0.25) else f"{growth.exponent:.1f}제곱"
    place, axis = next(iter(hot), Place(subject.entry)), f"{task.unit}의 수"
    rows = tuple(
        (f"{n:,}", f"{theirs:.2f}초", f"{own:.3f}초") for n, theirs, own in zip(sizes, seconds, ours, strict=True)
    )
    series = Series("제출물", sizes, seconds, errors), Series("참조 구현", sizes, ours)
    return subject.finding(
        SLOW_GROWTH.id,
        place,
        title=f"실행 시간이 대략 {task.unit} 수의 {power}에 비례해 늘어난다",
        severity="minor",
        proposed=True,
        detail=f"밀도를 그대로 두고 {task.unit} 수를 {sizes[-1] / sizes[0]:.3g}배로 늘리자 시간이 "
        f"{seconds[-1] / seconds[0]:.0f}배가 됐다. 시작 비용 {start_up:.2f}초를 빼고 맞춘 지수는 "
        f"{growth.exponent:.2f} ± {growth.margin:.2f}이다. {sizes[-1]:,}개에서 제출물은 {seconds[-1]:.1f}초, "
        f"참조 구현은 {ours[-1]:.3f}초가 걸린다.",
        remedy=task.speed_remedy,
        related=tuple(hot[1:]),
        tables=(Table((axis, "제출물", "참조 구현"), rows, "시작 비용을 뺀 CPU 시간"),),
        figures=(Figure("growth", "입력 크기에 따른 실행 시간", series, axis, "CPU 시간(초)"),),
        evidence=tuple(runs[end].evidence(f"{task.unit} {sizes[end]:,}개") for end in (0, -1)),
    )


_HOT = 0.25


def _hot_lines(run: Run) -> list[Place]:
    """Return a profiled run's hottest line, then the lines that spend much of the time in calls."""
    rows = run.readings.get("profile", [])
    if not rows:
        return []
    callers = sorted((row for row in rows[1:] if row["within"] >= _HOT), key=lambda row: row["within"])
    return [
        Place(rows[0]["path"], rows[0]["line"], f"실행 시간의 {rows[0]['share']:.0%}를 이 줄에서 쓴다"),
        *(Place(row["path"], row["line"], f"호출한 함수까지 합쳐 {row['within']:.0%}를 쓴다") for row in callers[:1]),
    ]


def _scans_at(subject: Subject, places: Sequence[Place]) -> list[Finding]:
    """Return the findings of a needless scan that lie at one of these places."""
    hot = {(place.path, place.line) for place in places}
    return [
        scan
        for scan in subject.found("scan-in-loop")
        if hot & {(scan.path, scan.line), *((own.path, own.line) for own in scan.related)}
    ]
