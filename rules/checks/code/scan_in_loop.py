"""A linear search in a hot loop, where an index would do."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.kinds import sort_of
from rules.source.module import Loop, Module
from rules.source.origins import origins
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import inside, literal, method_name

RULE = Rule(
    id="scan-in-loop",
    name="반복문 안의 선형 탐색",
    why="배열이나 리스트에서 값 하나를 찾으려면 전체를 훑어야 한다. 데이터의 행마다 이를 되풀이하면 "
    "실행 시간이 두 크기의 곱으로 늘어난다.",
    remedy="사전이나 집합을 미리 만들어 두거나, `np.unique(..., return_inverse=True)`로 위치를 한꺼번에 구한다.",
    theme="speed",
    blocks_from=None,
    reads_tooling=False,
    firing=(
        """
        import numpy as np

        def train(ratings, users, bias):
            for _ in range(20):
                for user, rating in ratings:
                    bias[np.where(users == user)[0][0]] += rating
        """,
        """
        def distinct(baskets):
            seen = []
            for basket in baskets:
                for item in basket:
                    if item not in seen:
                        seen.append(item)
            return seen
        """,
    ),
    silent=(
        """
        import numpy as np

        def members(labels, count):
            return [np.where(labels == label)[0] for label in range(count)]
        """,
        """
        def distinct(baskets):
            seen = set()
            for basket in baskets:
                for item in basket:
                    if item not in seen:
                        seen.add(item)
            return seen
        """,
    ),
)


class _Search(NamedTuple):
    """It is `certain` where what is searched is an array, and so as long as the data."""

    node: ast.expr
    table: ast.expr
    key: ast.expr
    certain: bool
    remedy: str


_BY_DICT = "반복문 밖에서 `{값: 위치}` 사전을 한 번 만들어 두고 찾는다."
_BY_SET = "반복문 밖에서 `set`을 한 번 만들어 두고 확인한다."


def _searches(module: Module) -> Iterator[_Search]:
    for call, method in module.method_calls("where", "argwhere", "flatnonzero"):
        if len(call.args) == 1 and _takes_first(module, call, 2 if method.attr == "where" else 1):
            test = call.args[0]
            if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq):
                yield _Search(call, test.left, test.comparators[0], True, _BY_DICT)
                yield _Search(call, test.comparators[0], test.left, True, _BY_DICT)
    for call, method in module.method_calls("index"):
        if len(call.args) == 1:
            yield _Search(call, method.value, call.args[0], False, _BY_DICT)
    for test in module.nodes(ast.Compare):
        if isinstance(test.ops[0], (ast.In, ast.NotIn)):
            table = test.comparators[0]
            yield _Search(test, table, test.left, method_name(table) in ("unique", "tolist"), _BY_SET)


def _takes_first(module: Module, node: ast.AST, times: int) -> bool:
    """`[0]` of the matches looks up one position; all of them would be a filter, which has to scan."""
    parent = module.parent(node)
    taken = isinstance(parent, ast.Subscript) and literal(parent.slice) == 0
    return times == 0 or (taken and parent is not None and _takes_first(module, parent, times - 1))


def _varies(module: Module, node: ast.expr, loop: Loop) -> bool:
    variables = map(module.variable, inside(node, ast.Name))
    return any(module.contains(loop, b.node) for variable in filter(None, variables) for b in variable.bindings[:40])


def _is_hot(project: Project, module: Module, search: _Search) -> bool:
    loops = module.loops(search.node)
    needed = 1 if search.certain else 2
    if len(loops) < needed or _varies(module, search.table, loops[needed - 1]):
        return False
    if not _varies(module, search.key, loops[0]):
        return False
    return search.certain or _is_long_list(project, module, search.table, loops[-1])


def _is_long_list(project: Project, module: Module, table: ast.expr, loop: Loop) -> bool:
    """A list that the same loops keep adding to. Any other may well be a handful of column names."""
    if sort_of(project, module, table) != "list":
        return False
    if any(isinstance(value, ast.List) and value.elts for _, value in origins(project, module, table)):
        return False
    uses = (module.parent(read) for read in module.reads_of(table) if module.contains(loop, read))
    return any(isinstance(use, ast.Attribute) and use.attr in ("append", "extend") for use in uses)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for search in _searches(module):
        if _is_hot(project, module, search):
            yield NodeFinding(
                search.node,
                key=f"{module.label(search.node)}:{'array' if search.certain else 'list'}",
                title=f"반복할 때마다 {quote(module.source(search.table), 60)} 전체를 처음부터 찾는다",
                severity="minor" if search.certain and len(module.loops(search.node)) > 1 else "note",
                basis="read" if search.certain else "suspected",
                note="선형 탐색",
                detail="한 번 찾는 시간이 길이에 비례하므로, 전체 시간은 반복 횟수와 길이의 곱으로 늘어난다.",
                remedy=search.remedy,
                also="여기서도 선형 탐색을 한다",
            )
