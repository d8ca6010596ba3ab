"""Edits one statement, or the header of one block, with libcst."""

import ast
import re
import warnings
from collections.abc import Sequence
from typing import cast

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from rules.repair.edit import TOO_LARGE, Unfixable
from rules.source.module import Module
from rules.source.report import Insert, Replace
from rules.source.scopes import position

# libcst's parser recurses in native code and takes the process down with it, on input that `ast` accepts.
_MAX_NODES = 400
_MAX_BRACKETS = 24
_NOT_PYTHON3 = "고칠 문장이 Python 3 문법이 아니어서 자동으로 고칠 수 없다."
Span = tuple[tuple[int, int], tuple[int, int]]


def lines_of(module: Module, node: ast.AST) -> range:
    """The lines of the statement that holds `node`, from 0; for a block, those before its body."""
    statement = module.statement(node)
    first = min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ())))
    last = statement.end_lineno or first
    body = getattr(statement, "body", None)
    if body and module.lines[body[0].lineno - 1].encode()[: body[0].col_offset].strip()[-1:] != b":":
        last = max(first, lines_of(module, body[0]).start)
    return range(first - 1, last)


def edited(module: Module, span: range, edits: Sequence[Replace | Insert]) -> list[str]:
    """The lines that take the place of `span`."""
    lines = module.lines[span.start : span.stop]
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    inserts = [edit for edit in edits if isinstance(edit, Insert)]
    added = [indent + edit.code for edit in inserts]
    replacements = [edit for edit in edits if isinstance(edit, Replace)]
    if not replacements:
        head = lines[0].encode()[: inserts[0].node.col_offset].decode(errors="ignore")
        if head.rstrip().endswith((":", ";")):  # the statement shares its line, as in `def f(): x += 1`
            return [head + "".join(f"{edit.code}; " for edit in inserts) + lines[0][len(head) :], *lines[1:]]
        return added + lines
    before, after, tree = _framed(lines, indent)
    code = [*before, *lines, *after]
    wanted = {_span(_twin(module, span, edit.node, tree), code): edit for edit in replacements}
    try:
        parsed = cst.parse_module("\n".join(code) + "\n")
        result = MetadataWrapper(parsed, unsafe_skip_copy=True).visit(_Replacer(wanted)).code.split("\n")
    except (cst.ParserSyntaxError, cst.CSTValidationError):
        raise Unfixable(_NOT_PYTHON3) from None
    if wanted:
        raise Unfixable("고칠 식의 위치를 찾지 못했다.")
    return added + result[len(before) : -len(after) - 1]


def _framed(lines: list[str], indent: str) -> tuple[list[str], list[str], ast.Module]:
    """What must stand before and after the lines for them to parse alone, and their tree in that frame."""
    before = ["if 1:"] if indent else []
    if re.match(r"\s*(elif|else)\b", lines[0]):
        before.append(f"{indent}if 1: pass")
    for after in (["pass"], [f"{indent} pass"]):
        code = "\n".join([*before, *lines, *after])
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(code)
        except SyntaxError:
            continue
        if sum(isinstance(node, ast.expr) for node in ast.walk(tree)) > _MAX_NODES or _too_nested(code):
            raise Unfixable(TOO_LARGE)
        return before, after, tree
    raise Unfixable(_NOT_PYTHON3)


def _too_nested(code: str) -> bool:
    """Redundant parentheses and adjacent string literals leave no trace in the `ast` tree."""
    depth = 0
    for bracket in re.findall(r"[][(){}]", code):
        depth = max(depth + (1 if bracket in "([{" else -1), 0)
        if depth > _MAX_BRACKETS:
            return True
    return len(re.findall(r"""['"]""", code)) > _MAX_NODES


def _twin(module: Module, span: range, node: ast.expr | ast.Expr, tree: ast.Module) -> ast.expr:
    """The same expression in the fresh tree, whose columns are exact whatever the module's dialect."""
    target = node.value if isinstance(node, ast.Expr) else node
    text = ast.unparse(target)

    def alike(nodes: Sequence[ast.AST]) -> list[ast.expr]:
        same = (other for other in nodes if isinstance(other, type(target)) and ast.unparse(other) == text)
        return sorted(same, key=position)

    old = alike([other for other in module.nodes(type(target)) if other.lineno - 1 in span])
    new = alike(list(ast.walk(tree)))
    if len(old) != len(new) or target not in old:
        raise Unfixable(_NOT_PYTHON3)
    return new[old.index(target)]


def _span(node: ast.expr, code: list[str]) -> Span:
    """`ast` counts columns in bytes, and libcst in characters."""

    def point(line: int, column: int) -> tuple[int, int]:
        return line, len(code[line - 1].encode()[:column].decode())

    return point(node.lineno, node.col_offset), point(node.end_lineno or 0, node.end_col_offset or 0)


class _Replacer(cst.CSTTransformer):
    """Replaces the outermost expression inside each wanted span, and strikes that span off."""

    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, wanted: dict[Span, Replace]) -> None:
        super().__init__()
        self._wanted = wanted
        self._chosen: dict[cst.CSTNode, Replace] = {}

    def on_visit(self, node: cst.CSTNode) -> bool:
        expression = node.value if isinstance(node, cst.Expr) else node
        if isinstance(expression, cst.BaseExpression):
            where = self.get_metadata(PositionProvider, expression)
            start, end = (where.start.line, where.start.column), (where.end.line, where.end.column)
            for (first, last), edit in list(self._wanted.items()):
                if first <= start and end <= last and isinstance(node, cst.Expr) == isinstance(edit.node, ast.Expr):
                    self._chosen[node] = self._wanted.pop((first, last))
        return True

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        edit = self._chosen.get(original_node)
        new: cst.CSTNode = updated_node
        if edit and isinstance(updated_node, cst.Expr):
            line = cst.ensure_type(cst.parse_statement(edit.code), cst.SimpleStatementLine)
            new = _filled(line.body[0], updated_node.value).with_changes(semicolon=updated_node.semicolon)
        elif edit and isinstance(updated_node, cst.BaseExpression):
            new = _filled(cst.parse_expression(edit.code), updated_node)
        return new  # type: ignore[return-value]


def _filled(template: cst.CSTNode, old: cst.BaseExpression) -> cst.CSTNode:
    """The template with `old` for each `OLD`. A bare generator or tuple gets the parentheses that it now needs."""
    if isinstance(old, (cst.GeneratorExp, cst.Tuple)) and not old.lpar:
        old = old.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])

    class Filler(cst.CSTTransformer):
        def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
            return old if updated_node.value == "OLD" else updated_node

    return cast("cst.CSTNode", template.visit(Filler()))
