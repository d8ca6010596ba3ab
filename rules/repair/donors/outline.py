"""A program as functions, and a function as a tree of statements, in any of the four languages.

The invariant: the `lead`, `head`, `opener`, body and `closer` of a statement, joined, are its original text.
"""

import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

import tree_sitter
import tree_sitter_python
from tree_sitter import Node

from rules.help import Sources
from rules.repair.donors.words import COMMENTS, Leaf, Word, leaves, with_gaps
from rules.repair.languages.grammar import GRAMMARS

_FUNCTIONS = ("function_definition", "method_declaration", "constructor_declaration")
_BLOCKS = ("block", "compound_statement", "constructor_body", "switch_block")
_CLAUSE = re.compile(r"(elif|else|except|except_group|finally|catch)_clause")
_STATEMENT = re.compile(r"\w+_statement|(local_variable_)?declaration|for_range_loop|switch_expression")
_CLASS = re.compile(r"(class|struct|enum|interface|record)_(definition|specifier|declaration)")
_NEVER_EDITED = re.compile(rf"{_CLASS.pattern}|\w*import\w*|preproc_include|(using|package)_declaration")
_REST_OF_LINE = re.compile(rb"[ \t;]*((#|//).*|/\*.*\*/[ \t]*)?(?=\n|\Z)")
_INDENT = re.compile(r"[ \t]*")


@dataclass(eq=False)
class Statement:
    """A simple statement, or the head of a compound one. An `else` is a statement of its own, beside its `if`."""

    words: tuple[Word, ...]
    line: int
    lead: str  # the line breaks, comments and indentation before it
    head: str
    opener: str = ""  # the opening brace, if there is one, and the rest of the line
    body: "list[Statement] | None" = None
    closer: str = ""
    is_fixed: bool = False  # a definition, an import or a docstring, which is neither lent nor changed

    def walk(self) -> Iterator["Statement"]:
        """Yield all that is nested in it, in the order of the source."""
        for inner in self.body or ():
            yield inner
            yield from inner.walk()

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(word.key for word in self.words)


@dataclass(eq=False)
class Function:
    """A function that is nested in no other, or else the top level of a file, which has no name."""

    path: str
    root: Statement
    indent: str
    before: str  # the rest of the file
    after: str
    lines: range
    shared: frozenset[str] = frozenset()  # the author's names that do not belong to one function

    @cached_property
    def statements(self) -> list[Statement]:
        return list(self.root.walk())

    @cached_property
    def parents(self) -> dict[Statement, Statement]:
        return {inner: outer for outer in (self.root, *self.statements) for inner in outer.body or ()}

    @cached_property
    def signature(self) -> list[str]:
        """Its name, and then those of its parameters."""
        return [word.text for word in self.root.words if word.binds]

    @property
    def name(self) -> str:
        return self.signature[0] if self.signature else ""

    @cached_property
    def locals(self) -> frozenset[str]:
        words = (word for statement in self.statements for word in statement.words)
        return frozenset((*self.signature[1:], *(word.key for word in words if word.binds and word.role == "name")))

    @cached_property
    def own_names(self) -> frozenset[str]:
        """The names that its author chose, as against those of the language and its libraries."""
        return self.locals | self.shared


@dataclass(frozen=True)
class Outline:
    """A whole program. `defined` are the names that every function of it can use."""

    functions: tuple[Function, ...]
    defined: frozenset[str]
    used: frozenset[str]

    def function_at(self, path: str, line: int) -> Function | None:
        """Return None for a line that lies in no function."""
        named = (each for each in self.functions if each.path == path and each.name)
        return next((each for each in named if line in each.lines), None)


def outline(sources: Sources, language: str) -> Outline:
    """Functions that do not parse are left out."""
    return _outline(tuple(sorted(sources.items())), language)


@lru_cache(maxsize=2048)  # a worker meets the same donors for each student
def _outline(sources: tuple[tuple[str, str], ...], language: str) -> Outline:
    files = [_File(path, text, language) for path, text in sources]
    functions = [function for file in files for function in file.functions]
    defined = frozenset(name for file in files for name in file.defined)
    used = frozenset(name for file in files for name in file.used)
    shared = defined
    if language == "python":  # no compiler vouches there that a name without a definition is a library's
        shared |= {name for name in used if not name.startswith(".") and not hasattr(builtins, name)}
    for function in functions:
        function.shared = shared
    return Outline(tuple(functions), defined, used)


@cache
def _parser(language: str) -> tree_sitter.Parser:
    if language in GRAMMARS:
        return GRAMMARS[language].parser
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))


def parses(text: str, language: str) -> bool:
    return not _parser(language).parse(text.encode()).root_node.has_error


@dataclass
class _File:
    """Reads one file. A line break is put before its text, so that the first statement has a lead like any other."""

    path: str
    text: str
    language: str
    functions: list[Function] = field(default_factory=list)
    defined: set[str] = field(default_factory=set)
    used: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._code = f"\n{self.text}".encode()
        self._at = 0
        self._holders: set[int] = set()  # the nodes that hold a function
        root = _parser(self.language).parse(self._code).root_node
        try:
            self._visit(root, in_class=False)
            if not root.has_error:
                self._at = 0
                self._add(Statement((), 1, "", "", body=self._all(root.named_children, root)), 0)
        except RecursionError:
            self.functions.clear()

    def _visit(self, node: Node, in_class: bool) -> bool:
        """Read the functions in a node, and the names outside them. Say whether there was a function."""
        has_function = False
        for index, child in enumerate(node.children):
            if child.type in _FUNCTIONS and child.child_by_field_name("body"):
                has_function = True
                self._holders.add(child.id)
                self._read_function(child, in_class)
            elif self._has_inner_scope(child):
                has_function |= self._visit(child, in_class or bool(_CLASS.fullmatch(child.type)))
            else:
                found = leaves(child, node.field_name_for_child(index), node, self._code)
                self._note([leaf.word for leaf in found], in_class)
        if has_function:
            self._holders.add(node.id)
        return has_function

    def _has_inner_scope(self, node: Node) -> bool:
        return bool(re.search(r"definition|_body|block|_list$|specifier|_declaration|preproc_if|ERROR", node.type))

    def _read_function(self, node: Node, in_class: bool) -> None:
        self._at = node.start_byte
        root, *rest = self._statements(node)
        words = [word for statement in root.walk() for word in statement.words]
        self.used.update(word.key for word in words if word.is_name)
        self._note([word for word in words if word.role == "member"], in_class=False)
        self._note([word for word in root.words if word.binds][:1], in_class)
        if not node.has_error and not rest and root.body is not None:
            self._add(root, node.start_byte)

    def _note(self, words: Sequence[Word], in_class: bool) -> None:
        """What a class defines is used both with a dot and without."""
        self.used.update(word.key for word in words if word.is_name)
        for word in (word for word in words if word.binds):
            self.defined.update((word.text, f".{word.text}") if in_class else (word.key,))

    def _add(self, root: Statement, start: int) -> None:
        before, after = self._code[:start].decode(), self._code[self._at :].decode()
        indent = _INDENT.match(before.rpartition("\n")[2])
        lines = range(root.line, self._code.count(b"\n", 0, self._at) + 1)
        self.functions.append(Function(self.path, root, indent[0] if indent else "", before, after, lines))

    def _all(self, nodes: Sequence[Node], parent: Node) -> list[Statement]:
        statements = []
        for node in (node for node in nodes if node.type not in COMMENTS):
            is_docstring = node.type == "expression_statement" and [c.type for c in node.children] == ["string"]
            if is_docstring or (parent.parent is None and node.id in self._holders) or _NEVER_EDITED.match(node.type):
                statements.append(self._statement(list(leaves(node, None, parent, self._code)), is_fixed=True))
                statements[-1].opener = self._rest_of_line()
            else:
                statements += self._statements(node)
        return statements

    def _statements(self, node: Node) -> list[Statement]:
        """A node gives several statements if it has several bodies, or words after its body."""
        statements, found = [], []
        for part in self._parts(node):
            if isinstance(part, Leaf):
                found.append(part)
            else:
                statements.append(self._statement(found))
                self._read_body(statements[-1], part)
                found = []
        if found:
            statements.append(self._statement(found))
            statements[-1].opener = self._rest_of_line()
        return statements

    def _parts(self, node: Node) -> list[Leaf | list[Node]]:
        """Return a statement's words, and between them its bodies. A body is a block, or a run of bare statements."""
        if node.type in _BLOCKS:
            return [[node]]
        parts: list[Leaf | list[Node]] = []
        for index, child in enumerate(node.children):
            name, last = node.field_name_for_child(index), parts[-1] if parts else None
            is_else_if = child.type == "if_statement" and isinstance(last, Leaf) and last.word.text == "else"
            is_body = name in (None, "body", "consequence", "alternative") and last is not None
            if is_else_if or _CLAUSE.fullmatch(child.type):
                parts += self._parts(child)
            elif is_body and (child.type in _BLOCKS or _STATEMENT.fullmatch(child.type)):
                if isinstance(last, list):
                    last.append(child)
                else:
                    parts.append([child])
            else:
                parts += leaves(child, name, node, self._code)
        return parts or list(leaves(node, None, node, self._code))

    def _statement(self, found: Sequence[Leaf], is_fixed: bool = False) -> Statement:
        lead = self._take(found[0].start) if found else ""
        line = self._code.count(b"\n", 0, self._at)
        head = self._take(found[-1].end) if found else ""
        return Statement(with_gaps(found, self._code), line, lead, head, is_fixed=is_fixed)

    def _read_body(self, statement: Statement, nodes: list[Node]) -> None:
        block = nodes[0] if len(nodes) == 1 and nodes[0].type in _BLOCKS else None
        has_braces = block is not None and block.child_count > 0 and block.children[0].type == "{"
        brace = self._take(block.children[0].end_byte) if block and has_braces else ""
        statement.opener = brace + self._rest_of_line()
        statement.body = self._all(block.named_children if block else nodes, nodes[0])
        if block and has_braces:
            statement.closer = self._take(block.end_byte) + self._rest_of_line()

    def _rest_of_line(self) -> str:
        found = _REST_OF_LINE.match(self._code, self._at)
        return self._take(found.end()) if found else ""

    def _take(self, end: int) -> str:
        start, self._at = self._at, max(end, self._at)
        return self._code[start : self._at].decode()
