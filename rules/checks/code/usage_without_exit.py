"""The program prints its usage for missing arguments, and carries on."""

import ast
from collections.abc import Iterator

from rules.rule import Rule
from rules.source.flow import following
from rules.source.module import Module
from rules.source.options import module_options
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import last_name

RULE = Rule(
    id="usage-without-exit",
    name="끝내지 않는 사용법 안내",
    why="인자를 검사하고도 멈추지 않으면 안내 문구가 긴 오류 메시지에 묻힌다.",
    remedy="사용법을 출력한 다음 줄에서 `sys.exit(2)`로 끝낸다.",
    theme="edges",
    minutes=1,
    blocks_from=None,
    firing=(
        """
        import sys

        if len(sys.argv) < 2:
            print("usage: main.py FILE")
        path = sys.argv[1]
        """,
    ),
    silent=(
        """
        import sys

        if len(sys.argv) < 2:
            print("usage: main.py FILE")
            sys.exit(2)
        path = sys.argv[1]
        """,
    ),
)


def _only_complains(project: Project, module: Module, branch: ast.If) -> bool:
    test = branch.test
    if branch.orelse or not isinstance(test, ast.Compare) or not isinstance(test.ops[0], (ast.Lt, ast.LtE, ast.NotEq)):
        return False
    if not (isinstance(test.left, ast.Call) and last_name(test.left.func) == "len" and test.left.args):
        return False
    calls = [
        getattr(statement, "value", None) if isinstance(statement, ast.Expr) else None for statement in branch.body
    ]
    printing = all(isinstance(call, ast.Call) and last_name(call.func) in ("print", "write") for call in calls)
    return printing and project.qualified(module, test.left.args[0]) == "sys.argv"


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    if "argv" not in module.text:
        return
    for branch in module.nodes(ast.If):
        if not _only_complains(project, module, branch):
            continue
        rest = following(module, branch)
        taken = (option.node for option in module_options(project, module) if option.source == "argv")
        certain = (node for node in taken if module.contains(module.tree, node) and module.statement(node) in rest)
        if uses := list(certain):
            yield NodeFinding(
                branch.body[-1],
                key=module.label(branch),
                title="인자가 모자라면 사용법을 출력한 뒤에도 계속 실행한다",
                severity="note",
                scope="extra",
                note="출력만 하고 끝내지 않는다",
                detail="곧이어 없는 인자를 읽으므로, 사용법 뒤에 예외가 이어진다.",
                related=[module.place(uses[-1], "없는 인자를 읽는다")],
            )
