"""The places where an order starts to matter: output, a choice among equals, numbering, and a random draw."""

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple

from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.elements import Elements
from rules.source.randomness.shapes import Order, element, hashed
from rules.source.syntax import argument, called, inside, is_ordering, last_name, literal, method_name

Purpose = Literal["output", "print", "tie", "number", "draw"]
_WRITERS = ("write", "writelines", "writerow", "writerows")
_DUMPERS = {"json.dump": 0, "numpy.savetxt": 1}
_DRAWS = ("shuffle", "sample", "choice", "choices", "permutation", "train_test_split")


class Use(NamedTuple):
    purpose: Purpose
    module: Module
    node: ast.AST
    order: Order


def order_uses(project: Project) -> list[Use]:
    """Each use that the order of an unstable set reaches, in the programs that hold a file in focus."""
    with_sets = [module for module in project.modules if _makes_sets(module)]
    near = {other for module in with_sets for other in (module, *project.imported_modules(module))}
    modules = [m for m in project.modules if m in near or not near.isdisjoint(project.imported_modules(m))]
    if project.focus is not None:
        modules = [m for m in modules if any(project.in_focus(other.path) for other in project.closure(m.path))]
    elements = Elements(project)
    calls = [(module, call) for module in modules for call in module.nodes(ast.Call) if _may_use(module, call)]
    contests = [(module, *contest) for module in modules for contest in _contests(module)]

    def ask() -> list[Use]:
        uses = [use for module, call in calls if (use := _call_use(elements, module, call))]
        return uses + [Use("tie", module, test, _among(elements, module, loop.iter)) for module, loop, test in contests]

    return [use for use in elements.settle(ask) if use.order]


def _makes_sets(module: Module) -> bool:
    """Whether a module has a set whose order anything can see. Following the values is slow."""
    makers = (name for name in module.unbound if name.id in ("set", "frozenset"))
    calls = (module.parent(name) if module.is_called(name) else name for name in makers)
    return any(_may_be_seen(module, made) for made in (*calls, *module.nodes(ast.Set, ast.SetComp)) if made)


def _may_be_seen(module: Module, node: ast.AST, is_read: bool = False) -> bool:
    """A set that is only searched, counted, sorted or added to, also through a local variable, shows no order."""
    user = module.parent(node)
    if isinstance(user, ast.BinOp) and isinstance(user.op, (ast.Sub, ast.BitAnd, ast.BitOr)):
        return _may_be_seen(module, user, is_read)
    if isinstance(user, ast.Assign) and len(user.targets) == 1 and not is_read:
        variable = module.variable(user.targets[0])
        is_local = variable is not None and variable.scope.kind == "function"
        return not is_local or any(_may_be_seen(module, read, True) for read in module.reads_of(user.targets[0]))
    if isinstance(user, ast.Call):
        return not (last_name(user.func) in ("len", "sorted") and not user.keywords)
    is_asked = isinstance(user, ast.Attribute) and user.attr in ("add", "issubset", "issuperset", "isdisjoint")
    return not (is_asked or isinstance(user, (ast.Compare, ast.If, ast.UnaryOp)))


def _may_use(module: Module, call: ast.Call) -> bool:
    name = last_name(call.func)
    if name in ("max", "min", "sorted"):
        return len(call.args) == 1 and _allows_ties(argument(call, None, "key"))
    if name in ("enumerate", "zip", *_DRAWS):
        return bool(call.args) and (name in _DRAWS or gives_numbers(module, call))
    if name == "print" and all(isinstance(arg, ast.Constant) for arg in call.args):
        return False
    return name in _WRITERS or name in ("print", "dump", "savetxt", "most_common")


def gives_numbers(module: Module, call: ast.Call) -> bool:
    """Whether `enumerate` or `zip` hands out numbers that are kept: in a table from item to number, or as labels."""
    user = module.parent(call)
    if last_name(call.func) == "zip" and not any(called(arg) == "range" for arg in call.args):
        return False
    if isinstance(user, ast.Call):
        return last_name(user.func) == "dict"
    if isinstance(user, ast.comprehension) and isinstance(module.parent(user), ast.DictComp):
        return True
    if not isinstance(user, ast.For) or not isinstance(user.target, ast.Tuple) or last_name(call.func) == "zip":
        return False
    return any(module.contains(user, read) and _is_kept(module, read) for read in module.reads_of(user.target.elts[0]))


def _is_kept(module: Module, node: ast.AST) -> bool:
    user = module.parent(node)
    if isinstance(user, (ast.Tuple, ast.List, ast.BinOp)):
        return _is_kept(module, user)
    stored = isinstance(user, ast.Assign) and isinstance(user.targets[0], ast.Subscript)
    return stored or method_name(user) == "append"


def _allows_ties(key: ast.expr | None) -> bool:
    """A key that is a conversion, or a tuple with a second criterion, tells all values apart."""
    if isinstance(key, ast.Lambda):
        key = key.body.func if isinstance(key.body, ast.Call) else key.body
    return not (key is None or isinstance(key, ast.Tuple) or last_name(key) in ("int", "float", "str", "sorted"))


def _call_use(elements: Elements, module: Module, call: ast.Call) -> Use | None:
    name = elements.project.qualified(module, call.func)
    if name in ("builtins.max", "builtins.min"):
        return Use("tie", module, call, _among(elements, module, call.args[0]))
    if name == "builtins.sorted":
        picked = isinstance(parent := module.parent(call), ast.Subscript) and literal(parent.slice) in (0, -1)
        return Use("tie", module, call, _among(elements, module, call.args[0])) if picked else None
    if name in ("builtins.enumerate", "builtins.zip"):
        return Use("number", module, call, frozenset().union(*(elements.order(module, arg) for arg in call.args)))
    if last_name(call.func) in _DRAWS:
        seeded = name and ("seed" in module.text or "random_state" in module.text)
        return Use("draw", module, call, elements.order(module, call.args[0])) if seeded else None
    if name == "builtins.print":
        return _written(elements, module, call, call.args, argument(call, None, "file"))
    if name in _DUMPERS and not argument(call, None, "sort_keys"):
        return Use("output", module, call, frozenset().union(*(elements.shown(module, a) for a in call.args[:2])))
    if isinstance(call.func, ast.Attribute) and not elements.graph.sole_site(module, call):
        if call.func.attr == "most_common":
            return Use("tie", module, call, _among(elements, module, call.func.value))
        if call.func.attr in _WRITERS:
            return _written(elements, module, call, call.args, call.func.value)
    return None


def _written(elements: Elements, module: Module, call: ast.Call, values: list[ast.expr], file: ast.expr | None) -> Use:
    order: Order = frozenset()
    for value in values:
        spread = value.value if isinstance(value, ast.Starred) else value if method_name(call) in _WRITERS[1:] else None
        order |= (spread and elements.order(module, spread)) or elements.shown(module, value)
    if not all(isinstance(value, ast.Constant) for value in values):
        opened = _opened_for_writing(module, file)
        order |= elements.repeated(module, call, file if opened else None, module.function_of(call) if opened else None)
    stream = file is None or (elements.project.qualified(module, file) or "").startswith("sys.")
    return Use("print" if stream else "output", module, call, order)


def _opened_for_writing(module: Module, file: ast.expr | None) -> bool:
    """Whether its own function starts the file afresh, so that loops further out each get a file of their own."""
    variable = module.variable(file)
    if not variable or not file or variable.scope is not module.frame_of(file):
        return False
    calls = (binding.value for binding in variable.bindings if isinstance(binding.value, ast.Call))
    return any("a" not in str(literal(argument(call, 1, "mode"))) for call in calls)


def _among(elements: Elements, module: Module, candidates: ast.expr) -> Order:
    """Ties are likely among labels and names. Among measured values, such as distances, they are not."""
    order, shape = elements.order(module, candidates), elements.shape(module, candidates)
    return order if hashed(element(shape)) in ("text", "cell") else frozenset()


def _contests(module: Module) -> Iterator[tuple[ast.For, ast.If]]:
    """`if score > best: best, winner = score, item` in a loop over the items."""
    for branch in module.nodes(ast.If):
        test = branch.test
        if not (is_ordering(test) and len(test.ops) == 1):
            continue
        assignments = [statement for statement in branch.body if isinstance(statement, ast.Assign)]
        targets = [t for a in assignments for t in getattr(a.targets[0], "elts", a.targets) if isinstance(t, ast.Name)]
        compared = {last_name(test.left), last_name(test.comparators[0])}
        best = next((target for target in targets if target.id in compared), None)
        loop = next(iter(module.loops(branch)), None) if best and len(targets) > 1 else None
        if isinstance(loop, ast.For):
            items = {name.id for name in inside(loop.target, ast.Name)} - compared
            if any(last_name(node) in items for statement in assignments for node in ast.walk(statement.value)):
                yield loop, branch
