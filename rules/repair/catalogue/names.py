"""General edits of names: another variable, attribute or function, and an argument that a call lacks."""

import ast
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import permutations

from rules.repair.catalogue.code import COMMON, FAR_FETCHED, RARE, USUAL, Code, by_rank
from rules.repair.catalogue.held import CODE, NUMBERS, SETS, SIZED, TEXTS, are_alike
from rules.repair.catalogue.values import values_at, variables_at
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, receiver

MISSPELT = Kind("{new} 이름을 써야 할 자리에 정의되지 않은 {old} 이름을 쓴다.", 1, named=True, for_crash=True)
VARIABLE = Kind("{old} 변수 대신 {new} 변수를 쓰면 결과가 맞는다.", USUAL.prior)
OTHER_TYPE = Kind(VARIABLE.reason, 0.25, for_crash=True)
POSITION_FOR_ITEM = Kind("항목을 써야 할 자리에 그 위치인 {old} 값을 쓴다.", 0.3)

_OPPOSITES = (
    "min max",
    "minimum maximum",
    "argmin argmax",
    "idxmin idxmax",
    "any all",
    "floor ceil",
    "lower upper swapcase",
    "islower isupper",
    "startswith endswith",
    "union intersection difference",
    "issubset issuperset",
    "append extend",
    "add update",
    "keys values items",
    "combinations permutations",
    "zeros ones",
    "head tail",
    "loc iloc",
)
_RELATED = (
    "min max sum len abs",
    "sum mean median prod std var",
    "max maximum argmax idxmax",
    "min minimum argmin idxmin",
    "sort argsort",
    "int float round abs str",
    "floor ceil round trunc",
    "list tuple set frozenset sorted reversed",
    "sort reverse",
    "pop remove discard",
    "pop popleft",
    "append appendleft remove",
    "index count find rfind",
    "strip lstrip rstrip split",
    "isdigit isalpha isalnum isupper islower isspace",
    "ord chr",
    "map filter",
    "log log2 log10 exp sqrt",
    "copy deepcopy",
    "copy view ravel flatten",
    "read readline readlines",
    "dot multiply outer",
    "hstack vstack",
)
# The arguments that calls of these functions often lack.
_ARGUMENTS = {
    "enumerate": ("1",),
    "round": ("1", "2"),
    "pop": ("0",),
    "split": ('" "', '"\\t"', '","'),
    "log": ("2",),
    "open": ('"w"',),
    "print": ('end=""', 'sep=""', 'sep="\\t"'),
    "read_csv": ('sep="\\t"',),
    "to_csv": ('sep="\\t"', "header=False"),
}
_KEYS = ("len", "abs", "int", "str", "lambda item: item[0]", "lambda item: item[1]")
_MOST_OTHERS, _MOST_TERMS = 6, 4


def variables(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.Name, ast.Attribute):
        parent, text = code.module.parent(node), code.text(node)
        if isinstance(node, ast.Name) and code.module.variable(node) is None and node.id not in code.builtins:
            known = [*code.names_at(code.spot(node), True), *code.module.scope.variables, *sorted(code.builtins)]
            for name in dict.fromkeys([*get_close_matches(node.id, known, 2), *code.names(node)[:_MOST_OTHERS]]):
                yield from code.replace(MISSPELT, node, name)
        elif isinstance(node, ast.Attribute) and not text.startswith("self."):
            yield from _other_attributes(code, node)
        elif node in code.sites:
            yield from _other_variables(code, node)
        elif isinstance(parent, (ast.Assign, ast.AugAssign)):
            for value in variables_at(code, node):
                if are_alike(code.types(node), value.held):
                    yield from code.replace(VARIABLE.times(min(value.weight, 1) * 0.8), node, value.text)


def _other_variables(code: Code, node: ast.expr) -> Iterator[Edit]:
    """One of the same type is the likeliest. A crash can come from any."""
    held = code.types(node)
    if getattr(code.module.parent(node), "attr", "") in code.own_attributes(node):
        yield from code.replace(VARIABLE, node, "self")
    for value in variables_at(code, node):
        is_alike = are_alike(held, value.held) or not held or not value.held
        yield from code.replace((VARIABLE if is_alike else OTHER_TYPE).times(max(value.weight, 0.5)), node, value.text)


def _other_attributes(code: Code, node: ast.Attribute) -> Iterator[Edit]:
    stored = (other.attr for other in code.nodes(ast.Attribute) if isinstance(other.ctx, ast.Store))
    if node.attr in (known := list(dict.fromkeys(stored))):
        for rank, name in enumerate(get_close_matches(node.attr, known, _MOST_OTHERS, cutoff=0)):
            yield from code.replace(RARE.times(by_rank(rank)), node, f"{code.operand(node.value)}.{name}")


def other_values(code: Code) -> Iterator[Edit]:
    """A variable or a short expression stands where another value of its type belongs."""
    for node in code.sites:
        held, parent = code.types(node), code.module.parent(node)
        if not isinstance(node, (ast.Name, ast.Subscript, ast.Call, ast.BinOp)) or not code.allows(RARE):
            continue
        if isinstance(statement := code.module.statement(node), ast.Expr) and receiver(statement.value) is node:
            continue  # the statement would change only a copy
        taken = [code.operand(side) for side in ast.iter_child_nodes(parent or node) if isinstance(side, ast.expr)]
        for value in values_at(code, node):
            is_new = not (isinstance(node, ast.Name) and value.text.isidentifier()) and value.text not in taken
            if is_new and (are_alike(held, value.held) or not held):
                kind = RARE if isinstance(node, ast.Name) or value.text.isidentifier() else FAR_FETCHED
                yield from code.replace(kind.times(value.weight), node, value.text)
        if isinstance(parent, (ast.Assign, ast.Return)) and held & NUMBERS:
            yield from _other_formulas(code, node)
        if isinstance(node, ast.Name) and "int" in held and not isinstance(parent, (ast.Attribute, ast.Subscript)):
            for constant in ("0", "1", "2", "-1"):
                yield from code.replace(FAR_FETCHED.times(0.7), node, constant)


def _other_formulas(code: Code, node: ast.expr) -> Iterator[Edit]:
    """A whole result should be computed from other values."""
    numbers = [value for value in values_at(code, node) if value.held & NUMBERS][:_MOST_TERMS]
    for value in numbers:
        yield from code.replace(FAR_FETCHED.times(value.weight), node, f"-{value.text}")
    for first, second in permutations(numbers, 2):
        for sign in ("-", "/", "//", "%", "+", "*") if first.text < second.text else ("-", "/", "//", "%"):
            kind = FAR_FETCHED.times(min(first.weight, second.weight, 1) / 2)
            yield from code.replace(kind, node, f"{first.text} {sign} {second.text}")


def functions(code: Code) -> Iterator[Edit]:
    used: dict[ast.expr, ast.Call | None] = {node: None for node in code.module.unbound if node.id in code.builtins}
    used |= {node: None for node in code.nodes(ast.Attribute) if node.attr in ("loc", "iloc")}
    used |= {call.func: call for call in code.nodes(ast.Call)}
    for node, call in used.items():
        name = getattr(node, "attr", getattr(node, "id", ""))
        own = code.functions(len(call.args)) if call and isinstance(node, ast.Name) else []
        others = [(RARE, other) for other in own[:_MOST_OTHERS] if name in own]
        for kind, groups in ((COMMON, _OPPOSITES), (RARE, _RELATED)):
            others += [(kind, other) for group in map(str.split, groups) if name in group for other in group]
        for kind, other in others:
            if isinstance(node, ast.Attribute) or other in code.builtins or other in code.module.scope.variables:
                yield from code.replace(kind, node, code.text(node).removesuffix(name) + other)
        if call and name == "append" and len(call.args) == 1 and (holder := receiver(call)):
            yield from code.replace(RARE, call, f"{code.operand(holder)}.insert(0, {code.text(call.args[0])})")
    for loop in code.nodes(ast.For):
        if code.types(loop.iter) & (SIZED - SETS | TEXTS):
            yield from code.replace(RARE, loop.iter, f"range(len({code.text(loop.iter)}))")
        for size in (node for node in ast.walk(loop.iter) if isinstance(node, ast.Call) and called(node) == "len"):
            yield from _items_for_positions(code, loop, size)
        if called(loop.iter) == "len":
            yield from code.replace(COMMON, loop.iter, f"range({code.text(loop.iter)})")
        if called(loop.iter) == "range":
            yield from code.replace(FAR_FETCHED, loop.iter, f"reversed({code.text(loop.iter)})")


def _items_for_positions(code: Code, loop: ast.For, size: ast.Call) -> Iterator[Edit]:
    """A loop counts up to a list's size, and uses the count as if it were the item."""
    holder, index = ", ".join(map(code.text, size.args)), code.text(loop.target)
    yield from code.replace(POSITION_FOR_ITEM, loop.iter, holder)
    for node in code.module.reads_of(loop.target):
        if isinstance(code.module.parent(node), (ast.Compare, ast.Call)):
            yield from code.replace(POSITION_FOR_ITEM, node, f"{holder}[{index}]")


def arguments(code: Code) -> Iterator[Edit]:
    for call in code.nodes(ast.Call):
        name, given = called(call), [code.text(each) for each in call.args]
        lacking = [(RARE, argument) for argument in _ARGUMENTS.get(name, ())]
        if name in ("max", "min", "sorted", "sort") and len(given) <= 1:
            getters = [f"{text}.get" for text in given if code.types(call.args[0]) & {"dict", "Counter"}]
            lacking += [(FAR_FETCHED, f"key={key}") for key in (*getters, *_KEYS, *code.functions(arity=1))]
        if name == "range" and len(given) == 1:
            yield from code.replace(USUAL, call, f"range(1, {given[0]})")
            for value in (value for value in variables_at(code, call) if "int" in value.held):
                for start in (value.text, f"{value.text} + 1"):
                    yield from code.replace(FAR_FETCHED.times(value.weight), call, f"range({start}, {given[0]})")
        if name == "range" and len(given) == 2:
            lacking += [(FAR_FETCHED, step) for step in ("2", "-1")]
        if any(name in code.functions(len(given) + more) for more in (1, 2)):
            values = (value for value in variables_at(code, call) if not value.held & CODE)
            lacking += [(USUAL.times(value.weight), value.text) for value in values]
        for kind, argument in lacking:
            yield from code.add_argument(kind, call, argument)


EDITS = (variables, other_values, functions, arguments)
