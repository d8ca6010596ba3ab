import json

import pytest

from auditor.cli import main
from tests.support.notebooks import error, notebook, use_own_kernel, value
from tests.support.repositories import commit_trees, write_tree


@pytest.fixture
def repro(tmp_path, monkeypatch, capsys):
    use_own_kernel(monkeypatch)
    monkeypatch.chdir(tmp_path)

    def run(text=None, *options, form="json"):
        if text is not None:
            write_tree(tmp_path, {"n.ipynb": text})
        status = main(["repro", "--format", form, *options, "n.ipynb"])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out and form == "json" else out + err

    return run


def verdicts(answer):
    return [cell["verdict"] for cell in answer["cells"]]


def test_a_fresh_notebook_is_reproduced_and_its_folder_left_alone(repro, tmp_path):
    write_tree(tmp_path, {"data/rows.txt": "a\nb\n", "helper.py": "N = 2"})
    text = notebook(
        ("import helper\nprint(len(open('data/rows.txt').readlines()) * helper.N, '개')", "4 개"),
        ("object()", value("<object at 0x10b3c2e40>")),
        ("%time total = sum(range(4))\ndisplay(total)", value("6")),
        ("1 / 0", error("ZeroDivisionError")),
        ("class Picture:\n    def _repr_png_(self): return b'png'\nprint('drawn')\nPicture()", "drawn"),
        ("open('made.txt', 'w').close()", None),
    )
    status, answer = repro(text)
    assert (status, verdicts(answer)) == (0, ["same"] * 5 + ["no-output"])
    assert not (tmp_path / "made.txt").exists()


def test_stale_is_told_from_random_and_dated(repro, tmp_path):
    def version(count, title):
        return {
            "n.ipynb": notebook(
                title,
                (f"import random, time\nstart = time.time()\nn = {count}", None),
                ("random.random()", value("0.25")),
                ("print(round(time.time() - start))", "17"),
                ("print(n * 2)", "20"),
            )
        }

    commits = commit_trees(tmp_path, [version(10, "a"), version(11, "a"), version(11, "b")])
    status, answer = repro()
    assert (status, answer["stale_cells"], answer["random_cells"]) == (1, [5], [3])
    assert [answer["cells"][-1][key] for key in ("saved", "fresh", "commit")] == ["20", "22", commits[1]]
    text = repro(form="text")[1]
    assert all(part in text for part in ("5번 셀: 저장된 출력이 낡았다", "`22`", commits[1][:7]))


def test_a_missing_file_is_no_fault_even_where_the_notebook_swallows_it(repro):
    text = notebook(
        ("print(1)", "1"),
        ("import os\nprint(len(list(os.walk('images'))))", "300"),
        ("open('train.csv')", None),
        ("print(2)", "3"),
    )
    status, answer = repro(text)
    assert (status, answer["stale_cells"], answer["unchecked_cells"]) == (2, [], [2, 3, 4])


def test_the_cells_before_the_time_limit_still_count(repro):
    status, answer = repro(notebook(("print(1)", "1"), ("while True: pass", "done")), "--cpu-limit", "1")
    assert (status, verdicts(answer)) == (2, ["same", "not-checked"])


@pytest.mark.parametrize(
    ("text", "said"),
    [(notebook(("import torch", "1")), "--allow-large"), (notebook(("x <- 1", "1"), language="R"), "Python 노트북")],
)
def test_what_cannot_be_started_is_not_checked(repro, text, said):
    status, answer = repro(text)
    assert (status, answer["reproduced"], answer["stale_cells"]) == (2, None, [])
    assert said in answer["cells"][0]["reason"]


@pytest.mark.parametrize("text", [None, "", "{", "[]", '{"nbformat": 4, "cells": [3]}'])
def test_a_file_that_is_no_notebook_is_named(repro, text):
    status, said = repro(text)
    assert (status, "n.ipynb" in said) == (2, True)


def test_cells_behave_as_in_jupyter(repro):
    def displayed(**forms):
        data = {f"text/{form}": text for form, text in forms.items()}
        return {"output_type": "display_data", "metadata": {}, "data": data}

    markdown = displayed(plain="<IPython.core.display.Markdown object>", markdown="accuracy 0.9")
    text = notebook(
        ("import os\n_ = os.system('echo from a shell')", "from a shell"),
        ("handle = display('first', display_id=True)", displayed(plain="'last'")),
        ("handle.update('last')", None),
        ("import asyncio\nprint(asyncio.get_running_loop().is_running())", "True"),
        ("from IPython.display import Markdown\nMarkdown('accuracy 0.9')", markdown),
    )
    assert verdicts(repro(text)[1]) == ["same", "same", "no-output", "same", "same"]
