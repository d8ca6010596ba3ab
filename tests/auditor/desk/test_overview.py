"""The class overview in Chromium, on real audits."""

import io
import shutil
from contextlib import closing
from urllib.parse import unquote

import lxml.html
import pypdfium2
import pytest

from auditor.cohort import grading
from tests.support.desk import STATS, Client


def names(page):
    return [text.split()[0] for text in page.locator("#students tbody tr:visible td.name").all_inner_texts()]


def dead_links(out, name="index.html"):
    dead = []
    for link in set(lxml.html.parse(out / name).xpath("//a/@href")):
        path, _, anchor = map(unquote, link.partition("#"))
        file = out / (path or name)
        if not file.is_file() or (anchor and not lxml.html.parse(file).xpath("//*[@id=$id]", id=anchor)):
            dead.append(link)
    return dead


def test_held_late_missing_failed_and_decided_marks_each_have_a_row(page, term):
    desk = Client(term.out)
    desk.send(desk.student("student-01", "A2"), "item-1", value="17")
    desk.board.folder.write_overview()
    page.goto((term.out / "index.html").as_uri())
    assert names(page) == [*(f"student-0{number}" for number in range(1, 7)), "사학생"]
    assert "‘보고서’ 항목에 17점" in page.inner_text("#decisions") and not dead_links(term.out)
    states = {"held": "245", "late": "3", "unaudited": "6", "decided": "1235"}
    for state, numbers in states.items():
        page.select_option("#state", state)
        assert [name for name in names(page) if name != "사학생"] == [f"student-0{number}" for number in numbers]
    page.select_option("#state", "absent")
    assert "사학생" in names(page)
    page.select_option("#state", "")
    page.select_option("#grade", "A+")  # nobody's total is one
    assert names(page) == ["student-01"]
    page.select_option("#grade", "")
    page.fill("#search", "20260003")
    assert names(page) == ["student-03"] and "1일 늦었다" in page.inner_text("#students")
    page.fill("#search", "")

    # One fault is one row, though its programs differ in their names, and its example shows nobody's path.
    page.locator(".faults summary").first.click()
    assert page.locator(".holders").first.inner_text().split() == ["student-01", "student-02", "student-03"]
    examples = "".join(page.locator(".example").all_text_contents())
    assert "print(max(" in examples and "20260001" not in examples and "stats.py" not in examples

    with closing(pypdfium2.PdfDocument(io.BytesIO(page.pdf()))) as printed:
        assert len(printed) <= 3
    page.set_viewport_size({"width": 375, "height": 700})
    edges = page.locator("#students td").evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().right)")
    assert max(edges) <= page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_pages_lead_to_each_other_and_a_students_folder_to_nobody_elses(page, term):
    page.goto((term.out / "index.html").as_uri())
    page.get_by_role("link", name="코드 유사도").first.click()
    assert page.locator("section").first.get_attribute("id") == "identical"
    assert not dead_links(term.out, "similarity.html")
    page.get_by_role("link", name="분반 현황").click()
    page.locator("#concerns a[href='similarity.html#identical']").click()
    page.locator("#identical").get_by_role("link", name="student-03").click()
    for onward in ("appendix.html", "report.html"):
        links = page.locator("a[href]").evaluate_all("links => links.map(link => link.href)")
        assert all(link.startswith(((term.out / "student-03").as_uri(), "data:")) for link in links)
        page.locator(f"a[href^='{onward}']:visible").first.click()
        page.wait_for_url(f"**/student-03/{onward}*")


def test_during_a_run_every_link_leads_somewhere(page, term, monkeypatch):
    monkeypatch.setattr(grading, "_OVERVIEW_SECONDS", 0)
    monkeypatch.setattr(grading, "_OVERVIEW_SHARE", float("inf"))
    term.write({f"more/student-0{number}/twice.py": "def twice(n):\n    return n\n" for number in (3, 4, 8)})
    term.write({"more/student-03/stats.py": STATS})

    def stop():
        raise SystemExit

    with pytest.raises(SystemExit):
        term.cohort("more", "A2", "--marks-only", after_each=stop)
    shutil.rmtree(term.root / "more")
    page.goto((term.out / "index.html").as_uri())
    assert "1개는 아직 감사하지 않았다" in page.inner_text("#running") and not dead_links(term.out)
    rows = {row.split()[0]: row for row in page.locator("#students tbody tr").all_inner_texts()}
    assert "채점이 아직 끝나지 않았다" in rows["student-04"] and "대기 중" in rows["student-08"]
