"""Edits of one token, for a C, C++ or Java program that does not compile."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from rules.repair.edits import Edit, Kind, Splice
from rules.repair.languages.syntax import Syntax

MISSING = Kind("{new} 기호가 빠져 있어 컴파일되지 않는다.", 1, named=True)
MISSPELT = Kind("{new} 이름을 써야 할 자리에 선언되지 않은 {old} 이름을 써서 컴파일되지 않는다.", 1, named=True)
# Many a mark makes a file compile without being what its author meant, so these count only if the result is right.
PERHAPS_MISSING = Kind(MISSING.reason, 1, named=True, often_lucky=True)
SURPLUS = Kind("{old} 기호가 하나 더 있어 컴파일되지 않는다.", 1, named=True, often_lucky=True)
MISTAKEN = Kind("{new} 기호를 써야 할 자리에 {old} 기호를 써서 컴파일되지 않는다.", 1, named=True, often_lucky=True)

_TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|(?P<code>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S)""", re.DOTALL)
_HEAD = re.compile(r"[\s}]*(?:else\b\s*)?(?:(?:if|for|while)?\s*\(.*\))?$")  # of a statement that has a body
_MARKS = ';)},(]{"'
_CONFUSED = {",": ";", ":": ";", ";": ",", ".": ",", "]": ")", ")": "]", "}": ")"}
_COMMON_NAMES = "printf scanf cout cin endl return else while main String System println length equals true false"
_LINES_BEFORE = 2  # with code. A compiler notices what is missing only at the next token.


def mends(syntax: Syntax, line: int) -> Iterator[Edit]:
    """Yield the edits near the line of a compiler's error after which the file parses, the likeliest first."""
    tokens = [found for found in _TOKEN.finditer(syntax.text) if found["code"]]
    written = sorted({number for found in tokens if (number := syntax.line(found.start())) <= line})
    near = [found for found in tokens if syntax.line(found.start()) in written[-1 - _LINES_BEFORE :]]
    names = _names(syntax, tokens, [found for found in near if syntax.line(found.start()) == line])
    for edit in [*_marks(syntax, tokens, near), *names] if syntax.root.has_error else names:
        text = syntax.spliced(0, len(syntax.text), edit.splices)
        if not Syntax(syntax.path, text, syntax.grammar).root.has_error:
            yield edit


def _marks(syntax: Syntax, tokens: list[re.Match[str]], near: list[re.Match[str]]) -> Iterator[Edit]:
    """A mark is likeliest to be missing at the end of a line. A closing brace may be missing far from the error."""
    for found in _ends_of_blocks(syntax, tokens):
        yield _edit(syntax, found.end(), "", " }", MISSING)
    line_end = re.compile(r"[ \t]*(?:\n|//|$)")
    ordered = sorted(near, key=lambda found: (not line_end.match(syntax.text, found.end()), -found.start()))
    for mark in _MARKS:
        for found in ordered:
            line = syntax.text[: found.end()].rpartition("\n")[2]
            ends_statement = mark == ";" and line_end.match(syntax.text, found.end()) and not _HEAD.match(line)
            yield _edit(syntax, found.end(), "", mark, MISSING if ends_statement else PERHAPS_MISSING)
        if mark == ";":
            confused = (found for found in ordered if found[0] in _CONFUSED)
            yield from (_edit(syntax, found.start(), found[0], _CONFUSED[found[0]], MISTAKEN) for found in confused)
    yield from (_edit(syntax, found.start(), found[0], "", SURPLUS) for found in ordered if not found[0][0].isalnum())


def _ends_of_blocks(syntax: Syntax, tokens: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    """Yield the tokens after which the indentation says that a block has ended, although no brace closes it."""
    opened: list[int] = []  # the indentation of the line of each open brace
    depth = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        if before and syntax.line(before.end() - 1) != syntax.line(token.start()):
            depth = len(syntax.text[: token.start()].rpartition("\n")[2].expandtabs(4))
            if opened and before[0] in ";}" and (depth < opened[-1] if token[0] == "}" else depth <= opened[-1]):
                yield before
        if token[0] == "{":
            opened.append(depth)
        elif token[0] == "}" and opened:
            opened.pop()


def _names(syntax: Syntax, tokens: list[re.Match[str]], on_line: list[re.Match[str]]) -> list[Edit]:
    """A name that only this line has may be a misspelling of one that others have."""
    elsewhere = {found[0] for found in tokens if found not in on_line and found[0].isidentifier()}
    known = {name.casefold(): name for name in (*_COMMON_NAMES.split(), *sorted(elsewhere))}
    strange = (found for found in on_line if found[0].isidentifier() and found[0] not in known.values())
    return [
        _edit(syntax, found.start(), found[0], known[close], MISSPELT)
        for found in strange
        for close in get_close_matches(found[0].casefold(), known, 2, 0.65)
    ]


def _edit(syntax: Syntax, start: int, old: str, new: str, kind: Kind) -> Edit:
    splices = (Splice(start, start + len(old), new),)
    return Edit(syntax.path, splices, kind, (syntax.line(start - (not old)),), old, new.strip())
