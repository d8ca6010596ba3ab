"""What can be said of a notebook without running it."""

import json

import pytest

from rules.examples import example_files, notebook, printed
from rules.finding import Finding, Skip
from rules.rule import rules_in
from rules.source.project import Project
from rules.static import run_static

OUT = printed("1")


def results(example):
    return run_static(Project(example_files(example)), rules_in("code"))


def summary(*cells):
    return [(found.rule, found.severity, found.cell) for found in results(notebook(*cells))]


def unrun(*codes):
    return notebook(*((code, None) for code in codes))


def test_a_name_used_before_its_cell_points_at_that_cell():
    (found,) = results(unrun("print(rate)", "rate = 1"))
    assert (found.rule, found.cell, found.related[0].cell) == ("undefined-name", 1, 2)


@pytest.mark.parametrize(
    "codes",
    [
        ("def show():\n    print(rate)", "rate = 1\nshow()"),
        ("2 + 3", "print(_, _1)"),
        ("%%capture log\nprint(1)", "log.show()"),
        ("%store -r rate", "print(rate)"),
        ("def fetch(name):\n    target = name + '.csv'\n    !cp {name} $target\nfetch('a')",),
        ("import pandas as pd\ntable = pd.read_csv('t')\ntable.dropna()", "print(table)"),
        ("# timed\n%%time\nrate = 1", "print(rate)"),
    ],
)
def test_what_ipython_allows_is_no_fault(codes):
    assert results(unrun(*codes)) == []


@pytest.mark.parametrize("magic", ["%run helpers.py", "%%cython\ndef fast(): pass", "%store -r"])
def test_a_magic_that_may_define_anything_is_named(magic):
    before, skip = results(unrun("print(early)", magic, "print(late)"))
    assert (type(before), before.key, type(skip)) == (Finding, "early", Skip)
    assert "late" in skip.reason
    assert magic.split()[0] in skip.reason


def test_a_broken_cell_hides_only_its_own_names():
    found = results(unrun("rate = (1", "print(rate, nowhere)"))
    assert [(one.rule, one.key) for one in found][1:] == [("undefined-name", "nowhere")]


@pytest.mark.parametrize(
    ("above", "reader", "below", "severity"),
    [(1, 3, 2, "minor"), (9, 2, 1, "minor"), (9, 5, 1, "note"), (2, 3, 1, "note")],
    ids=["overwritten", "nothing-between", "may-have-run-between", "harmless"],
)
def test_disorder_blocks_only_where_an_output_saw_a_value_from_below(above, reader, below, severity):
    ((rule, found, _),) = summary(("rate = 1", above), ("print(rate)", reader, OUT), ("rate = 2", below))
    assert (rule, found) == ("notebook-order", severity)


def test_a_traceback_is_placed_at_its_arrow_and_an_interruption_is_a_note():
    error = {"output_type": "error", "ename": "KeyError", "evalue": "1", "traceback": ["\x1b[32m----> 2\x1b[0m x"]}
    (found,) = results(notebook(("x = {}\nprint(x[1])", 1, error)))
    assert (found.severity, found.line) == ("minor", 2)
    assert summary(("print(1)", 1, error | {"ename": "KeyboardInterrupt"})) == [("notebook-error", "note", 1)]


def test_colab_drops_counts_from_cells_that_did_run():
    document = json.loads(notebook(("print(1)", 1, OUT), ("print(1)", None, OUT))["main.ipynb"])
    document["cells"][1]["metadata"] = {"outputId": "a"}
    assert results({"main.ipynb": json.dumps(document)}) == []


def test_the_names_of_a_deleted_cell_are_one_finding():
    (found,) = results(unrun("print(np.ones(size))", "plt.show()"))
    assert (found.cell, [place.cell for place in found.related]) == (1, [1, 2])
