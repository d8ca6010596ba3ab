"""A remembered result is the one that a first run would give, whatever has changed since."""

import json
import os
from pathlib import Path

import pytest

from auditor.cache.storage import cache_root
from auditor.cli import main
from auditor.hook import memory, spreading, survey
from tests.support.documents import notebook
from tests.support.repositories import write_tree

TREE = {
    "tool.py": "def add(a, b):\n    return a + b\n",
    "main.py": "import scipy\nfrom tool import add\nprint(add(1, 2), scipy)\n",
    "apart/dice.py": "import random\nprint(random.random())\n",
    "apart/helper.py": "import random\n\n\ndef roll():\n    return random.random()\n",
    "README.md": "Run `python main.py`.\n",
    "requirements.txt": "scipy==1.11.0\n",
}
CHANGES = {
    "the file itself": ({"main.py": "print(missing)\n"}, "undefined-name"),
    "a file that it imports": ({"tool.py": "def add(a):\n    return a\n"}, "call-mismatch"),
    "a new importer": ({"main.py": "from apart.helper import roll\nprint(roll())\n"}, "unseeded-rng"),
    "a new file that shadows a library": ({"apart/random.py": "def random():\n    return 4\n"}, "unseeded-rng"),
    "a manifest": ({"requirements.txt": "numpy==1.26.0\n"}, "undeclared-dependency"),
    "a document": ({"README.md": "Run `python start.py`.\n"}, "doc-missing-file"),
    "the settings": ({"pyproject.toml": '[tool.auditor]\nignore = ["unseeded-rng"]'}, "unseeded-rng"),
    "a notebook": ({"n.ipynb": notebook(("print(missing)", ""))}, "undefined-name"),
}


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Returns the findings of a run, and the files on which rules were run for it."""
    write_tree(tmp_path / "work", TREE | {"pyproject.toml": ""})
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("AUDITOR_CACHE", str(tmp_path / "cache"))
    worked, run_rules = [], survey.run_rules
    monkeypatch.setattr(survey, "run_rules", lambda part, rules: worked.append(part.focused) or run_rules(part, rules))

    def run(*arguments):
        worked.clear()
        main(["check", "--format", "json", *arguments])
        return json.loads(capsys.readouterr().out)["findings"], list(worked)

    return run


def memory_file(tmp_path):
    (file,) = (tmp_path / "cache/memos/hook").iterdir()
    return file


def test_only_the_program_that_changed_and_its_documents_are_checked_again(check):
    first, _ = check()
    assert check() == (first, [])
    Path("tool.py").write_text(TREE["tool.py"] + "print(1)\n")
    assert check() == (first, [["main.py", "tool.py"], ["README.md", "pyproject.toml", "requirements.txt"]])


@pytest.mark.parametrize(("change", "rule"), CHANGES.values(), ids=CHANGES)
def test_no_change_leaves_a_stale_result(check, tmp_path, change, rule):
    before, _ = check()
    write_tree(Path.cwd(), change)
    after, _ = check()
    assert [found for found in before if found["rule"] == rule] != [found for found in after if found["rule"] == rule]
    memory_file(tmp_path).unlink()
    assert check()[0] == after


def test_a_file_out_of_focus_counts_when_it_starts_to_import_one_in_focus(check):
    assert check("apart/helper.py")[0] == []
    write_tree(Path.cwd(), CHANGES["a new importer"][0])
    assert [found["rule"] for found in check("apart/helper.py")[0]] == ["unseeded-rng"]


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(check):
    check()
    status = os.stat("main.py")
    Path("main.py").write_text(TREE["main.py"].replace("(1, 2)", "(1 +2)"))
    os.utime("main.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "call-mismatch" in [found["rule"] for found in check()[0]]


def test_new_rules_void_what_was_remembered(check, tmp_path, monkeypatch):
    write_tree(tmp_path / "installed", {"rules/checks/rule.py": "old"})
    monkeypatch.setattr(memory, "_HOME", str(tmp_path / "installed"))
    monkeypatch.setattr(memory, "_CODE", ("rules",))
    first = check()
    assert check()[1] == []
    write_tree(tmp_path / "installed", {"rules/checks/rule.py": "newer"})
    assert check() == first


def test_a_damaged_or_unwritable_memory_only_costs_time(check, tmp_path, monkeypatch):
    first = check()
    file = memory_file(tmp_path)
    file.write_bytes(file.read_bytes().replace(b"unseeded-rng", b"unseeded-rnG"))
    assert check() == first
    monkeypatch.setenv("AUDITOR_CACHE", str(file))
    assert check() == first


def test_a_rule_that_crashed_is_run_again(check, monkeypatch, error_log):
    with monkeypatch.context() as broken:
        broken.setattr("rules.checks.randomness.unseeded_rng.RULE.check", lambda project: 1 / 0)
        assert check()[0] == []
    assert [found["rule"] for found in check()[0]] == ["unseeded-rng"]


@pytest.mark.parametrize("xdg", ["", "/somewhere"])
def test_it_lies_in_the_auditors_cache(monkeypatch, xdg):
    monkeypatch.delenv("AUDITOR_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", xdg)
    assert Path(memory.cache_folder()) == cache_root()


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux forks")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_other_processes_find_the_same_and_may_die(check, tmp_path, monkeypatch):
    alone, _ = check()
    memory_file(tmp_path).unlink()
    monkeypatch.setattr(survey, "_WORTH_SPREADING", 0)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(spreading.threading, "active_count", lambda: 1)
    together, worked_here = check()
    assert (together, ["main.py", "tool.py"] in worked_here) == (alone, False)
    parent = os.getpid()
    assert spreading.spread(lambda n: n if os.getpid() == parent else os._exit(1), [1, 2], is_long=True) == [1, 2]
