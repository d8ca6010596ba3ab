"""A notebook's code cells and their outputs, read with Jupyter's own library."""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote

_DAMAGED = "노트북 형식이 아니거나 파일이 손상되었다."
_NOT_TEXT = ("image/", "application/vnd.", "application/javascript")
_ONLY_ITS_TYPE = re.compile(r"<[\w.]+ (?:object|(?:object )?at 0x\w+)>")
_MARKUP = re.compile(r"<(script|style)\b.*?</\1>|<[^<>]*>", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Output:
    """What a cell showed. Standard error, pictures and widgets are left out of `text`."""

    text: str = ""
    error: str = ""  # the name of the exception that ended the cell
    message: str = ""


@dataclass(frozen=True)
class Cell:
    """A code cell. `number` counts from 1 among all cells, and `saved` is None if the cell has no output."""

    number: int
    code: str
    saved: Output | None
    was_run: bool = True


@dataclass(frozen=True)
class Notebook:
    """`python` is the version of the kernel that last ran it, where the file says so."""

    cells: tuple[Cell, ...]
    language: str = "python"
    python: tuple[int, int] | None = None


def read_notebook(data: bytes, name: str) -> Notebook:
    """Read a notebook in any version of the format, or raise `InputError`."""
    import nbformat  # slow to import, and most submissions have no notebook

    try:
        document = nbformat.convert(nbformat.reader.reads(decode(data, name)), 4)
        kernel, language = (document.metadata.get(key, {}) for key in ("kernelspec", "language_info"))
        version = re.match(r"([23])\.(\d\d?)\b", str(language.get("version", "")))
        return Notebook(
            tuple(_cell(number, cell) for number, cell in enumerate(document.cells, 1) if cell.cell_type == "code"),
            language=(kernel.get("language") or language.get("name") or "python").lower(),
            python=(int(version[1]), int(version[2])) if version else None,
        )
    except (nbformat.ValidationError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{quote(name)}: {_DAMAGED}") from error


def output_of(outputs: Iterable[Mapping[str, Any]]) -> Output:
    """Gather a cell's outputs, given as the notebook format has them. What was printed comes before the values."""
    printed, values, error, message = "", [], "", ""
    for output in outputs:
        if output["output_type"] == "stream":
            if output.get("name", "stdout") == "stdout":
                printed += output["text"]
        elif output["output_type"] == "error":
            error, message = str(output["ename"]), str(output["evalue"])
        elif not any(_is_not_text(kind) for kind in output["data"]):
            values.append(_text_of(output["data"]))
    return Output("\n".join(filter(None, [printed.removesuffix("\n"), *values])), error, message)


def _text_of(data: Mapping[str, Any]) -> str:
    """Return a value's plain text, or what a reader sees of one such as `Markdown(...)`, whose text is its type."""
    plain = str(data.get("text/plain", ""))
    if plain and not _ONLY_ITS_TYPE.fullmatch(plain):
        return plain
    if "text/html" in data:
        return html.unescape(_MARKUP.sub(" ", data["text/html"]))
    return str(data.get("text/markdown") or data.get("text/latex") or plain)


def _is_not_text(kind: str) -> bool:
    """Colab adds a note of its own to plain strings and tables."""
    return kind.startswith(_NOT_TEXT) and "colaboratory" not in kind and "datawrangler" not in kind


def _cell(number: int, cell: Mapping[str, Any]) -> Cell:
    outputs = cell.get("outputs")
    saved = output_of(outputs) if outputs else None
    return Cell(number, re.sub(r"\r\n?", "\n", cell["source"]), saved, bool(outputs or cell.get("execution_count")))
