import csv
import io
import re

import pytest
from playwright.sync_api import expect

from reports.grading.grade import grade
from reports.record.model import load_audit
from reports.staff.cohort import cohort_files
from reports.staff.summary import summarise
from reports.student.issues import Review
from reports.student.render import render_files
from rules.finding import ProbeResult
from tests.support.browser import chromium
from tests.support.records import FIXTURES, assignment, finding, overrides, record, wrong_result
from tests.support.repositories import write_tree

ODD = '<img src=x> #1 "?%'


def student(name, findings=(), outcome="passed", **fields):
    return record(findings, [assignment(probes=[ProbeResult("empty", "빈 입력", outcome)], **fields)], name=name)


def a_class():
    return [
        student("가"),
        student(
            "나", [finding(rule="common"), finding(rule="rare"), finding(rule="doubt", basis="suspected")], "crashed"
        ),
        student("다", status="timed-out", outcome="not-checked", reason="시간이 넘었다."),
        student(ODD, [wrong_result(), finding(rule="common"), finding(proposed=True)], "wrong", quality="wrong"),
    ]


def grades(audits, failures=None):
    saved = cohort_files(audits, failures or {})["grades.csv"]
    assert saved.startswith(b"\xef\xbb\xbf")
    return saved.decode("utf-8-sig")


def test_the_table_keeps_no_grade_apart_from_zero():
    audits = [*a_class()[1:3], student("라", status="absent"), student("마")]
    rows = list(csv.DictReader(io.StringIO(grades(audits, {"마": "깨진 zip"}))))
    assert [(row["제출물"], row["총점"], row["A1 등급"], row["확인할 것"]) for row in rows] == [
        ("나", "90", "A", ""),
        ("다", "", "보류", "A1 등급 보류"),
        ("라", "0", "F", "A1 제출물 없음"),
        ("마", "", "", "감사 실패"),
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", "\t=1", " \r=1", "＝1", "a;=1", 'a";=1', "a\n=1"])
def test_a_name_is_never_a_formula(name):
    text = grades([student(name)])
    for delimiter in ",;\t":
        cells = [cell.strip() for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@＝"))]


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    audits = [*a_class(), load_audit(FIXTURES / "audit-1.json")]
    files = {f"{a.submission.name}/{path}": data for a in audits for path, data in render_files(a).items()}
    return write_tree(tmp_path_factory.mktemp("class"), files | cohort_files(audits[:-1], {"라": "깨진 zip 파일이다."}))


@pytest.fixture
def large(tmp_path):
    audits = [
        record([], [assignment(), assignment("A2", "ran" if n % 2 else "absent", weight=0.1)], f"F{n:02}")
        for n in range(80)
    ]
    return write_tree(tmp_path, cohort_files(audits, {}) | {"F00/report.html": "report"})


@pytest.fixture
def page(browser):
    opened, problems = browser.new_page(offline=True), []
    opened.on("pageerror", lambda error: problems.append(error))
    opened.on("console", lambda message: problems.append(message.text))
    yield opened
    opened.close()
    assert not problems


def names(page, table="#students"):
    return page.locator(f"{table} tbody tr:visible td.name").all_inner_texts()


def test_the_index_sorts_filters_and_leads_to_reports(page, folder):
    page.goto((folder / "index.html").as_uri())
    page.get_by_role("button", name="총점").click()
    assert names(page) == [ODD, "나", "가", "다", "라"]
    page.get_by_role("button", name="총점").click()
    assert names(page) == ["가", "나", ODD, "다", "라"]
    page.get_by_role("button", name="빈 입력").click()
    assert names(page, ".matrix") == ["나", ODD, "가", "다"]
    page.select_option("#state", "timed-out")
    assert names(page) == ["다"] and len(names(page, ".matrix")) == 4
    page.select_option("#state", "held")
    assert names(page) == ["다"]
    assert "시간이 넘었다" in page.inner_text("#students")
    page.select_option("#state", "concern")
    assert names(page) == [ODD, "다", "라"]
    page.fill("#search", "IMG")
    assert (names(page), page.inner_text("#shown"), page.locator("img").count()) == ([ODD], "1", 0)
    page.locator("#students").get_by_role("link", name=ODD).click()
    assert "결과가 맞지 않는다" in page.inner_text("#overview")


def test_the_index_says_what_needs_the_ta_and_what_to_teach_again(page, folder):
    page.goto((folder / "index.html").as_uri())
    assert page.locator("#concerns h3 b").all_inner_texts() == [
        "감사 실패 1건",
        "등급 보류 1건",
        "감점 제안 1건",
        "틀린 결과 1건",
    ]
    faults = [" ".join(row.split()) for row in page.locator(".faults summary").all_inner_texts()]
    assert faults[0] == "common 규칙 2"
    assert not any("doubt" in row for row in faults)
    assert page.locator("svg circle title").count() == 3
    assert "다수결 11" in page.locator("svg").text_content()
    page.locator(".faults summary").first.click()
    assert page.locator(".holders").first.locator("a").all_inner_texts() == [ODD, "나"]
    assert "common 처방" in page.locator(".example").first.inner_text()


def test_filters_keep_headers_in_view_and_survive_back(page, large):
    page.goto((large / "index.html").as_uri())
    page.select_option("#grade", "F")
    assert len(names(page)) == 40
    page.select_option("#assignment", "A2")
    assert names(page) == [f"F{number:02}" for number in range(0, 80, 2)]
    page.get_by_role("button", name="제출물").first.click()
    link = page.locator("#students").get_by_role("link", name="F00")
    page.locator(".tall").first.evaluate("box => { box.scrollIntoView(); box.scrollTop = box.scrollHeight; }")
    expect(link).to_be_in_viewport()
    expect(page.get_by_role("button", name="총점")).to_be_in_viewport()
    place = link.bounding_box()
    link.click()
    page.go_back()
    expect(page.locator("#shown")).to_have_text("40")
    assert (names(page)[0], link.bounding_box()) == ("F78", place)


def test_links_of_a_missing_program_have_an_anchor():
    audit = record(assignments=[assignment(), assignment("A2", "absent")])
    report = render_files(audit)["report.html"].decode()
    anchors = re.findall(r'report\.html#([^"]+)"', cohort_files([audit], {})["index.html"].decode())
    assert anchors
    assert all(f'id="{anchor}"' in report for anchor in anchors)


def test_a_mistyped_finding_is_named_and_only_said_not_to_apply():
    audit = grade(record([finding()]), overrides({"finding": "typo-123", "dismiss": True}))
    (concern,) = summarise(Review(audit)).concerns
    assert "typo-123" in concern.text and "적용하지 않았다" in concern.text and "철회했다" not in concern.text
