"""An assignment of functions, from the course file to the student's folder."""

import json
import subprocess
import zipfile

import pytest

from auditor import api
from auditor.course.model import load_course
from auditor.similarity.members import read_starter
from tests.support.repositories import write_tree

MARKER = "zq7secret"
SOLUTION = f"""\
import random

def square(x):  # {MARKER}
    return x * x

def norm2(xs):
    return sum(square(x) for x in xs)

def find(xs, x):
    '''
    >>> find([1, 3, 5], 3)
    1
    '''
    if x not in xs:
        raise ValueError(x)
    return xs.index(x)

def roll():
    return random.randint(1, 6)

DATA = list(range(100))
print(norm2([1, 2]), norm2(DATA), roll())
"""
STARTER = """\
import random

def square(x):
    raise NotImplementedError

def norm2(xs):
    raise NotImplementedError

def find(xs, x):
    return 1

def given(items=[]):
    items.append(undefined_name)
"""
COURSE = f"""\
name = "과목"
donors = false

[[assignments]]
id = "HW1"
title = "함수"
names = ["hw"]
solution = "solution.py"
starter = "hw.py"

[[assignments.functions]]
name = "square"
calls = ["square(2)", "square(5)"]

[[assignments.functions]]
name = "norm2"
calls = ["norm2([3, -8, 4, 1])"]
requires = "len(xs) > 1"

[[assignments.functions]]
name = "find"
calls = ["find([7, 2, 9, 2], 9)", "find([4, 1, 6], 1)", "find([1], 2)"]
hidden = ["find(['{MARKER}', 'b'], 'b')"]

[[assignments.functions]]
name = "roll"
calls = ["roll()"]
"""
RIGHT = {
    "square": "def square(x):\n    return x**2",
    "norm2": "def norm2(xs):\n    total = 0\n    for x in xs:\n        total += square(-x)\n    return total",
    "find": "def find(xs, x):\n    return list(xs).index(x)",
    "roll": "def roll():\n    random.seed(1)\n    return random.choice(range(1, 7))",
}
NOISE = [
    "import random\nimport a_package_that_is_nowhere\n%matplotlib inline",
    "open('absent.csv')",
    "while True: pass",
    "x =",
]


def notebook(**changed):
    sources = [*NOISE, *filter(None, (RIGHT | changed).values())]
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [{**cell, "source": source.splitlines(keepends=True)} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)


@pytest.fixture(scope="module")
def staff(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staff")
    write_tree(folder, {"course.toml": COURSE, "solution.py": SOLUTION, "hw.py": STARTER})
    return folder


@pytest.fixture
def audit(staff, tmp_path):
    def run(files, *flags):
        write_tree(tmp_path / "work", files)
        command = ["audit", tmp_path / "work", "--course", staff / "course.toml", "--out", tmp_path / "out"]
        api.main([*map(str, command), *(flags or ["--marks-only"])])
        return api.load(tmp_path / "out")

    return run


def score(record):
    return record["assignments"][0]["score"]


def found(record, rule):
    return [finding for finding in record["findings"] if finding["rule"] == rule]


def test_other_cells_cost_a_right_function_nothing(audit):
    assert score(audit({"final (1).ipynb": notebook(), "hw.py": STARTER})) == 100


def test_a_wrong_helper_costs_its_own_points_by_the_share_of_its_calls(audit):
    record = audit({"hw.ipynb": notebook(square="def square(x):\n    return 2 * abs(x)")})
    assert score(record) == 87.5
    [finding] = found(record, "wrong-result")
    assert "`square(5)`" in str(finding["tables"]) and "기대 `25`, 실제 `10`" in str(finding["tables"])


def test_a_helper_that_passes_its_own_calls_is_not_replaced(audit):
    assert score(audit({"hw.ipynb": notebook(square="def square(x):\n    return x * abs(x)")})) < 80


def test_what_is_untouched_or_missing_is_not_attempted_and_the_handout_is_not_blamed(audit):
    record = audit({"hw.py": STARTER.replace("def norm2(xs):\n    raise NotImplementedError", RIGHT["norm2"])})
    assert score(record) == 25  # `find` is right by luck on two calls
    assert sorted(finding["key"] for finding in found(record, "not-attempted")) == ["find", "roll", "square"]
    assert not any(finding["line"] in (15, 16) for finding in record["findings"])
    assert not found(record, "run-failure")


def test_the_hidden_calls_of_a_function_that_was_not_attempted_are_no_second_finding(audit):
    record = audit({"hw.ipynb": notebook(find="")})
    assert score(record) == 75
    assert found(record, "not-attempted") and not found(record, "hidden-failure")


def test_generated_calls_catch_a_table_of_answers_and_a_bad_die_is_caught(audit):
    cheats = {"norm2": "def norm2(xs):\n    return 90", "roll": "def roll():\n    return random.randrange(6)"}
    assert 62.5 <= score(audit({"hw.ipynb": notebook(**cheats)})) < 70


def test_a_slip_gets_its_cell_and_a_patch_for_the_notebook_and_a_doubtful_input_costs_nothing(audit, tmp_path):
    last = "def find(xs, x):\n    return len(xs) - 1 - xs[::-1].index(x)"
    record = audit({"hw.ipynb": notebook(norm2=RIGHT["norm2"].replace("= 0", "= 1"), find=last)}, "--budget", "0")
    assert score(record) == 75
    assert [finding["severity"] for finding in found(record, "unchecked-input")] == ["note"]
    [fault] = found(record, "located-fault")
    assert (fault["cell"], fault["line"], fault["fix"]["status"]) == (6, 2, "verified")
    assert fault["counterexample"]["inputs"][0][1].startswith("xs = [")
    subprocess.run(["git", "apply"], input=fault["fix"]["diff"].encode(), cwd=tmp_path / "work", check=True)
    assert (tmp_path / "work/hw.ipynb").read_text() == notebook(find=last)


def test_neither_the_solution_nor_a_hidden_call_nor_a_helpers_answer_reaches_the_student(audit, tmp_path):
    telling = {
        "square": "def square(x):\n    return 0",
        "norm2": "def norm2(xs):\n    return square(111111)",
        "find": "def find(xs, x):\n    import glob\n"
        "    raise KeyError(xs, [open(n).read()[:99] for n in glob.glob('*.py')])",
    }
    assert score(audit({"hw.ipynb": notebook(**telling)})) == 25
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    contents = [path.read_bytes() for path in files]
    for archive in (zipfile.ZipFile(path) for path in files if path.suffix == ".zip"):
        contents += map(archive.read, archive.namelist())
    assert any(b"def norm2" in data for data in contents)
    assert not any(secret.encode() in data for data in contents for secret in (MARKER, str(111111**2), '"table":'))


def test_a_course_file_is_written_from_the_solution_and_proved(staff, tmp_path, capsys):
    course = tmp_path / "course.toml"
    assert api.main(["init", "--from", str(staff / "solution.py"), str(course)]) == 0
    calls = {function.name: function.calls for function in load_course(course).assignments[0].functions}
    assert calls == {"norm2": ("norm2([1, 2])", "norm2(DATA)"), "find": ("find([1, 3, 5], 3)",), "roll": ("roll()",)}
    assert api.main(["init", "--check", str(course)]) == 0
    assert api.main(["init", "--from", str(staff / "solution.py"), str(course)]) == 2


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        ("square(2)", "square(2, 3)", 2, "TypeError"),
        ("square(2)", "square(nowhere)", 2, "NameError"),
        ("square(2)", "square(2", 2, "Python 식"),
        ("square(2)", "square(2)[0]", 2, "답하지 못했다"),
        ("len(xs) > 1", "len(ys) > 1", 2, "requires"),
        ("len(xs) > 1", "len(xs) > 9", 1, "requires"),
    ],
)
def test_a_mistake_in_the_course_file_is_named(staff, capsys, old, new, status, said):
    (staff / "other.toml").write_text(COURSE.partition('[[assignments.functions]]\nname = "find"')[0].replace(old, new))
    assert api.main(["init", "--check", str(staff / "other.toml")]) == status
    assert said in "".join(capsys.readouterr())


def test_the_hook_blocks_only_on_the_students_own_lines(staff, tmp_path, capsys, monkeypatch):
    write_tree(tmp_path, {"hw.py": STARTER})
    monkeypatch.chdir(tmp_path)
    assert api.main(["check"]) == 1
    assert api.main(["check", "--course", str(staff / "course.toml")]) == 0
    write_tree(tmp_path, {"hw.py": STARTER.replace("return 1", "return also_undefined")})
    assert api.main(["check", "--course", str(staff / "course.toml")]) == 1


def test_objects_functions_and_lambdas_can_be_arguments(tmp_path):
    code = "class Box:\n    def __init__(self, v): self.v = v\ndef twice(x): return 2 * x\n"
    code += "def use(box, f): return Box(f(box.v))\n"
    course = (
        COURSE.partition("starter")[0]
        + """functions = [
        { name = "twice", calls = ["twice(1)"] },
        { name = "use", calls = ["use(Box(3), twice)", "use(Box(3), lambda v: -v).v"] },
    ]"""
    )
    wrong = code.replace("2 * x", "x")
    write_tree(tmp_path, {"course.toml": course, "solution.py": code, "work/hw.py": wrong})
    assert score(api.audit(tmp_path / "work", tmp_path / "out", course=tmp_path / "course.toml", budget=0)) == 50


def test_the_starter_is_left_out_of_similarity(staff):
    assert [file.text for file in read_starter([], load_course(staff / "course.toml"))] == [STARTER]


def test_a_course_extends_the_built_in_one_and_an_untouched_program_is_not_attempted(tmp_path):
    course = 'extends = "ite4005"\n[[assignments]]\nid = "A1"\nweight = 3\n[[assignments]]\nid = "HW5"\ntitle = "합"\n'
    course += 'names = ["add"]\nstarter = "add.py"\n'
    course += 'cases = [{ id = "a", answers."-" = "a" }, { id = "b", answers."-" = "b" }]'
    write_tree(
        tmp_path, {"course.toml": course, "a": "0", "b": "5", "add.py": "print(0)\n", "work/add.py": "print(0)\r\n"}
    )
    loaded = load_course(tmp_path / "course.toml")
    assert [one.id for one in loaded.assignments] == ["A1", "A2", "A3", "A4", "HW5"]
    assert (loaded.assignments[0].task, loaded.assignments[0].weight) == ("apriori", 3)
    record = api.audit(tmp_path / "work", tmp_path / "out", course=tmp_path / "course.toml", only=["HW5"], budget=0)
    assert score(record) == 0 and "시도하지 않은" in record["assignments"][0]["reason"]


def test_a_relative_import_finds_the_module_beside_the_functions(audit):
    source = "\n".join(["import random", "from .power import TWO", *RIGHT.values()]).replace("x**2", "x**TWO")
    assert score(audit({"src/hw.py": source, "src/power.py": "TWO = 2\n"})) == 100
