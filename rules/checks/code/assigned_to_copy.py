"""A part of a table is taken out and then changed, as in `table[mask]["column"] = value`. Only a copy changes."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.kinds import sort_of
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import argument, last_name, literal, word_set

RULE = Rule(
    id="assigned-to-copy",
    name="복사본에 한 대입",
    why="표에서 꺼낸 일부는 원본이 아니라 복사본일 수 있다. "
    "거기에 대입하거나 `inplace=True`를 쓰면 복사본만 바뀌고 버려진다.",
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
        """
        import pandas as pd

        table = pd.read_csv("ratings.csv")
        table["rating"].fillna(3, inplace=True)
        """,
    ),
    silent=(
        """
        import pandas as pd

        tables = {"train": pd.read_csv("ratings.csv")}
        tables["train"].fillna(3, inplace=True)
        """,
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


_IN_PLACE = word_set(
    """fillna replace clip where mask interpolate ffill bfill dropna drop drop_duplicates rename sort_values
    reset_index"""
)
_ALSO = "여기서도 복사본을 바꾼다"
_INDEXERS = ("loc", "iloc")
# Only a table has these, so a variable that is asked for one of them is a table.
_OF_TABLES = ("columns", "loc", "iloc", "head", "describe", "isnull", "isna", "groupby", "dtypes")
_SINCE_PANDAS_3 = (
    "pandas 3부터는 원본이 바뀌지 않는다. 그보다 오래된 pandas에서는 바뀔 수 있어 버전에 따라 결과가 다르다."
)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    yield from _assignments(project, module)
    yield from _in_place_calls(project, module)


def _assignments(project: Project, module: Module) -> Iterator[NodeFinding]:
    for target in module.nodes(ast.Subscript):
        part = _without_indexer(target.value)
        if not isinstance(target.ctx, ast.Store) or not isinstance(part, ast.Subscript):
            continue
        is_array = _is_mask(part.slice) and sort_of(project, module, part.value) == "array"
        key = f"{module.label(target)}:{module.source(part.value)}"
        if is_array or (_is_mask(part.slice) and _is_table(project, module, part.value)):
            yield NodeFinding(
                target,
                key=key,
                title="조건으로 고른 복사본에 대입해 원본이 바뀌지 않는다",
                severity="major",
                note="복사본이 바뀐다",
                detail=f"{quote(module.source(part), 60)} 식은 고른 행의 복사본을 만든다.",
                also=_ALSO,
            )
        elif isinstance(literal(part.slice), str) and _is_table(project, module, part.value):
            yield NodeFinding(
                target,
                key=f"{key}:chained",
                title="대괄호를 이어 붙여 대입해, pandas 3에서는 원본이 바뀌지 않는다",
                severity="note" if project.entries else "minor",
                basis="suspected",
                note="복사본이 바뀔 수 있다",
                detail=f"{quote(module.source(part), 60)} 식으로 꺼낸 값에 대입한다. {_SINCE_PANDAS_3}",
                also=_ALSO,
            )


def _in_place_calls(project: Project, module: Module) -> Iterator[NodeFinding]:
    """`table["a"].fillna(0, inplace=True)`. A graded program runs on the pandas of its time, where it may work."""
    for call, method in module.method_calls(*sorted(_IN_PLACE)):
        part = method.value
        if literal(argument(call, None, "inplace")) is not True or not isinstance(part, (ast.Subscript, ast.Attribute)):
            continue
        if last_name(part) in ("index", "columns") or not _is_table(project, module, part.value):
            continue
        always = isinstance(part, ast.Subscript) and (_is_mask(part.slice) or isinstance(part.slice, ast.List))
        code, when = module.source(part), "" if always else "pandas 3에서는 "
        if method.attr.startswith(("drop", "rename", "sort", "reset")):
            remedy = "행이나 열을 지우고 옮기는 메서드는 표 전체에 부르고, 그 결과를 변수에 대입한다."
        else:
            remedy = f"`inplace=True`를 빼고 {quote(f'{code} = {code}.{method.attr}(...)')}처럼 결과를 대입한다."
        yield NodeFinding(
            call,
            key=f"{module.label(call)}:{module.source(part.value)}:{method.attr}{'' if always else ':chained'}",
            title=f"표의 일부에 `inplace=True`를 써서 {when}원본이 바뀌지 않는다",
            severity="major" if always else "note" if project.entries else "minor",
            basis="read" if always else "suspected",
            note="복사본이 바뀐다" if always else "복사본이 바뀔 수 있다",
            detail=f"{quote(code, 60)} 식으로 꺼낸 값을 바꾼다. {'이 값은 복사본이다.' if always else _SINCE_PANDAS_3}",
            also=_ALSO,
            remedy=remedy,
        )


def _without_indexer(node: ast.expr) -> ast.expr:
    return node.value if isinstance(node, ast.Attribute) and node.attr in _INDEXERS else node


def _is_table(project: Project, module: Module, node: ast.expr) -> bool:
    if _without_indexer(node) is not node or sort_of(project, module, node) == "frame":
        return True
    variable = module.variable(node)
    if not variable or variable.bindings[0].kind == "import" or sort_of(project, module, node):
        return False
    askers = (read.value for name in _OF_TABLES for read in module.attribute_reads.get(name, ()))
    return "pandas" in module.text and any(module.variable(asker) is variable for asker in askers)


def _is_mask(index: ast.expr) -> bool:
    if isinstance(index, ast.BinOp) and isinstance(index.op, (ast.BitAnd, ast.BitOr)):
        return _is_mask(index.right)
    return isinstance(index, ast.Compare)
