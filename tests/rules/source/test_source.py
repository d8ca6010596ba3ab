import ast
import json
import random

import pytest

from rules.finding import Finding, Place, Skip
from rules.rule import Rule, rules_in
from rules.source.newer_syntax import respell
from rules.source.project import Project
from rules.source.python2 import modernise
from rules.static import run_static

FAULTY = b"rows = [2, 1]\nsorted(rows)\nprint(rows)\n"


def module_of(text, path="a.py"):
    project = Project({path: text.encode()})
    assert project.problem(path) is None
    return project.module(path)


def read_names(module):
    return {(name.id, name.lineno) for name in module.nodes(ast.Name) if isinstance(name.ctx, ast.Load)}


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})


@pytest.mark.parametrize(
    "line",
    [
        "print x, 'a',",
        "print >>out, x",
        "if a <> 0777L: print `x`",
        "print 'C:\\Users', x * .05",
        "raise ValueError, x, None",
        "try: pass\nexcept IOError, (code, text): print x",
        "f = lambda (a, b): x",
        "exec x",
        "y = ur'\\d' + x",
    ],
)
def test_python2_keeps_its_lines_and_names(line):
    module = module_of(f"print 1\n{line}\nlast\n")
    end = line.count("\n") + 2
    assert module.python2
    assert {("x", end), ("last", end + 1)} <= read_names(module)


@pytest.mark.parametrize(
    "text",
    ['f"{x["a"]}"', "f'{'\\t'.join(x)}\\n'", 'f"{f"{x}"!r:>{9}} {{a}}"', 'f"{x["a"]=}" "tail"', "f'{x['a'] != 1:.2f}'"],
)
def test_python312_fstrings_are_read_on_any_version(text):
    module = module_of(f"# it's\ns = {text}\nlast\n")
    assert {("x", 2), ("last", 3)} <= read_names(module)
    assert module.python3


def test_respelling_never_moves_a_line():
    rng = random.Random(0)
    parts = ["print ", "f'", 'f"', "'", '"', "'''", "{", "}", "(", ")", "\n", "\\", "#", ",", ":", "x", "`", "except "]
    for _ in range(3000):
        text = "".join(rng.choices(parts, k=rng.randint(1, 12)))
        assert modernise(text).count("\n") == text.count("\n")
        assert respell(text).text.count("\n") == text.count("\n")


def test_notebook_places_and_magics():
    module = module_of(
        notebook(
            ("markdown", "# Title"),
            ("code", "%matplotlib inline\n!ls\nfiles = !ls\n%timeit -n 3 timed(files)"),
            ("code", "%%bash\necho $HOME"),
            ("code", ["%%time\n", "a = 1\n", "slow(a)"]),
            ("code", "def broken(:"),
        ),
        "a.ipynb",
    )
    places = {name.id: module.place(name) for name in module.unbound}
    assert places["timed"] == Place("a.ipynb", 4, cell=2)
    assert places["slow"] == Place("a.ipynb", 3, cell=4)
    assert [(cell.cell, cell.line) for cell in module.broken_cells] == [(5, 1)]


def test_cython_declarations_are_variables():
    module = module_of(
        "cimport numpy as np\ncdef class Model:\n    cpdef double total(self, double[:] xs):\n"
        "        cdef double s = 0, spare\n        for x in xs:\n            s += <double>x\n        return s\n",
        "a.pyx",
    )
    variables = module.scope_for(module.nodes(ast.FunctionDef)[0]).variables
    assert {name: len(variable.reads) for name, variable in variables.items()} == dict(self=0, xs=1, s=1, spare=0, x=1)  # noqa: C408


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("bad.py", b"x = " + b"[" * 5000 + b"]" * 5000),
        ("bad.py", b"x = " + b"1+" * 50_000 + b"1"),
        ("bad.py", b"x = " + b"-" * 50_000 + b"1"),
        ("bad.py", b"x = 1\0"),
        ("bad.py", b"\x81\xff\xff\x81\xff"),
        ("bad.ipynb", b'{"cells": 3'),
        ("bad.ipynb", b"[]"),
        ("bad.pyx", b"cdef cdef ("),
        ("bad.pyx", b"x = " + b"[" * 795),
        ("bad.pyx", b"x = f'{" + b"[" * 5000 + b"}'"),
        ("bad.pyx", b"x = " + b"[" * 5000 + b"]" * 5000),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_file_that_cannot_be_read_is_listed_and_the_rest_go_on(path, data):
    found, skip = run_static(Project({path: data, "main.py": FAULTY}), rules_in("code"))
    assert (found.rule, found.path) == ("discarded-result", "main.py")
    assert isinstance(skip, Skip)
    assert path in skip.what


def test_code_that_overflows_pyflakes_skips_only_its_check():
    source = FAULTY + b"table = [0]\nfor i in rows:\n    table[i] += " + b"i*" * 900 + b"unknown\n    rows[i] += 1\n"
    found, skip = run_static(Project({"main.py": source}), rules_in("code"))
    assert found.rule == "discarded-result"
    assert "정의되지 않은 이름" in skip.what


def test_a_rule_that_crashes_is_a_skip(error_log):
    broken = Rule(id="broken", name="", why="", theme="wiring", check=lambda project: [1 / 0])
    found, skip = run_static(Project({"main.py": FAULTY}), [broken, *rules_in("code")])
    assert isinstance(found, Finding)
    assert "ZeroDivisionError" in skip.reason


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ('s = f"{x}"', ()),
        ('s = f"{x["a"]}"', (3, 12)),
        ("type Pair[T] = tuple[T, x]", (3, 12)),
        ("class Box[T = int](x): pass", (3, 13)),
        ('s = t"{x}"', (3, 14)),
        ("try: x\nexcept KeyError, IndexError: pass", (3, 14)),
    ],
)
def test_newer_syntax_is_read_and_dated_on_any_version(text, version):
    module = module_of(text)
    assert (module.newest_syntax, module.python2) == (version, False)
    assert ("x", 1) in read_names(module)
