import json
import sys

import pytest

from auditor.cli import main
from auditor.repro import copying
from auditor.sandbox.choose import obstacle
from tests.support.repositories import write_tree

WRITER = "import random, sys\nopen('data/big.txt').read()\nopen(sys.argv[1], 'w').write(str(random.random()))\n"


@pytest.fixture
def repro(tmp_path, monkeypatch, capsys):
    """Runs the writer in a folder whose `data` and `new.txt` are links, and checks that nothing behind them changed."""
    kept = {"big.txt": "x" * 99, "out.txt": "kept"}
    store = write_tree(tmp_path / "store", kept)
    monkeypatch.chdir(write_tree(tmp_path / "work", {"main.py": WRITER}))
    (tmp_path / "work/data").symlink_to(store)
    (tmp_path / "work/new.txt").symlink_to(store / "new.txt")

    def run(name):
        status = main(["repro", "--format", "json", "--", sys.executable, "main.py", name])
        assert {path.name: path.read_text() for path in store.iterdir()} == kept
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("name", ["data/out.txt", "new.txt"])
def test_what_is_written_behind_a_link_is_compared_and_the_original_kept(repro, name):
    status, said = repro(name)
    assert (status, json.loads(said)["repeatable"]) == (1, False)


def test_linked_data_that_is_too_large_to_copy_cannot_be_overwritten(repro, monkeypatch):
    if obstacle("bubblewrap"):
        pytest.skip("bubblewrap does not work here")
    monkeypatch.setattr(copying, "QUICK_BYTES", 50)
    status, said = repro("data/big.txt")
    assert (status, "Read-only" in said) == (2, True)


def test_such_data_is_refused_where_nothing_can_guard_it(repro, monkeypatch):
    monkeypatch.setattr(copying, "MAX_BYTES", len(WRITER))
    monkeypatch.setattr(copying, "_has_bubblewrap", lambda: False)
    status, said = repro("data/big.txt")
    assert (status, "chmod" in said) == (2, True)
