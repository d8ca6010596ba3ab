"""Only what a function needs is loaded, and every line keeps its number."""

import ast

import pytest

from auditor.functions.sheet import stopping_room
from auditor.lab.definitions import definitions, statements_of


def loaded(source):
    names = {}
    exec(definitions("hw.py", source.encode(), ("f",)), names)
    return names["f"]()


@pytest.mark.parametrize(
    "source",
    [
        "import absent\nn = 1 / 0\ndef f():\n    n = 3\n    return n\nraise SystemExit",
        "from absent import *\nA = 1\nB = A + 2\ndef f(): return B",
        "T = {}\nfor n in range(3):\n    T[n] = n\nprint(T[9])\ndef f(): return len(T)",
        "T = []\ndef fill(items): items.extend('abc')\nfill(T)\ndef f(): return len(T)",
        "def setup():\n    global N\n    N = 3\nsetup()\ndef f(): return N",
        "def f(): return sum([1, 2])\nsum = 0\nf = f()",
        "def f(): return 1\ndef thrice(g): return lambda: 3 * g()\nf = thrice(f)",
        "try:\n    from absent import g\nexcept ImportError:\n    def g(): return 3\ndef f(): return g()",
        "from math import *\ndef f(): return floor(3.5)",
        "def f(): return 0\ndef f(): return 3",
    ],
)
def test_a_function_has_what_it_needs_and_nothing_else(source):
    assert loaded(source) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_a_file_is_read_as_its_editor_saved_it(encoding):
    source = "def f():\r\n    return '가나다라'\r\n"
    assert definitions("hw.py", source.encode(encoding), ("f",)) == source.replace("\r", "").encode()


def test_lines_keep_their_numbers():
    assert ast.parse(definitions("hw.py", b"x = 1\n\nprint(x)\ndef f(): pass\n", ("f",))).body[0].lineno == 4


def test_only_a_loop_that_stops_at_a_threshold_widens_the_tolerance():
    def room(source):
        return stopping_room(statements_of("s.py", source.encode()))

    assert (
        room("def f(x, eps=1e-3):\n    while abs(x * x - 2) > eps:\n        x = (x + 2 / x) / 2\n    return x") == 0.01
    )
    assert room("def f(ps):\n    for p in ps:\n        if p < 0.01:\n            return p") is None
