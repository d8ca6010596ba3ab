"""A term that an earlier version graded migrates with every mark and decision, and goes on.

Each `VERSION-term.zip` is a term's folder as that version left it, without the pages and the runs' files: a Moodle
download of teams with its worksheet, a Canvas download with a late and a damaged upload, a folder from which one
submission was taken out, and an overrides file. The programs are our own. Never edit or regenerate these files.
"""

import json
import zipfile
from pathlib import Path

import pytest

from auditor import api
from auditor.results import class_folder
from auditor.results.class_folder import ClassFolder
from tests.support.classes import Stopped
from tests.support.released import marks_in
from tests.support.repositories import write_tree

STATE, COPY = Path("graded/_state/class.json"), Path("graded/_state/class.format-1.json")


@pytest.fixture(params=["0.1.0", "0.2.0"])
def term(request, tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).with_name(f"{request.param}-term.zip")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return request.param


def test_every_mark_stays_and_the_old_state_is_kept(term):
    old, marks, table = STATE.read_bytes(), marks_in(Path("graded")), Path("graded/term.csv").read_bytes()
    Path("graded/term.csv").unlink()
    assert api.main(["report", "graded", "--overrides", "overrides.toml"]) == 0
    assert marks_in(Path("graded")) == marks and Path("graded/term.csv").read_bytes() == table
    assert COPY.read_bytes() == old and json.loads(STATE.read_bytes())["format"] == 2
    folder = ClassFolder.open(Path("graded"))
    assert len(folder.decisions.events()) == 1 and "gone" not in folder.members()
    assert folder.standings("bob_12")["HW2"].counts.upload.prefix == "bob_LATE_12"


@pytest.mark.parametrize("writes", [0, 1])
def test_a_migration_that_is_stopped_leaves_the_old_state(term, monkeypatch, writes):
    old, marks, made = STATE.read_bytes(), marks_in(Path("graded")), []
    write = class_folder.write_durably

    def write_or_stop(path, data):
        if len(made) == writes:
            raise Stopped
        made.append(write(path, data))

    with monkeypatch.context() as patch:
        patch.setattr(class_folder, "write_durably", write_or_stop)
        assert api.main(["report", "graded"]) == 130
    assert STATE.read_bytes() == old
    assert api.main(["report", "graded"]) == 0 and marks_in(Path("graded")) == marks


def test_the_moved_term_goes_on_under_its_own_course_and_its_decisions_lapse(term, capsys):
    write_tree(Path(), {"again/ann/negate.py": "print(0 - int(input()))\n"})
    assert api.main(["cohort", "again", "--out", "graded", "--only", "HW3", "--marks-only", "--jobs", "1"]) == 0
    assert str(Path("course/course.toml").resolve()) in capsys.readouterr().out
    marks = marks_in(Path("graded"))
    assert (marks["ann"], marks["bob"], marks["Red_7"], marks["bob_12"]) == (None, None, 80, 90)
    write_tree(Path(), {"overrides.toml": ""})
    assert api.main(["report", "graded", "--overrides", "overrides.toml"]) == 0
    assert marks_in(Path("graded"))["ann"] == 100
