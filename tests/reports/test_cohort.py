import csv
import io
import weakref

import pytest

from reports.cohort import cohort_files
from reports.record import load_audit
from reports.render import render_files
from rules.finding import ProbeResult
from tests.support.browser import chromium
from tests.support.records import FIXTURES, assignment, finding, record, wrong_result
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


def test_audits_are_let_go_one_by_one():
    seen = []

    def audits():
        for number in range(6):
            found = finding()
            seen.append(weakref.ref(found))
            assert sum(reference() is not None for reference in seen) <= 2
            yield student(str(number), [found])

    assert grades(audits()).count("\n") == 7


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
    assert names(page) == names(page, ".matrix") == ["다"]
    page.select_option("#state", "concern")
    assert names(page) == [ODD, "다", "라"]
    page.fill("#search", "IMG")
    assert (names(page), page.inner_text("#shown"), page.locator("img").count()) == ([ODD], "1", 0)
    page.locator("#students").get_by_role("link", name=ODD).click()
    assert "필수 케이스의 결과가 맞지 않는다" in page.inner_text("#overview")


def test_the_index_says_what_needs_the_ta_and_what_to_teach_again(page, folder):
    page.goto((folder / "index.html").as_uri())
    assert page.locator("#concerns summary b").all_inner_texts() == [
        "감사 실패 1건",
        "등급 보류 1건",
        "틀린 결과 1건",
        "감점 제안 1건",
    ]
    faults = [" ".join(row.split()) for row in page.locator(".faults tbody tr").all_inner_texts()]
    assert faults[0] == "common 규칙 common 2"
    assert not any("doubt" in row for row in faults)
    assert page.locator("svg circle title").count() == 3
    assert "다수결 11" in page.locator("svg").text_content()


def test_a_report_fits_a_phone_turns_dark_and_prints_unfolded(page, folder):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto((folder / "sample" / "report.html").as_uri())
    paper, folded = "getComputedStyle(document.body).backgroundColor", page.locator("details.card .tags").first
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (page.evaluate(paper), folded.evaluate("e => e.checkVisibility()")) == ("rgb(21, 24, 29)", False)
    page.emulate_media(media="print")
    assert (page.evaluate(paper), folded.evaluate("e => e.checkVisibility()")) == ("rgb(255, 255, 255)", True)
