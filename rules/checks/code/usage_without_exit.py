"""The program prints its usage for missing arguments, and carries on."""

import ast
from collections.abc import Iterator

from rules.rule import Rule
from rules.source.module import Module
from rules.source.options import module_options
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import called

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
    match branch.test:
        case ast.Compare(left=ast.Call(args=[counted, *_]) as size, ops=[ast.Lt() | ast.LtE() | ast.NotEq(), *_]):
            prints = all(isinstance(s, ast.Expr) and called(s.value) in ("print", "write") for s in branch.body)
            counts_arguments = called(size) == "len" and project.qualified(module, counted) == "sys.argv"
            return prints and counts_arguments and not branch.orelse
    return False


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for branch in module.nodes(ast.If):
        if not _only_complains(project, module, branch):
            continue
        rest = module.following(branch)
        taken = (option.node for option in module_options(project, module) if option.source == "argv")
        if uses := [node for node in taken if module.contains(module.tree, node) and module.statement(node) in rest]:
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
