"""Ways to make an edit of one module. Each changes as little text as it can, so spacing and comments stay."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence

from rules.memo import remembered
from rules.repair.catalogue.reading import ATOM, Node, Reading, binding_of
from rules.repair.edits import Edit, Kind, Splice, narrowed
from rules.source.scopes import COMPREHENSIONS, Variable
from rules.source.syntax import called

_INSTEAD = "{old} 부분을 {new} 코드로 바꾸면 결과가 맞는다."
# The general edits, whose reason only says what changed, by how often such an edit is the cure.
COMMON, USUAL, RARE, FAR_FETCHED = (Kind(_INSTEAD, prior) for prior in (0.5, 0.35, 0.2, 0.1))


# A search can try only so many edits, so a large module gets none of the least likely ones.
_NEVER_OFFERED, _LEAST_PRIOR_PER_SITE, _ALWAYS_OFFERED = 0.025, 1.5e-4, 0.1
_ORPHANING_WEIGHT = 0.5  # of an edit after which nothing reads some variable
_IDLING_WEIGHT = 0.1  # likewise for the variable of a comprehension, which would then only repeat one value
_COLLECTIONS = ("list", "set", "dict", "deque", "Counter", "OrderedDict")


def by_rank(rank: float) -> float:
    """Return the weight of one of several choices. The first, whose rank is 0, has 1."""
    return 4 / (4 + rank)


def is_blank(value: ast.expr) -> bool:
    """Say whether an expression is a constant or makes an empty collection."""
    if isinstance(value, ast.Call):
        return called(value) == "defaultdict" or (called(value) in _COLLECTIONS and not value.args)
    return isinstance(value, ast.Constant) or getattr(value, "elts", getattr(value, "keys", None)) == []


class Code(Reading):
    """The methods that make an edit yield it, or yield nothing where it cannot be made."""

    def allows(self, kind: Kind) -> bool:
        return kind.prior >= min(max(_LEAST_PRIOR_PER_SITE * len(self.sites), _NEVER_OFFERED), _ALWAYS_OFFERED)

    def between(self, left: ast.AST, right: ast.AST) -> str:
        return self.module.text[self.span(left)[1] : self.span(right)[0]]

    def with_parts(self, node: ast.AST, parts: Mapping[Node, str]) -> str:
        """Return the text of a node with other text for some of the nodes inside it."""
        return self._spliced(node, [Splice(*self.span(part), text) for part, text in parts.items()])

    def exchanged(self, node: ast.AST, first: ast.AST, second: ast.AST) -> str:
        return self.with_parts(node, {first: self.text(second), second: self.text(first)})

    def with_sign(self, node: ast.AST, pairs: Sequence[tuple[ast.expr, ast.expr]], old: str, new: str) -> str:
        """Return the text of a node with another operator between each of these pairs of operands."""
        splices = []
        for left, right in pairs:
            gap = self.between(left, right)
            sign = f" {new} " if new[0].isalpha() and f" {old} " not in gap else new
            splices.append(Splice(self.span(left)[1], self.span(right)[0], gap.replace(old, sign, 1)))
        return self._spliced(node, splices)

    def without(self, node: ast.AST, items: Sequence[ast.AST], item: ast.AST) -> str:
        """Return the text of a node less one of the items that commas separate in it, unless that is in parentheses."""
        (start, end), index = self.span(item), items.index(item)
        if index + 1 < len(items):
            end = self.span(items[index + 1])[0]
        elif index:
            start = self.span(items[index - 1])[1]
        dropped = self.module.text[start:end]
        return self._spliced(node, [Splice(start, end, "")] if dropped.count("(") == dropped.count(")") else [])

    def _spliced(self, node: ast.AST, splices: list[Splice]) -> str:
        text, offset = self.text(node), self.span(node)[0]
        for start, end, new in sorted(splices, reverse=True):
            text = text[: start - offset] + new + text[end - offset :]
        return text

    def under(self, header: str, body: str) -> str:
        """Return a compound statement."""
        return f"{header}:\n{textwrap.indent(body, self.step)}"

    def replace(self, kind: Kind, node: ast.AST, new: str, family: str = "") -> Iterator[Edit]:
        """Replace an expression, with parentheses if its place needs them, or a simple statement."""
        if isinstance(node, ast.expr) and self.allows(kind) and not new.isidentifier():
            try:
                with warnings.catch_warnings(action="ignore"):
                    tree = ast.parse(f"({new})", mode="eval").body
            except (SyntaxError, ValueError):
                return
            if self._needs_parentheses(node, tree):
                new = f"({new})"
        call = self.module.parent(node)
        if (
            isinstance(node, ast.GeneratorExp)
            and isinstance(call, ast.Call)
            and self.span(node)[1] == self.span(call)[1]
        ):
            new = f"({new})"  # its parentheses are those of the call
        yield from self.retype(kind, node, new, family)

    def retype(self, kind: Kind, node: ast.AST, new: str, family: str = "") -> Iterator[Edit]:
        """Put other text exactly in a node's place."""
        if self.allows(kind) and new not in self._cancelling(node):
            yield self.edit(self._weighed(kind, node, new), node, new, family)

    @remembered
    def _cancelling(self, node: ast.AST) -> set[str]:
        """Return a node's own text, and those with which it would cancel or repeat a neighbour, as in `x - x`.

        Such an edit only switches the node off, and another one drops it.
        """
        parent, others = self.module.parent(node), []
        is_sum_or_product = isinstance(getattr(parent, "op", None), (ast.Add, ast.Mult, ast.Pow))
        if isinstance(parent, (ast.Compare, ast.BoolOp, ast.BinOp)) and not is_sum_or_product:
            others = [self.text(side) for side in ast.iter_child_nodes(parent) if isinstance(side, ast.expr)]
        elif isinstance(parent, (ast.Tuple, ast.List, ast.Set)) and len(parent.elts) > 3:
            items = list(map(self.text, parent.elts))
            others = items if len(set(items)) == len(items) else []
        return {self.text(node), *others}

    def edit(self, kind: Kind, node: ast.AST, new: str, family: str = "") -> Edit:
        """The line of the edit is the one at which the text first changes."""
        old, start = self.text(node), self.span(node)[0]
        splices = narrowed(start, old, new)
        line = vars(node)["lineno"] + old.count("\n", 0, splices[0].start - start)
        return Edit(self.module.path, splices, kind, (line,), old, new, family or f"{old} {new}")

    def _weighed(self, kind: Kind, node: ast.AST, new: str) -> Kind:
        """A student who sets a variable mostly means to read it, so an edit that takes its last read is less likely."""
        orphans = [each for each in self._read_only_in(node) if each.name not in re.findall(r"\w+", new)]
        if any(isinstance(each.scope.node, COMPREHENSIONS) for each in orphans):
            return kind.times(_IDLING_WEIGHT)
        return kind.times(_ORPHANING_WEIGHT) if orphans else kind

    @remembered
    def _read_only_in(self, node: ast.AST) -> list[Variable]:
        """Return the variables from outside a node that nothing else reads."""
        module = self.module
        reads = {module.variable(part) for part in ast.walk(node) if isinstance(part, ast.Name)}
        outer = (each for each in reads if each and each.reads and not module.contains(node, each.scope.node))
        return [each for each in outer if all(module.contains(node, read) for read in each.reads)]

    def add_argument(self, kind: Kind, call: ast.Call, argument: str) -> Iterator[Edit]:
        """Give a call one more argument, in place of a keyword argument of the same name if it has one."""
        name, is_keyword, _ = argument.partition("=")
        given: list[ast.AST] = [*call.args, *(call.keywords if is_keyword else ())]
        if namesake := next((each for each in call.keywords if is_keyword and each.arg == name), None):
            text = self.with_parts(call, {namesake: argument})
        elif given:
            last = max(given, key=self.span)
            is_bare_generator = self.span(last)[1] == self.span(call)[1]
            longer = f"{self.text(last)}, {argument}"
            text = self.with_parts(call, {last: f"({longer})" if is_bare_generator else longer})
        elif call.keywords:
            text = self.with_parts(call, {call.keywords[0]: f"{argument}, {self.text(call.keywords[0])}"})
        else:
            text = f"{self.text(call)[:-1]}{argument})"
        yield from self.retype(kind, call, text, argument)

    def insert(self, kind: Kind, before: ast.stmt, new: str) -> Iterator[Edit]:
        """Add statements before one."""
        if (
            self.allows(kind)
            and self.starts_line(before)
            and not self.is_elif(before)
            and not getattr(before, "decorator_list", None)
        ):
            start = self._starts[before.lineno - 1]
            splice = Splice(start, start, textwrap.indent(new, self.indent(before)) + "\n")
            yield Edit(self.module.path, (splice,), kind, (before.lineno,), "", new)

    def append(self, kind: Kind, after: ast.stmt, new: str) -> Iterator[Edit]:
        """Add statements after one, at its depth."""
        if self.starts_line(after):
            last = after.end_lineno or after.lineno
            end = self._starts[last] - 1
            splice = Splice(end, end, "\n" + textwrap.indent(new, self.indent(after)))
            yield Edit(self.module.path, (splice,), kind, (last,), "", new, anchor=after.lineno)

    def restate(self, kind: Kind, statements: Sequence[ast.stmt], new: str, line: int = 0) -> Iterator[Edit]:
        """Replace consecutive statements by others. With no text they are removed, so their block must have more."""
        first, last = statements[0], statements[-1]
        if not self.starts_line(first) or not self.allows(kind):
            return
        kind = self._weighed(kind, first, new)
        start, end = self.span(first)[0], self.span(last)[1]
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
        parent, (start, end) = self.module.parent(node), self.span(node)
        if binding_of(new) == ATOM:
            return False
        if node in (getattr(parent, "func", None), getattr(parent, "value", None)):
            tight = isinstance(parent, (ast.Call, ast.Attribute, ast.Subscript, ast.Starred))
        else:
            is_first = isinstance(parent, ast.BinOp) and parent.left is node and not isinstance(parent.op, ast.Pow)
            tight = not isinstance(parent, ast.stmt) and binding_of(new) + is_first <= binding_of(parent) < ATOM
        enclosed = self.module.text[start - 1 : start] == "(" and self.module.text[end : end + 1] == ")"
        return tight and not enclosed


def joined(edits: Sequence[Edit]) -> Edit:
    """Return several edits of one file as one, which takes its kind and main line from the first."""
    first = edits[0]
    splices = tuple(sorted(splice for edit in edits for splice in edit.splices))
    lines = tuple(dict.fromkeys(line for edit in edits for line in edit.lines))
    return Edit(first.path, splices, first.kind, lines, first.old, first.new)
