"""Idioms for collections: an item taken for a list, the links of a graph, a flag that a loop sets, a lost copy."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rules.repair.catalogue.code import USUAL, Code, joined
from rules.repair.catalogue.held import ARRAYS, MAPPINGS, SETS, SIZED
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, receiver, word_set

ITEM_FOR_LIST = Kind("항목 하나인 {old} 값을 리스트처럼 이어 붙인다.", 0.9, named=True)
LOST_ORDER = Kind("{old} 식은 중복을 없애면서 원래 순서도 잃는다.", 0.6, named=True)
EMPTY_LIST_ONLY = Kind("{old} 비교는 한 가지 타입의 빈 값에만 참이 된다.", 0.6, named=True)
ANY_FOR_ALL = Kind("모든 항목이 만족해야 하는 조건인데, 하나만 만족해도 된 것으로 친다.", 0.6, named=True)
CHANGED_ARGUMENT = Kind("인자로 받은 값을 복사하지 않고 바꾸어서, 호출한 쪽의 값도 바뀐다.", 0.5, named=True)
CHANGED_IN_LOOP = Kind("{old} 값을 순회하는 도중에 바꿔서 항목을 건너뛴다.", 0.9, named=True)
SHARED = Kind("{old} 값을 복사하지 않고 함께 써서, 한쪽을 바꾸면 다른 쪽도 바뀐다.", 0.45, named=True)

_CHANGERS = word_set("add append extend insert remove pop clear update discard sort reverse setdefault fill")


def items(code: Code) -> Iterator[Edit]:
    additions: list[tuple[ast.expr, ast.expr]] = []
    additions += [(node.target, node.value) for node in code.nodes(ast.AugAssign) if isinstance(node.op, ast.Add)]
    additions += [(node.left, node.right) for node in code.nodes(ast.BinOp) if isinstance(node.op, ast.Add)]
    for holder, added in additions:
        if not code.types(holder) & {"list", "tuple"} or isinstance(added, (ast.List, ast.Tuple)):
            continue
        item = added.args[0] if isinstance(added, ast.Call) and len(added.args) == 1 else added
        form = "[{}]" if "list" in code.types(holder) else "({},)"
        yield from code.replace(ITEM_FOR_LIST, added, form.format(code.text(item)))
    for call in code.calls("list", "tuple"):
        if len(call.args) != 1:
            continue
        if isinstance(inner := call.args[0], ast.Call) and called(inner) == "set" and inner.args:
            values = code.operand(inner.args[0])
            yield from code.replace(LOST_ORDER, call, f"sorted(set({values}), key=list({values}).index)")
        elif isinstance(inner, ast.Name) and code.types(inner) - SIZED:
            yield from code.replace(ITEM_FOR_LIST, call, f"[{code.text(inner)}]")


def emptiness(code: Code) -> Iterator[Edit]:
    for node in code.nodes(ast.Compare):
        if code.text(node.comparators[0]) in ("[]", "()", "{}", "None") and code.types(node.left) & SIZED:
            sign = "==" if isinstance(node.ops[0], (ast.Eq, ast.Is)) else "!="
            yield from code.replace(EMPTY_LIST_ONLY, node, f"len({code.text(node.left)}) {sign} 0")


def links(code: Code) -> Iterator[Edit]:
    """A mapping of sets may be a graph. Its types do not say so, so these edits give no reason."""
    lookups: dict[tuple[object, str], list[ast.Subscript]] = defaultdict(list)
    for node in code.nodes(ast.Subscript):
        if isinstance(node.ctx, ast.Load) and code.types(node.value) & MAPPINGS and code.may_be(node, SETS):
            lookups[code.module.function_of(node), code.text(node)].append(node)
    for (_, text), nodes in lookups.items():
        mapping = code.text(nodes[0].value)
        uses = [node for node in nodes if not isinstance(code.module.parent(node), ast.Attribute | ast.BinOp)]
        if edits := [edit for node in uses for edit in code.replace(USUAL, node, f"{text} or {mapping}")]:
            yield joined(edits)
        for node in nodes:
            if getattr(code.module.parent(node), "iter", None) is node:
                # A further edit cannot reach into this one's text, so it is also offered with the one above.
                for theirs in (f"{mapping}[other]", f"({mapping}[other] or {mapping})"):
                    incoming = f"[other for other in {mapping} if {code.text(node.slice)} in {theirs}]"
                    yield from code.replace(USUAL, node, incoming)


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


def copies(code: Code) -> Iterator[Edit]:
    for loop in code.nodes(ast.For):
        removers = (node for node in ast.walk(loop) if called(node) in ("remove", "pop", "discard", "insert"))
        removes = any(removers) or any(isinstance(node, ast.Delete) for node in ast.walk(loop))
        if removes and called(loop.iter) not in ("range", "list"):
            yield from code.replace(CHANGED_IN_LOOP, loop.iter, f"list({code.text(loop.iter)})")
    for node in code.sites:
        parent, function = code.module.parent(node), code.module.function_of(node)
        is_kept = isinstance(parent, ast.Assign) or called(parent) in ("append", function and function.name)
        whole = node.value if isinstance(node, ast.Subscript) else node  # a part of an array is only a view of it
        if not isinstance(whole, (ast.Name, ast.Attribute)):
            continue
        if code.types(whole) & ARRAYS and (is_kept or isinstance(parent, ast.Return)):
            yield from code.replace(SHARED, node, f"{code.text(node)}.copy()")
        elif is_kept and node is whole and code.types(node) in ({"list"}, {"set"}, {"dict"}):
            yield from code.replace(SHARED, node, f"{min(code.types(node))}({code.text(node)})")


def _is_in_place(call: ast.Call) -> bool:
    return any(keyword.arg == "inplace" for keyword in call.keywords)


EDITS = (items, emptiness, links, flags, arguments, copies)
