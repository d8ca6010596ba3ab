"""A `while` loop compares counters that nothing in it changes, and has no other way out."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import CallGraph
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import called, inside, is_ordering, last_name, literal

RULE = Rule(
    id="endless-loop",
    name="끝나지 않는 반복",
    why="조건에 쓰는 변수가 반복 안에서 바뀌지 않으면, 한 번 들어간 반복에서 나올 수 없다.",
    remedy="반복할 때마다 세는 변수를 늘리거나 `for` 문으로 바꾼다.",
    theme="correctness",
    minutes=2,
    firing=(
        """
        def show(clusters, count):
            index = 0
            while index < count:
                print(clusters[index])
        """,
    ),
    silent=(
        """
        def show(clusters, count):
            index = 0
            while index < count:
                print(clusters[index])
                index += 1
        """,
        """
        def fill(rows):
            least = 3
            while len(rows) < least:
                rows.append(0)
        """,
    ),
)

_EXITS = (ast.Break, ast.Return, ast.Raise, ast.Yield, ast.YieldFrom, ast.Assert, ast.Await)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for loop in module.nodes(ast.While):
        if (counter := _idle_counter(module, loop)) and not _can_leave(project, module, loop):
            yield NodeFinding(
                loop,
                key=f"{module.label(loop)}:{counter}",
                title=f"반복 안에서 {quote(counter)} 값이 바뀌지 않아 반복이 끝나지 않는다",
                severity="major",
                note="이 조건은 바뀌지 않는다",
                detail="조건에 쓰는 변수에 대입하는 곳도, `break`나 `return`도 반복 안에 없다.",
            )


def _idle_counter(module: Module, loop: ast.While) -> str | None:
    """The name of a number in an ordering test whose other side is a plain name or a literal, and stays too."""
    test = loop.test
    if not is_ordering(test):
        return None
    counter = None
    for side in (test.left, *test.comparators):
        if isinstance(side, ast.Constant):
            continue
        bindings = module.reaching(side)
        frame = module.scope_of(loop)
        if not bindings or any(module.contains(loop, b.node) or module.scope_of(b.node) is not frame for b in bindings):
            return None
        if counter is None and all(b.kind == "assign" and type(literal(b.value)) is int for b in bindings):
            counter = last_name(side)
    return counter


def _can_leave(project: Project, module: Module, loop: ast.While) -> bool:
    calls = inside(loop, ast.Call)
    if any(project.derived(CallGraph).sites(module, call) for call in calls):
        return True  # the function that it calls may end the program
    may_stop = any(called(call) in ("exit", "quit", "_exit", "next", "input") for call in calls)
    return may_stop or any(isinstance(part, _EXITS) for part in ast.walk(loop)) or module.expects_failure(loop)
