import io

import pytest
from docx import Document
from docx.oxml import parse_xml

from reference_impls.common.errors import InputError
from rules.documents.formats import kind_of, read
from tests.support.documents import hwp, hwpx

TEXT_BOX = """
<w:r xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"
     xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">
  <mc:AlternateContent>
    <mc:Choice Requires="wps"><w:drawing>{box}</w:drawing></mc:Choice>
    <mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>
  </mc:AlternateContent>
</w:r>
""".format(
    box="<w:txbxContent><w:p><w:r><w:t>RMSE 0.9</w:t></w:r></w:p>"
    "<w:p><w:r><w:t>5 runs</w:t></w:r></w:p></w:txbxContent>"
)


def opened(path, data):
    return read(path, kind_of(path), data, {})


def saved(document):
    document.save(file := io.BytesIO())
    return opened("report.docx", file.getvalue())


def cells(document):
    return [row.cells for table in document.tables for row in table.rows]


def test_a_text_box_is_read_once_and_apart_from_its_paragraph():
    document = Document()
    document.add_paragraph("Results")._p.append(parse_xml(TEXT_BOX))
    assert [line.text for line in saved(document).lines] == ["Results", "RMSE 0.9", "5 runs"]


def test_merged_cells_keep_their_columns():
    document = Document()
    table = document.add_table(4, 3)
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(3, 0).merge(table.cell(3, 1))
    texts = {(0, 0): "model", (0, 1): "fold", (0, 2): "RMSE", (1, 0): "SVD", (1, 1): "u1", (1, 2): "0.95"}
    for place, text in (texts | {(2, 1): "u2", (2, 2): "0.93", (3, 0): "mean", (3, 2): "0.94"}).items():
        table.cell(*place).text = text
    assert cells(saved(document))[1:] == [("SVD", "u1", "0.95"), ("SVD", "u2", "0.93"), ("mean", "mean", "0.94")]


@pytest.mark.parametrize(("name", "make"), [("보고서.hwp", hwp), ("보고서.hwpx", hwpx), ("renamed.hwp", hwpx)])
def test_a_hangul_report_gives_its_headings_prose_and_tables(name, make):
    table = [["데이터", "폴드", "RMSE"], [("평균", 2), "0.94"]]
    document = opened(name, make("# 결과", "정확도는\t95%다.", table))
    assert [(line.text, line.style, line.section) for line in document.lines[:2]] == [
        ("결과", "heading", ("결과",)),
        ("정확도는\t95%다.", "prose", ("결과",)),
    ]
    assert cells(document) == [("데이터", "폴드", "RMSE"), ("평균", "평균", "0.94")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (hwp("비밀", flags=3), "암호가 걸렸거나 배포용"),
        (hwp("글")[:700], "손상"),
        (hwpx("글")[:-30], "손상"),
        (b"HWP Document File V3.00", "한글 97"),
    ],
    ids=["locked", "cut-hwp", "cut-hwpx", "ancient"],
)
def test_a_hangul_file_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        opened("보고서.hwp", data)
