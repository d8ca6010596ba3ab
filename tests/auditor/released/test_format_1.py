"""What users kept from version 0.1.0 still opens and replays.

That release made everything under `format-1`, from three small programs of our own: `init`, `init --ite4005`,
`cohort`, then `report --overrides`. Only the rendered reports were left out. Never edit or regenerate these files.
"""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from auditor import api
from auditor.course.model import load_course
from auditor.results.class_folder import ClassFolder
from reports.record.model import Override
from tests.support.classes import save_decisions
from tests.support.package_index import PackageIndex
from tests.support.released import leaves, marks_in

KEPT = Path(__file__).with_name("format-1")
MARKS = {"crash": 65, "right": 100, "wrong": 74}


@pytest.fixture
def graded(tmp_path):
    return shutil.copytree(KEPT / "graded", tmp_path / "graded")


@pytest.mark.parametrize("name", MARKS)
def test_a_record_opens_whole(name):
    saved = json.loads((KEPT / "graded" / name / "audit.json").read_text())
    del saved["format"]
    assert leaves(saved).items() <= leaves(api.load(KEPT / "graded" / name)).items()


@pytest.mark.parametrize("name", ["course", "template", "ite4005"])
def test_a_course_file_opens_whole(name):
    path = KEPT / "course" / f"{name}.toml"
    assert leaves(tomllib.loads(path.read_text())).items() <= leaves(load_course(path).model_dump(mode="json")).items()


def test_a_class_keeps_its_marks_and_decisions_when_its_reports_are_written_again(graded):
    assert marks_in(graded) == MARKS
    (graded / "grades.csv").unlink()
    assert api.main(["report", str(graded)]) == 0
    assert marks_in(graded) == MARKS
    assert "대소문자를 가리지 않아야 한다" in (graded / "wrong/report.md").read_text()


def test_an_overrides_file_still_applies(graded, tmp_path):
    changed = tmp_path / "overrides.toml"
    changed.write_text((KEPT / "overrides.toml").read_text().replace("score = 65", "score = 61"))
    assert api.main(["report", str(graded), "--overrides", str(changed)]) == 0
    assert marks_in(graded) == MARKS | {"crash": 61}


def test_a_class_takes_a_new_decision_beside_its_stored_ones(graded):
    adjustment = Override(submission="wrong", assignment="HW1", adjust=6, reason="이의 신청을 받아들였다")
    save_decisions(ClassFolder.open(graded), [adjustment], "ta")
    assert api.main(["report", str(graded)]) == 0
    assert marks_in(graded) == MARKS | {"wrong": 80}


@pytest.mark.parametrize(("name", "evidence"), [("wrong", "HW1"), ("crash", "run-failure")])
def test_a_bundle_replays(graded, tmp_path, monkeypatch, name, evidence):
    PackageIndex(tmp_path / "index", monkeypatch)
    assert api.main(["replay", str(graded / name), evidence]) == 0
