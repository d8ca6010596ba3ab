"""The desk in Chromium, on real audits."""

import re

from playwright.sync_api import expect

from auditor.results.class_folder import ClassFolder
from tests.support.desk import CRASHING, STATS, Term, marks_in

ONE, TWO, THREE, FOUR, FIVE = (f"student-0{number}" for number in range(1, 6))


def press(page, key):
    """Press a key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)


def keys(page, *steps):
    """Press single keys, and type all else."""
    for step in steps:
        is_key = (len(step) == 1 and step.isascii()) or step in ("Tab", "Space")
        (page.keyboard.press if is_key else page.keyboard.insert_text)(step)


def visit(page, name, id="A1", fault=False):
    page.goto(f"{'/'.join(page.url.split('/')[:3])}/student?name={name}&assignment={id}")
    if fault:
        press(page, "n")


def save(page, term, form):
    """Press Enter in a form. What it announced must be what is saved, reported and exported. Return those marks."""
    output = page.locator(f"#{form} output")
    expect(output).to_contain_text("→")
    marks = marks_in(output.inner_text())
    press(page, "Enter")
    assert marks and marks_in(page.inner_text("#saved")) == marks
    exported = {id: term.exported(id) for id in {id for _, id in marks}}
    for (name, id), mark in marks.items():
        assert exported[id][name] == mark
        assert f"{id} {'보류' if mark is None else f'{mark:g}점'}" in term.report(name)
    return {name: mark for (name, _), mark in marks.items()}


def fill(page, form, value, words):
    page.locator("#more").evaluate("fold => fold.open = true")
    page.fill(f"#{form} [name=value]", value)
    page.fill(f"#{form} [name=words]", words)


def assert_shows_no_id(page, term):
    text, folder = page.locator("body").inner_text(), ClassFolder(term.out)
    ids = [finding.id for name in folder.names() for finding in folder.record(name).findings]
    assert not [id for id in (*ids, "writeup", "조정 파일") if id in text]
    assert not re.search(r"\b[0-9a-f]{8,}\b", text.replace("2026000", ""))


def test_one_verdict_covers_a_fault_and_is_changed_and_undone_for_all(page, term, serve):
    page.goto(serve(term))
    assert_shows_no_id(page, term)
    expect(page.locator("a[href*='similarity.html#']")).to_contain_text(f"{ONE}, {THREE}")
    press(page, "l")
    keys(page, "/", "나학생")
    press(page, "Enter")
    press(page, "n")
    expect(page.locator("h1")).to_contain_text(TWO)
    expect(page.locator("#here")).to_contain_text("print(min(values))")
    expect(page.locator("#verdict")).to_contain_text("프로그램은 100점이다. 이를 인정하면 이 과제는 84점이다")
    assert_shows_no_id(page, term)

    keys(page, "3", "m", "최솟값을 구했다")
    assert save(page, term, "verdict") == {ONE: 97, TWO: 97, THREE: 87}
    assert page.locator("#finding .badge").all_inner_texts() == ["경미"] and "치명적" not in term.report(ONE)
    expect(page.locator("#comments option")).to_have_count(2)  # with the reason for the times

    # The verdict is changed from another student's page, with one student taken out.
    visit(page, ONE, fault=True)
    keys(page, "p", "m", "한 낱말의 실수다", "Tab", "Tab", "Tab", "Tab", "Tab", "Tab", "Space")
    assert save(page, term, "verdict") == {ONE: 84, TWO: 84}
    assert "최솟값을 구했다" not in term.report(TWO) and "최솟값을 구했다" in term.report(THREE)
    keys(page, "d")
    assert save(page, term, "verdict") == {ONE: 100, TWO: 100}

    # Each undo says whose marks it moves, and takes back one whole action.
    for expected in ({ONE: 84, TWO: 84}, {ONE: 97, TWO: 97}, {ONE: 25, TWO: 25, THREE: 15}):
        press(page, "u")
        assert [name for name in (ONE, TWO, THREE) if name in page.inner_text(".entry")] == list(expected)
        assert save(page, term, "reverse") == expected
    page.get_by_role("link", name="결정 기록").click()
    expect(page.locator(".entry.undone")).to_have_count(3)
    assert_shows_no_id(page, term)


def test_each_held_mark_is_settled_on_its_page(page, term, serve):
    page.goto(serve(term))
    press(page, "j")
    expect(page.locator("#cause")).to_contain_text("제출 시각을 알 수 없어")
    assert "표준 출력5오류IndexError" in page.locator("#outputs").text_content().replace("\n", "")
    page.fill("#submitted [name=value]", "2026-04-22T10:00")
    page.fill("#submitted [name=words]", "메일로 받았다")
    assert save(page, term, "submitted") == {FOUR: 30}

    press(page, "j")
    expect(page.locator("#cause")).to_contain_text("stats.rb")
    expect(page.locator("#code .code")).to_contain_text("puts numbers.sum")
    assert page.locator("#adjust, #bonus").count() == 0
    assert_shows_no_id(page, term)
    page.select_option("#entry [name=value]", "port.py")
    page.get_by_role("button", name="다시 실행").click()
    expect(page.locator("#saved")).to_contain_text(f"{FIVE} A1: 보류 → 100점")
    assert term.exported("A1")[FIVE] == 100 and ClassFolder(term.out).record(FIVE).settings.sandbox != "none"

    press(page, "q")
    press(page, "j")
    expect(page.locator("#cause")).to_contain_text("과목의 채점 코드나 풀이를 불러온다")
    expect(page.locator("#here")).to_have_text("2from solution import twice")
    assert "_staff" not in page.locator("#outputs").text_content()
    keys(page, "d")
    assert save(page, term, "verdict") == {TWO: None}

    # The written reports are scored beside them. A correction replaces the points and the comment.
    press(page, "j")
    expect(page.locator(".document img")).to_have_count(2)
    expect(page.locator(".document img").first).to_have_js_property("naturalHeight", 1500)
    keys(page, "12", "Tab", "분석이 짧다")
    assert save(page, term, "item-1") == {ONE: 92}
    expect(page.locator(".document")).to_contain_text("<b>두 배</b>를 돌려준다.")
    keys(page, "20")
    assert save(page, term, "item-1") == {TWO: 100}
    visit(page, ONE, "A2")
    fill(page, "item-1", "15", "다시 읽었다")
    assert save(page, term, "item-1") == {ONE: 95}
    report = term.report(ONE)
    assert "‘보고서’ 항목에 15점" in report and not re.search("분석이 짧다|12점|writeup", report)
    assert_shows_no_id(page, term)


def test_the_other_forms_with_two_tabs_a_restart_and_a_resubmission(page, term, serve):
    page.goto(serve(term))
    visit(page, THREE)
    page.fill("#remark [name=words]", "잘 읽었다")
    for form, value, mark in (("due", "2026-04-22T23:59", 25), ("adjust", "-5", 20), ("bonus", "2", 22)):
        fill(page, form, value, "이유")
        assert save(page, term, form) == {THREE: mark}
    page.focus("#remark [name=words]")  # what was typed there has outlived three other forms
    assert save(page, term, "remark") == {THREE: 22} and "잘 읽었다" in term.report(THREE)
    page.locator("#code .code i").nth(7).click()
    keys(page, "<b>이 줄</b>이다")
    assert save(page, term, "note") == {THREE: 22}
    expect(page.locator(".said")).to_have_text("<b>이 줄</b>이다")
    keys(page, "p", "작은 실수다")
    assert save(page, term, "repair") == {THREE: 81}
    page.locator("#drop").get_by_text("5점을 뺐다").click()
    assert save(page, term, "drop") == {THREE: 86}

    # An older tab would have covered a student who has been given points since.
    older = page.context.new_page()
    older.goto(page.url)
    visit(older, TWO, fault=True)
    keys(older, "2", "m", "옛 탭에서 적었다")
    visit(page, ONE)
    fill(page, "score", "70", "직접 읽었다")
    assert save(page, term, "score") == {ONE: 70}
    press(older, "Enter")
    expect(older.locator("#problem")).to_contain_text(f"{ONE}: 화면을 연 뒤에")
    expect(older.locator("#verdict [value=major]")).to_be_checked()
    expect(older.locator("#verdict [name=words]")).to_have_value("옛 탭에서 적었다")
    assert term.exported("A1")[ONE] == 70

    # The desk is restarted, and a resubmission comes between reading and deciding.
    visit(page, ONE)
    fill(page, "score", "75", "고쳐 매겼다")
    page.goto(serve(term))
    visit(page, ONE)
    expect(page.locator("#score output")).to_contain_text("70점 → 75점")
    term.write({f"again/{ONE}/stats.py": CRASHING})
    term.cohort("again", "A1", "--marks-only", "--submitted", "2026-04-20T10:00")
    page.focus("#score [name=words]")
    press(page, "Enter")
    expect(page.locator("#problem")).to_contain_text("제출물이 바뀌었다")
    expect(page.locator("#score [name=value]")).to_have_value("75")
    expect(page.locator("#cause")).to_contain_text("다시 확인할 때까지")
    page.locator("#doubt p", has_text="70점").get_by_text("그대로 둔다").click()
    assert save(page, term, "doubt") == {ONE: 70}
    page.locator("#drop").get_by_text("70점").click()
    assert save(page, term, "drop") == {ONE: 50}
    page.keyboard.press("h")  # the first hand-in again, whose time the second one's had replaced
    assert save(page, term, "hand-in") == {ONE: None}


def test_sixty_students_with_eight_faults_are_settled_by_keyboard(page, serve, tmp_path):
    term = Term(tmp_path)
    lists = {"plain": [1, 2, 3], "single": [5], "negative": [-4, -2], "repeated": [7, 0, 7]}
    cases = term.cases({id: (" ".join(map(str, one)), f"{sum(one)}\n{max(one)}") for id, one in lists.items()})
    faults = [
        ("max(", "min("),
        ("total = 0", "total = 1"),
        ("max(numbers)", "max(*numbers)"),
        ("max(numbers)", "max(0, *numbers)"),
        ("in numbers:", "in set(numbers):"),
        ("in numbers:", "in numbers[:2]:"),
        ("max(numbers)", "numbers[0]"),
        ("print(total)", "print(totl)"),
    ]
    programs = [*(STATS.replace(*fault) for fault in faults), STATS, STATS]
    term.write({"course.toml": f'name = "과목"\n[[assignments]]\nid = "A1"\ntitle = "합"\nnames = ["stats"]\n{cases}'})
    for number in range(60):
        program = programs[number % 10].replace("numbers", ("numbers", "values")[number // 30])
        term.write({f"in/student-{number:02}/stats.py": program})
    term.cohort("in", "A1", "--marks-only")
    page.goto(serve(term))
    while page.locator("#next [data-key=j]").count():
        press(page, "j")
        keys(page, "3")
        press(page, "Enter")
    expect(page.locator("#next")).to_contain_text("정할 것이 남지 않았다")
    events = ClassFolder(term.out).decisions.events()
    covered = sorted([int(made.override.submission[-2:]) for made in event.added] for event in events)
    assert [sorted(numbers) for numbers in covered] == [list(range(fault, 60, 10)) for fault in range(8)]
    assert sorted(term.exported("A1").values()) == [97] * 48 + [100] * 12
