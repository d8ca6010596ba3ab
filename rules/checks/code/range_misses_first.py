"""A loop walks a sequence backwards and stops before its first element."""

import ast
from collections.abc import Iterator

from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import called, literal

RULE = Rule(
    id="range-misses-first",
    name="첫 원소를 빠뜨리는 역순 반복",
    why="`range(len(a) - 1, 0, -1)`은 1에서 끝난다. 첫 원소가 결과를 가르는 입력에서만 틀리므로 눈에 잘 띄지 않는다.",
    remedy="`reversed(range(len(a)))`로 쓴다.",
    theme="edges",
    minutes=1,
    firing=(
        """
        def drop_empty(rows):
            for index in range(len(rows) - 1, 0, -1):
                if not rows[index]:
                    del rows[index]
        """,
    ),
    silent=(
        """
        def differences(values):
            for index in range(len(values) - 1, 0, -1):
                values[index] -= values[index - 1]
        """,
    ),
)


def _stops_at_one(loop: ast.For) -> bool:
    """`range(len(items) - 1, 0, -1)`."""
    match loop.iter:
        case ast.Call(args=[ast.BinOp(left=size, op=ast.Sub(), right=ast.Constant(value=1)), stop, step]):
            is_range = called(loop.iter) in ("range", "xrange") and called(size) == "len"
            return is_range and (literal(stop), literal(step)) == (0, -1)
    return False


def _treats_all_alike(module: Module, loop: ast.For) -> bool:
    """Sorting, shuffling and differencing reach position 0 through `i - 1`, a slice or an inner range."""
    uses = [module.parent(read) for read in module.reads_of(loop.target) if module.contains(loop, read)]
    is_bound = any(word in called(use) for use in uses for word in ("range", "rand", "comb"))
    if is_bound or any(isinstance(use, (ast.BinOp, ast.Slice)) for use in uses):
        return False
    first = (node for node in ast.walk(loop) if isinstance(node, ast.Subscript) and literal(node.slice) == 0)
    return any(isinstance(use, ast.Subscript) for use in uses) and not any(isinstance(n.value, ast.Name) for n in first)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for loop in module.nodes(ast.For):
        if _stops_at_one(loop) and _treats_all_alike(module, loop):
            yield NodeFinding(
                loop,
                key=module.label(loop),
                title="거꾸로 도는 반복이 첫 번째 원소를 빠뜨린다",
                severity="minor",
                basis="suspected",
                note="1에서 끝난다",
                detail="`range`는 끝 값을 포함하지 않으므로 0번 위치는 처리하지 않는다.",
            )
