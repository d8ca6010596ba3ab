"""Searching a program's options and numeric arguments for values that give a known output."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files
from rules.documents.claims.vocabulary import REACH, with_arguments
from rules.experiments.outputs.comparison import gap
from rules.lab import BudgetSpent, Experiment, Run
from rules.numerics.axes import Axis, Point, spell
from rules.numerics.search import Search
from rules.source.options import Option, program_options
from rules.subject import Subject

_REFERENCE_RUNS = 60
_LEAST_TOP = 20


def option_axes(options: Sequence[Option]) -> Iterator[Axis]:
    """The options that have choices, are switches or take a number. A range comes from the default."""
    for option in options:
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
