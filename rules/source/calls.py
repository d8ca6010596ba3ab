"""Calls of the project's own functions, methods and classes."""

from __future__ import annotations

import ast
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from rules.memo import remembered
from rules.source.classes import Class, Classes, Function
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Def
from rules.source.syntax import argument, last_name

__all__ = ["CallGraph", "CallSite", "Class", "Function"]
_MOST_GUESSES = 20
_BUILTIN_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))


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

    def callers(self, function: Function) -> list[CallSite]:
        return self._callers.get(function, [])

    def receivers(self, module: Module, value: ast.AST) -> list[tuple[Function, str]]:
        """The parameters that receive `value`, if it is an argument of a call."""
        call = module.parent(value)
        if isinstance(call, ast.keyword):
            call = module.parent(call)
        sites = self.sites(module, call) if isinstance(call, ast.Call) else []
        return [(site.function, name) for site in sites if (name := site.parameter(value))]

    @cached_property
    def _member_names(self) -> set[str]:
        """Every name that a module or class of the project defines. Most method calls name none of them."""
        scopes = (scope for module in self._project.modules for scope in module.scopes)
        return {name for scope in scopes if scope.kind in ("module", "class") for name in scope.variables}

    @cached_property
    def _callers(self) -> dict[Function, list[CallSite]]:
        found = defaultdict(list)
        for module in self._project.modules:
            for call in module.nodes(ast.Call):
                for site in self.sites(module, call):
                    found[site.function].append(site)
        return found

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
        if isinstance(owner, ast.Call) and last_name(owner.func) == "super":
            inside = module.function_of(call)
            cls = Function(module, inside).owner if inside else None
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
        found = defaultdict(list)
        nearby = dict.fromkeys([module, *(i.target for i in self._project.imports(module) if i.target)])
        for function in (function for other in nearby for function in functions(other)):
            if function.owner:
                found[function.node.name].append(function)
        return found


def functions(module: Module) -> list[Function]:
    """Every `def` in a module."""
    nodes: list[Def] = [*module.nodes(ast.FunctionDef), *module.nodes(ast.AsyncFunctionDef)]
    return [Function(module, node) for node in nodes]
