"""A hand-in's files and its program's output, as the desk shows them.

Nothing of a student's reaches the browser as it is, except as a download: a PDF becomes pictures, and all else text.
"""

import io
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from markupsafe import Markup

from auditor.cache.storage import UNREADABLE
from auditor.replay.manifest import FILES, MANIFEST, Manifest
from auditor.results.saved_code import SavedCode, load_other
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from reports.layout.listing import highlighted
from reports.record.model import AssignmentResult, CaseResult
from rules.documents.formats import BINARY, is_unsupported, kind_of, read
from rules.documents.office import MOST_PAGES
from rules.finding import Excerpt
from rules.similarity.sources import SourceFile

_MOST_LINES, _LONGEST_LINE = 5000, 500
_OUTPUT_BYTES = 3000
_PAGE_PIXELS = 1500  # along a page's longer side


@dataclass(frozen=True)
class Line:
    """A line of code. In a notebook `number` counts within `cell`."""

    cell: int | None
    number: int
    html: Markup


@dataclass(frozen=True)
class Shown:
    """One file: as `lines` of code, `paragraphs` of text or `pages` of a PDF, each with its width and height."""

    path: str
    lines: Sequence[Line] = ()
    paragraphs: Sequence[str] = ()
    pages: Sequence[tuple[float, float]] = ()
    note: str = ""
    can_download: bool = False


@dataclass(frozen=True)
class Output:
    """What the program wrote on one case, by file, and how it failed."""

    case: CaseResult
    texts: Sequence[tuple[str, str]]
    error: str


def is_document(path: str) -> bool:
    return kind_of(path) not in (None, "notebook") or is_unsupported(path)


def nearest_document(paths: Collection[str], entry: str | None) -> str | None:
    """Return the likeliest written report: one that lies near the program, and is not a README if there is another."""
    folders = set(PurePosixPath(entry or "").parents)

    def likelihood(path: str) -> tuple[int, bool]:
        return len(folders.intersection(PurePosixPath(path).parents)), kind_of(path) in BINARY

    return max(filter(is_document, paths), key=likelihood, default=None)


def show(folder: Path, fingerprint: str, code: SavedCode, path: str) -> Shown:
    """Return a saved file for the page. One that cannot be shown has the reason."""
    if source := next((file for file in code.files if file.path == path), None):
        return _listing(source, can_download=False)
    if path not in code.others:
        return Shown(path, note="너무 커서 저장하지 않은 파일이다. 내려받은 제출물에서 연다.")
    try:
        data, kind = load_other(folder, fingerprint, path), kind_of(path)
        if kind == "pdf":
            with _pdf(data) as pdf:
                note = f"처음 {MOST_PAGES}쪽만 보여 준다." if len(pdf) > MOST_PAGES else ""
                sizes = [pdf.get_page_size(number) for number in range(min(len(pdf), MOST_PAGES))]
            return Shown(path, pages=sizes, note=note, can_download=True)
        if kind in BINARY and (document := read(path, kind, data, {})):
            paragraphs, note = [line.text for line in document.lines], "글만 보여 준다. 그림과 서식은 내려받아서 본다."
            return Shown(path, paragraphs=paragraphs[:_MOST_LINES], note=note, can_download=True)
        if is_unsupported(path):
            return Shown(path, note="여기서는 보여 줄 수 없는 형식이다.", can_download=True)
        return _listing(SourceFile(path, "python", decode(data, path).replace("\r\n", "\n")), can_download=True)
    except InputError as error:
        return Shown(path, note=str(error), can_download=True)


def page_picture(data: bytes, number: int) -> bytes:
    """Return one page of a PDF as a PNG. Its scripts, links and forms are not run."""
    picture = io.BytesIO()
    with _pdf(data) as pdf, closing(pdf[number]) as page:
        page.render(scale=_PAGE_PIXELS / max(page.get_size())).to_pil().save(picture, "PNG", compress_level=1)
    return picture.getvalue()


def outputs_of(folder: Path, result: AssignmentResult) -> list[Output]:
    """Return the output on each required case, from the bundle. That of a hidden case is not kept anywhere."""
    outputs = []
    with suppress(*UNREADABLE), zipfile.ZipFile(folder / FILES) as blobs:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        for case in (case for case in result.cases if case.required and case.run in manifest.expected):
            run, code = manifest.expected[case.run or ""], manifest.code[case.run or ""]
            texts = [("표준 출력", run.printed)] if run.printed else []
            for name, blob in run.results.items():
                # The others are what instruments saw, and what the course's driver leaves behind.
                is_own = not name.startswith(("<", "_staff_")) and name not in (*code.files, *code.withheld)
                if (is_own or (name == "<stdout>" and not run.printed)) and blob in blobs.namelist():
                    with blobs.open(blob) as file:
                        text = file.read(_OUTPUT_BYTES).decode(errors="replace") + ("…" if file.read(1) else "")
                    texts.append((name if is_own else "표준 출력", text))
            outputs.append(Output(case, texts, f"{run.failure.kind}: {run.failure.message}" if run.failure else ""))
    return outputs


def _listing(source: SourceFile, can_download: bool) -> Shown:
    whole = source.text.removesuffix("\n").split("\n")
    text = [line[:_LONGEST_LINE] for line in whole[:_MOST_LINES]]
    excerpt = Excerpt("cell.py" if source.cells else source.path, 1, tuple(text))
    lines = [Line(*source.locate(position), html) for position, html, _ in highlighted(excerpt)]
    note = "" if text == whole else f"처음 {_MOST_LINES:,}행을, 한 행에 {_LONGEST_LINE}자까지 보여 준다."
    return Shown(source.path, lines, note=note, can_download=can_download)


@contextmanager
def _pdf(data: bytes) -> Iterator[Any]:
    import pypdfium2  # it is slow to load, and most pages need none

    try:
        with closing(pypdfium2.PdfDocument(data)) as pdf:
            yield pdf
    except pypdfium2.PdfiumError as error:
        raise InputError("PDF 파일이 손상되었거나 암호가 걸려 있다.") from error
