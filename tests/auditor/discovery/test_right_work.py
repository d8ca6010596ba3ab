"""Right programs that a course's own ways of finding, feeding and comparing could fail, beside wrong ones."""

import shutil

import pytest

from auditor.pipeline.request import Request
from auditor.pipeline.session import open_session
from auditor.runtimes import resolver
from reference_impls.declared.comparison import Comparison
from rules.lab import NotChecked
from tests.support.courses import run_cases, write_course
from tests.support.repositories import write_tree

CASE = '[[assignments.cases]]\nid = "{0}"\ninputs."{1}" = "{0}.in"\nanswers."-" = "{0}.out"\n'
DATA = {"a.in": "3\n4\n", "a.out": "12\n", "b.in": "20\n20\n", "b.out": "400\n", "c.in": "10\n30\n", "c.out": "300\n"}
PROMPTED = 'w = int(input("side 1: "))\nh = int(input(f"side {1 + 1}: "))\n'
C = """#include <stdio.h>
int main(void) {
    int side[2];
    puts("Enter two sides");
    for (int i = 0; i < 2; i++) { printf("side %d: ", i); fflush(stdout); scanf("%d", &side[i]); }
    printf("%d\\n", side[0] * side[1]);
}
"""
CPP = """#include <iostream>
using namespace std;
int main() { cout << "w, h: " << flush; int w, h; cin >> w >> h; cout << w * h << endl; }
"""
JAVA = """public class area { public static void main(String[] args) {
    System.out.print("sides? ");
    java.util.Scanner in = new java.util.Scanner(System.in);
    System.out.println(in.nextInt() * in.nextInt());
} }
"""


def area(folder, tree, data=DATA, name="-"):
    cases = "".join(CASE.format(id, name) for id in "abc" if f"{id}.in" in data)
    return run_cases(write_course(folder, 'names = ["area"]\n' + cases, data), folder / "work", tree)


def passed(subject):
    return "".join(trial.case.id for trial in subject.required if trial.run.ok and trial.verdict.quality == "right")


@pytest.mark.parametrize(
    ("name", "source", "tool"),
    [
        ("area.py", PROMPTED + 'print(w * h)\ninput("Press Enter")\n', "sh"),
        ("area.py", 'print("Your input (two lines):")\nw = int(input("w: "))\nprint(w * int(input()))\n', "sh"),
        ("area.c", C, "gcc"),
        ("area.cpp", CPP, "g++"),
        ("area.java", JAVA, "javac"),
    ],
    ids=["input", "print", "c", "c++", "java"],
)
def test_a_prompt_is_no_part_of_the_result(tmp_path, name, source, tool):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    subject = area(tmp_path, {name: source}, {key: DATA[key] for key in ("a.in", "a.out")})
    [told] = [adaptation for adaptation in subject.adaptations if adaptation.deviates]
    assert (passed(subject), told.kind, told.places[0].path) == ("a", "prompts", name)


def test_prompts_cost_a_faulty_program_none_of_the_cases_that_it_gets_right(tmp_path):
    assert passed(area(tmp_path, {"area.py": PROMPTED + "print(w * h if w == 10 else 0)\n"})) == "c"


@pytest.mark.parametrize(
    "source",
    [
        PROMPTED + "print(w + h)\n",
        'w = int(input())\nprint("odd")\nh = int(input("h: "))\nprint(w * h)\n',
        'w = int(input())\nprint("the width is", w)\nh = int(input("h: "))\nprint(w * h)\n',
        PROMPTED + 'print("area: ", end="")\nprint(w * h)\n',
        'w = int(input("side " + 1))\nprint(w * int(input()))\n',
    ],
)
def test_no_wrong_program_passes_for_having_a_prompt(tmp_path, source):
    subject = area(tmp_path, {"area.py": source}, {key: DATA[key] for key in ("a.in", "a.out")})
    assert (passed(subject), subject.adaptations) == ("", ())


def test_prompts_that_the_answer_has_stay(tmp_path):
    subject = area(tmp_path, {"area.py": PROMPTED + "print(w * h)"}, {"a.in": "3\n4\n", "a.out": "side 1: side 2: 12"})
    assert (passed(subject), subject.adaptations) == ("a", ())


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("-", "가\n나\n".encode("utf-8-sig")),
        ("-", "가\r\n나\r\n".encode("cp949")),
        ("in.txt", "가\r\n나\r\n".encode("utf-16")),
    ],
)
def test_an_input_is_read_however_it_was_saved(tmp_path, name, saved):
    source = "print(input()[0] + input())" if name == "-" else "print(''.join(open('in.txt').read().split()))"
    assert passed(area(tmp_path, {"area.py": source}, {"a.in": saved, "a.out": "가나\n"}, name)) == "a"


def test_an_input_that_is_not_text_is_left_alone(tmp_path):
    source = "import sys\nprint(sys.stdin.buffer.read().hex())"
    assert passed(area(tmp_path, {"area.py": source}, {"a.in": b"\xe9\x01\r\n", "a.out": "e9010d0a"})) == "a"


@pytest.mark.parametrize(
    ("got", "expected", "same"),
    [
        ("mean=1.3333 (33.333%) [1.0, 2.0]", "mean=1.333 (33.33%) [1.00, 2.00]", True),
        ("평균1.334점 d=-0.001 1e-3s", "평균1.33점 d=0.00 0.001s", True),
        ("mean=1.35", "mean=1.333", False),
        ("max=1.333", "mean=1.333", False),
        ("d=-1.5", "d=1.5", False),
        ("x01 1.20.3", "x1 1.20.3", False),
        ("1.20.3", "1.2.3", False),
        ("[1.0]", "[1.0/2.0]", False),
        ("n=12345678901234567891", "n=12345678901234567890", False),
        ("12345678901234567891", "12345678901234567890", False),
    ],
)
def test_the_tolerance_reaches_every_number_and_nothing_else(got, expected, same):
    assert (Comparison("table", 0.01).first_difference(got, expected) is None) == same


@pytest.mark.parametrize(
    "source",
    [
        "print (int(input()) + 1)\n",
        "def main():\n    print(1)\n\nmain ()\n",
        "if True:\n    print(1)\n",
        "\ufeffprint(1)\n",
        "try:\n    print(1)\nexcept EOFError:\n    pass\n",
        "def main():\n    print(1)\n\nstatus = main()\n",
    ],
)
def test_a_program_with_the_exact_name_is_found(tmp_path, source):
    second = '[[assignments]]\nid = "HW2"\ntitle = "둘"\nnames = ["sub"]\n' + CASE.format("a", "-")
    course = write_course(tmp_path, 'names = ["add"]\n' + CASE.format("a", "-") + second, DATA)
    tree = {"add.py": source, "hw1_ladder.py": "import sys\nprint(sys.argv)\n", "sub.py": "def sub(a, b): ...\n"}
    tree["._sub.py"] = b"\0\5\26\7 what macOS keeps beside a file"
    with open_session(write_tree(tmp_path / "work", tree), Request.build(course, run=False)) as session:
        assert session.project.entries == {"HW1": "add.py"}


@pytest.mark.parametrize("source", ["import my_helpers\n", "def f():\n    import my_helpers\nf()\n"])
def test_a_forgotten_module_is_held_and_never_looked_for_on_the_index(tmp_path, monkeypatch, source):
    monkeypatch.setattr(resolver, "run_uv", lambda *arguments: pytest.fail("the index was asked"))
    with pytest.raises(NotChecked, match="my-helpers"):
        area(tmp_path, {"area.py": source + "print(12)\n"})


@pytest.mark.parametrize("name", ["area", "upload.bin", "notes.txt"])
def test_work_under_a_name_that_hides_it_is_held_and_not_absent(tmp_path, name):
    content = {"area": b"print(12)\n", "upload.bin": b"Rar!\x1a\x07\x00 packed", "notes.txt": b"no program"}[name]
    course = write_course(tmp_path, 'names = ["area"]\n' + CASE.format("a", "-"), DATA)
    with open_session(write_tree(tmp_path / "work", {name: content}), Request.build(course, run=False)) as session:
        assert (session.absence.doubt("HW1") is None) == (name == "notes.txt")
