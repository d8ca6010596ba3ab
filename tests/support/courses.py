"""Small courses of our own, and a quick way to run a submission through their required cases."""

from importlib.util import find_spec
from pathlib import Path

from auditor.pipeline.request import Request
from auditor.pipeline.session import open_session
from tests.support.package_index import BEFORE, PackageIndex
from tests.support.repositories import write_tree

K_MEANS = Path(__file__).parents[2] / "docs/examples/k-means"
HEAD = 'name = "과목"\n[[assignments]]\nid = "HW1"\ntitle = "과제"\n'
_PYTEST_PARTS = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments")


def write_course(folder, settings, files=None):
    """Write a course of one assignment, and return its file."""
    return write_tree(folder / "course", {"course.toml": HEAD + settings, **(files or {})}) / "course.toml"


def run_cases(course, folder, tree):
    """Return the subject of a submission whose required cases have been run, and nothing more."""
    with open_session(write_tree(folder, tree), Request.build(course, budget=0)) as session:
        return session.subject("HW1")


def index_with_pytest(folder, monkeypatch):
    """Make the only package index one that offers this very pytest, as a single wheel."""
    files = {"py.py": Path(find_spec("py").origin).read_bytes()}
    for name in _PYTEST_PARTS:
        package = Path(find_spec(name).origin).parent
        files |= {str(file.relative_to(package.parent)): file.read_bytes() for file in package.rglob("*.py")}
    PackageIndex(folder, monkeypatch).publish("pytest", "9.0", BEFORE, extra=files)
