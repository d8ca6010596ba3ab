"""`class-0.1.0.zip` is a folder as that version's `cohort` wrote it: two records, a decision and a failure."""

import shutil
import zipfile
from pathlib import Path

import pytest

from auditor.cli import main
from auditor.replay.manifest import FILES, MANIFEST, Manifest
from auditor.results.class_folder import ClassFolder
from reports.record.model import dump_audit, load_audit
from tests.support.classes import Classroom
from tests.support.word_count import COURSE, RIGHT


@pytest.fixture
def room(tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).with_name("class-0.1.0.zip")) as archive:
        archive.extractall(tmp_path)
    return Classroom(tmp_path, monkeypatch)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_its_marks_decisions_failures_and_files_are_all_kept(room):
    before, totals = contents(room.out), room.totals()
    assert room.export(["kim", "lee", "broken"]) == {"kim": "81.00", "lee": "100.00", "broken": ""}
    assert before.items() <= contents(room.out).items()
    assert room.run("report") == 0
    assert room.totals() == totals and before.keys() <= contents(room.out).keys()
    folder = ClassFolder.open(room.out)
    assert "손상된 zip" in folder.failures()["broken"] and not list(room.out.rglob("*수정본*"))
    [entry] = folder.decisions.in_force()
    assert entry.override.reason == "구두 설명으로 확인했다"
    assert folder.refresh_after([folder.decisions.undo(entry.id, "ta")])[0].after == 74


def test_two_copies_adopt_the_same_decision(room):
    other = ClassFolder.open(shutil.copytree(room.out, room.root / "copy"))
    assert ClassFolder.open(room.out).decisions.events() == other.decisions.events() != []


def test_a_new_download_joins_it_under_the_same_names(room):
    room.write({"in/kim/HW1.py": "pass", "in/broken/HW1.py": "pass"})
    assert room.cohort("in", "--course", str(COURSE), "--budget", "0") == 0
    assert room.totals() == {"broken": "100", "kim": "", "lee": "100"}
    assert load_audit(room.out / "kim").decisions[0].changed and load_audit(room.out / "lee").score == 100


def test_marks_under_different_rubrics_are_not_exported_together(room, capsys):
    audit = load_audit(room.out / "lee")
    other = audit.model_copy(update={"rubric": audit.rubric.model_copy(update={"major": 1})})
    room.write({"out/lee/audit.json": dump_audit(other)})
    assert room.run("feedback", "--out", "back.zip") == 2
    assert "--course" in capsys.readouterr().err
    assert room.run("report", "--course", COURSE) == room.run("feedback", "--out", "back.zip") == 0


def test_a_second_assignment_keeps_the_first_ones_evidence(room, monkeypatch):
    runs = Manifest.model_validate_json((room.out / "kim" / MANIFEST).read_bytes()).code.keys()
    monkeypatch.undo()  # a real audit, for a real bundle
    monkeypatch.chdir(shutil.copytree(COURSE.parent, room.root, dirs_exist_ok=True))
    room.write({"course.toml": COURSE.read_text(encoding="utf-8").replace("HW1", "HW2"), "in/kim/wordcount.py": RIGHT})
    assert room.run("report") == 0
    assert main(["audit", "in/kim", "--out", "out/kim", "--course", "course.toml", "--budget", "0"]) == 0
    assert room.scores("kim") == {"HW1": 81, "HW2": 100}
    code = Manifest.model_validate_json((room.out / "kim" / MANIFEST).read_bytes()).code
    with zipfile.ZipFile(room.out / "kim" / FILES) as archive:
        assert runs < code.keys()
        assert {blob for run in code.values() for blob in run.files.values()} <= set(archive.namelist())
