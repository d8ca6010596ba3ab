import ast
import json

import pytest

from rules.finding import Finding, Skip
from rules.repair.edit import Declined
from rules.repair.fixes import fixed_files
from rules.repair.rewriting import rewrite
from rules.rule import rules_in
from rules.source.project import Project
from rules.source.report import Replace
from rules.static import run_static

BROKEN = '''\
# 가장 높은 점수
best = None

def remember(scores):
\t"""기록한다."""
\t# 첫 줄
\tbest = max(scores)  # 최댓값
\tname = "가"; sorted(scores,  reverse=True)  # 내림차순
\treturn name, scores

print(best)'''
MENDED = BROKEN.replace("\tbest = max", "\tglobal best\n\tbest = max").replace("; sorted", "; scores = sorted")


def findings(files):
    return [found for found in run_static(Project(files), rules_in("code")) if isinstance(found, Finding)]


def mended(path, data):
    files = {path: data}
    while changed := next(filter(None, (fixed_files(Project(files), found) for found in findings(files))), None):
        assert not isinstance(changed, Skip), changed
        files = dict(changed)
    return files[path]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("", "cp949"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_only_the_fault_changes(mark, encoding, ending):
    def saved(text):
        return (mark + text.replace("\n", ending)).encode(encoding)

    assert mended("main.py", saved(BROKEN)) == saved(MENDED)


def test_declared_encoding_and_mixed_line_ends_stay():
    before = b"# coding: latin-1\r\nrows = ['\xe9']\nsorted(rows)\r\nprint(rows)\n"
    assert mended("main.py", before) == before.replace(b"sorted", b"rows = sorted")


def test_python2():
    before = b"def show(rows):\n\tif rows:\n\t\tsorted(rows)\n\tprint rows[0]\n"
    assert mended("main.py", before) == before.replace(b"sorted", b"rows = sorted")


def test_cython():
    before = b"cimport numpy as np\ndef scale(double x, bint fast):\n    cdef double factor = 1\n"
    before += b"    if fast:\n        facotr = 2\n    return x * factor\n"
    assert mended("fast.pyx", before) == before.replace(b"facotr", b"factor")


@pytest.mark.parametrize("layout", [{"indent": 1, "ensure_ascii": False}, {"indent": 2}, {}])
def test_notebook_keeps_its_layout_magics_and_outputs(layout):
    def notebook(line):
        code = ["%matplotlib inline\n", "def top(rows):\n", line, "    return rows[0]"]
        cells = [
            {"cell_type": "markdown", "source": ["# 정렬"]},
            {"cell_type": "code", "source": "x = 1", "outputs": [{"text": "1"}]},
            {"cell_type": "code", "source": code},
        ]
        return (json.dumps({"cells": cells}, **layout) + "\n").encode()

    assert mended("a.ipynb", notebook("    sorted(rows)\n")) == notebook("    rows = sorted(rows)\n")


@pytest.mark.parametrize(
    "code",
    [
        "for x in «S»:  # each\n    pass",
        "for x in «S»: print(x)",
        "if a:\n    pass\nelif max(«S»):\n    pass",
        "if a:\n    pass\nelse: b = list(«S»)",
        "def f():\n    return g(\n        1,  # one\n        «S»,\n    )",
        "@cached(«S»)\ndef f():\n    pass",
        "b = f'{list(«S»)}'",
        "b = [S, '한글', «S»]",
        "while a:\n    b = 1 + \\\n        len(«S»)",
    ],
)
def test_an_expression_is_wrapped_wherever_it_stands(code):
    project = Project({"a.py": code.replace("«S»", "S").encode()})
    module = project.module("a.py")
    target = [name for name in module.nodes(ast.Name) if name.id == "S"][-1]
    assert rewrite(project, module, Replace(target, "sorted(OLD)")) == {
        "a.py": code.replace("«S»", "sorted(S)").encode()
    }


def test_a_statement_that_is_only_python2_is_declined():
    project = Project({"a.py": b"print ', '.join(S)\n"})
    module = project.module("a.py")
    declined = rewrite(project, module, Replace(module.nodes(ast.Name)[-1], "sorted(OLD)"))
    assert isinstance(declined, Declined)
    assert "Python 3" in declined.reason


@pytest.mark.parametrize(
    "monster",
    [" or ".join("a" * 20_000), "+".join("a" * 400), "(" * 150 + "a" + ")" * 150, "not " * 390 + "a", "'a' " * 9000],
    ids=["or", "sum", "brackets", "not", "strings"],
)
def test_code_that_would_crash_libcst_is_a_stated_skip(monster):
    files = {"main.py": f"rows = a = []\nsorted(rows, reverse={monster})\nprint(rows)\n".encode()}
    (found,) = findings(files)
    skip = fixed_files(Project(files), found)
    assert isinstance(skip, Skip)
    assert "너무 길거나" in skip.reason


def test_a_monster_elsewhere_in_the_file_does_not_stop_a_fix():
    before = f"rows = a = []\nb = {' or '.join('a' * 20_000)}\nsorted(rows)\nprint(rows, b)\n".encode()
    assert mended("main.py", before) == before.replace(b"sorted", b"rows = sorted")


def test_the_mended_gradient_step_is_the_simultaneous_one():
    source = """
p, q = [1.0], [2.0]
for error in [3.0]:
    p[0] += 0.5 * error * q[0]
    q[0] += 0.5 * error * p[0]
"""
    names = {}
    exec(mended("main.py", source.encode()), names)
    assert (names["p"], names["q"]) == ([4.0], [3.5])
