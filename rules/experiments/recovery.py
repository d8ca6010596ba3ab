"""Searching a program's options and numeric arguments for values that give a known output, and showing the search."""

import math
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote
from rules.documents.claims.vocabulary import REACH, with_arguments
from rules.experiments.outputs import LEAST_RERUNS, WITHIN, Committed, gap, outputs_among
from rules.experiments.sampling import Sampler
from rules.finding import Figure, Series, Table
from rules.lab import BudgetSpent, Experiment, Run
from rules.numerics.axes import Axis, Point, Value, spell
from rules.numerics.search import Search
from rules.source.options import program_options
from rules.subject import Subject

_REFERENCE_RUNS = 60
_LEAST_TOP = 20
Ranges = Mapping[str, tuple[float, float]]
_LOG_RATIO = 50  # a range that is this many times wider at its top is searched on a log scale


def option_axes(subject: Subject) -> Iterator[Axis]:
    """The options that have choices, are switches or take a number. A range comes from the default."""
    for option in program_options(subject.project, subject.entry):
        default = option.default
        if not option.flags or option.required:
            continue
        if option.switch:
            if isinstance(default, bool):
                yield Axis(option.name, (False, True), False)
        elif option.choices:
            choices = tuple(map(str, option.choices))
            start = str(default) if str(default) in choices else ""
            yield Axis(option.name, tuple(dict.fromkeys((start, *choices))), start)
        elif option.type in ("int", "float") and isinstance(default, int | float) and math.isfinite(default):
            integer = option.type == "int"
            top = max(4 * default, _LEAST_TOP) if integer else 1 if 0.1 <= default < 1 or default <= 0 else 10 * default
            log = default > 0 and (integer or default < 0.1 or default >= 1)
            yield Axis.between(option.name, min(default, 0), top, default, integer=integer, log=log)


def argument_axes(subject: Subject, case: Case, settled: frozenset[int]) -> dict[int, Axis]:
    """The course's numeric arguments by position. They are whole numbers unless the program reads them as floats."""
    floats = {option.position for option in program_options(subject.project, subject.entry) if option.type == "float"}
    axes = {}
    for position, (arg, parameter) in enumerate(zip(case.args, subject.task.parameters, strict=False)):
        if parameter.role == "number" and position not in settled and (value := float(arg)) > 0:
            integer = position not in floats and value.is_integer()
            low = max(math.floor(value / REACH), 1) if integer else float(f"{value / REACH:.1g}")
            axes[position] = Axis.between(parameter.words[0], low, value * REACH, value, integer=integer, log=True)
    return axes


@dataclass
class Recovery:
    """One search for the call that gives `files`. An output within `tolerance` of them counts as a match."""

    subject: Subject
    case: Case
    files: Files
    perform: Callable[[Experiment], Run]
    arguments: dict[int, Axis]
    options: Sequence[Axis]
    tolerance: float = 0
    kernel: str = "matern"
    runs: dict[Point, Run] = field(default_factory=dict, init=False)
    stopped: bool = field(default=False, init=False)  # by the budget

    def __post_init__(self) -> None:
        self.search = Search([*self.arguments.values(), *self.options], self._closeness, self.kernel)

    @property
    def run(self) -> Run | None:
        """The run that matched."""
        return None if self.search.match is None else self.runs[self.search.match]

    def find(self, runs: int, hints: Sequence[Point] = (), *, every_range: bool = False) -> None:
        """Search, then find how far each number can move from the match. `hints` are values for the arguments."""
        rest = tuple(axis.start for axis in self.options)
        try:
            self.search.find(runs, [(*hint, *rest) for hint in hints])
            self.search.widen(every_range)
        except BudgetSpent:
            self.stopped = True

    def hints(self) -> list[Point]:
        """Arguments with which the reference comes closer than with the course's. It runs in milliseconds."""
        if not self.arguments:
            return []
        task = self.subject.task

        def closeness(point: Point) -> float | None:
            case = self._case(point)
            with suppress(InputError):
                return 1 - task.distance(case, self.files, task.solve(case))
            return None

        rehearsal = Search(list(self.arguments.values()), closeness, self.kernel)
        rehearsal.find(_REFERENCE_RUNS)
        return [rehearsal.best] if rehearsal.best != rehearsal.start else []

    def experiment(self, point: Point) -> Experiment:
        values = zip(self.options, point[len(self.arguments) :], strict=True)
        changed = [(axis.name, value) for axis, value in values if value != axis.default]
        typed = [(flag,) if value is True else (flag, spell(value)) for flag, value in changed]
        return Experiment(self._case(point), tuple(word for words in typed for word in words))

    def _case(self, point: Point) -> Case:
        given = dict(zip(self.arguments, map(spell, point), strict=False))
        args = tuple(given.get(position, arg) for position, arg in enumerate(self.case.args))
        return with_arguments(self.case, args, self.subject.cases)

    def _closeness(self, point: Point) -> float | None:
        run = self.runs[point] = self.perform(self.experiment(point))
        distance = gap(self.subject.task, run, self.files)
        return None if distance is None else 1 if distance <= self.tolerance else min(1 - distance, 1 - 1e-9)


def recovery_of(subject: Subject, folder: Files, path: str, ranges: Ranges, kernel: str) -> Recovery:
    """Set up the search that a user asked for. `folder` holds `path`, and neighbours that may belong to its run."""
    output = _output(subject, folder, path)
    case = output.cases[0]
    arguments = argument_axes(subject, case, output.settled)
    axes = {axis.name: axis for axis in option_axes(subject)}
    known = {axis.name.lstrip("-"): axis for axis in (*arguments.values(), *axes.values()) if axis.numeric}
    for name, (low, high) in ranges.items():
        if name not in known:
            raise InputError(f"범위를 줄 수 있는 수치 설정이 아니다: {name} (있는 것: {', '.join(known) or '없음'})")
        axis = _within(known[name], low, high)
        arguments = {position: axis if other is known[name] else other for position, other in arguments.items()}
        axes = {flag: axis if other is known[name] else other for flag, other in axes.items()}
    sampler = Sampler(subject, 1)
    recovery = Recovery(subject, case, output.files, sampler.run, arguments, list(axes.values()), kernel=kernel)
    if sampler.varies:
        runs = [run for run in sampler.reruns(Experiment(case), LEAST_RERUNS) if run.ok]
        distances = [gap(subject.task, first, second.outputs) or 0 for first, second in combinations(runs, 2)]
        recovery = replace(recovery, tolerance=max(distances, default=0) * WITHIN)
    return recovery


def _output(subject: Subject, folder: Files, path: str) -> Committed:
    name = posixpath.basename(path)
    output = next((output for output in outputs_among(subject, folder) if path in output.paths.values()), None)
    if output is None or not output.cases:
        raise InputError(
            f"{subject.assignment} 과제의 어느 입력에서 나온 결과인지 알 수 없다: {name}. "
            "결과 파일이 맞다면 --data 옵션으로 과목 데이터를 준다."
        )
    return output


def _within(axis: Axis, low: float, high: float) -> Axis:
    integer = isinstance(axis.default, int)
    if integer and math.ceil(low) > high:
        raise InputError(f"{axis.name} 설정은 정수인데 준 범위에 정수가 없다.")
    log = low > 0 and high / low >= _LOG_RATIO
    return Axis.between(axis.name, low, high, float(axis.default), integer=integer, log=log)


def estimates(search: Search) -> Table:
    """Each recovered value, with the range around it that gave the same output."""
    rows = []
    for index, axis in enumerate(search.axes):
        matching = search.matching(index)
        cells = [_shown(search.best[index]), ", ".join(map(_shown, matching)), ", ".join(map(_shown, axis.values))]
        if axis.numeric:
            cells[1:] = _span(matching) if search.varied(index) else "-", _span(axis.values)
        rows.append((quote(axis.name), _shown(axis.default), *cells))
    caption = "일치 범위는 다른 값을 추정값에 고정한 채 실행해 확인한 양 끝이다. 재지 않은 범위는 -로 적는다."
    return Table(("설정", "기본값", "추정값", "일치 범위", "탐색 범위"), tuple(rows), caption)


def figures(search: Search) -> tuple[Figure, ...]:
    """The model along each number that ended away from its default, or else along the one that was tried most."""
    numeric = [index for index, axis in enumerate(search.axes) if axis.numeric]
    if not numeric or not search.tried:
        return ()
    most = max(numeric, key=lambda index: len({point[index] for point in search.alike(search.best)}))
    return tuple(_figure(search, index) for index in search.moved or [most])


def _figure(search: Search, index: int) -> Figure:
    axis, best = search.axes[index], search.best
    mean, deviation = search.profile(index)
    series = [Series("평균 ± 2 표준편차", _places(axis, axis.values), _rounded(mean), _rounded(2 * deviation))]
    groups: dict[str, list[tuple[Value, float]]] = {"일치한 점": [], "실행한 점": [], "다른 설정도 바꾼 점": []}
    for point in search.alike(best):
        if (score := search.tried[point]) is not None:
            on_line = all(a == b for other, (a, b) in enumerate(zip(point, best, strict=True)) if other != index)
            name = "다른 설정도 바꾼 점" if not on_line else "일치한 점" if score == 1 else "실행한 점"
            groups[name].append((point[index], score))
    for name, points in groups.items():
        if points:
            series.append(Series(name, _places(axis, [x for x, _ in points]), _rounded([y for _, y in points])))
    caption = f"{quote(axis.name)} 값에 따라 결과 파일과 닮은 정도. 1이면 일치한다."
    return Figure("search", caption, tuple(series), f"log10 {axis.name}" if axis.log else axis.name, "닮은 정도")


def _places(axis: Axis, values: Iterable[Value]) -> tuple[float, ...]:
    return _rounded(math.log10(axis.magnitude(value)) if axis.log else float(value) for value in values)


def _rounded(numbers: Iterable[float]) -> tuple[float, ...]:
    return tuple(round(float(number), 5) for number in numbers)


def _shown(value: Value) -> str:
    if isinstance(value, bool):
        return "켬" if value else "끔"
    return (quote(value) if value else "없음") if isinstance(value, str) else spell(value)


def _span(values: Sequence[Value]) -> str:
    return "–".join(dict.fromkeys(map(spell, (*values[:1], *values[-1:]))))
