"""What all the labs of one submission share: the sandbox, the runtimes, the code of each commit, and past runs."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from auditor.course.model import Assignment, Limits
from auditor.lab import store
from auditor.lab.calibration import pace
from auditor.lab.execution import execute
from auditor.lab.harness import Harness, harness_for
from auditor.lab.recipe import Product, Recipe
from auditor.runtimes.languages import sources_of
from auditor.runtimes.provider import Runtimes
from auditor.runtimes.runtime import Runtime
from auditor.sandbox.disk import disk_errors_named
from auditor.sandbox.host import is_linux
from auditor.sandbox.job import Sandbox
from reference_impls.common.task import Files
from rules.history import History
from rules.lab import Experiment, NotChecked
from rules.memo import remembered
from rules.source.project import Project

if TYPE_CHECKING:  # its module imports what only Linux has
    from auditor.lab.warm import WarmRunner

_CALIBRATED_FROM = 1.0  # CPU seconds
_START_UP = 5.0  # CPU seconds that a cold run gets on top of a warm run's limit
_CODE = {".py", ".pyx", ".pxd", ".pxi", ".java", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"}
_SETTINGS = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties"}
_READ_BY_SETUP = ("readme", "requirements", "license")
_FOLDER_DEPTH = 2


@dataclass(frozen=True)
class Performed:
    """A run as the bundle needs it."""

    recipe: Recipe
    product: Product
    cpu_limit: float
    withheld: frozenset[str] = frozenset()  # the files of its code that no student may have


@dataclass
class Workshop:
    sandbox: Sandbox
    runtimes: Runtimes
    limits: Limits
    project: Project
    history: History
    on_run: Callable[[], None] = lambda: None
    performed: dict[str, Performed] = field(default_factory=dict)  # the only runs that may be saved for a student
    fresh_cpu: float = 0  # of the runs that were not in the cache
    _harnesses: dict[object, Harness] = field(default_factory=dict)
    _warm: dict[str, "WarmRunner"] = field(default_factory=dict)  # by entry

    def close(self) -> None:
        """Stop the interpreters that were kept warm."""
        for runner in self._warm.values():
            runner.close()

    @remembered
    def code(self, entry: str, commit: str | None) -> tuple[str, Files]:
        """The entry's name and the program's files at a commit."""
        project = self.project if commit is None else Project(self.history.files_at(commit))
        name = entry if commit is None else self.history.path_at(entry, commit)
        if name is None:
            raise NotChecked("그 커밋에는 프로그램이 아직 없다.")
        return name, {path: project.files[path] for path in _program_paths(project, name)}

    def harness(self, assignment: Assignment, entry: str, experiment: Experiment, runs_top_level: bool) -> Harness:
        """What starts the program in an experiment."""
        key = assignment.id, entry, experiment.commit, experiment.case.secret, runs_top_level
        if key not in self._harnesses:
            name, code = self.code(entry, experiment.commit)
            is_public = not experiment.case.secret
            self._harnesses[key] = harness_for(assignment, Project(code), name, is_public, runs_top_level)
        return self._harnesses[key]

    def perform(self, recipe: Recipe, runtime: Runtime, cpu_limit: float) -> Product:
        """Run a recipe, unless the cache knows how it ends."""
        self.on_run()
        key = f"{recipe.key}-{self.limits.memory_mib}"
        product = store.load(key, cpu_limit)
        if product is None:
            with disk_errors_named():
                product = self._counted(execute(recipe, runtime, self.sandbox, cpu_limit, self.limits.memory_mib))
            # Running out of wall time may be the machine's doing, so it is not remembered.
            if product.ending != "timed-out" or product.cpu >= cpu_limit:
                store.save(key, product)
            product = store.within(product, cpu_limit)
        return product

    def perform_warm(self, entry: str, recipe: Recipe, runtime: Runtime, cpu_limit: float, is_secret: bool) -> Product:
        """Do the same in a fork of the warm interpreter of the program at `entry`, or cold where there can be none."""
        product = None
        if is_linux() and recipe.entry.endswith(".py"):
            from auditor.lab.warm import WarmRunner

            if entry not in self._warm:
                self._warm[entry] = WarmRunner(self.sandbox, self.limits.memory_mib, entry, self.code(entry, None)[1])
            runner = self._warm[entry]
            product = runner.store.load(recipe.key, cpu_limit)
            if product is None and (product := runner.fork(recipe, runtime, cpu_limit, is_secret)):
                product = store.within(self._counted(product), cpu_limit)
                runner.store.save(recipe.key, product)
        return product or self.perform(recipe, runtime, cpu_limit + _START_UP)

    def _counted(self, product: Product) -> Product:
        """Count a fresh run's time. A long one also notes how fast the machine was just then."""
        self.fresh_cpu += product.cpu
        return replace(product, pace=pace(product.cpu)) if product.cpu >= _CALIBRATED_FROM else product


def _program_paths(project: Project, entry: str) -> list[str]:
    """The entry's sources, with the code and settings in and below its folder. No output or answer is among them."""
    sources = set(sources_of(project, entry))
    above = {str(parent) for source in sources for parent in PurePosixPath(source).parents}
    needs_build = any(source.endswith(".pyx") for source in sources)
    wanted_above = ("__init__.py", "setup.py", *_READ_BY_SETUP) if needs_build else ("__init__.py",)
    chosen = sources | {path for path in _below(project, entry) if PurePosixPath(path).suffix in _CODE | _SETTINGS}
    for path in map(PurePosixPath, project.files):
        if str(path.parent) in above and path.name.lower().startswith(wanted_above):
            chosen.add(str(path))
    return sorted(chosen)


def committed_folders(project: Project, entry: str) -> list[str]:
    """The folders near the entry. They are made empty, since a program may rely on its own repository's layout."""
    depth = entry.count("/") + _FOLDER_DEPTH
    return sorted({"/".join(path.split("/")[:-1][:depth]) for path in _below(project, entry)} - {""})


def _below(project: Project, entry: str) -> list[str]:
    prefix = posixpath.join(posixpath.dirname(entry), "")
    inside = (path for path in project.files if path.startswith(prefix))
    return [path for path in inside if "/." not in "/" + path.removeprefix(prefix)]
