"""Recognises the blanks that a course leaves in its starter code. A blank is work to do, and no fault."""

import ast
import re

from rules.source.module import Module
from rules.source.syntax import inside, is_ellipsis

_INVITATION = (
    r"(?i)#.*(?:\btodo\b|your (?:own )?(?:code|implementation|answer|solution)|fill (?:in|out|the)|code here"
    r"|\bimplement\b|\bcomplete th|구현하|작성하|채우|채워|완성하)"
)
_NO_WORK = r"(?:pass|\.\.\.|return\b[\w, ]*|raise NotImplemented.*|[\w., ]+= *(?:None|\.\.\.))\s*(?:#.*)?"
_BLANK_NAME = r"_{4,}\w*|TODO\w*|FIXME|FILL_?(?:IN|ME)\w*|YOUR_\w+|[Xx]{3,}|[Bb]lank_?\d*|BLANK_?\d*"
_LEAST_SERIES = 3
_LEAST_OUTLINE = 6


def is_blank_name(name: str, undefined: set[str], module: Module) -> bool:
    """Return whether an undefined name marks a blank: `____`, `TODO`, or one of a series such as `X1`, `X2`, `X3`."""
    if re.fullmatch(_BLANK_NAME, name):
        return True
    numbered = re.fullmatch(r"([A-Z]+_?)\d+", name)
    if not numbered:
        return False
    member = re.compile(rf"{numbered[1]}\d+").fullmatch
    defined = (other for scope in module.scopes for other in scope.variables)
    return sum(1 for other in undefined if member(other)) >= _LEAST_SERIES and not any(map(member, defined))


def is_unwritten(module: Module, node: ast.AST) -> bool:
    """Return whether `node` is in a function that still has a blank, or follows a blank at the top level."""
    function = node if isinstance(node, ast.FunctionDef) else module.function_of(node)
    if function is None:
        line = getattr(node, "lineno", 1)
        return _has_open_invitation(module.lines[max(line - 15, 0) : line])
    lines = module.lines[function.lineno - 1 : function.end_lineno]
    if _has_open_invitation(lines) or _is_outline(lines):
        return True
    values = [assignment.value for assignment in inside(function, ast.Assign)]
    values += (given for call in inside(function, ast.Call) for given in call.args)
    return any(map(is_ellipsis, values))


def _has_open_invitation(lines: list[str]) -> bool:
    """A comment asks for code and none follows. Students often keep the comment above their answer."""
    invited = False
    for line in filter(None, map(str.strip, lines)):
        if line.startswith("#"):
            if invited and re.search(r"(?i)\bends?\b", line):
                return True
            invited = invited or bool(re.match(_INVITATION, line))
        elif (invited or re.search(_INVITATION, line)) and re.fullmatch(_NO_WORK, line):
            return True
        else:
            invited = False
    return False


def _is_outline(lines: list[str]) -> bool:
    """Several paragraphs of comments in a row, with no code between them, list the steps that are to be written."""
    paragraphs, comments, after_gap = 0, 0, True
    for line in map(str.strip, lines):
        if line.startswith("#") and not re.match(r"#\s*[\w.\[\], ]+(?:=|\(.*\)$)", line):
            paragraphs += after_gap
            comments += 1
            if paragraphs >= 3 and comments >= _LEAST_OUTLINE:
                return True
        elif line:
            paragraphs = comments = 0
        after_gap = not line.startswith("#")
    return False
