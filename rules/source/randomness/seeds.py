"""Whether an expression can be a fixed seed, following parameters to their callers."""

import ast
from functools import cached_property

from rules.memo import remembered
from rules.source.calls import CallGraph, Function
from rules.source.module import Module
from rules.source.options import Option
from rules.source.origins import option_at
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Binding, Variable
from rules.source.syntax import argument, inside, is_none, words

_CLOCKS = ("time.", "datetime.", "os.urandom", "os.getpid", "secrets.", "uuid.")
_MAX_HOPS = 8


def is_seed_name(name: str) -> bool:
    return not {"seed", "rng", "prng"}.isdisjoint(words(name)) or name in ("random_state", "generator")


class Seeds:
    """Use it as `project.derived(Seeds)`. What cannot be seen counts as a fixed seed."""

    def __init__(self, project: Project) -> None:
        self._project, self._graph = project, project.derived(CallGraph)
        self._passed: dict[tuple[Function, str], bool] = {}

    def is_fixed(self, module: Module, node: ast.expr | None, hops: int = 0) -> bool:
        if node is None or isinstance(node, ast.Constant):
            return node is not None and node.value is not None
        if hops > _MAX_HOPS:
            return True
        if isinstance(node, ast.Name) and (variable := module.variable(node)):
            return any(self._binds_seed(module, variable, binding, hops + 1) for binding in variable.bindings)
        if isinstance(node, ast.Attribute) and (cls := self._graph.classes.receiver(module, node.value)):
            stored = self._graph.classes.stored(cls, node.attr)
            return not stored or any(self.is_fixed(owner, value, hops + 1) for owner, value in stored)
        if isinstance(node, ast.Attribute) and (option := option_at(self._project, module, node)):
            return not self._defaults_to_none(module, node, option)
        calls = inside(node, ast.Call)
        return not any((self._project.qualified(module, call.func) or "").startswith(_CLOCKS) for call in calls)

    def _defaults_to_none(self, module: Module, read: ast.Attribute, option: Option) -> bool:
        """Whether an option is None unless it is given, and the program never fills it in."""
        if option.required or not isinstance(option.node, ast.Call) or "set_defaults" in module.text:
            return False
        default = argument(option.node, None, "default")
        return (default is None or is_none(default)) and read.attr not in module.attribute_stores

    def _binds_seed(self, module: Module, variable: Variable, binding: Binding, hops: int) -> bool:
        if binding.kind == "parameter" and isinstance(definition := variable.scope.node, FUNCTIONS):
            return self.is_passed(Function(module, definition), variable.name, hops)
        return binding.kind != "assign" or self.is_fixed(module, binding.value, hops)

    def is_passed(self, function: Function, parameter: str, hops: int = 0) -> bool:
        """Whether a parameter ever holds a seed, by default or from a caller."""
        if (function, parameter) not in self._passed:
            self._passed[function, parameter] = True
            self._passed[function, parameter] = self._find_passed(function, parameter, hops)
        return self._passed[function, parameter]

    def _find_passed(self, function: Function, parameter: str, hops: int) -> bool:
        default, sites = function.default(parameter), self._graph.callers(function)
        if default is None and (not sites or any(site.argument(parameter) is None for site in sites)):
            return True  # it is required, so it comes in a way that we cannot see
        if self.is_fixed(function.module, default, hops):
            return True
        if any(self.is_fixed(site.module, site.argument(parameter), hops + 1) for site in sites):
            return True
        if not self.is_used(function):
            return True  # its callers are outside the project
        return function.module in self._naming(parameter)

    @remembered
    def _naming(self, parameter: str) -> set[Module]:
        """The programs that may pass it where we cannot follow: in a dict, or to a callee that is not resolved."""
        modules = (module for module in self._project.modules if parameter in module.text)
        naming = (module for module in modules if self._names(module, parameter))
        return self._project.together(naming)

    def _names(self, module: Module, parameter: str) -> bool:
        if any(node.value in (parameter, f"--{parameter}") for node in module.nodes(ast.Constant)):
            return True
        calls = (module.parent(keyword) for keyword in module.nodes(ast.keyword) if keyword.arg == parameter)
        return any(isinstance(call, ast.Call) and self._is_opaque(module, call, parameter) for call in calls)

    def _is_opaque(self, module: Module, call: ast.Call, parameter: str) -> bool:
        if name := self._project.qualified(module, call.func):
            return name in ("builtins.dict", "functools.partial")
        sites = self._graph.sites(module, call)
        return not sites or any(parameter not in site.function.parameters for site in sites)

    def is_used(self, function: Function) -> bool:
        """Whether anything in the project mentions it. Special methods go with their class."""
        name, owner = function.node.name, function.owner
        if function.node.decorator_list and not owner:
            return True
        if owner and (name.startswith("__") or self._graph.classes.is_open(owner)):
            name = owner.node.name
        return name in self._mentioned

    @cached_property
    def _mentioned(self) -> set[str]:
        names: set[str] = set()
        for module in self._project.modules:
            names.update(node.id for node in module.nodes(ast.Name))
            names.update(node.attr for node in module.nodes(ast.Attribute))
            names.update(alias.name for alias in module.nodes(ast.alias) if alias.asname)
        return names
