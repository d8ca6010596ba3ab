import json
import runpy
import sys
from importlib.resources import files as package_files
from pathlib import Path

import pytest

from auditor.cli import main
from reference_impls.registry import NAMES, load_task
from tests.support.classes import Classroom
from tests.support.lookalikes import PYTHON, PYTHON_DISGUISED, unrelated
from tests.support.programs import APRIORI, TREE
from tests.support.reference_copies import renamed_copy
from tests.support.repositories import commit_trees, write_tree


def printed(capsys, *args):
    assert main(["similarity", *map(str, args), "--format", "json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("name", NAMES)
def test_a_renamed_reference_works_and_heads_the_page(tmp_path, monkeypatch, capsys, name):
    tree = {"a/main.py": PYTHON, "b/main.py": PYTHON + "x = 1\n", "c/a.py": APRIORI, "d/t.py": TREE}
    folder = write_tree(tmp_path / "class", tree | {"z/mine.py": renamed_copy(name)})
    result = printed(capsys, folder, "--out", tmp_path / "page.html")
    assert [(one["a"], one["files"][1]) for one in result["known"]] == [("z", f"reference_impls/{name}/algorithm.py")]
    assert [(pair["a"], pair["b"]) for pair in result["pairs"]] == [("a", "b")]
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert f"1위 z ↔ 참조 구현({name})" in page and 'class="passage"' in page.partition('id="pair-2"')[0]
    assert not any(word in page for word in ("표절", "베끼", "베꼈", "복사"))

    task = load_task(name)
    case = task.tiny()
    monkeypatch.chdir(write_tree(tmp_path / "run", dict(case.inputs)))
    monkeypatch.setattr(sys, "argv", ["mine.py", *case.args])
    runpy.run_path(str(folder / "z/mine.py"))
    outputs = {path.name: path.read_bytes() for path in Path().iterdir() if path.name not in case.inputs}
    assert task.judge(case, outputs).quality == "right"


def test_a_reference_that_the_whole_class_holds_is_told_unless_it_was_handed_out(tmp_path, capsys):
    write_tree(tmp_path, {f"{name}/main.py": f"{renamed_copy('dbscan')}{name} = 1\n" for name in "abcde"})
    assert [one["a"] for one in printed(capsys, tmp_path)["known"]] == list("abcde")
    assert printed(capsys, tmp_path, "--starter", tmp_path / "a/main.py")["known"] == []


def test_a_long_annotated_file_shares_only_idioms_with_the_references(tmp_path, capsys):
    modules = sorted(Path(package_files("auditor"), "results").glob("*.py"))
    write_tree(tmp_path, {"a/long.py": b"\n".join(module.read_bytes() for module in modules), "b/t.py": TREE})
    result = printed(capsys, tmp_path)
    assert (result["known"], result["unread"]) == ([], [])


def test_what_the_course_handed_out_is_no_likeness_to_its_solution(tmp_path, monkeypatch, capsys):
    room = Classroom(tmp_path, monkeypatch)
    room.write({"given/A1.py": PYTHON, "key.py": PYTHON + unrelated(1), "in/a/A1.py": PYTHON + unrelated(2)})
    room.course(A1='solution = "key.py"\nstarter = "given"')
    assert printed(capsys, "in", "--course", "course.toml")["known"] == []
    room.course(A1='solution = "key.py"')
    assert printed(capsys, "in", "--course", "course.toml")["known"]


NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": PYTHON}], "metadata": {}, "nbformat": 4})


@pytest.mark.parametrize(
    ("key", "files"),
    [
        ('solution = "key.py"', {"key.py": PYTHON}),
        ('solution = "key"', {"key/part/one.py": PYTHON}),
        ('solution = "key.ipynb"', {"key.ipynb": NOTEBOOK}),
        ('reference = ["python3", "run.py"]', {"run.py": "import core\n", "core.py": PYTHON}),
        ('task = "plug:TASK"', {"plug.py": "import core\n", "core.py": PYTHON}),
    ],
    ids=["file", "folder", "notebook", "reference", "task"],
)
def test_every_form_of_solution_is_compared(tmp_path, monkeypatch, capsys, key, files):
    room = Classroom(tmp_path, monkeypatch)
    room.write(files | {"in/a/A1.py": PYTHON_DISGUISED, "in/b/A1.py": unrelated(1)})
    room.course(A1=key)
    [found] = printed(capsys, "in", "--course", "course.toml")["known"]
    assert (found["a"], found["kind"], found["files"][1]) == ("a", "solution", list(files)[-1])


def test_a_class_links_its_pages_and_keeps_the_solution_from_students(tmp_path, monkeypatch):
    room = Classroom(tmp_path, monkeypatch)
    solution = PYTHON.replace(":\n", ":  # staffonly\n")
    room.write({"key.py": solution, "in/a/A1.py": PYTHON_DISGUISED, "in/b/A1.py": TREE, "in/c/A1.py": TREE})
    room.course(A1='solution = "key.py"')
    assert room.cohort("in", "--only", "A1") == 0
    page = (room.out / "similarity.html").read_text(encoding="utf-8")
    assert 'href="index.html"' in page and 'href="./a/report.html"' in page
    assert page.index('id="identical"') < page.index('id="ranking"')
    assert [path.name for path in room.out.rglob("*") if path.is_file() and b"staffonly" in path.read_bytes()] == [
        "similarity.html"
    ]

    def first_things():
        return (room.out / "index.html").read_text(encoding="utf-8").partition('id="grades"')[0]

    assert all(f"similarity.html#{anchor}" in first_things() for anchor in ("identical", "pair-1", "pair-2"))
    assert room.run("report", "--withdraw", "c") == 0
    assert "#pair-1" in first_things() and "#pair-2" not in first_things()


def test_each_file_gets_its_own_commit(tmp_path):
    commit_trees(tmp_path / "class/a", [{"one.py": PYTHON}, {"one.py": PYTHON, "two.py": TREE}])
    write_tree(tmp_path / "class/b", {"one.py": PYTHON, "two.py": TREE})
    assert main(["similarity", str(tmp_path / "class"), "--out", str(tmp_path / "page.html")]) == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<code>one.py</code>: 2026-01-01" in page and "<code>two.py</code>: 2026-01-02" in page
