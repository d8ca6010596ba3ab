"""Finds the unread assignments whose value was plainly meant to be read."""

import ast
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from rules.memo import remembered
from rules.source.calls import Class, Classes, Function
from rules.source.module import Module
from rules.source.names import BUILTINS
from rules.source.project import Project
from rules.source.scopes import FUNCTIONS, Binding, Variable
from rules.source.spelling import is_plain_slip, is_restyled, is_slip
from rules.source.syntax import inside, is_call, is_none, last_name, root_of, word_set, words
from rules.source.unread import assignments, is_placeholder, shadowings, unread_variables

_MOST_NEIGHBOURS = 300
_PREPARING = word_set("transform fit_transform scale normalize minmax_scale dropna fillna drop_duplicates")
_LEARNING = word_set("fit predict predict_proba score evaluate train_test_split cross_val_score")


class Lost(NamedTuple):
    """`node` is the target that takes the value.

    `meant` is the name or the code of the target that should have had it, and `witness` is where that one is read.
    """

    kind: Literal["misspelt", "initialiser", "attribute", "copy", "prepared", "member"]
    node: ast.AST
    meant: str = ""
    witness: ast.AST | None = None
    certain: bool = True


@remembered
def lost_values(project: Project, module: Module) -> list[Lost]:
    """Those of variables. For attributes there is `lost_members`."""
    shadows = {local for found in shadowings(project, module) for local in found.locals}
    found = list(_copies(module))
    initialised: set[ast.stmt] = set()
    for variable in unread_variables(module):
        if variable in shadows or not (given := assignments(variable)):
            continue
        lost = _misspelt(module, variable, given[0]) or _prepared(module, variable, given[0])
        if variable.scope.kind == "module":
            on_show = lost and lost.kind == "misspelt" and module.kind == "notebook"  # a later cell may be gone
            if lost and not on_show and not project.is_exported(module, variable.name):
                found.append(lost)
            continue
        if lost := lost or _attribute(project, module, variable, given[0]) or _initialiser(module, variable, given[0]):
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
        earlier = [old for old in other.bindings if old.kind == "parameter" or module.precedes(old.node, binding.node)]
        if not earlier or earlier[-1].kind in ("import", "function", "class"):
            continue
        later = (read for read in other.reads if module.may_follow(binding.node, read))
        witness = next((read for read in later if earlier[-1] in module.reaching(read)), None)
        blocks = [module.block_of(module.statement(node)) for node in (binding.node, earlier[-1].node)]
        overrides = earlier[-1].kind == "assign" and blocks[0] is not blocks[1] and not is_placeholder(binding.value)
        certain = is_plain_slip(variable.name, other.name)
        if witness and (certain or overrides):
            return Lost("misspelt", binding.node, other.name, witness, certain)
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
        before = module.reaching(source)
        for read in original.reads:
            user = module.parent(read)
            learns = is_call(user, *_LEARNING) and user.args[:1] == [read]
            if learns and module.precedes(binding.node, read) and module.reaching(read) == before:
                return Lost("prepared", binding.node, original.name, read)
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
        if module.precedes(binding.node, loops[-1]) and (witness := next(outside, None)):
            return Lost("initialiser", binding.node, other.name, witness)
    return None


def _attribute(project: Project, module: Module, variable: Variable, binding: Binding) -> Lost | None:
    """A method assigns `name` and never `self.name`, which the class reads."""
    classes, method = project.derived(Classes), variable.scope.node
    cls = Function(module, method).owner if isinstance(method, FUNCTIONS) else None
    if cls is None or binding.value is None or not isinstance(method, FUNCTIONS):
        return None
    named = module.attribute_reads.get(variable.name, ())
    reads = [read for read in named if classes.receiver(module, read.value) == cls]
    stores = classes.stored(cls, variable.name)
    if classes.method(cls, variable.name) or any(module.contains(method, value) for _, value in stores):
        return None
    if any(module.contains(read, binding.value) for read in reads):  # a shorthand that was never needed
        return None
    steps = [read for read in reads if isinstance(binding.value, ast.BinOp) and binding.value.left is read]
    if steps or (reads and stores and all(is_none(value) for _, value in stores)):
        witness = next((read for read in reads if read not in steps), reads[0])
        statement = module.statement(binding.node)
        last = (module.block_of(statement) if steps else getattr(method, "body", []))[-1] is statement
        return Lost("attribute", binding.node, module.source(witness), witness, last)
    guard = module.parent(module.statement(binding.node))
    compared = [read for read in reads if isinstance(guard, ast.If) and module.contains(guard.test, read)]
    if compared and stores:  # `if score > self.best: best = score`
        return Lost("attribute", binding.node, module.source(compared[0]), compared[0])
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
        stores = ((other, node) for other in project.modules for node in other.attribute_stores.get(name, ()))
        stored = any(not isinstance(other.parent(node), ast.AugAssign) for other, node in stores)
        in_class = any(name in member.module.scope_for(member.node).variables for member in classes.lineage(cls))
        lost = not (stored or in_class or classes.is_open(cls) or "setattr" in module.text)
    else:
        only_assigns = all(isinstance(statement, (ast.Assign, ast.AugAssign)) for statement in method.body)
        reads = reads or module.attribute_reads.get(name, [])
        lost = only_assigns and bool(reads) and bool(classes.stored(cls, name))
    if not lost:
        return None
    return Lost("attribute", variable.bindings[0].node, f"{method.parameters[0]}.{name}", reads[0])


def _copies(module: Module) -> Iterator[Lost]:
    """A loop or function whose only work is to rebind its own variable, as if that changed the original."""
    for statement in module.nodes(ast.Assign):
        owner, variable = module.parent(statement), module.variable(statement.targets[0])
        while isinstance(owner, ast.If) and len(owner.body) == 1 and not owner.orelse:
            owner = module.parent(owner)
        if not variable or not isinstance(owner, (ast.For, *FUNCTIONS)) or len(statement.targets) > 1:
            continue
        alone = len(owner.body) - (isinstance(owner, FUNCTIONS) and ast.get_docstring(owner) is not None) == 1
        own = (b for b in variable.bindings if b.kind in ("loop", "parameter") and module.statement(b.node) is owner)
        is_candidate = alone and any(own) and not variable.name.startswith("_")
        if is_candidate and not module.expects_failure(statement) and not module.is_read(statement.targets[0]):
            calls = (call.func for call in inside(statement.value, ast.Call))
            may_act = any(isinstance(name, ast.Name) and name.id not in BUILTINS for name in calls)
            yield Lost("copy", statement.targets[0], certain=not may_act)


def lost_members(project: Project, module: Module) -> Iterator[Lost]:
    """Assignments to an attribute that nothing reads, where one that a class declares was plainly meant."""
    for name, (node, *others) in module.attribute_stores.items():
        if others or name in module.attribute_reads or _declares(project, module, node):
            continue
        meant = _meant(project, module, node)
        if meant and not any(name in other.mentions for other in project.modules):
            yield Lost("member", node, meant, module.attribute_reads[meant][0])


def _declares(project: Project, module: Module, store: ast.Attribute) -> bool:
    function = module.function_of(store)
    is_constructor = function is not None and function.name == "__init__"
    return is_constructor and project.derived(Classes).receiver(module, store.value) is not None


@remembered
def _declared(project: Project, module: Module) -> list[str]:
    """The attributes that a constructor assigns and the module reads."""
    read = sorted(module.attribute_stores.keys() & module.attribute_reads.keys())
    return [name for name in read if any(_declares(project, module, store) for store in module.attribute_stores[name])]


def _meant(project: Project, module: Module, node: ast.Attribute) -> str | None:
    """A declared name that is one slip away, or that shares a word and gets the same value in the same function."""
    classes, declared = project.derived(Classes), _declared(project, module)
    owners = classes.of(module, node.value)
    for name in declared:
        if owners and not any(classes.stored(owner, name) for owner in owners):
            continue
        restyled = is_restyled(node.attr, name) and node.attr.strip("_") != name.strip("_")
        if restyled or (is_slip(node.attr, name) and not _is_plural(node.attr, name)):
            return name
    if owners and classes.receiver(module, node.value):
        return None
    alike = (name for name in declared if set(words(name)) & set(words(node.attr)))
    others = (other for name in alike for other in module.attribute_stores[name])
    return next((other.attr for other in others if _get_the_same(module, node, other)), None)


def _is_plural(written: str, meant: str) -> bool:
    """`score` beside `scores` is another word, and `los` beside `loss` is none."""
    shorter, longer = sorted((written, meant), key=len)
    return longer == shorter + "s" and not longer.endswith("ss")


def _get_the_same(module: Module, first: ast.Attribute, second: ast.Attribute) -> bool:
    """Two different members of one collection are given the same variable."""
    holder = module.variable(root_of(first))
    if holder is None or holder is not module.variable(root_of(second)):
        return False
    if not isinstance(first.value, ast.Subscript) or module.source(first.value) == module.source(second.value):
        return False
    values = [module.variable(getattr(module.parent(node), "value", node)) for node in (first, second)]
    return values[0] is not None and values[0] is values[1]
