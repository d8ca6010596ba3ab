"""The shapes of what holds a value (variables, attributes, parameters and results), from all that is put in them."""

import ast
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from rules.source.calls import CallGraph, CallSite, Class, Function
from rules.source.fixpoint import Fixpoint
from rules.source.flows import Position, Span, effective, is_own, reaching
from rules.source.module import Module
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Binding, Variable, paired, position
from rules.source.shapes import NOTHING, Order, Shape, element, indexed, join, of
from rules.source.syntax import method_name

_ADDING = ("append", "appendleft", "add", "insert")
_MERGING = ("extend", "update")
_MAX_CALLERS = 30  # a helper with more is generic, and its arguments say nothing of one call


class Holders(Fixpoint, ABC):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project, self.graph = project, project.derived(CallGraph)
        self._timeline, self._span, self._index = cache(_timeline), cache(self._find_span), cache(_index)
        self.varies = cache(_varies)

    @abstractmethod
    def shape(self, module: Module, node: ast.expr) -> Shape: ...

    @abstractmethod
    def order(self, module: Module, node: ast.expr) -> Order: ...

    def read(self, module: Module, variable: Variable, node: ast.Name | None) -> Shape:
        """A variable as one of its reads sees it, or as another module does."""
        rebound = node and len(variable.bindings) > 1 and is_own(module, variable, node)
        return self.cell(self._variable, module, variable, self._span(module, variable, node) if rebound else Span())

    def attribute(self, cls: Class, name: str) -> Shape:
        return self.cell(self._attribute_of, cls, name)

    def returned(self, function: Function) -> Shape:
        return self.cell(self._returned, function)

    def instance(self, cls: Class) -> Shape:
        """It is an `object` if nothing can have replaced the hash that comes from its address."""
        classes = self.graph.classes
        plain = not (classes.is_open(cls) or cls.node.decorator_list or classes.method(cls, "__hash__"))
        return of(cls, "object") if plain else of(cls)

    def sites(self, module: Module, call: ast.Call) -> list[CallSite]:
        """The functions that a call reaches, without guesses among several."""
        sites = self.graph.sites(module, call)
        return sites if len(sites) == 1 else []

    def callers(self, function: Function) -> list[CallSite]:
        callers = self.graph.callers(function)
        return [site for site in callers if self.sites(site.module, site.call)] if len(callers) <= _MAX_CALLERS else []

    def repeated(self, module: Module, node: ast.AST, target: ast.expr | None, home: ast.AST | None) -> Order:
        """The order of the loops that repeat `node` on one and the same `target`, out to the function `home`."""
        order: Order = frozenset()
        for loop in module.loops(node):
            if target and self.varies(module, target, loop):
                return order
            if isinstance(loop, ast.For):
                order |= self.order(module, loop.iter)
        function = module.function_of(node)
        if function is None or function is home:
            return order
        return order | self.cell(self._called_in, Function(module, function), home).order

    def _called_in(self, function: Function, home: ast.AST | None) -> Shape:
        orders = (self.repeated(site.module, site.call, None, home) for site in self.callers(function))
        return of(order=frozenset().union(*orders))

    def _find_span(self, module: Module, variable: Variable, node: ast.Name) -> Span:
        return reaching(module, variable, node, self._timeline(module, variable))

    def _variable(self, module: Module, variable: Variable, span: Span) -> Shape:
        timeline = self._timeline(module, variable)
        live = [binding for at, binding in timeline if span.holds(at)]
        live += [binding for binding in variable.bindings if not is_own(module, variable, binding.node)]
        bound = (self._bound(module, variable, binding) for binding in live)
        return join(*bound, self.cell(self._changed, module, variable, span))

    def _changed(self, module: Module, variable: Variable, span: Span) -> Shape:
        reads = (read for read in variable.reads if span.holds(position(read)) or not is_own(module, variable, read))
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
        for site in self.callers(Function(module, definition)):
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
            for node in self._index(module).get(name, ()):
                if isinstance(node, ast.Attribute) and classes.receiver(module, node.value) in (None, *family):
                    shapes += self._changes(module, node, module.function_of(node))
        return join(*shapes)

    def _returned(self, function: Function) -> Shape:
        module, shapes = function.module, []
        for node in self._index(module).get(function.node, ()):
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
            if isinstance(parent, ast.Subscript) and parent.value is node:
                node, depth = parent, depth + (not isinstance(parent.slice, ast.Slice))
            elif isinstance(call := parent and module.parent(parent), ast.Call) and _calls(call, node, "setdefault"):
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
            span = Span(position(parent), ((parent.end_lineno or parent.lineno) + 1, 0))
            inner = self.cell(self._changed, module, alias, span)
            return NOTHING if inner == NOTHING else of(item=inner)
        if (
            isinstance(parent, ast.Call)
            and (sites := self.sites(module, parent))
            and (name := sites[0].parameter(node))
        ):
            function = sites[0].function
            if len(function.variable(name).bindings) == 1:
                return self.cell(self._changed, function.module, function.variable(name), Span())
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
        loops = [loop for loop in module.loops(node) if isinstance(loop, ast.For) and self.varies(module, key, loop)]
        orders = [self.order(module, loop.iter) for loop in loops if not self.varies(module, node, loop)]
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


def _calls(call: ast.Call, owner: ast.expr, name: str) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.value is owner and call.func.attr == name


def _unpacked(module: Module, target: ast.AST, whole: Shape) -> Shape:
    """A target's share of a value that is unpacked."""
    parent = module.parent(target)
    if isinstance(parent, ast.Starred):
        return of("list", item=_unpacked(module, parent, whole))
    if not isinstance(parent, (ast.Tuple, ast.List)) or not isinstance(target, ast.expr):
        return whole
    outer = _unpacked(module, parent, whole)
    return outer.fields[parent.elts.index(target)] if len(outer.fields) == len(parent.elts) else element(outer)


def _timeline(module: Module, variable: Variable) -> list[tuple[Position, Binding]]:
    own = (binding for binding in variable.bindings if is_own(module, variable, binding.node))
    return sorted(((effective(module, binding), binding) for binding in own), key=lambda entry: entry[0])


def _index(module: Module) -> dict[str | ast.AST | None, list[ast.Attribute | ast.Return | ast.Yield]]:
    """Attributes by their name, and `return` and `yield` by their function."""
    found: dict[str | ast.AST | None, list[ast.Attribute | ast.Return | ast.Yield]] = defaultdict(list)
    for attribute in module.nodes(ast.Attribute):
        found[attribute.attr].append(attribute)
    results: list[ast.Return | ast.Yield] = [*module.nodes(ast.Return), *module.nodes(ast.Yield)]
    for node in results:
        found[module.scope_of(node).frame.node].append(node)
    return found


def _varies(module: Module, node: ast.expr, loop: ast.AST) -> bool:
    """Whether an expression uses a name that gets a new value in each round of a loop."""
    variables = filter(None, (module.variable(name) for name in ast.walk(node) if isinstance(name, ast.Name)))
    bindings = (binding for variable in variables for binding in variable.bindings)
    return any(binding.kind != "augment" and module.contains(loop, binding.node) for binding in bindings)
