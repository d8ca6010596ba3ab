"""The best model so far is "saved" under a second name, while training keeps changing it in place."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.kinds import sort_of
from rules.source.module import Loop, Module
from rules.source.project import Project
from rules.source.report import NodeFinding, Replace
from rules.source.syntax import container_of, is_ordering, last_name, method_name, receiver

RULE = Rule(
    id="aliased-snapshot",
    name="복사하지 않은 최적 값",
    why="대입은 배열을 복사하지 않고 이름만 하나 더 붙인다. 학습이 배열을 제자리에서 바꾸면 "
    "저장해 둔 줄 알았던 값도 바뀌어, 가장 좋은 모델을 고른 효과가 사라진다.",
    remedy="배열은 `.copy()`로, 중첩된 리스트나 모델은 `copy.deepcopy`로 복사해 둔다.",
    theme="correctness",
    minutes=2,
    mends=True,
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


def _keeps_record(test: ast.expr, stores: list[ast.Assign]) -> bool:
    """`if score < best:` with `best = score` among the assignments of its body."""
    if not is_ordering(test):
        return False
    sides = {last_name(test.left), last_name(test.comparators[0])}
    return "" not in sides and any({last_name(store.targets[0]), last_name(store.value)} == sides for store in stores)


def _change(project: Project, module: Module, value: ast.expr, loop: Loop) -> ast.AST | None:
    """Where the loop changes the object in place, provided that it never starts a new one under that name."""
    weights = method_name(value) == "state_dict"
    subject = receiver(value) if weights else value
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


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for branch in module.nodes(ast.If):
        stores = [statement for statement in branch.body if isinstance(statement, ast.Assign)]
        if not _keeps_record(branch.test, stores) or not (loops := module.loops(branch)):
            continue
        used = (store for store in stores if _is_used_outside(module, store.targets[0], branch))
        aliases = {store: change for store in used if (change := _change(project, module, store.value, loops[0]))}
        if not aliases:
            continue
        first, *others = aliases
        kept, live = module.source(first.targets[0]), module.source(first.value)
        # Only an array's `copy` is known to be deep enough.
        are_arrays = all(sort_of(project, module, store.value) == "array" for store in aliases)
        yield NodeFinding(
            first,
            key=f"{module.label(first)}:{kept}",
            title=f"{quote(kept)}에 복사하지 않고 대입해, 가장 좋았던 값이 아니라 마지막 값이 남는다",
            severity="minor",
            note="같은 객체를 가리킨다",
            detail=f"다음 반복이 {quote(live)} 내용을 제자리에서 바꾸면 {quote(kept)} 내용도 함께 바뀐다.",
            related=[
                module.place(aliases[first], "제자리에서 바꾼다"),
                *(module.place(other, "이것도 복사가 아니다") for other in others),
            ],
            edits=[Replace(store.value, "OLD.copy()") for store in aliases if are_arrays],
            risk="두 이름이 일부러 같은 배열을 가리키는 것이라면 결과가 달라진다.",
        )


def _is_used_outside(module: Module, target: ast.expr, branch: ast.If) -> bool:
    return not module.variable(target) or any(not module.contains(branch, read) for read in module.reads_of(target))
