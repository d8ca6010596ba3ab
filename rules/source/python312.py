"""The f-strings of Python 3.12 respelt, on the same lines, for the older parser that the auditor may be running on."""

import re

_START = re.compile(r"""#[^\n]*|(?<!\w)([A-Za-z]{0,2})('''|\"\"\"|'|")""")
_TEXT = re.compile(r"\\N\{[^}]*\}|\\[^{}]|\{\{|.", re.DOTALL)


def respell_fstrings(text: str) -> str:
    """Each f-string becomes a `format` call with the same expressions. It is for analysis only and is never run."""
    pieces, at = [], 0
    while start := _START.search(text, at):
        code, end = _literal(text, start)
        pieces += [text[at : start.start()], code]
        at = end
    return "".join(pieces) + text[at:]


def _literal(text: str, start: re.Match[str]) -> tuple[str, int]:
    """The new spelling of the string or comment that starts here, and where it ends."""
    if not start[2]:
        return start[0], start.end()
    formatted, at = "f" in start[1].lower(), start.end()
    fields = []
    while not text.startswith(start[2], at):
        token = _TEXT.match(text, at)
        if token is None or (token[0] == "\n" and len(start[2]) == 1):
            raise SyntaxError("unterminated string")
        at = token.end()
        if formatted and token[0] == "{":
            field, at = _field(text, at)
            fields.append(field)
    end = at + len(start[2])
    if not fields:
        return text[start.start() : end], end
    code = "''.format(" + ", ".join(fields)
    return code + "\n" * (text.count("\n", start.start(), end) - code.count("\n")) + ")", end


def _field(text: str, at: int) -> tuple[str, int]:
    """The expression of a replacement field, and where it ends. A format specification is read on as plain text."""
    code, depth = "", 0
    while at < len(text):
        letter = text[at]
        if inner := _START.match(text, at):
            letter, at = _literal(text, inner)
        elif code.strip() and depth == 0 and (letter in "}:" or (letter == "!" and not text.startswith("!=", at))):
            return code.rstrip(" ").removesuffix("="), at + 1
        else:
            depth += (letter in "([{") - (letter in ")]}")
            at += 1
        code += letter
    raise SyntaxError("unterminated field")
