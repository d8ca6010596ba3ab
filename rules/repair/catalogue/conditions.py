"""General edits of conditions: one too many, or one too few."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations, permutations

from rules.memo import remembered
from rules.repair.catalogue.code import FAR_FETCHED, RARE, USUAL, Code, by_rank
from rules.repair.catalogue.held import INTEGERS, MAPPINGS, NUMBERS, SETS, SIZED, TEXTS, TRUTHS, are_alike
from rules.repair.catalogue.reading import SIMPLE, Spot
from rules.repair.catalogue.values import Value, borrowable, renamings, variables_at
from rules.repair.edits import Edit, Kind

SURPLUS_CONDITION = Kind("{old} 조건에 필요 없는 부분이 있다. {new} 조건만 남아야 한다.", USUAL.prior)
MISSING_CONDITION = Kind("{old} 조건만으로는 모자란다. {new} 조건이어야 한다.", 0.15)
UNGUARDED = Kind("{old} 문장은 조건이 맞을 때만 실행되어야 한다.", 0.15, skips=True)
MISSING_EXIT = Kind("여기에 {new} 조건으로 따로 처리해야 할 경우가 빠져 있다.", FAR_FETCHED.prior, skips=True)

_MOST_VARIABLES, _MOST_CONDITIONS = 5, 40


def surplus_conditions(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.BoolOp):
        word = " and " if isinstance(node.op, ast.And) else " or "
        for dropped in node.values:
            kept = (value for value in node.values if value is not dropped)
            texts = (
                code.operand(each) if isinstance(each, (ast.BoolOp, ast.IfExp)) else code.text(each) for each in kept
            )
            yield from code.replace(SURPLUS_CONDITION, node, word.join(texts))


def surplus_filters(code: Code) -> Iterator[Edit]:
    for node in code.sites:
        for loop in getattr(node, "generators", ()):
            for before, test in zip((loop.iter, *loop.ifs), loop.ifs, strict=False):
                written = re.search(r"\s+if\s+$", code.between(before, test))
                if written:
                    yield from code.retype(RARE, node, code.text(node).replace(written[0] + code.text(test), "", 1))


def missing_conditions(code: Code) -> Iterator[Edit]:
    if not code.allows(MISSING_CONDITION):
        return
    for test in (*code.tests, *(site for site in code.nodes(ast.BoolOp) if site not in code.tests)):
        either = code.operand(test) if isinstance(test, (ast.IfExp, ast.Lambda)) else code.text(test)
        both = code.operand(test) if isinstance(getattr(test, "op", None), ast.Or) else either
        for text, _, weight in (*_like_its_parts(code, test), *conditions_at(code, test)):
            if text not in either:
                for whole in (f"{either} or {text}", f"{text} and {both}"):
                    yield from code.replace(MISSING_CONDITION.times(weight), test, whole)
    for node in code.sites:
        loops = getattr(node, "generators", ())
        if loops and not loops[-1].ifs:
            for text, _, weight in conditions_at(code, getattr(node, "elt", None) or vars(node)["key"]):
                filtered = code.with_parts(node, {loops[-1].iter: f"{code.text(loops[-1].iter)} if {text}"})
                yield from code.retype(MISSING_CONDITION.times(weight), node, filtered)


def missing_guards(code: Code) -> Iterator[Edit]:
    """A statement should run only sometimes, or a loop's turn or a call should sometimes end early."""
    if not code.allows(UNGUARDED):
        return
    for block in code.blocks:
        owner = code.module.parent(block[0])
        for statement in block:
            is_once = isinstance(statement, ast.Assign) and not code.changes_old_value(statement)
            is_last = isinstance(statement, ast.Return) and isinstance(owner, ast.FunctionDef)
            if isinstance(statement, SIMPLE) and not (is_once or is_last or code.is_docstring(statement)):
                kind = UNGUARDED.times(1 if code.module.loops(statement) else 0.5)
                for text, _, weight in conditions_at(code, statement):
                    guarded = code.under(f"if {text}", code.block_text([statement]))
                    yield from code.restate(kind.times(weight), [statement], guarded)
        first = next((statement for statement in block if not code.is_docstring(statement)), block[0])
        exits = ["continue", "break"] if isinstance(owner, (ast.For, ast.While)) else []
        if isinstance(owner, ast.FunctionDef):
            returns = [code.text(node) for node in ast.walk(owner) if isinstance(node, ast.Return)]
            truths = ["return True", "return False"] if {"return True", "return False"} & set(returns) else []
            exits = list(dict.fromkeys([*truths, *returns[:2], "return 0", "return []", "return None"]))
        for rank, way_out in enumerate(exits):
            for text, _, weight in conditions_at(code, first):
                guard = code.under(f"if {text}", way_out)
                yield from code.insert(MISSING_EXIT.times(weight * by_rank(rank)), first, guard)


def conditions_at(code: Code, where: ast.AST) -> list[Value]:
    """Return the tests that could be made at a node: the student's own, and the plainest ones of the variables."""
    return _conditions(code, code.spot(where), tuple(variables_at(code, where)[:_MOST_VARIABLES]))


@remembered
def _conditions(code: Code, spot: Spot, variables: tuple[Value, ...]) -> list[Value]:
    own = borrowable(code, spot, ast.Compare)
    weights = {code.text(node): by_rank(rank) for rank, node in enumerate(own[:_MOST_VARIABLES])}
    for value in variables:
        for rank, form in enumerate(_tests_of(value)):
            weights.setdefault(form.format(value.text), value.weight * by_rank(rank))
    for first, second in combinations(variables, 2):
        if not are_alike(first.held, second.held):
            continue
        signs = ("==", "!=", "<", ">", "<=", ">=") if first.held & NUMBERS else ("==", "!=")
        for rank, sign in enumerate(signs):
            weights.setdefault(f"{first.text} {sign} {second.text}", first.weight * second.weight * by_rank(rank))
    for item, holder in permutations(variables, 2):
        if holder.held & (SETS | MAPPINGS | {"list"}) and not item.held & MAPPINGS:
            for sign in ("not in", "in"):
                weights.setdefault(f"{item.text} {sign} {holder.text}", item.weight * holder.weight)
    best = sorted(weights, key=lambda text: -weights[text])[:_MOST_CONDITIONS]
    return [Value(text, TRUTHS, min(weights[text], 1.5)) for text in best]


def _tests_of(value: Value) -> tuple[str, ...]:
    if value.held & TRUTHS:
        return "{}", "not {}"
    if "NoneType" in value.held:
        return "{} is None", "{} is not None"
    if value.held & (SIZED | TEXTS):
        return "len({}) == 0", "len({}) > 0", "len({}) == 1", "len({}) > 1"
    whole = ("{} == 1", "{} < 2", "{} % 2 == 0", "{} % 2 == 1") if value.held & INTEGERS else ()
    return ("{} > 0", "{} == 0", "{} < 0", "{} != 0", *whole) if value.held & NUMBERS else ()


def _like_its_parts(code: Code, test: ast.expr) -> Iterator[Value]:
    """Yield the comparisons in a test, each with two of its variables exchanged or with another one in one's place."""
    variables = variables_at(code, test)[:_MOST_VARIABLES]
    for part in (node for node in ast.walk(test) if isinstance(node, (ast.Compare, ast.Call)) and node in code.sites):
        if not code.types(part) & TRUTHS:
            continue
        names = [node for node in ast.walk(part) if isinstance(node, ast.Name) and node in code.sites]
        for first, second in combinations(names[:_MOST_VARIABLES], 2):
            yield Value(code.exchanged(part, first, second), TRUTHS, 1)
        for nodes, value in renamings(code, part, variables):
            yield Value(code.with_parts(part, dict.fromkeys(nodes, value.text)), TRUTHS, value.weight * 0.8)


EDITS = (surplus_conditions, surplus_filters, missing_conditions, missing_guards)
