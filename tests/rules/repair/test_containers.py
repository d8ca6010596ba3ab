"""Each idiom turns a small wrong function into a right one."""

import pytest

from rules.repair.catalogue import containers
from rules.repair.catalogue.code import Code
from rules.repair.edits import Patcher
from rules.source.project import Project


@pytest.mark.parametrize(
    ("written", "body", "expected"),
    [
        ("g['b'] or g", "return len(g['b'])", 2),
        ("in g[other]", "return [n for n in g['b']]", ["a"]),
        (
            "all(",
            "ok = False\n    for n in g:\n        if g[n]:\n            ok = True\n    return ok",
            False,
        ),
        ("value.copy()", "g['b'].add('a')\n    return len(g['b'])", 1),
    ],
    ids=["empty", "backwards", "any", "argument"],
)
def test_the_edit_gives_the_right_result_and_leaves_the_argument_alone(written, body, expected):
    project = Project({"hw.py": f"def f(g):\n    {body}\n".encode()})
    module = project.module("hw.py")
    code = Code(module, {(1, "g"): frozenset(["dict"])})
    edit = next(edit for idiom in containers.EDITS for edit in idiom(code) if written in edit.new)
    names, graph = {}, {"a": {"b"}, "b": set()}
    exec(Patcher(project, [module]).text((edit,), "hw.py"), names)
    assert (names["f"](graph), graph) == (expected, {"a": {"b"}, "b": set()})
