"""Which files are documents, and the way from each format's bytes to a `Document`."""

import posixpath
import re
from collections.abc import Callable, MutableMapping
from typing import Any, TypeVar

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from rules.documents.document import Document, Kind, Line, split_lines

T = TypeVar("T")
BINARY: tuple[Kind, ...] = ("pdf", "docx", "hwp")
MOST_BYTES: dict[Kind, int] = {"markdown": 2**21, "text": 2**21, "notebook": 2**26, **dict.fromkeys(BINARY, 2**26)}
_KINDS: dict[str, Kind] = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
    ".rst": "text",
    ".pdf": "pdf",
    ".docx": "docx",
    ".hwp": "hwp",
    ".hwpx": "hwp",
    ".ipynb": "notebook",
}
_UNSUPPORTED = (".doc", ".odt", ".rtf", ".pages")
_PROSE_NAME = r"(?i)read_?me|report|usage|how_?to|install|manual|instruction|guide|보고서|설명|방법|사용법"
_SENTENCE = r"(?i)\b(?:the|is|to|of|with|you)\b [a-z]|[가-힣][다요]\.|[가-힣][을를은는] "
_MOST_OUTPUT_LINES = 200
_MOST_OUTPUT_CHARACTERS = 2**16


def kind_of(path: str) -> Kind | None:
    """The format that a file would have as a document. A text file may still turn out to be data."""
    stem, suffix = posixpath.splitext(posixpath.basename(path).lower())
    if stem.startswith(("._", "~$")):
        return None
    return "text" if (stem, suffix) == ("readme", "") else _KINDS.get(suffix)


def is_unsupported(path: str) -> bool:
    """Whether a file is a word processor's, in a format that no reader here opens."""
    return path.lower().endswith(_UNSUPPORTED) and not posixpath.basename(path).startswith(("._", "~$"))


def read(path: str, kind: Kind, data: bytes, memo: MutableMapping[str, str]) -> Document | None:
    """None for a text file of data or program output. Raises `InputError` with the reason why it cannot be read."""
    if kind == "text" and not _is_prose(path, data):
        return None
    if len(data) > MOST_BYTES[kind]:
        raise InputError(f"{MOST_BYTES[kind] // 2**20} MiB가 넘는 문서라 읽지 않았다.")
    if kind in BINARY:
        from rules.documents import hangul, office

        if kind == "pdf":
            return office.pdf_document(path, _remembered(office.extract_pdf, data, memo))
        extract = office.extract_docx if kind == "docx" else hangul.extract_hangul
        return office.document_of(path, kind, _remembered(extract, data, memo))
    text = decode(data)
    if kind == "text":
        return Document(path, kind, lines=tuple(Line(t, n) for n, t in enumerate(split_lines(text), 1) if t))
    if kind == "notebook":
        return _notebook(path, text)
    from rules.documents.markdown import Markdown

    markdown = Markdown()
    markdown.feed(text)
    return Document(path, kind, "report", tuple(markdown.lines), tuple(markdown.tables), tuple(markdown.links))


def _is_prose(path: str, data: bytes) -> bool:
    if re.search(_PROSE_NAME, posixpath.basename(path)) or path.lower().endswith(".rst"):
        return True
    if len(data) > 2**15 or (data.isascii() and not re.search(_SENTENCE, data.decode())):
        return False
    try:
        lines = list(filter(None, split_lines(decode(data))))
    except InputError:
        return False
    shapes = {re.sub(r"[\d.]+", "", line) for line in lines if re.search(_SENTENCE, line)}  # a log repeats one shape
    return len(shapes) >= max(2, len(lines) / 4)


def _remembered(extract: Callable[[bytes], T], data: bytes, memo: MutableMapping[str, str]) -> T:
    import hashlib  # the hook seldom needs these
    import json

    key = f"{extract.__name__}:{hashlib.sha256(data).hexdigest()}"
    if key not in memo:
        memo[key] = json.dumps(extract(data))
    extracted: T = json.loads(memo[key])
    return extracted


def _notebook(path: str, text: str) -> Document:
    import json

    from rules.documents.markdown import Markdown

    prose = Markdown()
    try:
        for number, cell in enumerate(json.loads(text)["cells"], 1):
            if cell["cell_type"] == "markdown":
                prose.feed("".join(cell["source"]), number)
            printed = [line for output in cell.get("outputs", ()) for line in split_lines(_printed(output)) if line]
            for line in printed[-_MOST_OUTPUT_LINES:]:
                prose.lines.append(Line(line, None, cell=number, style="output", section=prose.section))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("노트북 형식(nbformat 4)이 아니거나 파일이 손상되었다.") from None
    return Document(path, "notebook", "report", tuple(prose.lines), tuple(prose.tables), tuple(prose.links))


def cell_sources(data: bytes) -> dict[int, str]:
    """A notebook's cells by number; none if it is broken."""
    import json

    try:
        return {number: "".join(cell["source"]) for number, cell in enumerate(json.loads(decode(data))["cells"], 1)}
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return {}


def _printed(output: dict[str, Any]) -> str:
    """The end of an output. A training log may run to megabytes, of which only the last lines are kept."""
    return "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))[-_MOST_OUTPUT_CHARACTERS:]
