"""Idioms for dictionaries of collections, such as graphs, for flags that a loop sets, and for arguments that change."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rules.repair.catalogue.code import Code, joined
from rules.repair.catalogue.held import MAPPINGS, SIZED
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, receiver, word_set

EMPTY_FOR_ALL = Kind("{old} 값이 비어 있으면 전체를 대신 써야 하는데, 빈 채로 쓴다.", 0.4, named=True, often_lucky=True)
BACKWARDS = Kind("{old} 식은 나가는 연결인데, 여기서는 들어오는 연결을 따라야 한다.", 0.4, named=True, often_lucky=True)
ANY_FOR_ALL = Kind("모든 항목이 만족해야 하는 조건인데, 하나만 만족해도 된 것으로 친다.", 0.6, named=True)
CHANGED_ARGUMENT = Kind("인자로 받은 값을 복사하지 않고 바꾸어서, 호출한 쪽의 값도 바뀐다.", 0.5, named=True)

_CHANGERS = word_set("add append extend insert remove pop clear update discard sort reverse setdefault fill")


def links(code: Code) -> Iterator[Edit]:
    lookups: dict[tuple[object, str], list[ast.Subscript]] = defaultdict(list)
    for node in code.nodes(ast.Subscript):
        if isinstance(node.ctx, ast.Load) and code.types(node.value) & MAPPINGS and code.may_be(node, SIZED):
            lookups[code.module.function_of(node), code.text(node)].append(node)
    for (_, text), nodes in lookups.items():
        mapping = code.text(nodes[0].value)
        uses = [node for node in nodes if not isinstance(code.module.parent(node), ast.Attribute | ast.BinOp)]
        if edits := [edit for node in uses for edit in code.replace(EMPTY_FOR_ALL, node, f"{text} or {mapping}")]:
            yield joined(edits)
        for node in nodes:
            if getattr(code.module.parent(node), "iter", None) is node:
                # A further edit cannot reach into this one's text, so it is offered with `EMPTY_FOR_ALL` too.
                for theirs in (f"{mapping}[other]", f"({mapping}[other] or {mapping})"):
                    incoming = f"[other for other in {mapping} if {code.text(node.slice)} in {theirs}]"
                    yield from code.replace(BACKWARDS, node, incoming)


def flags(code: Code) -> Iterator[Edit]:
    for loop in code.nodes(ast.For):
        test = loop.body[0]
        if len(loop.body) > 1 or not isinstance(test, ast.If) or test.orelse:
            continue
        setting, *rest = test.body
        value = getattr(getattr(setting, "value", None), "value", None)
        if isinstance(setting, ast.Assign) and isinstance(value, bool) and all(isinstance(s, ast.Break) for s in rest):
            every = f"all({code.text(test.test)} for {code.text(loop.target)} in {code.text(loop.iter)})"
            new = f"{code.text(setting.targets[0])} = {'' if value else 'not '}{every}"
            yield from code.restate(ANY_FOR_ALL, [loop], new, test.lineno)


def arguments(code: Code) -> Iterator[Edit]:
    """The copy is made as the function starts, and the line is the first that changes the argument."""
    changed = [receiver(call) for call in code.nodes(ast.Call) if called(call) in _CHANGERS or _is_in_place(call)]
    changed += [node.value for node in code.nodes(ast.Subscript) if not isinstance(node.ctx, ast.Load)]
    for node in sorted(filter(None, changed), key=lambda node: node.lineno):
        is_nested = isinstance(node, ast.Subscript)
        name, function = node.value if isinstance(node, ast.Subscript) else node, code.module.function_of(node)
        if not (function and isinstance(name, ast.Name) and any(arg.arg == name.id for arg in function.args.args)):
            continue
        copy = f"{name.id}.copy()"
        if is_nested and code.types(name) & MAPPINGS:
            copy = f"{{key: value.copy() for key, value in {name.id}.items()}}"
        elif is_nested and "list" in code.types(name):
            copy = f"[item.copy() for item in {name.id}]"
        first = function.body[bool(ast.get_docstring(function)) and len(function.body) > 1]
        for edit in code.insert(CHANGED_ARGUMENT, first, f"{name.id} = {copy}"):
            yield replace(edit, lines=(node.lineno,))


def _is_in_place(call: ast.Call) -> bool:
    return any(keyword.arg == "inplace" for keyword in call.keywords)


IDIOMS = (links, flags, arguments)
