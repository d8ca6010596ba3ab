"""The lab of one notebook: meets `rules.notebooks.lab.NotebookLab`.

A notebook is tried on its own Python, with the libraries of both ends of its time.
"""

import json
import posixpath
import re
from collections import ChainMap
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from auditor.lab.recipe import Product, Recipe
from auditor.lab.workshop import Workshop
from auditor.runtimes import eras
from auditor.runtimes.languages import sources_of
from auditor.runtimes.needs import Needs, needs_of
from auditor.runtimes.python import PythonRuntime
from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from reference_impls.common.text import decode, quote
from rules.lab import RAISE_BUDGET, BudgetSpent, Conditions, NotChecked
from rules.memo import remembered
from rules.notebooks.cells import Notebook, output_of, read_notebook
from rules.notebooks.lab import CellRun, Libraries, NotebookRun
from rules.source.project import Project

_CLIENT, _WATCH, _LOG = ".auditor-client.py", ".auditor-watch.py", ".auditor-cells.jsonl"
_START_UP = 10  # CPU seconds on top of the cells' own limit
_MOST_BYTES = 256 << 20
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_CELL_RUN = TypeAdapter(CellRun)
_ENDINGS = {
    "timed-out": "제한 시간 안에 끝나지 않았다.",
    "out-of-memory": "메모리 한도를 넘었다.",
    "output-limit": "파일이나 출력의 크기 한도를 넘었다.",
    "process-limit": "프로세스 수의 한도를 넘었다.",
}
# These name no package that the index has, or one that the kernel brings.
_NOT_INSTALLED = ("ipython", "ipykernel", "nbclient", "google")


@dataclass
class Allowance:
    """The CPU seconds of one run, and those left for all runs. A cached run costs what it cost the first time."""

    each: float
    left: float = float("inf")
    charged: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class KernelLab:
    """`files` are the tree to run in. An earlier version of a notebook uses the environments of `newest`."""

    workshop: Workshop
    files: Files
    path: str
    allowance: Allowance
    newest: "KernelLab | None" = None

    @cached_property
    def notebook(self) -> Notebook:
        return read_notebook(self.files[self.path], self.path)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The notebook, then the submission's own modules that it imports."""
        return tuple(sources_of(self._project, self.path))

    @property
    def exact_python(self) -> bool:
        return self.notebook.python in (None, self.runtime("newest").interpreter.minor)

    @property
    def uses_libraries(self) -> bool:
        return bool(self._needs.packages or self._needs.optional)

    @remembered
    def runtime(self, libraries: Libraries) -> PythonRuntime:
        if self.newest:
            return self.newest.runtime(libraries)
        commits = self.workshop.history.touching([self.path])
        written = max((date.fromisoformat(commit.date[:10]) for commit in commits), default=None)
        python = _python_for(self.notebook, self._needs, written)
        return self.workshop.runtimes.with_kernel(self._needs, python, _day_of(libraries, python, written))

    def run(self, conditions: Conditions, until: int | None = None, libraries: Libraries = "newest") -> NotebookRun:
        if self.allowance.left <= 0:
            raise BudgetSpent("노트북을 실행할 CPU 예산이 모자랐다.", RAISE_BUDGET)
        runtime = self.runtime(libraries)
        if libraries == "oldest" and (runtime.stand_in or not self.exact_python):
            lacking = runtime.stand_in or "저장할 때의 Python"
            raise NotChecked(f"라이브러리의 버전 탓인지 확인할 환경({lacking})을 만들 수 없다.")
        cells = [
            {"number": c.number, "code": c.code, "was_run": c.was_run, "saved_error": c.saved and c.saved.error}
            for c in self.notebook.cells
            if until is None or c.number <= until
        ]
        entry, watch = (posixpath.join(posixpath.dirname(self.path), name) for name in (_CLIENT, _WATCH))
        request = {"cells": cells, "log": _LOG, "watch": _WATCH, "cpu_limit": self.allowance.each}
        recipe = Recipe(
            code={entry: _script("client.py"), watch: _script("watch.py")},
            entry=entry,
            environment=runtime.environment,
            args=(),
            inputs=self._inputs,
            stdin=json.dumps(request).encode(),
            conditions=conditions,
        )
        product = self.workshop.perform(recipe, runtime, self.allowance.each + _START_UP)
        if recipe.key not in self.allowance.charged:
            self.allowance.charged.add(recipe.key)
            self.allowance.left -= product.cpu
        return self._as_run(product)

    def at(self, commit: str) -> "KernelLab | None":
        history = self.workshop.history
        path = history.path_at(self.path, commit)
        if path is None:
            return None
        earlier = replace(self, files=history.files_at(commit), path=path, newest=self)
        try:
            return earlier if earlier.notebook.cells else None
        except InputError as error:
            raise NotChecked(str(error)) from error

    @cached_property
    def _project(self) -> Project:
        """The static reader knows only today's format, so it is given the cells as they were read here."""
        cells = [{"cell_type": "code", "source": cell.code} for cell in self.notebook.cells]
        return Project(ChainMap({self.path: json.dumps({"cells": cells}).encode()}, self.files))  # type: ignore[arg-type]

    @cached_property
    def _needs(self) -> Needs:
        return _needs_of_notebook(self._project, self.path, self.notebook)

    @cached_property
    def _inputs(self) -> Files:
        """The modules, what lies in the notebook's folder, and what its code names. The smallest files come first."""
        modules = (decode(self.files[path], path) for path in self.sources[1:])
        code = "\n".join([*(cell.code for cell in self.notebook.cells), *modules])
        folder = posixpath.join(posixpath.dirname(self.path), "")
        wanted = {}
        for path in self.files:
            named = any(part in code for part in path.split("/"))
            if path.endswith(".ipynb"):
                named = posixpath.basename(path) in code
            elif path.startswith(folder) or path.endswith(".py"):
                named = True
            if named and not self.files[path].startswith(_LFS_POINTER):
                wanted[path] = len(self.files[path])
        inputs, size = {}, 0
        for path in sorted(wanted, key=lambda path: (wanted[path], path)):
            size += wanted[path]
            if size <= _MOST_BYTES:
                inputs[path] = self.files[path]
        return inputs

    def _as_run(self, product: Product) -> NotebookRun:
        """Read the kernel's log. The notebook could have written to it, so one that makes no sense is no result."""
        if _LOG not in product.written:
            error = product.stderr.strip().rpartition("\n")[2]
            raise NotChecked(_ENDINGS.get(product.ending) or f"노트북의 커널을 시작하지 못했다: {quote(error)}")
        cells, stopped = {}, _ENDINGS.get(product.ending, "커널이 도중에 끝났다.")
        try:
            for record in map(json.loads, product.written[_LOG].split(b"\n")[:-1]):
                if "out_of_time" in record:
                    stopped = f"제한 시간(CPU {self.allowance.each:g}초) 안에 여기까지 실행되지 않았다."
                else:
                    output = output_of(record["outputs"])
                    cells[int(record["cell"])] = _CELL_RUN.validate_python({**record, "output": output})
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise NotChecked("커널이 남긴 실행 기록을 읽을 수 없다.") from error
        return NotebookRun(cells, stopped)


def _script(name: str) -> bytes:
    return Path(__file__).with_name(name).read_bytes()


def _needs_of_notebook(project: Project, path: str, notebook: Notebook) -> Needs:
    """Return what the notebook imports. Raises `NotChecked` if no kernel here can run it."""
    if not notebook.language.startswith("python"):
        raise NotChecked("Python 노트북이 아니어서 실행하지 않았다.")
    needs = needs_of(project, path)
    module = project.module(path)
    if notebook.python == eras.PYTHON2 or (notebook.python is None and module and module.python2):
        raise NotChecked("Python 2 노트북은 실행하지 않는다.")
    packages = {name for name in needs.packages if name not in _NOT_INSTALLED}
    if any(re.search(r"^\s*%(matplotlib|pylab)\b", cell.code, re.MULTILINE) for cell in notebook.cells):
        packages.add("matplotlib")
    optional = tuple(name for name in needs.optional if name not in (*_NOT_INSTALLED, *packages))
    return replace(needs, packages=tuple(sorted(packages)), optional=optional)


def _python_for(notebook: Notebook, needs: Needs, written: date | None) -> eras.Minor | None:
    """Return the Python that saved the notebook, or else that of its day, or None if neither is known."""
    if notebook.python:
        return max(notebook.python, needs.least)
    return max(eras.python_of(written), needs.least) if written else None


def _day_of(libraries: Libraries, python: eras.Minor | None, written: date | None) -> date:
    """Return the day of the newest or the oldest libraries that the author can have had.

    The oldest came with that Python. The newest are those of the end of the quarter, so notebooks share environments.
    """
    first = eras.in_use_from(python or eras.OLDEST)
    if libraries == "oldest":
        return min(first, date.today())
    last = max(written or date.today(), first)
    return min(_quarter(_quarter(last) + timedelta(days=92)), date.today())


def _quarter(day: date) -> date:
    return date(day.year, day.month - (day.month - 1) % 3, 1)
