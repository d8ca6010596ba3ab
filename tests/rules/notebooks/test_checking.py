from dataclasses import dataclass

import pytest

from rules.lab import BudgetSpent
from rules.notebooks.cells import Cell, Notebook, Output
from rules.notebooks.checking import check_notebook
from rules.notebooks.lab import CellRun, NotebookRun

SAVED = Output("1")


@dataclass
class OneCell:
    """A lab whose only cell has saved "1", and gives what `gives(conditions, libraries)` returns."""

    gives: object
    code: str = "f()"
    saved: Output = SAVED
    path = "n.ipynb"
    exact_python = uses_libraries = True

    @property
    def notebook(self):
        return Notebook((Cell(1, self.code, self.saved),))

    def run(self, conditions, until=None, libraries="newest"):
        ran = self.gives(conditions, libraries)
        return NotebookRun({1: CellRun(Output(ran)) if isinstance(ran, str) else ran})


def verdict(*args, **kwargs):
    return check_notebook(OneCell(*args, **kwargs)).cells[0].verdict


def spent(conditions, _):
    if conditions.hash_seed:
        raise BudgetSpent("none left")
    return "2"


@pytest.mark.parametrize(
    ("gives", "expected"),
    [
        (lambda c, age: "1", "same"),
        (lambda c, age: "2", "stale"),
        (lambda c, age: "3" if c.numpy_seed == 6 else "2", "random"),
        (lambda c, age: CellRun(Output("2"), drew=str(c.python_seed)), "random"),
        (lambda c, age: CellRun(Output("2"), drew="seeded"), "stale"),
        (lambda c, age: CellRun(Output(str(2 + c.clock)), timed=True), "same"),
        (lambda c, age: "1" if age == "oldest" else "2", "environment"),
        (lambda c, age: "3" if age == "oldest" else "2", "environment"),
        (lambda c, age: CellRun(Output(error="ImportError"), outside=True) if age == "oldest" else "2", "not-checked"),
        (lambda c, age: CellRun(Output("0"), missing=("data",)), "not-checked"),
        (spent, "not-checked"),
    ],
)
def test_stale_is_what_nothing_else_explains(gives, expected):
    assert verdict(gives) == expected


def test_a_timing_does_not_hide_a_stale_line_beside_it():
    assert verdict(lambda c, age: CellRun(Output(f"2\n{c.clock}"), timed=True), saved=Output("1\n7")) == "stale"


@pytest.mark.parametrize("code", ["np.__version__", "!nvidia-smi", "%pwd", "os.getcwd()"])
def test_facts_about_the_machine_are_never_stale(code):
    assert verdict(lambda c, age: "2", code) == "environment"


def test_an_error_makes_only_a_saved_result_stale():
    broken = CellRun(Output(error="NameError"))
    assert verdict(lambda c, age: broken) == "stale"
    assert verdict(lambda c, age: broken, saved=Output("3 ms per loop")) == "fails"


def test_an_interrupted_cell_is_not_checked():
    assert verdict(lambda c, age: "2", saved=Output("1", "KeyboardInterrupt")) == "not-checked"
