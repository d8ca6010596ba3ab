"""Puts changed lines back into a file's own bytes."""

import io
import json
import re
import tokenize
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Protocol

from rules.repair.edit import Unfixable
from rules.source.module import Module

_LINE_END = re.compile(r"\r\n|\r|\n")
_MARK = "\ufeff"
# The indent and separators of Jupyter, of editors, and of Colab, which saves one line.
_LAYOUTS = ((1, None), (2, None), (4, None), (None, None), (None, (",", ":")))
Changes = dict[range, list[str]]


class Text(Protocol):
    """A source file in any language, decoded, with a newline for each line end."""

    @property
    def path(self) -> str: ...

    @property
    def text(self) -> str: ...


def saved(data: bytes, module: Text, changes: Changes) -> bytes:
    """`data` with the changes, in the encoding that it had."""
    for encoding in _encodings(data):
        with suppress(ValueError, LookupError):
            text = data.decode(encoding)
            mark, body = (_MARK, text[1:]) if text.startswith(_MARK) else ("", text)
            if isinstance(module, Module) and module.kind == "notebook":
                return (mark + _notebook(body, module, changes)).encode(encoding)
            if _LINE_END.sub("\n", body) == module.text:
                return (mark + _spliced(body, changes)).encode(encoding)
    raise Unfixable("파일의 인코딩을 그대로 두고는 고칠 수 없다.")


def _encodings(data: bytes) -> list[str]:
    """The one that the file declares, and those that the model reads. None of them drops a byte-order mark."""
    declared = []
    with suppress(SyntaxError, UnicodeError):
        declared.append(tokenize.detect_encoding(io.BytesIO(data).readline)[0].removesuffix("-sig"))
    return [*declared, "utf-8", "cp949", "utf-16-le", "utf-16-be", "cp1252"]


def _spliced(text: str, changes: Changes) -> str:
    """Each line keeps its own ending, and an added line takes its neighbour's."""
    lines, ends = _LINE_END.split(text), [*_LINE_END.findall(text), ""]
    for span in sorted(changes, key=lambda span: -span.start):
        new, kept = changes[span], ends[span.start : span.stop]
        lines[span.start : span.stop] = new
        ends[span.start : span.stop] = [kept[0] or ends[0] or "\n"] * (len(new) - len(kept)) + kept[-len(new) :]
    return "".join(line + end for line, end in zip(lines, ends, strict=True))


def _notebook(document: str, module: Module, changes: Changes) -> str:
    """Only the cells' sources change, and the JSON is written in the layout that it came in."""
    notebook = json.loads(document)
    plain = _LINE_END.sub("\n", document).strip()
    writers = [
        partial(json.dumps, indent=indent, separators=separators, ensure_ascii=escaped)
        for (indent, separators), escaped in product(_LAYOUTS, (False, True))
    ]
    write = next((writer for writer in writers if writer(notebook) == plain), writers[0])
    for span in sorted(changes, key=lambda span: -span.start):
        place = module.place_of_line(span.start + 1)
        cell, start = notebook["cells"][(place.cell or 1) - 1], (place.line or 1) - 1
        source = _spliced("".join(cell["source"]), {range(start, start + len(span)): changes[span]})
        cell["source"] = source if isinstance(cell["source"], str) else re.findall(r"[^\n]*\n|[^\n]+", source)
    text = write(notebook)
    return text.replace("\n", "\r\n" if "\r\n" in document else "\n") + document[len(document.rstrip()) :]
