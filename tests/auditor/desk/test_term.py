"""A whole term at the desk, in a real browser."""

import signal
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.repositories import zipped

ROSTER = "학번,이름,이메일\n001,가,1@x.invalid\n002,나,2@x.invalid\n003,다,3@x.invalid\n"
HEADER = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission),Feedback comments\n"
NUMBERS = {"가": 1, "나": 2, "다": 3}
PATIENCE = 120_000


@pytest.fixture
def page():
    expect.set_options(timeout=PATIENCE)
    with chromium() as browser:
        opened, problems = browser.new_page(viewport={"width": 1366, "height": 768}), []
        opened.set_default_timeout(PATIENCE)
        opened.on("pageerror", lambda error: problems.append(error))
        opened.on("console", lambda message: problems.append(message.text))
        yield opened
        assert not problems


def download(room, id, programs, late=(), day=19):
    """Grade one Moodle download, with its worksheet."""
    zipped(
        room.root / f"{id}.zip",
        {f"{who}_{NUMBERS[who]}_assignsubmission_file/{id}.py": text for who, text in programs.items()},
    )
    days = {who: 21 if who in late else day for who in NUMBERS}
    rows = [f"Participant {n},{who},{n}@x.invalid,,,100.00,2026-04-{days[who]} 12:00,\n" for who, n in NUMBERS.items()]
    room.write({f"{id}.csv": HEADER + "".join(rows), "roster.csv": ROSTER})
    assert room.cohort(f"{id}.zip", "--only", id, "--worksheet", f"{id}.csv", "--roster", "roster.csv") == 0


def press(page, key):
    """Press a key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)


def test_a_whole_term(room, serve, page):
    manual = 'manual = [{ id = "report", title = "보고서", points = 20 }]'
    room.course(top="[late]\nper_day = 10", A1="due = 2026-04-20T23:59:00+09:00", A2=manual)
    download(room, "A1", {"가": "major\nminor", "나": "pass\nminor", "다": "major"}, late=["나"])
    server, address = serve()

    # The first screen says what to do. One key confirms a proposal for both who have it; another takes it back.
    page.goto(address)
    expect(page.locator("#next")).to_contain_text("다음 할 일: 감점 제안 A1 minor 결함 (2건)")
    press(page, "j")
    expect(page.locator("#code .marked")).to_have_text("2minor")
    press(page, "d")
    expect(page.locator("h1")).to_have_text("나_2")
    press(page, "u")
    page.keyboard.press("a")
    press(page, "c")
    expect(page.locator("#saved")).to_contain_text("가_1 A1 90 → 88, 나_2 A1 90 → 88")  # the second was a day late
    expect(page.locator("#next")).to_contain_text("정할 것이 남지 않았다")

    # An appeal is upheld by mouse, and a line gets a comment.
    press(page, "l")
    page.get_by_role("link", name="다_3", exact=True).click()
    page.locator("#issues").get_by_text("major 결함").click()
    page.locator("#verdict textarea").fill("이의 신청을 받아들였다")
    page.get_by_role("button", name="철회 → 100점").click()
    expect(page.locator("#score")).to_contain_text("100")
    page.wait_for_load_state()
    page.locator("#code .code i").first.click()
    page.keyboard.insert_text("<b>이 줄</b>은 괜찮다")
    press(page, "Enter")
    expect(page.locator(".said")).to_have_text("<b>이 줄</b>은 괜찮다")
    page.keyboard.press("r")
    expect(page.frame_locator("#report").locator("body")).to_contain_text("이의 신청을 받아들였다")

    # The server is killed. The second download and a resubmission come, and it is started again.
    server.kill()
    server.communicate()
    download(room, "A2", {"가": "pass", "나": "major", "다": "pass"})
    download(room, "A1", {"가": "pass\nminor"}, day=20)
    server, address = serve()
    page.goto(address)
    press(page, "j")
    for points in ("20", "15", "10"):
        expect(page.locator("#item-1 [name=value]")).to_be_focused()
        page.keyboard.insert_text(points)
        press(page, "Enter")
    expect(page.locator("#next")).to_contain_text("결정한 뒤에 바뀐 제출물")
    press(page, "j")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_role("button", name="그대로 둔다").click()
    expect(page.locator("#next")).to_contain_text("auditor feedback")
    server.send_signal(signal.SIGINT)
    assert (server.communicate(timeout=PATIENCE / 1000)[1], server.returncode) == ("", 0)

    assert [[row[name] for name in ("학번", "A1 점수", "A2 점수")] for row in room.table("out/term.csv")] == [
        ["001", "98", "100"],
        ["002", "88", "87"],
        ["003", "100", "90"],
    ]
    room.write({"book.csv": "학번,총점\n001,\n002,\n003,\n"})
    assert room.run("gradebook", "book.csv", "--column", "총점", "--out", "filled.csv", "--points", "100") == 0
    assert [float(row["총점"]) for row in room.table("filled.csv")] == [99, 87.5, 95]
    assert room.run("feedback", "--assignment", "A1", "--out", "back.zip") == 0
    with zipfile.ZipFile(room.root / "back.zip") as archive:
        reports = {name.partition("_assign")[0]: archive.read(name).decode() for name in archive.namelist()}
    assert list(reports) == ["가_1", "나_2", "다_3"]
    assert "1일 늦었다" in reports["나_2"] and "&lt;b&gt;이 줄" in reports["다_3"]
    assert not any("다_3" in reports[who] or "이의 신청" in reports[who] for who in ("가_1", "나_2"))
