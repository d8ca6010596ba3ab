"""The program's own options, the ordinary values to try for them, and the runs that the option rules share."""

import re
from dataclasses import dataclass

from rules.documents.library import library
from rules.experiments.symptom import patience
from rules.finding import Place
from rules.lab import Experiment
from rules.numerics.axes import spell
from rules.source.options import Option, program_options
from rules.subject import Subject, Trial, largest

_MOST_CHOICES = 6
_AFFORDABLE_RUNS = 8
_NO_EXPERIMENT = frozenset(("help", "version"))


@dataclass(frozen=True)
class Setting:
    """An option and the command-line words for each value to try. The program lists them itself if `offered`."""

    option: Option
    tries: tuple[tuple[str, ...], ...]
    offered: bool

    @property
    def place(self) -> Place:
        return Place(self.option.path, self.option.line, "옵션을 선언한 곳")


def settings(subject: Subject) -> list[Setting]:
    """The options that the course's command leaves at their defaults. Use it as `subject.derived(settings)`."""
    if subject.language != "python":
        return []
    used = {word.partition("=")[0] for word in subject.tiny.run.command.split()}
    found = []
    for option in program_options(subject.project, subject.entry):
        follows = option.position == len(subject.tiny.case.args) and not subject.adaptations
        free = (option.flags or follows) and used.isdisjoint(option.flags) and not option.required
        if free and option.dest not in _NO_EXPERIMENT and (tries := _tries(option)):
            found.append(Setting(option, tries, option.switch or bool(option.choices)))
    return found


def _tries(option: Option) -> tuple[tuple[str, ...], ...]:
    flag = (option.name,) if option.flags else ()
    if option.switch:
        return (flag,)
    values = [str(choice) for choice in option.choices if choice != option.default][:_MOST_CHOICES]
    return tuple((*flag, value) for value in (values if option.choices else map(spell, _numbers(option))))


def _numbers(option: Option) -> tuple[float, ...]:
    """Two values, far apart, and on the side that makes a run cheaper where there is one."""
    default = option.default if isinstance(option.default, (int, float)) else 0
    if option.type == "int":
        return (5, 2) if default <= 1 else (int(default) // 2, 2) if default > 5 else (int(default) + 1, 10)
    if option.type == "float":
        return (default / 2, default * 2) if default > 0 else (0.1, 0.5)
    return ()


def attempt(subject: Subject, base: Trial, words: tuple[str, ...], instruments: tuple[str, ...] = ()) -> Trial:
    """The case of `base` with an option, paid from the budget."""
    experiment = Experiment(base.case, words, instruments=instruments)
    return subject.judged(subject.lab.spend(experiment, base.run.cpu, patience(subject, base.run)))


def telling(subject: Subject) -> Trial:
    """The largest working case that the budget can afford several times, else the cheapest. One must be working."""
    affordable = [trial for trial in subject.working if trial.run.cpu * _AFFORDABLE_RUNS <= subject.lab.remaining]
    return largest(affordable) if affordable else min(subject.working, key=lambda trial: trial.run.cpu)


def screen(subject: Subject) -> Trial:
    """The cheapest case on which the program works with its defaults."""
    return subject.tiny if subject.tiny.produced else min(subject.working, key=lambda trial: trial.run.cpu)


def mentions(subject: Subject, option: Option) -> list[Place]:
    """The first line of each report that names an option."""
    names = "|".join(re.escape(flag) for flag in option.flags if flag.startswith("--"))
    pattern = re.compile(rf"(?<![\w-])({names})(?![A-Za-z0-9_-])")
    reports = [report for report in library(subject.project).about(subject.entry) if names and not report.copy_of]
    lines = ((report, next((line for line in report.lines if pattern.search(line.text)), None)) for report in reports)
    return [report.place(line, "문서에 적힌 옵션") for report, line in lines if line]
