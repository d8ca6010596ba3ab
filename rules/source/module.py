"""One source file, and the questions that rules ask about its nodes."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Any, cast

from rules.finding import Place
from rules.memo import remembered
from rules.source.scopes import (
    COMPREHENSIONS,
    FUNCTIONS,
    Binding,
    Comprehension,
    Def,
    Scope,
    Variable,
    paired,
    position,
)
from rules.source.source import Cell, Kind, Source
from rules.source.syntax import Node, called, inside, last_name
from rules.source.walks import grouped

MAX_BINDINGS = 40  # a variable with more is not followed
_REFLECTION = frozenset(("locals", "vars", "globals", "eval", "exec"))
_FRAME_READERS = ("save_hyperparameters", "currentframe", "_getframe")  # these read their caller's variables
_MAGIC_LINE = r"(?m)^[ \t]*(?:[\w, ]+=[ \t]*)?[!%](?:.*\\\n)*.*"  # `!cp {name} $target` reads two variables
Loop = ast.For | ast.While | Comprehension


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
        return grouped((node for node in self.nodes(ast.Attribute) if type(node.ctx) is not ast.Store), last_name)

    @cached_property
    def attribute_stores(self) -> dict[str, list[ast.Attribute]]:
        """Every `x.name` that is assigned to, by name."""
        return grouped((node for node in self.nodes(ast.Attribute) if type(node.ctx) is ast.Store), last_name)

    @cached_property
    def mentions(self) -> set[str]:
        """The names that it may take from another module: attributes, imports, unbound names and one-word strings."""
        return {
            *self.attribute_reads,
            *(alias.name for alias in self.nodes(ast.alias)),
            *(name.id for name in self.unbound),
            *(text for node in self.nodes(ast.Constant) if isinstance(text := node.value, str)),
        }

    @cached_property
    def _calls(self) -> dict[str, list[ast.Call]]:
        return grouped(self.nodes(ast.Call), called)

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

    def is_called(self, node: ast.AST) -> bool:
        """Whether `node` is the function of a call."""
        return getattr(self.parent(node), "func", None) is node

    def conditions(self, node: ast.AST) -> list[ast.expr]:
        """The tests of the `if` statements and expressions round `node`, innermost first."""
        return [outer.test for outer in self.ancestors(node) if isinstance(outer, (ast.If, ast.IfExp))]

    def under_main_guard(self, node: ast.AST) -> bool:
        """Whether `node` runs only when this module is the script."""
        tests = (outer.test for outer in self.ancestors(node) if isinstance(outer, ast.If))
        return any(isinstance(test, ast.Compare) and last_name(test.left) == "__name__" for test in tests)

    def expects_failure(self, node: ast.AST) -> bool:
        """Whether `node` may be there to see if it raises: under `try`, or a test's `raises`, `warns` or `assert`."""
        return any(
            (isinstance(outer, ast.Try) and outer.handlers and child in outer.body) or self._may_swallow(outer)
            for child, outer in pairwise((node, *self.ancestors(node)))
        )

    def _may_swallow(self, node: ast.AST) -> bool:
        """Whether `node` is a `with` that may go on after an exception."""
        managers = " ".join(self.source(item.context_expr) for item in node.items) if isinstance(node, ast.With) else ""
        return any(word in managers.lower() for word in ("raise", "warn", "assert", "suppress"))

    def assigned_to(self, value: ast.AST) -> ast.expr | None:
        """The target that is assigned exactly this expression."""
        parent = self.parent(value)
        if isinstance(parent, ast.AnnAssign):
            return parent.target
        if isinstance(parent, ast.Assign):
            return parent.targets[0]
        if isinstance(parent, ast.Tuple) and isinstance(statement := self.parent(parent), ast.Assign):
            return next((target for target, own in paired(statement.targets[0], parent).items() if own is value), None)
        return None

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

    @remembered
    def varies(self, node: ast.AST, loop: ast.AST) -> bool:
        """Whether an expression uses a name that is bound anew in each turn of a loop. `+=` may keep the object."""
        variables = filter(None, map(self.variable, inside(node, ast.Name)))
        bindings = (binding for variable in variables for binding in variable.bindings)
        return any(binding.kind != "augment" and self.contains(loop, binding.node) for binding in bindings)

    def scope_of(self, node: ast.AST) -> Scope:
        """The scope in which `node` is evaluated."""
        return self._index.scope_of[node]

    def scope_for(self, node: ast.AST) -> Scope:
        """The scope that a function, class or comprehension opens."""
        return self._index.scopes[node]

    def frame_of(self, node: ast.AST) -> Scope:
        """The module, class or function whose own code holds `node`."""
        return self.scope_of(node).frame

    def variable(self, node: ast.AST | None) -> Variable | None:
        """The variable that a name reads, or that a name, parameter, import or definition binds."""
        return self._index.variables.get(node) if node else None

    def reads_of(self, node: ast.AST | None) -> list[ast.Name]:
        """Every read of the variable that a node names; none if it names no variable."""
        variable = self.variable(node)
        return variable.reads if variable else []

    def block_of(self, statement: ast.AST) -> list[ast.stmt]:
        """The list of statements to which a statement belongs."""
        owner = self.parent(statement)
        for name in ("finalbody", "orelse"):
            block: list[ast.stmt] = getattr(owner, name, [])
            if block and position(block[0]) <= position(statement):
                return block
        return getattr(owner, "body", [])

    def following(self, statement: ast.stmt, most: int = 50) -> list[ast.stmt]:
        """The next statements of the same block."""
        block = self.block_of(statement)
        start = bisect_right(block, position(statement), key=position)
        return block[start : start + most]

    def precedes(self, first: ast.AST, second: ast.AST) -> bool:
        """Whether `first` is in a statement that starts before that of `second`."""
        return position(self.statement(first)) < position(self.statement(second))

    def may_follow(self, first: ast.AST, second: ast.AST) -> bool:
        """Whether `second` can run after `first`: further down, on a later turn of a loop, or in another function."""
        return (
            self.frame_of(first) is not self.frame_of(second)
            or self.precedes(first, second)
            or any(self.contains(loop, second) for loop in self.loops(first)[-1:])
        )

    @remembered
    def reaching(self, name: ast.AST) -> list[Binding]:
        """The bindings whose value a name may have here. It errs towards too many; none means that it has none yet."""
        variable = self.variable(name)
        if variable is None:
            return []
        bindings = [binding for binding in variable.bindings if binding.kind != "declare"]
        frame = self.frame_of(name)
        if frame is not variable.scope or len(bindings) > MAX_BINDINGS:
            return bindings[: MAX_BINDINGS + 1]
        here = self.statement(name)
        last = self._last_certain(bindings, here)
        loops = [loop for loop in self.loops(name) if not (last and self.contains(loop, last.node))]
        return [
            binding
            for binding in bindings
            if binding is last
            or self.frame_of(binding.node) is not frame
            or isinstance(self.parent(binding.node), ast.NamedExpr)
            or (binding.kind == "with" and self.statement(binding.node) is here)
            or (self.precedes(binding.node, here) and not (last and position(binding.node) < position(last.node)))
            or any(self.contains(loop, binding.node) for loop in loops)
        ]

    def _last_certain(self, bindings: list[Binding], here: ast.stmt) -> Binding | None:
        """The latest binding that every path to `here` passes through. The body of a `with` always runs."""
        around = [node for node in (here, *self.ancestors(here)) if isinstance(node, ast.stmt)]
        blocks = {id(self.block_of(statement)) for statement in around}
        for binding in reversed(bindings):
            if binding.kind == "parameter":
                return binding
            statement = self.statement(binding.node)
            if binding.kind in ("augment", "other") or position(statement) >= position(here):
                continue
            block = getattr(statement, "body", None) if binding.kind == "loop" else self.block_of(statement)
            while binding.kind != "loop" and isinstance(owner := self.parent(statement), ast.With):
                if owner in around or self._may_swallow(owner):
                    break
                statement, block = owner, self.block_of(owner)
            if id(block) in blocks and not isinstance(self.parent(binding.node), ast.NamedExpr):
                return binding
        return None

    def is_read(self, target: ast.AST) -> bool:
        """Whether anything may see the value that a target or a parameter is given."""
        variable = self.variable(target)
        if variable is None or len(variable.bindings) > MAX_BINDINGS:
            return True
        uses = [*variable.reads, *(other.node for other in variable.bindings if other.kind == "augment")]
        return any(binding.node is target for use in reversed(uses) for binding in self.reaching(use))

    def sole_reads(self, target: ast.AST) -> Sequence[ast.expr]:
        """The reads that can see no other value than the one that a target or a parameter is given."""
        if isinstance(target, ast.Attribute):
            return self.attribute_reads.get(target.attr, []) if self.attribute_stores[target.attr] == [target] else []
        return [read for read in self.reads_of(target) if [given.node for given in self.reaching(read)] == [target]]

    def is_reflected(self, scope: Scope, name: str) -> bool:
        """Whether `locals()`, `eval`, a shell line or a pandas query such as `"a > @name"` may read a variable."""
        return scope in self._reflective_scopes or name in self._quoted_words

    @cached_property
    def _reflective_scopes(self) -> set[Scope]:
        scopes = {self.frame_of(node) for word in _FRAME_READERS for node in self.attribute_reads.get(word, ())}
        for node in self.unbound:
            if node.id in _REFLECTION and not (node.id == "vars" and getattr(self.parent(node), "args", None)):
                scopes.add(self.scope if node.id == "globals" else self.frame_of(node))
        return scopes

    @cached_property
    def _quoted_words(self) -> set[str]:
        texts = re.findall(_MAGIC_LINE, self.text) if self.kind == "notebook" else []
        if any(call.args for call, _ in self.method_calls("query", "eval")):  # a model's `eval()` takes no expression
            texts += (str(node.value) for node in self.nodes(ast.Constant))
        return set(re.findall(r"\w+", " ".join(texts)))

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
