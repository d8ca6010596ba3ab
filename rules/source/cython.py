"""Cython source as a Python syntax tree, by way of Cython's own parser. Nothing is compiled, included or evaluated.

`cdef T x` becomes `x: ...`, C functions and extension types become functions and classes, and `cimport` an import.
"""

import ast
import re
from collections.abc import Iterator
from typing import Any

from Cython.Compiler import Errors, ExprNodes, Nodes
from Cython.Compiler.TreeFragment import StringParseContext, parse_from_strings

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.source.cython_expressions import OPERATORS, children, expression, kind, located, signature, stored
from rules.source.python2 import longest_statement

# The parser is compiled and checks no recursion depth: a few thousand nested brackets kill the process.
_MAX_TOKENS = 800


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
    convert = _STATEMENTS.get(kind(node), _other)
    return [located(statement, node) for statement in convert(node)]


def _body(node: Any) -> list[ast.stmt]:
    return _block(node.body) or [located(ast.Pass(), node)]


def _other(node: Any) -> Iterator[ast.stmt]:
    """Blocks such as `with nogil` are flattened, and statements that no rule asks about keep their expressions."""
    for child in children(node):
        if isinstance(child, ExprNodes.ExprNode):
            yield ast.Expr(ast.Tuple([expression(child)], ast.Load()))
        elif isinstance(child, (Nodes.StatNode, Nodes.StatListNode)):
            yield from _block(child)


def _assignment(node: Any) -> Iterator[ast.stmt]:
    if kind(node.rhs) == "Import":
        name = str(node.rhs.module_name.value)
        alias = None if node.lhs.name == name.partition(".")[0] else str(node.lhs.name)
        yield ast.Import([located(ast.alias(name, alias), node)])
    else:
        targets = getattr(node, "lhs_list", None) or [node.lhs]
        yield ast.Assign([stored(target) for target in targets], expression(node.rhs))


def _from_import(node: Any) -> Iterator[ast.stmt]:
    if kind(node) == "FromCImportStat":
        names = [(name, alias) for _, name, alias in node.imported_names]
        origin, level = node.module_name, node.relative_level
    else:
        names = [(name, target.name if target and target.name != name else None) for name, target in node.items]
        origin, level = node.module.module_name.value, node.module.level
    aliases = [located(ast.alias(str(name), alias and str(alias)), node) for name, alias in names]
    yield ast.ImportFrom(str(origin) or None, aliases, max(level or 0, 0))


def _declaration(node: Any) -> Iterator[ast.stmt]:
    for declarator in node.declarators:
        parts = _parts(declarator)
        default = next((part.default for part in parts if getattr(part, "default", None)), None)
        target = located(ast.Name(str(parts[-1].name), ast.Store()), parts[-1])
        yield located(ast.AnnAssign(target, ast.Constant(...), default and expression(default), 1), parts[-1])


def _parts(declarator: Any) -> list[Any]:
    """A C declarator from the outside in: pointers, arrays and argument lists, and last the name."""
    return [declarator, *_parts(declarator.base)] if hasattr(declarator, "base") else [declarator]


def _function(node: Any) -> Iterator[ast.stmt]:
    parts = _parts(node.declarator) if kind(node) == "CFuncDef" else [node]
    arguments = signature(next(part for part in parts if hasattr(part, "args")))
    decorators = [expression(decorator.decorator) for decorator in node.decorators or ()]
    yield ast.FunctionDef(str(parts[-1].name), arguments, _body(node), decorators)


def _class(node: Any) -> Iterator[ast.stmt]:
    bases = [expression(base) for base in getattr(node.bases, "args", ())]
    yield ast.ClassDef(str(getattr(node, "class_name", None) or node.name), bases, [], _body(node), [])


def _if(node: Any) -> Iterator[ast.stmt]:
    chain = _block(node.else_clause)
    for clause in reversed(node.if_clauses):
        chain = [located(ast.If(expression(clause.condition), _body(clause), chain), clause)]
    yield from chain


def _for(node: Any) -> Iterator[ast.stmt]:
    if kind(node) == "ForFromStat":
        bounds = [expression(bound) for bound in (node.bound1, node.bound2, node.step) if bound]
        iterable: ast.expr = ast.Call(ast.Name("range", ast.Load()), bounds, [])
    else:
        iterable = expression(node.iterator.sequence)
    yield ast.For(stored(node.target), iterable, _body(node), _block(node.else_clause))


def _try(node: Any) -> Iterator[ast.stmt]:
    handlers = [
        located(ast.ExceptHandler(None, getattr(clause.target, "name", None), _body(clause)), clause)
        for clause in getattr(node, "except_clauses", ())
    ]
    otherwise, final = (_block(getattr(node, name, None)) for name in ("else_clause", "finally_clause"))
    yield ast.Try(_body(node), handlers, otherwise, final)


def _with(node: Any) -> Iterator[ast.stmt]:
    yield ast.With([ast.withitem(expression(node.manager), node.target and stored(node.target))], _body(node))


def _augmented(node: Any) -> Iterator[ast.stmt]:
    target: Any = stored(node.lhs)
    yield ast.AugAssign(target, OPERATORS[node.operator](), expression(node.rhs))


_STATEMENTS: dict[str, Any] = {
    "ExprStat": lambda node: [ast.Expr(expression(node.expr))],
    "SingleAssignment": _assignment,
    "CascadedAssignment": _assignment,
    "InPlaceAssignment": _augmented,
    "FromImportStat": _from_import,
    "FromCImportStat": _from_import,
    "CImportStat": lambda node: [ast.Import([located(ast.alias(str(node.module_name), node.as_name), node)])],
    "CVarDef": _declaration,
    "Def": _function,
    "CFuncDef": _function,
    "PyClassDef": _class,
    "CClassDef": _class,
    "IfStat": _if,
    "ForInStat": _for,
    "ForFromStat": _for,
    "WhileStat": lambda node: [ast.While(expression(node.condition), _body(node), _block(node.else_clause))],
    "TryExceptStat": _try,
    "TryFinallyStat": _try,
    "WithStat": _with,
    "ReturnStat": lambda node: [ast.Return(node.value and expression(node.value))],
    "RaiseStat": lambda node: [ast.Raise(ast.Tuple(list(map(expression, children(node))), ast.Load()))],
    "BreakStat": lambda node: [ast.Break()],
    "ContinueStat": lambda node: [ast.Continue()],
    "Global": lambda node: [ast.Global(list(map(str, node.names)))],
    "Nonlocal": lambda node: [ast.Nonlocal(list(map(str, node.names)))],
}
