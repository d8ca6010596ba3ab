"""A light inference of what containers hold, and of where the order of a set flows. Ask inside `Elements.settle`."""

import ast
from functools import partial

from rules.source.calls import Class
from rules.source.holders import Holders
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.shape_calls import FUNCTIONS, Call, method_result
from rules.source.shapes import (
    LINES,
    NOTHING,
    NUMBER,
    TEXT,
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
from rules.source.syntax import literal

_SET_OPERATORS = (ast.BitOr, ast.BitAnd, ast.BitXor, ast.Sub)
_TABLE_VIEWS = ("T", "values", "iloc", "loc")


class Elements(Holders):
    """Shapes of expressions. What it cannot see has no kind, and so accuses no one."""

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
            return join(*(self.attribute(cls, node.attr) for cls in classes))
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

    def _comprehension(
        self, module: Module, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp
    ) -> Shape:
        made = node.key if isinstance(node, ast.DictComp) else node.elt
        if isinstance(node, ast.SetComp):
            return of("set", item=self.shape(module, made))
        order: Order = frozenset()
        if self.varies(module, made, node):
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
                nones = [of("none") for part in parts if isinstance(part, ast.Constant) and part.value is None]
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
            return FUNCTIONS[name](call) if name in FUNCTIONS else NOTHING
        if cls := self.graph.classes.named(module, node.func):
            return self.instance(cls)
        if sites := self.sites(module, node):
            return join(*(self.returned(site.function) for site in sites))
        return method_result(call, node.func.value, node.func.attr) if isinstance(node.func, ast.Attribute) else NOTHING
