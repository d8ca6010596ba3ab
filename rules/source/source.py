"""Parses Python source, in any of its dialects."""

import ast
import re
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from typing import Literal, NamedTuple

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from rules.source.scopes import Index

Kind = Literal["python", "notebook", "cython"]
KINDS: dict[str, Kind] = {"py": "python", "pyw": "python", "ipynb": "notebook", "pyx": "cython"}


class Unreadable(NamedTuple):
    """Why a file or a notebook cell has no tree. `line` is set where the parser refused the code."""

    reason: str
    line: int | None = None
    cell: int | None = None
    code: str = ""


@dataclass(eq=False)
class Source:
    """Parsed text. In a notebook the text is its code cells joined, and `cells` pairs each first line with its cell."""

    text: str
    tree: ast.Module
    python2: bool = False
    cells: tuple[tuple[int, int], ...] = ()
    broken_cells: tuple[Unreadable, ...] = ()
    python312: bool = False  # it has f-strings that only Python 3.12 and later accept

    @cached_property
    def index(self) -> Index:
        return Index(self.tree)


def kind_of(path: str) -> Kind | None:
    """The kind of source that a file holds, or None if it holds none."""
    stem, _, suffix = path.rpartition(".")
    return KINDS.get(suffix.lower()) if stem else None


def source_text(data: bytes) -> str:
    """Source as Python reads it or, where an editor saved it in another encoding, as that editor shows it."""
    try:
        text = decode_source(data)
    except (SyntaxError, UnicodeError, LookupError):
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise InputError("널 문자가 들어 있어 소스 코드로 읽을 수 없다.")
    return text


def parse_python(text: str) -> Source:
    """Python 3, else Python 2. If it is neither, the error is that of the reading that got further."""
    try:
        return Source(text, _parse(text))
    except SyntaxError as error:
        from rules.source.python2 import modernise
        from rules.source.python312 import respell_fstrings

        if sys.version_info < (3, 12) and re.search(r"""(?i)\b(fr?|rf)['"]""", text):
            with suppress(SyntaxError):
                return Source(text, _parse(respell_fstrings(text)), python312=True)
        try:
            tree = _parse(modernise(text))
        except SyntaxError as later:
            raise max(error, later, key=lambda failure: failure.lineno or 0) from None
        if any(isinstance(node, ast.JoinedStr) for node in ast.walk(tree)):  # Python 2 has no f-strings
            raise
        return Source(text, tree, python2=True)


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)
