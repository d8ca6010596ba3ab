"""Whole audits of small programs: the mark rests on the first pass alone."""

import pytest

from auditor import api
from auditor.course.model import load_course
from auditor.pipeline.ledger import Ledger
from auditor.pipeline.request import Request, timing_of
from rules.finding import Withdrawal
from tests.support.courses import write_course
from tests.support.programs import APRIORI, TREE, planted
from tests.support.records import finding
from tests.support.repositories import write_tree

CASES = "".join(
    f"[[assignments.cases]]\nid = 'c{n}'\ninputs.'-' = '{n}.in'\nanswers.'-' = '{n}.out'\n" for n in range(3)
)
DATA = {f"{n}.{end}": text for n in range(3) for end, text in (("in", f"{n + 2}\n"), ("out", f"{(n + 2) ** 2}\n"))}
SQUARE = "n = int(input())\nprint(n * n)\n"


def audited(tmp_path, source, settings="", **options):
    course = write_course(tmp_path, f"names = ['square']\n{settings}\n{CASES}", DATA)
    write_tree(tmp_path / "s", {"square.py": source})
    return api.audit(tmp_path / "s", tmp_path / "out", course=course, **options)


def with_limit(tmp_path, source, limit):
    course = write_course(tmp_path, f"names = ['square']\n{CASES}", DATA)
    course.write_text(f"limits.case_cpu = {limit}\n{course.read_text()}")
    write_tree(tmp_path / "s", {"square.py": source})
    return api.audit(tmp_path / "s", tmp_path / "out", course=course, marks_only=True)["assignments"][0]


def built_in(tmp_path, name, files, **options):
    write_tree(tmp_path / "s", files)
    return api.audit(tmp_path / "s", tmp_path / f"out{len(options)}", only=[name], budget=0, **options)


@pytest.mark.parametrize("slip", ["n * n if n < 4 else n + n", "n * n if n < 4 else len(n)", "{2: 4, 3: 9}.get(n)"])
def test_slips_that_pass_the_same_cases_get_one_mark_whatever_the_search_finds(tmp_path, slip):
    assert audited(tmp_path, SQUARE.replace("n * n", slip), budget=0)["score"] == 66.67


def test_a_constant_gets_the_cases_that_it_passes_and_is_told(tmp_path):
    record = audited(tmp_path, "input()\nprint(9)\n", marks_only=False, budget=0)
    assert record["score"] == 33.33 and "no-algorithm" in [found["rule"] for found in record["findings"]]


def test_an_untouched_handout_gets_nothing(tmp_path):
    assert (
        audited(tmp_path, "def square(n):\n    raise NotImplementedError\n\n\nprint(square(input()))\n")["score"] == 0
    )


@pytest.mark.parametrize(
    ("source", "score"), [("input()\nraise NotImplementedError\n", 10), ("print(len(input().split(',')))\n", None)]
)
def test_under_its_own_rubric_a_stub_is_lowest_and_a_constant_is_held(tmp_path, source, score):
    assert audited(tmp_path, source, "rubric.marking = 'rubric'", marks_only=True)["score"] == score


def test_a_tree_that_works_out_its_gains_and_then_answers_the_majority_is_a_real_attempt(tmp_path):
    source = planted(TREE, "if attribute is None or row[attribute] not in children:", "if True:")
    record = built_in(tmp_path, "A2", {"dt.py": source}, marks_only=True)
    assert 20 <= record["score"] <= 60 and "no-algorithm" not in [found["rule"] for found in record["findings"]]


@pytest.mark.parametrize(("test", "kind"), [("if missing:", "same-cause"), ("while count < most:", "charged")])
def test_a_static_finding_at_the_line_of_a_crash_is_free_only_if_it_is_that_fault(tmp_path, test, kind):
    source = f"count = 0\nmost = 2j\n{test}\n    print(count)\n{APRIORI}"
    [result] = built_in(tmp_path, "A1", {"apriori.py": source}, marks_only=True)["assignments"]
    static = {one["id"] for one in result["observations"] if one["kind"] == "code"}
    assert [charge["kind"] for charge in result["charges"] if charge["finding"] in static] == [kind]


def test_marks_only_gives_the_full_mark_and_only_the_full_audit_explains_it(tmp_path):
    files = {"apriori.py": planted(APRIORI, ">=", ">")}
    quick, full = built_in(tmp_path, "A1", files, marks_only=True), built_in(tmp_path, "A1", files)
    assert quick["score"] == full["score"] < 100
    assert [any(found["fix"] for found in record["findings"]) for record in (quick, full)] == [False, True]


def test_a_patch_is_offered_and_moves_no_mark(tmp_path):
    [result] = audited(tmp_path, SQUARE.replace("n * n", "n + n"))["assignments"]
    assert result["score"] == 33.33
    assert [one["verdict"] for one in result["repaired"] if one["kind"] == "course"] == ["passed"] * 3


def test_a_case_that_never_ends_fails_against_the_courses_limit(tmp_path):
    result = with_limit(tmp_path, SQUARE.replace("print", "while n == 4:\n    pass\nprint"), 0.2)
    assert (result["score"], result["cases"][2]["status"]) == (66.67, "timed-out")


@pytest.mark.parametrize(("pace", "score"), [(1, 100), (0.2, None)])
def test_a_case_just_over_the_limit_passes_and_one_near_the_end_of_the_wait_is_held(tmp_path, monkeypatch, pace, score):
    monkeypatch.setattr("auditor.lab.workshop.pace", lambda seconds: pace)
    busy = f"import time\nwhile n == 4 and time.process_time() < 1.05:  # {pace}\n    pass\nprint"
    assert with_limit(tmp_path, SQUARE.replace("print", busy), 0.8)["score"] == score


def test_without_a_limit_of_the_course_the_wait_follows_the_reference(tmp_path, monkeypatch):
    monkeypatch.setenv("AUDITOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("auditor.pipeline.request.pace", lambda: 1)
    files = DATA | {"solve.py": SQUARE}
    timed = Request.build(write_course(tmp_path, f"reference = ['python3', 'solve.py']\n{CASES}", files)).timings["HW1"]
    assert timed.is_binding and timed.wait < 120
    untimed = Request.build(write_course(tmp_path, CASES, DATA)).timings["HW1"]
    assert (untimed.is_binding, untimed.wait) == (False, 120)


def test_a_slow_machine_waits_longer_and_marks_only_hardly_waits(monkeypatch, tmp_path):
    monkeypatch.setenv("AUDITOR_CACHE", str(tmp_path))
    monkeypatch.setattr("auditor.pipeline.request.pace", lambda: 2.1)
    course = load_course()
    waits = [timing_of(course, course.assignments[0], {}, marks_only).wait for marks_only in (False, True)]
    assert waits == [1200, 30]
    monkeypatch.setattr("auditor.pipeline.request.pace", lambda: 1)
    assert timing_of(course, course.assignments[0], {}, marks_only=False).wait == 1200


def test_the_second_pass_can_neither_weigh_anew_nor_withdraw_what_a_mark_rests_on():
    ledger, first = Ledger(), finding("major", id="f")
    ledger.add(first)
    ledger.sealed.add("f")
    ledger.add(finding("note", id="f", line=7, proposed=True))
    ledger.add(Withdrawal("f", "없던 일이다."))
    assert [(f.severity, f.proposed, f.line) for f in ledger.findings.values()] == [("major", False, 7)]


def test_marks_only_by_cases_is_held_if_the_course_then_asks_for_the_rubric(tmp_path):
    assert audited(tmp_path, SQUARE, marks_only=True)["score"] == 100
    course = write_course(tmp_path, f"names = ['square']\nrubric.minor = 1\n{CASES}", DATA)
    assert api.main(["report", str(tmp_path / "out"), "--course", str(course)]) == 0
    assert api.load(tmp_path / "out")["score"] is None


def test_a_wrong_program_is_not_made_right_by_running_it_as_python_2(tmp_path):
    assert audited(tmp_path, "n = input()\nprint(n**2 if n != str(n) else 4)\n", marks_only=True)["score"] == 33.33
