"""A late penalty rests on a known time, or the mark is held. These tests use the command line alone."""

import re

import pytest

from auditor.cli import main
from tests.support.classes import Classroom
from tests.support.downloads import DUE, LATE, NEXT_DAY, commit, marks, moodle, worksheet
from tests.support.repositories import zipped


@pytest.fixture
def room(tmp_path, monkeypatch):
    return Classroom(tmp_path, monkeypatch)


@pytest.fixture
def dated(room):
    """The course has a deadline for A1, and the audits list the commits of each program."""
    room.course(top=LATE, A1=DUE)
    plain = room._audit

    def with_commits(session):
        outcome, history = plain(session), session.opened.history
        for result in outcome.audit.assignments:
            result.commits.extend(commit.id for commit in history.touching([f"{result.id}.py"]))
        outcome.audit.commits.update(history.commits)
        return outcome

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("auditor.results.delivery.audit_session", with_commits)
        yield room


def test_a_resubmission_audited_alone_has_its_own_time_and_the_classs_course(room):
    room.course(top=LATE, A1=DUE)
    assert moodle(room, "A1", {"ann_1": "major"}, *worksheet(room, {"ann": ""})) == 0
    room.write({"mail/ann_1/A1.py": "pass"})
    assert main(["audit", "mail/ann_1", "--out", "out/ann_1", "--only", "A1"]) == 0
    assert marks(room) == {"ann_1": ""}
    assert room.run("report", "--submitted", "2026-04-23T10:00+09:00") == 0
    assert marks(room) == {"ann_1": "70"}


def test_an_amended_commit_proposes_a_penalty(dated):
    commit(dated, "major", "2026-04-19")
    commit(dated, "pass", "2026-04-19", "2026-05-09", "--amend")
    assert dated.cohort("in", "--only", "A1") == 0
    assert marks(dated) == {"kim": ""} and "19일 늦었다" in (dated.out / "kim/report.md").read_text("utf-8")


def test_the_last_commit_in_time_is_offered_beside_a_late_one(dated, capsys):
    commit(dated, "minor", "2026-04-19")
    commit(dated, "minor # a comment", "2026-05-09")
    commit(dated, "major", "2026-04-19", path="in/lee/A1.py")
    assert dated.cohort("in", "--only", "A1") == 0
    assert marks(dated) == {"kim": "", "lee": "90"}
    offer = re.search(r"\[(\w+)\].*기한 안의 마지막 커밋 \w+, 98점", capsys.readouterr().out)
    assert dated.run("decisions", "--choose", offer[1]) == dated.cohort("in", "--only", "A1") == 0
    assert marks(dated) == {"kim": "98", "lee": "90"}


def test_a_commit_that_was_not_there_after_the_deadline_is_not_in_time_by_its_date(dated):
    commit(dated, "major", "2026-04-18")
    assert dated.cohort("in", "--only", "A1") == 0
    commit(dated, "pass", "2026-04-19")
    assert dated.cohort("in", "--only", "A1") == 0
    assert marks(dated) == {"kim": ""}


def test_a_submission_without_history_does_not_escape_the_deadline_for_commits(room):
    room.write({"in/kim/A1.py": "pass"})
    assert room.cohort("in", "--before", "2026-04-20T23:59+09:00") == 0
    assert marks(room) == {"kim": ""}
    assert room.run("decisions", "--choose", "later") == 0
    assert marks(room) == {"kim": "100"}


def test_one_time_for_all_goes_only_to_those_who_have_none(dated):
    commit(dated, "pass", "2026-04-19")
    dated.write({"in/lee/A1.py": "pass"})
    assert dated.cohort() == dated.run("report", "--submitted", "2026-04-22T10:00") == 0
    assert marks(dated) == {"kim": "100", "lee": "80"}


def test_one_time_is_refused_for_assignments_with_different_deadlines(room):
    room.course(top=LATE, A1=DUE, A2=DUE.replace("04-20", "05-20"))
    room.write({"in/kim/A1.py": "pass", "in/kim/A2.py": "pass"})
    assert (room.cohort(), room.run("report", "--submitted", "2026-05-19T10:00")) == (0, 2)


def test_canvas_may_take_its_late_mark_back(room):
    room.course(top=LATE, A1=DUE)
    for name in ("lee_LATE_12_901_A1.py", "lee_12_901_A1.py"):
        zipped(room.root / "submissions.zip", {"kim_11_900_A1.py": "pass", name: "pass"})
        assert room.cohort("submissions.zip") == 0
    assert marks(room)["lee_12"] == "100"


def test_canvass_late_mark_is_held_until_a_table_gives_the_times(room):
    room.course(top=LATE, A1=DUE)
    files = {"kim_11_900_A1.py": "pass", "lee_LATE_12_901_A1.py": "pass", "park_LATE_13_902_A1.py": "pass"}
    zipped(room.root / "submissions.zip", files)
    extension = room.overrides('submission = "park_13"; assignment = "A1"; due = 2026-04-21T23:59:00+09:00')
    assert room.cohort("submissions.zip", "--only", "A1", *extension) == 0
    assert marks(room) == {"kim_11": "100", "lee_12": "", "park_13": ""}
    room.write({"times.csv": "user_id,submitted_at\n12,2026-04-22T15:00:00Z\npark_13,2026-04-22 09:00\n"})
    assert room.run("report", "--times", "times.csv") == 0
    assert marks(room) == {"kim_11": "100", "lee_12": "70", "park_13": "90"}
    assert len(list((room.out / "_state/decisions").iterdir())) == 2
    zipped(room.root / "submissions.zip", {"lee_LATE_12_950_A1.py": "minor"})
    assert room.cohort("submissions.zip", "--only", "A1", "--times", "times.csv") == 0
    assert marks(room)["lee_12"] == ""


def test_a_students_own_due_date_is_read(room):
    room.course(top=LATE, A1=DUE)
    own = worksheet(room, {"ann": ""}, NEXT_DAY, column=("Due date", "Friday, 24 April 2026, 11:59 PM"))
    assert moodle(room, "A1", {"ann_1": "pass"}, *own) == 0
    assert marks(room) == {"ann_1": "100"}


def test_a_draft_is_noted(room, capsys):
    assert moodle(room, "A1", {"ann_1": "pass"}, *worksheet(room, {"ann": ""}, status="Draft (not submitted) - ")) == 0
    assert "초안" in capsys.readouterr().out and "초안" in (room.out / "ann_1/report.md").read_text("utf-8")


def test_an_extension_in_unknown_words_is_refused_by_name(room, capsys):
    status = "Submitted for grading - Extra time until Friday, 24 April 2026, 11:59 PM"
    assert moodle(room, "A1", {"ann_1": "pass"}, *worksheet(room, {"ann": ""}, status=status)) == 2
    assert re.search("w.csv:2.*extra time until", capsys.readouterr().err)


def test_a_day_on_which_the_clocks_change_is_one_day(room):
    room.course(top=f'{LATE}\ntimezone = "America/New_York"', A1="due = 2026-10-31T20:00:00-04:00")
    programs = {"ann_1": "pass"}
    assert moodle(room, "A1", programs, *worksheet(room, {"ann": ""}, "Sunday, 1 November 2026, 7:30 PM")) == 0
    assert marks(room) == {"ann_1": "90"}
    stated = room.overrides('submission = "ann_1"; assignment = "A1"; submitted = 2026-11-01T20:01:00-05:00')
    assert room.run("report", *stated) == 0
    assert marks(room) == {"ann_1": "80"}


def test_a_download_with_another_days_worksheet_is_held(room):
    for text in ("major", "pass"):
        assert moodle(room, "A1", {"ann_1": text}, *worksheet(room, {"ann": ""})) == 0
    assert marks(room) == {"ann_1": ""}
    assert moodle(room, "A1", {"ann_1": "pass"}, *worksheet(room, {"ann": ""}, NEXT_DAY)) == 0
    assert marks(room) == {"ann_1": "100"}


def test_the_class_keeps_its_deadline_for_commits(room):
    commit(room, "major", "2026-04-19")
    commit(room, "pass", "2026-05-06")
    assert room.cohort("in", "--before", "2026-04-20T23:59+09:00") == room.cohort() == 0
    assert marks(room) == {"kim": "90"}
    commit(room, "minor", "2026-05-07", path="in/kim/A2.py")
    assert room.cohort("in", "--only", "A2") == 0
    assert room.totals() == {"kim": "94"} and room.cohort() == 2
    assert room.cohort("in", "--only", "A1", "--forget") == 0
    assert marks(room) == {"kim": "100"}


def test_a_changed_file_without_its_worksheet_has_no_time_and_is_held(room):
    room.course(top=LATE, A1=DUE)
    late = worksheet(room, {"ann": "", "bob": ""}, NEXT_DAY)
    assert moodle(room, "A1", {"ann_1": "major", "bob_2": "major"}, *late) == 0
    assert moodle(room, "A1", {"ann_1": "pass", "bob_2": "major"}) == 0
    assert marks(room) == {"ann_1": "", "bob_2": "80"}


def test_work_that_the_class_had_before_the_deadline_needs_no_time(room):
    room.course(top=LATE, A1="due = 2999-01-01T00:00:00+09:00")
    room.write({"in/kim/A1.py": "major"})
    assert room.cohort() == 0
    assert marks(room) == {"kim": "90"}


def test_one_who_submitted_by_the_worksheet_and_is_in_no_download_is_held_and_not_absent(room):
    room.write({"roster.csv": "학번,이름\n1001,ann\n1002,bob\n1003,cho\n"})
    options = [*worksheet(room, {"ann": "", "bob": ""}), "--roster", "roster.csv"]
    assert moodle(room, "A1", {"ann_1": "pass"}, *options) == 0
    assert [row["A1 점수"] for row in room.table("out/term.csv")] == ["100", "", "0"]
    assert moodle(room, "A1", {"bob_2": "major"}, *options) == 0
    assert [row["A1 점수"] for row in room.table("out/term.csv")] == ["100", "90", "0"]
