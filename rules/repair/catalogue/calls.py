"""Idioms for calls that do not do what they seem to: on files, orders and results."""

import ast
from collections.abc import Iterator

from rules.repair.catalogue.code import Code, joined
from rules.repair.catalogue.held import MAPPINGS, SETS, TEXTS
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, receiver

HEADER = Kind("머리글이 없는 파일인데 첫 줄을 열 이름으로 읽어서 첫 행이 사라진다.", 1, named=True)
GUESSED_TYPES = Kind("파일을 읽을 때 문자열 값을 숫자나 결측값으로 바꿔 버린다.", 0.6, named=True)
ROW_NUMBERS = Kind("결과 파일에 행 번호 열까지 쓴다.", 0.8, named=True)
LINE_END = Kind("줄 끝의 줄바꿈 문자가 마지막 값에 붙은 채로 남는다.", 0.6, named=True)
LAST_CHARACTER = Kind("{old} 식은 줄바꿈이 없는 마지막 줄에서 값의 끝 글자를 지운다.", 0.6, named=True)
EXHAUSTED = Kind("{old} 호출을 되풀이하는데, 파일은 처음 한 번에 다 읽혀서 그다음부터는 비어 있다.", 1, named=True)
DIRECTION = Kind("정렬 방향이 반대다.", 0.7, named=True)
SORT_KEY = Kind("{old} 호출이 엉뚱한 기준으로 정렬한다.", 0.4, named=True, often_lucky=True)
UNSORTED = Kind("크기순으로 정렬하지 않은 채 앞에서부터 고른다.", 0.5, named=True)
SET_ORDER = Kind("{old} 식의 순서가 정해져 있지 않은데, 정렬되어 있다고 가정한다.", 0.6, named=True)
NOT_SORTED = Kind("{old} 값을 정렬하지 않았는데, 정렬되어 있다고 가정한다.", 0.6, named=True)
CHARACTERS = Kind("{old} 식에 문자열 하나가 들어오면 한 항목이 아니라 글자들의 모음이 된다.", 0.9, named=True)
DISCARDED = Kind("{old} 호출은 새 값을 돌려줄 뿐인데 그 값을 버린다.", 0.9, named=True)
RETURNS_NONE = Kind("{new} 호출은 제자리에서 바꾸고 `None`을 돌려주는데, 그것을 결과로 쓴다.", 1, named=True)
NOT_CALLED = Kind("{old} 뒤에 괄호가 없어서 호출되지 않는다.", 0.9, named=True)
BRACKETS = Kind("{old} 메서드 호출에 소괄호가 아니라 대괄호를 쓴다.", 1, named=True, for_crash=True)
NEVER_READ = Kind("{new} 변수에 넣어야 할 값을 아무도 읽지 않는 {old} 변수에 넣는다.", 0.7, named=True)
PRINTED = Kind("결과를 돌려주지 않고 출력만 한다.", 0.8, named=True)
NOT_A_LIST = Kind("{old} 값은 리스트가 아니어서 리스트처럼 쓸 수 없다.", 0.5, named=True)

_IN_PLACE = ("sort", "reverse", "append", "extend", "insert", "remove", "add", "update")
_PURE_METHODS = ("union", "difference", "intersection", "strip", "rstrip", "replace", "drop", "dropna", "sort_values")
_LAZY = ("map", "filter", "zip", "keys", "values", "items", "reversed", "combinations")


def files(code: Code) -> Iterator[Edit]:
    for call in code.calls("read_csv", "read_table"):
        yield from code.add_argument(HEADER, call, "header=None")
        yield from code.add_argument(GUESSED_TYPES, call, "dtype=str")
        yield from code.add_argument(GUESSED_TYPES, call, "keep_default_na=False")
    for call in code.calls("to_csv"):
        yield from code.add_argument(ROW_NUMBERS, call, "index=False")
    for call in code.calls("split"):
        if (line := receiver(call)) and call.args and "strip" not in code.text(line):
            yield from code.replace(LINE_END, line, f"{code.operand(line)}.strip()", "strip")
    for node in code.nodes(ast.Subscript):
        if code.text(node.slice) == ":-1" and code.may_be(node.value, TEXTS):
            yield from code.replace(LAST_CHARACTER, node, f"{code.text(node.value)}.rstrip()", "rstrip")
    for call in code.calls("readlines", "read"):
        if (loops := code.module.loops(call)) and isinstance(receiver(call), ast.Name):
            read_once = code.insert(EXHAUSTED, code.module.statement(loops[-1]), f"content = {code.text(call)}")
            yield joined([*code.replace(EXHAUSTED, call, "content"), *read_once])


def orders(code: Code) -> Iterator[Edit]:
    for call in code.calls("sorted", "sort", "sort_values"):
        flag, usual = ("ascending", "True") if called(call) == "sort_values" else ("reverse", "False")
        given = {keyword.arg: code.text(keyword.value) for keyword in call.keywords}
        yield from code.add_argument(DIRECTION, call, f"{flag}={given.get(flag, usual) != 'True'}")
        if flag == "reverse" and "key" not in given:
            for key in ("len", "int", "lambda item: item[1]"):
                yield from code.add_argument(SORT_KEY, call, f"key={key}")
    for block in code.blocks:
        for statement in block:
            for name in _taken_from_front(code, statement):
                yield from code.insert(UNSORTED, statement, f"{name}.sort(key=len, reverse=True)")
    for call in code.calls("list", "tuple"):
        if len(call.args) == 1 and code.may_be(call.args[0], SETS | MAPPINGS | {"list", "tuple"}):
            ordered = f"sorted({code.text(call.args[0])})"
            kind = NOT_SORTED if code.types(call.args[0]) & {"list", "tuple"} else SET_ORDER
            yield from code.replace(kind, call, ordered if called(call) == "list" else f"tuple({ordered})", "all")
    for call in code.calls("combinations"):
        if call.args:
            yield from code.replace(SET_ORDER, call.args[0], f"sorted({code.text(call.args[0])})", "all")


def characters(code: Code) -> Iterator[Edit]:
    for call in code.calls("set", "frozenset", "tuple", "list", "sorted"):
        if len(call.args) == 1 and code.types(call.args[0]) & TEXTS:
            name, is_always_text = code.text(call.args[0]), code.types(call.args[0]) <= TEXTS
            whole = f"[{name}]" if is_always_text else f"[{name}] if isinstance({name}, str) else {name}"
            yield from code.replace(CHARACTERS, call, f"{called(call)}({whole})", f"line {call.lineno}")


def results(code: Code) -> Iterator[Edit]:
    for statement in code.nodes(ast.Expr):
        value, text = statement.value, code.text(statement)
        arguments = value.args if isinstance(value, ast.Call) else []
        if called(value) in _PURE_METHODS and (target := receiver(value)):
            yield from code.replace(DISCARDED, statement, f"{code.text(target)} = {text}")
        elif called(value) in ("sorted", "list", "set", "tuple", "int", "float", "round") and arguments:
            yield from code.replace(DISCARDED, statement, f"{code.text(arguments[0])} = {text}")
        elif called(value) == "print" and len(arguments) == 1 and code.module.function_of(statement):
            yield from code.replace(PRINTED, statement, f"return {code.text(arguments[0])}", "return")
    for holder in code.results:
        if holder.value and called(holder.value) in _IN_PLACE and (changed := receiver(holder.value)):
            call, name = code.text(holder.value), code.text(changed)
            then = code.text(holder).replace(call, name)
            rest = [] if then == f"{name} = {name}" else list(code.append(RETURNS_NONE, holder, then))
            yield joined([*code.replace(RETURNS_NONE, holder, call), *rest])
    for lazy in code.calls(*_LAZY):
        if isinstance(code.module.parent(lazy), (ast.Assign, ast.Return, ast.Subscript)):
            yield from code.replace(NOT_A_LIST, lazy, f"list({code.text(lazy)})", "list")


def parentheses(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.Attribute):
        is_method = node.attr in (*_IN_PLACE, *_LAZY, "close", "copy", "pop", "strip", "split", "isdigit")
        if is_method and node.attr != "values" and getattr(code.module.parent(node), "func", None) is not node:
            yield from code.replace(NOT_CALLED, node, f"{code.text(node)}()")
    for item in code.nodes(ast.Subscript):
        if isinstance(item.value, ast.Attribute) and item.value.attr in ("pop", "append", "remove", "index", "count"):
            yield from code.replace(BRACKETS, item, f"{code.text(item.value)}({code.text(item.slice)})")


def targets(code: Code) -> Iterator[Edit]:
    for statement in code.nodes(ast.Assign):
        target = statement.targets[0]
        variable = code.module.variable(target)
        if variable and not variable.reads and not isinstance(code.module.parent(statement), ast.Module):
            for name in code.names(statement)[:4]:
                yield from code.replace(NEVER_READ, target, name)


def _taken_from_front(code: Code, statement: ast.stmt) -> list[str]:
    """Return the lists of which a statement takes the first so many items, by a slice or in a loop."""
    if not isinstance(statement, (ast.For, ast.Assign, ast.Return, ast.Expr)):
        return []
    head = statement.iter if isinstance(statement, ast.For) else statement
    names: list[ast.expr] = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
            if node.slice.upper and not node.slice.lower and code.module.contains(head, node):
                names.append(node.value)
        elif isinstance(node, ast.Subscript) and isinstance(statement, ast.For) and called(head) == "range":
            names.append(node.value)
    if isinstance(statement, ast.For) and any(called(node) in ("open", "savetxt") for node in ast.walk(statement)):
        names += [node for node in ast.walk(head) if isinstance(node, ast.Name)]
    lists = (name for name in names if isinstance(name, ast.Attribute) or "list" in code.types(name))
    return list(dict.fromkeys(map(code.text, lists)))[:2]


EDITS = (files, orders, characters, results, parentheses, targets)
