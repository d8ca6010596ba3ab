"""Other ways to call a program that did not work as the handout says, read off its source and its failure."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from packaging.utils import canonicalize_name

from auditor.intake.snapshot import is_safe
from auditor.lab.call import Call, Relocation
from auditor.lab.program_lab import signature
from auditor.lab.prompts import Prompts, prompts_in
from auditor.runtimes.languages import sources_of
from auditor.runtimes.sources import text_of
from reference_impls.common.task import Case, Parameter
from reference_impls.declared.comparison import STREAM
from rules.experiments.staff_code import noted
from rules.finding import Place
from rules.source.file_names import looks_like_answer
from rules.source.options import program_options
from rules.source.project import Project
from rules.subject import Trial

_MISSING = re.compile(
    r"No such file or directory: u?'(?P<a>.+)'"
    r"|File b?'?(?P<b>.+?)'? does not exist"
    r"|non-existent directory: '(?P<folder>.+)'"
    r"|(?:FileNotFound|NoSuchFile)Exception: (?P<c>.+?)(?: \(No such.*)?$"
    r"|Error: (?P<d>\S+) not found\.",
    re.M,
)
_NO_MODULE = re.compile(r"No module named '?([\w.]+)")
_READS_STDIN = re.compile(r"(?<![\w.])(raw_)?input\s*\(|sys\.stdin|System\.in\b|\bcin\s*>>|\bscanf\s*\(")
_LITERAL = re.compile(r"""["']((?:\.{1,2}/)*[\w-]+(?:/[\w-]+)*(?:/|\.txt|\.base|\.test))["']""")
_PATH_LITERAL = re.compile(rb"""(["'])((?:[A-Za-z]:[/\\]|~/|/\w|\.\.[/\\])[^"'\r\n]*)\1""")
_PERSONAL = re.compile(r"[A-Za-z]:/|~/|/(home|Users|content|mnt|media|root|kaggle|Volumes|workspace)/")
_FILE_NAME = re.compile(rb"[.{%]")  # an extension, or a place for a name to be filled in


@dataclass(frozen=True)
class Adapter:
    project: Project
    entry: str
    parameters: Sequence[Parameter]
    course_files: frozenset[str]

    def first(self) -> Call:
        """The handout's call, unless the program takes nothing but named flags."""
        positional = any(option.position is not None for option in program_options(self.project, self.entry))
        return Call(args=None if positional else self._flagged() or None)

    def mended(self, call: Call, trial: Trial) -> Iterator[Call]:
        """Calls that supply just what a failed run said was missing."""
        run = trial.run
        if path := missing_path(trial):
            if self._is_outside(path) and not call.relocations and (moved := _relocations(self._sources, path)):
                yield replace(call, relocations=moved)
            yield from self._supplied(call, trial, path)
        if (match := _NO_MODULE.search(run.stderr)) and (root := self._import_root(match[1])) is not None:
            yield replace(call, import_root=root)
        if run.ending == "crashed" and trial.verdict.quality in ("right", "weak"):
            yield replace(call, late_failure=signature(run))

    def guesses(self, call: Call, trial: Trial) -> Iterator[Call]:
        """Calls that are common in submissions, for a failure that names nothing."""
        slots = tuple(f"{{{index}}}" for index in range(len(self.parameters)))
        if not trial.produced and not call.relocations and (moved := _relocations(self._sources)):
            yield replace(call, relocations=moved)
        if any(next(noted([trial.run], kind, self.entry), None) for kind in ("prints", "runs")):
            yield replace(call, runs_top_level=True)
        yield from (replace(call, prompts=kind) for kind in self.prompts(trial) if kind != call.prompts)
        if self._sees_carriage_returns:
            yield replace(call, unix_newlines=True)
        if self.parameters and "support" in self.parameters[0].words:
            yield replace(call, args=tuple(arg.replace("{0}", "{0%}") for arg in call.args or slots))
        if trial.produced or not slots:
            return
        if trial.run.ok and trial.run.stdout:
            yield replace(call, from_stdout=True)
        if _READS_STDIN.search(self._text):
            yield replace(call, stdin="\n".join(slots) + "\n")
            yield replace(call, stdin=" ".join(slots) + "\n")
        if call.args is None:
            yield from (replace(call, args=args) for args in self._orders(slots))
        if self._compiled:
            for literal in list(dict.fromkeys(_LITERAL.findall(self._text)))[:4]:
                yield from self._supplied(call, trial, literal + "{name}" if literal.endswith("/") else literal)

    def prompts(self, trial: Trial) -> list[Prompts]:
        """Return the kinds of prompt that the program has, if they could have got into this run's result."""
        if STREAM not in trial.case.inputs or not trial.run.outputs.get(STREAM):
            return []
        return [kind for kind in self.printed if kind < Prompts.IN_FUNCTIONS]

    @cached_property
    def printed(self) -> list[Prompts]:
        """The kinds of prompt and of possible debugging output that the program has."""
        return sorted({prompt.kind for path, data in self._sources.items() for prompt in prompts_in(path, data)})

    def needs_answers(self, trial: Trial) -> str | None:
        """The answer file for want of which a run failed."""
        path = missing_path(trial) or ""
        if _base(path) in (*trial.case.inputs, *trial.case.args):
            return None
        return path if looks_like_answer(path) or _base(path) in trial.case.answers else None

    def _flagged(self) -> tuple[str, ...]:
        named = [option for option in program_options(self.project, self.entry) if option.flags and not option.switch]
        flags = _match(self.parameters, [option.flags[-1] for option in named])
        return tuple(part for index, flag in flags.items() for part in (flag, f"{{{index}}}"))

    def _orders(self, slots: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        if flagged := self._flagged():
            yield flagged
        names = list(dict.fromkeys(o.dest for o in program_options(self.project, self.entry) if o.position is not None))
        matched = {name: index for index, name in _match(self.parameters, names).items()}
        if names and len(matched) == len(names):
            yield tuple(slots[matched[name]] for name in names)
        yield (PurePosixPath(self.entry).name, *slots)
        yield tuple(slot for slot, parameter in zip(slots, self.parameters, strict=True) if parameter.role != "output")

    def _supplied(self, call: Call, trial: Trial, path: str) -> Iterator[Call]:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(self.entry), path))
        names, base = list(trial.case.inputs), _base(path)
        folder = posixpath.dirname(path)
        if not is_safe(target):
            return
        if base in (*names, "{name}"):
            template = path.removesuffix(base) + "{name}"
            wanted = [names.index(base)] if base in names else range(len(names))
            yield replace(call, copies=(*call.copies, *((index, template) for index in wanted)))
        elif looks_like_answer(path):
            # An empty folder gives no answer away, and the program may only want to write there.
            if folder and folder not in call.folders:
                yield replace(call, folders=(*call.folders, folder))
        elif alike := [index for index, name in enumerate(names) if undigited(name) == undigited(base)]:
            yield replace(call, copies=(*call.copies, (alike[0], path)))
        elif folder and folder not in call.folders:
            yield replace(call, folders=(*call.folders, folder))
        elif target in self.project.files and target not in self.course_files:
            yield replace(call, extra_files=(*call.extra_files, target))
        else:
            free = [index for index in range(len(names)) if index not in dict(call.copies)]
            yield from (replace(call, copies=(*call.copies, (index, path))) for index in free)

    def _is_outside(self, path: str) -> bool:
        path = path.replace("\\", "/")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(self.entry), path))
        return not is_safe(target) or bool(re.match("[A-Za-z]:|~", path))

    def _import_root(self, module: str) -> str | None:
        """An ancestor folder from which the module can be imported, as an IDE would arrange."""
        top = module.split(".")[0]
        for parent in PurePosixPath(self.entry).parents[1:]:
            stem = str(parent / top)
            if any(path == f"{stem}.py" or path.startswith(f"{stem}/") for path in self.project.files):
                return str(parent)
        return None

    @property
    def _compiled(self) -> bool:
        return not self.entry.endswith(".py")

    @property
    def _sees_carriage_returns(self) -> bool:
        """Python 3's text mode hides them; elsewhere a program that is right on Windows meets them here."""
        module = None if self._compiled else self.project.module(self.entry)
        return module is None or module.python2 or "codecs" in self._text or "'rb'" in self._text.replace('"', "'")

    @cached_property
    def _text(self) -> str:
        return "\n".join(map(text_of, self._sources.values()))

    @cached_property
    def _sources(self) -> dict[str, bytes]:
        return {path: self.project.files[path] for path in sources_of(self.project, self.entry)}


def missing_path(trial: Trial) -> str | None:
    """Return the path that a run said it could not find. A folder's ends in a slash."""
    match = _MISSING.search(trial.run.stderr + trial.run.stdout[-2000:])
    if match is None:
        return None
    path = next(filter(None, match.groups())).replace("\\\\", "\\")
    return f"{path}/" if match["folder"] else path


def missing_package(trial: Trial) -> str | None:
    """Return the canonical name of the package that a run could not import."""
    match = _NO_MODULE.search(trial.run.stderr + trial.run.stdout[-2000:])
    return canonicalize_name(match[1].partition(".")[0]) if match else None


def is_speculative(call: Call, before: Call, case: Case) -> bool:
    """Tell whether a call changes the question: a value in another unit, or an input under an unrelated name."""
    if call.args != before.args and any("%}" in argument for argument in call.args or ()):
        return True
    related = {"{name}", *map(undigited, case.inputs)}
    return any(undigited(_base(path)) not in related for _, path in set(call.copies) - set(before.copies))


def _match(parameters: Sequence[Parameter], names: Sequence[str]) -> dict[int, str]:
    """Pair the course's arguments with a program's names for them: by telling words, and the rest in order."""
    scored = sorted(
        (rank, len(name), index, name)
        for index, parameter in enumerate(parameters)
        for rank, word in enumerate(parameter.words)
        for name in names
        if word in re.split(r"[^a-z]+", name.lower()) or (len(word) > 2 and word in re.sub("[_-]", "", name.lower()))
    )
    pairs: dict[int, str] = {}
    for _, _, index, name in scored:
        if index not in pairs and name not in pairs.values():
            pairs[index] = name
    unnamed = [index for index in range(len(parameters)) if index not in pairs]
    spare = [name for name in names if name not in pairs.values()]
    return dict(sorted((pairs | dict(zip(unnamed, spare, strict=False))).items()))


def _base(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def undigited(name: str) -> str:
    return re.sub(r"\d", "", name)


def _relocations(sources: Mapping[str, bytes], missing: str = "") -> tuple[Relocation, ...]:
    """Return each string literal that names a folder of the author's computer, with one that names the working folder.

    `missing` is a path that a run failed to open. A literal that it starts with counts wherever it points.
    """
    missing = _with_slashes(missing)
    found = {}
    for data in sources.values():
        for string in _PATH_LITERAL.finditer(data):
            mark, literal = string.groups()
            path = _with_slashes(literal.decode(errors="replace"))
            start = re.split("[{%]", path)[0]
            starts_missing = missing.startswith(start)
            if starts_missing or _PERSONAL.match(path):
                last = re.split(rb"[/\\]", literal)[-1]
                if starts_missing and start == path:
                    is_folder = missing[len(path) :].startswith("/")
                else:
                    is_folder = bool(last) and not _FILE_NAME.search(last)
                found[string[0]] = mark + (b"." if is_folder else b"./" + last) + mark
    moved = (Relocation(old, new, tuple(_places(sources, old))) for old, new in found.items())
    return tuple(relocation for relocation in moved if relocation.places)


def _places(sources: Mapping[str, bytes], literal: bytes) -> Iterator[Place]:
    """Yield the lines that put a literal into a path. For a named constant, its first use comes before it."""
    for path, data in sources.items():
        lines = data.splitlines()
        for number, line in enumerate(lines, 1):
            if literal not in line or line.lstrip().startswith((b"#", b"//")):
                continue
            if constant := re.search(rb"(\w+)\s*=\s*r?" + re.escape(literal) + rb"\s*(;|#|$)", line):
                name = re.compile(rb"\b" + constant[1] + rb"\b")
                uses = (n for n, other in enumerate(lines, 1) if n != number and name.search(other.partition(b"#")[0]))
                if use := next(uses, None):
                    yield Place(path, use, "작성한 컴퓨터의 폴더를 쓰는 곳")
            yield Place(path, number, "작성한 컴퓨터의 폴더")


def _with_slashes(path: str) -> str:
    return re.sub(r"\\+", "/", path)
