"""General edits of operators: another one, its sides exchanged, or its terms grouped in another way."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from rules.repair.catalogue.code import COMMON, FAR_FETCHED, RARE, USUAL, Code
from rules.repair.catalogue.held import ARRAYS, NUMBERS, SETS, SIZED, TEXTS, TRUTHS
from rules.repair.edits import Edit, Kind
from rules.source.syntax import integer, literal

BOUNDARY = Kind("{old} 비교가 양쪽 값이 같은 경우를 반대로 처리한다.", 0.95, named=True, often_lucky=True)

_COMPARISON = re.compile(r"[<>=!]=|[<>]|\bnot\s+in\b|\bis\s+not\b|\bin\b|\bis\b")
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_COMPARISONS = {  # the opposite comes first
    "<": (">", ">=", "==", "!="),
    "<=": (">=", ">", "==", "!="),
    ">": ("<", "<=", "==", "!="),
    ">=": ("<=", "<", "==", "!="),
    "==": ("!=", "<=", ">=", "<", ">", "in"),
    "!=": ("==", "<", ">", "<=", ">=", "not in"),
    "in": ("not in", "=="),
    "not in": ("in", "!="),
    "is": ("is not", "=="),
    "is not": ("is", "!="),
}
_ARITHMETIC, _BITWISE = ("+", "-", "*", "/", "//", "%", "**"), ("&", "|", "^", "<<", ">>")
_CONFUSED = ("+ -", "+ *", "* /", "/ //", "// %", "^ **", "& |", "& ^", "| ^", "<< >>", "* @")


def sign_of(node: ast.BinOp | ast.AugAssign) -> str:
    return ast.unparse(ast.BinOp(ast.Name(""), node.op, ast.Name(""))).strip()


def comparisons(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.Compare):
        for left, right in pairwise((node.left, *node.comparators)):
            if not (found := _COMPARISON.search(code.between(left, right))):
                continue
            sign = " ".join(found[0].split())
            choices = [(USUAL if rank else COMMON, other) for rank, other in enumerate(_COMPARISONS.get(sign, ()))]
            choices += [(BOUNDARY, _BOUNDARIES[sign])] if sign in _BOUNDARIES else []
            for kind, other in choices:
                if "in" not in other or "in" in sign or code.types(right) & (SIZED | TEXTS):
                    text = code.with_sign(node, [(left, right)], found[0], other)
                    yield from code.retype(kind, node, text, f"{sign} {other} {code.text(right)}")
        if len(node.ops) == 1 and isinstance(node.ops[0], (ast.In, ast.NotIn)):
            yield from code.retype(RARE, node, code.exchanged(node, node.left, node.comparators[0]))


def arithmetic(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.BinOp):
        sign = sign_of(node)
        for kind, other in _other_signs(code, sign, node.left, node.right):
            yield from code.retype(kind, node, code.with_sign(node, [(node.left, node.right)], sign, other))
        is_joining = sign == "+" and not (code.types(node) and code.types(node) <= NUMBERS)
        if is_joining or sign in ("-", "/", "//", "%", "**", "@"):
            yield from code.replace(USUAL, node, f"{code.operand(node.right)} {sign} {code.operand(node.left)}")
        yield from _regrouped(code, node)
    for statement in code.nodes(ast.AugAssign):
        sign, sides = sign_of(statement), [(statement.target, statement.value)]
        for kind, other in (*_other_signs(code, sign, *sides[0]), (USUAL, "")):
            yield from code.retype(kind, statement, code.with_sign(statement, sides, f"{sign}=", f"{other}="))
        if sign == "+" and code.types(statement.target) & (TEXTS | {"list"}):
            target = code.text(statement.target)
            yield from code.retype(RARE, statement, f"{target} = {code.operand(statement.value)} + {target}")
    for assignment in code.nodes(ast.Assign):
        variable = assignment.targets[0]
        if not isinstance(variable, ast.Tuple) and code.module.loops(assignment):
            for kind, sign in ((USUAL, "+"), (FAR_FETCHED, "-"), (FAR_FETCHED, "*"), (FAR_FETCHED, "|")):
                if code.may_be(variable, SETS if sign == "|" else NUMBERS | TEXTS | {"list"}):
                    text = code.with_sign(assignment, [(variable, assignment.value)], "=", f"{sign}=")
                    yield from code.retype(kind, assignment, text)


def _other_signs(code: Code, sign: str, left: ast.expr, right: ast.expr) -> Iterator[tuple[Kind, str]]:
    """An operator that would only make a term do nothing is left out, since another edit drops that term."""
    held = code.types(left) | code.types(right)
    if held & SETS:
        yield from ((_how_usual(sign, other), other) for other in ("&", "|", "-", "^") if other != sign)
    elif not (held & (TEXTS | {"list", "tuple"}) and not held & (NUMBERS | ARRAYS)):
        others = list(_ARITHMETIC)
        if sign in _BITWISE:
            others += _BITWISE
        if held & ARRAYS:
            others.append("@")
        for other in others:
            is_idle = (literal(right) == 1 and other in ("*", "/", "//", "**")) or (literal(left), other) == (1, "*")
            if other != sign and not is_idle:
                yield _how_usual(sign, other), other


def _how_usual(sign: str, other: str) -> Kind:
    return USUAL if f"{sign} {other}" in _CONFUSED or f"{other} {sign}" in _CONFUSED else RARE


def _regrouped(code: Code, node: ast.BinOp) -> Iterator[Edit]:
    """Put in or take out parentheses, or drop the middle one of three terms."""
    for inner in (node.left, node.right):
        if not isinstance(inner, ast.BinOp):
            continue
        is_left = inner is node.left
        terms = (inner.left, inner.right, node.right) if is_left else (node.left, inner.left, inner.right)
        first, second = map(sign_of, (inner, node) if is_left else (node, inner))
        a, b, c = map(code.operand, terms)
        if {first, second} not in ({"+"}, {"*"}):
            grouped = f"{a} {first} ({b} {second} {c})" if is_left else f"({a} {first} {b}) {second} {c}"
            yield from code.replace(RARE, node, grouped)
        yield from code.replace(RARE, node, f"{a} {first if is_left else second} {c}")


def logic(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.BoolOp):
        word, other = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
        gaps = list(pairwise(node.values))
        for changed in (gaps, *([gap] for gap in gaps)):
            yield from code.retype(COMMON, node, code.with_sign(node, changed, word, other))
        yield from code.retype(FAR_FETCHED, node, code.exchanged(node, *node.values[:2]))
    for negation in code.nodes(ast.UnaryOp):
        yield from code.replace(COMMON if integer(negation) is None else RARE, negation, code.text(negation.operand))
    parts = [value for node in code.nodes(ast.BoolOp) for value in node.values]
    for test in dict.fromkeys((*code.tests, *parts, *(site for site in code.sites if code.types(site) & TRUTHS))):
        if not isinstance(test, (ast.Compare, ast.UnaryOp, ast.Constant)):
            yield from code.replace(USUAL, test, f"not {code.operand(test)}")


EDITS = (comparisons, arithmetic, logic)
