"""Gathers the unseeded draws of a project by the seed that would fix them: one for each program and generator."""

import ast
from collections import defaultdict
from typing import NamedTuple

from rules.source.calls import CallGraph, Function
from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.catalogue import makes_weights
from rules.source.randomness.draws import Draw, Draws
from rules.source.syntax import argument, last_name, literal
from rules.source.usage import Usage

_HANDFUL = 10
_LOADING = ("load_state_dict", "load_weights", "load_from_checkpoint")
_TRAINING = ("backward", "fit", "fit_generator", "minimize", "apply_gradients", "train_on_batch")


class MissingSeed(NamedTuple):
    """`script` starts the program, and the first draw is the one to report. It `matters` if a result depends on it."""

    script: Module
    key: str
    draws: list[Draw]
    matters: bool


def missing_seeds(project: Project) -> list[MissingSeed]:
    """Use it through `project.derived`."""
    draws = project.derived(Draws)
    groups: dict[tuple[Module, str], list[Draw]] = defaultdict(list)
    for module in project.checked:
        unseeded = [draw for draw in draws.of(module) if not draws.is_seeded(draw) and not _is_a_peek(draw)]
        if not unseeded:
            continue
        for script in _scripts(project, module):
            evaluates = _only_evaluates(project, script)
            for draw in unseeded:
                if not (evaluates and makes_weights(draw.name)):
                    groups[script, _key(draw)].append(draw)
    found: dict[tuple[Module, str], MissingSeed] = {}
    for (script, key), group in groups.items():
        group.sort(key=lambda draw: draw.module is not script)
        only_order = all(draw.name.endswith(".DataLoader") for draw in group) and _only_evaluates(project, script)
        found.setdefault((group[0].module, key), MissingSeed(script, key, group, not only_order))
    return list(found.values())


def _key(draw: Draw) -> str:
    if draw.generator != "own":
        return draw.generator
    return "python own" if draw.name.startswith("random.") else "numpy own"


def _is_a_peek(draw: Draw) -> bool:
    """A notebook shows a few random rows or numbers, and nothing is worked out from them."""
    if draw.module.kind != "notebook" or last_name(getattr(draw.node, "func", None)).endswith(("shuffle", "_")):
        return False
    user = draw.module.parent(draw.node)
    shown = isinstance(user, ast.Call) and last_name(user.func) in ("print", "display") and draw.name == "sample"
    count = literal(argument(draw.node, 0, "n")) if isinstance(draw.node, ast.Call) else None
    is_handful = draw.name == "sample" and isinstance(count, int) and count <= _HANDFUL
    return shown or is_handful or (isinstance(user, ast.Expr) and draw.module.parent(user) is draw.module.tree)


def _scripts(project: Project, module: Module) -> list[Module]:
    """The modules that start the programs in which this one runs. Definitions that nobody imports run in none."""
    graded = [
        script
        for path in project.entries.values()
        if module in project.closure(path) and (script := project.module(path))
    ]
    if graded:
        return graded
    usage, users = project.derived(Usage), [module]
    for user in users:
        users += [other for other in usage.importers(user) if other not in users]
    tops = [user for user in users if not usage.importers(user)] or [module]
    scripts = [top for top in tops if top.kind != "python" or _does_something(top)]
    if not scripts and _does_something(module):
        return [module]
    return scripts


def _does_something(module: Module) -> bool:
    return any(module.scope_of(call).frame is module.scope for call in module.nodes(ast.Call))


def _only_evaluates(project: Project, script: Module) -> bool:
    """Whether a program loads saved weights and trains nothing."""
    if not any(module.calls_named(*_LOADING) for module in project.closure(script.path)):
        return False
    graph = project.derived(CallGraph)
    calls = [(script, call) for call in script.nodes(ast.Call)]
    entered: set[Function] = set()
    for module, call in calls:
        if last_name(call.func) in _TRAINING:
            return False
        for function in {site.function for site in graph.sites(module, call)} - entered:
            entered.add(function)
            calls += ((function.module, node) for node in ast.walk(function.node) if isinstance(node, ast.Call))
    return True
