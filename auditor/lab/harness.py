"""The staff's driver or tests, laid beside a student's program and started in its place."""

import posixpath
from collections import ChainMap
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from auditor.course.model import Assignment
from auditor.lab.recipe import Product
from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.lab import NotChecked
from rules.source.project import Project

_TEST_RUNNER = "run_test.py"
_ALIAS = "import importlib\nimport sys\n\nsys.modules[__name__] = importlib.import_module({name!r})\n"


@dataclass(frozen=True)
class Harness:
    """`start` is the file to run, and `files` are laid over the program's. Paths start at the submission's root."""

    start: str
    files: Files = field(default_factory=dict)


def harness_for(assignment: Assignment, entry: str) -> Harness:
    """Return what runs the program at `entry`. Without a driver or tests, that is the program itself."""
    if not assignment.driven:
        return Harness(entry)
    files = dict(assignment.staff.beside)
    if assignment.tests:
        start = _TEST_RUNNER
        # The empty files hide the student's own settings and fixtures from pytest.
        files = {"conftest.py": b"", "pytest.ini": b"[pytest]\n", **files}
        files[start] = Path(__file__).with_name("pytest_driver.py").read_bytes()
    else:
        start = PurePosixPath(assignment.driver).name
    program, expected = PurePosixPath(entry), assignment.names[0]
    if program.suffix == ".py" and program.stem != expected:
        files[f"{expected}.py"] = _ALIAS.format(name=program.stem).encode()
    files.pop(program.name, None)
    return Harness(str(program.with_name(start)), {str(program.parent / name): data for name, data in files.items()})


def with_harness(project: Project, assignment: Assignment, entry: str) -> tuple[Project, str]:
    """Return a tree and an entry from which to choose a runtime that suits both the program and the staff's files."""
    if not assignment.driven:
        return project, entry
    harness = harness_for(assignment, entry)
    files, start = dict(harness.files), harness.start
    if start.endswith(".py"):
        # The driver may load the program in a way that reading cannot follow, so one module imports them all.
        here = posixpath.dirname(entry)
        scripts = [data for path, data in files.items() if path.endswith(".py")]
        parts = {f"_part{number}": data for number, data in enumerate([project.files[entry], *scripts])}
        files |= {posixpath.join(here, f"{name}.py"): data for name, data in parts.items()}
        start = posixpath.join(here, "_whole.py")
        files[start] = "".join(f"import {name}\n" for name in parts).encode()
    return Project(ChainMap(files, project.files)), start  # type: ignore[arg-type]


def without_staff_frames(product: Product, harness: Harness) -> Product:
    """Return the product with a traceback that points only into the student's own files.

    A failure of pytest itself raises `NotChecked`.
    """
    if product.failure is None:
        return product
    if harness.files and product.failure.kind == "PytestFailed":
        raise NotChecked(
            f"pytest가 과목의 테스트를 실행하지 못했다: {quote(product.failure.message)}.",
            "조교가 `auditor init --check` 명령으로 과목 파일을 확인한다.",
        )
    frames = tuple(frame for frame in product.failure.frames if frame.path not in harness.files)
    return replace(product, failure=replace(product.failure, frames=frames))
