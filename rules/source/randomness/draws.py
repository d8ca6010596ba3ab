"""The draws and the seed calls of a project, and which seeds reach which draws."""

import ast
from functools import cached_property, partial
from typing import NamedTuple

from rules.memo import remembered
from rules.source.calls import CallGraph, Function
from rules.source.module import Module
from rules.source.options import constant, under_main_guard
from rules.source.project import Project
from rules.source.randomness import catalogue
from rules.source.randomness.catalogue import Generator
from rules.source.randomness.reach import can_run
from rules.source.randomness.seeds import Programs, Seeds, is_seed_name
from rules.source.scopes import position
from rules.source.syntax import argument, last_name, method_name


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
        self._seeded: dict[Generator, set[Module]] = {}

    @remembered
    def of(self, module: Module) -> list[Draw]:
        """The draws of a module that can run and have no seed of their own, in the order of the file."""
        found = self._find(module) if any(word in module.text for word in catalogue.LIBRARIES) else []
        live = (draw for draw in found if self._is_open(draw) and self._runs(module, draw.node))
        return sorted(live, key=lambda draw: position(draw.node))

    @cached_property
    def seedings(self) -> list[Seeding]:
        return [
            Seeding(module, call, generator, self._is_effective(module, call))
            for module in self._project.modules
            if any(word in module.text for word in ("seed", "state", "determinism", "Trainer"))
            for call in module.nodes(ast.Call)
            for name in self._called(module, call)
            for generator in catalogue.seeded_by(name)
        ]

    def _called(self, module: Module, call: ast.Call) -> list[str]:
        """The library's function that is called, or each of them in a loop over `(random, np.random)` or the like."""
        holder, method = (
            (call.func.value, f".{call.func.attr}") if isinstance(call.func, ast.Attribute) else (call.func, "")
        )
        variable = module.variable(holder)
        loops = [binding.value for binding in variable.bindings if binding.kind == "loop"] if variable else []
        listed = [item for loop in loops if isinstance(loop, (ast.Tuple, ast.List)) for item in loop.elts]
        names = [f"{name}{method}" for item in listed if (name := self._project.qualified(module, item))]
        return names or [self._project.qualified(module, call.func) or ""]

    @cached_property
    def _local(self) -> dict[tuple[Module, Generator], list[Seeding]]:
        found: dict[tuple[Module, Generator], list[Seeding]] = {}
        for seeding in self.seedings:
            found.setdefault((seeding.module, seeding.generator), []).append(seeding)
        return found

    def beside(self, module: Module, generator: Generator) -> list[Seeding]:
        """The seed calls for a generator in one module."""
        return self._local.get((module, generator), [])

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
        runs = partial(can_run, self._project, script)
        draws = [draw for module in modules for draw in self.of(module) if runs(module, draw.node)]
        seedings = [
            seeding
            for generator in {draw.generator for draw in draws}
            for module in modules
            for seeding in self.beside(module, generator)
            if seeding.effective and runs(module, seeding.node)
        ]
        return [draw for draw in draws if all(s.generator != draw.generator or _is_late(s, draw) for s in seedings)]

    def _seeded_modules(self, generator: Generator) -> set[Module]:
        if generator not in self._seeded:
            seedings = [seeding for seeding in self.seedings if seeding.generator == generator and seeding.effective]
            as_script = {seeding.module for seeding in seedings if under_main_guard(seeding.module, seeding.node)}
            always = {seeding.module for seeding in seedings if not under_main_guard(seeding.module, seeding.node)}
            imported = (other for module in as_script for other in self._project.closure(module.path))
            self._seeded[generator] = self._project.derived(Programs).together(always).union(imported)
        return self._seeded[generator]

    def unpassed(self, draw: Draw) -> tuple[Function, str] | None:
        """The seed parameter round a draw that no caller passes."""
        return next((pair for pair in self._seed_parameters(draw) if not self._seeds.is_passed(*pair)), None)

    def _seed_parameters(self, draw: Draw) -> list[tuple[Function, str]]:
        definition = draw.module.function_of(draw.node)
        function = Function(draw.module, definition) if definition else None
        return [(function, name) for name in function.parameters if is_seed_name(name)] if function else []

    def _is_open(self, draw: Draw) -> bool:
        """A draw under a condition, where a seed can be given, is the fallback for callers who give none."""
        if self._seeds.is_fixed(draw.module, draw.given) or self._is_seeded_afterwards(draw):
            return False
        tests = (
            outer for outer in draw.module.ancestors(draw.node) if isinstance(outer, (ast.If, ast.IfExp, ast.BoolOp))
        )
        parts = (part for outer in tests for part in ast.walk(getattr(outer, "test", outer)))
        seeds = (p for p in parts if isinstance(p, (ast.Name, ast.Attribute)) and is_seed_name(last_name(p)))
        return not any(self._seeds.is_fixed(draw.module, seed) for seed in seeds)

    def _is_seeded_afterwards(self, draw: Draw) -> bool:
        """`dice = random.Random()` and then `dice.seed(0)`, or an estimator and then its attribute, setter or grid."""
        module, statement = draw.module, draw.module.parent(draw.node)
        if draw.name.startswith("sklearn.") and draw.name.rpartition(".")[2][0].isupper():
            in_grid = any(str(node.value).endswith("random_state") for node in module.nodes(ast.Constant))
            is_set = any(argument(call, None, "random_state") for call in module.calls_named("set_params"))
            stored = (node for node in module.nodes(ast.Attribute) if isinstance(node.ctx, ast.Store))
            is_assigned = any(node.attr == "random_state" and last_name(node.value) != "self" for node in stored)
            return in_grid or is_set or is_assigned
        if draw.generator != "own" or not isinstance(statement, ast.Assign):
            return False
        holder = last_name(statement.targets[0])
        calls = module.calls_named("seed", "setstate", "set_state")
        own = (call for call in calls if last_name(getattr(call.func, "value", None)) == holder)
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
    together = seeding.module is module and module.scope_of(seeding.node).frame is module.scope_of(draw.node).frame
    return immediate and together and module.kind != "notebook" and position(draw.node) < position(seeding.node)
