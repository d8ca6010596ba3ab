"""Text out of the Hangul word processor's files: binary HWP 5.0, and HWPX (KS X 6101), which is zipped XML."""

import io
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from xml.etree import ElementTree

from reference_impls.common.errors import InputError
from rules.documents.office import MOST_UNPACKED, Block, Cell, cell_text, opened_zip, table_of, too_large

_STYLE, _PARAGRAPH, _TEXT, _CONTROL, _LIST, _TABLE = 26, 66, 67, 71, 72, 77  # the tags of records
_COMPRESSED, _LOCKED = 0b1, 0b10110  # a password, a copy for distribution, or DRM
_OUTSIDE_THE_BODY = (b"head", b"foot", b"tcmt")
_OUTSIDE_THE_BODY_X = ("header", "footer", "hiddenComment")
# Most control characters take eight code units: the character, six of data, and the character again.
_WIDE_CONTROLS = frozenset(range(1, 24)) - {10, 13}
_SPACING = {9: "\t", 10: "\n", 24: "-", 30: " ", 31: " "}
_SPACING_X = {"tab": "\t", "lineBreak": "\n", "hyphen": "-", "nbSpace": " ", "fwSpace": " "}


def extract_hangul(data: bytes) -> list[Block]:
    """Read either format, whichever suffix the file was given."""
    if data.startswith(b"HWP Document File V3"):
        raise InputError("한글 97 이전의 hwp 형식은 읽지 못한다.")
    try:
        return list(_hwpx(data) if data.startswith(b"PK") else _hwp(data))
    except InputError:
        raise
    except Exception:  # the errors of OLE, zip, zlib, struct and XML have no common base
        raise InputError("한글 문서가 손상되었거나 암호가 걸려 있다.") from None


def _outline_level(style: str) -> int:
    outline = re.fullmatch(r"(?:개요|Outline) (\d)", style)
    return int(outline[1]) if outline else 0


@dataclass
class _Record:
    tag: int
    data: bytes
    children: list["_Record"] = field(default_factory=list)


def _hwp(data: bytes) -> Iterator[Block]:
    import olefile

    with olefile.OleFileIO(io.BytesIO(data)) as file:
        [flags] = struct.unpack_from("<I", file.openstream("FileHeader").read(), 36)
        if flags & _LOCKED:
            raise InputError("암호가 걸렸거나 배포용으로 저장한 한글 문서는 읽지 못한다.")
        sections = sorted(int(path[1].removeprefix("Section")) for path in file.listdir() if path[0] == "BodyText")
        streams = [file.openstream(name).read() for name in ("DocInfo", *(f"BodyText/Section{n}" for n in sections))]
    info, *bodies = map(_records, _inflated(streams) if flags & _COMPRESSED else streams)
    styles = [style.data for record in info for style in (record, *record.children) if style.tag == _STYLE]
    levels = [_outline_level(style[2 : 2 + 2 * style[0]].decode("utf-16-le", "replace")) for style in styles]
    for body in bodies:
        yield from _blocks(body, dict(enumerate(levels)))


def _inflated(streams: Sequence[bytes]) -> Iterator[bytes]:
    room = MOST_UNPACKED
    for stream in streams:
        data = zlib.decompressobj(-15).decompress(stream, room + 1)
        room -= len(data)
        if room < 0:
            raise too_large()
        yield data


def _records(stream: bytes) -> list[_Record]:
    """Return a stream's records as a tree. A header packs the tag, the depth and the size into 32 bits."""
    ancestors, position = [_Record(0, b"")], 0
    while position < len(stream):
        [header] = struct.unpack_from("<I", stream, position)
        tag, depth, size = header & 0x3FF, header >> 10 & 0x3FF, header >> 20
        position += 4
        if size == 0xFFF:
            [size] = struct.unpack_from("<I", stream, position)
            position += 4
        if not tag or position + size > len(stream):
            raise ValueError("not a record")
        record = _Record(tag, stream[position : position + size])
        position += size
        del ancestors[depth + 1 :]
        ancestors[-1].children.append(record)
        ancestors.append(record)
    return ancestors[0].children


def _blocks(records: Sequence[_Record], levels: dict[int, int]) -> Iterator[Block]:
    for record in records:
        control = record.data[3::-1] if record.tag == _CONTROL else b""  # its name is stored backwards
        if record.tag == _PARAGRAPH:
            text = "".join(_text(child.data) for child in record.children if child.tag == _TEXT)
            yield Block(text=text, level=levels.get(record.data[10], 0))
        if control == b"tbl ":
            yield from _table(record.children, levels)
        elif control not in _OUTSIDE_THE_BODY:
            yield from _blocks(record.children, levels)


def _table(records: Sequence[_Record], levels: dict[int, int]) -> Iterator[Block]:
    """A caption comes before the table's own record. After it, each list header starts a cell."""
    start = next(index for index, record in enumerate(records) if record.tag == _TABLE)
    yield from _blocks(records[:start], levels)
    starts = [index for index in range(start, len(records)) if records[index].tag == _LIST]
    cells = []
    for first, end in zip(starts, [*starts[1:], len(records)], strict=True):
        column, row, columns, rows = struct.unpack_from("<4H", records[first].data, 8)
        cells.append(Cell(row, column, rows, columns, cell_text(_blocks(records[first + 1 : end], levels))))
    yield table_of(cells)


def _text(data: bytes) -> str:
    kept, position = bytearray(), 0
    while position + 1 < len(data):
        unit = data[position : position + 2]
        code = int.from_bytes(unit, "little")
        kept += unit if code >= 32 else _SPACING.get(code, "").encode("utf-16-le")
        position += 16 if code in _WIDE_CONTROLS else 2
    return kept.decode("utf-16-le", "replace")


def _hwpx(data: bytes) -> Iterator[Block]:
    with opened_zip(data) as archive:
        styles = ElementTree.fromstring(archive.read("Contents/header.xml")).iterfind(".//{*}style")
        levels = {style.get("id", ""): _outline_level(style.get("name", "")) for style in styles}
        sections = (re.fullmatch(r"Contents/section(\d+)\.xml", name) for name in archive.namelist())
        for section in sorted(filter(None, sections), key=lambda name: int(name[1])):
            yield from _blocks_x(ElementTree.fromstring(archive.read(section[0])), levels)


def _blocks_x(parent: ElementTree.Element, levels: dict[str, int]) -> Iterator[Block]:
    for element in parent:
        name = _name(element)
        if name == "p":
            text = "".join(map(_text_x, element.iterfind("{*}run/{*}t")))
            yield Block(text=text, level=levels.get(element.get("styleIDRef", ""), 0))
        if name == "tbl":
            for caption in element.iterfind("{*}caption"):
                yield from _blocks_x(caption, levels)
            yield table_of([_cell_x(cell, levels) for cell in element.iterfind("{*}tr/{*}tc")])
        elif name not in _OUTSIDE_THE_BODY_X:
            yield from _blocks_x(element, levels)


def _cell_x(cell: ElementTree.Element, levels: dict[str, int]) -> Cell:
    place = {name: value for part in cell for name, value in part.items()}
    row, column, rows, columns = (int(place[name]) for name in ("rowAddr", "colAddr", "rowSpan", "colSpan"))
    return Cell(row, column, rows, columns, cell_text(_blocks_x(cell, levels)))


def _text_x(text: ElementTree.Element) -> str:
    return (text.text or "") + "".join(_SPACING_X.get(_name(mark), "") + (mark.tail or "") for mark in text)


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
