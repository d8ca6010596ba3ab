"""The files of a run that calls one function: our caller, and only those definitions that the function needs."""

import posixpath
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from auditor.course.model import Assignment
from auditor.lab.definitions import imports_in, needed, statements_of
from reference_impls.common.task import Files
from reference_impls.functions import values
from rules.source.project import Project

CALLER, NEEDS = "_staff_calls.py", "_staff_needs.py"
_OWN_IMPORTS = (
    "ast, collections, contextlib, datetime, decimal, fractions, hashlib, json, pickle, random, traceback, typing"
)


def caller_files(start: str, program: str, imports: Iterable[str]) -> dict[str, bytes]:
    """Return our script `start`, which runs the `program` beside it. A warm interpreter runs `imports` first."""
    ending = f"main({program!r})\nif False:\n    import {NEEDS[:-3]}\n"
    return {start: _joined(start) + ending.encode(), NEEDS: needs_file(imports)}


def needs_file(imports: Iterable[str]) -> bytes:
    """Return a module that is never run. It tells what to install, and its annotation rules Python 2 out."""
    lines = (f"import {_OWN_IMPORTS}", *imports, "python: int = 3")
    return "".join(f"{line}\n" for line in lines).encode()


def imports_for(assignment: Assignment, entry: str, data: bytes) -> list[str]:
    """Return the imports that a program's graded functions need, and those that their arguments do."""
    own = imports_in(needed(statements_of(entry, data), [function.name for function in assignment.functions]))
    return [*own, *(f"import {name}" for name in assignment.staff.libraries)]


def needs_project(project: Project, assignment: Assignment, entry: str) -> tuple[Project, str]:
    """Return a tree and an entry from which to choose the runtime. What only other cells import is not installed."""
    start = posixpath.join(posixpath.dirname(entry), NEEDS)
    files = {path: project.files[path] for path in project.files if path.endswith((".py", "requirements.txt"))}
    return Project({**files, start: needs_file(imports_for(assignment, entry, project.files[entry]))}), start


def shadows_library(path: str) -> bool:
    return path.endswith(".py") and PurePosixPath(path).stem in sys.stdlib_module_names


def beside(entry: str, files: Files) -> dict[str, bytes]:
    return {posixpath.join(posixpath.dirname(entry), name): data for name, data in files.items()}


@cache
def _joined(start: str) -> bytes:
    """Return a script with the modules of ours that it imports. A warm interpreter compiles only the one file once."""
    scripts = (Path(__file__).with_name("beside") / name for name in dict.fromkeys((CALLER, start)))
    text = "\n\n".join(path.read_text("utf-8") for path in (Path(values.__file__), *scripts))
    return re.sub(r"(?m)^from _staff_\w+ import (\([^)]*\)|.*)", "", text).encode() + b"\n\n"
