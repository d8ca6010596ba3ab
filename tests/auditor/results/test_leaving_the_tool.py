"""What goes to a platform must reach the right person, whole."""

import ast
import csv
import io
import json
import random
import tarfile
import zipfile

import nbformat
import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference

from auditor.cli import main
from auditor.results.class_folder import ClassFolder
from auditor.results.exports import best_form
from reference_impls.common.errors import InputError
from reports.gradebook.filling import Score, fill, with_comments
from reports.gradebook.worksheet import people_who_submitted, read_worksheet
from tests.support.classes import Classroom
from tests.support.repositories import write_tree, zipped

CANVAS = (
    "Student,ID,SIS User ID,Section,HW (1)\nPoints Possible,,,,100\nGa,11,2026001,1,\nNa,12,2026002,1,\nDa,13,,1,\n"
)
WORKSHEET = """Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (submission),Feedback comments
Participant 7,Ga,Submitted,Team B,,20.00,-,
Participant 8,Na,Submitted,Team A,,20.00,-,
Participant 9,Da,Submitted,Team A,,20.00,-,
"""


@pytest.fixture
def room(tmp_path, monkeypatch):
    return Classroom(tmp_path, monkeypatch)


def canvas_marks(folder, scores, roster):
    export = write_tree(folder, {"export.csv": CANVAS}) / "export.csv"
    filled = fill(export, "HW", scores, lambda names, *_: Score(scores[names[0]] if len(names) == 1 else None), roster)
    return [row[-1] for row in filled.sheet.rows[1:]]


def test_the_roster_wins_over_a_number_in_a_folders_name(tmp_path):
    assert canvas_marks(tmp_path, {"team_12": 80}, {"team_12": ["2026001"]}) == ["80.00", "", ""]
    assert canvas_marks(tmp_path, {"team_12": 80}, None) == ["", "", ""]


def test_those_whom_the_roster_cannot_number_are_still_filled(tmp_path):
    roster = {"a": ["2026001"], "b": ["canvas-13"]}
    assert canvas_marks(tmp_path, {"a": 1, "na_12": 2, "b": 3}, roster) == ["1.00", "2.00", "3.00"]
    assert canvas_marks(tmp_path, {"a": 1, "ga_11": 2}, roster) == ["", "", ""]


def test_a_worksheet_whose_columns_were_moved_is_filled_and_keeps_their_order(tmp_path):
    moved = ",Grade,Maximum Grade,Full name,Identifier\r\n,{},10,Ga,Participant 7\r\n"
    export = write_tree(tmp_path, {"w.csv": moved.format("")}) / "w.csv"
    sheet = fill(export, "Grade", ["Ga_7"], lambda *_: Score(80)).sheet
    assert sheet.saved().decode("utf-8-sig") == moved.format("8.00")
    assert openpyxl.load_workbook(io.BytesIO(sheet.saved_as(tmp_path / "w.xlsx"))).active["B2"].value == 8
    export.write_text(moved.format("") + ",,,,Total\n")
    with pytest.raises(InputError, match="참여자가 아닌 행"):
        fill(export, "Grade", ["Ga_7"], lambda *_: Score(80))


@pytest.mark.parametrize("seed", range(8))
def test_a_worksheet_says_the_same_in_any_order_of_its_columns(tmp_path, seed):
    columns = [
        ("Identifier", "Participant 7", "Participant 8"),
        ("Full name", "Ga", "Na"),
        ("ID number", "2026001", "2026002"),
        ("Email address", "ga@example.edu", "na@example.edu"),
        ("Status", "Submitted - Extension granted until: 2026-04-25 12:00", "Draft (not submitted)"),
        ("Due date", "2026-04-20 23:59", "2026-04-22 23:59"),
        ("Grade", "", ""),
        ("Last modified (submission)", "2026-04-24 10:00", "2026-04-19 10:00"),
        ("Online text", "ask na@example.edu", ""),
        ("Last modified (grade)", "2026-05-01 09:00", "-"),
        ("Feedback comments", "", ""),
    ]

    def said(path):
        path.write_text("".join(",".join(row) + "\n" for row in zip(*columns, strict=True)))
        sheet, left = with_comments(path, {"Na_8": "hi"})
        rows = list(csv.DictReader(io.StringIO(sheet.saved().decode("utf-8-sig"))))
        assert list(rows[0]) == [column[0] for column in columns]
        return read_worksheet(path, ["Ga_7", "Na_8"]), people_who_submitted(path), rows, left

    as_exported = said(tmp_path / "a.csv")
    assert [(one.times.extended_to.day, one.times.draft) for one in as_exported[0].values()] == [
        (25, False),
        (22, True),
    ]
    random.Random(seed).shuffle(columns)
    assert said(tmp_path / "b.csv") == as_exported


def test_a_maximum_is_asked_for_and_a_score_above_it_is_told(room, capsys):
    room.write({"in/kim/A1.py": "pass", "book.csv": "학번,점수\n7,\n", "r.csv": "submission,id\nkim,7\n"})
    bonus = room.overrides('submission = "kim"; assignment = "A1"; bonus = 5')
    assert room.cohort("in", "--only", "A1", *bonus) == 0
    usual = ("book.csv", "--column", "점수", "--roster", "r.csv", "--out", "filled.csv")
    assert room.run("gradebook", *usual) == 2
    assert "--points" in capsys.readouterr().err
    assert room.run("gradebook", *usual, "--points", 20) == 0
    assert room.table("filled.csv")[0]["점수"] == "21.00"
    assert "만점을 넘는" in capsys.readouterr().out


def test_a_teams_feedback_cannot_reach_the_outsider_who_has_its_number(room):
    teams = {f"in/Team {team}_assignsubmission_file/A1.py": "pass" for team in ("A_7", "B_3")}
    room.write({**teams, "w.csv": WORKSHEET})
    assert room.cohort("in", "--only", "A1") == 0
    assert room.run("feedback", "--assignment", "A1", "--out", "back.zip", "--worksheet", "w.csv") == 0
    assert [name.partition("_assign")[0] for name in zipfile.ZipFile("back.zip").namelist()] == ["Team B_3"]


def test_a_moodle_folder_that_nothing_shows_to_be_one_persons_gets_no_feedback(room, capsys):
    room.write({"in/Blue_7_assignsubmission_file/A1.py": "pass"})
    assert room.cohort("in", "--only", "A1") == 0
    assert room.run("feedback", "--out", "back.zip") == 2 and not (room.root / "back.zip").exists()
    assert "--worksheet" in capsys.readouterr().err
    assert room.run("feedback", "--out", "back.zip", "--individual") == 0
    assert len(zipfile.ZipFile("back.zip").namelist()) == 1


def test_a_canvas_group_is_seen_though_its_member_handed_in_alone_before(room):
    room.write({"r.csv": CANVAS, "first/ga_LATE_11_900_A1.py": "pass", "second/blue_11_901_A2.py": "pass"})
    assert room.cohort("first", "--only", "A1", "--roster", "r.csv") == room.cohort("second", "--only", "A2") == 0
    assert [(row["A1 점수"], row["A2 점수"]) for row in room.table("out/term.csv")[:2]] == [("100", "100"), ("0", "")]


def test_canvas_feedback_opens_as_the_kind_of_file_whose_name_it_gets(room):
    room.write({"in/ga_11_900_A1.py": "major"})
    assert room.cohort("in", "--only", "A1") == 0
    audit = ClassFolder.open(room.out).audit("ga_11")
    number, _, source = best_form({"1": "report.pdf", "2": "A1.py"}, audit)
    assert number == "2" and ast.parse(source).body == [] and "90" in source.decode()
    assert not any(markup in source.decode() for markup in ("**", "```", "| ---", "<details", "## "))
    assert all(line.startswith(b"//") for line in best_form({"1": "Main.java"}, audit)[2].splitlines())
    number, _, packed = best_form({"1": "A1.py", "2": "HW.TAR.GZ"}, audit)
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r:gz") as archive:
        assert number == "2" and archive.getnames() == ["report.html"]
    assert zipfile.ZipFile(io.BytesIO(best_form({"1": "hw.zip"}, audit)[2])).namelist() == ["report.html"]
    nbformat.validate(json.loads(best_form({"1": "A1.ipynb"}, audit)[2]))
    assert best_form({"1": "report.pdf"}, audit) is None


def test_gradescope_gets_results_beside_its_own_log(tmp_path):
    (tmp_path / "upload").mkdir()
    results = write_tree(tmp_path / "results", {"stdout": "log"})
    assert main(["audit", str(tmp_path / "upload"), "--out", str(results)]) == 2
    assert "빈 제출물" in json.loads((results / "results.json").read_bytes())["output"]
    assert (results / "stdout").read_text() == "log"


@pytest.fixture
def workbook(tmp_path):
    """As Excel saves one: its formulas have values, and its drop-down list is in an extension."""
    book = openpyxl.Workbook()
    for row in [["학번", "점수", "중간", "두 배", "합계", "반"], [7, None, 4, "=C2*2", "=SUM(B2:C2)", "=E2/2"]]:
        book.active.append(row)
    book.create_sheet("통계 표")["A1"] = "=MAX(Sheet!B:B)"
    chart = BarChart()
    chart.add_data(Reference(book.active, 3, 1, 3, 2))
    book.active.add_chart(chart)
    book.save(packed := io.BytesIO())
    source = zipfile.ZipFile(packed)
    parts = {name: source.read(name) for name in source.namelist()} | {"xl/media/logo.png": b"picture"}
    extension = b'<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}"><list/></ext></extLst></worksheet>'
    for name in ("xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"):
        parts[name] = parts[name].replace(b"<v></v>", b"<v>8</v>").replace(b"<v/>", b"<v>8</v>")
        parts[name] = parts[name].replace(b"<v />", b"<v>8</v>").replace(b"</worksheet>", extension)
    return zipped(tmp_path / "book.xlsx", parts)


def saved(workbook, column):
    filled = fill(workbook, column, ["kim"], lambda *_: Score(90), {"kim": ["7"]}, points=100, replace=True)
    return io.BytesIO(filled.sheet.saved_as(workbook))


@pytest.mark.filterwarnings("ignore:Data Validation")
def test_a_workbook_loses_only_the_values_that_the_scores_outdate(workbook):
    before, after = zipfile.ZipFile(workbook), zipfile.ZipFile(result := saved(workbook, "점수"))
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed == {"xl/workbook.xml", "xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"}
    assert b"<list/>" in after.read("xl/worksheets/sheet1.xml")
    values = openpyxl.load_workbook(result, data_only=True)
    assert (list(values.active.values)[1], values["통계 표"]["A1"].value) == ((7, 90, 4, 8, None, None), None)
    assert openpyxl.load_workbook(result).active["F2"].value == "=E2/2"


def test_a_formula_is_not_overwritten(workbook):
    with pytest.raises(InputError, match=r"D2 .*수식"):
        saved(workbook, "두 배")
