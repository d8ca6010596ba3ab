"""One module as the catalogue reads it: its text, its expressions and blocks, and the types that its variables held.

Nodes and their places come from the shared `ast` tree, which also covers Python 2.
"""

import ast
import builtins
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeVar

from rules.memo import remembered
from rules.repair.catalogue.held import CODE, Held, held_by
from rules.source.module import Module
from rules.source.scopes import COMPREHENSIONS, Scope, Variable
from rules.source.syntax import called

Node = TypeVar("Node", bound=ast.AST)
Types = Mapping[tuple[int, str], frozenset[str]]  # by a function's first line (0 for the module) and a variable's name

SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete, ast.Return, ast.Break, ast.Continue)

_LONGEST = 300  # characters of an expression that is edited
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
ATOM = len(_PRECEDENCE)


def binding_of(node: ast.AST | None) -> int:
    """Return how tightly an operator binds. A single term has `ATOM`."""
    return next((level for level, kinds in enumerate(_PRECEDENCE) if type(getattr(node, "op", node)) in kinds), ATOM)


class Spot(NamedTuple):
    """A place at which code could be written: in a statement, or just `after` it."""

    scope: Scope
    statement: ast.stmt
    after: bool


class Reading:
    """`samples` is text from public cases, against which the spelling of a string can be checked."""

    builtins = frozenset(dir(builtins))

    def __init__(self, module: Module, types: Types, samples: str = "") -> None:
        self.module, self._types, self.samples = module, types, samples
        self._starts = [0, *accumulate(len(line) + 1 for line in module.lines)]

    def nodes(self, *types: type[Node]) -> list[Node]:
        """Return the nodes of these types, less the expressions that are too long to edit."""
        found = self.module.nodes(*types)
        return [node for node in found if not isinstance(node, ast.expr) or 0 < len(self.text(node)) <= _LONGEST]

    @cached_property
    def results(self) -> list[ast.Assign | ast.Return]:
        """The statements that store or return a value."""
        return [*self.nodes(ast.Assign), *self.nodes(ast.Return)]

    @cached_property
    def sites(self) -> dict[ast.expr, None]:
        """The expressions whose value the program computes with, in the order of the text."""
        found: dict[ast.expr, None] = {}
        pending: list[ast.AST] = [self.module.tree]
        while pending:
            node = pending.pop()
            if self.is_docstring(node) or isinstance(node, (ast.arguments, ast.Raise, ast.Assert, ast.JoinedStr)):
                children = [part.value for part in getattr(node, "values", ()) if isinstance(part, ast.FormattedValue)]
                pending += [child for child in children if self._is_where_it_says(child)]
            else:
                unused = (getattr(node, "returns", None), getattr(node, "annotation", None))
                pending += reversed([child for child in ast.iter_child_nodes(node) if child not in unused])
            if isinstance(node, ast.expr) and self._is_site(node):
                found[node] = None
        return found

    def _is_where_it_says(self, node: ast.expr) -> bool:
        """Before Python 3.12, the parts of an f-string that spans lines have wrong places."""
        return self.text(node).replace(" ", "") == self.module.source(node).replace(" ", "")

    def _is_site(self, node: ast.expr) -> bool:
        parent = self.module.parent(node)
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load) or isinstance(node, (ast.Slice, ast.Starred)):
            return False
        if isinstance(parent, ast.Expr) or getattr(parent, "func", None) is node or self.types(node) & CODE:
            return False
        if isinstance(node, ast.Name):
            variable = self.module.variable(node)
            kinds = {binding.kind for binding in variable.bindings} if variable else set()
            return node.id != "self" and bool(kinds - {"import", "function", "class"})
        return 0 < len(self.text(node)) <= _LONGEST

    @cached_property
    def tests(self) -> dict[ast.expr, None]:
        """The conditions of branches, loops and comprehensions."""
        holders: list[ast.If | ast.While | ast.IfExp] = self.nodes(ast.If, ast.While, ast.IfExp)
        tests = [holder.test for holder in holders]
        tests += [test for loop in self.module.nodes(ast.comprehension) for test in loop.ifs]
        return dict.fromkeys(test for test in tests if test in self.sites and "__name__" not in self.text(test))

    def functions(self, arity: int) -> list[str]:
        """Return the names of the module's functions, less its methods, that can take so many arguments."""
        return [
            function.name
            for function in self.module.nodes(ast.FunctionDef)
            if 0 <= len(function.args.args) - arity <= len(function.args.defaults)
            if not isinstance(self.module.parent(function), ast.ClassDef)
        ]

    def own_attributes(self, where: ast.AST) -> dict[str, list[ast.Attribute]]:
        """Return the attributes that the class round a node stores in `self`, each with all its mentions."""
        owner = next((outer for outer in self.module.ancestors(where) if isinstance(outer, ast.ClassDef)), None)
        return self._attributes_of(owner) if owner else {}

    @remembered
    def _attributes_of(self, owner: ast.ClassDef) -> dict[str, list[ast.Attribute]]:
        own = [node for node in ast.walk(owner) if isinstance(node, ast.Attribute) and self.text(node.value) == "self"]
        stored = dict.fromkeys(node.attr for node in own if isinstance(node.ctx, ast.Store))
        return {name: [node for node in own if node.attr == name] for name in stored}

    def changes_old_value(self, assignment: ast.Assign) -> bool:
        """Say whether an assignment stores into something that is there already, so that it could be left out."""
        target = assignment.targets[0]
        variable = self.module.variable(target)
        if variable is None:
            return isinstance(target, (ast.Subscript, ast.Attribute))
        return any(getattr(binding.node, "lineno", 0) < target.lineno for binding in variable.bindings)

    def is_docstring(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)

    def calls(self, *names: str) -> list[ast.Call]:
        return [call for call in self.nodes(ast.Call) if called(call) in names]

    def text(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.module.text[start:end]

    def operand(self, node: ast.AST) -> str:
        """Return the text of an expression, in parentheses unless it is one term."""
        is_bare_tuple = isinstance(node, ast.Tuple) and not self.text(node).startswith("(")
        return self.text(node) if binding_of(node) == ATOM and not is_bare_tuple else f"({self.text(node)})"

    @remembered
    def types(self, node: ast.AST) -> Held:
        """Return the names of the types that an expression may hold, or none if nothing is known of it."""
        held, parent = held_by(node, self._seen), self.module.parent(node)
        is_assigned = isinstance(parent, ast.Assign) and parent.value is node
        return self.types(vars(parent)["targets"][0]) if is_assigned and not held else held

    def _seen(self, node: ast.expr, suffix: str) -> Held:
        if isinstance(node, ast.Attribute):
            wanted = f".{node.attr}{suffix}"
            return frozenset().union(*(held for (_, name), held in self._types.items() if name == wanted))
        return self.types_of(node.id + suffix, node) if isinstance(node, ast.Name) else frozenset()

    def types_of(self, name: str, where: ast.AST) -> Held:
        """Return the types that a variable was seen to hold. With `[]` after its name, those of its items."""
        variable = self.module.scope_of(where).lookup(name.removesuffix("[]"))
        return self.types_in(variable, name) if variable else frozenset()

    def types_in(self, variable: Variable, name: str) -> Held:
        owners = (variable.scope.node, variable.scope.frame.node)
        starts = (min(getattr(n, "lineno", 0) for n in (o, *getattr(o, "decorator_list", ()))) for o in owners)
        return frozenset().union(*(self._types.get((start, name), ()) for start in starts))

    def may_be(self, node: ast.AST, types: Held) -> bool:
        """Say whether an expression may have one of these types, or nothing is known of it."""
        return not self.types(node) or bool(self.types(node) & types)

    def spot(self, where: ast.AST, after: bool = False) -> Spot:
        return Spot(self.module.scope_of(where), self.module.statement(where), after)

    def names(self, where: ast.AST) -> list[str]:
        """Return the variables of a node's own function that have a value at it, the latest first."""
        return self.names_at(self.spot(where), False)

    @remembered
    def names_at(self, spot: Spot, shared: bool) -> list[str]:
        """Return the variables that have a value at a spot, the latest first. `shared` adds those of outer scopes."""
        found: list[tuple[int, str]] = []
        scope = own = spot.scope
        position = self.span(spot.statement)[spot.after]
        while True:
            is_near = scope is own.frame or isinstance(scope.node, COMPREHENSIONS)
            visible = scope.variables if is_near or shared else {}
            for name, variable in visible.items():
                bindings = [b for b in variable.bindings if b.kind not in ("import", "function", "class", "declare")]
                starts = [0 if b.kind == "parameter" else self.span(b.node)[0] for b in bindings]
                earlier = [start for start in starts if start < position or scope is not own.frame]
                if earlier and scope.kind != "class" and name not in ("self", "_"):
                    found.append((max(earlier) if is_near else -1, name))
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
        whole = text[self.span(statements[0])[0] : self.span(statements[-1])[1]]
        return re.sub(f"(?m)^{indent}", "", whole)

    @remembered
    def span(self, node: ast.AST) -> tuple[int, int]:
        """Return where a node starts and ends in the text. `ast` counts columns in bytes."""

        def offset(line: int, column: int) -> int:
            text = self.module.lines[line - 1]
            return self._starts[line - 1] + len(text.encode(errors="replace")[:column].decode(errors="ignore"))

        at = vars(node)
        return offset(at["lineno"], at["col_offset"]), offset(at["end_lineno"], at["end_col_offset"])
