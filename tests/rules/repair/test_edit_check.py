"""No fix is handed on unless the file still compiles and only the intended edits were made."""

import ast
import json

import pytest

from auditor.cli import main
from auditor.hook.fixing import Repair
from rules.examples import example_files, notebook, printed
from rules.repair import saving
from rules.repair.edit import Declined
from rules.repair.rewriting import rewrite
from rules.source.project import Project
from rules.source.report import Insert, Replace

SOURCE = '"""Adds."""\ntotal = 1  # the start\nprint(total)\n'
COUNTER = "count = 0\n{}\nbump()\nprint(count)\n"


def rewritten(files, edit):
    project = Project(example_files(files))
    (module,) = project.modules
    return rewrite(project, module, edit(module))


def doubled(module):
    return Replace(module.nodes(ast.Call)[0].args[0], "2 * OLD")


def test_a_sound_edit_passes():
    assert rewritten(SOURCE, doubled) == {"main.py": SOURCE.replace("(total)", "(2 * total)").encode()}


@pytest.mark.parametrize(
    ("source", "edit"),
    [
        (SOURCE, lambda module: Insert(module.tree.body[2], "global total")),
        ("from __future__ import annotations\n", lambda module: Insert(module.tree.body[0], "import random")),
        (SOURCE, lambda module: Insert(module.tree.body[0], "import random")),
        ("print(1 + 2)\n", lambda module: Replace(module.nodes(ast.Constant)[0], "OLD if OLD else 0")),
    ],
    ids=["only the compiler refuses it", "before a future import", "before the docstring", "it binds differently"],
)
def test_an_edit_that_does_more_than_it_says_is_declined(source, edit):
    assert isinstance(rewritten(source, edit), Declined)


@pytest.mark.parametrize(
    ("files", "old", "new"),
    [
        (SOURCE, b"total = 1", b"total = 3"),
        (SOURCE, b"  # the start", b""),
        (notebook(("%cd data", 1), ("print(1)", 2)), b"%cd data", b"%cd other"),
        (notebook(("print(1)", 1, printed("one"))), b"one", b"two"),
    ],
    ids=["other code", "a comment", "a magic", "a saved output"],
)
def test_a_fault_in_the_editing_is_caught(monkeypatch, files, old, new):
    assert not isinstance(rewritten(files, doubled), Declined)
    saved = saving.saved
    monkeypatch.setattr(saving, "saved", lambda *given: saved(*given).replace(old, new))
    assert isinstance(rewritten(files, doubled), Declined)


@pytest.mark.parametrize("start", ["def bump(): ", 'def bump(): "셈"; ', "def bump(\n): "])
def test_a_declaration_goes_into_a_one_line_function(tmp_path, start):
    (tmp_path / "a.py").write_text(COUNTER.format(f"{start}count += 1"), encoding="utf-8")
    assert main(["check", "--fix", str(tmp_path)]) == 0
    assert (tmp_path / "a.py").read_text(encoding="utf-8") == COUNTER.format(f"{start}global count; count += 1")


def test_a_file_that_is_saved_during_the_check_is_left_alone(tmp_path, monkeypatch, capsys):
    file, save = tmp_path / "a.py", Repair.save
    file.write_text(COUNTER.format("def bump(): count += 1"))
    monkeypatch.setattr(Repair, "save", lambda *given: (file.write_text("print('newer')\n"), save(*given)))
    main(["check", "--fix", "--format", "json", str(tmp_path)])
    assert (file.read_text(), json.loads(capsys.readouterr().out)["fixed"]) == ("print('newer')\n", [])
