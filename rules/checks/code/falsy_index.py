"""A position that may be 0 is tested for truth, as if only `None` were false."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding, Replace
from rules.source.syntax import called, is_none

RULE = Rule(
    id="falsy-index",
    name="거짓으로 취급되는 0번 위치",
    why="조건식에서는 `None`뿐 아니라 0도 거짓이다. 위치를 참·거짓으로 검사하면 첫 번째 원소만 조용히 빠진다.",
    remedy="`is None`이나 `is not None`으로 검사한다.",
    theme="edges",
    minutes=1,
    mends=True,
    firing=(
        """
        def assign(point, groups):
            home = None
            for number, group in enumerate(groups):
                if group.accepts(point):
                    home = number
            if home:
                groups[home].add(point)
        """,
    ),
    silent=(
        """
        def assign(point, groups):
            home = None
            for number, group in enumerate(groups):
                if group.accepts(point):
                    home = group
            if home:
                home.add(point)
        """,
    ),
)


def _counts_from_zero(module: Module, value: ast.expr | None) -> bool:
    """The variable of `range(n)`, or the first of `enumerate(items)`, in a loop that does not treat 0 apart."""
    bindings = module.reaching(value) if isinstance(value, ast.Name) else []
    if len(bindings) != 1 or bindings[0].kind != "loop" or not isinstance(call := bindings[0].value, ast.Call):
        return False
    if any(isinstance(module.parent(read), (ast.Compare, ast.If)) for read in module.reads_of(value)):
        return False
    is_first = getattr(module.parent(bindings[0].node), "elts", [None])[0] is bindings[0].node
    counters = ("enumerate",) if is_first else ("range", "xrange")
    return called(call) in counters and len(call.args) == 1 and not call.keywords


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for test in (branch.test for branch in module.nodes(ast.If)):
        name = test.operand if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) else test
        if not isinstance(name, ast.Name):
            continue
        values = [binding.value for binding in module.reaching(name) if binding.kind == "assign"]
        index = next((value for value in values if _counts_from_zero(module, value)), None)
        if not index or not any(map(is_none, values)):
            continue
        yield NodeFinding(
            test,
            key=f"{module.label(test)}:{name.id}",
            title=f"{quote(name.id)} 값이 0일 때도 찾지 못한 것으로 처리한다",
            severity="minor",
            note="0도 거짓이다",
            detail="찾지 못하면 `None`, 찾으면 0부터 세는 위치가 들어간다. "
            "첫 번째 위치를 찾은 경우가 `None`과 구별되지 않는다.",
            related=[module.place(index, "0일 수 있다")],
            edits=[Replace(test, f"{name.id} is not None" if test is name else f"{name.id} is None")],
            risk="0을 일부러 없는 값으로 다루는 코드라면 결과가 달라진다.",
        )
