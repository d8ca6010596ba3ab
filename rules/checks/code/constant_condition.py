"""`x == "a" or "b"`, or `x == nan`: a condition that does not depend on the value that it seems to test."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding

RULE = Rule(
    id="constant-condition",
    name="값과 무관한 조건",
    why="`or`와 `and`는 비교를 나눠 갖지 않는다. 홀로 쓴 상수는 변수와 비교되지 않고 그 자체로 참이나 거짓이 된다.",
    remedy='값마다 비교를 따로 쓰거나 `x in ("a", "b")`처럼 쓴다.',
    theme="correctness",
    minutes=1,
    firing=(
        """
        def is_known(metric):
            if metric == "gini" or "entropy":
                return True
        """,
        """
        def is_known(metric):
            return metric == ("gini" or "entropy")
        """,
        """
        def is_missing(value):
            return value == float("nan")
        """,
    ),
    silent=(
        """
        def describe(metric, name):
            if metric == "gini" or metric == "entropy":
                return name or "unnamed"
            return metric == "error" and "weak" or "unknown"
        """,
    ),
)


_NANS = ("numpy.nan", "numpy.NaN", "math.nan", "torch.nan")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for node in module.nodes(ast.BoolOp):
        if alone := _lone_literal(module, node):
            yield NodeFinding(
                node,
                key=f"{module.label(node)}:{module.source(alone)}",
                title=f"조건에서 {quote(module.source(alone), 40)} 값을 아무것과도 비교하지 않는다",
                severity="major",
                note="비교가 빠졌다",
                detail=f"{quote(module.source(node), 80)} 식에서 이 상수는 입력과 무관하므로 "
                "조건이 뜻대로 갈리지 않는다.",
            )
    if "nan" in module.text.lower():
        yield from _nan_comparisons(project, module)


def _nan_comparisons(project: Project, module: Module) -> Iterator[NodeFinding]:
    for node in module.nodes(ast.Compare):
        other = node.comparators[0]
        made = isinstance(other, ast.Call) and module.source(other).lower() == "float('nan')"
        if isinstance(node.ops[0], (ast.Eq, ast.NotEq)) and (made or project.qualified(module, other) in _NANS):
            yield NodeFinding(
                node,
                key=f"{module.label(node)}:nan",
                title="NaN과의 비교는 값과 무관하게 결과가 늘 같다",
                severity="major",
                note="결측값을 가려내지 못한다",
                detail="NaN은 자기 자신과도 같지 않아서 `==`는 늘 거짓이고 `!=`는 늘 참이다.",
                remedy="`math.isnan`, `np.isnan`, `pd.isna` 함수로 확인한다.",
            )


def _lone_literal(module: Module, node: ast.BoolOp) -> ast.Constant | None:
    literals = [value for value in node.values if isinstance(value, ast.Constant) and _kind(value)]
    user = module.parent(node)
    if isinstance(user, ast.Compare) and len(literals) == len(node.values):
        return literals[-1 if isinstance(node.op, ast.Or) else 0]
    if not literals or not _is_test(module, node):
        return None
    comparisons = (value for value in node.values if isinstance(value, ast.Compare))
    compared = {_kind(side) for value in comparisons for side in (value.left, *value.comparators)}
    return next((value for value in literals if _kind(value) in compared), None)


def _kind(node: ast.AST) -> type | None:
    """`or True` and `and False` switch a branch on purpose."""
    is_value = isinstance(node, ast.Constant) and type(node.value) in (str, int, float)
    return type(getattr(node, "value", None)) if is_value else None


def _is_test(module: Module, node: ast.AST) -> bool:
    user = module.parent(node)
    if isinstance(user, (ast.BoolOp, ast.UnaryOp)):
        return _is_test(module, user)
    return getattr(user, "test", None) is node or node in getattr(user, "ifs", ())
