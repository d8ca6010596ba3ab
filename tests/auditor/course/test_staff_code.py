import pickle
import shutil

import pytest

from auditor import api
from auditor.course.cases import prepare
from auditor.course.model import load_course
from auditor.course.pytest_cases import list_tests
from auditor.pipeline.request import Request
from rules.lab import Experiment, NotChecked
from tests.support.courses import index_with_pytest, run_cases, write_course

DRIVEN = """\
names = ["halve"]
driver = "staff/driver.py"
cases = [
    { id = "even", args = ["8"], inputs."-" = "two.txt", answers."-" = "four.txt" },
    { id = "zero", args = ["8"], inputs."-" = "zero.txt", answers."-" = "four.txt" },
]
"""
DRIVER_FILES = {
    "staff/driver.py": "import sys\nimport halve\nprint(halve.divide(int(sys.argv[1]), int(input())))\n",
    "two.txt": "2\n",
    "zero.txt": "0\n",
    "four.txt": "4\n",
}
DIVIDE = "def divide(a, b):\n    return a // b\n"
TESTS = """\
import pytest
from halve import divide

@pytest.mark.parametrize("a, half", [(8, 4), (7, 3.5)])
def test_half(a, half):
    assert divide(a, 2) == half

class TestZero:
    def test_gives_none(self):
        assert divide(1, 0) is None
"""
CHECKED = """\
compare = { kind = "command", run = ["python3", "check.py"] }
cases = [{ id = "twelve", inputs."-" = "twelve.txt", answers."-" = "hint.txt" }]
"""
CHECKER_FILES = {
    "check.py": """\
import json, sys
from pathlib import Path
from arithmetic import divides
inputs, outputs, answers = map(Path, sys.argv[1:])
factors = [divides(int(word), int((inputs / "stdin").read_text())) for word in (outputs / "stdout").read_text().split()]
print("looked at", len(factors))
print(json.dumps({"score": sum(factors) / int((answers / "stdout").read_text()), "message": "약수가 아니다"}, indent=1))
""",
    "arithmetic.py": "def divides(a, b):\n    return b % a == 0\n",
    "twelve.txt": "12\n",
    "hint.txt": "2\n",
}


def task_and_case(course):
    request = Request.build(course)
    task, cases = prepare(request.assignments[0], request.data, {})
    return task, cases[0].case


def test_a_driver_runs_the_named_module_and_not_the_program_beside_it(tmp_path):
    tree = {"hw/Halve.py": DIVIDE, "hw/gui.py": "import sys, Halve\nprint(sys.argv)\n", "hw/driver.py": "print(4)\n"}
    subject = run_cases(write_course(tmp_path, DRIVEN, DRIVER_FILES), tmp_path / "student", tree)
    even, zero = subject.required
    assert (subject.entry, even.verdict.quality, even.run.command) == ("hw/Halve.py", "right", "python driver.py 8")
    assert [(frame.path, frame.line) for frame in zero.run.failure.frames] == [("hw/Halve.py", 2)]
    with pytest.raises(NotChecked, match="옵션"):
        subject.lab.run(Experiment(even.case, options=("--fast",)))


def test_each_staff_test_is_a_case_that_passes_fails_or_crashes(tmp_path, monkeypatch):
    index_with_pytest(tmp_path / "index", monkeypatch)
    course = write_course(tmp_path, 'names = ["halve"]\ntests = "test_hw.py"\n', {"test_hw.py": TESTS})
    tree = {"halve.py": "print('passed')\n" + DIVIDE, "conftest.py": "raise SystemExit\n"}
    passed, failed, crashed = run_cases(course, tmp_path / "student", tree).required
    assert (passed.case.id, passed.verdict.quality) == ("test_half-1", "right")
    assert failed.verdict.errors[0].examples == (
        "테스트의 줄: `assert divide(a, 2) == half`",
        "결과: `assert 3 == 3.5 +  where 3 = divide(7, 2)`",
    )
    assert (crashed.case.id, crashed.run.failure.kind) == ("TestZero.test_gives_none", "ZeroDivisionError")
    assert [(frame.path, frame.line) for frame in crashed.run.failure.frames] == [("halve.py", 3)]
    course = write_course(
        tmp_path,
        'names = ["halve"]\ntests = "test_hw.py"\nsupport = ["pytest.ini"]\n',
        {"pytest.ini": "[pytest]\nminversion = 99\n"},
    )
    with pytest.raises(NotChecked, match=r"pytest가.*minversion"):
        run_cases(course, tmp_path / "student", tree)


@pytest.mark.parametrize(
    ("source", "ids"),
    [
        ("N = [1, 2]\n@mark.parametrize('n', N)\ndef test_a(n): ...", ["test_a-1", "test_a-2"]),
        ("N = [1, 2]\nN.append(3)\n@mark.parametrize('n', N)\ndef test_a(n): ...", ["test_a"]),
        ("@mark.parametrize('n', range(3))\ndef test_a(n): ...", ["test_a"]),
        ("@mark.skip\ndef test_a(): ...\ndef test_b(): ...\ndef helper(): ...", ["test_b"]),
        ("class Base:\n  def test_a(s): ...\nclass Sums(Base, unittest.TestCase): ...", ["Sums.test_a"]),
    ],
)
def test_tests_are_listed_as_pytest_would_collect_them(source, ids):
    assert list_tests(source.encode(), "test_hw.py") == ids


def test_a_listed_case_sets_the_keys_of_its_test(tmp_path):
    settings = 'names = ["halve"]\ntests = "t.py"\ncases = [{ id = "test_half", points = 3 }]\n'
    [assignment] = load_course(write_course(tmp_path, settings, {"t.py": TESTS})).assignments
    assert [case.points for case in assignment.cases] == [3, 3, 1]
    with pytest.raises(api.InputError, match="없는 테스트다: test_haf"):
        load_course(write_course(tmp_path, settings.replace("test_half", "test_haf")))


def test_a_checker_accepts_any_valid_answer_and_gives_partial_credit(tmp_path):
    task, case = task_and_case(write_course(tmp_path, CHECKED, CHECKER_FILES))
    first, second, half = ({"-": text} for text in (b"2 6\n", b"3 4\n", b"3 5\n"))
    assert task.judge(case, first).quality == task.judge(case, second).quality == "right"
    assert task.distance(case, first, second) == 0
    verdict = task.judge(case, half)
    assert (verdict.quality, task.share(case, half, verdict)) == ("wrong", 0.5)
    assert "약수가 아니다" in verdict.summary
    assert verdict.errors[0].examples == ("입력: 표준 입력 `12`", "실제 표준 출력: `3 5`")


def test_a_checker_that_fails_holds_the_grade(tmp_path):
    with pytest.raises(NotChecked, match=r"채점기가 오류로 끝났다.*ValueError"):
        run_cases(write_course(tmp_path, CHECKED, CHECKER_FILES), tmp_path / "student", {"main.py": "print('two')\n"})


@pytest.mark.parametrize("printed", ["1", '{"score": 100}', '{"score": "1"}', '{"score": NaN}', ""])
def test_a_checker_must_print_a_score_from_0_to_1(tmp_path, printed):
    task, case = task_and_case(write_course(tmp_path, CHECKED, CHECKER_FILES | {"check.py": f"print({printed!r})"}))
    with pytest.raises(NotChecked, match="채점기"):
        task.judge(case, {"-": b"2 6\n"})


def test_a_checker_cannot_read_the_course_folder(tmp_path):
    source = f"try:\n    open({str(tmp_path / 'course/hint.txt')!r})\n"
    source += """except OSError:\n    print('{"score": 0}')\nelse:\n    print('{"score": 1}')\n"""
    task, case = task_and_case(write_course(tmp_path, CHECKED, CHECKER_FILES | {"check.py": source}))
    assert task.judge(case, {"-": b"2 6\n"}).metrics == {"score": 0}


def test_a_generator_makes_answered_cases_even_where_the_course_folder_is_absent(tmp_path):
    settings = 'generator = ["python3", "make.py"]\nreference = ["python3", "add.py"]\n'
    settings += 'cases = [{ id = "one", inputs."-" = "one.txt" }]\n'
    files = {
        "make.py": "import sys\nprint(*[sys.argv[1]] * int(sys.argv[2]))\n",
        "add.py": "print(sum(map(int, input().split())))\n",
        "one.txt": "1 2\n",
    }
    request = pickle.loads(pickle.dumps(Request.build(write_course(tmp_path, settings, files))))
    shutil.rmtree(tmp_path / "course")
    task, _ = prepare(request.assignments[0], request.data, {})
    assert isinstance(task, api.Generative)
    case = task.small_case(3)
    assert (case.inputs, case.answers) == ({"-": b"3 3 3 3\n"}, {"-": b"12\n"})
    assert next(iter(task.smaller(case))).inputs == {"-": b"0\n"}


def test_a_folder_is_an_input(tmp_path):
    settings = 'reference = ["sh", "-c", "cat $0/a.txt $0/deep/b.txt"]\n'
    settings += 'cases = [{ id = "corpus", args = ["pages"], inputs.pages = "data/" }]\n'
    course = write_course(tmp_path, settings, {"data/a.txt": "a\n", "data/deep/b.txt": "b\n", "data/.DS_Store": "x"})
    program = "import sys, pathlib\nfor p in sorted(pathlib.Path(sys.argv[1]).rglob('*.*')): print(p.read_text()[0])\n"
    [trial] = run_cases(course, tmp_path / "student", {"main.py": program}).required
    assert (list(trial.case.inputs), trial.verdict.quality) == (["pages/a.txt", "pages/deep/b.txt"], "right")


def test_a_long_wrong_line_is_shown_from_where_it_parts(tmp_path):
    files = {"in.txt": "1\n2\n", "out.txt": "same\n" + "7 " * 200 + "right\n"}
    settings = 'cases = [{ id = "a", inputs."-" = "in.txt", answers."-" = "out.txt" }]\n'
    task, case = task_and_case(write_course(tmp_path, settings, files))
    [flaw] = task.judge(case, {"-": b"same\n" + b"7 " * 200 + b"wrong\n"}).errors
    lead = "…" + "7 " * 10
    assert flaw.examples == ("입력: 표준 입력 `1 ⏎ 2`", f"2행의 기대한 출력: `{lead}right`, 실제 출력: `{lead}wrong`")
