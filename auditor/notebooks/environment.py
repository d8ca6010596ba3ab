"""The environments in which a notebook is tried: its own Python, with the libraries of both ends of its time."""

import re
from dataclasses import replace
from datetime import date, timedelta

from auditor.runtimes import eras
from auditor.runtimes.needs import Needs, needs_of
from rules.lab import NotChecked
from rules.notebooks.cells import Notebook
from rules.notebooks.lab import Libraries
from rules.source.project import Project

# These name no package that the index has, or one that the kernel brings.
_NOT_INSTALLED = ("ipython", "google")


def needs_of_notebook(project: Project, path: str, notebook: Notebook) -> Needs:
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


def python_for(notebook: Notebook, needs: Needs, written: date | None) -> eras.Minor | None:
    """Return the Python that saved the notebook, or else that of its day, or None if neither is known."""
    if notebook.python:
        return max(notebook.python, needs.least)
    return max(eras.python_of(written), needs.least) if written else None


def day_of(libraries: Libraries, python: eras.Minor | None, written: date | None) -> date:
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
