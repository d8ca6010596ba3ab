"""Items are removed from the collection that a loop is walking."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import Files, quote
from rules.finding import Finding
from rules.repair.edit import Replace
from rules.repair.rewriting import rewrite
from rules.rule import Rule
from rules.source.flow import following
from rules.source.kinds import sort_of
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding, is_at
from rules.source.syntax import last_name, method_name

RULE = Rule(
    id="mutate-while-iterating",
    name="순회 중 삭제",
    why="순회 중인 리스트에서 원소를 지우면 다음 원소를 건너뛰고, 사전이나 집합에서 지우면 `RuntimeError`가 난다.",
    remedy="`list(...)`로 만든 사본을 순회하거나, 남길 원소만 모아 새로 만든다.",
    theme="correctness",
    minutes=3,
    explains=("run-failure", "edge-crash", "option-crash"),
    firing=(
        """
        def prune(candidates, counts):
            for candidate in candidates:
                if counts[candidate] < 2:
                    candidates.remove(candidate)
        """,
        """
        counts = {"a": 1, "b": 3}
        for item, count in counts.items():
            if count < 2:
                del counts[item]
        """,
    ),
    silent=(
        """
        def expand(seeds, neighbours):
            for point in seeds:
                seeds.extend(other for other in neighbours[point] if other not in seeds)
        """,
        """
        def drop_first(rows, name):
            for row in rows:
                if row.name == name:
                    rows.remove(row)
                    break
        """,
        """
        def prune(candidates, counts):
            for candidate in candidates[:]:
                if counts[candidate] < 2:
                    candidates.remove(candidate)
        """,
    ),
)


_VIEWS = ("keys", "values", "items")


def _removals(module: Module) -> Iterator[tuple[ast.AST, ast.expr, bool]]:
    """Each removal, its collection, and whether it removes by value. `del frame[name]` is safe on a DataFrame."""
    for call, method in module.method_calls("remove", "discard", "pop", "popitem"):
        yield call, method.value, method.attr in ("remove", "discard")
    for statement in module.nodes(ast.Delete):
        yield from (
            (statement, target.value, False) for target in statement.targets if isinstance(target, ast.Subscript)
        )


def _walked(module: Module, loop: ast.For) -> ast.expr:
    """The collection behind a live view. Python 2's `keys()` is a copy."""
    node = loop.iter
    if isinstance(node, ast.Call) and last_name(node.func) == "enumerate" and node.args:
        node = node.args[0]
    views = () if module.python2 else _VIEWS
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and method_name(node) in views:
        node = node.func.value
    return node


def _goes_on(module: Module, removal: ast.AST, loop: ast.For) -> bool:
    """Whether the loop may take another turn after the removal."""
    statement: ast.AST | None = module.statement(removal)
    while statement is not loop and statement is not None:
        if isinstance(statement, ast.stmt):
            for later in (statement, *following(module, statement)):
                leaves = isinstance(later, ast.Break) and module.loops(later)[0] is loop
                if leaves or isinstance(later, (ast.Return, ast.Raise)):
                    return False
                if module.loops(later)[0] is loop and _may_break(later) and later is not statement:
                    return False  # a flag that was set beside the removal may end it
        statement = module.parent(statement)
    return True


def _may_break(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and isinstance(statement.body[-1], (ast.Break, ast.Return))


def _is_rebound(module: Module, collection: ast.expr, loop: ast.For) -> bool:
    variable = module.variable(collection)
    return variable is not None and any(module.contains(loop, binding.node) for binding in variable.bindings)


def _faults(project: Project, module: Module) -> Iterator[tuple[ast.For, ast.AST, ast.expr, bool]]:
    for removal, collection, by_value in _removals(module):
        for loop in module.loops(removal):
            if not isinstance(loop, ast.For) or module.source(_walked(module, loop)) != module.source(collection):
                continue
            builtin = by_value or sort_of(project, module, collection) in ("list", "dict", "set")
            if builtin and _goes_on(module, removal, loop) and not _is_rebound(module, collection, loop):
                yield loop, removal, collection, by_value


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    firsts = {fault[0]: fault for fault in reversed(list(_faults(project, module)))}
    for loop, removal, collection, _ in firsts.values():
        sort = sort_of(project, module, collection)
        crashes = sort in ("dict", "set") or method_name(loop.iter) in _VIEWS
        certain = module.python3 or method_name(loop.iter) not in _VIEWS
        skipped = "리스트에서 원소를 지우면 뒤의 원소가 당겨져, 바로 다음 원소는 검사하지 않고 지나간다."
        yield NodeFinding(
            removal,
            key=f"{module.label(removal)}:{module.source(collection)}",
            title=f"순회 중인 {quote(module.source(collection))}에서 원소를 지운다",
            severity="major" if crashes and certain else "minor",
            basis="read" if certain else "suspected",
            note="순회 중에 지운다",
            detail="크기가 바뀐 사전이나 집합은 다음 반복에서 `RuntimeError`를 낸다." if crashes else skipped,
            related=[module.place(loop, "같은 대상을 순회한다")],
        )


_RISK = "반복 도중에 추가되거나 지워지는 원소에 기대는 코드라면 결과가 달라진다."


@RULE.fixes_module
def fix(project: Project, module: Module, found: Finding) -> Files:
    """A copy keeps values and keys right, but not positions."""
    for loop, removal, collection, by_value in _faults(project, module):
        if is_at(module, removal, found) and (by_value or sort_of(project, module, collection) == "dict"):
            return rewrite(project, module, Replace(loop.iter, "list(OLD)"), risk=_RISK)
    return {}
