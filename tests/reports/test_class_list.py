"""Rosters as offices and platforms hand them out."""

import pytest

from reference_impls.common.errors import InputError
from reports.gradebook.class_list import read_roster, students_of

GITHUB = """"identifier","github_username","github_id","name"
"2026001","Kim","11","K"
"2026002","min-kim","12",""
"2026003","lee","13",""
"2026004","","",""
"""


@pytest.fixture
def roster(tmp_path):
    def read(text):
        (tmp_path / "r.csv").write_text(text, encoding="utf-8")
        return read_roster(tmp_path / "r.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "학번,이름\n2026001,가\n2026002,나\n2026003,다\n총 3명,\n",
        "이름,학번\n가,2026001\n나,2026002\n다,2026003\n합계,3\n",
        "번호,학번,이름,번호,학번,이름\n1,2026001,가,3,2026003,다\n2,2026002,나,4,,\n",
        "이름,학번,,이름,학번\n가,2026001,,다,2026003\n나,2026002\n",
        "학번,이름\n-,-\n２０２６００１,가\n2026002.0,나\n2.026003E+06,다\n",
        "1분반 명단\n학번\n2026001\n2026002\n2026003\n",
    ],
)
def test_every_student_is_read_and_nobody_else(roster, text):
    students = roster(text)
    assert [student.number for student in students] == ["2026001", "2026002", "2026003"]
    assert "".join(student.name for student in students) == ("가나다" if "이름" in text else "")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('2026002,"나\n2026003,다\n', "따옴표"),
        ('2026002,"나\n2026003,다"\n', "따옴표"),
        (",나\n2026003,다\n", "학번이 비어"),
        ("출력일 2026-04-01,\n", "학번이 아닌"),
        ("1,\n", "학번이 아닌"),
    ],
)
def test_a_row_that_would_be_lost_or_made_up_is_refused_with_its_line(roster, rows, cause):
    with pytest.raises(InputError, match=rf"r\.csv:3: .*{cause}"):
        roster("학번,이름\n2026001,가\n" + rows)


def test_a_canvas_student_without_a_number_stays(roster):
    rows = 'Points Possible,,,\nA,11,2026001,1\nB,12,,1\n"Student, Test",13,,1\n'
    students = roster("Student,ID,SIS User ID,Section\n" + rows)
    assert [student.name for student in students] == ["A", "B"]
    assert students_of(students, "b_12", "canvas", ()) == students[1:]


def test_github_classrooms_folders_go_to_their_users(roster):
    students = roster(GITHUB)
    wanted = {"lab-1-kim": ["2026001"], "lab-1-min-kim": ["2026002"], "lab-1-lee": ["2026003"], "lab-1-su-lee": []}
    assert {name: [s.number for s in students_of(students, name, None, (), wanted)] for name in wanted} == wanted
    assert len(students) == 4


def test_github_classrooms_teams(roster):
    students = roster(
        "identifier,github_username,github_id,name,group_name\n가,a,1,,Blue Team\n나,b,2,,Blue Team\n다,c,3,\n"
    )
    assert students_of(students, "lab1-blue-team", None, ()) == students[:2]
