"""Cython source as a Python syntax tree, by way of Cython's own parser. Nothing is compiled, included or evaluated.

`cdef T x` becomes `x: ...`, C functions and extension types become functions and classes, and `cimport` an import.
"""

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any

from Cython.Compiler import Errors, ExprNodes, Nodes
from Cython.Compiler.TreeFragment import StringParseContext, parse_from_strings

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.source.python2 import longest_statement
from rules.source.syntax import Node

# The parser is compiled and checks no recursion depth: a few thousand nested brackets kill the process.
_MAX_TOKENS = 800
_OPERATORS: dict[str, Any] = {
    "+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "//": ast.FloorDiv, "%": ast.Mod, "**": ast.Pow,
    "@": ast.MatMult, "&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor, "<<": ast.LShift, ">>": ast.RShift,
    "==": ast.Eq, "!=": ast.NotEq, "<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "and": ast.And,
    "in": ast.In, "not_in": ast.NotIn, "is": ast.Is, "is_not": ast.IsNot, "or": ast.Or,
}  # fmt: skip


def parse_cython(text: str) -> ast.Module:
    """The tree has true line numbers; its columns are only approximate."""
    if longest_statement(text) > _MAX_TOKENS or re.search(r"(?m)^[ \t]{400,}\S", text):
        raise InputError("문장이 너무 길거나 깊이 중첩되어 분석할 수 없다.")
    text = re.sub(r"(?m)^([ \t]*)(IF|ELIF|ELSE)\b", lambda match: match[1] + match[2].lower(), text)
    text = re.sub(r"(?m)^([ \t]*)DEF\s+", r"\1", text)
    text = re.sub(r"""\binclude[\s\\]+(?=[a-zA-Z]{0,2}["'])""", "", text)
    try:
        tree = _parse(text, 3)
    except Errors.CompileError:
        try:
            tree = _parse(text, 2)
        except Errors.CompileError as error:
            line = f" {error.position[1]}행에서" if error.position else ""
            raise InputError(f"Cython 파서가{line} 멈췄다: {quote(error.message_only)}") from None
    return ast.fix_missing_locations(ast.Module(_block(tree.body), []))


def _parse(text: str, language_level: int) -> Any:
    Errors.init_thread()
    context = StringParseContext("submission")
    context.future_directives.clear()
    context.set_language_level(language_level)
    with Errors.local_errors(ignore=True) as errors:
        tree = parse_from_strings("submission", text + "\n", context=context, allow_struct_enum_decorator=True)
    if errors:
        raise errors[0]
    return tree


def _block(node: Any) -> list[ast.stmt]:
    if node is None:
        return []
    convert = _STATEMENTS.get(_kind(node), _other)
    return [_located(statement, node) for statement in convert(node)]


def _body(node: Any) -> list[ast.stmt]:
    return _block(node.body) or [_located(ast.Pass(), node)]


def _other(node: Any) -> Iterator[ast.stmt]:
    """Blocks such as `with nogil` are flattened, and statements that no rule asks about keep their expressions."""
    for child in _children(node):
        if isinstance(child, ExprNodes.ExprNode):
            yield ast.Expr(ast.Tuple([_expression(child)], ast.Load()))
        elif isinstance(child, (Nodes.StatNode, Nodes.StatListNode)):
            yield from _block(child)


def _assignment(node: Any) -> Iterator[ast.stmt]:
    if _kind(node.rhs) == "Import":
        name = str(node.rhs.module_name.value)
        alias = None if node.lhs.name == name.partition(".")[0] else str(node.lhs.name)
        yield ast.Import([_located(ast.alias(name, alias), node)])
    else:
        targets = getattr(node, "lhs_list", None) or [node.lhs]
        yield ast.Assign([_stored(target) for target in targets], _expression(node.rhs))


def _from_import(node: Any) -> Iterator[ast.stmt]:
    if _kind(node) == "FromCImportStat":
        names = [(name, alias) for _, name, alias in node.imported_names]
        origin, level = node.module_name, node.relative_level
    else:
        names = [(name, target.name if target and target.name != name else None) for name, target in node.items]
        origin, level = node.module.module_name.value, node.module.level
    aliases = [_located(ast.alias(str(name), alias and str(alias)), node) for name, alias in names]
    yield ast.ImportFrom(str(origin) or None, aliases, max(level or 0, 0))


def _declaration(node: Any) -> Iterator[ast.stmt]:
    for declarator in node.declarators:
        parts = _parts(declarator)
        default = next((part.default for part in parts if getattr(part, "default", None)), None)
        target = _located(ast.Name(str(parts[-1].name), ast.Store()), parts[-1])
        yield _located(ast.AnnAssign(target, ast.Constant(...), default and _expression(default), 1), parts[-1])


def _parts(declarator: Any) -> list[Any]:
    """A C declarator from the outside in: pointers, arrays and argument lists, and last the name."""
    return [declarator, *_parts(declarator.base)] if hasattr(declarator, "base") else [declarator]


def _function(node: Any) -> Iterator[ast.stmt]:
    parts = _parts(node.declarator) if _kind(node) == "CFuncDef" else [node]
    arguments = _signature(next(part for part in parts if hasattr(part, "args")))
    decorators = [_expression(decorator.decorator) for decorator in node.decorators or ()]
    yield ast.FunctionDef(str(parts[-1].name), arguments, _body(node), decorators)


def _class(node: Any) -> Iterator[ast.stmt]:
    bases = [_expression(base) for base in getattr(node.bases, "args", ())]
    yield ast.ClassDef(str(getattr(node, "class_name", None) or node.name), bases, [], _body(node), [])


def _if(node: Any) -> Iterator[ast.stmt]:
    chain = _block(node.else_clause)
    for clause in reversed(node.if_clauses):
        chain = [_located(ast.If(_expression(clause.condition), _body(clause), chain), clause)]
    yield from chain


def _for(node: Any) -> Iterator[ast.stmt]:
    if _kind(node) == "ForFromStat":
        bounds = [_expression(bound) for bound in (node.bound1, node.bound2, node.step) if bound]
        iterable: ast.expr = ast.Call(ast.Name("range", ast.Load()), bounds, [])
    else:
        iterable = _expression(node.iterator.sequence)
    yield ast.For(_stored(node.target), iterable, _body(node), _block(node.else_clause))


def _try(node: Any) -> Iterator[ast.stmt]:
    handlers = [
        _located(ast.ExceptHandler(None, getattr(clause.target, "name", None), _body(clause)), clause)
        for clause in getattr(node, "except_clauses", ())
    ]
    otherwise, final = (_block(getattr(node, name, None)) for name in ("else_clause", "finally_clause"))
    yield ast.Try(_body(node), handlers, otherwise, final)


def _with(node: Any) -> Iterator[ast.stmt]:
    yield ast.With([ast.withitem(_expression(node.manager), node.target and _stored(node.target))], _body(node))


def _augmented(node: Any) -> Iterator[ast.stmt]:
    target: Any = _stored(node.lhs)
    yield ast.AugAssign(target, _OPERATORS[node.operator](), _expression(node.rhs))


_STATEMENTS: dict[str, Any] = {
    "ExprStat": lambda node: [ast.Expr(_expression(node.expr))],
    "SingleAssignment": _assignment,
    "CascadedAssignment": _assignment,
    "InPlaceAssignment": _augmented,
    "FromImportStat": _from_import,
    "FromCImportStat": _from_import,
    "CImportStat": lambda node: [ast.Import([_located(ast.alias(str(node.module_name), node.as_name), node)])],
    "CVarDef": _declaration,
    "Def": _function,
    "CFuncDef": _function,
    "PyClassDef": _class,
    "CClassDef": _class,
    "IfStat": _if,
    "ForInStat": _for,
    "ForFromStat": _for,
    "WhileStat": lambda node: [ast.While(_expression(node.condition), _body(node), _block(node.else_clause))],
    "TryExceptStat": _try,
    "TryFinallyStat": _try,
    "WithStat": _with,
    "ReturnStat": lambda node: [ast.Return(node.value and _expression(node.value))],
    "RaiseStat": lambda node: [ast.Raise(ast.Tuple(list(map(_expression, _children(node))), ast.Load()))],
    "BreakStat": lambda node: [ast.Break()],
    "ContinueStat": lambda node: [ast.Continue()],
    "Global": lambda node: [ast.Global(list(map(str, node.names)))],
    "Nonlocal": lambda node: [ast.Nonlocal(list(map(str, node.names)))],
}


def _kind(node: Any) -> str:
    return type(node).__name__.removesuffix("Node")


def _children(node: Any) -> list[Any]:
    values = (getattr(node, name, None) for name in node.child_attrs or ())
    return [child for value in values for child in (value if isinstance(value, list) else [value]) if child]


def _located(node: Node, origin: Any) -> Node:
    """Gives `node` a position. Cython places an operation at its operator, where Python places it at its start."""
    if not hasattr(node, "lineno"):
        parts = [
            (child.lineno, child.col_offset)
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.expr) and hasattr(child, "lineno")
        ]
        line, column = min([origin.pos[1:], *parts])
        last = max([line, *(getattr(child, "end_lineno", None) or 0 for child in ast.iter_child_nodes(node))])
        vars(node).update(lineno=line, col_offset=column, end_lineno=last, end_col_offset=column)
    return node


def _expression(node: Any) -> ast.expr:
    convert = _EXPRESSIONS.get(_kind(node), _binary if hasattr(node, "operand2") else _opaque)
    return _located(convert(node), node)


def _stored(node: Any) -> ast.expr:
    """An assignment's target."""
    pending = [target := _expression(node)]
    for part in pending:
        vars(part)["ctx"] = ast.Store()
        pending += [part.value] if isinstance(part, ast.Starred) else getattr(part, "elts", [])
    return target


def _signature(node: Any) -> ast.arguments:
    result = ast.arguments([], [], None, [], [], None, [])
    for argument in node.args:
        declarator = argument.declarator
        while hasattr(declarator, "base"):
            declarator = declarator.base
        name = declarator.name or getattr(argument.base_type, "name", "_")  # an untyped name is parsed as a type
        default = argument.default and _expression(argument.default)
        (result.kwonlyargs if argument.kw_only else result.args).append(_located(ast.arg(str(name)), argument))
        if argument.kw_only or default:
            (result.kw_defaults if argument.kw_only else result.defaults).append(default)
    stars = (getattr(node, name, None) for name in ("star_arg", "starstar_arg"))
    result.vararg, result.kwarg = (_located(ast.arg(str(star.name)), star) if star else None for star in stars)
    return result


def _all(nodes: list[Any]) -> list[ast.expr]:
    return [_expression(node) for node in nodes]


def _opaque(node: Any) -> ast.expr:
    """What no rule asks about becomes an opaque call, so that the names inside it still count as read."""
    inner = [*_children(node), *([node.mult_factor] if getattr(node, "mult_factor", None) else [])]
    return ast.Call(ast.Constant(...), _all(inner), [])


def _binary(node: Any) -> ast.expr:
    left, operator, right = _expression(node.operand1), _OPERATORS[node.operator](), _expression(node.operand2)
    if isinstance(operator, ast.boolop):
        return ast.BoolOp(operator, [left, right])
    if not isinstance(operator, ast.cmpop):
        return ast.BinOp(left, operator, right)
    comparison = ast.Compare(left, [operator], [right])
    while node := node.cascade:
        comparison.ops.append(_OPERATORS[node.operator]())
        comparison.comparators.append(_expression(node.operand2))
    return comparison


def _call(node: Any) -> ast.expr:
    def keywords(group: Any) -> list[ast.keyword]:
        if _kind(group) != "Dict":
            return [ast.keyword(None, _expression(group))] if group else []
        return [ast.keyword(str(item.key.value), _expression(item.value)) for item in group.key_value_pairs]

    given = _expression(node.positional_args)
    arguments: list[ast.expr] = given.elts if isinstance(given, ast.Tuple) else [ast.Starred(given, ast.Load())]
    return ast.Call(_expression(node.function), arguments, keywords(node.keyword_args))


def _comprehension(node: Any) -> ast.expr:
    clauses: list[ast.comprehension] = []
    inner = node.loop
    while _kind(inner) in ("ForInStat", "IfStat"):
        if _kind(inner) == "IfStat":
            inner = inner.if_clauses[0]
            clauses[-1].ifs.append(_expression(inner.condition))
        else:
            clauses.append(ast.comprehension(_stored(inner.target), _expression(inner.iterator.sequence), [], 0))
        inner = inner.body
    if _kind(node) == "GeneratorExpression":
        return ast.GeneratorExp(_expression(getattr(inner.expr, "arg", inner.expr)), clauses)
    if _kind(inner) == "DictComprehensionAppend":
        item = inner.dict_item
        return ast.DictComp(_expression(item.key), _expression(item.value), clauses)
    return (ast.SetComp if node.type.name == "set" else ast.ListComp)(_expression(inner.expr), clauses)


def _slice(node: Any) -> ast.Slice:
    bounds = (getattr(node, name, None) for name in ("start", "stop", "step"))
    return ast.Slice(*(_expression(bound) if bound and _kind(bound) != "None" else None for bound in bounds))


def _number(node: Any) -> ast.expr:
    return ast.Constant(float(node.value) if _kind(node) == "Float" else node.compile_time_value(None))


_EXPRESSIONS: dict[str, Callable[[Any], ast.expr]] = {
    "Name": lambda node: ast.Name(str(node.name), ast.Load()),
    "Int": _number,
    "Float": _number,
    "Bool": lambda node: ast.Constant(bool(node.value)),
    "None": lambda node: ast.Constant(None),
    "Unicode": lambda node: ast.Constant(str(node.value)),
    "Attribute": lambda node: ast.Attribute(_expression(node.obj), str(node.attribute), ast.Load()),
    "Index": lambda node: ast.Subscript(_expression(node.base), _expression(node.index), ast.Load()),
    "SliceIndex": lambda node: ast.Subscript(_expression(node.base), _slice(node), ast.Load()),
    "Slice": _slice,
    "Tuple": lambda node: ast.Tuple(_all(node.args), ast.Load()),
    "List": lambda node: ast.List(_all(node.args), ast.Load()),
    "Set": lambda node: ast.Set(_all(node.args)),
    "Dict": lambda node: ast.Dict(
        [_expression(item.key) for item in node.key_value_pairs], _all([item.value for item in node.key_value_pairs])
    ),
    "StarredUnpacking": lambda node: ast.Starred(_expression(node.target), ast.Load()),
    "SimpleCall": lambda node: ast.Call(_expression(node.function), _all(node.args), []),
    "GeneralCall": _call,
    "UnaryMinus": lambda node: ast.UnaryOp(ast.USub(), _expression(node.operand)),
    "Not": lambda node: ast.UnaryOp(ast.Not(), _expression(node.operand)),
    "Typecast": lambda node: _expression(node.operand),
    "CondExpr": lambda node: ast.IfExp(*_all([node.condition, node.true_val, node.false_val])),
    "Lambda": lambda node: ast.Lambda(_signature(node), _expression(node.result_expr)),
    "Comprehension": _comprehension,
    "GeneratorExpression": _comprehension,
}
