"""The project's own functions and classes: which class an expression is an instance of, and what a call reaches."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rules.memo import remembered
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Def, Variable, defaults, paired, parameters
from rules.source.syntax import argument, inside, is_call, is_none, last_name
from rules.source.walks import grouped, reachable

_MOST_GUESSES = 20
_BUILTIN_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))
Value = tuple[Module, ast.AST]  # a node, with the module in which it has its meaning
_MAX_HOPS = 6
_MOST_VALUES = 40
_INERT_BASES = ("builtins.object", "abc.ABC")


class Class(NamedTuple):
    module: Module
    node: ast.ClassDef


class Function(NamedTuple):
    module: Module
    node: Def

    @property
    def parameters(self) -> list[str]:
        return [arg.arg for arg in parameters(self.node.args)]

    @property
    def owner(self) -> Class | None:
        """The class of which it is a method."""
        outer = self.module.scope_of(self.node).node
        return Class(self.module, outer) if isinstance(outer, ast.ClassDef) else None

    @property
    def body(self) -> list[ast.stmt]:
        """Its statements, without the docstring."""
        return self.node.body[ast.get_docstring(self.node) is not None :]

    @property
    def decorators(self) -> set[str]:
        return {last_name(node) or "?" for node in self.node.decorator_list}

    def default(self, parameter: str) -> ast.expr | None:
        return defaults(self.node.args).get(parameter)

    def variable(self, parameter: str) -> Variable:
        return self.module.scope_for(self.node).variables[parameter]


class Classes:
    """Use it as `project.derived(Classes)`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lineages: dict[Class, list[Class]] = {}
        self._instances: dict[tuple[Module, Variable] | tuple[Class, str], list[Class | None]] = {}

    def named(self, module: Module, node: ast.AST) -> Class | None:
        """The class that an expression names."""
        target = self._project.resolve(module, node)
        if isinstance(target, Definition) and isinstance(target.node, ast.ClassDef):
            return Class(target.module, target.node)
        return None

    def lineage(self, cls: Class) -> list[Class]:
        """The class, then its ancestors in the project."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]
            bases = filter(None, (self.named(cls.module, base) for base in cls.node.bases))
            chain = [cls, *(ancestor for base in bases for ancestor in self.lineage(base))]
            self._lineages[cls] = list(dict.fromkeys(reversed(chain)))[::-1]  # a shared ancestor comes last
        return self._lineages[cls]

    def is_open(self, cls: Class) -> bool:
        """Whether it inherits from a class that we cannot see."""
        return any(
            not self.named(member.module, base) and self._project.qualified(member.module, base) not in _INERT_BASES
            for member in self.lineage(cls)
            for base in member.node.bases
        )

    @cached_property
    def descendants(self) -> dict[Class, list[Class]]:
        found: dict[Class, list[Class]] = defaultdict(list)
        for module in self._project.modules:
            for node in module.nodes(ast.ClassDef):
                for ancestor in self.lineage(Class(module, node))[1:]:
                    found[ancestor].append(Class(module, node))
        return found

    def method(self, cls: Class, name: str, *, inherited: bool = False) -> Function | None:
        """The method that `name` finds on the class or, with `inherited`, on `super()`."""
        for member in self.lineage(cls)[inherited:]:
            if variable := member.module.scope_for(member.node).variables.get(name):
                node = variable.bindings[-1].node
                return Function(member.module, node) if isinstance(node, FUNCTIONS) else None
        return None

    def receiver(self, module: Module, node: ast.AST) -> Class | None:
        """The enclosing class, if `node` is the `self` or `cls` of one of its methods."""
        variable = module.variable(node)
        if not variable or not isinstance(definition := variable.scope.node, FUNCTIONS):
            return None
        first = (definition.args.posonlyargs or definition.args.args)[:1]
        if not first or variable.bindings[0].node is not first[0]:
            return None
        function = Function(module, definition)
        return None if "staticmethod" in function.decorators else function.owner

    def stored(self, cls: Class, attribute: str) -> list[tuple[Module, ast.expr]]:
        """The values that the class and its ancestors assign to `self.attribute`."""
        return [
            (member.module, value)
            for member in self.lineage(cls)
            for value in self._stores_in(member.module).get((member.node, attribute), ())
        ]

    @remembered
    def _stores_in(self, module: Module) -> dict[tuple[ast.ClassDef, str], list[ast.expr]]:
        found = defaultdict(list)
        pairs = [(node.target, node.value) for node in module.nodes(ast.AnnAssign) if node.value]
        for target, value in [*pairs, *((t, node.value) for node in module.nodes(ast.Assign) for t in node.targets)]:
            for part, own in (paired(target, value) or {target: value}).items():
                if isinstance(part, ast.Attribute) and (cls := self.receiver(module, part.value)):
                    found[cls.node, part.attr].append(own)
        return found

    def of(self, module: Module, node: ast.AST) -> list[Class]:
        """The project's classes of which `node` may be an instance."""
        return [cls for cls in self.candidates(module, node) if cls]

    def candidates(self, module: Module, node: ast.AST, hops: int = 0) -> list[Class | None]:
        """As `of`, with None standing for anything else that it may be."""
        if is_none(node):
            return []
        if hops > _MAX_HOPS:
            return [None]
        if isinstance(node, ast.Call):
            return [self.named(module, node.func)]
        if cls := self.receiver(module, node):
            return [cls]
        if isinstance(target := self._project.resolve(module, node), Definition):
            seen = module.reaching(node) if len(target.variable.bindings) > 1 else []
            if len(seen) == 1 and seen[0].kind == "assign":
                return self.candidates(module, seen[0].value or module.tree, hops + 1)
            return self._of_variable(target.module, target.variable, hops + 1)
        if isinstance(node, ast.Attribute) and (cls := self.receiver(module, node.value)):
            if (cls, node.attr) not in self._instances:
                self._instances[cls, node.attr] = self._union(self.stored(cls, node.attr), hops + 1)
            return self._instances[cls, node.attr]
        return [None]

    def _of_variable(self, module: Module, variable: Variable, hops: int) -> list[Class | None]:
        if (module, variable) not in self._instances:
            self._instances[module, variable] = [None]
            values = [(module, b.value if b.kind == "assign" and b.value else module.tree) for b in variable.bindings]
            if len(values) <= _MOST_VALUES:
                self._instances[module, variable] = self._union(values, hops)
        return self._instances[module, variable]

    def _union(self, values: Sequence[tuple[Module, ast.AST]], hops: int) -> list[Class | None]:
        found = (cls for module, value in values for cls in self.candidates(module, value, hops))
        return list(dict.fromkeys(found)) or [None]


class CallSite(NamedTuple):
    """A call that reaches `function`, or may if it is not `certain`. If `bound`, Python supplies the first argument."""

    module: Module
    call: ast.Call
    function: Function
    bound: bool = False
    certain: bool = True

    @property
    def positional(self) -> list[str]:
        """The parameters that positional arguments fill, in order."""
        signature = self.function.node.args
        return [arg.arg for arg in signature.posonlyargs + signature.args][self.bound :]

    @property
    def unpacks(self) -> bool:
        """Whether `*` or `**` hides some of the arguments."""
        return any(isinstance(arg, ast.Starred) for arg in self.call.args) or any(
            keyword.arg is None for keyword in self.call.keywords
        )

    def argument(self, parameter: str) -> ast.expr | None:
        """What this call visibly passes for a parameter."""
        for name, value in zip(self.positional, self.call.args, strict=False):
            if isinstance(value, ast.Starred):
                break
            if name == parameter:
                return value
        return argument(self.call, None, parameter)

    def parameter(self, value: ast.AST) -> str | None:
        """The parameter that receives one of the call's arguments."""
        return next((name for name in self.function.parameters if self.argument(name) is value), None)


class CallGraph:
    """Use it as `project.derived(CallGraph)`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.classes = project.derived(Classes)

    def sites(self, module: Module, call: ast.Call) -> list[CallSite]:
        """The project's functions that a call may reach. Calling a class reaches its `__init__`."""
        if isinstance(call.func, ast.Attribute) and call.func.attr not in self._member_names:
            return []
        return self._resolve(module, call)

    def sole_site(self, module: Module, call: ast.Call) -> CallSite | None:
        """The one function that a call may reach, without guesses among several."""
        sites = self.sites(module, call)
        return sites[0] if len(sites) == 1 else None

    def callers(self, function: Function) -> list[CallSite]:
        return self._callers.get(function, [])

    def receivers(self, module: Module, value: ast.AST) -> list[tuple[Function, str]]:
        """The parameters that receive `value`, if it is an argument of a call."""
        call = module.parent(value)
        if isinstance(call, ast.keyword):
            call = module.parent(call)
        sites = self.sites(module, call) if isinstance(call, ast.Call) else []
        return [(site.function, name) for site in sites if (name := site.parameter(value))]

    def run_by(self, *bodies: Value) -> Iterator[Value]:
        """These pieces of code, then the functions that they call, directly or not."""

        def callees(body: Value) -> Iterator[Value]:
            return (site.function for call in inside(body[1], ast.Call) for site in self.sites(body[0], call))

        return reachable(bodies, callees)

    @cached_property
    def _member_names(self) -> set[str]:
        """Every name that a module or class of the project defines. Most method calls name none of them."""
        scopes = (scope for module in self._project.modules for scope in module.scopes)
        return {name for scope in scopes if scope.kind in ("module", "class") for name in scope.variables}

    @cached_property
    def _callers(self) -> dict[Function, list[CallSite]]:
        calls = ((module, call) for module in self._project.modules for call in module.nodes(ast.Call))
        return grouped((site for call in calls for site in self.sites(*call)), lambda site: site.function)

    @remembered
    def _resolve(self, module: Module, call: ast.Call) -> list[CallSite]:
        target = self._project.resolve(module, call.func)
        if isinstance(target, Definition):
            return self._direct(module, call, target)
        if target is None and isinstance(call.func, ast.Attribute):
            return self._through_attribute(module, call, call.func.value, call.func.attr)
        return []

    def _direct(self, module: Module, call: ast.Call, target: Definition) -> list[CallSite]:
        sites = []
        for binding in target.variable.bindings:
            if isinstance(binding.node, FUNCTIONS):
                sites.append(CallSite(module, call, Function(target.module, binding.node), certain=bool(target.node)))
            elif isinstance(binding.node, ast.ClassDef):
                constructor = self.classes.method(Class(target.module, binding.node), "__init__")
                if constructor:
                    sites.append(CallSite(module, call, constructor, True, bool(target.node)))
        return sites

    def _through_attribute(self, module: Module, call: ast.Call, owner: ast.expr, name: str) -> list[CallSite]:
        if cls := self.classes.named(module, owner):
            method = self.classes.method(cls, name)
            return [CallSite(module, call, method, "classmethod" in method.decorators)] if method else []
        if is_call(owner, "super"):
            caller = module.function_of(call)
            cls = Function(module, caller).owner if caller else None
            cls = self.classes.named(module, owner.args[0]) if owner.args else cls
            methods = [self.classes.method(cls, name, inherited=True) if cls else None]
            certain = bool(cls and len(cls.node.bases) == 1 and not self.classes.is_open(cls))
        else:
            candidates = self.classes.candidates(module, owner)
            methods = [self.classes.method(cls, name) for cls in candidates if cls]
            certain = len(candidates) == 1 and len(methods) == 1
            if not methods and name not in _BUILTIN_METHODS:
                methods = [*self.methods_near(module).get(name, [])[:_MOST_GUESSES]]
        return [
            CallSite(module, call, method, "staticmethod" not in method.decorators, certain)
            for method in dict.fromkeys(methods)
            if method
        ]

    @remembered
    def methods_near(self, module: Module) -> dict[str, list[Function]]:
        """Methods by name in a module and in those it imports: the guess for a receiver of unknown class."""
        return methods_by_name(dict.fromkeys([module, *self._project.imported_modules(module)]))


def functions(module: Module) -> list[Function]:
    """Every `def` in a module."""
    nodes: list[Def] = module.nodes(ast.FunctionDef, ast.AsyncFunctionDef)
    return [Function(module, node) for node in nodes]


def methods_by_name(modules: Iterable[Module]) -> dict[str, list[Function]]:
    methods = (function for module in modules for function in functions(module) if function.owner)
    return grouped(methods, lambda method: method.node.name)
