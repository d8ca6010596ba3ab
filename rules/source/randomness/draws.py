"""The draws and the seed calls of a project, and which seeds reach which draws.

Which functions a script can get to is told by names alone, which errs towards too many.
"""

import ast
import re
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from rules.memo import remembered
from rules.source.calls import CallGraph, Function, functions
from rules.source.module import Module
from rules.source.options import constant
from rules.source.project import Project
from rules.source.randomness import catalogue
from rules.source.randomness.catalogue import Generator
from rules.source.randomness.seeds import Seeds, is_seed_name
from rules.source.scopes import Def, position
from rules.source.syntax import argument, last_name, method_name, receiver

# The methods that a library calls on an object of its subclass.
_HOOK = (
    r"(?i)(?:forward|call|build|construct|run|fit|transform|predict|step|reset)$"
    r"|set_?up|on_|configure_|\w+_(?:step|dataloader)$"
)


class Draw(NamedTuple):
    """A use of a generator. `given` is the seed that the call itself receives."""

    module: Module
    node: ast.expr
    name: str
    generator: Generator
    given: ast.expr | None = None
    certain: bool = True  # whether the result differs on any data


class Seeding(NamedTuple):
    """A call that seeds a global generator. It is `effective` if it can run, with a seed that can be fixed."""

    module: Module
    node: ast.Call
    generator: Generator
    effective: bool


class Draws:
    """Use it as `project.derived(Draws)`."""

    def __init__(self, project: Project) -> None:
        self._project, self._seeds = project, project.derived(Seeds)

    @remembered
    def of(self, module: Module) -> list[Draw]:
        """The draws of a module that can run and have no seed of their own, in the order of the file."""
        found = self._find(module) if any(word in module.text for word in catalogue.LIBRARIES) else []
        live = (draw for draw in found if self._is_open(draw) and self._runs(module, draw.node))
        return sorted(live, key=lambda draw: position(draw.node))

    @remembered
    def _seedings(self, module: Module) -> list[Seeding]:
        if not any(word in module.text for word in ("seed", "state", "determinism", "Trainer")):
            return []
        return [
            Seeding(module, call, generator, self._is_effective(module, call))
            for call in module.nodes(ast.Call)
            for name in self._called(module, call)
            for generator in catalogue.seeded_by(name)
        ]

    def _called(self, module: Module, call: ast.Call) -> list[str]:
        """The library's function that is called, or each of them in a loop over `(random, np.random)` or the like."""
        variable = module.variable(receiver(call) or call.func)
        loops = [binding.value for binding in variable.bindings if binding.kind == "loop"] if variable else []
        listed = [item for loop in loops if isinstance(loop, (ast.Tuple, ast.List)) for item in loop.elts]
        method = f".{method_name(call)}" if receiver(call) else ""
        names = [f"{name}{method}" for item in listed if (name := self._project.qualified(module, item))]
        return names or [self._project.qualified(module, call.func) or ""]

    def beside(self, module: Module, generator: Generator) -> list[Seeding]:
        """The seed calls for a generator in one module."""
        return [seeding for seeding in self._seedings(module) if seeding.generator == generator]

    def is_seeded(self, draw: Draw) -> bool:
        """Whether a seed for its generator is set in its program, and not only after it."""
        own = [seeding for seeding in self.beside(draw.module, draw.generator) if seeding.effective]
        if any(not _is_late(seeding, draw) for seeding in own):
            return True
        if own:  # only the modules that it imports can have come first
            others = self._project.closure(draw.module.path)[1:]
            return any(seeding.effective for other in others for seeding in self.beside(other, draw.generator))
        return draw.module in self._seeded_modules(draw.generator)

    def unseeded_in(self, script: Module) -> list[Draw]:
        """The draws that can run in the program which a script starts, and that no seed of that program reaches."""
        modules = self._project.closure(script.path)
        runs = partial(_can_run, self._project, script)
        draws = [draw for module in modules for draw in self.of(module) if runs(module, draw.node)]
        seedings = [
            seeding
            for generator in {draw.generator for draw in draws}
            for module in modules
            for seeding in self.beside(module, generator)
            if seeding.effective and runs(module, seeding.node)
        ]
        return [draw for draw in draws if all(s.generator != draw.generator or _is_late(s, draw) for s in seedings)]

    @remembered
    def _seeded_modules(self, generator: Generator) -> set[Module]:
        seedings = [one for module in self._project.modules for one in self.beside(module, generator) if one.effective]
        as_script = {seeding.module for seeding in seedings if seeding.module.under_main_guard(seeding.node)}
        always = {seeding.module for seeding in seedings if not seeding.module.under_main_guard(seeding.node)}
        return self._project.together(always).union(*(self._project.closure(module.path) for module in as_script))

    def unpassed(self, draw: Draw) -> str | None:
        """The seed parameter of the function round a draw that no caller passes."""
        if not (definition := draw.module.function_of(draw.node)):
            return None
        function = Function(draw.module, definition)
        seeds = filter(is_seed_name, function.parameters)
        return next((name for name in seeds if not self._seeds.is_passed(function, name)), None)

    def _is_open(self, draw: Draw) -> bool:
        """A draw under a condition, where a seed can be given, is the fallback for callers who give none."""
        if self._seeds.is_fixed(draw.module, draw.given) or self._is_seeded_afterwards(draw):
            return False
        choices = (outer for outer in draw.module.ancestors(draw.node) if isinstance(outer, ast.BoolOp))
        parts = (part for test in (*draw.module.conditions(draw.node), *choices) for part in ast.walk(test))
        seeds = (p for p in parts if isinstance(p, (ast.Name, ast.Attribute)) and is_seed_name(last_name(p)))
        return not any(self._seeds.is_fixed(draw.module, seed) for seed in seeds)

    def _is_seeded_afterwards(self, draw: Draw) -> bool:
        """`dice = random.Random()` and then `dice.seed(0)`, or an estimator and then its attribute, setter or grid."""
        module, statement = draw.module, draw.module.parent(draw.node)
        if draw.name.startswith("sklearn.") and draw.name.rpartition(".")[2][0].isupper():
            in_grid = any(str(node.value).endswith("random_state") for node in module.nodes(ast.Constant))
            is_set = any(argument(call, None, "random_state") for call in module.calls_named("set_params"))
            stores = module.attribute_stores.get("random_state", ())
            is_assigned = any(last_name(node.value) != "self" for node in stores)
            return in_grid or is_set or is_assigned
        if draw.generator != "own" or not isinstance(statement, ast.Assign):
            return False
        holder = last_name(statement.targets[0])
        calls = module.calls_named("seed", "setstate", "set_state")
        own = (call for call in calls if last_name(receiver(call)) == holder)
        return any(self._seeds.is_fixed(module, argument(call, 0, "a", "seed")) for call in own)

    def _runs(self, module: Module, node: ast.AST) -> bool:
        definition = module.function_of(node)
        return definition is None or self._seeds.is_used(Function(module, definition))

    def _is_effective(self, module: Module, call: ast.Call) -> bool:
        if self._project.qualified(module, call.func) in catalogue.TRAINERS:
            return self._runs(module, call)
        seed = next(iter((*call.args, *(keyword.value for keyword in call.keywords))), None)
        has_default = seed is None and last_name(call.func) != "seed"  # as `seed_everything()` may have
        return (has_default or self._seeds.is_fixed(module, seed)) and self._runs(module, call)

    def _find(self, module: Module) -> list[Draw]:
        qualified, value_of, found = self._project.qualified, partial(constant, self._project, module), []
        for call in module.nodes(ast.Call):
            name = qualified(module, call.func) or self._method_name(module, call)
            entry = catalogue.entry_of(name, call, value_of) if name else None
            may_hide_seed = any(isinstance(a, ast.Starred) for a in call.args) and entry and entry.seed_position
            if entry and all(keyword.arg for keyword in call.keywords) and not may_hide_seed:
                given = argument(call, entry.seed_position, *catalogue.SEED_KEYWORDS)
                given = None if catalogue.short_name(name) in catalogue.SEED_FALLS_SHORT else given
                found.append(Draw(module, call, name, entry.generator, given, entry.certain))
        if "_rand" in module.text:
            named = (node for node in module.nodes(ast.Attribute) if qualified(module, node) == catalogue.NUMPY_GLOBAL)
            found += [Draw(module, node, catalogue.NUMPY_GLOBAL, "numpy") for node in named]
        for selector in module.calls_named("SelectKBest", "SelectPercentile"):  # these call the function that they get
            scorer = argument(selector, 0, "score_func")
            if scorer and catalogue.short_name(name := qualified(module, scorer) or "") in catalogue.DRAWS:
                found.append(Draw(module, scorer, name, "numpy"))
        return found

    def _method_name(self, module: Module, call: ast.Call) -> str:
        """The catalogue's name for a method of an object whose class cannot be seen."""
        if self._samples_table(module, call):
            return catalogue.TABLE_SAMPLE
        # Keras shuffles arrays, and leaves a data set as it is. Another backend shuffles with another generator.
        on_arrays = method_name(call) == "fit" and argument(call, 1, "y") and argument(call, None, "epochs")
        if on_arrays and "keras" in module.text and "KERAS_BACKEND" not in module.text:
            return "" if self._project.derived(CallGraph).sites(module, call) else catalogue.KERAS_FIT
        return ""

    def _samples_table(self, module: Module, call: ast.Call) -> bool:
        """pandas' `sample`, told from a generator's by its arguments."""
        if method_name(call) != "sample" or self._project.derived(CallGraph).sites(module, call):
            return False
        keywords = {keyword.arg for keyword in call.keywords}
        counted = "pandas" in module.text and len(call.args) + ("n" in keywords) == 1 and "k" not in keywords
        return "frac" in keywords or (counted and not any(isinstance(arg, ast.Tuple) for arg in call.args))


def _is_late(seeding: Seeding, draw: Draw) -> bool:
    """Both stand at the top level, or in one function that draws first. An estimator draws only when it is fitted."""
    module = draw.module
    last = draw.name.rpartition(".")[2]
    has_weights = draw.name.startswith("torch.nn.") and not last.startswith(("Dropout", "Lazy"))
    immediate = draw.name.startswith(("random.", "numpy.")) or has_weights or not last[0].isupper()
    together = seeding.module is module and module.frame_of(seeding.node) is module.frame_of(draw.node)
    return immediate and together and module.kind != "notebook" and position(draw.node) < position(seeding.node)


def _can_run(project: Project, script: Module, module: Module, node: ast.AST) -> bool:
    """Whether a node may run in the program that a script starts. Its module is the script or one that it imports."""
    if module is not script and module.under_main_guard(node):
        return False
    function = module.function_of(node)
    return function is None or (module, function) in _reached(project, script)


@remembered
def _reached(project: Project, script: Module) -> set[tuple[Module, Def]]:
    modules = project.closure(script.path)
    waiting = {function: _needed(project, function) for module in modules for function in functions(module)}
    names = {"main", *_mentions(project, script)["guard"]}  # a launcher such as `tf.app.run()` finds `main` by its name
    names.update(*(_mentions(project, module)[None] for module in modules))
    reached: set[tuple[Module, Def]] = set()
    while ready := [function for function, needed in waiting.items() if needed <= names]:
        for function in ready:
            del waiting[function]
            reached.add((function.module, function.node))
            names |= _mentions(project, function.module)[function.node]
    return reached


def _needed(project: Project, function: Function) -> set[str]:
    """The names that must all be mentioned for a function to run. A decorator may use it unasked."""
    name, owner = function.node.name, function.owner
    if owner is None:
        return set() if function.node.decorator_list else {name}
    is_hook = name.startswith("__") or (re.match(_HOOK, name) and project.derived(CallGraph).classes.is_open(owner))
    return {*(() if is_hook else [name]), *(() if owner.node.decorator_list else [owner.node.name])}


@remembered
def _mentions(project: Project, module: Module) -> dict[Def | str | None, set[str]]:
    """The names in each function, under the `__main__` guard, and in the rest of the top level."""
    found: dict[Def | str | None, set[str]] = defaultdict(set)
    found[None].update(alias.name for alias in module.nodes(ast.alias) if alias.asname)
    named: list[ast.expr] = module.nodes(ast.Name, ast.Attribute)
    texts = ((node, node.value) for node in module.nodes(ast.Constant) if isinstance(node.value, str))
    for node, name in (*((node, last_name(node)) for node in named), *texts):
        found[module.function_of(node) or ("guard" if module.under_main_guard(node) else None)].add(name)
    return found
