"""One module as the catalogue sees it: its text, the types that its variables held, and ways to make an edit.

Nodes and their places come from the shared `ast` tree, which also covers Python 2. libcst rewrites the inside of an
expression, so that its spacing and comments stay as the student wrote them.
"""

import ast
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

import libcst as cst

from rules.repair.edits import Edit, Kind, Splice, narrowed
from rules.source.module import Module
from rules.source.scopes import COMPREHENSIONS
from rules.source.syntax import called

Node = TypeVar("Node", bound=ast.AST)
Types = Mapping[tuple[int, str], frozenset[str]]  # by a function's first line (0 for the module) and a variable's name

INTEGERS = frozenset(("int", "long", "int64", "int32"))
FLOATS = frozenset(("float", "float64", "float32", "Decimal", "Fraction"))
NUMBERS = INTEGERS | FLOATS
TEXTS = frozenset(("str", "unicode", "str_"))
MAPPINGS = frozenset(("dict", "defaultdict", "Counter", "OrderedDict"))
SETS = frozenset(("set", "frozenset"))
SEQUENCES = frozenset(("list", "tuple", "deque", "ndarray", "Series", "Index"))
SIZED = MAPPINGS | SETS | SEQUENCES | {"DataFrame"}
SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete, ast.Return, ast.Break, ast.Continue)

_LONGEST = 300  # characters of an expression; libcst overflows the stack on very long ones
_PRECEDENCE = (  # from the loosest to the tightest
    (ast.Lambda,),
    (ast.IfExp, ast.comprehension),
    (ast.Or,),
    (ast.And,),
    (ast.Not,),
    (ast.Compare,),
    (ast.BitOr,),
    (ast.BitXor,),
    (ast.BitAnd,),
    (ast.LShift, ast.RShift),
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.MatMult),
    (ast.USub, ast.UAdd, ast.Invert),
    (ast.Pow,),
)
_ATOM = len(_PRECEDENCE)


def _binding(node: ast.AST | None) -> int:
    return next((level for level, kinds in enumerate(_PRECEDENCE) if type(getattr(node, "op", node)) in kinds), _ATOM)


class Code:
    """The methods that make an edit yield it, or yield nothing where it cannot be made."""

    def __init__(self, module: Module, types: Types) -> None:
        self.module, self._types = module, types
        self._starts = [0, *accumulate(len(line) + 1 for line in module.lines)]

    def nodes(self, *types: type[Node]) -> list[Node]:
        """Return the nodes of these types, less the expressions that are too long to edit."""
        found = self.module.nodes(*types)
        return [node for node in found if not isinstance(node, ast.expr) or 0 < len(self.text(node)) <= _LONGEST]

    @cached_property
    def results(self) -> list[ast.Assign | ast.Return]:
        """The statements that store or return a value."""
        return [*self.nodes(ast.Assign), *self.nodes(ast.Return)]

    def calls(self, *names: str) -> list[ast.Call]:
        return [call for call in self.nodes(ast.Call) if called(call) in names]

    def text(self, node: ast.AST) -> str:
        start, end = self._span(node)
        return self.module.text[start:end]

    def operand(self, node: ast.AST) -> str:
        """Return the text of an expression, in parentheses unless it is one term."""
        return self.text(node) if _binding(node) == _ATOM else f"({self.text(node)})"

    def syntax(self, node: ast.expr) -> cst.BaseExpression | None:
        """Return an expression's concrete syntax, or None if it is not Python 3."""
        try:
            return cst.parse_expression(f"({self.text(node)})")
        except (cst.ParserSyntaxError, cst.CSTValidationError):
            return None

    def types(self, node: ast.AST) -> frozenset[str]:
        """Return the names of the types that a variable was seen to hold. For anything else there are none."""
        return self.types_of(node.id, node) if isinstance(node, ast.Name) else frozenset()

    def types_of(self, name: str, where: ast.AST) -> frozenset[str]:
        variable = self.module.scope_of(where).lookup(name)
        if variable is None:
            return frozenset()
        owners = (variable.scope.node, variable.scope.frame.node)
        starts = (min(getattr(n, "lineno", 0) for n in (o, *getattr(o, "decorator_list", ()))) for o in owners)
        return frozenset().union(*(self._types.get((start, name), ()) for start in starts))

    def may_be(self, node: ast.AST, types: frozenset[str]) -> bool:
        """Say whether an expression was seen to have one of these types, or nothing is known of it."""
        if isinstance(node, ast.Constant):
            return type(node.value).__name__ in types
        if called(node) == "len":
            return "int" in types
        return not self.types(node) or bool(self.types(node) & types)

    def names(self, where: ast.AST, shared: bool = False) -> list[str]:
        """Return the variables that have a value at a node, the latest first. `shared` adds those of outer scopes."""
        found: list[tuple[int, str]] = []
        scope = own = self.module.scope_of(where)
        statement = self.module.statement(where)
        while True:
            is_near = scope is own.frame or isinstance(scope.node, COMPREHENSIONS)
            visible = scope.variables if is_near or shared else {}
            for name, variable in visible.items():
                bindings = [b for b in variable.bindings if b.kind not in ("import", "function", "class", "declare")]
                lines = [getattr(binding.node, "lineno", 0) for binding in bindings]
                earlier = [line for line in lines if line < statement.lineno or scope is not own.frame]
                if earlier and scope.kind != "class" and name not in ("self", "_"):
                    found.append((max(earlier) if is_near else 0, name))
            if scope.parent is None:
                return list(dict.fromkeys(name for _, name in sorted(found, key=lambda pair: -pair[0])))
            scope = scope.parent

    def value_of(self, node: ast.expr) -> ast.expr:
        """Return what a variable was assigned, if it was assigned once. Anything else is returned as it is."""
        variable = self.module.variable(node)
        return (variable and variable.value) or node

    @cached_property
    def blocks(self) -> list[list[ast.stmt]]:
        """Every list of statements that stand on lines of their own."""
        holders = (node for node in ast.walk(self.module.tree) if not isinstance(node, (ast.expr, ast.ClassDef)))
        blocks = (getattr(node, part, None) for node in holders for part in ("body", "orelse", "finalbody"))
        return [block for block in blocks if block and self.starts_line(block[0]) and not self.is_elif(block[0])]

    def starts_line(self, statement: ast.stmt) -> bool:
        return not self.module.lines[statement.lineno - 1].encode()[: statement.col_offset].strip()

    def is_elif(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and self.text(statement).startswith("elif")

    def indent(self, statement: ast.stmt) -> str:
        line = self.module.lines[statement.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    @cached_property
    def step(self) -> str:
        """One level of this file's indentation."""
        return next(filter(None, (self.indent(block[0]) for block in self.blocks)), "    ")

    def block_text(self, statements: Sequence[ast.stmt]) -> str:
        """Return the text of consecutive statements, without their indentation."""
        indent, text = self.indent(statements[0]), self.module.text
        whole = text[self._span(statements[0])[0] : self._span(statements[-1])[1]]
        return re.sub(f"(?m)^{indent}", "", whole)

    def under(self, header: str, body: str) -> str:
        """Return a compound statement."""
        return f"{header}:\n{textwrap.indent(body, self.step)}"

    def replace(self, kind: Kind, node: ast.AST, new: str, family: str = "") -> Iterator[Edit]:
        """Replace an expression, with parentheses if its place needs them, or a simple statement."""
        if isinstance(node, ast.expr):
            try:
                tree = ast.parse(f"({new})", mode="eval").body
            except SyntaxError:
                return
            if self._needs_parentheses(node, tree):
                new = f"({new})"
        yield from self.retype(kind, node, new, family)

    def retype(self, kind: Kind, node: ast.AST, new: str, family: str = "") -> Iterator[Edit]:
        """Put other text exactly in a node's place."""
        old, lines = self.text(node), (getattr(node, "lineno", 1),)
        if new != old:
            splices = narrowed(self._span(node)[0], old, new)
            yield Edit(self.module.path, splices, kind, lines, old, new, family or f"{old} {new}")

    def rewrite(self, kind: Kind, node: ast.expr, syntax: cst.BaseExpression, family: str = "") -> Iterator[Edit]:
        """Replace an expression by a changed copy of its `syntax`."""
        yield from self.retype(kind, node, cst.Module(body=()).code_for_node(syntax)[1:-1], family)

    def add_argument(self, kind: Kind, call: ast.Call, argument: str) -> Iterator[Edit]:
        """Give a call one more argument, in place of a keyword argument of the same name if it has one."""
        syntax, model = self.syntax(call), cst.ensure_type(cst.parse_expression(f"f({argument})"), cst.Call).args[0]
        if isinstance(syntax, cst.Call) and not any(isinstance(given, ast.GeneratorExp) for given in call.args):
            name = model.keyword and model.keyword.value
            kept = [given for given in syntax.args if not given.keyword or given.keyword.value != name]
            yield from self.rewrite(kind, call, syntax.with_changes(args=[*kept, model]), argument)

    def insert(self, kind: Kind, before: ast.stmt, new: str) -> Iterator[Edit]:
        """Add statements before one."""
        if self.starts_line(before) and not self.is_elif(before) and not getattr(before, "decorator_list", None):
            start = self._starts[before.lineno - 1]
            splice = Splice(start, start, textwrap.indent(new, self.indent(before)) + "\n")
            yield Edit(self.module.path, (splice,), kind, (before.lineno,), "", new)

    def append(self, kind: Kind, after: ast.stmt, new: str) -> Iterator[Edit]:
        """Add statements after one, at its depth."""
        if self.starts_line(after):
            last = after.end_lineno or after.lineno
            end = self._starts[last] - 1
            splice = Splice(end, end, "\n" + textwrap.indent(new, self.indent(after)))
            yield Edit(self.module.path, (splice,), kind, (last,), "", new)

    def restate(self, kind: Kind, statements: Sequence[ast.stmt], new: str, line: int = 0) -> Iterator[Edit]:
        """Replace consecutive statements by others. With no text they are removed, so their block must have more."""
        first, last = statements[0], statements[-1]
        if not self.starts_line(first):
            return
        start, end = self._span(first)[0], self._span(last)[1]
        if new:
            text = textwrap.indent(new, self.indent(first)).lstrip()
            splices = narrowed(start, self.module.text[start:end], text)
        else:
            splices = (Splice(self._starts[first.lineno - 1], self._starts[last.end_lineno or last.lineno], ""),)
        old = self.block_text(statements)
        yield Edit(self.module.path, splices, kind, (line or first.lineno,), old, new, f"{old} {new}")

    def deepen(self, kind: Kind, statements: Sequence[ast.stmt], step: str) -> Edit:
        """Indent consecutive statements further."""
        spanned = range(statements[0].lineno, (statements[-1].end_lineno or 0) + 1)
        lines = tuple(line for line in spanned if self.module.lines[line - 1].strip())
        splices = tuple(Splice(self._starts[line - 1], self._starts[line - 1], step) for line in lines)
        return Edit(self.module.path, splices, kind, lines, self.block_text(statements))

    def _needs_parentheses(self, node: ast.expr, new: ast.expr) -> bool:
        parent, (start, end) = self.module.parent(node), self._span(node)
        if _binding(new) == _ATOM:
            return False
        if node in (getattr(parent, "func", None), getattr(parent, "value", None)):
            tight = isinstance(parent, (ast.Call, ast.Attribute, ast.Subscript, ast.Starred))
        else:
            tight = not isinstance(parent, ast.stmt) and _binding(new) <= _binding(parent) < _ATOM
        enclosed = self.module.text[start - 1 : start] == "(" and self.module.text[end : end + 1] == ")"
        return tight and not enclosed

    def _span(self, node: ast.AST) -> tuple[int, int]:
        """Return where a node starts and ends in the text. `ast` counts columns in bytes."""

        def offset(line: int, column: int) -> int:
            text = self.module.lines[line - 1]
            return self._starts[line - 1] + len(text.encode(errors="replace")[:column].decode(errors="ignore"))

        place = vars(node)
        return offset(place["lineno"], place["col_offset"]), offset(place["end_lineno"], place["end_col_offset"])


def joined(edits: Sequence[Edit]) -> Edit:
    """Return several edits of one file as one, which takes its kind and main line from the first."""
    first = edits[0]
    splices = tuple(sorted(splice for edit in edits for splice in edit.splices))
    lines = tuple(dict.fromkeys(line for edit in edits for line in edit.lines))
    return Edit(first.path, splices, first.kind, lines, first.old, first.new)
