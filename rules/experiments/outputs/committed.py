"""Finding the student's own outputs among an assignment's files, and the data and arguments behind each."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reference_impls.common.abilities import Implied, Traceable
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files, Task
from reference_impls.common.text import quote
from rules.documents.claims.vocabulary import with_arguments
from rules.experiments.claims.collection import vocabulary_of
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
