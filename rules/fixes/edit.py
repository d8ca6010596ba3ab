"""What a rule's fix asks for, and the file that results.

libcst is given one statement at a time. So a fix costs the same in a file of any size, and works in Python 2, Cython
and notebooks wherever that statement is also valid Python 3.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from rules.model.module import Module
from rules.model.project import Project
from rules.model.source import Source, load

if TYPE_CHECKING:
    from reference_impls.task import Files

TOO_LARGE = "고칠 문장이 너무 길거나 깊이 중첩되어 자동으로 고칠 수 없다."


class Replace(NamedTuple):
    """An expression, or an expression statement, becomes `code`, in which the name `OLD` stands for the expression."""

    node: ast.expr | ast.Expr
    code: str


class Insert(NamedTuple):
    """A new line before the statement `node`."""

    node: ast.stmt
    code: str


class Unfixable(Exception):
    """The edit cannot be made safely. The message is the reason, in Korean."""


class Declined(dict[str, bytes]):
    """No changed files, and why."""

    def __init__(self, reason: str) -> None:
        super().__init__()
        self.reason = reason


def rewrite(project: Project, module: Module, *edits: Replace | Insert) -> Files:
    """The module's file after the edits, by path."""
    from rules.fixes.saving import saved

    try:
        data = saved(project.files[module.path], module, _changes(module, edits))
    except Unfixable as error:
        return Declined(str(error))
    except RecursionError:
        return Declined(TOO_LARGE)
    after = load(data, module.kind)
    if not isinstance(after, Source) or len(after.broken_cells) > len(module.broken_cells):
        return Declined("고친 코드가 문법에 맞지 않아 적용하지 않았다.")
    return {module.path: data}


def wrap_sorted(project: Project, module: Module, node: ast.expr, key: str = "") -> Files:
    """`sorted(...)` round an expression; `key` is the code of its sort key."""
    return rewrite(project, module, Replace(node, f"sorted(OLD, key={key})" if key else "sorted(OLD)"))


def _changes(module: Module, edits: tuple[Replace | Insert, ...]) -> dict[range, list[str]]:
    """New lines for ranges of the module's lines, counted from 0."""
    from rules.fixes.statement import edited, lines_of

    grouped: dict[range, list[Replace | Insert]] = defaultdict(list)
    for edit in edits:
        grouped[lines_of(module, edit.node)].append(edit)
    return {span: edited(module, span, group) for span, group in grouped.items()}
