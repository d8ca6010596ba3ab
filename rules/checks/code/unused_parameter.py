"""A parameter whose value the function never uses."""

import ast
from collections.abc import Iterable, Iterator
from typing import Literal

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import CallGraph, Function, functions, methods_by_name
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import is_call, last_name, words

RULE = Rule(
    id="unused-parameter",
    name="쓰지 않는 매개변수",
    why="호출하는 쪽은 넘긴 값이 결과에 반영된다고 믿는다. 읽지 않는 매개변수는 구현이 빠졌거나 "
    "다른 변수를 잘못 썼다는 신호일 때가 많다.",
    remedy="필요한 값이면 계산에 쓰고, 아니면 매개변수와 그 인자를 지운다.",
    theme="wiring",
    minutes=3,
    blocks_from="major",
    reads_tooling=False,
    firing=(
        """
        def gap(point_a, point_b):
            return abs(point_a[0] - point_a[0])
        """,
        """
        def grow(rows, depth):
            if len(rows) < 2:
                return rows
            return [grow(rows[:1], depth + 1), grow(rows[1:], depth + 1)]
        """,
        """
        def near(distances, radius):
            radius = 3
            return [value for value in distances if value < radius]
        """,
    ),
    silent=(
        """
        def on_signal(number, frame):
            print(number)

        import signal
        signal.signal(signal.SIGINT, on_signal)
        """,
        """
        class Leaf:
            def predict(self, row):
                return self.label

        class Branch:
            def predict(self, row):
                return self.children[row[0]].predict(row)
        """,
        """
        def grow(rows, depth):
            return rows if depth > 3 else grow(rows[1:], depth + 1)
        """,
    ),
)


Fate = Literal["unread", "recursion", "overwritten"]
_DETAILS: dict[Fate, str] = {
    "unread": "함수 안에서 한 번도 읽지 않으므로, 무엇을 넘겨도 결과가 같다.",
    "recursion": "자신을 다시 호출할 때 넘기기만 하고 계산이나 조건에는 쓰지 않는다.",
    "overwritten": "넘겨받은 값을 읽기 전에 다른 값으로 덮어쓴다.",
}


def fate(project: Project, function: Function, name: str) -> Fate | None:
    """Why the value passed for a parameter has no effect, or None if it may have one."""
    module, variable = function.module, function.variable(name)
    if not variable.reads:
        unread = all(binding.kind != "augment" for binding in variable.bindings)
        found: Fate | None = "unread" if unread else None
    elif len(variable.bindings) > 1 and not module.is_read(variable.bindings[0].node):
        found = "overwritten"
    else:
        found = "recursion" if all(_is_handed_down(project, function, read) for read in variable.reads) else None
    return None if found and module.is_reflected(variable.scope, name) else found


def _is_handed_down(project: Project, function: Function, read: ast.Name) -> bool:
    module = function.module
    value: ast.AST = read
    while isinstance(parent := module.parent(value), ast.BinOp):
        value = parent
    call = module.parent(parent) if isinstance(parent, ast.keyword) else parent
    if not isinstance(call, ast.Call) or last_name(call.func) != function.node.name:
        return False
    site = project.derived(CallGraph).sole_site(module, call)
    if not site or site.function != function or site.parameter(value) != read.id:
        return False
    return site.certain or value is not read  # `inner.run(x)` may be another class's `run`


def _methods(project: Project) -> dict[str, list[Function]]:
    return methods_by_name(project.modules)


def _is_passed(module: Module, reads: Iterable[ast.AST]) -> bool:
    """Whether one of these reads passes a function round, and does not call it on the spot."""
    return not all(map(module.is_called, reads))


def _has_fixed_signature(project: Project, function: Function) -> bool:
    """Stubs, overrides, callbacks and members of a family take what their callers pass, needed or not."""
    module, node, name = function.module, function.node, function.node.name
    trivial, body = (ast.Pass, ast.Raise), function.body
    if all(isinstance(s, trivial) or isinstance(getattr(s, "value", s), (ast.Constant, type(None))) for s in body[:2]):
        return True
    if function.decorators - {"staticmethod", "classmethod"} or (name.startswith("__") and name != "__init__"):
        return True
    variable = module.variable(node)
    if name == "main" and variable and not variable.reads:  # a launcher such as `tf.app.run()` finds it by name
        return True
    if name == "__init__" and node.args.kwarg and not function.variable(node.args.kwarg.arg).reads:
        return True  # it swallows whatever a factory passes to every class
    if variable is None or len(variable.bindings) > 1 or _is_passed(module, variable.reads):
        return True
    if any(_is_passed(other, other.attribute_reads.get(name, ())) for other in project.modules):
        return True
    if owner := function.owner:
        classes = project.derived(CallGraph).classes
        if name == "__init__":
            return bool(classes.method(owner, name, inherited=True))
        namesakes = (other for other in project.derived(_methods).get(name, ()) if other != function)
        return classes.is_open(owner) or any(len(o.parameters) == len(function.parameters) for o in namesakes)
    uses = ((other, other.scope.variables.get(name)) for other in project.importers(module))
    return any(used and _is_passed(other, used.reads) for other, used in uses)


def _stand_in(function: Function, unused: str) -> ast.AST | None:
    """Where a sibling parameter is used twice alike, as in `a[first], a[first]` with `second` unread."""
    siblings = (name for name in function.parameters if name != unused and _are_siblings(name, unused))
    reads = (read for name in siblings for read in function.variable(name).reads)
    around = (outer for read in reads for outer in function.module.ancestors(read) if isinstance(outer, ast.expr))
    return next((outer for outer in around if _repeats(function.module, outer)), None)


def _are_siblings(first: str, second: str) -> bool:
    return bool(set(words(first)) & set(words(second))) or len(first) == len(second) == 1


def _repeats(module: Module, node: ast.expr) -> bool:
    """Two equal operands where equal ones make no sense: a difference, a comparison, or a pair that is unpacked."""
    pair: list[ast.expr] = []
    if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Sub, ast.BitAnd, ast.BitOr)):
        pair = [node.left, node.right]
    elif isinstance(node, ast.Tuple) and isinstance(parent := module.parent(node), ast.Assign):
        pair = node.elts if isinstance(parent.targets[0], ast.Tuple) else []
    elif is_call(node, "zip"):
        pair = node.args
    return len(pair) == 2 and module.source(pair[0]) == module.source(pair[1])


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for function in functions(module):
        signature = function.node.args
        bound = function.owner is not None and "staticmethod" not in function.decorators
        named = [*signature.posonlyargs, *signature.args, *signature.kwonlyargs][bound:]
        idle = [(arg, why) for arg in named if arg.arg[0] != "_" and (why := fate(project, function, arg.arg))]
        if idle and not _has_fixed_signature(project, function) and not _is_starter_code(function):
            yield from (_finding(function, arg, why) for arg, why in idle)


def _is_starter_code(function: Function) -> bool:
    from rules.source.skeleton import is_blank_name, is_unwritten

    module = function.module
    unbound = {name.id for name in module.unbound}
    own = {name.id for name in module.unbound if function.node.lineno <= name.lineno <= (function.node.end_lineno or 0)}
    return is_unwritten(module, function.node) or any(is_blank_name(name, unbound, module) for name in own)


def _is_leftover(function: Function, name: str, why: Fate) -> bool:
    """An ignored setting misleads its caller, and so may one of a pair. Any other unread parameter is only clutter."""
    siblings = (other for other in function.parameters if other != name and _are_siblings(name, other))
    is_paired = any(len(words(other)) == len(words(name)) for other in siblings)
    return why == "unread" and function.default(name) is None and not is_paired


def _finding(function: Function, arg: ast.arg, why: Fate) -> NodeFinding:
    module = function.module
    twice = _stand_in(function, arg.arg) if why == "unread" else None
    mistaken = f" {quote(module.source(twice))} 식은 다른 매개변수를 두 번 써서 같은 값끼리 계산한다." if twice else ""
    return NodeFinding(
        arg,
        key=f"{module.label(arg)}:{arg.arg}",
        title=f"{quote(function.node.name)} 함수가 매개변수 {quote(arg.arg)} 값을 쓰지 않는다",
        severity="major" if twice else "note" if _is_leftover(function, arg.arg, why) else "minor",
        scope="required" if twice else "hygiene",
        note="이 값은 결과에 영향을 주지 않는다",
        detail=_DETAILS[why] + mistaken,
        remedy=f"둘 중 한쪽에 {quote(arg.arg)} 매개변수를 쓴다." if twice else "",
        related=[module.place(twice, "양쪽이 같다")] if twice else [],
    )
