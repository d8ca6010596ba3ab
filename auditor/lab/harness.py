"""The staff's driver, their tests or our caller of functions, laid beside a student's program and started in its place.

A driver's or a test's run counts only if it ran to its end, which it says in a report that is sealed with a key. The
key follows from the staff's files and the student's own, so one from a bundle is of no use in another program.
"""

import json
import posixpath
import re
import shlex
import sys
from collections import ChainMap
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any

from auditor.course.model import Assignment
from auditor.course.pytest_cases import excusable_tests, without_lost_fixtures, without_tests, words_in
from auditor.course.secrets import closed_files, files_for_students, solution_files
from auditor.lab.compiled_driver import reporting
from auditor.lab.definitions import imports_in, needed, statements_of
from auditor.lab.recipe import Product
from auditor.runtimes.languages import sources_of
from auditor.runtimes.runtime import Runtime
from reference_impls.common.task import Files
from reference_impls.common.text import quote
from reference_impls.functions import values
from rules.experiments.staff_code import READING, StaffRun
from rules.lab import Failure, NotChecked
from rules.source.project import Project

_RUNNER, _PYTEST = "_staff_run.py", "_staff_pytest.py"
_PLAN, REPORT = "_staff_plan.json", "_staff_report.json"
_ENDED = b'{"finished": true, "verdict": null, "notes": []}'  # all that a compiled driver reports
_ALIAS = "import importlib\nimport sys\n\nsys.modules[__name__] = importlib.import_module({name!r})\n"
_LIBRARIES = {*sys.stdlib_module_names, "pytest", "_pytest", "pluggy", "py", "sitecustomize", "usercustomize"}
_RELATIVE = re.compile(rb"(?m)^(?P<indent>\xef\xbb\xbf|[ \t]*)from +\.+(?: +(?P<whole>import +))?(?=\w)")
_LEFT_EARLY = Failure("SystemExit", "과목의 드라이버나 테스트가 끝나기 전에 프로세스를 끝냈다")
_CALLER, NEEDS = "_staff_calls.py", "_staff_needs.py"
_OWN_IMPORTS = (
    "ast, collections, contextlib, datetime, decimal, fractions, hashlib, json, pickle, random, traceback, typing"
)


@dataclass(frozen=True)
class Harness:
    """`start` is the file to run, and `files` are laid over the program's. Paths start at the submission's root."""

    start: str
    files: Files = field(default_factory=dict)
    shown: str = ""  # the file that a student would run, where that is not `start`
    key: str = ""  # of its report, if it leaves one
    withheld: frozenset[str] = frozenset()  # those of `files` that no student may have
    unused: frozenset[str] = frozenset()  # the student's scratch files that would be taken for a library

    def typed(self, runtime: Runtime, args: Sequence[str]) -> str:
        """Return the command as a student would type it."""
        if any(posixpath.basename(path) == _PYTEST for path in self.files):
            return shlex.join(["pytest", "::".join([args[0], *args[1].partition("-")[0].split(".")])])
        return f"{runtime.typed(self.shown or self.start)} {shlex.join(args)}".strip()

    def laid_over(self, code: Files) -> Files:
        kept = {path: data for path, data in code.items() if path not in self.unused}
        for path in kept:
            if self.files and path.endswith(".py") and posixpath.dirname(path) == posixpath.dirname(self.start):
                kept[path] = _without_relative_imports(kept[path])
        return {**kept, **self.files}


def public_source(assignment: Assignment) -> dict[str, bytes]:
    """Return the staff's files with nothing of the hidden tests in them."""
    files = dict(assignment.staff.beside)
    if assignment.tests:
        name, hidden = PurePosixPath(assignment.tests).name, frozenset(c.id for c in assignment.cases if c.hidden)
        whole, files[name] = files[name], without_tests(files[name], hidden)
        if hidden and "conftest.py" in files:
            files["conftest.py"] = without_lost_fixtures(files["conftest.py"], whole, files[name])
    return files


def staff_files(assignment: Assignment, is_public: bool) -> dict[str, bytes]:
    """Return the staff's files as a run gets them."""
    files = public_source(assignment) if is_public else dict(assignment.staff.beside)
    if assignment.driver and not assignment.driver.endswith(".py"):
        name = PurePosixPath(assignment.driver).name
        files[name] = reporting(name, files[name], _PLAN, REPORT)
    return files


def harness_for(
    assignment: Assignment, project: Project, entry: str, is_public: bool = True, runs_top_level: bool = False
) -> Harness:
    """Return what runs the program at `entry`. Without a driver or tests, that is the program itself.

    `project` holds only the files that go into the sandbox.
    """
    if not assignment.driven:
        return Harness(entry)
    files = _given(assignment, entry, is_public)
    withheld = (assignment.staff.beside.keys() - files_for_students(assignment).keys()) & files.keys()
    start = shown = PurePosixPath(assignment.driver or assignment.tests).name
    here, sources = posixpath.dirname(entry), sources_of(project, entry)
    scripts = [path for path in project.files if path.endswith(".py")]
    key = sha256(b"".join([*assignment.staff.beside.values(), *(project.files[path] for path in sources)])).hexdigest()
    unused = set()
    if assignment.functions:
        unused = {path for path in scripts if PurePosixPath(path).stem in sys.stdlib_module_names and path != entry}
        files |= caller_files(_CALLER, posixpath.basename(entry), _imports_for(assignment, project, entry))
        start, key = _CALLER, ""
    elif start.endswith(".py"):
        unused = {path for path in scripts if PurePosixPath(path).stem in _LIBRARIES and path not in sources}
        program = [posixpath.relpath(path, here or ".") for path in scripts if path not in unused]
        graded = set() if runs_top_level else _named_definitions(assignment, project, entry)
        plan = {
            "key": key,
            "driver": start,
            "tests": bool(assignment.tests),
            "staff": list(files),
            "secret": sorted(closed_files(assignment)),
            "program": [path for path in program if path not in files],
            "definitions_only": bool(graded),
            "spare": _spare_lines(project, entry, graded) if graded else {},
            "excusable": excusable_tests(files[start], assignment.names) if assignment.tests else [],
        }
        # These lines are never run. They tell a warm interpreter which libraries to import beforehand.
        hint = f"\nif MYPY:\n    import {start[:-3]}\n" if start[:-3].isidentifier() else ""
        files |= {_PLAN: json.dumps(plan).encode(), _RUNNER: _script(_RUNNER) + hint.encode()}
        files |= {_PYTEST: _script(_PYTEST)} if assignment.tests else {}
        start = _RUNNER
    else:
        files[_PLAN] = _sealed(key, _ENDED)
    return Harness(
        start=posixpath.join(here, start),
        files=beside(entry, files),
        shown=posixpath.join(here, shown),
        key=key,
        withheld=frozenset(posixpath.join(here, name) for name in withheld),
        unused=frozenset(unused),
    )


def with_harness(project: Project, assignment: Assignment, entry: str) -> tuple[Project, str]:
    """Return a tree and an entry from which to choose a runtime that suits both the program and the staff's files."""
    if not assignment.driven:
        return project, entry
    if assignment.functions:  # what only other cells import is not installed
        start = posixpath.join(posixpath.dirname(entry), NEEDS)
        own = {path: project.files[path] for path in project.files if path.endswith((".py", "requirements.txt"))}
        return Project({**own, start: needs_file(_imports_for(assignment, project, entry))}), start
    files = _given(assignment, entry, is_public=False)
    start = PurePosixPath(assignment.driver or assignment.tests).name
    if start.endswith(".py"):
        # The driver may load the program in a way that reading cannot follow, so one module imports them all.
        scripts = [project.files[entry], *(data for name, data in files.items() if name.endswith(".py"))]
        scripts += [_script(_PYTEST)] if assignment.tests else []
        parts = {f"_part{number}": data for number, data in enumerate(scripts)}
        files |= {f"{name}.py": data for name, data in parts.items()}
        start = "_whole.py"
        files[start] = "".join(f"import {name}\n" for name in parts).encode()
    tree = ChainMap(beside(entry, files), project.files)  # type: ignore[arg-type]
    return Project(tree), posixpath.join(posixpath.dirname(entry), start)


def as_reported(product: Product, harness: Harness, own: Collection[str]) -> Product:
    """Return the product as the staff's code reported it, with a traceback that points only into the student's files.

    `own` are those files. A failure of pytest itself, or of our own scripts, raises `NotChecked`.
    """
    failure = product.failure
    if failure:
        frames = tuple(frame for frame in failure.frames if frame.path not in harness.files)
        product = replace(product, failure=replace(failure, frames=frames))
    if not harness.key:
        return product
    if failure and failure.frames and all(posixpath.basename(f.path) in (_RUNNER, _PYTEST) for f in failure.frames):
        what = "pytest가 과목의 테스트를" if failure.kind == "PytestFailed" else "과목의 채점 코드를"
        raise NotChecked(
            f"{what} 실행하지 못했다: {quote(failure.message)}.",
            "조교가 `auditor init --check` 명령으로 과목 파일을 확인한다.",
        )
    here = posixpath.dirname(harness.start)
    report = _opened(harness.key, product.written.get(REPORT, b""))
    notes = ((kind, path and posixpath.normpath(posixpath.join(here, path)), n) for kind, path, n in report["notes"])
    seen = StaffRun(report["finished"], tuple((kind, path, n) for kind, path, n in notes if not path or path in own))
    ours = {REPORT, *(posixpath.relpath(path, here or ".") for path in harness.files)}
    product = replace(
        product,
        stdout=report["verdict"] or product.stdout,
        written={name: data for name, data in product.written.items() if name not in ours},
        observations={**product.observations, READING: seen},
    )
    # A compiled program leaves no sign of where it ended the process, so the TA decides about that.
    if product.ending == "ok" and not seen.finished and harness.start.endswith(".py"):
        return replace(product, ending="crashed", failure=_LEFT_EARLY)
    return product


def _given(assignment: Assignment, entry: str, is_public: bool) -> dict[str, bytes]:
    """Return the staff's files that go beside the program at `entry`, by name."""
    files, program = staff_files(assignment, is_public), PurePosixPath(entry)
    if assignment.tests:
        # The empty files hide the student's own settings and fixtures from pytest.
        files = {"conftest.py": b"", "pytest.ini": b"[pytest]\n", **files}
    if assignment.functions:
        files = {name: data for name, data in files.items() if name not in solution_files(assignment)}
    elif program.suffix == ".py" and program.stem != assignment.names[0]:
        files[f"{assignment.names[0]}.py"] = _ALIAS.format(name=program.stem).encode()
    files.pop(program.name, None)
    return files


def _imports_for(assignment: Assignment, project: Project, entry: str) -> list[str]:
    """Return the imports that a program's graded functions need, and those that their arguments do."""
    names = [function.name for function in assignment.functions]
    own = imports_in(needed(statements_of(entry, project.files[entry]), names))
    return [*own, *(f"import {name}" for name in assignment.staff.libraries)]


def _named_definitions(assignment: Assignment, project: Project, entry: str) -> set[str]:
    """Return the program's functions and classes that the staff's code names. If none, its top level is the work."""
    defined = {getattr(statement, "name", "") for module in project.closure(entry) for statement in module.tree.body}
    scripts = (data for name, data in assignment.staff.beside.items() if name.endswith(".py"))
    named = {word for data in scripts for word in words_in(data)}
    return defined & {*named, *(word for case in assignment.cases for word in case.args)} - {""}


def _spare_lines(project: Project, entry: str, graded: set[str]) -> dict[str, list[str]]:
    """Return for each module the first lines of the top-level statements that the `graded` functions do not need.

    They go by their text, one character for each byte, so that they are still known under a patch that adds a line.
    """
    here, spare = posixpath.dirname(entry), {}
    sources = {path: _without_relative_imports(project.files[path]) for path in sources_of(project, entry)}
    for path, data in sources.items():
        others = {word for other in sources if other != path and path != entry for word in words_in(sources[other])}
        statements, lines = statements_of(path, data), data.splitlines()
        every, used = (
            {lines[one.node.lineno - 1].decode("latin-1") for one in group if one.node}
            for group in (statements, needed(statements, graded | others))
        )
        spare[posixpath.relpath(path, here or ".")] = sorted(every - used)
    return spare


def _without_relative_imports(source: bytes) -> bytes:
    """The staff's code loads the modules beside it as top-level ones, which have no package to be relative to."""
    return _RELATIVE.sub(lambda found: found["indent"] + (found["whole"] or b"from "), source)


def caller_files(start: str, program: str, imports: Iterable[str]) -> dict[str, bytes]:
    """Return our script `start`, which runs the `program` beside it. A warm interpreter runs `imports` first."""
    ending = f"main({program!r})\nif False:\n    import {NEEDS[:-3]}\n"
    return {start: _joined(start) + ending.encode(), NEEDS: needs_file(imports)}


def needs_file(imports: Iterable[str]) -> bytes:
    """Return a module that is never run. It tells what to install, and its annotation rules Python 2 out."""
    lines = (f"import {_OWN_IMPORTS}", *imports, "python: int = 3")
    return "".join(f"{line}\n" for line in lines).encode()


def beside(entry: str, files: Files) -> dict[str, bytes]:
    """Return the files by their paths in the folder of `entry`."""
    return {posixpath.join(posixpath.dirname(entry), name): data for name, data in files.items()}


@cache
def _joined(start: str) -> bytes:
    """Return a script with the modules of ours that it imports. A warm interpreter compiles only the one file once."""
    parts = (Path(values.__file__).read_bytes(), *map(_script, dict.fromkeys((_CALLER, start))))
    return re.sub(rb"(?m)^from _staff_\w+ import (\([^)]*\)|.*)", b"", b"\n\n".join(parts)) + b"\n\n"


def _sealed(key: str, report: bytes) -> bytes:
    return sha256(key.encode() + report).hexdigest().encode() + report


def _opened(key: str, sealed: bytes) -> dict[str, Any]:
    """Return a report, or one of a run that did not finish if the seal is wrong."""
    report = sealed[sha256().digest_size * 2 :]
    if sealed == _sealed(key, report):
        return dict(json.loads(report))
    return {"finished": False, "verdict": None, "notes": []}


@cache
def _script(name: str) -> bytes:
    return (Path(__file__).with_name("beside") / name).read_bytes()
