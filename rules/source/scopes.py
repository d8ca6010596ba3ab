"""The one traversal of a syntax tree: nodes by type, parents, scopes, and which variable each name means."""

from __future__ import annotations

import ast
from collections import defaultdict
from functools import cache
from typing import Literal

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Def = ast.FunctionDef | ast.AsyncFunctionDef
BindingKind = Literal[
    "assign", "unpack", "augment", "loop", "with", "parameter", "import", "function", "class", "declare", "other"
]
# The fields that hold operators or plain values.
_LEAVES = frozenset(("ctx", "op", "ops", "attr", "arg", "asname", "module", "level", "type_comment", "conversion"))


class Binding:
    """One place that gives a name a value. `value` is the right side, the iterable or the parameter's default."""

    __slots__ = ("kind", "node", "value")

    def __init__(self, kind: BindingKind, node: ast.AST, value: ast.expr | None = None) -> None:
        self.kind, self.node, self.value = kind, node, value


class Variable:
    """A name in one scope. `x += 1` is a binding and not a read; `del x` is a read."""

    __slots__ = ("bindings", "name", "reads", "scope")

    def __init__(self, name: str, scope: Scope) -> None:
        self.name, self.scope = name, scope
        self.bindings: list[Binding] = []
        self.reads: list[ast.Name] = []

    @property
    def value(self) -> ast.expr | None:
        """Its value, if it is assigned once and bound in no other way."""
        given = [binding for binding in self.bindings[:3] if binding.kind != "declare"]
        return given[0].value if len(given) == 1 and given[0].kind == "assign" else None


class Scope:
    """A module, class, function (lambdas too) or comprehension. `shared` holds its global and nonlocal names."""

    __slots__ = ("kind", "node", "parent", "shared", "variables")

    def __init__(
        self, kind: Literal["module", "class", "function", "comprehension"], node: ast.AST, parent: Scope | None
    ) -> None:
        self.kind, self.node, self.parent = kind, node, parent
        self.variables: dict[str, Variable] = {}
        self.shared: dict[str, ast.Global | ast.Nonlocal] = {}

    def lookup(self, name: str) -> Variable | None:
        """The variable that `name` means here."""
        scope: Scope | None = self
        while scope:
            if scope is self or scope.kind != "class":
                if name in scope.variables:
                    return scope.variables[name]
                if scope.parent and isinstance(scope.shared.get(name), ast.Global):
                    return scope.root.variables.get(name)
            scope = scope.parent
        return None

    @property
    def root(self) -> Scope:
        return self.parent.root if self.parent else self

    @property
    def frame(self) -> Scope:
        """The nearest scope that is not a comprehension."""
        return self.parent.frame if self.kind == "comprehension" and self.parent else self


class Index:
    """Built without recursion, so that a long chain of operators cannot overflow the stack."""

    def __init__(self, tree: ast.Module) -> None:
        self.by_type: dict[type, list[ast.AST]] = defaultdict(list)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.scopes: dict[ast.AST, Scope] = {tree: Scope("module", tree, None)}
        self.scope_of: dict[ast.AST, Scope] = {}
        self.variables: dict[ast.AST, Variable] = {}
        self.unbound: list[ast.Name] = []
        self._outside: dict[ast.AST, Scope] = {}
        self._walk(tree)
        self._bind_names()

    def _walk(self, tree: ast.Module) -> None:
        by_type, parents, scope_of, outside = self.by_type, self.parents, self.scope_of, self._outside
        openers = {*FUNCTIONS, *COMPREHENSIONS, ast.Lambda, ast.ClassDef}
        stack: list[tuple[ast.AST, Scope]] = [(tree, self.scopes[tree])]
        while stack:
            node, scope = stack.pop()
            kind: type = type(node)
            by_type[kind].append(node)
            if node in outside:
                scope = outside[node]
            scope_of[node] = scope
            if kind is ast.Name or kind is ast.Constant:
                continue
            if kind in openers:
                scope = self._open(node, scope)
            for name in _child_fields(kind):
                value = getattr(node, name, None)
                if type(value) is list:
                    for child in reversed(value):
                        if isinstance(child, ast.AST):
                            parents[child] = node
                            stack.append((child, scope))
                elif isinstance(value, ast.AST):
                    parents[value] = node
                    stack.append((value, scope))

    def _open(self, node: ast.AST, outer: Scope) -> Scope:
        """A new scope. Decorators, defaults, bases and the first iterable are evaluated outside it."""
        early: list[ast.AST | None] = [*getattr(node, "decorator_list", ()), getattr(node, "returns", None)]
        if isinstance(node, COMPREHENSIONS):
            scope = Scope("comprehension", node, outer)
            early.append(node.generators[0].iter)
        elif isinstance(node, ast.ClassDef):
            scope = Scope("class", node, outer)
            early += [*node.bases, *node.keywords]
        else:
            assert isinstance(node, (*FUNCTIONS, ast.Lambda))
            scope = Scope("function", node, outer)
            early += [*node.args.defaults, *node.args.kw_defaults, *(arg.annotation for arg in parameters(node.args))]
        self._outside.update((part, outer) for part in early if part)
        self.scopes[node] = scope
        return scope

    def _bind_names(self) -> None:
        for node in (*self.by_type[ast.Global], *self.by_type[ast.Nonlocal]):
            assert isinstance(node, (ast.Global, ast.Nonlocal))
            self.scope_of[node].shared.update(dict.fromkeys(node.names, node))
        found = self._definitions()
        reads = []
        for node in self.by_type[ast.Name]:
            assert isinstance(node, ast.Name)
            if type(node.ctx) is ast.Store:
                found.append((node.id, self._store(node)))
            else:
                reads.append(node)
        found.sort(key=lambda pair: (self._is_nonlocal(pair[0], pair[1].node), position(pair[1].node)))
        for name, binding in found:
            self._bind(name, binding)
        for node in reads:
            if variable := self.scope_of[node].lookup(node.id):
                variable.reads.append(node)
                self.variables[node] = variable
            else:
                self.unbound.append(node)

    def _is_nonlocal(self, name: str, node: ast.AST) -> bool:
        return isinstance(self.scope_of[node].shared.get(name), ast.Nonlocal)

    def _bind(self, name: str, binding: Binding) -> None:
        scope = self.scope_of[binding.node]
        if isinstance(self.parents[binding.node], ast.NamedExpr):
            scope = scope.frame
        if isinstance(scope.shared.get(name), ast.Global):
            scope = scope.root
        elif name in scope.shared and (outer := scope.lookup(name)):
            scope = outer.scope
        if name not in scope.variables:
            scope.variables[name] = Variable(name, scope)
        scope.variables[name].bindings.append(binding)
        self.variables[binding.node] = scope.variables[name]

    def _definitions(self) -> list[tuple[str, Binding]]:
        """The bindings that are not `ast.Name` nodes."""
        found: list[tuple[str, Binding]] = []
        for kind in (*FUNCTIONS, ast.ClassDef, ast.arguments, ast.alias):
            for node in self.by_type[kind]:
                if isinstance(node, ast.arguments):
                    given = defaults(node)
                    found += [(arg.arg, Binding("parameter", arg, given.get(arg.arg))) for arg in parameters(node)]
                elif isinstance(node, ast.alias) and node.name != "*":
                    found.append((node.asname or node.name.partition(".")[0], Binding("import", node)))
                elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                    found.append((node.name, Binding("class" if kind is ast.ClassDef else "function", node)))
        for capture in (ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping):
            for node in self.by_type[capture]:
                if name := getattr(node, "name", None) or getattr(node, "rest", None):
                    found.append((name, Binding("other", node)))
        return found

    def _store(self, name: ast.Name) -> Binding:
        target: ast.AST = name
        while isinstance(owner := self.parents[target], (ast.Tuple, ast.List, ast.Starred)):
            target = owner
        if isinstance(owner, (ast.For, ast.AsyncFor, ast.comprehension)):
            return Binding("loop", name, owner.iter)
        if isinstance(owner, ast.withitem):
            return Binding("with", name, owner.context_expr)
        if isinstance(owner, ast.AugAssign):
            return Binding("augment", name, owner.value)
        if not isinstance(owner, (ast.Assign, ast.AnnAssign, ast.NamedExpr)):
            return Binding("other", name)
        if target is name:
            return Binding("assign" if owner.value else "declare", name, owner.value)
        value = paired(target, owner.value).get(name)
        return Binding("assign", name, value) if value else Binding("unpack", name, owner.value)


@cache
def _child_fields(kind: type) -> list[str]:
    """The fields that may hold nodes, last first."""
    return [name for name in reversed(getattr(kind, "_fields", ())) if name not in _LEAVES]


def paired(target: ast.AST, value: ast.expr | None) -> dict[ast.expr, ast.expr]:
    """Each target's own value in `a, b = x, y`; empty for any other assignment."""
    if not (isinstance(target, (ast.Tuple, ast.List)) and isinstance(value, (ast.Tuple, ast.List))):
        return {}
    if len(target.elts) != len(value.elts) or any(isinstance(e, ast.Starred) for e in target.elts + value.elts):
        return {}
    return dict(zip(target.elts, value.elts, strict=True))


def parameters(args: ast.arguments) -> list[ast.arg]:
    """All parameters, in the order of the signature."""
    return [arg for arg in (*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg) if arg]


def defaults(args: ast.arguments) -> dict[str, ast.expr]:
    """Default values by parameter name."""
    positional = zip(reversed(args.posonlyargs + args.args), reversed(args.defaults), strict=False)
    named = zip(args.kwonlyargs, args.kw_defaults, strict=True)
    return {arg.arg: value for arg, value in (*positional, *named) if value}


def position(node: ast.AST) -> tuple[int, int]:
    """Where a node starts; it sorts in source order."""
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
