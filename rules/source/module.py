"""One source file, and the questions that rules ask about its nodes."""

import ast
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest
from typing import Any, TypeVar, cast

from rules.finding import Place
from rules.source.scopes import COMPREHENSIONS, FUNCTIONS, Def, Scope, Variable
from rules.source.source import Cell, Kind, Source
from rules.source.syntax import last_name

Node = TypeVar("Node", bound=ast.AST)
Loop = ast.For | ast.While | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Module:
    """Files with the same content share their nodes, so a node means something only together with its module."""

    def __init__(self, path: str, kind: Kind, source: Source) -> None:
        self.path = path
        self.kind = kind
        self.text = source.text
        self.tree = source.tree
        self.python2 = source.python2
        self.type_parameters = source.type_parameters
        self.broken_cells = source.broken_cells
        self.cells = source.cells
        self._respelt_for = source.respelt_for
        self._index = source.index
        self.scope = self._index.scopes[self.tree]
        self.scopes = list(self._index.scopes.values())
        self.unbound = self._index.unbound  # reads of builtins, star imports and undefined names

    def __repr__(self) -> str:
        return f"Module({self.path!r})"

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def newest_syntax(self) -> tuple[int, ...]:
        """The oldest Python that takes its syntax if that is 3.12 or later, else empty."""
        if self._respelt_for or not self.nodes(ast.JoinedStr):
            return self._respelt_for
        from rules.source.newer_syntax import strings_need

        # From 3.12 on, the parser takes the new f-strings whichever grammar it is asked for.
        return strings_need(self.text)

    @cached_property
    def python3(self) -> bool:
        """Whether something in it rules Python 2 out. Much code is valid in both."""
        prints = (call.keywords for call in self.nodes(ast.Call) if getattr(call.func, "id", "") == "print")
        typed = (arg.annotation for arg in self.nodes(ast.arg))
        newer = any((self._respelt_for, self.nodes(ast.JoinedStr), self.nodes(ast.AnnAssign), *typed))
        return not self.python2 and (newer or (any(prints) and "print_function" not in self.text))

    @cached_property
    def attribute_reads(self) -> dict[str, list[ast.Attribute]]:
        """Every `x.name` that is not assigned to, by name."""
        found: dict[str, list[ast.Attribute]] = {}
        for node in self.nodes(ast.Attribute):
            if type(node.ctx) is not ast.Store:
                found.setdefault(node.attr, []).append(node)
        return found

    @cached_property
    def _calls(self) -> dict[str, list[ast.Call]]:
        found: dict[str, list[ast.Call]] = {}
        for call in self.nodes(ast.Call):
            found.setdefault(last_name(call.func), []).append(call)
        return found

    def calls_named(self, *names: str) -> list[ast.Call]:
        """The calls of functions or methods that are spelt with one of these names, name by name."""
        return [call for name in names for call in self._calls.get(name, ())]

    def method_calls(self, *names: str) -> list[tuple[ast.Call, ast.Attribute]]:
        """Those of `calls_named` that are spelt `x.name(...)`, each with its `x.name`."""
        return [(call, call.func) for call in self.calls_named(*names) if isinstance(call.func, ast.Attribute)]

    def nodes(self, *types: type[Node]) -> list[Node]:
        """All nodes of these exact types; those of one type come in the order of the tree."""
        found: list[Any] = []
        for kind in types:
            found += self._index.by_type.get(kind, ())
        return found

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._index.parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """From the parent out to the module."""
        parents = self._index.parents
        while node in parents:
            node = parents[node]
            yield node

    def contains(self, outer: ast.AST, node: ast.AST) -> bool:
        return node is outer or outer in self.ancestors(node)

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that holds `node`."""
        while not isinstance(node, ast.stmt):
            node = self._index.parents[node]
        return node

    def function_of(self, node: ast.AST) -> Def | None:
        """The innermost `def` round `node`."""
        scope: Scope | None = self.scope_of(node)
        while scope and not isinstance(scope.node, FUNCTIONS):
            scope = scope.parent
        return cast("Def", scope.node) if scope else None

    def function_at(self, line: int) -> ast.FunctionDef | None:
        """The innermost `def` round a line."""
        around = [node for node in self.nodes(ast.FunctionDef) if node.lineno <= line <= (node.end_lineno or 0)]
        return max(around, key=lambda node: node.lineno, default=None)

    def in_one_function(self, first: int, second: int) -> bool:
        """Whether the same `def` is the innermost round both lines."""
        function = self.function_at(first)
        return function is not None and function is self.function_at(second)

    def loops(self, node: ast.AST) -> list[Loop]:
        """The loops and comprehensions of its own function that repeat `node`, innermost first."""
        loops: list[Loop] = []
        inner, child = node, node
        for outer in self.ancestors(node):
            if isinstance(outer, (*FUNCTIONS, ast.Lambda)):
                break
            if isinstance(outer, COMPREHENSIONS):
                if inner is not outer.generators[0].iter:
                    loops.append(outer)
            elif isinstance(outer, (ast.For, ast.While)) and child not in (getattr(outer, "iter", None), *outer.orelse):
                loops.append(outer)
            inner, child = child, outer
        return loops

    def scope_of(self, node: ast.AST) -> Scope:
        """The scope in which `node` is evaluated."""
        return self._index.scope_of[node]

    def scope_for(self, node: ast.AST) -> Scope:
        """The scope that a function, class or comprehension opens."""
        return self._index.scopes[node]

    def variable(self, node: ast.AST) -> Variable | None:
        """The variable that a name reads, or that a name, parameter, import or definition binds."""
        return self._index.variables.get(node)

    def reads_of(self, node: ast.AST | None) -> list[ast.Name]:
        """Every read of the variable that a node names; none if it names no variable."""
        variable = self.variable(node) if node else None
        return variable.reads if variable else []

    def label(self, node: ast.AST) -> str:
        """The dotted name of the definitions round `node`. Unlike a line number, it survives edits."""
        names = [outer.name for outer in self.ancestors(node) if isinstance(outer, (*FUNCTIONS, ast.ClassDef))]
        return ".".join(reversed(names)) or "<module>"

    def source(self, node: ast.AST) -> str:
        """The code of `node`, normalised: spacing, quotes and comments do not show in it."""
        try:
            return ast.unparse(node)
        except RecursionError:  # hundreds of terms: its first line stands for it
            return self.lines[getattr(node, "lineno", 1) - 1].strip()

    def place(self, node: ast.AST, note: str = "") -> Place:
        """Where a reader finds `node`."""
        while not hasattr(node, "lineno") and node is not self.tree:
            node = self._index.parents[node]
        return self.place_of_line(getattr(node, "lineno", 1), note)

    def place_of_line(self, line: int, note: str = "") -> Place:
        """Where a reader finds a line of `text`."""
        if not self.cells:
            return Place(self.path, line, note)
        cell = self.cell_at(line)
        return Place(self.path, line - cell.first_line + 1, note, cell.number)

    def cell_lines(self, number: int) -> list[str]:
        """The lines of a notebook's code cell, or none if that cell holds no code."""
        for cell, following in zip_longest(self.cells, self.cells[1:]):
            if cell.number == number:
                return self.lines[cell.first_line - 1 : following.first_line - 1 if following else None]
        return []

    def cell_at(self, line: int) -> Cell:
        """The notebook cell that holds a line of `text`."""
        return self.cells[bisect_right(self.cells, line, key=lambda cell: cell.first_line) - 1]
