"""The desk's pages and forms without a browser, on real audits."""

import json
import shutil
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from auditor.desk import app
from auditor.desk.background import Order, rerun
from auditor.pipeline import session
from auditor.results.class_folder import ClassFolder
from reference_impls.common.errors import InputError
from tests.support.desk import SMALLEST, STATS, Client

ONE, TWO, THREE, FOUR, FIVE = (f"student-0{number}" for number in range(1, 6))


@pytest.fixture
def desk(term):
    return Client(term.out)


def test_only_this_machine_with_the_token_and_our_own_pages_is_admitted(desk):
    page = desk.fault(ONE)
    form, stranger = desk.filled(page, "verdict", choice="dismiss"), desk.http.application.test_client()
    paths = ("/", "/?token=wrong", "/?token=틀림", "/files/grades.csv", f"/handed-in?name={ONE}&path=README.md")
    refused = [
        *map(stranger.get, paths),
        stranger.post(page.base_url, data=form, headers={"Origin": "http://localhost"}),
        stranger.get("/?token=secret", headers={"Host": "localhost.example.invalid"}),
        desk.http.post(page.base_url, data=form),
        desk.http.post(page.base_url, data=form, headers={"Origin": "http://localhost:9"}),
    ]
    assert {response.status_code for response in refused} == {403}
    assert not desk.board.now.decisions.events()[1:]


def test_students_files_stay_inert_and_only_ours_are_served(desk, term):
    desk.send(desk.student(TWO), "note", words="<img src=x>", line="3")
    pages = [desk.http.get(path).text for path in (f"/student?name={TWO}", "/log", f"/files/{TWO}/report.html")]
    assert "&lt;script&gt;alert" in pages[0] and all("&lt;img" in page for page in pages)
    assert not any("<img src=x" in page or "<script>alert" in page for page in pages)
    download = desk.http.get(f"/handed-in?name={ONE}&assignment=A2&path=report.pdf")
    assert download.data == (term.root / "hw2" / ONE / "report.pdf").read_bytes()
    assert download.mimetype == "application/octet-stream" and "attachment" in download.headers["Content-Disposition"]
    assert desk.http.get(f"/files/{ONE}/report.md").mimetype == "text/plain"
    term.write({f"out/{ONE}/private.txt": "the TA's own"})
    for path in (f"{ONE}/private.txt", f"{ONE}/../../course.toml", "../course.toml", "nobody/report.html"):
        assert desk.http.get(f"/files/{path}").status_code == 404


def test_a_bad_form_saves_nothing_and_keeps_what_was_typed(desk):
    page = desk.student(ONE)
    for form, value in (("score", "101"), ("adjust", "nan"), ("bonus", "많이"), ("due", "내일")):
        fields = desk.refused(page, form, value=value, words="남는 말").get_element_by_id(form).fields
        assert (fields["value"], fields["words"]) == (value, "남는 말")
    desk.refused(desk.student(ONE, "A2"), "item-1", value="21")
    desk.refused(desk.student(FIVE), "score", action="adjust", value="30", words="보류 중이다")
    assert not desk.board.now.decisions.events()[1:]


def test_a_repeated_adjustment_counts_and_the_tables_have_it_at_once(desk):
    marks = [desk.send(desk.student(ONE), "adjust", value="-5", words="같은 이유")[ONE, "A1"] for _ in range(2)]
    assert marks == [20, 15]
    assert all(",15," in desk.http.get(f"/files/{name}").text for name in ("grades.csv", "term.csv"))
    assert desk.send(desk.open(desk.page.get_element_by_id("undo").get("href")), "reverse") == {(ONE, "A1"): 20}


def test_a_verdict_prices_a_fault_once_and_its_points_go_with_it(desk):
    desk.send(desk.student(FOUR), "submitted", value="2026-04-19T10:00", words="메일")
    assert desk.send(desk.fault(FOUR), "verdict", choice="minor", adjust="-2", words="이유") == {(FOUR, "A1"): 95}
    assert desk.page.get_element_by_id("verdict").fields["adjust"] == "-2"
    assert desk.send(desk.page, "verdict", choice="confirm", adjust="") == {(FOUR, "A1"): 50}
    assert desk.send(desk.page, "verdict", choice="comment", words="") == {(FOUR, "A1"): 50}
    assert len(desk.board.students[FOUR].entries) == 1


def test_a_mark_that_waits_for_a_manual_item_is_announced_with_its_adjustment(desk):
    desk.send(desk.fault(TWO, "A2"), "verdict", choice="dismiss", adjust="-5", words="이유")
    assert desk.page.xpath("//*[@id='saved']/span/text()") == [f"{TWO} A2: 보류 → 보류(프로그램 100점, 조정 -5점)"]
    assert desk.send(desk.student(TWO, "A2"), "item-1", value="20") == {(TWO, "A2"): 95}


def test_a_kept_verdict_still_covers_the_wrong_result(desk, term):
    desk.send(desk.fault(THREE), "verdict", choice="dismiss", other=[])
    term.write({f"again/{THREE}/stats.py": f"{SMALLEST}# again\n"})
    term.cohort("again", "A1", "--submitted", "2026-04-20T10:00")
    page = desk.student(THREE)
    keeping = page.xpath("//*[@id='doubt']/p[contains(., '철회')]//input/@value")[0]
    assert desk.send(page, "doubt", value=keeping) == {(THREE, "A1"): 100}


def test_a_finding_of_the_whole_repository_leaves_the_page_on_its_assignment(desk):
    desk.board.update()
    finding = next(fault.lead.id for fault in desk.board.students[ONE].summary.faults if not fault.assignment)
    page = desk.open(f"/student?name={ONE}&assignment=A2&finding={finding}")
    assert {json.loads(target)[1] for target in page.xpath("//*[@name='target']/@value")} == {"A2"}


def test_a_fixed_score_that_hides_a_later_verdict_is_held_until_it_is_kept(desk, term):
    desk.send(desk.student(ONE), "score", value="60", words="읽었다")
    assert set(desk.send(desk.fault(TWO), "verdict", choice="confirm")) == {(TWO, "A1"), (THREE, "A1")}
    assert desk.send(desk.fault(ONE), "verdict", choice="dismiss") == {(ONE, "A1"): None}
    assert term.exported("A1")[ONE] is None
    assert desk.send(desk.page, "doubt", value=desk.page.xpath("//*[@data-key='g']/@value")[0]) == {(ONE, "A1"): 60}


def test_two_tas_marks_are_chosen_between_and_undoing_that_shows_the_conflict_again(desk, term):
    other = Client(shutil.copytree(term.out, term.root / "copy"), "다른 조교")
    desk.send(desk.student(ONE), "score", value="60", words="읽었다")
    other.send(other.student(ONE), "score", value="80", words="읽었다")
    term.run("decisions", term.out, "--merge", term.root / "copy")
    page = desk.student(ONE)
    theirs = page.xpath("//*[@id='doubt']/p[contains(., '다른 조교')]//input/@value")[0]
    assert desk.send(page, "doubt", value=theirs) == {(ONE, "A1"): 80}
    assert desk.send(desk.open(desk.page.get_element_by_id("undo").get("href")), "reverse") == {(ONE, "A1"): None}
    assert "두 조교가 다르게 정한" in desk.open("/").text_content()
    assert desk.page.xpath("//*[@id='doubt']//*[@class='quiet']/text()") == ["조교", "다른 조교"]


def test_an_action_that_a_later_one_changed_in_part_cannot_be_undone_first(desk):
    desk.send(desk.fault(ONE), "verdict", choice="minor")
    undoing = desk.open(desk.page.get_element_by_id("undo").get("href"))
    desk.send(desk.fault(TWO), "verdict", choice="dismiss", other=[])
    assert "나중 결정" in desk.refused(undoing, "reverse", target=[]).get_element_by_id("problem").text_content()


def test_an_upload_in_doubt_is_settled_by_choosing_a_hand_in(desk, term):
    term.write({f"again/{TWO}.zip": b"PK\x03\x04 broken"})
    term.cohort("again", "A1", "--marks-only")
    page = desk.student(TWO)
    assert page.xpath("//*[@id='cause']") and not page.xpath("//*[@id='score']")
    [earlier] = page.xpath("//*[@id='hand-in']//*[@name='value']/@value")
    assert desk.send(page, "hand-in", value=earlier) == {(TWO, "A1"): 25} == {(TWO, "A1"): term.exported("A1")[TWO]}


def test_running_again_needs_the_sandbox_the_same_upload_and_the_same_cases(term, monkeypatch):
    folder, order, asked = ClassFolder(term.out), Order(slots=[(THREE, "A1")]), []
    choose = session.choose_sandbox
    monkeypatch.setattr(session, "choose_sandbox", lambda uncontained: asked.append(uncontained) or choose(uncontained))
    term.write({f"hw1/{THREE}/stats.py": STATS})
    with pytest.raises(InputError, match="이제 다른 내용"):
        rerun(folder, order)
    term.write({"a.out": "0\n"})
    with pytest.raises(InputError, match="과목 파일, 데이터"):
        rerun(folder, order)
    assert asked == [False] and folder.audit(THREE).assignments[0].score == 15


def test_undoing_the_naming_of_a_program_runs_it_again_and_a_failed_run_saves_nothing(term, monkeypatch):
    def run_here(executor, function, root, order):
        done = Future()
        try:
            done.set_result(rerun(ClassFolder(root), order) or "")
        except InputError as error:
            done.set_result(str(error))
        return done

    def after_run(page, form, **fields):
        return desk.open(desk.post(page.base_url, desk.filled(page, form, **fields)).location)

    monkeypatch.setattr(app, "ThreadPoolExecutor", type("Here", (ThreadPoolExecutor,), {"submit": run_here}))
    desk = Client(term.out)
    (term.root / "hw1").rename(term.root / "moved")
    assert "그 자리에 없다" in after_run(desk.student(FIVE), "entry", value="port.py").text_content()
    assert len(desk.board.students[FIVE].entries) == 1
    (term.root / "moved").rename(term.root / "hw1")
    page = after_run(desk.student(FIVE), "entry", value="port.py")
    assert "100점 → 보류" in after_run(desk.open(page.get_element_by_id("undo").get("href")), "reverse").text_content()


def test_the_folder_of_a_single_audit_takes_decisions(term):
    desk = Client(shutil.copytree(term.out / TWO, term.root / "alone"))
    assert desk.send(desk.fault(TWO), "verdict", choice="minor") == {(TWO, "A1"): 97}
    assert desk.open("/").xpath("//*[@id='next']") and not desk.page.xpath("//*[@id='entry']")
