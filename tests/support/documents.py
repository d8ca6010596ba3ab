"""PDF, docx, hwp, hwpx and notebook files of our own making."""

import io
import json
import struct
import zipfile
import zlib


def pdf(*pages, landscape=False):
    """Each page is its text. The font is not embedded: like a Korean report, it names the Adobe-Korea1 collection."""
    width, height = (842, 595) if landscape else (595, 842)
    font = (
        "<< /Type /Font /Subtype /Type0 /BaseFont /HYSMyeongJo-Medium /Encoding /UniKS-UCS2-H /DescendantFonts "
        "[<< /Type /Font /Subtype /CIDFontType0 /BaseFont /HYSMyeongJo-Medium /DW 500 "
        "/CIDSystemInfo << /Registry (Adobe) /Ordering (Korea1) /Supplement 1 >> >>] >>"
    )
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>", font]
    for text in pages:
        shown = " ".join(f"<{line.encode('utf-16-be').hex()}> Tj T*" for line in text.splitlines())
        content = f"BT /F1 8 Tf 14 TL 30 {height - 40} Td {shown} ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width} {height}] /Contents {len(objects) + 2} 0 R "
            "/Resources << /Font << /F1 3 0 R >> >> >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{body}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF".encode()
    )


def docx(*blocks):
    """A block is a paragraph, a heading that starts with `# `, or a table as a list of rows."""
    from docx import Document

    document = Document()
    for block in blocks:
        if isinstance(block, list):
            table = document.add_table(0, len(block[0]))
            for row in block:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
        elif block.startswith("# "):
            document.add_heading(block[2:])
        else:
            document.add_paragraph(block)
    document.save(file := io.BytesIO())
    return file.getvalue()


def hwpx(*blocks):
    """Takes the blocks of `docx`. A cell may be a pair of its text and the columns that it spans."""

    def paragraph(text, inside=""):
        style, text = int(text.startswith("# ")), text.removeprefix("# ").replace("\t", "<hp:tab/>")
        return f'<hp:p styleIDRef="{style}"><hp:run>{inside}<hp:t>{text}</hp:t></hp:run></hp:p>'

    def table(rows):
        cells = "".join(
            f'<hp:tr><hp:tc><hp:subList>{paragraph(text)}</hp:subList><hp:cellAddr colAddr="{column}" rowAddr="{row}"/>'
            f'<hp:cellSpan colSpan="{span}" rowSpan="1"/></hp:tc></hp:tr>'
            for row, column, span, text in _placed(rows)
        )
        return paragraph("", f"<hp:tbl>{cells}</hp:tbl>")

    body = "".join(table(block) if isinstance(block, list) else paragraph(block) for block in blocks)
    namespace = 'xmlns:hp="http://www.hancom.co.kr/hwpml/2011/paragraph"'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(
            "Contents/header.xml", '<head><style id="0" name="바탕글"/><style id="1" name="개요 1"/></head>'
        )
        archive.writestr("Contents/section0.xml", f"<sec {namespace}>{body}</sec>")
    return file.getvalue()


def hwp(*blocks, flags=1):
    """The same in HWP 5.0. The flag 1 is compression, and 2 a password."""

    def record(tag, depth, data):
        return struct.pack("<II", tag | depth << 10 | 0xFFF << 20, len(data)) + data

    def paragraph(text, depth=0):
        header = bytes(10) + bytes([text.startswith("# ")]) + bytes(11)
        text = text.removeprefix("# ").replace("\t", "\tfiller\t") + "\r"
        return record(66, depth, header) + record(67, depth + 1, text.encode("utf-16-le"))

    def table(rows):
        cells = b"".join(
            record(72, 2, bytes(8) + struct.pack("<4H", column, row, span, 1)) + paragraph(text, 2)
            for row, column, span, text in _placed(rows)
        )
        return paragraph("\vfiller\v") + record(71, 1, b" lbt") + record(77, 2, bytes(8)) + cells

    styles = (record(26, 1, struct.pack("<H", len(name)) + name.encode("utf-16-le")) for name in ("바탕글", "개요 1"))
    info = record(17, 0, b"") + b"".join(styles)
    body = b"".join(table(block) if isinstance(block, list) else paragraph(block) for block in blocks)
    header = b"HWP Document File".ljust(36, b"\0") + struct.pack("<I", flags)
    return _compound_file(header, zlib.compress(info, wbits=-15), zlib.compress(body, wbits=-15))


def _placed(rows):
    for row, cells in enumerate(rows):
        column = 0
        for text, span in (cell if isinstance(cell, tuple) else (cell, 1) for cell in cells):
            yield row, column, span, text
            column += span


def _compound_file(header, info, body):
    """Sector 0 is the allocation table, 1 and 2 the directory, and each stream takes the eight that follow."""
    none, end = 0xFFFFFFFF, 0xFFFFFFFE

    def entry(name, kind, sibling=none, child=none, start=end):
        layout, size = "<64sHBB3I36xIQ", 4096 if kind == 2 else 0
        return struct.pack(
            layout, name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, none, sibling, child, start, size
        )

    directory = entry("Root Entry", 5, child=1) + entry("DocInfo", 2, sibling=2, start=11)
    directory += entry("BodyText", 1, sibling=3, child=4) + entry("FileHeader", 2, start=3)
    directory += entry("Section0", 2, start=19)
    chains = [0xFFFFFFFD, *(end if sector in (2, 10, 18, 26) else sector + 1 for sector in range(1, 27))]
    opening = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16)
    opening += struct.pack("<5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0)
    sectors = (
        opening.ljust(512, b"\xff") + struct.pack("<27I", *chains).ljust(512, b"\xff") + directory.ljust(1024, b"\0")
    )
    return sectors + b"".join(stream.ljust(4096, b"\0") for stream in (header, info, body))


def notebook(*cells):
    """A cell is Markdown text, or a pair of code and what it printed."""
    made = [
        {"cell_type": "markdown", "source": cell}
        if isinstance(cell, str)
        else {"cell_type": "code", "source": cell[0], "outputs": [{"output_type": "stream", "text": [cell[1]]}]}
        for cell in cells
    ]
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": made}).encode()
