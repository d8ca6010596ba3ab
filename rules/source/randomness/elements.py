"""A light inference of what containers hold, and of where the order of a set flows. Ask inside `Elements.settle`."""

import ast
from collections.abc import Iterator
from functools import partial

from rules.memo import remembered
from rules.source.calls import CallGraph, CallSite, Class, Function
from rules.source.module import MAX_BINDINGS, Module
from rules.source.names import Definition
from rules.source.project import Project
from rules.source.randomness.shape_calls import RESULTS, Call, method_result
from rules.source.randomness.shapes import (
    LINES,
    NOTHING,
    NUMBER,
    TEXT,
    Fixpoint,
    Order,
    Shape,
    Site,
    element,
    hashed,
    indexed,
    join,
    of,
    record,
    sort_key,
)
from rules.source.scopes import FUNCTIONS, Binding, Comprehension, Variable, paired
from rules.source.syntax import is_none, literal, method_name
from rules.source.walks import grouped

_SET_OPERATORS = (ast.BitOr, ast.BitAnd, ast.BitXor, ast.Sub)
_TABLE_VIEWS = ("T", "values", "iloc", "loc")
_ADDING = ("append", "appendleft", "add", "insert")
_MERGING = ("extend", "update")
_MAX_CALLERS = 30  # a helper with more is generic, and its arguments say nothing of one call


class Elements(Fixpoint):
    """Shapes of expressions. What it cannot see has no kind, and so accuses no one."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project, self.graph = project, project.derived(CallGraph)

    def shape(self, module: Module, node: ast.expr) -> Shape:
        match node:
            case ast.Name():
                return self._name(module, node)
            case ast.Constant(value=value):
                return TEXT if isinstance(value, str) else NUMBER if isinstance(value, (int, float)) else NOTHING
            case ast.Call():
                return self.cell(self._call, module, node)
            case ast.Attribute():
                return self._attribute(module, node)
            case ast.Subscript():
                return self._subscript(module, node)
            case ast.BinOp():
                return self._operation(module, node)
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
                return self._comprehension(module, node)
        return self._composite(module, node)

    def order(self, module: Module, node: ast.expr) -> Order:
        """The sets on which the order of iterating over `node` depends."""
        return self._order(module, node, self.shape(module, node), iterated=True)

    def shown(self, module: Module, node: ast.expr) -> Order:
        """The sets on which the text of `node` depends, however deep they lie in it."""
        found: set[Site] = set()
        shapes = [self.shape(module, node)]
        for shape in shapes:
            found |= self._order(module, node, shape, iterated=False)
            shapes += filter(None, (shape.item, shape.key))
        return frozenset(found)

    def _order(self, module: Module, node: ast.expr, shape: Shape, *, iterated: bool) -> Order:
        if not self.ordering or "sorted" in shape.kinds:
            return frozenset()
        reason = hashed(element(shape)) if "set" in shape.kinds else None
        if not reason or (module.python2 and reason != "object"):  # Python 2 does not randomise hashes
            return shape.order
        curable = iterated and not isinstance(node, ast.Starred)
        return frozenset([Site(module, node, reason, sort_key(element(shape)) if curable else None)])

    def _name(self, module: Module, node: ast.expr) -> Shape:
        variable = module.variable(node)
        if variable and variable.bindings[0].kind != "import" and isinstance(node, ast.Name):
            return self.read(module, variable, node)
        target = self.project.resolve(module, node)
        if isinstance(target, Definition):
            return self.read(target.module, target.variable, None)
        return LINES if target in ("sys.argv", "sys.stdin") else NOTHING

    def _attribute(self, module: Module, node: ast.Attribute) -> Shape:
        if self.project.resolve(module, node):
            return self._name(module, node)
        owner = self.shape(module, node.value)
        classes = [kind for kind in owner.kinds if isinstance(kind, Class)]
        if classes:
            return join(*(self.cell(self._attribute_of, cls, node.attr) for cls in classes))
        return owner if node.attr in _TABLE_VIEWS else NOTHING

    def _subscript(self, module: Module, node: ast.Subscript) -> Shape:
        owner = self.shape(module, node.value)
        if "dict" in owner.kinds:
            return owner.item or NOTHING
        return self._sliced(module, owner, node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice])

    def _sliced(self, module: Module, shape: Shape, axes: list[ast.expr]) -> Shape:
        if not axes or "cell" in shape.kinds:
            return shape
        if isinstance(axes[0], (ast.Slice, ast.Compare)):
            return shape._replace(item=shape.item and self._sliced(module, shape.item, axes[1:]), fields=())
        return self._sliced(module, indexed(shape, literal(axes[0])), axes[1:])

    def _operation(self, module: Module, node: ast.BinOp) -> Shape:
        left, right = self.shape(module, node.left), self.shape(module, node.right)
        if isinstance(node.op, ast.Mod) and "text" in left.kinds:
            parts = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
            return of("text", order=left.order.union(*(self.shown(module, part) for part in parts)))
        if isinstance(node.op, _SET_OPERATORS) and not left.kinds.isdisjoint(("set", "view")):
            adds = isinstance(node.op, (ast.BitOr, ast.BitXor))
            return of("set", item=join(element(left), element(right) if adds else NOTHING))
        if isinstance(node.op, ast.Add):
            return join(left._replace(fields=()), right._replace(fields=()))
        if isinstance(node.op, ast.Mult) and not left.kinds.isdisjoint(("list", "text")):
            return left._replace(fields=())
        return NUMBER if "number" in left.kinds | right.kinds else NOTHING

    def _comprehension(self, module: Module, node: Comprehension) -> Shape:
        made = node.key if isinstance(node, ast.DictComp) else node.elt
        if isinstance(node, ast.SetComp):
            return of("set", item=self.shape(module, made))
        order: Order = frozenset()
        if module.varies(made, node):
            order = order.union(*(self.order(module, clause.iter) for clause in node.generators))
        if isinstance(node, ast.DictComp):
            return of("dict", key=self.shape(module, made), item=self.shape(module, node.value), order=order)
        return of("list", item=self.shape(module, made), order=order)

    def _composite(self, module: Module, node: ast.expr) -> Shape:
        shape = partial(self.shape, module)
        match node:
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                listed = record(map(shape, parts))
                return listed._replace(fields=()) if any(isinstance(p, ast.Starred) for p in parts) else listed
            case ast.Set(elts=parts):
                nones = [of("none") for part in parts if is_none(part)]
                return of("set", item=join(*map(shape, parts), *nones))
            case ast.Dict(keys=keys, values=values):
                pairs = [(shape(key), shape(value)) for key, value in zip(keys, values, strict=True) if key]
                return join(of("dict"), *(of(key=key, item=value) for key, value in pairs))
            case ast.JoinedStr(values=parts):
                fields = (part.value for part in parts if isinstance(part, ast.FormattedValue))
                return of("text", order=frozenset().union(*(self.shown(module, field) for field in fields)))
            case ast.IfExp(body=body, orelse=other):
                return join(shape(body), shape(other))
            case ast.BoolOp(values=values):
                return join(*map(shape, values))
            case ast.Starred(value=value):
                return element(shape(value))
        return NOTHING

    def _call(self, module: Module, node: ast.Call) -> Shape:
        call = Call(node, partial(self.shape, module), partial(self.order, module), partial(self.shown, module))
        if name := self.project.qualified(module, node.func):
            return RESULTS[name](call) if name in RESULTS else NOTHING
        if cls := self.graph.classes.named(module, node.func):
            return self.instance(cls)
        if site := self.graph.sole_site(module, node):
            return self.cell(self._returned, site.function)
        return method_result(call, node.func.value, node.func.attr) if isinstance(node.func, ast.Attribute) else NOTHING

    # What holds a value (a variable, attribute, parameter or result) has the shape of all that is put in it.

    def read(self, module: Module, variable: Variable, node: ast.Name | None) -> Shape:
        """A variable as one of its reads sees it, or as another module does."""
        live = module.reaching(node) if node and len(variable.bindings) > 1 else variable.bindings
        return self.cell(self._variable, module, variable, tuple(live)) if len(live) <= MAX_BINDINGS else NOTHING

    def instance(self, cls: Class) -> Shape:
        """It is an `object` if nothing can have replaced the hash that comes from its address."""
        classes = self.graph.classes
        plain = not (classes.is_open(cls) or cls.node.decorator_list or classes.method(cls, "__hash__"))
        return of(cls, "object") if plain else of(cls)

    def _callers(self, function: Function) -> list[CallSite]:
        sites = self.graph.callers(function)
        return [s for s in sites if self.graph.sole_site(s.module, s.call)] if len(sites) <= _MAX_CALLERS else []

    def repeated(self, module: Module, node: ast.AST, target: ast.expr | None, home: ast.AST | None) -> Order:
        """The order of the loops that repeat `node` on one and the same `target`, out to the function `home`."""
        order: Order = frozenset()
        for loop in module.loops(node):
            if target and module.varies(target, loop):
                return order
            if isinstance(loop, ast.For):
                order |= self.order(module, loop.iter)
        function = module.function_of(node)
        if function is None or function is home:
            return order
        return order | self.cell(self._called_in, Function(module, function), home).order

    def _called_in(self, function: Function, home: ast.AST | None) -> Shape:
        orders = (self.repeated(site.module, site.call, None, home) for site in self._callers(function))
        return of(order=frozenset().union(*orders))

    def _variable(self, module: Module, variable: Variable, live: tuple[Binding, ...]) -> Shape:
        bound = (self._bound(module, variable, binding) for binding in live)
        return join(*bound, self.cell(self._changed, module, variable, live))

    def _changed(self, module: Module, variable: Variable, live: tuple[Binding, ...]) -> Shape:
        """What is put into a variable while it may have its value from one of these bindings."""
        is_rebound = len(variable.bindings) > 1
        reads = (read for read in variable.reads if not is_rebound or set(live).intersection(module.reaching(read)))
        return join(*(change for read in reads for change in self._changes(module, read, variable.scope.frame.node)))

    def _bound(self, module: Module, variable: Variable, binding: Binding) -> Shape:
        if binding.kind == "parameter":
            return self._parameter(module, variable, binding)
        if binding.value is None:
            return NOTHING
        if binding.kind == "augment" and isinstance(binding.node, ast.Name):
            return self._augmented(module, binding.node, variable.scope.frame.node)
        shape = self.shape(module, binding.value)
        if binding.kind == "assign":
            return shape
        return _unpacked(module, binding.node, element(shape) if binding.kind == "loop" else shape)

    def _parameter(self, module: Module, variable: Variable, binding: Binding) -> Shape:
        if cls := self.graph.classes.receiver(module, binding.node):
            return self.instance(cls)
        if not isinstance(definition := variable.scope.node, FUNCTIONS):
            return NOTHING
        shapes = [self.shape(module, binding.value)] if binding.value else []
        for site in self._callers(Function(module, definition)):
            first = next(iter(site.call.args), None)
            if value := site.argument(variable.name):
                shapes.append(self.shape(site.module, value))
            elif isinstance(first, ast.Starred) and variable.name in site.positional:
                shapes.append(indexed(self.shape(site.module, first.value), site.positional.index(variable.name)))
        return join(*shapes)

    def _attribute_of(self, cls: Class, name: str) -> Shape:
        classes, shapes = self.graph.classes, []
        family = classes.lineage(cls)
        for member in family:
            if variable := member.module.scope_for(member.node).variables.get(name):
                shapes.append(self.read(member.module, variable, None))
        for module in dict.fromkeys(member.module for member in family):
            for node in (*module.attribute_stores.get(name, ()), *module.attribute_reads.get(name, ())):
                if classes.receiver(module, node.value) in (None, *family):
                    shapes += self._changes(module, node, module.function_of(node))
        return join(*shapes)

    def _returned(self, function: Function) -> Shape:
        module, shapes = function.module, []
        for node in _results(module).get(function.node, ()):
            shape = self.shape(module, node.value) if node.value else NOTHING
            if isinstance(node, ast.Yield):
                shape = of("list", item=shape, order=self.repeated(module, node, None, function.node))
            shapes.append(shape)
        return join(*shapes)

    def _changes(self, module: Module, holder: ast.expr, home: ast.AST | None) -> Iterator[Shape]:
        """What one mention of a container puts into it, or into a container inside it."""
        node, depth = holder, 0
        while True:
            if (change := self._change(module, node, home)) is not NOTHING:
                for _ in range(depth):
                    change = of(item=change)
                yield change
            parent = module.parent(node)
            call = module.parent(parent) if isinstance(parent, ast.Attribute) else None
            if isinstance(parent, ast.Subscript) and parent.value is node:
                node, depth = parent, depth + (not isinstance(parent.slice, ast.Slice))
            elif isinstance(call, ast.Call) and call.func is parent and method_name(call) == "setdefault":
                node, depth = call, depth + 1
            else:
                return

    def _change(self, module: Module, node: ast.expr, home: ast.AST | None) -> Shape:
        parent = module.parent(node)
        if isinstance(getattr(node, "ctx", None), ast.Store):
            if isinstance(parent, ast.AugAssign):
                return self._augmented(module, node, home)
            return self._assigned(module, node)
        if isinstance(parent, ast.Subscript) and parent.value is node and isinstance(parent.ctx, ast.Store):
            return self._keyed(module, node, parent.slice)
        if isinstance(parent, ast.Attribute) and isinstance(call := module.parent(parent), ast.Call):
            return self._method(module, node, call, home) if call.func is parent else NOTHING
        if isinstance(parent, ast.For) and (alias := module.variable(parent.target)):
            inner = self.cell(self._changed, module, alias, tuple(b for b in alias.bindings if b.node is parent.target))
            return NOTHING if inner == NOTHING else of(item=inner)
        if isinstance(parent, ast.Call) and self.graph.sole_site(module, parent):
            for function, name in self.graph.receivers(module, node):
                if len((parameter := function.variable(name)).bindings) == 1:
                    return self.cell(self._changed, function.module, parameter, tuple(parameter.bindings))
        return NOTHING

    def _assigned(self, module: Module, target: ast.expr) -> Shape:
        statement = module.statement(target)
        if not isinstance(statement, (ast.Assign, ast.AnnAssign)) or not statement.value:
            return NOTHING
        own = paired(module.parent(target) or target, statement.value).get(target)
        return self.shape(module, own) if own else _unpacked(module, target, self.shape(module, statement.value))

    def _augmented(self, module: Module, node: ast.expr, home: ast.AST | None) -> Shape:
        statement = module.statement(node)
        if not isinstance(statement, ast.AugAssign) or not isinstance(statement.op, (ast.Add, ast.BitOr)):
            return NOTHING
        added = self.shape(module, statement.value)._replace(fields=())
        if added.kinds.isdisjoint(("list", "text")) or not isinstance(statement.op, ast.Add):
            return added
        order = added.order | self.repeated(module, node, node, home)
        return added._replace(kinds=added.kinds - {"sorted"}, order=order)

    def _keyed(self, module: Module, node: ast.expr, key: ast.expr) -> Shape:
        """A dict keeps its keys in the order in which they first came."""
        loops = [loop for loop in module.loops(node) if isinstance(loop, ast.For) and module.varies(key, loop)]
        orders = [self.order(module, loop.iter) for loop in loops if not module.varies(node, loop)]
        is_dict = "dict" in self.shape(module, node).kinds
        return of(key=self.shape(module, key), order=frozenset().union(*orders)) if is_dict else NOTHING

    def _method(self, module: Module, node: ast.expr, call: ast.Call, home: ast.AST | None) -> Shape:
        name = method_name(call)
        if name == "sort":
            return of("sorted")
        if not call.args or name not in (*_ADDING, *_MERGING, "setdefault"):
            return NOTHING
        last = self.shape(module, call.args[-1])
        if name == "setdefault":
            return join(self._keyed(module, node, call.args[0]), of(item=last))
        if name in ("add", "update"):
            merged = of(key=last.key, item=last.item) if "dict" in last.kinds else of(item=element(last))
            return of(item=last) if name == "add" else merged
        order = frozenset() if isinstance(call.args[-1], ast.Constant) else self.repeated(module, call, node, home)
        if name == "extend":
            return of("list", item=element(last), order=order | self.order(module, call.args[0]))
        return of("list", item=last, order=order)


def _unpacked(module: Module, target: ast.AST, whole: Shape) -> Shape:
    """A target's share of a value that is unpacked."""
    parent = module.parent(target)
    if isinstance(parent, ast.Starred):
        return of("list", item=_unpacked(module, parent, whole))
    if not isinstance(parent, (ast.Tuple, ast.List)) or not isinstance(target, ast.expr):
        return whole
    outer = _unpacked(module, parent, whole)
    return outer.fields[parent.elts.index(target)] if len(outer.fields) == len(parent.elts) else element(outer)


@remembered
def _results(module: Module) -> dict[ast.AST, list[ast.Return | ast.Yield]]:
    """Each `return` and `yield`, by its function."""
    results: list[ast.Return | ast.Yield] = module.nodes(ast.Return, ast.Yield)
    return grouped(results, lambda node: module.frame_of(node).node)
