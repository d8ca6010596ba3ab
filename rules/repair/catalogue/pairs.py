"""One slip that shows in two places at once, so that an edit of either alone would not help."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise

from rules.repair.catalogue.code import COMMON, RARE, Code, joined
from rules.repair.catalogue.held import NUMBERS, are_alike
from rules.repair.catalogue.values import variables_at
from rules.repair.edits import Edit, Kind

EXCHANGED = Kind("{old} 자리와 {new} 자리가 서로 바뀌어 있다.", RARE.prior)
INVERTED = Kind("이 함수는 참과 거짓을 서로 바꾸어 돌려준다.", COMMON.prior)
RENAMED = Kind("이 문장에서 {old} 변수를 쓴 곳마다 {new} 변수를 써야 한다.", RARE.prior)

_MOST_RETURNS, _MOST_VARIABLES = 6, 5


def exchanged_results(code: Code) -> Iterator[Edit]:
    by_function = defaultdict(list)
    for statement in code.nodes(ast.Return):
        if statement.value:
            by_function[code.module.function_of(statement)].append(statement.value)
    for values in by_function.values():
        truths = [value for value in values if code.text(value) in ("True", "False")]
        if len(truths) > 1:
            yield joined([e for each in truths for e in code.retype(INVERTED, each, str(code.text(each) == "False"))])
        for first, second in combinations(values[:_MOST_RETURNS], 2):
            yield from _exchange(code, first, second)
    for block in code.blocks:
        for one, other in pairwise(block):
            if isinstance(one, ast.Assign) and isinstance(other, ast.Assign):
                yield from _exchange(code, one.value, other.value)


def _exchange(code: Code, first: ast.expr, second: ast.expr) -> Iterator[Edit]:
    edits = [*code.retype(EXCHANGED, first, code.text(second)), *code.retype(EXCHANGED, second, code.text(first))]
    if len(edits) == 2:
        yield joined(edits)


def exchanged_variables(code: Code) -> Iterator[Edit]:
    """Within one statement, two variables are mixed up, or one is used throughout in place of another."""
    by_statement: dict[ast.stmt, dict[str, list[ast.Name]]] = defaultdict(lambda: defaultdict(list))
    for node in code.nodes(ast.Name):
        if node in code.sites:
            by_statement[code.module.statement(node)][node.id].append(node)
    for uses in by_statement.values():
        for first, second in combinations(list(uses.values())[:_MOST_VARIABLES], 2):
            if are_alike(code.types(first[0]), code.types(second[0])):
                yield joined(
                    [*_renamed(code, EXCHANGED, first, second[0].id), *_renamed(code, EXCHANGED, second, first[0].id)]
                )
        for nodes in (nodes for nodes in uses.values() if len(nodes) > 1):
            for value in variables_at(code, nodes[0])[:_MOST_VARIABLES]:
                if value.text != nodes[0].id and are_alike(value.held, code.types(nodes[0])):
                    yield joined(_renamed(code, RENAMED, nodes, value.text))


def both_sides(code: Code) -> Iterator[Edit]:
    """Two values are compared as they are, where only some aspect of them should count."""
    for node in code.nodes(ast.Compare):
        sides = node.left, node.comparators[0]
        if not are_alike(*map(code.types, sides)) or any(isinstance(side, ast.Constant) for side in sides):
            continue
        forms = ["abs({})"] if code.types(sides[0]) & NUMBERS else ["set({})", "sorted({})", "len({})"]
        forms += ["{}[0]", "{}[1]"] if code.types(sides[0]) & {"tuple", "list"} else []
        for form in forms:
            aspects = {side: form.format(code.operand(side)) for side in sides}
            yield from code.retype(RARE, node, code.with_parts(node, aspects))


def _renamed(code: Code, kind: Kind, nodes: list[ast.Name], name: str) -> list[Edit]:
    return [code.edit(kind, node, name) for node in nodes]


EDITS = (exchanged_results, exchanged_variables, both_sides)
