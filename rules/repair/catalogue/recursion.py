"""Idioms for a recursion that divides rows: where it must stop, and what it answers for rows that disagree."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import cast

from rules.memo import remembered
from rules.repair.catalogue.code import Code
from rules.repair.catalogue.held import FLOATS, INTEGERS, MAPPINGS, SIZED, TEXTS
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, integer, receiver

_NO_STOP = "더 나눌 수 없는데도 값이 섞여 있는 경우에 멈추고 가장 많은 값을 답하는 조건이 없다."
UNDIVIDABLE = Kind(_NO_STOP, 1, named=True)
NO_BASE_CASE = Kind(_NO_STOP, 0.75, named=True)
NARROW_BASE_CASE = Kind("재귀를 멈추는 조건 {old}에 더 나눌 수 없는 경우가 빠져 있다.", 0.8, named=True)
NOT_THE_MAJORITY = Kind("{old} 식은 가장 많은 값이 아니라 맨 앞에 있는 값을 고른다.", 0.7, named=True)
LARGEST_KEY = Kind("{old} 식은 개수가 가장 많은 키를 고르지 못한다.", 0.9, named=True)

_DISTINCT = ("unique", "set", "frozenset", "list", "sorted", "tuple", "iter", "tolist")
_MOST_LEAVES, _LONGEST_LEAF = 4, 5


def base_cases(code: Code) -> Iterator[Edit]:
    for function in _recursive(code):
        tests = [node for node in ast.walk(function) if isinstance(node, ast.If) and _is_base_case(node)]
        leaves = _leaves(code, function, tests)
        for test in (test for test in tests if _stops_recursion(code, function, test)):
            old = code.text(test.test)
            for condition in (*_same_rows(code, function), *_dead_ends(code, test, code.names(test))):
                is_wider = condition.endswith("<= 1") and old == condition.replace("<= 1", "== 0")
                yield from code.replace(NARROW_BASE_CASE, test.test, condition if is_wider else f"{old} or {condition}")
        # The new case goes after the old ones, where the values that they compute are at hand.
        last = max((index for index, step in enumerate(function.body[:-1]) if step in tests[:2]), default=-1)
        later = function.body[last + 1 :]
        start = tests[0] if tests and last < 0 and tests[0] in later else later[0]
        stop = function.body[last] if last >= 0 else start  # what is at fault is the test that lets this case through
        for leaf in leaves:
            conditions = [(UNDIVIDABLE, condition) for condition in _same_rows(code, function)]
            conditions += [(NO_BASE_CASE, condition) for condition in _dead_ends(code, start, code.names(start))]
            for kind, condition in conditions:
                for edit in code.insert(kind, start, code.under(f"if {condition}", leaf)):
                    yield replace(edit, lines=tuple(dict.fromkeys((stop.lineno, start.lineno))))
            for before, after in _steps(later):
                for condition in _dead_ends(code, after, _assigned(before)):
                    yield from code.insert(NO_BASE_CASE, after, code.under(f"if {condition}", leaf))


def majorities(code: Code) -> Iterator[Edit]:
    recursive = _recursive(code)
    for node in code.nodes(ast.Subscript, ast.Call):
        is_answer = code.module.function_of(node) in recursive or isinstance(code.module.parent(node), ast.Return)
        if (is_answer or ".keys()" in code.text(node)) and (majority := _majority_for(code, node)):
            yield from code.replace(NOT_THE_MAJORITY, node, majority)
    for call in code.calls("max"):
        counts = call.args[0] if len(call.args) == 1 and not call.keywords else None
        if called(counts) == "keys":
            counts = receiver(counts)
        if counts and code.types(counts) & MAPPINGS:
            parent, name = code.module.parent(call), code.text(counts)
            whole = parent if parent and called(parent) == "index" else call
            yield from code.replace(LARGEST_KEY, whole, f"max({name}, key={name}.get)")


def _recursive(code: Code) -> list[ast.FunctionDef]:
    """Return the functions that call themselves, directly or through one other function or a constructor."""
    return [function for function in code.nodes(ast.FunctionDef) if _calls_again(code, function, function.body)]


def _calls_again(code: Code, function: ast.FunctionDef, statements: list[ast.stmt]) -> bool:
    """Say whether some of a function's statements call it, or call something that does."""
    own, callees = _name_of(code, function), _callees(code)
    names = {called(node) for statement in statements for node in ast.walk(statement)}
    return any(own in (name, *callees.get(name, ())) for name in names)


@remembered
def _callees(code: Code) -> dict[str, set[str]]:
    return {_name_of(code, each): {called(node) for node in ast.walk(each)} for each in code.nodes(ast.FunctionDef)}


def _name_of(code: Code, function: ast.FunctionDef) -> str:
    return getattr(code.module.parent(function), "name", "") if function.name == "__init__" else function.name


def _stops_recursion(code: Code, function: ast.FunctionDef, test: ast.If) -> bool:
    """Say whether the function calls itself only where a test is false."""
    outermost = test
    while code.is_elif(outermost):
        outermost = cast("ast.If", code.module.parent(outermost))
    otherwise = [*test.orelse, *(code.module.following(outermost) if isinstance(test.body[-1], ast.Return) else ())]
    return _calls_again(code, function, otherwise) and not _calls_again(code, function, test.body)


def _is_base_case(test: ast.If) -> bool:
    return isinstance(test.body[-1], ast.Return) or (bool(test.orelse) and not isinstance(test.body[-1], ast.Continue))


def _steps(statements: list[ast.stmt]) -> Iterator[tuple[ast.stmt, ast.stmt]]:
    """Yield each statement with the next one, in this block and in the `else` blocks that it ends with."""
    yield from pairwise(statements)
    for statement in statements:
        if isinstance(statement, ast.If) and statement.orelse:
            yield from _steps(statement.orelse)


def _assigned(statement: ast.stmt) -> list[str]:
    """Return the variables that a statement gives a value or fills, less its loop variables."""
    names: list[ast.AST | None] = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Assign):
            names += [part for target in node.targets for part in ast.walk(target)]
        elif called(node) == "append":
            names.append(receiver(node))
    return list(dict.fromkeys(name.id for name in names if isinstance(name, ast.Name)))


def _tables(code: Code, function: ast.FunctionDef) -> Iterator[str]:
    """Yield the code for the rows of each of the function's parameters that may be a table."""
    for parameter in function.args.args:
        types = code.types_of(parameter.arg, function.body[0])
        if types & {"list", "ndarray", "DataFrame"}:
            yield f"{parameter.arg}.values" if "DataFrame" in types else parameter.arg


def _same_rows(code: Code, function: ast.FunctionDef) -> Iterator[str]:
    """Yield tests for a table whose rows differ in nothing but the last column, or in nothing at all."""
    for table in _tables(code, function):
        yield f"len({{tuple(row[:-1]) for row in {table}}}) == 1"
        yield f"len({{tuple(row) for row in {table}}}) == 1"


def _dead_ends(code: Code, where: ast.stmt, names: list[str]) -> Iterator[str]:
    """Yield tests by which these variables could show that nothing is left to choose."""
    for name in names[:6]:
        types = code.types_of(name, where)
        if "NoneType" in types:
            yield f"{name} is None"
        if types & SIZED:
            yield f"len({name}) == 0"
            yield f"len({name}) <= 1"
        if types & FLOATS:
            yield f"{name} <= 0"
        elif types & INTEGERS:
            yield f"{name} < 0"
        if types & TEXTS and "NoneType" not in types:
            yield f"not {name}"


def _leaves(code: Code, function: ast.FunctionDef, tests: list[ast.If]) -> list[str]:
    """Return ways to answer with the most frequent value, made from the ways in which the function answers now."""
    leaves, as_they_are = [], []
    for test in tests:
        if isinstance(test.body[-1], ast.Return) and len(test.body) <= _LONGEST_LEAF:
            text = code.block_text(test.body)
            parts = (node for statement in test.body for node in ast.walk(statement))
            changes = ((node, _majority_for(code, node)) for node in parts if isinstance(node, ast.expr))
            changed = next((text.replace(code.text(node), new) for node, new in changes if new), None)
            if changed:
                leaves.append(changed)
            else:
                as_they_are.append(text)
    for table in _tables(code, function):
        as_they_are.append(f"return {_most_frequent(f'[row[-1] for row in {table}]')}")
    return list(dict.fromkeys([*leaves, *as_they_are]))[:_MOST_LEAVES]


def _majority_for(code: Code, node: ast.expr) -> str | None:
    """Return the most frequent value of the column from which an expression takes just any value."""
    node = code.value_of(node)
    if any(called(part) in ("most_common", "value_counts", "mode") for part in ast.walk(node)):
        return None  # it is the most frequent one already
    if isinstance(node, ast.Call) and called(node) in ("pop", "next"):
        holder = receiver(node) if called(node) == "pop" else next(iter(node.args), None)
        return _most_frequent_of(code, holder) if holder else None
    if not isinstance(node, ast.Subscript):
        return None
    if isinstance(node.slice, ast.Tuple) and len(node.slice.elts) == 2 and integer(node.slice.elts[0]) == 0:
        return _most_frequent(f"{code.text(node.value)}[:, {code.text(node.slice.elts[1])}]")
    inner = node.value
    if isinstance(inner, ast.Subscript) and integer(inner.slice) in (0, 1) and integer(node.slice) != 0:
        table, column = code.text(inner.value), code.text(node.slice)
        if table.endswith(".iloc"):
            return _most_frequent(f"[row[{column}] for _, row in {table.removesuffix('.iloc')}.iterrows()]")
        rows = table if integer(inner.slice) == 0 else f"{table}[1:]"
        return _most_frequent(f"[row[{column}] for row in {rows}]")
    return _most_frequent_of(code, inner) if integer(node.slice) == 0 else None


def _most_frequent_of(code: Code, holder: ast.expr) -> str:
    """Look through `unique`, `set` and the like, to the values with all their repeats."""
    for _ in range(6):
        if code.types(holder) & MAPPINGS:
            return f"max({code.text(holder)}, key={code.text(holder)}.get)"
        source = _unpacked_from(code, holder) or code.value_of(holder)
        if called(source) == "keys" and (counts := receiver(source)):
            return f"max({code.text(counts)}, key={code.text(counts)}.get)"
        if isinstance(source, ast.Attribute) and source.attr in ("iloc", "values", "iat"):
            holder = source.value
        elif isinstance(source, ast.Call) and called(source) in _DISTINCT:
            holder = source.args[0] if source.args else receiver(source) or holder
        else:
            break
    text = code.text(holder)
    return _most_frequent(f"[{text[1:-1]}]" if isinstance(holder, ast.GeneratorExp) else text)


def _unpacked_from(code: Code, node: ast.expr) -> ast.expr | None:
    """Return the call in `values, counts = unique(...)`, given `values`."""
    variable = code.module.variable(node)
    if variable and len(variable.bindings) == 1 and variable.bindings[0].kind == "unpack":
        return getattr(code.module.statement(variable.bindings[0].node), "value", None)
    return None


def _most_frequent(values: str) -> str:
    as_list = values if values.startswith("[") else f"list({values})"
    return f"max({as_list}, key={as_list}.count)"


EDITS = (base_cases, majorities)
