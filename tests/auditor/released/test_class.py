"""A class that the last release of version 0.1.0 graded still opens whole, keeps its marks and takes decisions.

That release made everything under `0.1.0-class/graded`, from small programs of our own: `cohort`, `cohort --overrides`,
then `decisions --undo`. Only the rendered pages were left out. Never edit or regenerate these files.
"""

import json
import shutil
from pathlib import Path

import pytest

from auditor import api
from auditor.results.class_folder import ClassFolder
from auditor.results.doubts import saved_scores
from reports.record.model import Override
from tests.support.classes import save_decisions
from tests.support.released import leaves, marks_in

KEPT = Path(__file__).with_name("0.1.0-class")
MARKS = {"appeal": 90.2, "attempt": 86.5, "renamed": 98, "right": 99, "slip": 75.1}


@pytest.fixture
def graded(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(KEPT, tmp_path / "class"))
    return Path("graded")


def ledgers(root):
    return {name: [leaves(a["charges"]) for a in api.load(root / name)["assignments"]] for name in MARKS}


def decide(*entries):
    """Add entries to the overrides file, and grade again. Each is TOML with semicolons for line ends."""
    with Path("overrides.toml").open("a", encoding="utf-8") as file:
        file.writelines(f'\n[[overrides]]\nreason = "확인함"\n{entry.replace("; ", chr(10))}\n' for entry in entries)
    assert api.main(["report", "graded", "--overrides", "overrides.toml"]) == 0


@pytest.mark.parametrize("name", MARKS)
def test_a_record_opens_whole(name):
    saved = json.loads((KEPT / "graded" / name / "audit.json").read_text(encoding="utf-8"))
    assert leaves(saved).items() <= leaves(api.load(KEPT / "graded" / name)).items()


def test_the_state_and_the_history_of_decisions_open_whole(graded):
    folder = ClassFolder.open(graded)
    saved = json.loads((KEPT / "graded/_state/class.json").read_text(encoding="utf-8"))
    assert json.loads((graded / "_state/class.format-1.json").read_bytes()) == saved
    for part in ("terms", "audited_under", "bases"):
        assert leaves(saved[part]).items() <= leaves(folder.state.model_dump(mode="json")[part]).items()
    for name, member in saved["members"].items():
        hand_ins = {id: standing.counts.fingerprint for id, standing in folder.standings(name).items()}
        assert hand_ins == {id: slot["fingerprint"] for id, slot in member["slots"].items()}
    for event in folder.decisions.events():
        saved = json.loads((KEPT / f"graded/_state/decisions/{event.id}.json").read_text(encoding="utf-8"))
        assert leaves(saved).items() <= leaves(event.model_dump(mode="json")).items()
    assert (len(folder.decisions.entries()), len(folder.decisions.in_force())) == (17, 16)


@pytest.mark.parametrize("options", [[], ["--course", "course/course.toml"], ["--overrides", "overrides.toml"]])
def test_every_ledger_line_stays_when_the_class_is_graded_again(graded, capsys, options):
    assert marks_in(graded) == MARKS
    (graded / "grades.csv").unlink()
    assert api.main(["report", "graded", *options]) == 0
    assert marks_in(graded) == MARKS and ledgers(graded) == ledgers(KEPT / "graded")
    assert "→" not in capsys.readouterr().out
    assert "마지막 수까지 돌아야 한다" in (graded / "slip/report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [[], ["--course", "course/course.toml"]])
def test_a_new_decision_is_priced_by_that_releases_defaults(graded, options):
    assert api.main(["report", "graded", *options]) == 0
    decide('submission = "appeal"; finding = "discarded-result-bb1adf"; severity = "major"')
    _, total = api.load(graded / "appeal")["assignments"]
    assert [charge["points"] for charge in total["charges"] if charge["kind"] == "charged"] == [8]
    assert marks_in(graded) == MARKS | {"appeal": 87.8}


def test_a_stored_decision_can_be_undone_and_an_undone_one_restored(graded):
    folder = ClassFolder.open(graded)
    [undone] = [entry for entry in folder.decisions.entries() if entry.undone_by]
    [bonus] = [entry for entry in folder.decisions.in_force() if entry.override.bonus]
    assert [change.after for change in folder.refresh_after([folder.decisions.restore(undone.id, "ta")])] == [13]
    assert [change.after for change in folder.refresh_after([folder.decisions.undo(bonus.id, "ta")])] == [10]
    dismissal = Override(submission="slip", finding="wrong-result-4ecd80", dismiss=True, reason="확인함")
    save_decisions(folder, [dismissal], "ta")
    assert dismissal in [decision.override for decision in folder.record("slip").decisions if not decision.unmatched]


def test_one_more_upload_holds_the_older_marks_of_its_assignment_until_they_are_regraded(graded, capsys):
    shutil.copytree("submissions/slip", "late/newcomer")
    shutil.copytree("submissions/slip", "again/slip")
    options = ["--out", "graded", "--course", "course/course.toml", "--only", "HW1", "--marks-only", "--jobs", "1"]
    before = saved_scores(ClassFolder.open(graded))
    assert api.main(["cohort", "late", *options]) == 0
    said, folder = capsys.readouterr().out, ClassFolder.open(graded)
    assert "auditor cohort --only HW1" in said and "채점 기준이 달라져서" not in said
    assert folder.audit("newcomer").score == 66.67
    for name in MARKS:
        assert [result.score for result in folder.audit(name).assignments] == [None, before[name, "HW2"]]
    assert api.main(["cohort", "again", *options]) == 0
    assert "slip HW1: 84점 → 66.67점" in capsys.readouterr().out
    assert [result.score for result in folder.audit("slip").assignments] == [66.67, before["slip", "HW2"]]
    (graded / "_state/class.json").unlink()
    assert ClassFolder.open(graded).audit("appeal").assignments[0].score is None
