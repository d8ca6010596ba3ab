"""PDF, docx and notebook files of our own making."""

import io
import json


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


def notebook(*cells):
    """A cell is Markdown text, or a pair of code and what it printed."""
    made = [
        {"cell_type": "markdown", "source": cell}
        if isinstance(cell, str)
        else {"cell_type": "code", "source": cell[0], "outputs": [{"output_type": "stream", "text": [cell[1]]}]}
        for cell in cells
    ]
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": made}).encode()
