"""The patch that gives an unseeded generator its seed, and whether that could do harm.

A seed picks one of the runs that the program could already make. It harms only a program that needs runs to differ.
"""

import ast
import re

from reference_impls.common.task import Files
from rules.repair.edit import Insert, Replace
from rules.repair.rewriting import rewrite
from rules.source.files import accesses
from rules.source.module import Module
from rules.source.project import Project
from rules.source.randomness.catalogue import NUMPY_GLOBAL, SVDS
from rules.source.randomness.draws import Draw, Draws
from rules.source.randomness.missing_seeds import MissingSeed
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
_UNPREDICTABLE = r"(?i)ascii_|password|passwd|secret|nonce|\b(otp|salt|lott\w+|flask|django|fastapi|pygame|tkinter)\b"


def seeded(project: Project, missing: MissingSeed) -> Files:
    """Return the files with the seed in place. A seed that is there and does not work is for its author to mend."""
    first, draws = missing.draws[0], project.derived(Draws)
    modules = project.closure(missing.script.path)
    if any(draws.beside(module, first.generator) for module in modules) or draws.unpassed(first):
        return {}
    risk = _risk(project, missing, modules)
    if first.generator == "own":
        return _seed_own(project, missing.draws, risk)
    if missing.script.kind == "cython" or first.name == NUMPY_GLOBAL:
        return {}
    if first.generator == "tensorflow" and any(m.calls_named("reset_default_graph", "Graph") for m in modules):
        return {}  # each graph has a seed of its own
    edits = _seed_lines(project, missing.script, _seeder(first, modules), first.name.partition(".")[0])
    if not risk and any(d.module is not missing.script and not d.module.function_of(d.node) for d in missing.draws):
        risk = "가져오는 모듈이 이 시드보다 먼저 난수를 뽑으므로, 이것만으로는 결과가 고정되지 않는다."
    if not risk and first.generator == "keras":
        risk = "`set_random_seed` 함수는 Keras 2.7부터 있어서, 그보다 오래된 환경에서는 오류가 난다."
    return rewrite(project, missing.script, *edits, risk=risk) if edits else {}


def _seeder(draw: Draw, modules: list[Module]) -> str:
    if draw.generator == "keras":
        return f"{draw.name.partition('keras.')[0]}keras.utils.set_random_seed"
    if draw.name.startswith("tensorflow.compat.v1."):
        return "tensorflow.compat.v1.set_random_seed"
    if draw.generator == "tensorflow" and any(re.search(_TENSORFLOW_1, module.text) for module in modules):
        return "tensorflow.set_random_seed"
    return _SEEDERS[draw.generator]


def _seed_lines(project: Project, script: Module, seeder: str, library: str) -> list[Insert]:
    """The seed call, before the first statement that follows the import of the library that draws."""
    body, package = script.tree.body, seeder.partition(".")[0]
    imports = [statement for statement in body if isinstance(statement, _IMPORTS)]
    own = [found.node for found in project.imports(script) if found.name.partition(".")[0] in (library, package)]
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


def _seed_own(project: Project, draws: list[Draw], risk: str) -> Files:
    module, edits = draws[0].module, []
    for draw in draws:
        call = draw.node
        if draw.module is not module or draw.given or not isinstance(call, ast.Call) or call.end_lineno != call.lineno:
            return {}
        if draw.name == SVDS:
            edits.append(Replace(call, f"{module.source(call)[:-1]}, random_state=0)"))
            risk = "`random_state` 인자가 없는 오래된 SciPy에서는 오류가 난다."
        else:
            edits.append(Replace(call, f"{module.source(call.func)}({len(edits)})"))
        if module.function_of(call) or module.loops(call):
            risk = "이 줄이 여러 번 실행되면 매번 같은 난수가 되풀이된다."
    return rewrite(project, module, *edits, risk=risk)


def _risk(project: Project, missing: MissingSeed, modules: list[Module]) -> str:
    if any(re.search(_PARALLEL, module.text) for module in modules):
        return "여러 프로세스가 이 줄을 실행하면 모두 같은 난수를 뽑는다."
    if any(access.mode == "a" for module in modules for access in accesses(project, module)):
        return "여러 번 실행한 결과를 모으는 프로그램이면 같은 결과만 쌓인다."
    interactive = any(module.calls_named("input", "raw_input") for module in modules)
    names_things = any(map(_becomes_text, missing.draws))
    if interactive or names_things or any(re.search(_UNPREDICTABLE, module.text) for module in modules):
        return "파일 이름, 비밀번호, 게임처럼 실행마다 달라야 하는 값이면 늘 같은 값이 나온다."
    return ""


def _becomes_text(draw: Draw) -> bool:
    """Whether the drawn value, or the variable that takes it, is put into a string other than for printing."""
    module, pending = draw.module, [(draw.node, 0)]
    for node, depth in pending:
        statement = module.statement(node)
        outer = [part for part in module.ancestors(node) if isinstance(part, ast.expr)]
        if any(map(_makes_text, outer)) and called(outer[-1]) != "print":
            return True
        variable = module.variable(statement.targets[0]) if isinstance(statement, ast.Assign) else None
        if variable and depth < 1 and draw.name.startswith(("random.", "numpy.")):
            pending += [(read, depth + 1) for read in variable.reads]
    return False


def _makes_text(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.left, ast.Constant) and isinstance(node.left.value, str)
    return isinstance(node, ast.JoinedStr) or called(node) in ("str", "format", "join", "hex", "chr")
