"""Parses Python source, in any of its dialects."""

import ast
import warnings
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


class SavedError(NamedTuple):
    """An exception in a cell's saved output. `line` counts within the cell."""

    name: str
    value: str
    line: int


class Cell(NamedTuple):
    """A code cell, and what the notebook saved about its last run."""

    number: int
    first_line: int
    run_number: int  # its execution count, or 0 if it has none
    has_output: bool
    error: SavedError | None
    run_recorded: bool  # Colab records a run in the metadata, and drops the count when its session ends


@dataclass(eq=False, repr=False)
class Source:
    """Parsed text. In a notebook the text is its code cells joined.

    `respelt_for` is the Python version whose syntax had to be respelt before it could be parsed.
    """

    text: str
    tree: ast.Module
    python2: bool = False
    cells: tuple[Cell, ...] = ()
    broken_cells: tuple[Unreadable, ...] = ()
    respelt_for: tuple[int, ...] = ()
    type_parameters: frozenset[str] = frozenset()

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
    """Python 3 up to 3.14, else Python 2. If it is neither, the error is that of the reading that got further."""
    try:
        return Source(text, _parse(text))
    except SyntaxError:
        from rules.source.newer_syntax import respell
        from rules.source.python2 import modernise

    newer = respell(text)
    try:
        return Source(text, _parse(newer.text), respelt_for=newer.version, type_parameters=newer.type_parameters)
    except SyntaxError as error:
        try:
            tree = _parse(modernise(text))
        except SyntaxError as later:
            raise max(error, later, key=lambda failure: failure.lineno or 0) from None
        if any(isinstance(node, ast.JoinedStr) for node in ast.walk(tree)):  # Python 2 has no f-strings
            raise
        return Source(text, tree, python2=True)


def _parse(text: str) -> ast.Module:
    """Every Python that runs the auditor reads the grammar of the oldest, so that all of them build the same tree."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text, feature_version=(3, 11))
