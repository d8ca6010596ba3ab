"""`table[mask]["column"] = value` writes to a copy of the selected rows."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.kinds import sort_of
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding

RULE = Rule(
    id="assigned-to-copy",
    name="복사본에 한 대입",
    why="조건으로 고른 행은 원본이 아니라 복사본이다. 거기에 다시 대괄호를 붙여 대입하면 복사본만 바뀌고 버려진다.",
    remedy='`table.loc[조건, "열"] = 값`처럼 대괄호 하나로 행과 열을 함께 고른다.',
    theme="wiring",
    minutes=1,
    drops_value=True,
    firing=(
        """
        import pandas as pd

        table = pd.read_csv("ratings.csv")
        table[table.rating > 5]["rating"] = 5
        """,
    ),
    silent=(
        """
        import pandas as pd

        table = pd.read_csv("ratings.csv")
        table.loc[table.rating > 5, "rating"] = 5
        """,
        """
        def count(tallies, value):
            tallies[value > 0]["count"] = 1
        """,
    ),
)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for target in module.nodes(ast.Subscript):
        rows = target.value
        if not (isinstance(target.ctx, ast.Store) and isinstance(rows, ast.Subscript) and _is_mask(rows.slice)):
            continue
        table = rows.value
        by_label = isinstance(table, ast.Attribute) and table.attr == "loc"
        if by_label or sort_of(project, module, table) in ("frame", "array"):
            yield NodeFinding(
                target,
                key=f"{module.label(target)}:{module.source(table)}",
                title="조건으로 고른 복사본에 대입해 원본이 바뀌지 않는다",
                severity="major",
                note="복사본이 바뀐다",
                detail=f"{quote(module.source(rows), 60)} 식은 고른 행의 복사본을 만든다.",
            )


def _is_mask(index: ast.expr) -> bool:
    if isinstance(index, ast.BinOp) and isinstance(index.op, (ast.BitAnd, ast.BitOr)):
        return _is_mask(index.right)
    return isinstance(index, ast.Compare)
