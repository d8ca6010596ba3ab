"""Run time grows clearly faster with the input than the task needs."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from reference_impls.common.abilities import Scalable
from rules.experiments.hot_lines import hot_lines, scans_at
from rules.finding import Figure, Finding, Place, Result, Series, Skip, Table
from rules.lab import BudgetSpent, Experiment, Run
from rules.numerics.growth import Growth, fit_growth
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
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


@RULE.examines
def examine(subject: Subject) -> Iterator[Result]:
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
        yield Skip(RULE.name, reason, "`--budget` 값을 늘려 다시 감사한다.", subject.assignment)
    elif growth.exponent - growth.margin > _NEEDED:
        hot = hot_lines(runs[growth.sizes[-1]])
        scans = scans_at(subject, hot)
        finding = _finding(subject, task, growth, start_up, hot, [runs[size] for size in growth.sizes])
        yield replace(finding, cause=scans[0].id if scans else None)
        yield from (replace(scan, basis="proven", evidence=finding.evidence[-1:]) for scan in scans)


def _longest(subject: Subject) -> float:
    return max(trial.run.cpu for trial in subject.required)


def _measure(subject: Subject, task: Scalable, start_up: float) -> tuple[dict[int, Run], Growth | None]:
    """Larger and larger inputs, until the verdict is clear either way or the allowance is spent."""
    allowance = min(subject.lab.remaining * _SHARE, _MOST_SECONDS + 8 * start_up + 4 * _longest(subject))
    instruments = ("profile",) if subject.language == "python" else ()
    runs: dict[int, Run] = {}
    growth, index, estimate = None, 0, start_up
    with suppress(BudgetSpent):
        while index < len(_SIZES) and estimate <= allowance:
            run = subject.lab.spend(Experiment(task.scaled(_SIZES[index]), instruments=instruments), estimate)
            if not run.ok:
                break
            runs[_SIZES[index]], allowance = run, allowance - run.cpu
            growth = fit_growth(list(runs), [run.cpu for run in runs.values()], start_up)
            if growth and growth.margin < 0.3 and abs(growth.exponent - _NEEDED) > growth.margin:
                break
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


def _finding(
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
        RULE.id,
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
