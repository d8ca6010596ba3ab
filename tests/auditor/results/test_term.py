"""A term on Moodle and on Canvas, from the downloads to the term's table and the feedback."""

import io
import zipfile

import openpyxl
import pytest

from reference_impls.common.errors import InputError
from reports.gradebook.class_list import read_roster
from reports.gradebook.worksheet import read_worksheet
from tests.support.classes import Classroom
from tests.support.repositories import zipped

ROSTER = "학번,이름,이메일\n00101,김하나,a@x.invalid\n00102,김하나,b@x.invalid\n00103,=이두리,c@x.invalid\n"
HEADER = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission),Feedback comments\n"
ON_TIME, LATE = "Monday, 20 April 2026, 11:59 PM", "Tuesday, 21 April 2026, 12:05 AM"
DUE = "due = 2026-04-20T23:59:00+09:00"


def worksheet(*rows):
    return HEADER + "".join(f'Participant {n},김하나,{who}@x.invalid,{s},,10.00,"{at}",\n' for n, who, s, at in rows)


@pytest.fixture
def room(tmp_path, monkeypatch):
    room = Classroom(tmp_path, monkeypatch)
    room.course(top="[late]\nper_day = 10", A1=DUE, A2="weight = 3")
    room.write({"roster.csv": ROSTER})
    return room


def moodle(room, id, programs, *options):
    files = {f"김하나_{number}_assignsubmission_file/{id}.py": text for number, text in programs.items()}
    zipped(room.root / "download.zip", files)
    assert room.cohort("download.zip", *options) == 0


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def term(room):
    return [[row[name] for name in ("학번", "A1 점수", "A2 점수", "총점")] for row in room.table("out/term.csv")]


def test_a_term_on_moodle_where_namesakes_have_new_numbers_in_each_assignment(room, capsys):
    first, second = [(1, "a", "", ON_TIME), (2, "b", "", LATE)], [(8, "b", "", LATE), (9, "a", "", LATE)]
    room.write({"w1.csv": worksheet(*first), "w2.csv": worksheet(*second)})
    moodle(room, "A1", {1: "major", 2: "pass"}, "--worksheet", "w1.csv", "--roster", "roster.csv")
    moodle(room, "A2", {8: "minor", 9: "major"})
    assert term(room)[0] == ["00101", "90", "", ""]  # nothing tells the namesakes apart yet, so nobody gets a 0
    moodle(room, "A2", {9: "pass"}, "--worksheet", "w2.csv")
    moodle(room, "A2", {8: "minor"}, "--worksheet", "w2.csv")
    assert term(room) == [["00101", "90", "100", "97.5"], ["00102", "90", "98", "96"], ["00103", "0", "0", "0"]]
    book = openpyxl.load_workbook(room.out / "term.xlsx")
    assert [(cell.value, cell.data_type) for cell in book["성적"][4][:2]] == [("00103", "s"), ("=이두리", "s")]
    assert list(book["통계"].values)[2] == ("평균", 60, 66, 64.5)
    assert room.table("out/term.csv")[2]["이름"] == "'=이두리"

    room.write({"totals.csv": "학번,총점\n00101,\n00102,\n"})
    assert room.run("gradebook", "totals.csv", "--column", "총점", "--out", "all.csv", "--points", "100") == 0
    assert [row["총점"] for row in room.table("all.csv")] == ["97.50", "96.00"]
    assert room.run("gradebook", "w1.csv", "--column", "Grade", "--assignment", "A1", "--out", "filled.csv") == 0
    assert room.run("feedback", "--out", "back.zip") == 2
    assert room.run("feedback", "--out", "back.zip", "--assignment", "A1", "--worksheet", "filled.csv") == 0
    files = unzipped((room.root / "back.zip").read_bytes())
    assert list(files) == [f"김하나_{number}_assignsubmission_file_/feedback-A1.html" for number in (1, 2)]
    assert "김하나_2" not in next(iter(files.values())).decode()
    rows = room.table("back.csv")
    assert [(row["Grade"], "1일 늦었다" in row["Feedback comments"]) for row in rows] == [
        ("9.00", False),
        ("9.00", True),
    ]


def test_a_term_on_canvas(room, capsys):
    room.course(top="[late]\nper_day = 10\nmost = 10", A1=DUE, A2="weight = 3")  # this policy needs no time
    inner = zipped(room.root / "inner.zip", {"A1.py": "major"}).read_bytes()
    first = {"kim_11_900_report.pdf": "", "kim_11_901_hw.zip": inner, "lee_LATE_12_902_A1.py": "pass"}
    for download in (first, {"kim_11_950_A2.py": "minor", "park_13_951_A2.py": "pass"}):
        zipped(room.root / "submissions.zip", download)
        assert room.cohort("submissions.zip") == 0
    assert room.scores("kim_11") == {"A1": 90, "A2": 98} and room.scores("lee_12")["A1"] == 90
    room.write({"canvas.csv": "Student,ID,Section,Total\nKim,11,1,\nLee,12,1,\nPark,13,1,\n"})
    assert room.run("gradebook", "canvas.csv", "--column", "Total", "--out", "all.csv", "--points", "100") == 0
    assert [row["Total"] for row in room.table("all.csv")] == ["96.00", "", ""]

    assert room.run("feedback", "--out", "back.zip", "--assignment", "A1") == 0
    files = unzipped((room.root / "back.zip").read_bytes())
    assert list(files) == ["kim_11_901_feedback.zip", "lee_LATE_12_902_feedback.py"]
    report = unzipped(files["kim_11_901_feedback.zip"])["report.html"].decode()
    assert "A1-major" in report and "A2-minor" not in report and "lee" not in report.replace("sleep", "")
    assert "LMS가 지각으로" in files["lee_LATE_12_902_feedback.py"].decode()


def test_no_feedback_goes_out_on_a_held_mark(room, capsys):
    room.course(A1='manual = [{ id = "report", title = "보고서", points = 20 }]')
    room.write({"in/kim/A1.py": "major", "in/lee/A1.py": "pass"})
    assert (
        room.cohort("in", *room.overrides('submission = "kim"; assignment = "A1"; item = "report"; points = 15')) == 0
    )
    assert room.totals() == {"kim": "87", "lee": ""}
    assert room.run("feedback", "--out", "back.zip") == 0
    assert list(unzipped((room.root / "back.zip").read_bytes())) == ["kim-feedback-A1.html"]
    assert "넣지 않은 제출물: lee" in capsys.readouterr().out


def times(tmp_path, at, status=""):
    (tmp_path / "w.csv").write_text(worksheet((1, "a", status, at)), encoding="utf-8")
    return read_worksheet(tmp_path / "w.csv", ["김하나_1"])["김하나_1"].times


@pytest.mark.parametrize(
    "at",
    [
        "Thursday, 2 April 2026, 1:05 PM",
        "Thursday, April 2, 2026, 1:05 PM",
        "2026년 4월 2일, 목요일, 오후 1:05",
        "목요일, 2 4월 2026, 1:05 오후",
        "2026. 4. 2. 13:05",
        "2026-04-02 13:05:00",
    ],
)
def test_a_worksheets_times_and_extensions(tmp_path, at):
    found = times(tmp_path, at, f'"Submitted for grading - Extension granted until: {at}"')
    assert found.submitted.isoformat() == found.extended_to.isoformat() == "2026-04-02T13:05:00"


@pytest.mark.parametrize("at", ["02/04/2026 13:05", "2026-04-02", "46114.54", "Donnerstag, 2. Mai 2026"])
def test_a_time_that_could_be_misread_is_refused(tmp_path, at):
    with pytest.raises(InputError, match=r"w\.csv:2"):
        times(tmp_path, at)


@pytest.mark.parametrize("row", ["2.02E+09,가,", "00101,다른 이름,", "비고,휴학생 제외,"])
def test_a_damaged_roster_is_refused_with_its_line(tmp_path, row):
    (tmp_path / "r.csv").write_text(ROSTER + row, encoding="utf-8")
    with pytest.raises(InputError, match=r"r\.csv:5"):
        read_roster(tmp_path / "r.csv")
