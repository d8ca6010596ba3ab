"""The best model so far is "saved" under a second name, while training keeps changing it in place."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from reference_impls.common.text import Files, quote
from rules.finding import Finding
from rules.repair.edit import Replace
from rules.repair.rewriting import rewrite
from rules.rule import Rule
from rules.source.kinds import sort_of
from rules.source.module import Loop, Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import container_of, last_name, method_name

RULE = Rule(
    id="aliased-snapshot",
    name="복사하지 않은 최적 값",
    why="대입은 배열을 복사하지 않고 이름만 하나 더 붙인다. 학습이 배열을 제자리에서 바꾸면 "
    "저장해 둔 줄 알았던 값도 바뀌어, 가장 좋은 모델을 고른 효과가 사라진다.",
    remedy="배열은 `.copy()`로, 중첩된 리스트나 모델은 `copy.deepcopy`로 복사해 둔다.",
    theme="correctness",
    minutes=2,
    firing=(
        """
        import numpy as np

        def train(gradient, loss):
            weights, lowest = np.zeros(3), float("inf")
            for _ in range(50):
                weights -= gradient(weights)
                error = loss(weights)
                if error < lowest:
                    lowest = error
                    best = weights
            return best
        """,
        """
        def train(model, optimizer, loss):
            lowest = float("inf")
            for _ in range(50):
                optimizer.step()
                error = loss(model)
                if error < lowest:
                    lowest = error
                    best = model.state_dict()
            return best
        """,
    ),
    silent=(
        """
        import numpy as np

        def train(gradient, loss):
            weights, lowest = np.zeros(3), float("inf")
            for _ in range(50):
                weights = weights - gradient(weights)
                error = loss(weights)
                if error < lowest:
                    lowest = error
                    best = weights
            return best
        """,
    ),
)


class _Alias(NamedTuple):
    statement: ast.Assign
    change: ast.AST


def _keeps_record(branch: ast.If) -> bool:
    """`if score < best:` with `best = score` in its body."""
    test = branch.test
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
        return False
    sides = {last_name(test.left), last_name(test.comparators[0])}
    stores = (statement for statement in branch.body if isinstance(statement, ast.Assign))
    return "" not in sides and any({last_name(store.targets[0]), last_name(store.value)} == sides for store in stores)


def _change(project: Project, module: Module, value: ast.expr, loop: Loop) -> ast.AST | None:
    """Where the loop changes the object in place, provided that it never starts a new one under that name."""
    weights = isinstance(value, ast.Call) and method_name(value) == "state_dict"
    subject = (
        value.func.value if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute) and weights else value
    )
    if not isinstance(subject, (ast.Name, ast.Attribute)):
        return None
    name, change = module.source(subject), None
    for node in ast.walk(loop):
        if weights and method_name(node) == "step":
            change = node
        if isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)) and isinstance(node.ctx, ast.Store):
            base = container_of(node)
            if module.source(base) != name:
                continue
            if base is node and not isinstance(module.parent(node), ast.AugAssign):
                return None
            if base is not node or sort_of(project, module, subject) == "array":
                change = change or node
    return change


def _aliases(project: Project, module: Module) -> Iterator[list[_Alias]]:
    for branch in module.nodes(ast.If):
        if not _keeps_record(branch) or not (loops := module.loops(branch)):
            continue
        found = []
        for statement in (statement for statement in branch.body if isinstance(statement, ast.Assign)):
            variable = module.variable(statement.targets[0])
            used_later = not variable or any(not module.contains(branch, read) for read in variable.reads)
            if used_later and (change := _change(project, module, statement.value, loops[0])):
                found.append(_Alias(statement, change))
        if found:
            yield found


def _key(module: Module, alias: _Alias) -> str:
    return f"{module.label(alias.statement)}:{module.source(alias.statement.targets[0])}"


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for first, *others in _aliases(project, module):
        kept, live = quote(module.source(first.statement.targets[0])), quote(module.source(first.statement.value))
        yield NodeFinding(
            first.statement,
            key=_key(module, first),
            title=f"{kept}에 복사하지 않고 대입해, 가장 좋았던 값이 아니라 마지막 값이 남는다",
            severity="minor",
            note="같은 객체를 가리킨다",
            detail=f"다음 반복이 {live} 내용을 제자리에서 바꾸면 {kept} 내용도 함께 바뀐다.",
            related=[
                module.place(first.change, "제자리에서 바꾼다"),
                *(module.place(other.statement, "이것도 복사가 아니다") for other in others),
            ],
        )


_RISK = "두 이름이 일부러 같은 배열을 가리키는 것이라면 결과가 달라진다."


@RULE.fixes_module
def fix(project: Project, module: Module, found: Finding) -> Files:
    """Only an array's `copy` is known to be deep enough."""
    for aliases in _aliases(project, module):
        values = [alias.statement.value for alias in aliases]
        if _key(module, aliases[0]) == found.key and all(sort_of(project, module, v) == "array" for v in values):
            return rewrite(project, module, *(Replace(value, "OLD.copy()") for value in values), risk=_RISK)
    return {}
