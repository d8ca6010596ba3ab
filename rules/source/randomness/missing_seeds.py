"""Gathers the unseeded draws of a project by the seed that would fix them: one for each program and generator."""

import ast
import re
from typing import NamedTuple

from rules.memo import remembered
from rules.source.calls import CallGraph
from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.catalogue import GLOBAL_GENERATORS, TABLE_SAMPLE, makes_weights
from rules.source.randomness.draws import Draw, Draws
from rules.source.syntax import argument, called, inside, last_name, literal
from rules.source.walks import grouped, reachable

_HANDFUL = 10
_NETWORKS = ("torch", "tensorflow", "keras")
_KEYS = (*GLOBAL_GENERATORS, "python own", "numpy own")
_UNPREDICTABLE = (
    r"(?i)ascii_|password|passwd|secret|nonce"
    r"|\b(otp|salt|lott\w+|flask|django|fastapi|pygame|tkinter|turtle|unittest)\b"
)
_LOADING = ("load_state_dict", "load_weights", "load_from_checkpoint")
_TRAINING = ("backward", "fit", "fit_generator", "minimize", "apply_gradients", "train_on_batch")


class MissingSeed(NamedTuple):
    """`script` starts the program, and the first draw is the one to report. It `matters` if a result depends on it."""

    script: Module
    key: str
    draws: list[Draw]
    matters: bool


def missing_seeds(project: Project) -> list[MissingSeed]:
    """One for each script and generator, in the order of `_KEYS`."""
    draws = project.derived(Draws)
    drawing = [module for module in project.checked if draws.of(module)]
    found = []
    for script in dict.fromkeys(script for module in drawing for script in _scripts(project, module)):
        unseeded = [draw for draw in draws.unseeded_in(script) if draw.module in drawing and not _is_a_peek(draw)]
        unseeded = [draw for draw in unseeded if script in _scripts(project, draw.module)]
        if _only_sets_up(project, script):
            unseeded = [draw for draw in unseeded if not draw.module.function_of(draw.node)]
        if project.importers(script) and script.path not in project.entries.values():
            # A module that others import may start itself only to try a network on a made-up input.
            is_trial = bool(unseeded) and not _trains(project, script)
            unseeded = [d for d in unseeded if not draws.is_seeded(d) and not (is_trial and d.generator in _NETWORKS)]
        evaluates = bool(unseeded) and _only_evaluates(project, script)
        unseeded.sort(key=lambda draw: (not draw.certain, draw.module is not script, draw.module.path))
        groups = grouped((draw for draw in unseeded if not (evaluates and makes_weights(draw.name))), _key)
        for key in sorted(groups, key=_KEYS.index):
            only_order = evaluates and all(draw.name.endswith(".DataLoader") for draw in groups[key])
            is_wanted = key.startswith("python") and project.for_hook and is_meant_to_vary(project, script)
            found.append(MissingSeed(script, key, groups[key], not (only_order or is_wanted)))
    return found


def is_meant_to_vary(project: Project, script: Module) -> bool:
    """Whether a program looks like a game, a server, a test or a maker of passwords, which must differ each run."""
    modules = project.closure(script.path)
    return any(m.calls_named("input", "raw_input") or re.search(_UNPREDICTABLE, m.text) for m in modules)


def _key(draw: Draw) -> str:
    if draw.generator != "own":
        return draw.generator
    return "python own" if draw.name.startswith("random.") else "numpy own"


def _is_a_peek(draw: Draw) -> bool:
    """A notebook shows a few random rows or numbers, and nothing is worked out from them."""
    holder = draw.module.statement(draw.node)
    if isinstance(holder, ast.Assign) and "dummy" in last_name(holder.targets[0]):
        return True  # it only has the shape of an input
    if draw.module.kind != "notebook" or called(draw.node).endswith(("shuffle", "_", "fit")):
        return False
    user = draw.module.parent(draw.node)
    shown = called(user) in ("print", "display") and draw.name == TABLE_SAMPLE
    count = literal(argument(draw.node, 0, "n")) if isinstance(draw.node, ast.Call) else None
    is_handful = draw.name == TABLE_SAMPLE and isinstance(count, int) and count <= _HANDFUL
    is_all = isinstance(user, ast.Expr) and draw.module.parent(user) is draw.module.tree
    return shown or is_handful or (is_all and not draw.name.startswith(("sklearn.", "surprise.")))


@remembered
def _scripts(project: Project, module: Module) -> list[Module]:
    """The modules that start the programs in which this one runs. Definitions that nobody imports run in none."""
    if graded := [program[0] for program in map(project.closure, project.entries.values()) if module in program]:
        return graded
    users = list(reachable([module], project.importers))
    tops = [user for user in users if not project.importers(user)] or [module]
    scripts = [top for top in tops if top.kind != "python" or _does_something(top)]
    scripts += [user for user in users if user not in tops and "__main__" in user.text and _does_something(user)]
    if not scripts and _does_something(module):
        return [module]
    return scripts


def _does_something(module: Module) -> bool:
    return any(module.frame_of(call) is module.scope for call in module.nodes(ast.Call))


def _only_sets_up(project: Project, module: Module) -> bool:
    """Whether all that a module does at its top level is to store what libraries give, as in `P = re.compile(...)`."""
    calls = (call for call in module.nodes(ast.Call) if module.frame_of(call) is module.scope)
    return all(isinstance(module.statement(c), ast.Assign) and project.qualified(module, c.func) for c in calls)


def _only_evaluates(project: Project, script: Module) -> bool:
    """Whether a program loads saved weights and trains nothing."""
    loads = any(module.calls_named(*_LOADING) for module in project.closure(script.path))
    return loads and not _trains(project, script)


def _trains(project: Project, script: Module) -> bool:
    bodies = project.derived(CallGraph).run_by((script, script.tree))
    return any(called(call) in _TRAINING for _, body in bodies for call in inside(body, ast.Call))
