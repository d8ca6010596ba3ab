import csv
import io
import random
import unicodedata

import openpyxl
import pytest

from reference_impls.common.errors import InputError
from reports.gradebook.filling import Score, fill

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,과제 1 (301),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,20.00,(read only)
"가, 나",11,0071,ga,01,,12.50
"다, 라",12,0072,da,01,,
"마, 바",13,0073,ma,01,,
"""
MOODLE = """식별자,이름,이메일 주소,상태,성적,최대 성적,성적 변경 가능
참여자 501,가나,ga@example.invalid,제출,,"50,00",예
참여자 502,다라,da@example.invalid,제출,,"50,00",예
"""
ROSTER = "제출물,학번\n가나,0071\n다라,0072\n"
SCORES = {"가나": 87.5, "다라": 74}


@pytest.fixture
def filled(tmp_path):
    def run(export=CANVAS, roster=ROSTER, scores=SCORES, column="과제 1", **options):
        for name, content in (("export.csv", export), ("roster.csv", roster or "")):
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

        def score_of(names, cells):
            return Score(scores[names[0]]) if len(names) == 1 else Score(None, "제출물이 둘 이상")

        return fill(tmp_path / "export.csv", column, scores, score_of, roster and tmp_path / "roster.csv", **options)

    return run


def column(result):
    return [row[result.sheet.header.index(result.column)] for row in result.sheet.rows]


def test_only_the_score_cells_change_and_are_scaled_to_the_columns_points(filled):
    result = filled()
    expected = CANVAS.replace("ga,01,", "ga,01,17.50").replace("da,01,", "da,01,14.80").replace("\n", "\r\n")
    assert result.sheet.saved() == expected.encode("utf-8-sig")
    assert result.left == {"맞는 제출물이 없는 학생": ["마, 바 (0073)"]}


def test_columns_may_have_been_moved(filled):
    text = io.StringIO()
    csv.writer(text).writerows(row[::-1] for row in csv.reader(CANVAS.splitlines()))
    assert column(filled(text.getvalue()))[2:] == ["17.50", "14.80", ""]


def test_download_names_need_no_roster(filled):
    assert column(filled(roster=None, scores={"다라_12": 50}))[2:] == ["", "10.00", ""]
    assert column(filled(MOODLE, None, {"가나_501": 90, "다라_502": 0}, "성적")) == ["45.00", "0.00"]


def test_a_roster_may_use_any_column_of_the_export_and_name_a_team(filled):
    roster = "이메일 주소,submission\nGA@example.invalid,team\nda@example.invalid,team\n"
    assert column(filled(MOODLE, roster, {"team": 80}, "성적", points=10)) == ["8.00", "8.00"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("cp949"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "2026년 1학기; 1분반, 명단\n\n" + text.replace(",", ";"),
        lambda text: "제출물,,\n,,\n" + text.replace("\n", "\n,\n\n"),
    ],
)
def test_files_as_people_save_them(filled, saved):
    assert column(filled(saved(CANVAS), saved(ROSTER)))[2:] == ["17.50", "14.80", ""]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"roster": ROSTER.replace("0072", "72")}, "앞자리 0"),
        ({"roster": ROSTER.replace("0072", "9999")}, "성적표에 학생이 없는"),
        ({"roster": ROSTER.replace("다라", "사아")}, "명단에 없는"),
        ({"scores": SCORES | {"다라": None}}, "보류"),
        ({"export": CANVAS.replace("0073", "0072")}, "여러 줄"),
        ({"roster": ROSTER + "재제출,0072\n", "scores": SCORES | {"재제출": 1}}, "둘 이상"),
    ],
)
def test_a_doubtful_match_is_listed_and_left_empty(filled, changes, reason):
    result = filled(**changes)
    assert column(result)[2:] == ["17.50", "", ""]
    assert any(reason in why + names[0] and "다라" in names[0] for why, names in result.left.items())


def test_a_score_that_is_already_there_stays_unless_asked(filled):
    export = CANVAS.replace("ga,01,", "ga,01,17.5").replace("da,01,", "da,01,EX")
    assert column(filled(export))[2:4] == ["17.50", "EX"]
    assert column(filled(export, replace=True))[2:4] == ["17.50", "14.80"]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"column": "과제 2"}, r"보이는 열.*과제 1 \(301\)"),
        ({"column": "Current Score"}, "만점"),
        ({"export": CANVAS.replace("Current Score", "과제 1 (302)")}, "여럿"),
        ({"export": b"PK\x03\x04"}, "CSV"),
        ({"export": ""}, "머리글"),
        ({"roster": "제출물,별명\n가나,x\n"}, "학번"),
        ({"roster": "제출물,학번\n가나,7.1E+01\n"}, "하나도 없다"),
        ({"roster": "제출물,학번\n가나,0071\n", "export": CANVAS.replace(",da,", ",0071,")}, "여러 열"),
        ({"roster": None}, "--roster"),
    ],
)
def test_what_cannot_be_filled_names_its_cause(filled, changes, named):
    with pytest.raises(InputError, match=named):
        filled(**changes)


def test_any_cells_come_back_as_they_were(filled):
    draw = random.Random(11)
    for _ in range(100):
        notes = ["".join(draw.choices('가 ,;\t"\n=0', k=draw.randrange(6))) for _ in range(3)]
        rows = [["메모", "번호", "점수"], *([note, f"00{n}1", ""] for n, note in enumerate(notes))]
        text, delimiter = io.StringIO(), draw.choice(",;\t")
        csv.writer(text, delimiter=delimiter).writerows(rows)
        saved = (
            filled(text.getvalue(), "submission,id\na,0011\n", {"a": 60}, "점수", points=100)
            .sheet.saved()
            .decode("utf-8-sig")
        )
        rows[2][2] = "60.00"
        assert list(csv.reader(io.StringIO(saved, newline=""), delimiter=delimiter)) == rows


TEAMS = """Identifier,Full name,Status,Group,Grade,Maximum Grade
Participant 7,Outsider,Submitted,Team B,,100.00
Participant 8,First,Submitted,Team A,,100.00
Participant 9,Second,Submitted,Team A,,100.00
"""


def test_a_moodle_teams_mark_goes_to_its_members_or_to_nobody(filled):
    assert column(filled(TEAMS, None, {"Team A_7": 80}, "Grade")) == ["", "80.00", "80.00"]
    result = filled(TEAMS.replace("Team A", ""), None, {"Team A_7": 80}, "Grade")
    assert column(result) == ["", "", ""]
    assert ["Team A_7"] in result.left.values()


def test_a_worksheets_maximum_is_found_after_its_columns_were_moved(filled):
    moved = "Maximum Grade,Grade,id\n10,,0071\n10,,0072\n"
    assert column(filled(moved, column="Grade")) == ["8.75", "7.40"]


def test_blind_marking_matches_by_participant(filled):
    blind = "Identifier,Status,Grade,Maximum Grade\nParticipant 7,Submitted,,10\nParticipant 8,Submitted,,10\n"
    assert column(filled(blind, None, {"Participant_8": 80}, "Grade")) == ["", "8.00"]


def test_accented_names_come_back_unchanged(filled):
    header = "Student,ID,SIS User ID,Section,HW (1)\nPoints Possible,,,,100\n"
    result = filled(header + "Jérôme Bénézé,1,2020,A,\nKim Lee,2,2021,A,\n", None, {"jérômebénézé_1": 60}, "HW")
    assert "Jérôme Bénézé,1,2020,A,60.00" in result.sheet.saved().decode()


def workbook(*tabs):
    book = openpyxl.Workbook()
    book.active["A1"] = "안내"
    for title in tabs:
        tab = book.create_sheet(title)
        for row in [["1분반"], [], ["학번", "과제 1", "합계"], [71, None, "=B4*2"], ["0072", "=1+1", "=B5*2"]]:
            tab.append(row)
        tab["A4"].number_format = "0000"
        tab["B4"].font = openpyxl.styles.Font(bold=True)
    book.save(packed := io.BytesIO())
    return packed.getvalue()


def test_a_workbook_is_filled_with_its_other_cells_kept(filled, tmp_path):
    book = openpyxl.load_workbook(
        io.BytesIO(filled(workbook("성적"), points=100).sheet.saved_as(tmp_path / "filled.xlsx"))
    )
    assert list(book["성적"].values)[3:] == [(71, 87.5, "=B4*2"), ("0072", "=1+1", "=B5*2")]
    assert book["성적"]["B4"].font.bold and book["성적"]["A1"].value == "1분반" and book["Sheet"]["A1"].value == "안내"


def test_of_two_fitting_sheets_one_must_be_named(filled):
    with pytest.raises(InputError, match="--sheet"):
        filled(workbook("가", "나"))
    assert filled(workbook("가", "나"), tab="나", points=100).sheet.tab == "나"


def test_the_output_has_the_format_that_its_name_says(filled, tmp_path):
    sheet = filled(CANVAS.replace("ga,", "=ga,")).sheet
    cells = openpyxl.load_workbook(io.BytesIO(sheet.saved_as(tmp_path / "filled.xlsx"))).active[4]
    assert [(cell.value, cell.data_type) for cell in cells[2:6]] == [
        ("0071", "s"),
        ("=ga", "s"),
        ("01", "s"),
        (17.5, "n"),
    ]
    with pytest.raises(InputError, match="xlsx"):
        sheet.saved_as(tmp_path / "filled.xls")
