import json
import shutil

import pytest

from auditor.cli import main
from auditor.results.class_folder import ClassFolder
from reports.record.model import load_audit
from tests.support.classes import Classroom

NAMES = ("kim", "lee", "park")
SCORE = 'submission = "kim"; assignment = "A1"; score = 73.8'
APPEAL = 'submission = "kim"; finding = "A1-major"; dismiss = true'


@pytest.fixture
def room(tmp_path, monkeypatch):
    room = Classroom(tmp_path, monkeypatch)
    room.write({"in/kim/A1.py": "major", "in/lee/A1.py": "minor", "in/park/A1.py": "pass"})
    return room


@pytest.fixture
def graded(room, capsys):
    assert room.cohort() == 0
    assert room.totals() == {"kim": "90", "lee": "98", "park": "100"}
    capsys.readouterr()
    return room


def audit(*options, source="in/kim", out="one"):
    return main(["audit", source, "--out", out, "--course", "course.toml", *options])


@pytest.mark.parametrize("name", ["report.md", "results.json"])
def test_an_audit_refuses_to_replace_the_users_own_file(room, capsys, name):
    room.write({f"one/{name}": "mine", f"in/kim/{name}": "mine"})
    assert audit() == 2
    assert name in capsys.readouterr().err
    assert audit(out="in/kim") == 2
    assert (room.root / "one" / name).read_text() == (room.root / "in/kim" / name).read_text() == "mine"


def test_a_class_refuses_to_replace_the_users_own_table_and_leaves_other_files(room):
    room.write({"out/grades.csv": "mine", "out/.draft-x/notes.txt": "mine"})
    assert room.cohort() == 2
    (room.out / "grades.csv").rename(room.out / "mine.csv")
    assert room.cohort() == 0
    assert (room.out / "mine.csv").read_text() == (room.out / ".draft-x/notes.txt").read_text() == "mine"


def test_a_file_of_ours_that_the_ta_edited_is_kept(graded, capsys):
    graded.write({"out/grades.csv": "my notes"})
    assert graded.run("report") == 0
    assert (graded.out / "grades (수정본 1).csv").read_text() == "my notes"
    assert "grades (수정본 1).csv" in capsys.readouterr().out


def test_an_export_replaces_only_an_earlier_export(graded):
    assert graded.export(NAMES) == graded.export(NAMES)
    graded.write({"filled.csv": "mine"})
    usual = ("export.csv", "--column", "점수", "--roster", "links.csv", "--out", "filled.csv")
    assert graded.run("gradebook", *usual) == 2
    assert (graded.root / "filled.csv").read_text() == "mine"
    assert graded.export(NAMES, "--force")["kim"] == "90.00"


def test_marks_that_a_stopped_regrade_did_not_reach_are_not_exported(graded, capsys):
    graded.write({f"in/{name}/A1.py": "major minor" for name in NAMES})
    graded.stop_after = 1
    assert graded.cohort("in", "--only", "A1") == 130
    assert graded.export(NAMES, "--assignment", "A1") == {"kim": "88.00", "lee": "", "park": ""}
    assert "끝나지 않았다" in capsys.readouterr().out
    assert graded.run("report") == 0
    assert graded.totals() == {"kim": "88", "lee": "", "park": ""}
    assert graded.cohort("in", "--only", "A1") == 0
    assert set(graded.export(NAMES).values()) == {"88.00"}


def test_a_submission_that_is_no_longer_listed_stays_and_is_named(graded, capsys):
    shutil.move("in/lee", "lee")
    assert graded.cohort() == 0
    assert "--withdraw): lee" in capsys.readouterr().out
    assert graded.export(NAMES)["lee"] == "98.00"


def test_another_download_does_not_release_the_marks_of_a_stopped_run(graded):
    graded.write({"fix/kim/A1.py": "pass"})
    graded.stop_after = 0
    assert graded.cohort("fix", "--only", "A1") == 130 and graded.cohort("in", "--only", "A1") == 0
    assert graded.totals()["kim"] == ""
    assert graded.cohort("fix", "--only", "A1") == 0
    assert graded.totals()["kim"] == "100"


def test_the_ta_withdraws_and_readmits_a_submission(graded):
    assert graded.run("report", "--withdraw", "lee") == graded.cohort() == 0
    assert "lee" not in graded.totals()
    assert graded.run("report", "--readmit", "nobody") == 2
    assert graded.run("report", "--readmit", "lee") == 0
    assert graded.totals()["lee"] == "98"


def test_one_class_has_one_rubric(graded):
    graded.course("new.toml", rubric="major = 20")
    assert graded.run("report", "--course", "new.toml") == 0
    graded.write({"in/late/A1.py": "major"})
    assert graded.cohort() == 0
    assert graded.totals()["kim"] == graded.totals()["late"] == "80"
    graded.course(rubric="major = 5")
    graded.write({"alone/later/A1.py": "major"})
    assert graded.cohort("alone") == 0
    assert {graded.totals()[name] for name in ("kim", "late", "later")} == {"95"}


def test_marks_from_other_cases_are_held_until_they_are_graded_again(graded):
    graded.write({"answer.txt": "2", "alone/kim/A1.py": "major"})
    assert graded.cohort("alone") == 0
    assert graded.export(NAMES) == {"kim": "90.00", "lee": "", "park": ""}


def test_an_assignment_that_nobody_handed_in_was_not_set_until_somebody_does(graded):
    assert graded.scores("kim") == {"A1": 90, "A2": None}
    graded.write({"in/lee/A2.py": "pass"})
    assert graded.cohort() == 0
    assert graded.totals() == {"kim": "45", "lee": "99", "park": "50"}


def test_a_class_remembers_its_course(graded):
    assert main(["cohort", "in", "--out", "out"]) == 0
    assert graded.totals()["kim"] == "90"


@pytest.mark.parametrize("options", [("--only", "A2"), ()])
def test_another_assignments_download_adds_to_the_class(graded, options):
    graded.write({"second/kim/A2.py": "minor", "second/lee/A2.py": "pass"})
    assert graded.cohort("second", *options) == graded.run("report") == 0
    assert graded.scores("kim") == {"A1": 90, "A2": 98}
    assert {finding.id for finding in load_audit(graded.out / "kim").findings} == {"A1-major", "A2-minor"}
    assert graded.export(NAMES, "--assignment", "A1") == {"kim": "90.00", "lee": "98.00", "park": "100.00"}


def test_one_audit_keeps_the_assignments_that_were_not_asked_for(room):
    room.write({"in/kim/A2.py": "minor"})
    assert audit("--only", "A2") == audit("--only", "A1") == audit("--no-run") == 0
    assert [(a.id, a.score) for a in load_audit(room.root / "one").assignments] == [("A1", 90), ("A2", 98)]


def test_reading_without_running_blanks_no_grade_and_holds_an_outdated_one(graded):
    graded.write({"in/lee/A1.py": "major"})
    assert graded.cohort("in", "--no-run") == 0
    assert graded.totals() == {"kim": "90", "lee": "", "park": "100"}
    assert graded.scores("lee")["A1"] == 98


def test_a_resubmission_graded_alone_changes_one_row(graded):
    graded.write({"alone/kim/A1.py": "pass"})
    assert graded.cohort("alone") == 0
    assert graded.totals() == {"kim": "100", "lee": "98", "park": "100"}
    assert audit("--only", "A1", out="out/kim") == 0
    assert graded.totals() == {"kim": "90", "lee": "98", "park": "100"}


def test_a_new_upload_without_the_program_holds_the_mark(graded):
    (graded.root / "in/kim/A1.py").rename(graded.root / "in/kim/notes.txt")
    assert graded.cohort() == 0
    assert graded.totals()["kim"] == ""
    assert graded.run("decisions", "--choose", "later") == 0
    assert graded.totals()["kim"] == "0"


def test_a_damaged_upload_holds_only_its_own_assignment(graded):
    graded.write({"second/kim.zip": "not a zip", "second/lee/A2.py": "pass"})
    assert graded.cohort("second") == 0
    assert graded.export(NAMES, "--assignment", "A1")["kim"] == "90.00"
    assert graded.export(NAMES, "--assignment", "A2") == {"kim": "", "lee": "100.00", "park": ""}


def test_a_truncated_record_is_mended_and_its_decisions_survive(graded):
    assert graded.cohort("in", *graded.overrides(SCORE)) == 0
    record = graded.out / "kim/audit.json"
    record.write_bytes(record.read_bytes()[:200])
    assert graded.export(NAMES) == {"kim": "", "lee": "98.00", "park": "100.00"}
    assert graded.cohort() == 0
    assert graded.totals()["kim"] == "73.8"


def test_overrides_files_merge_and_removed_decisions_are_listed_and_recoverable(graded, capsys):
    first = graded.overrides(SCORE, name="a.toml")
    second = graded.overrides(SCORE.replace("kim", "lee"), name="b.toml")
    assert graded.run("report", *first, *second) == 0
    assert graded.totals()["kim"] == graded.totals()["lee"] == "73.8"
    capsys.readouterr()
    assert graded.run("report", *graded.overrides(name="a.toml")) == 0
    said = capsys.readouterr().out
    assert "뺀 결정" in said and graded.totals()["kim"] == "90"
    assert graded.run("decisions", "--restore", said.partition("--restore ")[2].split()[0]) == 0
    assert graded.run("report", *first, *second) == 0
    assert graded.totals()["kim"] == "73.8"


def test_a_fixed_score_that_hides_a_later_appeal_holds_the_mark(graded, capsys):
    assert graded.run("report", *graded.overrides(SCORE)) == 0
    assert "반영되지 않는다" not in capsys.readouterr().out
    assert graded.run("report", *graded.overrides(APPEAL, SCORE)) == 0
    assert "반영되지 않는다" in capsys.readouterr().out and graded.totals()["kim"] == ""
    assert graded.run("report", *graded.overrides(APPEAL, SCORE.replace("73.8", "80"))) == 0
    assert "반영되지 않는다" not in capsys.readouterr().out


def test_a_renamed_or_copied_folder_keeps_one_row_with_a_live_link(graded):
    shutil.copytree("out/lee", "out/lee copy")
    shutil.move("out/kim", "out/kim checked")
    assert graded.run("report") == 0
    assert [row["제출물"] for row in graded.table()] == list(NAMES)
    assert all((graded.out / row["보고서"]).is_file() for row in graded.table())
    assert (graded.out / "kim checked/report.html").is_file()


def test_the_same_work_under_another_name_takes_no_decision_along(graded):
    assert graded.cohort("in", *graded.overrides(SCORE)) == 0
    shutil.move("in/kim", "in/choi")
    assert graded.cohort() == 0
    assert graded.totals() == {"choi": "90", "kim": "73.8", "lee": "98", "park": "100"}


def test_everyone_has_a_mark_before_further_evidence_is_gathered(room):
    seen = []
    room.before_audit = lambda: seen.append(room.totals())
    assert room.cohort("in", "--budget", "5") == 0
    assert room.audits == [(name, budget) for budget in (0, 5) for name in NAMES]
    assert seen[0] == dict.fromkeys(NAMES, "")
    assert seen[3] == room.totals() == {"kim": "90", "lee": "98", "park": "100"}
    assert room.cohort("in", "--budget", "5") == 0
    assert len(room.audits) == 6


def test_the_overview_fills_in_as_the_run_goes(room, monkeypatch):
    monkeypatch.setattr("auditor.cohort.grading._OVERVIEW_SECONDS", 0)
    monkeypatch.setattr("auditor.cohort.grading._OVERVIEW_SHARE", float("inf"))
    seen = []
    room.before_audit = lambda: seen.append(sum(map(bool, room.totals().values())))
    assert room.cohort("in", "--only", "A1") == 0
    assert seen == [0, 1, 2]


def test_a_damaged_state_is_named_and_can_be_rebuilt(graded, capsys):
    assert graded.run("report", *graded.overrides(SCORE)) == 0
    graded.write({"out/_state/class.json": "{"})
    assert graded.run("report") == 2
    assert "class.json" in capsys.readouterr().err
    (graded.out / "_state/class.json").unlink()
    assert ClassFolder.open(graded.out).audit("kim").score == 73.8


@pytest.mark.parametrize("upload", [{}, {"upload/hw.zip": "not a zip"}])
def test_gradescope_gets_its_results_when_an_upload_cannot_be_opened(room, upload):
    for name in ("upload", "results"):
        (room.root / name).mkdir()
    room.write(upload)
    audit(source="upload", out="results")
    results = json.loads((room.root / "results/results.json").read_bytes())
    assert results["tests"] and all("score" not in test for test in results["tests"])
    assert audit(out="results") == 0
