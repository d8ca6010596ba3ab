import html
import json
import re

import pytest

from auditor.desk.app import create_app
from auditor.desk.board import Board
from auditor.results.class_folder import ClassFolder
from tests.support.lookalikes import PYTHON, PYTHON_DISGUISED

ORIGIN = {"Origin": "http://localhost"}


class Desk:
    def __init__(self, room, author="조교"):
        self.board = Board(ClassFolder.open(room.out), author, lambda: None)
        self.client = create_app(self.board, "secret").test_client()
        self.client.get("/?token=secret")

    def text(self, path):
        response = self.client.get(path)
        assert response.status_code == 200, response.text
        return response.text

    def target(self, name, finding="", assignment="A1"):
        self.board.update()
        return json.dumps([name, assignment, finding, self.board.students[name].summary.marks[assignment].fingerprint])

    def page_target(self, name):
        """Unlike `target`, it says which decisions the page showed."""
        return html.unescape(re.search(r'name="target" value="([^"]+)"', self.text(f"/student?name={name}"))[1])

    def post(self, url="/decide?name=a", **data):
        return self.client.post(url, data=data, headers=ORIGIN)

    def scores(self):
        self.board.update()
        return {name: student.summary.marks["A1"].result.score for name, student in self.board.students.items()}


@pytest.fixture
def desk(room):
    room.write(
        {"in/a/A1.py": "major\nminor\n# <script>alert(1)</script>", "in/b/A1.py": "major\nminor", "in/c/A1.py": "minor"}
    )
    assert room.cohort() == 0
    return Desk(room)


def test_only_this_machine_with_the_token_and_our_own_pages_is_admitted(desk):
    form = {"target": desk.target("a", "A1-major"), "action": "dismiss"}
    stranger = desk.client.application.test_client()
    refused = [
        *(
            stranger.get(path)
            for path in ("/", "/?token=wrong", "/?token=틀림", "/files/grades.csv", "/student?name=a")
        ),
        stranger.post("/decide", data=form, headers=ORIGIN),
        stranger.get("/?token=secret", headers={"Host": "localhost.example.invalid"}),
        desk.client.post("/decide", data=form),
        desk.client.post("/decide", data=form, headers={"Origin": "http://localhost:9"}),
    ]
    assert {response.status_code for response in refused} == {403}
    assert desk.scores()["a"] == 90


def test_student_text_stays_text_and_only_our_files_are_served(desk, room):
    desk.post(target=desk.target("a"), action="comment", words="<img src=x>", path="A1.py", line="3")
    pages = [desk.text(path) for path in ("/student?name=a", "/log", "/files/a/report.html", "/students")]
    assert "&lt;script&gt;alert" in pages[0]
    assert ["&lt;img" in page for page in pages[:3]] == [True] * 3
    assert not any("<img" in page or "<script>alert" in page for page in pages)
    assert desk.client.get("/files/a/report.md").mimetype == "text/plain"
    room.write({"out/a/private.txt": "the TA's own"})
    for path in ("a/private.txt", "a/../../course.toml", "../course.toml", "nobody/report.html"):
        assert desk.client.get(f"/files/{path}").status_code == 404


def test_one_decision_goes_to_the_chosen_sharers_and_is_undone_as_one(desk):
    queue = desk.text("/")
    assert "확인하면 2점 감점" in queue
    link = html.unescape(re.search(r'class="button primary" href="([^"]+)"', queue)[1])
    others = [html.unescape(value) for value in re.findall(r'name="other" value="([^"]+)"', desk.text(link))]
    assert [json.loads(other)[0] for other in others] == ["b", "c"]
    form = {"target": desk.target("a", "A1-minor"), "action": "confirm", "all": "on", "other": others[:1]}
    answer = desk.post(link.replace("/student", "/decide"), **form)
    assert desk.scores() == {"a": 88, "b": 88, "c": 100}
    assert "name=c" in answer.location and "A1 90 → 88" in desk.text(answer.location)
    desk.post("/undo", id=desk.board.last_own_event().id)
    assert desk.scores() == {"a": 90, "b": 90, "c": 100}
    assert "다시 적용" in desk.text("/log")


@pytest.mark.parametrize(
    "form",
    [
        {"action": "score", "value": "101", "words": "남는 말"},
        {"action": "adjust", "value": "nan", "words": "남는 말"},
        {"action": "bonus", "value": "많이", "words": "남는 말"},
        {"action": "item", "item": "none", "value": "1", "words": "남는 말"},
        {"action": "confirm", "words": "남는 말"},
    ],
)
def test_a_refused_form_saves_nothing_and_keeps_what_was_typed(desk, form):
    answer = desk.post(target=desk.target("a"), form="amount", **form)
    assert answer.status_code == 400 and 'id="problem"' in answer.text and "남는 말" in answer.text
    assert not desk.board.folder.decisions.events()


def test_a_page_from_before_a_resubmission_decides_nothing(desk, room):
    seen = desk.target("a", "A1-major")
    room.write({"in/a/A1.py": "major\n# changed"})
    room.cohort()
    assert "제출물이 바뀌었다" in desk.post(target=seen, action="dismiss").text
    assert desk.scores()["a"] == 90


def test_two_tas_see_each_other_and_settle_a_conflict(desk, room):
    other = Desk(room, "다른 조교")
    desk.post(target=desk.target("a", "A1-minor"), action="confirm")
    other.post(target=other.target("a", "A1-minor"), action="dismiss")
    queue = desk.text("/")
    assert "다르게 정한 것이 1건" in queue and desk.scores()["a"] is None
    desk.post("/keep", id=re.search(r'value="([\w.]+)">이 결정을', queue)[1])
    assert "다르게 정한" not in other.text("/") and other.scores()["a"] == 88


def test_a_ta_who_had_the_others_decision_on_the_page_replaces_it(desk, room):
    other = Desk(room, "다른 조교")
    desk.post(target=desk.target("a"), action="score", value="70", words="이유")
    other.post(target=other.page_target("a"), action="score", value="80", words="이유")
    assert desk.scores()["a"] == 80


def test_a_hand_in_is_chosen_and_given_its_time_on_the_students_page(room):
    room.course(top="[late]\nper_day = 10", A1="due = 2026-04-20T23:59:00+09:00")
    room.write({"in/a/A1.py": "major", "two/a/A1.py": "pass", "two/a/A2.py": "pass"})
    assert room.cohort("in", "--submitted", "2026-04-20T10:00") == room.cohort("two") == 0
    desk = Desk(room)
    assert "제출 확인 1건" in desk.text("/")
    _, later = re.findall(r'value="(\w+)">이것으로 채점', desk.text("/student?name=a&assignment=A1"))
    desk.post(target=desk.target("a"), action="hand_in", value=later)
    assert "제출 시각을 알 수 없어" in desk.text("/")
    desk.post(target=desk.page_target("a"), action="submitted", value="2026-04-22T10:00", words="메일")
    assert desk.scores() == {"a": 80}


def test_cohort_compares_across_downloads_and_tells_only_the_ta(room):
    room.write({"one/first/A1.py": PYTHON, "two/second/A1.py": PYTHON_DISGUISED, "old/earlier/A1.py": PYTHON})
    room.cohort("one", "--archive", "old")
    room.cohort("two")
    page = (room.out / "similarity.html").read_text()
    assert page.count('<section id="pair-') == 3 and "A1 채점 대상" in page
    assert 'href="similarity.html"' in (room.out / "index.html").read_text()
    own = [path.read_bytes() for path in (room.out / "first").rglob("*") if path.is_file()]
    assert not any(b"second" in content or "유사".encode() in content for content in own)
    assert room.scores("first")["A1"] == 100
