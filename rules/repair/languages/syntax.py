"""One file of C, C++ or Java, parsed, and the means to make edits of it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from reference_impls.common.text import decode
from rules.memo import remembered
from rules.repair.edits import Edit, Kind, Splice, narrowed
from rules.repair.languages.grammar import Grammar

LOOPS = ("for", "each", "while", "do")
JUMPS = ("return", "break", "continue", "throw")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_WORDS = {"and": "&&", "or": "||", "not": "!"}
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >> >>>", "+ -", "* / %")
# How tightly each operator binds. An operand that is no operation binds at `TIGHTEST`.
BINDING = {operator: level for level, operators in enumerate(_LEVELS, 1) for operator in operators.split()}
PREFIX, TIGHTEST = 11, 12


def text_of(data: bytes) -> str:
    """Return a file's text with a newline for each line end. Raises `InputError` if it is no text."""
    return decode(data).replace("\r\n", "\n").replace("\r", "\n")


class Syntax:
    """Meets `Text`. It parses a copy with one byte for each character, so a node's offsets are those of the text."""

    def __init__(self, path: str, text: str, grammar: Grammar) -> None:
        self.path, self.text, self.grammar = path, text, grammar
        self.root = grammar.parser.parse(re.sub(r"[^\0-\x7f]", "_", text).encode()).root_node
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", text))]
        self._by_role: dict[str, list[Node]] = defaultdict(list)
        for node in self.within(self.root):
            self._by_role[self.role(node)].append(node)

    def role(self, node: Node | None) -> str:
        return self.grammar.roles.get(node.type, node.type) if node else ""

    def nodes(self, *roles: str) -> list[Node]:
        return [node for role in roles for node in self._by_role.get(role, ()) if not node.has_error]

    def within(self, top: Node, *roles: str) -> Iterator[Node]:
        """Yield a node and all below it in the order of the text, or only those with one of these roles."""
        waiting = [top]
        while waiting:
            node = waiting.pop()
            waiting += reversed(node.named_children)
            if not roles or self.role(node) in roles:
                yield node

    def around(self, node: Node, *roles: str) -> Node | None:
        """Return the nearest node above with one of these roles."""
        outer = node.parent
        while outer and self.role(outer) not in roles:
            outer = outer.parent
        return outer

    def parts(self, node: Node | None) -> list[Node]:
        return [child for child in node.named_children if self.role(child) != "comment"] if node else []

    def part(self, node: Node, field: str) -> Node | None:
        return node.child_by_field_name(self.grammar.fields.get(field, field))

    def sides(self, node: Node) -> tuple[Node, Node]:
        """Return the operands of a binary operation or an assignment."""
        left, *_, right = self.parts(node)
        return left, right

    def operator(self, node: Node | None) -> str:
        sign = node.child_by_field_name("operator") if node else None
        return _WORDS.get(sign.type, sign.type) if sign else ""

    def bare(self, node: Node) -> Node:
        """Return an expression without the parentheses around it."""
        while self.role(node) == "parentheses" and len(self.parts(node)) == 1:
            node = self.parts(node)[0]
        return node

    def condition(self, node: Node) -> Node | None:
        test = self.part(node, "condition")
        return self.bare(test) if test else None

    @remembered
    def tests(self, *roles: str) -> list[Node]:
        """Return the conditions of the nodes with these roles."""
        return [test for test in map(self.condition, self.nodes(*roles)) if test]

    def last_in(self, body: Node | None) -> Node | None:
        return next(reversed(self.statements(body)), None) if body else None

    def last_body(self, node: Node) -> Node | None:
        """Return the body of a loop, or the last branch of an `if`."""
        return self.part(node, "body") or self.otherwise(node) or self.part(node, "consequence")

    def otherwise(self, node: Node) -> Node | None:
        """Return the statement after the `else` of an `if`."""
        branch = self.part(node, "alternative")
        return self.parts(branch)[0] if branch and branch.type == "else_clause" else branch

    def statements(self, node: Node) -> list[Node]:
        """Return the statements of a block or of a case, or a single statement itself."""
        if self.role(node) == "case":
            labels = ("switch_label",)
            return [part for part in self.parts(node) if part != self.part(node, "value") and part.type not in labels]
        return self.parts(node) if self.role(node) == "block" else [node]

    def callee(self, call: Node) -> tuple[Node | None, Node | None]:
        """Return the object of a call, if it has one, and the name of its function."""
        function = self.part(call, "function")
        if function is None:
            return self.part(call, "object"), self.part(call, "name")
        if self.role(function) == "field":
            return self.part(function, "argument"), self.part(function, "field")
        return None, self.part(function, "name") or function

    def called(self, node: Node | None) -> str:
        return self.code(self.callee(node)[1]) if node and self.role(node) == "call" else ""

    def arguments(self, call: Node) -> list[Node]:
        return self.parts(self.part(call, "arguments"))

    def subscript(self, node: Node) -> Node | None:
        return self.part(node, "index") or next(iter(self.parts(self.part(node, "indices"))), None)

    def function_name(self, function: Node) -> str:
        named = self.part(function, "name") or self.part(function, "declarator")
        words = re.findall(r"\w+", self.code(named).partition("(")[0])
        return str(words[-1]) if words else ""

    def function_around(self, node: Node) -> Node:
        """Return the function that holds a node, or else the whole file."""
        return self.around(node, "function") or self.root

    def code(self, node: Node | None) -> str:
        return self.text[node.start_byte : node.end_byte] if node else ""

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def lines(self, node: Node) -> range:
        return range(self.line(node.start_byte), self.line(node.end_byte - 1) + 1)

    def indent(self, node: Node) -> str:
        line = self.text[self._line_starts[self.line(node.start_byte) - 1] : node.start_byte]
        return line[: len(line) - len(line.lstrip())]

    def binding(self, node: Node) -> int:
        role = self.role(node)
        if role == "binary":
            return BINDING.get(self.operator(node), 0)
        if role in ("ternary", "assignment", "lambda", "comma_expression", "instanceof_expression"):
            return 0
        return PREFIX if role in ("unary", "cast", "pointer_expression") else TIGHTEST

    @remembered
    def binding_of(self, code: str) -> int:
        """Return how tightly an expression that is not in the file binds."""
        statement = self.grammar.parser.parse(f"return {code};".encode()).root_node.children[0]
        return min(map(self.binding, self.parts(statement)), default=0)

    def operand(self, node: Node, binding: int) -> str:
        """Return a node's code as the operand of an operator that binds so tightly."""
        return f"({self.code(node)})" if self.binding(node) < binding else self.code(node)

    def replace(self, node: Node, new: str, kind: Kind, family: str = "") -> Edit:
        """Put code in a node's place, in parentheses if it binds less tightly than that place asks."""
        old, parent = self.code(node), node.parent
        if parent and self.role(parent) in ("binary", "unary", "cast", "pointer_expression"):
            needed = self.binding(parent) + (self.role(parent) == "binary" and node != self.sides(parent)[0])
        else:
            is_object = parent and self.role(parent) in ("field", "call", "index") and self.parts(parent)[0] == node
            needed = TIGHTEST if is_object else 0
        joins_sign = new.startswith("-") and self.text.endswith("-", 0, node.start_byte)
        new = f"({new})" if joins_sign or (needed and self.binding_of(new) < needed) else new
        splices = self._splices(node, new)
        line = self.line(splices[0].start if splices else node.start_byte)
        return Edit(self.path, splices, kind, (line,), old, new, family)

    def wrap(self, node: Node, form: str, kind: Kind, family: str = "") -> Edit:
        """Put an expression into a form such as `@ + 1` or `abs(@)`, in which `@` stands for it."""
        is_enclosed = re.search(r"[(\[]@[)\],]", form)
        inner = self.operand(node, 0 if is_enclosed else self.binding_of(form.replace("@", "x")))
        return self.replace(node, form.replace("@", inner), kind, family)

    def change(self, shown: Node, changes: dict[Node, str], kind: Kind, family: str = "") -> Edit:
        """Replace several nodes at once. The student is told of it as a change of `shown`, which holds them."""
        ordered = sorted(changes, key=lambda node: node.start_byte)
        splices = tuple(s for node in ordered for s in self._splices(node, changes[node]))
        lines = tuple(dict.fromkeys(self.line(node.start_byte) for node in changes))
        new = self.spliced(shown.start_byte, shown.end_byte, splices)
        return Edit(self.path, splices, kind, lines, self.code(shown), new, family)

    def delete(self, statement: Node, kind: Kind, family: str = "") -> Edit:
        """Take a statement away, with its lines if it has them to itself. One that must be there becomes empty."""
        start, end = statement.start_byte, statement.end_byte
        lines, old = (self.line(start),), self.code(statement)
        if self.role(statement.parent) not in ("block", "case"):
            return Edit(self.path, (Splice(start, end, "{}"),), kind, lines, old, "", family)
        head, rest = self._line_starts[lines[0] - 1], re.compile(r"[ \t]*\n").match(self.text, end)
        if rest and not self.text[head:start].strip():
            start, end = head, rest.end()
        return Edit(self.path, (Splice(start, end, ""),), kind, lines, old, "", family)

    def insert(self, statement: Node, new: str, kind: Kind, after: bool = True, family: str = "") -> Edit:
        """Add a statement on a line of its own. Beside a body without braces, both get braces."""
        start, end, indent = statement.start_byte, statement.end_byte, self.indent(statement)
        if self.role(statement.parent) not in ("block", "case"):
            opening, closing = ("{ ", f" {new} }}") if after else (f"{{ {new} ", " }")
            splices: tuple[Splice, ...] = (Splice(start, start, opening), Splice(end, end, closing))
        elif after:
            remark = re.compile(r"[ \t]*//.*").match(self.text, end)
            end = remark.end() if remark else end
            splices = (Splice(end, end, f"\n{indent}{new}"),)
        else:
            splices = (Splice(start, start, f"{new}\n{indent}"),)
        return Edit(self.path, splices, kind, (self.line(end - 1 if after else start),), "", new, family)

    def _splices(self, node: Node, new: str) -> tuple[Splice, ...]:
        """A token is replaced whole, since two edits of its characters would make nonsense together."""
        old = self.code(node)
        is_token = not node.named_child_count or self.role(node) in ("string", "character")
        return (
            (Splice(node.start_byte, node.end_byte, new),)
            if is_token and old != new
            else narrowed(node.start_byte, old, new)
        )

    def spliced(self, start: int, end: int, splices: tuple[Splice, ...]) -> str:
        """Return a stretch of the text with splices that lie in it."""
        pieces = []
        for splice in sorted(splices):
            pieces += [self.text[start : splice.start], splice.text]
            start = splice.end
        return "".join([*pieces, self.text[start:end]])
