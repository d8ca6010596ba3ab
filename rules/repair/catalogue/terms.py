"""General edits of an expression's parts: one too many, one that is missing, or two in the wrong order."""

import ast
from collections.abc import Iterator
from itertools import combinations, pairwise

from rules.repair.catalogue.code import FAR_FETCHED, RARE, USUAL, Code
from rules.repair.catalogue.held import FLOATS, INTEGERS, MAPPINGS, NUMBERS, SEQUENCES, SETS, TEXTS, are_alike
from rules.repair.catalogue.values import Value, values_at, variables_at
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, integer, receiver, word_set

OFF_BY_ONE = Kind("{new} 값이어야 할 자리에 하나 어긋난 {old} 값을 쓴다.", 0.38)
SURPLUS_TERM = Kind("{old} 식에 필요 없는 부분이 있다. {new} 식만 남아야 한다.", USUAL.prior)

_ORDERLESS = word_set("print open isinstance max min round")
_MOST_ITEMS, _MOST_OPERANDS = 12, 6
_BOUNDS = ((0, ""), (1, ""), (2, ""), (0, "1"), (1, "-1"))  # a place in a slice, and what it may become
# What a value of each group of types may have been meant to pass through. `{}` stands for it, and `{.}` as an operand.
_FORMS = (
    (NUMBERS, ("abs({})", "-{.}"), ("{.} * 2", "{.} / 2", "{.} // 2", "{.} ** 2", "max(0, {})", "{.} % 2", "{.} % 10")),
    (FLOATS, (), ("int({})", "round({})", "round({}, 2)", "{.} ** 0.5", "1 - {.}", "1 / {.}")),
    (TEXTS, ("{.}.lower()", "{.}.strip()"), ("{.}.upper()", "{.}.split()", "int({})", "float({})", "ord({})")),
    (
        SEQUENCES | TEXTS,
        ("set({})", "sorted({})", "{.}[1:]", "{.}[:-1]"),
        ("{.}[::-1]", "{.}[0]", "{.}[1]", "{.}[-1]", "len({})", "list({})", "tuple({})"),
    ),
    (SEQUENCES, (), ("sum({})", "max({})", "min({})", "frozenset({})", "sorted(set({}))")),
    (SETS | {"generator"}, ("sorted({})", "list({})", "set({})"), ("tuple({})", "frozenset({})", "len({})", "sum({})")),
    (MAPPINGS, ("{.}.values()", "{.}.items()"), ("sorted({})", "len({})")),
)


def surplus_parts(code: Code) -> Iterator[Edit]:
    for node in code.sites:
        if isinstance(node, ast.BinOp) and not (isinstance(node.op, ast.Mod) and code.types(node.left) & TEXTS):
            yield from code.replace(SURPLUS_TERM, node, code.text(node.left))
            is_symmetric = isinstance(node.op, (ast.Add, ast.Mult, ast.BitAnd, ast.BitOr))
            # A set's complement is often taken for the set itself, and `whole & part` would only go round that.
            is_usual = is_symmetric or code.types(node.right) & SETS
            yield from code.replace(SURPLUS_TERM if is_usual else RARE, node, code.text(node.right))
        elif isinstance(node, ast.IfExp):
            for branch in (node.body, node.orelse):
                yield from code.replace(RARE, node, code.text(branch))
        elif isinstance(node, ast.Subscript):
            yield from _subscript_parts(code, node)
        elif isinstance(node, ast.Call):
            inner = [*node.args[:2], *filter(None, [receiver(node)])]
            for part in (part for part in inner if not isinstance(part, (ast.Constant, ast.Starred, ast.Lambda))):
                if "module" not in code.types(part):
                    kind = SURPLUS_TERM if are_alike(code.types(part), code.types(node)) else RARE
                    yield from code.replace(kind, node, code.text(part))
        elif isinstance(node, ast.List) and len(node.elts) == 1:
            yield from code.replace(RARE, node, code.text(node.elts[0]))
        elif isinstance(node, ast.Compare) and len(node.ops) == 2:
            for left, right in pairwise((node.left, *node.comparators)):
                yield from code.replace(RARE, node, code.text(left) + code.between(left, right) + code.text(right))


def surplus_items(code: Code) -> Iterator[Edit]:
    for holder, items in _listings(code):
        for item in items:
            if isinstance(holder, ast.Call):
                kind = FAR_FETCHED if item is items[0] and called(holder) != "range" else RARE
                yield from code.retype(kind, holder, code.without(holder, items, item))
            elif len(items) > 1:
                yield from code.retype(USUAL if len(items) > 3 else RARE, holder, code.without(holder, items, item))


def _subscript_parts(code: Code, node: ast.Subscript) -> Iterator[Edit]:
    whole, part = code.operand(node.value), node.slice
    yield from code.replace(SURPLUS_TERM if isinstance(part, ast.Slice) else RARE, node, whole)
    if isinstance(part, ast.Slice):
        bounds = [code.text(bound) if bound else "" for bound in (part.lower, part.upper, part.step)]
        changed = [[new if at == place else old for at, old in enumerate(bounds)] for place, new in _BOUNDS]
        for lower, upper, step in (*changed, [bounds[1], bounds[0], bounds[2]]):
            if lower or upper or step:
                yield from code.replace(RARE, node, f"{whole}[{lower}:{upper}{step and ':'}{step}]")
    elif not isinstance(part, ast.Tuple):
        summaries = ("sum({0})", "max({0})", "min({0})", "len({0})") if integer(part) is not None else ()
        for form in ("{1}", "{0}[{1}:]", "{0}[:{1}]", *summaries):
            yield from code.replace(FAR_FETCHED, node, form.format(whole, code.text(part)))


def _displays(code: Code) -> list[ast.List | ast.Tuple | ast.Set]:
    return code.nodes(ast.List, ast.Tuple, ast.Set)


def _listings(code: Code) -> Iterator[tuple[ast.expr, list[ast.AST]]]:
    """Yield each call and each list, set or tuple that is written out, with the items that commas separate in it."""
    for call in code.nodes(ast.Call):
        items: list[ast.AST] = [*call.args, *call.keywords]
        if not any(isinstance(item, (ast.GeneratorExp, ast.Starred)) for item in items):
            yield call, items
    for display in _displays(code):
        if len(display.elts) <= _MOST_ITEMS:
            yield display, list(display.elts)


def orders(code: Code) -> Iterator[Edit]:
    for holder, items in _listings(code):
        if called(holder) not in _ORDERLESS and not isinstance(holder, ast.Set):
            positional = [item for item in items if isinstance(item, ast.expr)]
            for (at, first), (to, second) in combinations(enumerate(positional), 2):
                kind = USUAL if len(positional) <= 3 else RARE if to == at + 1 else FAR_FETCHED
                yield from code.retype(kind, holder, code.exchanged(holder, first, second))
    for node in code.nodes(ast.Subscript):
        if isinstance(inner := node.value, ast.Subscript):
            yield from code.retype(RARE, node, code.exchanged(node, inner.slice, node.slice))


def _operands(code: Code) -> Iterator[ast.expr]:
    """Yield the expressions that code can be put round. A statement that changed a copy of a list would do nothing."""
    changed = {receiver(statement.value) for statement in code.nodes(ast.Expr)}
    changed |= {node.value for node in code.nodes(ast.Subscript) if not isinstance(node.ctx, ast.Load)}
    for node in code.sites:
        is_fixed = isinstance(node, (ast.Constant, ast.Tuple)) or integer(node) is not None
        if not is_fixed and (node not in changed or code.types(node) & MAPPINGS):
            yield node


def missing_parts(code: Code) -> Iterator[Edit]:
    for node in _operands(code):
        held, text, operand = code.types(node), code.text(node), code.operand(node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
            yield from code.replace(USUAL, node, f"abs({text})")
        for group, usual, unusual in _FORMS:
            if held & group or not held:
                for form in (*usual, *unusual):
                    kind = (RARE if form in usual else FAR_FETCHED).times(1 if held else 0.3)
                    yield from code.replace(kind, node, operand.join(p.replace("{}", text) for p in form.split("{.}")))
        is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Sub))
        # A sum that ends in a number gets another number instead.
        if code.may_be(node, NUMBERS) and not (is_sum and integer(vars(node)["right"]) is not None):
            for sign in "+-":
                yield from code.replace(_off_by_one(code, node), node, f"{text if is_sum else operand} {sign} 1")
        parent = code.module.parent(node)
        if isinstance(parent, ast.BinOp) and code.types(parent) & TEXTS and not held & TEXTS:
            yield from code.replace(USUAL, node, f"str({text})")
        if called(parent) == "join":
            yield from code.replace(RARE, node, f"map(str, {text})")
        if isinstance(parent, (ast.Return, ast.Assign, ast.Call)):
            for form in (f"[{text}]", f"str({text})", *(f"{name}({text})" for name in code.functions(arity=1))):
                yield from code.replace(FAR_FETCHED, node, form)


def missing_operands(code: Code) -> Iterator[Edit]:
    for node in _operands(code):
        for value in values_at(code, node)[:_MOST_OPERANDS]:
            for form in _with_value(code, node, value):
                yield from code.replace(FAR_FETCHED.times(value.weight), node, form)
    for statement in code.nodes(ast.Assign):
        if code.module.loops(statement) and code.changes_old_value(statement) and code.may_be(statement.value, NUMBERS):
            for name in ("max", "min"):  # it should keep the best value so far
                best = f"{name}({code.text(statement.targets[0])}, {code.text(statement.value)})"
                yield from code.replace(RARE, statement.value, best)


def _off_by_one(code: Code, node: ast.expr) -> Kind:
    """A slip of one is most common in a bound, and next in a position or a count."""
    parent = code.module.parent(node)
    if isinstance(parent, ast.Slice) or called(parent) in ("range", "xrange", "combinations", "insert", "pop"):
        return OFF_BY_ONE
    if not code.types(node) & INTEGERS:
        return FAR_FETCHED
    # The place that a value is stored at is less often off than those that it is computed from.
    is_stored_at = any(isinstance(getattr(outer, "ctx", None), ast.Store) for outer in code.module.ancestors(node))
    if isinstance(parent, (ast.Subscript, ast.Tuple, ast.Return, ast.Call)) and not is_stored_at:
        return OFF_BY_ONE.times(0.7)
    is_count = is_stored_at or called(node) == "len" or isinstance(parent, (ast.Assign, ast.Compare))
    return OFF_BY_ONE.times(0.55) if is_count else FAR_FETCHED


def _with_value(code: Code, node: ast.expr, value: Value) -> list[str]:
    """Return the ways in which an expression may have been meant to take another value in."""
    held, text, operand, other = code.types(node), code.text(node), code.operand(node), value.text
    parent = code.module.parent(node)
    if other == text:
        return []
    if held & NUMBERS and value.held & NUMBERS:
        forms = [f"{operand} {sign} {other}" for sign in ("+", "-", "*", "/", "%")]
        is_result = isinstance(parent, (ast.Assign, ast.Return))
        return [*forms, f"max({other}, {text})", f"min({other}, {text})"] if is_result else forms
    if held & (SEQUENCES | TEXTS) and value.held & INTEGERS:
        return [f"{operand}[{other}]", f"{operand}[:{other}]", f"{operand}[{other}:]"]
    if held & MAPPINGS:
        return [f"{operand}[{other}]"]
    if held & SETS and value.held & SETS:
        return [f"{operand} {sign} {other}" for sign in "-|&"]
    if held & value.held & (TEXTS | {"list", "tuple"}):
        return [f"{operand} + {other}", f"{other} + {operand}"]
    if isinstance(node, ast.Name) and held & INTEGERS and value.held & (SEQUENCES | MAPPINGS | TEXTS):
        return [f"{other}[{text}]"]
    return []


def missing_items(code: Code) -> Iterator[Edit]:
    """A list of constants lacks one that the program has elsewhere, or a list of variables lacks a variable."""
    for display in _displays(code):
        if not display.elts or len(display.elts) > _MOST_ITEMS or display not in code.sites:
            continue
        last, present = display.elts[-1], [code.text(item) for item in display.elts]
        if all(integer(item) is not None for item in display.elts):
            others = [str(digit) for digit in range(10)] if len(present) > 2 else []
        elif isinstance(last, ast.Constant):
            own = (
                site for site in code.sites if isinstance(site, ast.Constant) and code.types(site) == code.types(last)
            )
            others = list(dict.fromkeys(map(code.text, own)))[:_MOST_ITEMS]
        else:
            others = [value.text for value in variables_at(code, display)[:_MOST_OPERANDS]]
        for other in (other for other in others if other not in present):
            longer = code.with_parts(display, {last: f"{code.text(last)}, {other}"})
            yield from code.retype(FAR_FETCHED, display, longer)


EDITS = (surplus_parts, surplus_items, orders, missing_parts, missing_operands, missing_items)
