"""Items are removed from the collection that a loop is walking."""

import ast
from collections.abc import Iterator
from itertools import takewhile

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.kinds import sort_of
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding, Replace
from rules.source.syntax import is_call, method_name, receiver

RULE = Rule(
    id="mutate-while-iterating",
    name="순회 중 삭제",
    why="순회 중인 리스트에서 원소를 지우면 다음 원소를 건너뛰고, 사전이나 집합에서 지우면 `RuntimeError`가 난다.",
    remedy="`list(...)`로 만든 사본을 순회하거나, 남길 원소만 모아 새로 만든다.",
    theme="correctness",
    minutes=3,
    explains=("run-failure", "edge-crash", "option-crash"),
    mends=True,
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


_LEAVING = (ast.Break, ast.Return)
_VIEWS = ("keys", "values", "items")


def _removals(module: Module) -> Iterator[tuple[ast.AST, ast.expr, bool]]:
    """Each removal, its collection, and whether it removes by value. `del frame[name]` is safe on a DataFrame."""
    for call, method in module.method_calls("remove", "discard", "pop", "popitem"):
        yield call, method.value, method.attr in ("remove", "discard")
    for statement in module.nodes(ast.Delete):
        cells = (target for target in statement.targets if isinstance(target, ast.Subscript))
        yield from ((statement, cell.value, False) for cell in cells)


def _walked(module: Module, loop: ast.For) -> ast.expr:
    """The collection behind a live view. Python 2's `keys()` is a copy."""
    node = loop.iter
    if is_call(node, "enumerate") and node.args:
        node = node.args[0]
    return (receiver(node) or node) if method_name(node) in _VIEWS and not module.python2 else node


def _goes_on(module: Module, removal: ast.AST, loop: ast.For) -> bool:
    """Whether the loop may take another turn after the removal."""
    around = takewhile(lambda node: node is not loop, (removal, *module.ancestors(removal)))
    for statement in (node for node in around if isinstance(node, ast.stmt)):
        for later in (statement, *module.following(statement)):
            # A flag that was set beside the removal may end the loop under a later `if`.
            is_tested = later is not statement and isinstance(later, ast.If) and isinstance(later.body[-1], _LEAVING)
            breaks = (isinstance(later, ast.Break) or is_tested) and module.loops(later)[0] is loop
            if breaks or isinstance(later, (ast.Return, ast.Raise)):
                return False
    return True


def _is_rebound(module: Module, collection: ast.expr, loop: ast.For) -> bool:
    variable = module.variable(collection)
    return variable is not None and any(module.contains(loop, binding.node) for binding in variable.bindings)


def _removals_in_walks(module: Module) -> Iterator[tuple[ast.For, ast.AST, ast.expr, bool]]:
    for removal, collection, by_value in _removals(module):
        for loop in (loop for loop in module.loops(removal) if isinstance(loop, ast.For)):
            is_walked = module.source(_walked(module, loop)) == module.source(collection)
            if is_walked and _goes_on(module, removal, loop) and not _is_rebound(module, collection, loop):
                yield loop, removal, collection, by_value


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    reported: set[ast.For] = set()
    for loop, removal, collection, by_value in _removals_in_walks(module):
        sort = sort_of(project, module, collection)
        if loop in reported or not (by_value or sort in ("list", "dict", "set")):
            continue
        reported.add(loop)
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
            # A copy keeps values and keys right, but not positions.
            edits=[Replace(loop.iter, "list(OLD)")] if by_value or sort == "dict" else [],
            risk="반복 도중에 추가되거나 지워지는 원소에 기대는 코드라면 결과가 달라진다.",
        )
