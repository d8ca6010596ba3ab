"""The student's own outputs among an assignment's files, each beside what the program writes today.

The data and arguments behind an output are found first. The comparison allows for the program's own variation.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reference_impls.common.abilities import Implied, Traceable
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files, Flaw, Task
from reference_impls.common.text import quote
from rules.documents.claims.statements import plain
from rules.documents.claims.vocabulary import Call, with_arguments
from rules.documents.library import library
from rules.experiments.claims import vocabulary_of
from rules.experiments.sampling import Sampler
from rules.lab import RAISE_BUDGET, BudgetSpent, Experiment, NotChecked, Run
from rules.numerics.difference import is_noise
from rules.source.file_names import looks_like_expected_output
from rules.subject import Subject

_TEXT = ("", ".txt", ".tsv", ".csv", ".out", ".dat")


@dataclass(frozen=True)
class Committed:
    """The files of one run. `paths` and `files` go by the course's names.

    `cases` are the calls that may have made them, likeliest first, and none if the data is not at hand. `settled` are
    the positions of arguments that the output itself gives away.
    """

    paths: Mapping[str, str]
    files: Files
    cases: tuple[Case, ...] = ()
    settled: frozenset[int] = frozenset()

    @property
    def path(self) -> str:
        return min(self.paths.values())

    @property
    def label(self) -> str:
        return f"{quote(self.path)} 파일" if len(self.paths) == 1 else f"{quote(self.path)} 등 {len(self.paths)}개 파일"


def committed_outputs(subject: Subject) -> list[Committed]:
    """For `subject.derived`. The course's inputs and keys, and files named like keys, are left out."""
    here = posixpath.dirname(subject.entry)
    paths = [
        path
        for path in sorted(subject.paths - subject.course_files)
        if posixpath.splitext(path)[1].lower() in _TEXT and not looks_like_expected_output(path.removeprefix(here))
    ]
    files = {path: data for path in paths if (data := subject.project.files.get(path)) is not None}
    return list(outputs_among(subject, files))


def outputs_among(subject: Subject, files: Files) -> Iterator[Committed]:
    """Those of these files that are outputs, by their content or, failing that, by the course's name for them."""
    data = list(_data_sets(subject))
    groups: dict[frozenset[str], list[tuple[Case, dict[str, str]]]] = defaultdict(list)
    for case in data:
        for paths in _groups(subject, case, files):
            groups[frozenset(paths.values())].append((case, paths))
    for readings in groups.values():
        fitting: list[tuple[Case, dict[str, str], Implied]] = []
        for case, paths in readings:
            implied = None if case.id in subject.generated else _implied(subject.task, case, paths, files)
            fitting += [] if implied is None else [(case, paths, implied)]
        if fitting:
            _, paths, implied = fitting[0]
            cases = [call for case, own, found in fitting if own == paths for call in _calls(subject, case, found)]
            yield Committed(paths, _contents(paths, files), tuple(cases), frozenset(implied))
        elif named := [paths for _, paths in readings if _has_course_names(paths)]:
            yield Committed(named[0], _contents(named[0], files))


def _implied(task: Task, case: Case, paths: Mapping[str, str], files: Files) -> Implied | None:
    """A task that cannot tell its outputs by their content goes by their names."""
    if not isinstance(task, Traceable):
        return {} if _has_course_names(paths) else None
    try:
        return task.implied_arguments(case, _contents(paths, files))
    except InputError:  # a student's own file that only has an input's name
        return None


def _contents(paths: Mapping[str, str], files: Files) -> Files:
    return {name: files[path] for name, path in paths.items()}


def _has_course_names(paths: Mapping[str, str]) -> bool:
    return all(posixpath.basename(path) == name for name, path in paths.items())


def _output_name(subject: Subject, case: Case) -> str | None:
    pairs = zip(case.args, subject.task.parameters, strict=False)
    return next((arg for arg, parameter in pairs if parameter.role == "output"), None)


def _groups(subject: Subject, case: Case, files: Files) -> Iterator[dict[str, str]]:
    """Where the user names the output, any file may be one. Else outputs are named after their input."""
    if name := _output_name(subject, case):
        yield from ({name: path} for path, data in files.items() if data not in case.inputs.values())
        return
    folders: dict[str, dict[str, bytes]] = defaultdict(dict)
    stem = re.escape(posixpath.splitext(case.args[0])[0]) + r"(?!\d)" if subject.task.parameters else ""
    for path, data in files.items():
        if re.match(stem, posixpath.basename(path)) and posixpath.basename(path) not in case.inputs:
            folders[posixpath.dirname(path)][path] = data
    yield from filter(None, (subject.task.collect(case, folder) for folder in folders.values()))


def _data_sets(subject: Subject) -> Iterator[Case]:
    """The course's data, then the student's: altered copies of it, and other inputs where outputs have free names."""
    courses = subject.derived(vocabulary_of).data_sets
    yield from courses
    files, suffixes = subject.project.files, {posixpath.splitext(name)[1] for case in courses for name in case.inputs}
    paths = [path for path in sorted(subject.paths - subject.course_files) if posixpath.splitext(path)[1] in suffixes]
    own = {path: data for path in paths if (data := files.get(path))}
    for case in courses:
        if len(case.inputs) == 1 and _output_name(subject, case):
            yield from (Case(path, case.args, dict.fromkeys(case.inputs, data)) for path, data in own.items())
            continue
        for folder in dict.fromkeys(map(posixpath.dirname, own)):
            copies = {name: path for name in case.inputs if (path := posixpath.join(folder, name)) in own}
            if copies and (case.id not in subject.generated or len(copies) == len(case.inputs)):
                inputs = {**case.inputs, **{name: own[path] for name, path in copies.items()}}
                yield Case(min(copies.values()), case.args, inputs)


def _calls(subject: Subject, case: Case, implied: Implied) -> Iterator[Case]:
    variants = [case.args]
    for position, values in implied.items():
        variants = [(*args[:position], value, *args[position + 1 :]) for args in variants for value in values]
    for args in variants:
        yield with_arguments(case, args, subject.cases)


State = Literal["identical", "same-meaning", "within-variation", "different", "not-checked"]

_SHARE = 0.6  # of the budget that is left
_RERUNS, LEAST_RERUNS = 5, 3
WITHIN, _BEYOND = 1.25, 3  # times the widest distance between two of the program's own runs
_MOST_COMMANDS = 3


@dataclass(frozen=True)
class Comparison:
    """`run` is the nearest one. `variation` is the widest distance between the `runs` made under other seeds."""

    output: Committed
    state: State
    run: Run | None = None
    distance: float = 0
    variation: float = 0
    runs: int = 1
    reason: str = ""
    remedy: str = ""

    @property
    def tolerance(self) -> float:
        return self.variation * WITHIN


def gap(task: Task, run: Run, files: Files) -> float | None:
    """How far committed files are from a run's, or None if it gave none.

    Files of only one side do not count if the rest agree: some were not committed, or are left from an earlier run.
    """
    if not run.ok or not run.outputs:
        return None
    common = files.keys() & run.outputs.keys()
    if common and all(files[name] == run.outputs[name] or is_noise(files[name], run.outputs[name]) for name in common):
        return 0
    return task.distance(run.experiment.case, files, run.outputs)


def damage_of(subject: Subject, output: Committed) -> Sequence[Flaw]:
    """Flaws under every reading of the files. Those that the program makes to this day are other rules' business."""
    readings = [subject.task.damage(case, output.files) for case in output.cases]
    if not readings or not all(readings):
        return ()
    own = {flaw.kind for trial in subject.working for flaw in subject.task.damage(trial.case, trial.run.outputs)}
    return [flaw for flaw in readings[0] if flaw.kind not in own]


def comparisons(subject: Subject) -> list[Comparison]:
    """For `subject.derived`. Outputs whose runs are free or cheap come first; damaged ones are left out."""
    outputs = [output for output in subject.derived(committed_outputs) if not damage_of(subject, output)]
    if not outputs:
        return []
    sampler = Sampler(subject, _SHARE)
    outputs.sort(key=lambda output: subject.estimate(output.cases[0]) if output.cases else 0)
    return [_compare(subject, sampler, output) for output in outputs]


def _compare(subject: Subject, sampler: Sampler, output: Committed) -> Comparison:
    same = (trial.run for trial in subject.working if trial.run.outputs == output.files)
    if run := next(same, None):
        return Comparison(output, "identical", run)
    if not output.cases:
        return Comparison(output, "not-checked", reason="이 결과를 만든 입력 데이터를 찾지 못했다.")
    try:
        nearest = _nearest(subject, sampler, output)
        if nearest.state != "different" or nearest.run is None:
            return nearest
        return _beyond_variation(subject, sampler, nearest, nearest.run.experiment)
    except NotChecked as error:
        return Comparison(output, "not-checked", reason=error.reason, remedy=error.remedy)
    except InputError as error:  # the task refuses the arguments that a document gives
        return Comparison(output, "not-checked", reason=str(error))


def _nearest(subject: Subject, sampler: Sampler, output: Committed) -> Comparison:
    """The likeliest call must run. The others can only clear the file, so one that fails is passed over."""
    best = Comparison(output, "not-checked", reason="이 결과의 입력과 인자로는 프로그램이 결과를 내지 못했다.")
    unpaid = None
    for experiment in _experiments(subject, output.cases):
        try:
            run = sampler.run(experiment)
        except BudgetSpent as error:
            unpaid = error
            continue
        distance = gap(subject.task, run, output.files)
        if distance == 0:
            return Comparison(output, "identical" if run.outputs == output.files else "same-meaning", run)
        if distance is not None and (best.run is None or distance < best.distance):
            best = Comparison(output, "different", run, distance)
    if unpaid:
        raise unpaid
    return best


def _experiments(subject: Subject, cases: Sequence[Case]) -> Iterator[Experiment]:
    """The calls that the output implies, then the commands in the documents."""
    yield from map(Experiment, cases)
    vocabulary = subject.derived(vocabulary_of)
    program = subject.entry.rpartition("/")[2].lower()
    lines = (plain(line.text) for document in library(subject.project).about(subject.entry) for line in document.lines)
    calls: dict[str, Call] = {}
    for mentions in (vocabulary.scan(text)[0] for text in lines if program in text):
        named = [vocabulary.cases[mention.name].inputs for mention in mentions if mention.kind == "case"]
        if all(inputs.keys() == cases[0].inputs.keys() for inputs in named):
            # A documented example does not overrule the arguments that the output itself shows.
            kinds = ("option",) if len(vocabulary.numbers) == 1 else ("option", "argument")
            call = vocabulary.call(cases[0], [mention for mention in mentions if mention.kind in kinds])
            calls |= {call.label: call} if vocabulary.is_ordinary(call) else {}
    yield from (Experiment(call.case, call.options) for call in list(calls.values())[:_MOST_COMMANDS])


def _beyond_variation(subject: Subject, sampler: Sampler, nearest: Comparison, experiment: Experiment) -> Comparison:
    task, output = subject.task, nearest.output
    steady = sampler.varies is False
    wanted = LEAST_RERUNS if steady else _RERUNS
    pay = sampler.affords(experiment.case, sampler.missing(experiment, LEAST_RERUNS))
    runs: list[Run] = []
    variation = 0.0
    for run in sampler.reruns(experiment, wanted, pay=pay):
        if (distance := gap(task, run, output.files)) is None:
            continue
        variation = max([variation, *(gap(task, run, other.outputs) or 0 for other in runs)])
        runs.append(run)
        closer = replace(nearest, run=run, distance=distance) if distance < nearest.distance else nearest
        nearest = replace(closer, variation=variation, runs=len(runs))
        if nearest.distance <= nearest.tolerance:
            return replace(nearest, state="within-variation")
    if not (steady and not variation) and len(runs) < LEAST_RERUNS:
        reason = "실행마다 결과가 달라지는 폭을 잴 CPU 예산이 없었다."
        return replace(nearest, state="not-checked", reason=reason, remedy=RAISE_BUDGET)
    if nearest.distance < variation * _BEYOND or (sampler.varies and not variation):
        return replace(nearest, state="not-checked", reason="프로그램 자체의 실행 간 변동과 구별할 수 없는 차이다.")
    return nearest
