"""In a paired gradient step, one factor is updated from the other's new value."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import Insert, NodeFinding, Replace
from rules.source.syntax import container_of, last_name

RULE = Rule(
    id="stale-update",
    name="순서가 섞인 동시 갱신",
    why="경사 하강의 한 단계는 모든 기울기를 같은 지점에서 계산한다. 한쪽을 먼저 바꾸고 그 값으로 "
    "다른 쪽을 갱신하면 구현이 수식과 달라진다.",
    remedy="두 변화량을 모두 계산한 뒤에 갱신하거나, 갱신 전의 값을 복사해 둔다.",
    theme="correctness",
    minutes=3,
    mends=True,
    firing=(
        """
        def epoch(ratings, left, right, rate):
            for row, column, rating in ratings:
                error = rating - left[row] @ right[column]
                left[row] += rate * error * right[column]
                right[column] += rate * error * left[row]
        """,
    ),
    silent=(
        """
        def epoch(ratings, left, right, rate):
            for row, column, rating in ratings:
                error = rating - left[row] @ right[column]
                before = left[row].copy()
                left[row] += rate * error * right[column]
                right[column] += rate * error * before
        """,
        """
        def move(bodies, speed, place, force, dt):
            for body in bodies:
                speed[body] += force[body] * dt
                place[body] += speed[body] * dt
        """,
    ),
)


class _Step(NamedTuple):
    """`target += change`, however it is spelt."""

    statement: ast.stmt
    target: ast.Subscript
    change: ast.expr


def _step(module: Module, statement: ast.stmt) -> _Step | None:
    match statement:
        case ast.AugAssign(target=ast.Subscript() as target, op=ast.Add() | ast.Sub(), value=change):
            return _Step(statement, target, change)
        case ast.Assign(targets=[ast.Subscript() as target, *_], value=ast.BinOp(op=ast.Add() | ast.Sub()) as value):
            if _cell(module, value.left) == _cell(module, target):
                return _Step(statement, target, value.right)
    return None


def _cell(module: Module, node: ast.expr) -> str:
    """One spelling for `a[i]`, `a[i, :]`, and for `a[i][k]`, `a[i, k]`."""
    return module.source(node).replace("][", ", ").replace(", :]", "]") if isinstance(node, ast.Subscript) else ""


def _factors(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return [*_factors(node.left), *_factors(node.right)]
    return [node]


def _multipliers(module: Module, step: _Step, other: _Step) -> set[str]:
    """The variables by which `step` multiplies the other's target: in a gradient step, the error."""
    wanted = _cell(module, other.target)
    products = (_factors(node) for node in ast.walk(step.change) if isinstance(node, ast.BinOp))
    return {
        module.source(factor)
        for factors in products
        if any(_cell(module, factor) == wanted for factor in factors)
        for factor in factors
        if not isinstance(factor, ast.Constant) and _cell(module, factor) != wanted
    }


def _pairs(module: Module) -> Iterator[tuple[_Step, _Step]]:
    statements: list[ast.stmt] = [*module.nodes(ast.AugAssign), *module.nodes(ast.Assign)]
    for first in filter(None, (_step(module, statement) for statement in statements)):
        for statement in module.following(first.statement, 3):
            if not (second := _step(module, statement)):
                break  # the error may have been worked out again
            distinct = module.source(container_of(first.target)) != module.source(container_of(second.target))
            if distinct and _multipliers(module, first, second) & _multipliers(module, second, first):
                yield first, second


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for first, second in _pairs(module):
        old, new = quote(module.source(first.target)), quote(module.source(second.target))
        # The fix works out the second change first, which is right for numbers and for rows of an array alike.
        table = last_name(container_of(second.target))
        early = Insert(first.statement, f"{table}_step = {module.source(second.change)}")
        is_free = module.scope_of(second.statement).lookup(f"{table}_step") is None
        is_next = module.following(first.statement, 1) == [second.statement]
        yield NodeFinding(
            second.statement,
            key=f"{module.label(second.statement)}:{table}",
            title=f"{new} 갱신에 방금 바뀐 {old} 값을 쓴다",
            severity="minor",
            note="윗줄에서 바뀐 값을 읽는다",
            detail="오차는 갱신 전의 두 값으로 계산했는데 둘째 기울기만 갱신 후의 값으로 계산하므로 수식과 다르다. "
            "학습률이 작으면 결과의 차이도 작다.",
            related=[module.place(first.statement, "여기서 먼저 바뀐다")],
            edits=[early, Replace(second.change, f"{table}_step")] if is_free and is_next else [],
            risk="학습 결과의 수치가 달라진다.",
        )
