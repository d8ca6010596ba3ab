"""`[[0] * n] * m` makes one row that is listed m times, and then a cell is written."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import called, last_name, literal

RULE = Rule(
    id="aliased-rows",
    name="모두 같은 객체인 행",
    why="리스트에 수를 곱하면 원소가 복사되지 않고 같은 객체가 되풀이된다. 한 행을 바꾸면 모든 행이 함께 바뀐다.",
    remedy="`[[0] * n for _ in range(m)]`처럼 행마다 새로 만든다.",
    theme="correctness",
    minutes=1,
    firing=(
        """
        confusion = [[0] * 3] * 3
        confusion[0][1] += 1
        """,
        """
        groups = dict.fromkeys("abc", [])
        groups["a"].append(1)
        """,
    ),
    silent=(
        """
        confusion = [[0] * 3 for _ in range(3)]
        confusion[0][1] += 1
        """,
        """
        rows = [[]] * 3
        for index in range(3):
            rows[index] = [index]
            rows[index].append(0)
        """,
    ),
)

_FILLING = ("append", "extend", "add", "insert", "update")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for statement in module.nodes(ast.Assign):
        if not _repeats_a_container(statement.value):
            continue
        users = ((read, module.parent(read)) for read in module.sole_reads(statement.targets[0]))
        rows = [user for read, user in users if isinstance(user, ast.Subscript) and user.value is read]
        change = next((row for row in rows if _is_changed(module, row)), None)
        if change and not any(_is_replaced(module, row) for row in rows):
            name = module.source(statement.targets[0])
            yield NodeFinding(
                statement,
                key=f"{module.label(statement)}:{name}",
                title=f"{quote(name)} 안의 원소가 모두 같은 객체여서 함께 바뀐다",
                severity="major",
                note="객체 하나를 되풀이한다",
                detail=f"{quote(module.source(change), 60)} 하나만 바꾸려는 코드가 나머지 원소도 똑같이 바꾼다.",
                related=[module.place(change, "여기서 바꾼다")],
            )


def _repeats_a_container(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node.func) == "fromkeys" and len(node.args) == 2 and _is_container(node.args[1])
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    listed, times = (node.left, node.right) if isinstance(node.left, ast.List) else (node.right, node.left)
    return isinstance(listed, ast.List) and literal(times) != 1 and any(map(_is_container, listed.elts))


def _is_container(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.left, ast.List) or isinstance(node.right, ast.List)
    return called(node) in ("list", "dict", "set", "zeros") or isinstance(node, (ast.List, ast.ListComp, ast.Dict))


def _is_changed(module: Module, row: ast.Subscript) -> bool:
    user = module.parent(row)
    if isinstance(user, ast.Subscript) and user.value is row:
        return isinstance(user.ctx, ast.Store)
    return (isinstance(user, ast.AugAssign) and user.target is row) or getattr(user, "attr", "") in _FILLING


def _is_replaced(module: Module, row: ast.Subscript) -> bool:
    return isinstance(row.ctx, ast.Store) and not isinstance(module.parent(row), ast.AugAssign)
