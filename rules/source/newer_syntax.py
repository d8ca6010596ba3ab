"""The syntax of Python 3.12 to 3.14 respelt for 3.11, on the same lines. It is for analysis only and is never run."""

import re
from contextlib import suppress
from typing import NamedTuple

_START = re.compile(r"""#[^\n]*|(?<!\w)([A-Za-z]{0,2})('''|\"\"\"|'|")""")
_TEXT = re.compile(r"\\N\{[^}]*\}|\\[^{}]|\{\{|.", re.DOTALL)
_ALIAS = r"(?m)^([ \t]*)type[ \t]+(\w+)[ \t]*(\[[^\n]*?\])?[ \t]*=(?!=)"
_GENERIC = r"(?m)^([ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+\w+)[ \t]*(\[(?s:.*?)\])(?=[ \t]*[(:])"
_HANDLER = r"(?m)^([ \t]*except\b\*?[ \t]*)([\w.]+(?:[ \t]*,[ \t]*[\w.]+)+)(?=[ \t]*:)"
# In Python 2, `except A, name:` binds a name. Only a class stands there in 3.14.
_EXCEPTION_LAST = r",.*,|,\s*(?:\w+\.)*[A-Z]\w*[a-z]\w*$|,\s*(?!self\.)\w+\.\w+$"


class Respelt(NamedTuple):
    """`version` is the oldest Python that takes the original, or empty if nothing was respelt."""

    text: str
    version: tuple[int, ...]
    type_parameters: frozenset[str]


def respell(text: str) -> Respelt:
    """Return the text without type parameters, `type` statements, bare `except A, B`, t-strings and new f-strings."""
    versions: list[tuple[int, ...]] = [()]
    parameters: set[str] = set()

    def without_parameters(brackets: str) -> str:
        versions.append((3, 13) if "=" in brackets else (3, 12))
        parameters.update(re.findall(r"[\[,]\s*\**(\w+)", brackets))
        return "\\\n" * brackets.count("\n")

    def handler(match: re.Match[str]) -> str:
        if not re.search(_EXCEPTION_LAST, match[2]):
            return match[0]
        versions.append((3, 14))
        return f"{match[1]}({match[2]})"

    text = re.sub(_ALIAS, lambda match: f"{match[1]}{match[2]}{without_parameters(match[3] or '')} = lambda:", text)
    text = re.sub(_GENERIC, lambda match: match[1] + without_parameters(match[2]), text)
    text = re.sub(_HANDLER, handler, text)
    with suppress(SyntaxError):  # the parser will say where the string is broken
        text, version = _respell_strings(text)
        versions.append(version)
    return Respelt(text, max(versions), frozenset(parameters))


def strings_need(text: str) -> tuple[int, ...]:
    """Return the oldest Python that takes the strings of a source, or nothing if 3.11 does."""
    try:
        return _respell_strings(text)[1]
    except SyntaxError:  # a quote on a notebook's shell line
        return ()


class _Literal(NamedTuple):
    """A string or a comment: its text without awkward characters, its fields' code, and the Python that it needs."""

    end: int
    texts: list[str]
    fields: list[str]
    needs: tuple[int, ...]


def _respell_strings(text: str) -> tuple[str, tuple[int, ...]]:
    """Each string that 3.11 refuses becomes a plain f-string with the same expressions."""
    pieces, at = [], 0
    version: tuple[int, ...] = ()
    while start := _START.search(text, at):
        literal = _literal(text, start)
        code = written = text[start.start() : literal.end]
        if literal.needs:
            pairs = zip(literal.texts, literal.fields, strict=False)
            body = "".join(f"{before}{{({field})}}" for before, field in pairs) + literal.texts[-1]
            code = "f'''" + body + "\n" * (written.count("\n") - body.count("\n")) + "'''"
        pieces += [text[at : start.start()], code]
        at, version = literal.end, max(version, literal.needs)
    return "".join(pieces) + text[at:], version


def _literal(text: str, start: re.Match[str]) -> _Literal:
    if not start[2]:
        return _Literal(start.end(), [""], [], ())
    prefix, quotes, at = start[1].lower(), start[2], start.end()
    needs: tuple[int, ...] = (3, 14) if prefix in ("t", "rt", "tr") else ()
    has_fields = bool(needs) or prefix in ("f", "rf", "fr")
    texts, fields = [""], []
    while not text.startswith(quotes, at):
        token = _TEXT.match(text, at)
        if token is None or (token[0] == "\n" and len(quotes) == 1):
            raise SyntaxError("unterminated string")
        at = token.end()
        if has_fields and token[0] == "{":
            field, at, has_comment = _field(text, at)
            fields.append(field)
            texts.append("")
            written = text[token.end() : at]
            if has_comment or quotes in written or "\\" in written or ("\n" in written and len(quotes) == 1):
                needs = max(needs, (3, 12))
        elif token[0][0] not in "\\{}#'\"\n":
            texts[-1] += token[0]
    return _Literal(at + len(quotes), texts, fields, needs)


def _field(text: str, at: int) -> tuple[str, int, bool]:
    """A field's expression, where it ends, and whether it has a comment. A format is read on as plain text."""
    code, depth, has_comment = "", 0, False
    while at < len(text):
        letter = text[at]
        if start := _START.match(text, at):
            inner = _literal(text, start)
            at, has_comment = inner.end, has_comment or not start[2]
            letter = f'"{"".join(inner.texts)}"' if start[2] else ""
            if inner.fields:
                letter = f"({letter}, {', '.join(inner.fields)})"
        elif code.strip() and depth == 0 and (letter in "}:" or (letter == "!" and not text.startswith("!=", at))):
            return code.rstrip(" ").removesuffix("="), at + 1, has_comment
        else:
            depth += (letter in "([{") - (letter in ")]}")
            at += 1
        code += letter
    raise SyntaxError("unterminated field")
