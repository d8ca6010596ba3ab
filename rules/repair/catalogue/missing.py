"""Statements that are missing: the student's own from elsewhere, and the common ways of changing a variable.

There are many places and many statements, so the order matters most. It favours a variable that is set up and never
changed, a value that nothing reads, a function that nothing calls, and the end of a block.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rules.memo import remembered
from rules.repair.catalogue.code import Code, by_rank, is_blank
from rules.repair.catalogue.held import FILES, INTEGERS, MAPPINGS, NUMBERS, SETS, SIZED, TEXTS, TRUTHS, are_alike
from rules.repair.catalogue.values import Value, needs, renamings, stored_in, values_at, variables_at
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, container_of, receiver, word_set

MISSING = Kind("이 자리에 {new} 문장이 빠져 있다.", 0.5)

_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)
_READING = word_set("get keys values items index count copy join split strip format read readlines close")
_MOST_VALUES, _MOST_OWN = 8, 10
_CHANGED_ELSEWHERE, _INSIDE_BLOCK = 0.35, 0.5  # weights beside a variable that never changes, and a block's end
_ENDS_LOOP = 1.5  # the weight of a variable in the test of a loop that assigns none of those
# The shapes for a variable `x` of each group of types, with their weights. `v` and `w` stand for other values.
_SHAPES = (
    ({"list", "deque"}, (("{x}.append({v})", 1), ("{x}.extend({v})", 0.5), ("{x}.remove({v})", 0.3))),
    ({"list"}, (("{x}.sort()", 0.4), ("{x}.pop()", 0.3), ("{x}.pop(0)", 0.3), ("{x}.reverse()", 0.2))),
    ({"list"}, (("{x}.sort(key=len, reverse=True)", 0.2), ("{x}.append([])", 0.2), ("{x}.append([{v}])", 0.3))),
    ({"set"}, (("{x}.add({v})", 1), ("{x}.update({v})", 0.5), ("{x}.discard({v})", 0.3))),
    (MAPPINGS, (("{x}[{v}] += 1", 0.8), ("{x}[{v}] = {w}", 0.8), ("{x}.update({v})", 0.4), ("del {x}[{v}]", 0.2))),
    (MAPPINGS, (("{x}[{v}].append({w})", 0.6), ("{x}[{v}] = 0", 0.3), ("{x}[{v}] = []", 0.3))),
    (MAPPINGS, (("{x}.setdefault({v}, []).append({w})", 0.5), ("{x}[{v}] = {x}.get({v}, 0) + 1", 0.5))),
    ({"list", "ndarray"}, (("{x}[{v}] = {w}", 0.5), ("{x}[{v}] += 1", 0.4), ("{x}[{v}] = True", 0.4))),
    ({"list"}, (("{x}[{v}].append({w})", 0.4),)),
    (INTEGERS, (("{x} += 1", 1), ("{x} -= 1", 0.5))),
    (NUMBERS, (("{x} += {v}", 0.8), ("{x} -= {v}", 0.4), ("{x} *= {v}", 0.25), ("{x} /= {v}", 0.25), ("{x} = 0", 0.3))),
    (TRUTHS, (("{x} = True", 0.8), ("{x} = False", 0.8), ("{x} = not {x}", 0.4))),
    (TEXTS, (("{x} += {v}", 0.8), ('{x} += "\\n"', 0.4), ('{x} += "\\t"', 0.3), ('{x} = ""', 0.3))),
    (TEXTS, (("{x} = {x}.strip()", 0.3), ("{x} = {x}.lower()", 0.2))),
    (FILES, (("{x}.write({v})", 1), ('{x}.write("\\n")', 0.8), ('{x}.write("\\t")', 0.5), ("{x}.readline()", 0.4))),
    (FILES, (('{x}.write(str({v}) + "\\n")', 0.6), ('{x}.write("\\t".join({v}) + "\\n")', 0.4))),
    ({"list"}, (("{x} = []", 0.3),)),
    (NUMBERS | TEXTS | SIZED, (("{x} = {v}", 0.6),)),
)


@dataclass(frozen=True)
class Gap:
    """A place for a statement: after `statement`, or before it. `block` holds that statement."""

    block: list[ast.stmt]
    statement: ast.stmt
    is_after: bool
    weight: float


def missing_statements(code: Code) -> Iterator[Edit]:
    unchanged = _unchanged(code)
    for gap in _gaps(code):
        present, owner = set(map(code.text, gap.block)), code.module.parent(gap.statement)
        for text, weight in (*_common_shapes(code, gap, unchanged), *_own_statements(code, gap), *_calls(code, gap)):
            kind = MISSING.times(min(weight, 1.5) * gap.weight)
            if text not in present and code.allows(kind):
                for edit in (code.append if gap.is_after else code.insert)(kind, gap.statement, text):
                    # A loop that never ends is seen at its head, and what it lacks belongs in its body.
                    yield replace(edit, anchor=owner.lineno) if isinstance(owner, ast.While) else edit


def _gaps(code: Code) -> Iterator[Gap]:
    for block in code.blocks:
        statements = [each for each in block if not isinstance(each, (ast.Import, ast.ImportFrom, ast.FunctionDef))]
        statements = [each for each in statements if not code.is_docstring(each) and not isinstance(each, ast.ClassDef)]
        for statement in statements:
            is_end = statement is block[-1] and isinstance(statement, _JUMPS)
            yield Gap(block, statement, False, 1 if is_end else _INSIDE_BLOCK)
        if statements and not isinstance(statements[-1], _JUMPS):
            yield Gap(block, statements[-1], True, 1)


def _unchanged(code: Code) -> set[tuple[ast.AST | None, str]]:
    """Return the variables that only ever get a blank value, each with its function. An attribute has none."""
    module, blank, changed = code.module, set(), set()

    def key(node: ast.expr) -> tuple[ast.AST | None, str]:
        variable = module.variable(node)
        return variable.scope.frame.node if variable else None, code.text(node)

    for node in code.nodes(ast.Name, ast.Attribute, ast.Subscript):
        parent = module.parent(node)
        if isinstance(vars(node)["ctx"], ast.Load):
            continue
        if isinstance(parent, ast.Assign) and is_blank(parent.value):
            blank.add(key(container_of(node)))
        else:
            changed.add(key(container_of(node)))
    for statement in code.nodes(ast.Expr):
        if (owner := receiver(statement.value)) and called(statement.value) not in _READING:
            changed.add(key(container_of(owner)))
    blank.update(key(item.optional_vars) for item in module.nodes(ast.withitem) if item.optional_vars)
    written = {
        key(owner) for call in code.calls("write", "writelines", "readlines", "read") if (owner := receiver(call))
    }
    opened = {key(node.targets[0]) for node in code.nodes(ast.Assign) if called(node.value) == "open"}
    return (blank - changed) | (opened - written)


def _common_shapes(code: Code, gap: Gap, unchanged: set[tuple[ast.AST | None, str]]) -> Iterator[tuple[str, float]]:
    where, scope = gap.statement, code.module.scope_of(gap.statement)
    values = values_at(code, where, gap.is_after)[:_MOST_VALUES]
    loops = [loop for loop in code.module.loops(where) if isinstance(loop, (ast.For, ast.While))]
    tested = needs(code, loops[0].test) if loops and isinstance(loops[0], ast.While) else set()
    counters = {name for loop in loops if isinstance(loop, ast.For) for name in needs(code, loop.target)}
    for target in variables_at(code, where, gap.is_after):
        variable = scope.lookup(target.text)
        if target.text in tested and tested.isdisjoint(stored_in(loops[0])):
            need = _ENDS_LOOP
        elif (variable and variable.scope.frame.node, target.text) in unchanged:
            need = 1 if loops or not target.held & NUMBERS else _CHANGED_ELSEWHERE
        else:
            need = _CHANGED_ELSEWHERE * (2 if target.text in tested else min(target.weight, 1) ** 0.5)
        if target.text in counters:
            need *= _CHANGED_ELSEWHERE
        items = code.types_of(f"{target.text}[]", where)
        others = [value for value in values if value.text != target.text]
        for shape, weight in (pair for group, shapes in _SHAPES if target.held & group for pair in shapes):
            if code.allows(MISSING.times(need * weight * gap.weight * 2)):
                fitting = [value for value in others if _fits(shape, target, items, value)]
                yield from _filled(shape, need * weight, target, fitting, others)


def _fits(shape: str, target: Value, items: frozenset[str], value: Value) -> bool:
    """Say whether a value has a type that `v` can have in a shape."""
    if shape.startswith(("{x}[{v}]", "del", "{x}.setdefault")):
        return not value.held & {"list", "dict", "set"} if target.held & MAPPINGS else bool(value.held & INTEGERS)
    if any(name in shape for name in ("extend", "update", "join")):
        return bool(value.held & SIZED)
    if "write({v})" in shape:
        return bool(value.held & TEXTS)
    if "= {v}" in shape:
        return are_alike(target.held, value.held)
    is_kept = "({v})" in shape and target.held & (SETS | {"list"})
    return not value.held & FILES and (not is_kept or not items or are_alike(items, value.held))


def _filled(
    shape: str, weight: float, target: Value, firsts: list[Value], seconds: list[Value]
) -> Iterator[tuple[str, float]]:
    """A value's weight is that of its rank among those that fit, unless nothing reads it."""
    if "{v}" not in shape:
        yield shape.format(x=target.text), weight
        return
    for rank, first in enumerate(firsts):
        fit = weight * max(first.weight, by_rank(rank * 2))
        if "{w}" not in shape:
            yield shape.format(x=target.text, v=first.text), fit
            continue
        for second in (second for second in seconds if second is not first):
            yield shape.format(x=target.text, v=first.text, w=second.text), fit * second.weight * 0.7


def _own_statements(code: Code, gap: Gap) -> Iterator[tuple[str, float]]:
    """Yield the nearest statements that could run in a gap, as they are or with another variable in place of one."""
    variables = variables_at(code, gap.statement, gap.is_after)
    known = set(code.names_at(code.spot(gap.statement, gap.is_after), True))
    fitting = [statement for statement in _repeatable(code) if len(needs(code, statement) - known) <= 1]
    fitting.sort(key=lambda statement: abs(statement.lineno - gap.statement.lineno))
    for rank, statement in enumerate(fitting[:_MOST_OWN]):
        weight, lacking = _CHANGED_ELSEWHERE * by_rank(rank / 2), needs(code, statement) - known
        if not lacking:
            yield code.text(statement), weight * 1.5
        for nodes, value in renamings(code, statement, variables):
            if lacking <= {nodes[0].id}:
                yield code.with_parts(statement, dict.fromkeys(nodes, value.text)), weight * value.weight


@remembered
def _repeatable(code: Code) -> list[ast.stmt]:
    """Return the statements of one line that change something which is there already."""
    simple: list[ast.Assign | ast.AugAssign | ast.Expr] = code.nodes(ast.Assign, ast.AugAssign, ast.Expr)
    statements = (each for each in simple if not code.is_docstring(each))
    short = (each for each in statements if each.lineno == each.end_lineno and called(each.value) != "open")
    return [each for each in short if not isinstance(each, ast.Assign) or code.changes_old_value(each)]


def _calls(code: Code, gap: Gap) -> Iterator[tuple[str, float]]:
    """Yield calls of the functions that nothing else calls. A parameter gets its namesake, or a value of its own."""
    module, around = code.module, code.module.function_of(gap.statement)
    variables = variables_at(code, gap.statement, gap.is_after)
    for function in code.nodes(ast.FunctionDef):
        is_used = module.reads_of(function) or function.name in module.attribute_reads
        if is_used or function is around or function.name.startswith("__"):
            continue
        parameters = [each.arg for each in function.args.args[: len(function.args.args) - len(function.args.defaults)]]
        owners = [""]
        if isinstance(owner := module.parent(function), ast.ClassDef):
            parameters = parameters[1:]
            owners = [f"{each.text}." for each in variables if owner.name in each.held]
            owners += ["self."] if module.contains(owner, gap.statement) else []
        for arguments, weight in _arguments(parameters, variables):
            yield from ((f"{prefix}{function.name}({', '.join(arguments)})", weight) for prefix in owners)


def _arguments(parameters: list[str], variables: list[Value]) -> list[tuple[tuple[str, ...], float]]:
    """Return the likeliest few lists of arguments, each with its weight."""
    lists: list[tuple[tuple[str, ...], float]] = [((), 1)]
    for parameter in parameters:
        namesakes = [Value(each.text, each.held, 1) for each in variables if each.text.split(".")[-1] == parameter]
        choices = namesakes or [each._replace(weight=each.weight * 0.7) for each in variables]
        longer = [
            ((*given, each.text), weight * each.weight)
            for given, weight in lists
            for each in choices
            if each.text not in given
        ]
        lists = sorted(longer, key=lambda pair: -pair[1])[: _MOST_OWN * 2]
    return lists


def missing_definitions(code: Code) -> Iterator[Edit]:
    """A variable is changed or read, and never gets its first value."""
    for node in code.nodes(ast.Name):
        statement, variable = code.module.statement(node), code.module.variable(node)
        is_read = isinstance(node.ctx, ast.Load) or isinstance(statement, ast.AugAssign)
        is_foreign = variable is None and (node.id in code.builtins or called(code.module.parent(node)) == node.id)
        if not is_read or is_foreign or (variable and any(each.kind != "augment" for each in variable.bindings)):
            continue
        places = [statement, *(loop for loop in code.module.loops(node) if isinstance(loop, ast.stmt))]
        for place in places:
            blanks = [(text, 1.0) for text in ("0", "1", "[]", "{}", "set()", '""')]
            for text, weight in (*blanks, *((each.text, each.weight) for each in values_at(code, place))):
                yield from code.insert(MISSING.times(weight), place, f"{node.id} = {text}")


EDITS = (missing_statements, missing_definitions)
