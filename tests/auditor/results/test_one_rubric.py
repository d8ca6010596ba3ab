"""An assignment of a class is under one rubric, and a regrade says which marks it moved."""

import json

import pytest

from auditor.cli import main
from auditor.results.class_folder import ClassFolder
from tests.support.classes import Classroom


@pytest.fixture
def room(tmp_path, monkeypatch):
    room = Classroom(tmp_path, monkeypatch)
    room.write({"in/kim/A1.py": "major", "in/lee/A1.py": "major"})
    return room


def rubric_in(room, name):
    return ClassFolder(room.out).state.terms.assignments[name].rubric


@pytest.mark.parametrize(
    "command", [["cohort", "in", "--out", "out"], ["audit", "in/kim", "--out", "out/kim"], ["report", "out"]]
)
def test_every_regrade_lists_the_marks_that_changed(room, capsys, command):
    assert room.cohort() == 0
    assert "→" not in capsys.readouterr().out
    room.course(rubric="major = 20")
    assert main([*command, "--course", "course.toml"]) == 0
    changes = [line for line in capsys.readouterr().out.splitlines() if "→" in line]
    assert sorted(changes) == ["kim A1: 90점 → 80점", "lee A1: 90점 → 80점"]


def test_an_assignments_own_rubric_is_saved_whole_and_holds_no_mark(room, capsys):
    assert room.cohort() == 0
    room.course(A1="rubric = { wrong_cap = 60, cap_slips = false }")
    room.write({"late/park/A1.py": "major"})
    assert room.cohort("late") == 0
    assert (rubric_in(room, "A1").wrong_cap, rubric_in(room, "A1").cap_slips) == (60, False)
    assert rubric_in(room, "A2").wrong_cap != 60 and "보류" not in capsys.readouterr().out


def test_a_rubric_that_an_older_release_took_from_report_stays_for_new_audits(room):
    room.course("strict.toml", rubric="major = 20")
    assert room.cohort() == room.run("report", "--course", "strict.toml") == 0
    state = json.loads((room.out / "_state/class.json").read_text(encoding="utf-8"))
    for terms in (*state["terms"]["assignments"].values(), *state["audited_under"]["assignments"].values()):
        del terms["rubric"]
    room.write({"out/_state/class.json": json.dumps(state), "late/park/A1.py": "major"})
    assert room.cohort("late") == 0
    assert set(room.totals().values()) == {"80"} and rubric_in(room, "A1").major == 20
