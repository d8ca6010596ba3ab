"""Order within one function: what comes next, and which assignments a read may see."""

import ast
from bisect import bisect_right

from rules.source.module import Module
from rules.source.scopes import Binding, position

_MAX_BINDINGS = 40


def block_of(module: Module, statement: ast.AST) -> list[ast.stmt]:
    """The list of statements to which a statement belongs."""
    owner = module.parent(statement)
    for name in ("finalbody", "orelse"):
        block: list[ast.stmt] = getattr(owner, name, [])
        if block and position(block[0]) <= position(statement):
            return block
    return getattr(owner, "body", [])


def following(module: Module, statement: ast.stmt, most: int = 50) -> list[ast.stmt]:
    """The next statements of the same block."""
    block = block_of(module, statement)
    start = bisect_right(block, position(statement), key=position)
    return block[start : start + most]


def precedes(module: Module, first: ast.AST, second: ast.AST) -> bool:
    """Whether `first` is in a statement that starts before that of `second`."""
    return position(module.statement(first)) < position(module.statement(second))


def may_follow(module: Module, first: ast.AST, second: ast.AST) -> bool:
    """Whether `second` can run after `first`: further down, on a later turn of a loop, or from another function."""
    return (
        module.scope_of(first).frame is not module.scope_of(second).frame
        or precedes(module, first, second)
        or any(module.contains(loop, second) for loop in module.loops(first)[-1:])
    )


def reaching(module: Module, name: ast.AST) -> list[Binding]:
    """The bindings whose value a name may have here. It errs towards too many; none means that it has no value yet."""
    variable = module.variable(name)
    if variable is None:
        return []
    bindings = [binding for binding in variable.bindings[: _MAX_BINDINGS + 1] if binding.kind != "declare"]
    frame = module.scope_of(name).frame
    if frame is not variable.scope or len(bindings) > _MAX_BINDINGS:
        return bindings
    here = module.statement(name)
    last = _last_certain(module, bindings, here)
    loops = [loop for loop in module.loops(name) if not (last and module.contains(loop, last.node))]
    return [
        binding
        for binding in bindings
        if binding is last
        or module.scope_of(binding.node).frame is not frame
        or isinstance(module.parent(binding.node), ast.NamedExpr)
        or (binding.kind == "with" and module.statement(binding.node) is here)
        or (precedes(module, binding.node, here) and not (last and position(binding.node) < position(last.node)))
        or any(module.contains(loop, binding.node) for loop in loops)
    ]


def _last_certain(module: Module, bindings: list[Binding], here: ast.stmt) -> Binding | None:
    """The latest binding that every path to `here` passes through."""
    outer = (node for node in (here, *module.ancestors(here)) if isinstance(node, ast.stmt))
    blocks = {id(block_of(module, statement)) for statement in outer}
    for binding in reversed(bindings):
        if binding.kind == "parameter":
            return binding
        statement = module.statement(binding.node)
        if binding.kind in ("augment", "other") or position(statement) >= position(here):
            continue
        block = getattr(statement, "body", None) if binding.kind == "loop" else block_of(module, statement)
        if id(block) in blocks and not isinstance(module.parent(binding.node), ast.NamedExpr):
            return binding
    return None


def is_read(module: Module, binding: Binding) -> bool:
    """Whether anything may see the value that this binding gives."""
    variable = module.variable(binding.node)
    if variable is None or len(variable.bindings) > _MAX_BINDINGS:
        return True
    uses = [*variable.reads, *(other.node for other in variable.bindings if other.kind == "augment")]
    return any(binding in reaching(module, use) for use in reversed(uses))


def expects_failure(module: Module, node: ast.AST) -> bool:
    """Whether `node` may be there to see if it raises: under `try`, or a test's `raises`, `warns` or `assert...`."""
    child = node
    for outer in module.ancestors(node):
        if isinstance(outer, ast.Try) and outer.handlers and child in outer.body:
            return True
        if isinstance(outer, ast.With):
            managers = " ".join(module.source(item.context_expr) for item in outer.items).lower()
            if any(word in managers for word in ("raise", "warn", "assert", "suppress")):
                return True
        child = outer
    return False
