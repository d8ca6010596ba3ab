"""The patch that gives an unseeded generator its seed, and whether that could do harm.

A seed picks one of the runs that the program could already make. It harms only a program that needs runs to differ.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence

from rules.source.files import accesses
from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.catalogue import CONSTRUCTORS, KERAS_FIT, NUMPY_GLOBAL, SVDS
from rules.source.randomness.draws import Draw, Draws
from rules.source.randomness.missing_seeds import MissingSeed, is_meant_to_vary
from rules.source.report import Insert, Mend, Replace
from rules.source.scopes import position
from rules.source.syntax import called

_IMPORTS = (ast.Import, ast.ImportFrom)
_SEEDERS = {
    "python": "random.seed",
    "numpy": "numpy.random.seed",
    "torch": "torch.manual_seed",
    "tensorflow": "tensorflow.random.set_seed",
}
_TENSORFLOW_1 = r"\b(Session|placeholder|get_variable|random_normal|random_uniform|contrib)\b"
_PARALLEL = r"\b(multiprocessing|concurrent|joblib|distributed|mpi4py|horovod|ray|fork)\b"


def seeded(project: Project, together: list[MissingSeed]) -> Mend:
    """Return the edits that put these seeds in place. A script that is out of focus is left as it is."""
    edits: dict[Module, list[Insert | Replace]] = defaultdict(list)
    risks = []
    for missing in together:
        module, own, risk = _edits(project, missing)
        if own and project.in_focus(module.path):
            edits[module] += [edit for edit in own if edit not in edits[module]]
            risks.append(risk)
    return Mend(edits, next(filter(None, risks), ""))


def _edits(project: Project, missing: MissingSeed) -> tuple[Module, Sequence[Insert | Replace], str]:
    """The module to change, its edits and their risk. A seed that is there and fails is for its author to mend."""
    first, script, draws = missing.draws[0], missing.script, project.derived(Draws)
    modules = project.closure(script.path)
    if any(draws.beside(module, first.generator) for module in modules) or draws.unpassed(first):
        return script, [], ""
    risk = _risk(project, missing, modules)
    if first.generator == "own":
        return first.module, *_seed_own(missing.draws, risk)
    if script.kind == "cython" or first.name == NUMPY_GLOBAL:
        return script, [], ""
    if first.generator == "tensorflow" and any(m.calls_named("reset_default_graph", "Graph") for m in modules):
        return script, [], ""  # each graph has a seed of its own
    if not risk and any(d.module is not script and not d.module.function_of(d.node) for d in missing.draws):
        risk = "가져오는 모듈이 이 시드보다 먼저 난수를 뽑으므로, 이것만으로는 결과가 고정되지 않는다."
    seeder = _seeder(first, modules)
    if not risk and ".utils." in seeder:
        risk = "`set_random_seed` 함수는 Keras 2.7부터 있어서, 그보다 오래된 환경에서는 오류가 난다."
    return script, _seed_lines(project, script, seeder, missing.draws), risk


def _seeder(draw: Draw, modules: list[Module]) -> str:
    if draw.generator == "keras" or draw.name == KERAS_FIT:
        is_inside = any(re.search(r"\b(tf|tensorflow)\.keras\b|tensorflow import keras", m.text) for m in modules)
        return f"{'tensorflow.' if is_inside else ''}keras.utils.set_random_seed"
    if draw.name.startswith("tensorflow.compat.v1."):
        return "tensorflow.compat.v1.set_random_seed"
    if draw.generator == "tensorflow" and any(re.search(_TENSORFLOW_1, module.text) for module in modules):
        return "tensorflow.set_random_seed"
    return _SEEDERS[draw.generator]


def _seed_lines(project: Project, script: Module, seeder: str, draws: list[Draw]) -> list[Insert]:
    """The seed call, before the first statement that follows the first import of something that draws."""
    body, package = script.tree.body, seeder.partition(".")[0]
    imports = [statement for statement in body if isinstance(statement, _IMPORTS)]
    libraries = {package, *(draw.name.partition(".")[0] for draw in draws)}
    sources = {draw.module for draw in draws}
    own = [
        found.node
        for found in project.imports(script)
        if found.name.partition(".")[0] in libraries
        or (found.target and not sources.isdisjoint(project.closure(found.target.path)))
    ]
    after = min((statement for statement in imports if statement in own), key=position, default=None)
    if not imports:
        return []
    start = body.index(after or imports[-1])
    anchor = next((s for s in body[start:] if not isinstance(s, (*_IMPORTS, ast.Pass))), None)
    if anchor is None or anchor.col_offset:
        return []
    for name, variable in script.scope.variables.items():
        alias = variable.bindings[0].node
        only_imported = all(binding.kind == "import" for binding in variable.bindings)
        if isinstance(alias, ast.alias) and only_imported and script.statement(alias) in body[: body.index(anchor)]:
            target = project.names.imported(script, alias)
            if isinstance(target, str) and seeder.startswith(target + "."):
                return [Insert(anchor, f"{name}{seeder.removeprefix(target)}(0)")]
    # `from random import *` binds `random`, so the import must not take that name.
    is_taken = package in script.scope.variables or any(name.id == package for name in script.unbound)
    if is_taken or project.names.stars(script):
        return [Insert(anchor, f"import {package} as _{package}"), Insert(anchor, f"_{seeder}(0)")]
    return [Insert(anchor, f"import {package}"), Insert(anchor, f"{seeder}(0)")]


def _seed_own(draws: list[Draw], risk: str) -> tuple[list[Replace], str]:
    module, edits = draws[0].module, list[Replace]()
    for draw in draws:
        call = draw.node
        if draw.module is not module or draw.given or not isinstance(call, ast.Call) or call.end_lineno != call.lineno:
            return [], ""
        if draw.name == SVDS:
            edits.append(Replace(call, f"{module.source(call)[:-1]}, random_state=0)"))
            risk = "`random_state` 인자가 없는 오래된 SciPy에서는 오류가 난다."
        elif draw.name in CONSTRUCTORS and not (call.args or call.keywords):
            edits.append(Replace(call, f"{module.source(call.func)}({len(edits)})"))
        else:
            return [], ""
        if module.function_of(call) or module.loops(call):
            risk = "이 줄이 여러 번 실행되면 매번 같은 난수가 되풀이된다."
    return edits, risk


def _risk(project: Project, missing: MissingSeed, modules: list[Module]) -> str:
    if any(re.search(_PARALLEL, module.text) for module in modules):
        return "여러 프로세스가 이 줄을 실행하면 모두 같은 난수를 뽑는다."
    if any(access.mode == "a" for module in modules for access in accesses(project, module)):
        return "여러 번 실행한 결과를 모으는 프로그램이면 같은 결과만 쌓인다."
    if any(map(_becomes_text, missing.draws)) or is_meant_to_vary(project, missing.script):
        return "파일 이름, 비밀번호, 게임처럼 실행마다 달라야 하는 값이면 늘 같은 값이 나온다."
    return ""


def _becomes_text(draw: Draw) -> bool:
    """Whether the drawn value, or the variable that takes it, is put into a string other than for printing."""
    module, statement, uses = draw.module, draw.module.statement(draw.node), [draw.node]
    if isinstance(statement, ast.Assign) and draw.name.startswith(("random.", "numpy.")):
        uses += module.reads_of(statement.targets[0])
    around = ([part for part in module.ancestors(use) if isinstance(part, ast.expr)] for use in uses)
    return any(any(map(_makes_text, outer)) and called(outer[-1]) != "print" for outer in around)


def _makes_text(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.left, ast.Constant) and isinstance(node.left.value, str)
    return isinstance(node, ast.JoinedStr) or called(node) in ("str", "format", "join", "hex", "chr")
