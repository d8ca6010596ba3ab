"""Writes the student's file with some of an alignment's changes. All that they do not touch keeps its text."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from rules.repair.donors.alignment import Alignment, Change, Words
from rules.repair.donors.naming import NEW_NAME
from rules.repair.donors.outline import Function, Outline, Statement
from rules.repair.donors.words import spelt

_JUMPS = ("return", "break", "continue", "raise", "throw")
_FOLLOWS = {"elif": ("if", "elif"), "else": ("if", "elif", "else", "for", "while", "except")}
_USUAL_STEP = "    "


@dataclass(eq=False)
class Placed:
    """A statement of the changed function. It has no `original` if it is the donor's."""

    original: Statement | None
    words: Words
    body: "list[Placed] | None"
    comments: str = ""  # those that stood before a deleted statement

    def walk(self) -> Iterator["Placed"]:
        for inner in self.body or ():
            yield inner
            yield from inner.walk()

    @property
    def first(self) -> str:
        return self.words[0].text if self.words else ""


def arranged(alignment: Alignment, changes: Collection[Change]) -> Placed:
    """Return the function with these changes.

    A statement goes into the innermost open block that holds it in either function. It never closes a block that the
    student's next statement still belongs to.
    """
    done = {(change.action, change.row): change for change in changes}
    top: list[Placed] = []
    rows = alignment.rows
    staying = [row for row, (ours, _) in enumerate(rows) if ours and not {("delete", row), ("move", row)} & done.keys()]
    opened: list[tuple[int, list[Placed]]] = []
    comments = ""
    for row, (ours, theirs) in enumerate(rows):
        change = done.get(("insert", row)) or done.get(("rewrite", row))
        if ours and ("delete", row) in done:
            comments += ours.lead.rpartition("\n")[0]
        elif shown := ours or (change and theirs):
            in_ours, in_theirs = alignment.ancestors[row]
            if row in staying:
                homes = {*in_ours, *(outer for outer in in_theirs if rows[outer][0] is None)}
            else:
                following = next((alignment.ancestors[other][0] for other in staying if other > row), [])
                homes = {*in_theirs, *(outer for outer in following if outer < row)}
            while opened and opened[-1][0] not in homes:
                opened.pop()
            placed = Placed(ours, change.words if change else shown.words, None if shown.body is None else [], comments)
            (opened[-1][1] if opened else top).append(placed)
            comments = ""
            if placed.body is not None:
                opened.append((row, placed.body))
    return Placed(alignment.function.root, alignment.function.root.words, top, comments)


def is_plausible(root: Placed, function: Function, program: Outline) -> bool:
    """Say whether it is worth a run: no block is left empty, no statement is cut off, and no name loses its meaning."""
    statements = list(root.walk())
    for outer in (root, *statements):
        was_filled = outer.original is None or bool(outer.original.body)
        if outer.body is not None and ((was_filled and not outer.body) or not _is_in_order(outer.body, function)):
            return False
    defined = {*function.signature, *program.defined}
    defined.update(word.key for statement in statements for word in statement.words if word.binds)
    for statement in statements:
        old = statement.original.keys if statement.original else ()
        for word in (word for word in statement.words if word.is_name and word.key not in defined):
            is_new = (word.text.startswith(NEW_NAME) or word.key in function.own_names) and word.key not in old
            if is_new or word.key in function.locals:
                return False
    return True


def _is_in_order(body: list[Placed], function: Function) -> bool:
    for before, after in pairwise([None, *body]):
        assert after
        if after.first in _FOLLOWS and (before is None or before.first not in _FOLLOWS[after.first]):
            return False
        if before and before.first in _JUMPS and not _does_nothing(after, function):
            return False
    return True


def _does_nothing(placed: Placed, function: Function) -> bool:
    """Say whether a statement is the student's, and was idle or out of reach in the original too."""
    if placed.original is None:
        return False
    follows_jump = any(key in _JUMPS for elder in _elders(placed.original, function) for key in elder.keys[:1])
    return follows_jump or placed.first == "pass" or placed.original.is_fixed


def _elders(statement: Statement, function: Function) -> list[Statement]:
    siblings = function.parents[statement].body or []
    return siblings[: siblings.index(statement)]


def _were_neighbours(before: Placed, after: Placed, function: Function) -> bool:
    return after.original is not None and _elders(after.original, function)[-1:] == [before.original]


def written(root: Placed, function: Function, language: str) -> str:
    """Return the text of the whole file."""
    writer = _Writer(function, has_braces=language != "python")
    text = writer.statement(root, function.indent, function.indent) + root.comments
    return f"{function.before}{text}{function.after}".removeprefix("\n")


@dataclass
class _Writer:
    function: Function
    has_braces: bool
    _step: str = field(init=False)

    def __post_init__(self) -> None:
        first = next(iter(self.function.statements), None)
        self._step = ((first and _indent(first)) or "").removeprefix(self.function.indent) or _USUAL_STEP

    def statement(self, placed: Placed, indent: str, old_indent: str | None) -> str:
        """Write a statement without its lead. It stands at `indent`, and stood at `old_indent`."""
        original = placed.original
        head = original.head if original and placed.words == original.words else spelt(placed.words)
        opener, closer = (original.opener, original.closer) if original else ("", "")
        if placed.body is None:
            return head + opener
        is_same = original is not None and [inner.original for inner in placed.body] == original.body
        is_still = is_same and indent == old_indent
        if not self.has_braces and not placed.body and placed.words:
            return f"{head}{opener}\n{indent}{self._step}pass"
        if self.has_braces and not closer and not is_same and placed.words:
            opener, closer = f" {{{opener}", f"\n{indent}}}"
        elif closer and not is_still:
            comments, _, brace = closer.rpartition("\n")
            closer = f"{comments}\n{indent}{brace.lstrip()}"
        return head + opener + "".join(self._body(placed, indent, old_indent, is_still)) + closer

    def _body(self, placed: Placed, indent: str, old_indent: str | None, is_still: bool) -> Iterator[str]:
        olds = (_indent(each) for each in (placed.original and placed.original.body) or ())
        old = next((each for each in olds if each is not None), None)
        if placed.original is self.function.root and not placed.words:
            inner = ""
        elif old is not None and old_indent is not None and old.startswith(old_indent):
            inner = indent + old.removeprefix(old_indent)
        else:
            inner = indent + self._step
        for before, each in pairwise([None, *(placed.body or ())]):
            assert each
            lead, own = (each.original.lead, _indent(each.original)) if each.original else ("", None)
            follows_brace = before and before.original and before.original.closer and own is None
            if is_still or (before and follows_brace and _were_neighbours(before, each, self.function)):
                here = inner if own is None else own
                was = own if own is not None else old if old is not None else here
                yield each.comments + lead + self.statement(each, here, was)
            else:
                comments = each.comments + lead.rpartition("\n")[0]
                yield f"{comments}\n{inner}{self.statement(each, inner, own)}"


def _indent(statement: Statement) -> str | None:
    """Return None for a statement that does not start a line."""
    return statement.lead.rpartition("\n")[2] if "\n" in statement.lead else None
