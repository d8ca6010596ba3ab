"""Finds the unread assignments whose value was plainly meant to be read."""

import ast
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from rules.source.classes import Class, Classes, Function
from rules.source.flow import block_of, expects_failure, is_read, may_follow, precedes, reaching
from rules.source.module import Module
from rules.source.names import BUILTINS
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Binding, Variable
from rules.source.shadowing import shadowings
from rules.source.spelling import is_plain_slip, is_restyled, is_slip
from rules.source.syntax import last_name, word_set, words
from rules.source.unread import assignments, is_placeholder, unread_variables
from rules.source.usage import Usage

_MOST_NEIGHBOURS = 300
_PREPARING = word_set("transform fit_transform scale normalize minmax_scale dropna fillna drop_duplicates")
_LEARNING = word_set("fit predict predict_proba score evaluate train_test_split cross_val_score")


class Lost(NamedTuple):
    """`meant` is the code of the target that should have had the value, and `witness` is where that one is read."""

    kind: Literal["misspelt", "initialiser", "attribute", "copy", "prepared"]
    module: Module
    variable: Variable
    node: ast.AST
    meant: str = ""
    witness: ast.AST | None = None
    certain: bool = True


def lost_values(project: Project) -> list[Lost]:
    shadows = {local for found in project.derived(shadowings) for local in found.locals}
    found = [lost for module in project.checked for lost in _copies(project, module)]
    initialised: set[ast.stmt] = set()
    for module, variable in project.derived(unread_variables):
        if variable in shadows or not (given := assignments(variable)):
            continue
        lost = _misspelt(module, variable, given[0]) or _prepared(module, variable, given[0])
        if variable.scope.kind == "module":
            on_show = lost and lost.kind == "misspelt" and module.kind == "notebook"  # a later cell may be gone
            if lost and not on_show and not project.derived(Usage).is_exported(module, variable.name):
                found.append(lost)
        elif (
            lost := lost or _attribute(project, module, variable, given[0]) or _initialiser(module, variable, given[0])
        ):
            if lost.kind != "initialiser" or module.statement(lost.node) not in initialised:
                found.append(lost)
            initialised.add(module.statement(lost.node))
    return found


def _neighbours(variable: Variable) -> Iterator[Variable]:
    return (other for other in islice(variable.scope.variables.values(), _MOST_NEIGHBOURS) if other.reads)


def _misspelt(module: Module, variable: Variable, binding: Binding) -> Lost | None:
    """The other name has a value by now, and that old value is what is read next."""
    for other in _neighbours(variable):
        if not (is_slip(variable.name, other.name) or is_restyled(variable.name, other.name)):
            continue
        earlier = [old for old in other.bindings if old.kind == "parameter" or precedes(module, old.node, binding.node)]
        if not earlier or earlier[-1].kind in ("import", "function", "class"):
            continue
        later = (read for read in other.reads if may_follow(module, binding.node, read))
        witness = next((read for read in later if earlier[-1] in reaching(module, read)), None)
        blocks = [block_of(module, module.statement(node)) for node in (binding.node, earlier[-1].node)]
        overrides = earlier[-1].kind == "assign" and blocks[0] is not blocks[1] and not is_placeholder(binding.value)
        certain = is_plain_slip(variable.name, other.name)
        if witness and (certain or overrides):
            return Lost("misspelt", module, variable, binding.node, other.name, witness, certain)
    return None


def _prepared(module: Module, variable: Variable, binding: Binding) -> Lost | None:
    """Data is scaled or cleaned into a new name, and then a model is given the original."""
    call = binding.value
    if not isinstance(call, ast.Call) or last_name(call.func) not in _PREPARING or len(variable.bindings) > 1:
        return None
    for source in (*call.args[:1], getattr(call.func, "value", call.func)):
        original = module.variable(source)
        if not original or not set(words(original.name)) <= set(words(variable.name)):
            continue
        before = reaching(module, source)
        for read in original.reads:
            user = module.parent(read)
            learns = isinstance(user, ast.Call) and last_name(user.func) in _LEARNING and user.args[:1] == [read]
            if learns and precedes(module, binding.node, read) and reaching(module, read) == before:
                return Lost("prepared", module, variable, binding.node, original.name, read)
    return None


def _initialiser(module: Module, variable: Variable, binding: Binding) -> Lost | None:
    """A starting value for a name that nobody reads, while a name like it gets a value only under a condition."""
    if not is_placeholder(binding.value) or len(variable.bindings) > 1:
        return None
    own = words(variable.name)
    for other in _neighbours(variable):
        alike = own[:1] == words(other.name)[:1] or is_slip(variable.name, other.name)
        if not alike or not all(given.kind == "assign" for given in other.bindings):
            continue
        guards = [module.parent(module.statement(given.node)) for given in other.bindings]
        loops = module.loops(other.bindings[0].node)
        if not loops or not all(isinstance(guard, ast.If) and not guard.orelse for guard in guards):
            continue
        outside = (read for read in other.reads if not module.contains(loops[-1], read))
        if precedes(module, binding.node, loops[-1]) and (witness := next(outside, None)):
            return Lost("initialiser", module, variable, binding.node, other.name, witness)
    return None


def _attribute(project: Project, module: Module, variable: Variable, binding: Binding) -> Lost | None:
    """A method assigns `name` and never `self.name`, which the class reads."""
    classes, method = project.derived(Classes), variable.scope.node
    cls = Function(module, method).owner if isinstance(method, FUNCTIONS) else None
    if cls is None or binding.value is None or not isinstance(method, FUNCTIONS):
        return None
    reads = [
        read for read in module.attribute_reads.get(variable.name, ()) if classes.receiver(module, read.value) == cls
    ]
    stores = classes.stored(cls, variable.name)
    if classes.method(cls, variable.name) or any(module.contains(method, value) for _, value in stores):
        return None
    if any(module.contains(read, binding.value) for read in reads):  # a shorthand that was never needed
        return None
    steps = [read for read in reads if isinstance(binding.value, ast.BinOp) and binding.value.left is read]
    if steps or (
        reads and stores and all(isinstance(value, ast.Constant) and value.value is None for _, value in stores)
    ):
        witness = next((read for read in reads if read not in steps), reads[0])
        statement = module.statement(binding.node)
        last = (block_of(module, statement) if steps else getattr(method, "body", []))[-1] is statement
        return Lost("attribute", module, variable, binding.node, module.source(witness), witness, last)
    guard = module.parent(module.statement(binding.node))
    compared = [read for read in reads if isinstance(guard, ast.If) and module.contains(guard.test, read)]
    if compared and stores:  # `if score > self.best: best = score`
        return Lost("attribute", module, variable, binding.node, module.source(compared[0]), compared[0])
    return _without_self(project, cls, Function(module, method), variable, reads)


def _without_self(
    project: Project, cls: Class, method: Function, variable: Variable, reads: list[ast.Attribute]
) -> Lost | None:
    """The method does nothing but assign, or is the only place where an attribute could have got its first value."""
    module, name, classes = method.module, variable.name, project.derived(Classes)
    if not method.parameters or "staticmethod" in method.decorators:
        return None
    if method.node.name == "__init__":
        if not reads:
            return None
        stored = any(
            node.attr == name and _is_plain_store(m, node) for m in project.modules for node in m.nodes(ast.Attribute)
        )
        in_class = any(name in member.module.scope_for(member.node).variables for member in classes.lineage(cls))
        lost = not (stored or in_class or classes.is_open(cls) or "setattr" in module.text)
    else:
        body = method.node.body[ast.get_docstring(method.node) is not None :]
        only_assigns = all(isinstance(statement, (ast.Assign, ast.AugAssign)) for statement in body)
        reads = reads or module.attribute_reads.get(name, [])
        lost = only_assigns and bool(reads) and bool(classes.stored(cls, name))
    if not lost:
        return None
    return Lost("attribute", module, variable, variable.bindings[0].node, f"{method.parameters[0]}.{name}", reads[0])


def _is_plain_store(module: Module, node: ast.Attribute) -> bool:
    return isinstance(node.ctx, ast.Store) and not isinstance(module.parent(node), ast.AugAssign)


def _copies(project: Project, module: Module) -> Iterator[Lost]:
    """A loop or function whose only work is to rebind its own variable, as if that changed the original."""
    for statement in module.nodes(ast.Assign):
        owner, variable = module.parent(statement), module.variable(statement.targets[0])
        while isinstance(owner, ast.If) and len(owner.body) == 1 and not owner.orelse:
            owner = module.parent(owner)
        if not variable or not isinstance(owner, (ast.For, *FUNCTIONS)) or len(statement.targets) > 1:
            continue
        alone = len(owner.body) - (isinstance(owner, FUNCTIONS) and ast.get_docstring(owner) is not None) == 1
        own = (b for b in variable.bindings if b.kind in ("loop", "parameter") and module.statement(b.node) is owner)
        if alone and any(own) and not variable.name.startswith("_") and not expects_failure(module, statement):
            binding = next(given for given in variable.bindings if given.node is statement.targets[0])
            if not is_read(module, binding):
                calls = (node.func for node in ast.walk(statement.value) if isinstance(node, ast.Call))
                may_act = any(isinstance(name, ast.Name) and name.id not in BUILTINS for name in calls)
                yield Lost("copy", module, variable, binding.node, certain=not may_act)
