import pytest

from auditor.lab.execution import execute
from auditor.lab.recipe import Recipe
from auditor.runtimes.provider import Runtimes
from auditor.sandbox.choose import choose_sandbox
from rules.examples import example_files
from rules.source.project import Project
from tests.support.package_index import THEN, PackageIndex


@pytest.fixture
def index(tmp_path, monkeypatch):
    return PackageIndex(tmp_path / "index", monkeypatch)


@pytest.fixture
def launch():
    """Runs the first file of a tree in its best environment, and returns that environment and the product."""

    def run(tree, written=THEN, allow_large=False):
        files, sandbox = example_files(tree), choose_sandbox()
        entry = next(iter(files))
        runtime = next(Runtimes(sandbox, allow_large).candidates(Project(files), entry, written))
        recipe = Recipe(code=files, entry=entry, environment=runtime.environment, args=(), inputs={})
        return runtime.environment, execute(recipe, runtime, sandbox, 20, 4096)

    return run
