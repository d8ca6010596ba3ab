"""Loads the `Task` that `task = "module:NAME"` names, from beside the course file or from an installed package."""

import copy
import importlib
import sys
import traceback
from pathlib import Path
from types import ModuleType

from auditor.cache.storage import digest
from auditor.course.model import Assignment
from auditor.course.staff import StaffFiles
from reference_impls.common.errors import InputError
from reference_impls.common.task import Task
from reference_impls.common.text import quote
from reference_impls.registry import load_task

_MEMBERS = (*Task.__annotations__, *(name for name in vars(Task) if not name.startswith("_")))
_loaded: dict[tuple[str, Path, str], Task] = {}


def task_of(assignment: Assignment) -> Task:
    """Return a built-in or plugged-in task. A plugged-in task's `name` ends in a digest of its code."""
    if assignment.built_in:
        return load_task(assignment.task)
    key = (assignment.task, assignment.staff.folder, assignment.staff.version)
    if key not in _loaded:
        _loaded[key] = _plugged_in(assignment.task, assignment.staff)
    return _loaded[key]


def _plugged_in(spec: str, staff: StaffFiles) -> Task:
    module_name, _, attribute = spec.partition(":")
    try:
        module, version = _import(module_name, staff)
        found = getattr(module, attribute)
        task: Task = found() if isinstance(found, type) else copy.copy(found)
    except Exception as error:
        raise InputError(f"task 항목({quote(spec)})을 불러오지 못했다: {describe_error(error, staff)}") from error
    if missing := [name for name in _MEMBERS if not hasattr(task, name)]:
        raise InputError(f"task 항목({quote(spec)})에 `Task`의 다음 멤버가 없다: {', '.join(missing)}")
    # Results are remembered under a task's name, so the name must change when the code does.
    object.__setattr__(task, "name", f"{spec}@{version}")
    return task


def describe_error(error: Exception, staff: StaffFiles) -> str:
    """Name an error of the staff's code, with the last of their lines that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.endswith(tuple(f"/{path}" for path in staff.private))]
    place = f" ({Path(own[-1].filename).name} {own[-1].lineno}행)" if own else ""
    return quote(f"{type(error).__name__}: {error}") + place


def _import(name: str, staff: StaffFiles) -> tuple[ModuleType, str]:
    """Return the module and its version."""
    top = name.partition(".")[0]
    local = {Path(path).parts[0].removesuffix(".py") for path in staff.private if path.endswith(".py")}
    if top in local:
        return _import_from(staff.on_disk(), name, local), staff.version
    module, package = importlib.import_module(name), importlib.import_module(top)
    sources = [file for folder in getattr(package, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))]
    if module.__file__:
        sources.append(Path(module.__file__))
    return module, digest([digest(file.read_bytes()) for file in sources])


def _import_from(folder: Path, name: str, local: set[str]) -> ModuleType:
    """Import afresh, since another course, or an earlier version of this one, may use the same module names."""
    hidden = {key: sys.modules.pop(key) for key in list(sys.modules) if key.partition(".")[0] in local}
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    finally:
        sys.path.append(sys.path.pop(0))  # for imports inside the task's functions
        sys.dont_write_bytecode = wrote_bytecode
        sys.modules.update(hidden)
