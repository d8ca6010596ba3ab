"""The cache only saves time: whatever happens to it, results stay the same or the cause is named."""

import os
import subprocess
import sys

import pytest

from auditor import api
from auditor.cache import memo
from auditor.cache.memo import Memo
from auditor.lab import store
from auditor.lab.recipe import Product
from auditor.sandbox.workspace import scratch_folder
from tests.support.documents import pdf
from tests.support.programs import APRIORI
from tests.support.repositories import write_tree


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AUDITOR_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_cache_that_cannot_be_written_holds_the_grade_and_names_itself(cache, tmp_path):
    write_tree(cache, dict.fromkeys(("memos", "environments", "runs"), "a file in the way"))
    work = write_tree(tmp_path / "work", {"apriori.py": APRIORI, "report.pdf": pdf("Apriori")})
    [result] = api.audit(work, tmp_path / "out", only=["A1"], budget=0)["assignments"]
    assert (result["status"], result["score"]) == ("not-checked", None)
    assert "캐시 폴더" in result["reason"]


def test_what_the_cache_does_not_take_is_still_known(cache):
    cache.write_text("a file in the way")
    known = Memo("topic")
    known["key"] = "value"
    store.save("run", Product(ending="ok"))
    assert (known["key"], store.load("run", 10)) == ("value", None)


@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data[:60] + b"\xff" * 9 + data[69:]])
def test_a_damaged_entry_counts_as_missing(cache, damage):
    Memo("topic")["key"] = "value " * 20
    store.save("run", Product(ending="ok", stdout="printed"))
    for file in filter(os.path.isfile, cache.rglob("*")):
        file.write_bytes(damage(file.read_bytes()))
    assert (Memo("topic").get("key"), store.load("run", 10)) == (None, None)


def test_only_lasting_memos_survive_a_change_of_our_code(cache, monkeypatch):
    Memo("topic")["key"] = Memo("topic", lasting=True)["key"] = "value"
    monkeypatch.setattr(memo, "code_version", lambda *parts: "upgraded")
    assert (Memo("topic").get("key"), Memo("topic", lasting=True).get("key")) == (None, "value")


def test_the_folder_of_a_killed_run_is_swept_and_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    opening = "import os\nfrom auditor.sandbox.workspace import scratch_folder\nwith scratch_folder():\n    "
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", opening + "os._exit(0)"], env=environment, check=True)
    [left] = tmp_path.iterdir()
    (tmp_path / "auditor-notes").mkdir()
    with scratch_folder() as in_use:
        for folder in tmp_path.iterdir():
            os.utime(folder, (0, 0))
        subprocess.run([sys.executable, "-c", opening + "pass"], env=environment, check=True)
        assert set(tmp_path.iterdir()) == {in_use, tmp_path / "auditor-notes"} - {left}
