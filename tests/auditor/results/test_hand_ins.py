"""A mark belongs to a hand-in, and leaves the class only if its people, its time and its decisions are certain.

These tests use the command line alone, so that they can be run against an earlier release.
"""

import re
import shutil
import zipfile

import pytest

from auditor.cli import main
from tests.support.classes import Classroom
from tests.support.downloads import NEXT_DAY, commit, filled, marks, moodle, worksheet
from tests.support.repositories import zipped

ROSTER = "학번,이름,이메일\n101,ann,ann@x.invalid\n102,bob,bob@x.invalid\n"
DISMISS = 'submission = "kim"; finding = "A1-major"; dismiss = true'
SCORE = 'submission = "kim"; assignment = "A1"; score = {}'


@pytest.fixture
def room(tmp_path, monkeypatch):
    return Classroom(tmp_path, monkeypatch)


@pytest.mark.parametrize("roster", [["--roster", "roster.csv"], []])
def test_students_who_swap_teams_keep_their_earlier_marks(room, roster):
    room.write({"roster.csv": ROSTER})
    first = worksheet(room, {"ann": "Red", "bob": "Blue"})
    assert moodle(room, "A1", {"Red_7": "major", "Blue_8": "pass"}, *first, *roster) == 0
    swapped = worksheet(room, {"ann": "Blue", "bob": "Red"})
    assert moodle(room, "A2", {"Red_7": "pass", "Blue_8": "minor"}, *swapped) == 0
    assert filled(room, "--assignment", "A1") == ["90.00", "100.00"]
    assert filled(room) == (["94.00", "100.00"] if roster else ["", ""])
    if roster:
        assert [(row["A1 점수"], row["A2 점수"]) for row in room.table("out/term.csv")] == [
            ("90", "98"),
            ("100", "100"),
        ]


def test_a_roster_that_comes_with_a_later_download_moves_no_earlier_mark(room):
    room.write({"one/red/A1.py": "major", "one/blue/A1.py": "pass", "two/red/A2.py": "pass", "two/blue/A2.py": "minor"})
    for download, id, teams in [("one", "A1", "red blue"), ("two", "A2", "blue red"), ("one", "A1", "blue red")]:
        room.write({"roster.csv": "학번,submission\n101,{}\n102,{}\n".format(*teams.split())})
        assert room.cohort(download, "--only", id, "--roster", "roster.csv") == 0
    assert [(row["A1 점수"], row["A2 점수"]) for row in room.table("out/term.csv")] == [("90", "98"), ("100", "100")]


def test_a_student_whose_team_resubmitted_without_them_gets_no_zero(room):
    room.write({"roster.csv": ROSTER})
    both = worksheet(room, {"ann": "Red", "bob": "Red"})
    assert moodle(room, "A1", {"Red_7": "major"}, *both, "--roster", "roster.csv") == 0
    assert moodle(room, "A1", {"Red_7": "pass"}, *worksheet(room, {"ann": "Red", "bob": "Blue"}, NEXT_DAY)) == 0
    assert [row["A1 점수"] for row in room.table("out/term.csv")] == ["100", ""]


def test_team_names_are_compared_whole(room):
    groups = worksheet(room, {"ann": "Team 1-1", "bob": "Team 11"})
    assert moodle(room, "A1", {"Team 1-1_7": "major", "Team 11_8": "pass"}, *groups) == 0
    assert filled(room, "--assignment", "A1") == ["90.00", "100.00"]


@pytest.mark.parametrize(("sender", "absent"), [("kimann", "0"), ("redteam", "")])
def test_the_other_members_of_a_canvas_group_get_no_zero(room, sender, absent):
    room.write({"roster.csv": "Student,ID,SIS User ID,Section\nAnn Kim,11,101,1\nBob Lee,12,102,1\n"})
    zipped(room.root / "submissions.zip", {f"{sender}_11_900_A1.py": "pass"})
    assert room.cohort("submissions.zip", "--roster", "roster.csv") == 0
    assert [row["A1 점수"] for row in room.table("out/term.csv")] == ["100", absent]


def test_under_blind_marking_a_status_is_not_taken_for_a_name(room):
    rows = [f"Participant {n},Submitted,Red,,100.00,2026-04-20 10:00\n" for n in (1, 2)]
    room.write({"w.csv": "Identifier,Status,Group,Grade,Maximum Grade,Last modified (submission)\n" + "".join(rows)})
    assert moodle(room, "A1", {"Red_7": "major"}, "--worksheet", "w.csv") == 0
    assert filled(room, "--assignment", "A1") == ["90.00", "90.00"]


def test_a_dismissal_lapses_with_its_hand_in_and_holds_the_mark(room, capsys):
    room.write({"in/kim/A1.py": "major"})
    assert room.cohort() == room.run("report", *room.overrides(DISMISS)) == 0
    room.write({"in/kim/A1.py": "major in another way"})
    assert room.cohort("in", "--overrides", "o.toml") == 0
    assert room.export(["kim"]) == {"kim": ""} and "--keep" in capsys.readouterr().out
    shutil.copytree("out", "other")
    assert room.run("decisions", "--keep", "lapsed") == 0
    assert room.export(["kim"]) == {"kim": "100.00"}
    room.write({"o.toml": ""})
    assert main(["report", "other", "--overrides", "o.toml"]) == 0
    assert room.table("other/grades.csv")[0]["총점"] == "90"


def test_a_dismissal_that_comes_with_a_resubmission_is_about_the_report_that_the_ta_read(room):
    room.write({"in/kim/A1.py": "major"})
    assert room.cohort() == 0
    room.write({"in/kim/A1.py": "major in another way"})
    assert room.cohort("in", *room.overrides(DISMISS)) == 0
    assert marks(room) == {"kim": ""}


@pytest.mark.parametrize(
    ("files", "options", "later"),
    [({"two/kim/A1.py": "pass"}, [], "100"), ({}, ["--only", "A1"], "0")],
)
@pytest.mark.parametrize("choice", ["earlier", "later"])
def test_another_assignments_download_holds_the_earlier_mark_and_keeps_it(room, files, options, later, choice):
    room.write({"in/kim/A1.py": "major", "two/kim/A2.py": "pass"} | files)
    assert room.cohort("in", "--only", "A1") == room.cohort("two", *options) == 0
    assert room.export(["kim"], "--assignment", "A1") == {"kim": ""} and room.scores("kim")["A1"] == 90
    assert room.run("decisions", "--choose", choice) == room.cohort("two", *options) == 0
    assert marks(room) == {"kim": "90" if choice == "earlier" else later}


def test_an_unchanged_program_beside_the_next_assignment_is_no_new_hand_in(room):
    room.write({"in/kim/A1.py": "major"})
    assert room.cohort() == room.run("report", *room.overrides(DISMISS)) == 0
    room.write({"in/kim/A2.py": "minor", "in/kim/README.md": "two"})
    assert room.cohort() == room.cohort() == 0
    audits = len(room.audits)
    assert room.cohort() == 0 and len(room.audits) == audits
    assert room.cohort("in", "--only", "A1") == 0
    assert room.export(["kim"]) == {"kim": "99.00"}


def test_a_program_in_moodles_next_assignment_is_left_aside(room):
    room.write({"roster.csv": ROSTER})
    assert moodle(room, "A1", {"ann_1": "major"}, "--roster", "roster.csv") == 0
    zipped(room.root / "two.zip", {f"ann_5_assignsubmission_file/{id}.py": "pass" for id in ("A1", "A2")})
    assert room.cohort("two.zip") == 0
    assert room.table("out/term.csv")[0]["총점"] == "95"


def test_a_file_replaces_only_what_it_said_itself(room):
    room.write({"in/kim/A1.py": "pass", "in/lee/A1.py": "pass"})
    assert room.cohort("in", *room.overrides(SCORE.format(70), name="one/o.toml")) == 0
    assert room.run("report", *room.overrides(SCORE.format(80).replace("kim", "lee"), name="two/o.toml")) == 0
    assert marks(room) == {"kim": "70", "lee": "80"}
    assert room.run("report", *room.overrides(name="one/o.toml")) == 0
    assert marks(room) == {"kim": "100", "lee": "80"}


def test_a_correction_does_not_hide_a_conflict_with_a_decision_that_its_author_never_saw(room, monkeypatch, capsys):
    room.write({"in/kim/A1.py": "pass"})
    assert room.cohort() == 0
    shutil.copytree("out", "copy")
    for author, folder, score in [("a", "out", 5), ("b", "copy", 18), ("a", "out", 6)]:
        monkeypatch.setenv("AUDITOR_AUTHOR", author)
        room.write({"o.toml": "[[overrides]]\nreason = '확인함'\n" + SCORE.format(score).replace("; ", "\n")})
        assert main(["report", folder, "--overrides", "o.toml"]) == 0
    assert room.run("decisions", "--merge", "copy") == room.run("report", "--overrides", "o.toml") == 0
    assert marks(room) == {"kim": ""}
    theirs = re.search(r"먼저: \[([\w.]+)\].*18점", capsys.readouterr().out)
    assert room.run("decisions", "--keep", theirs[1]) == 0
    assert marks(room) == {"kim": "18"}


def test_a_conflict_is_found_among_decisions_that_an_earlier_release_saved(room):
    room.write({"in/kim/A1.py": "pass"})
    assert room.cohort() == 0
    for number, (author, score) in enumerate([("a", 5), ("b", 18), ("a", 6)]):
        said = f'{{"override": {{"submission": "kim", "assignment": "A1", "score": {score}, "reason": "r"}}}}'
        event = (
            f'{{"id": "a{number}", "at": "2026-05-0{number + 1}T00:00:00Z", "author": "{author}", "added": [{said}]}}'
        )
        room.write({f"out/_state/decisions/a{number}.json": event})
    assert room.export(["kim"]) == {"kim": ""}


def test_github_classroom_works_as_it_comes(room):
    roster = "identifier,github_username,github_id,name\n101,kim,1,Kim\n102,su-kim,2,Su\n103,Lee,3,Lee\n"
    room.write({"classroom_roster.csv": roster})
    for lab, id, texts in [("lab1", "A1", ["major", "minor", "pass"]), ("lab-2", "A2", ["pass", "major"])]:
        for user, text in zip(["kim", "su-kim", "Lee"], texts, strict=False):
            commit(room, text, "2026-04-19", path=f"{lab}-submissions/{lab}-{user}/{id}.py")
        assert room.cohort(f"{lab}-submissions", "--roster", "classroom_roster.csv") == 0
    totals = {row["학번"]: row["총점"] for row in room.table("out/term.csv")}
    assert totals == {"101": "95", "102": "94", "103": "50"}
    assert room.totals()["lab-2-kim"] == "100"


def test_an_old_download_does_not_replace_a_later_fix(room, capsys):
    room.write({"in/kim/A1.py": "major", "in/lee/A1.py": "minor", "fix/kim/A1.py": "pass"})
    assert room.cohort() == room.cohort("fix") == room.cohort() == 0
    assert marks(room) == {"kim": "100", "lee": "98"} and "그대로 둔 제출물: kim A1" in capsys.readouterr().out


def test_canvass_downloads_may_come_in_any_order(room):
    for files in ({"kim_11_950_A1.py": "pass"}, {"kim_11_900_A1.py": "major"}):
        zipped(room.root / "submissions.zip", files | {"lee_12_901_A1.py": "pass"})
        assert room.cohort("submissions.zip") == 0
    assert marks(room)["kim_11"] == "100"


def test_a_folder_that_is_used_again_withdraws_nobody(room):
    room.write({"resub/kim/A1.py": "minor"})
    assert room.cohort("resub") == 0
    shutil.rmtree("resub")
    room.write({"resub/lee/A1.py": "pass"})
    assert room.cohort("resub") == 0
    assert marks(room) == {"kim": "98", "lee": "100"}


def test_a_member_whose_folder_was_deleted_is_held_and_gets_no_zero(room):
    room.write({"in/ann/A1.py": "major", "in/bob/A1.py": "pass", "roster.csv": ROSTER})
    assert room.cohort("in", "--roster", "roster.csv") == 0
    shutil.rmtree("out/ann")
    assert room.run("report") == 0
    assert [row["총점"] for row in room.table("out/term.csv")] == ["", "100"]


def test_earlier_content_that_returns_to_the_same_folder_is_held(room):
    for text in ("major", "pass", "major"):
        room.write({"in/kim/A1.py": text})
        assert room.cohort() == 0
    assert marks(room) == {"kim": ""}
    assert room.run("decisions", "--choose", "later") == 0
    assert marks(room) == {"kim": "90"}


def test_a_fixed_score_does_not_release_a_mark_whose_hand_in_is_in_doubt(room):
    room.write({"in/kim/A1.py": "major", "fix/kim.zip": "not a zip"})
    assert room.cohort("in", *room.overrides(SCORE.format(70))) == room.cohort("fix") == 0
    assert room.export(["kim"]) == {"kim": ""}


def test_the_class_keeps_its_seed(room):
    room.write({"in/kim/A1.py": "major", "late/lee/A1.py": "pass"})
    assert room.cohort("in", "--seed", "ours") == room.cohort("late") == 0
    assert marks(room) == {"kim": "90", "lee": "100"}


@pytest.mark.parametrize("transfer", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_term_uses_its_own_course(room, transfer):
    room.course("term/course.toml")
    room.write({"term/in/kim/A1.py": "major", "term/answer.txt": "1"})
    assert main(["cohort", "term/in", "--out", "term/out", "--course", "term/course.toml"]) == 0
    transfer("term", "next")
    room.course("next/course.toml", rubric="major = 20")
    assert main(["cohort", "next/in", "--out", "next/out"]) == 0
    assert room.table("next/out/grades.csv")[0]["총점"] == "80"


def test_a_class_draws_a_secret_seed_and_keeps_it(room, monkeypatch):
    seeds, plain = [], room._audit
    monkeypatch.setattr(
        "auditor.results.delivery.audit_session", lambda s: seeds.append(s.request.course.seed) or plain(s)
    )
    room.write({"in/kim/A1.py": "major", "late/lee/A1.py": "pass"})
    assert room.cohort() == room.cohort("late") == room.run("feedback", "--out", "back.zip") == 0
    assert main(["cohort", "in", "--out", "other", "--course", "course.toml"]) == 0
    assert seeds[0] == seeds[1] != seeds[2] and len(seeds[0]) >= 32
    given = [path.read_bytes() for path in room.out.rglob("*") if path.is_file() and "_state" not in path.parts]
    with zipfile.ZipFile("back.zip") as archive:
        given += map(archive.read, archive.namelist())
    assert not any(seeds[0].encode() in content for content in given)


def test_one_submission_past_a_limit_stops_no_other_in_its_download(room):
    files = {"ann_1_assignsubmission_file/A1.py": "pass", "bob_2_assignsubmission_file/A1.py": "pass"}
    zipped(room.root / "moodle.zip", files | {f"bob_2_assignsubmission_file/{'a/' * 45}x.txt": ""})
    assert room.cohort("moodle.zip") == 0
    assert room.totals() == {"ann_1": "100", "bob_2": ""} and "한도" in (room.out / "index.html").read_text("utf-8")
