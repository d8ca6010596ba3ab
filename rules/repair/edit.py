"""The edits that a fix can ask for."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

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


class Unsafe(dict[str, bytes]):
    """Changed files that could harm a working program or its data, and how. `--fix` leaves them out."""

    def __init__(self, files: Mapping[str, bytes], risk: str) -> None:
        super().__init__(files)
        self.risk = risk


class Declined(dict[str, bytes]):
    """No changed files, and why."""

    def __init__(self, reason: str) -> None:
        super().__init__()
        self.reason = reason
