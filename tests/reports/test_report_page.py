"""The report in a real browser."""

from pathlib import Path

import pytest
from pypdfium2 import PdfDocument

from reports.record.model import load_audit
from reports.student.render import render_files, single_page
from rules.finding import Fix, Table
from rules.repair.diffs import git_diff
from tests.support.browser import chromium
from tests.support.invariants import git_refuses
from tests.support.records import finding, record
from tests.support.repositories import write_tree

DEMO = Path(__file__).parents[1] / "auditor" / "demo" / "snapshot"
SOURCE = b"a = 1\n\nif a < 2 & 3:\n\tb = 2\n\nc = 3"
FILES = {"unix.py": SOURCE, "windows.py": SOURCE.replace(b"\n", b"\r\n")}
NOTE = finding("note", title="접힌 참고")
CUT_OFF = """[document.documentElement, ...document.querySelectorAll(".scroll")]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText.slice(0, 60))"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    edits = [(path, old, new) for path in FILES for old, new in ((b"b = 2", b"b = 4"), (b"c = 3", b"c = 5"))]
    diffs = [git_diff(FILES, {path: FILES[path].replace(old, new)}) for path, old, new in edits]
    wide = [
        Table(("머리글이 긴 열",) * count, (("`a_long_name_without_a_space`", *["1,234.5678"] * (count - 1)),))
        for count in (2, 3, 7)
    ]
    findings = [NOTE, *(finding(fix=Fix(diff, "verified"), tables=tuple(wide)) for diff in diffs)]
    demo = load_audit(DEMO)
    files = {"single.html": single_page(demo)}
    for name, audit in (("demo", demo), ("made", record(findings))):
        files |= {f"{name}/{path}": data for path, data in render_files(audit).items()}
    return write_tree(tmp_path_factory.mktemp("reports"), files)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, folder):
    page = browser.new_page(offline=True, viewport={"width": 375, "height": 700})

    def go(path, anchor=""):
        page.goto((folder / path).as_uri() + anchor)
        return page

    yield go
    page.close()


def test_no_table_is_cut_off_on_a_phone(visit):
    for path in ("demo/report.html", "demo/appendix.html", "made/report.html", "made/appendix.html"):
        page = visit(path)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate(CUT_OFF) == []


def test_a_diff_that_is_clicked_and_copied_applies_and_so_does_its_file(visit):
    page = visit("made/report.html")
    diffs = page.locator("pre.diff").all()
    assert len(diffs) == 4
    for diff in diffs:
        diff.click()
        assert not git_refuses(page.evaluate("getSelection().toString()"), FILES)
    with page.expect_download() as download:
        page.get_by_text("패치 파일").last.click()
    assert download.value.suggested_filename.endswith(".patch")
    assert not git_refuses(download.value.path().read_bytes().decode(), FILES)


def test_a_link_opens_its_fold_and_leads_on_to_the_evidence(visit):
    assert not visit("made/report.html").get_by_text(NOTE.title).is_visible()
    page = visit("made/report.html", f"#{NOTE.id}")
    page.locator(f"#{NOTE.id}").get_by_text("근거").click()
    page.get_by_text(NOTE.id).wait_for()
    page.get_by_text("맨 위로").click()
    assert page.evaluate("scrollY") < 50


def test_a_report_turns_dark_and_prints_unfolded_and_short_without_its_appendix(visit):
    page, paper = visit("single.html"), "getComputedStyle(document.body).backgroundColor"
    folded = page.locator("main details .card").first
    page.emulate_media(color_scheme="dark")
    assert (page.evaluate(paper), folded.evaluate("e => e.checkVisibility()")) == ("rgb(21, 24, 29)", False)
    page.emulate_media(media="print")
    assert (page.evaluate(paper), folded.evaluate("e => e.checkVisibility()")) == ("rgb(255, 255, 255)", True)
    assert not page.locator(".appendix").is_visible()
    assert len(PdfDocument(page.pdf(format="A4"))) <= 10
