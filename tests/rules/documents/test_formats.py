import random
import unicodedata

import pytest

from rules.documents import formats, office
from rules.documents.library import library
from rules.examples import example_files
from rules.rule import rules_in
from rules.source.project import Project
from tests.support.documents import docx, notebook, pdf

REPORT = """\
# 보고서

## 결과

정확도는 아래와 같다.
![그림](figure.png)

| 자료 | **정확도** |
|---|---|
| `small` | 91.5% |

```
python main.py
```
"""


def read(path, content):
    return library(Project(example_files({path: content}))).get(path)


def test_markdown_keeps_line_numbers_styles_and_sections():
    document = read("README.md", REPORT)
    assert [(line.number, line.style) for line in document.lines] == [
        (1, "heading"),
        (3, "heading"),
        (5, "prose"),
        (6, "prose"),
        (8, "table"),
        (10, "table"),
        (13, "code"),
    ]
    assert document.lines[2].section == ("보고서", "결과")
    [table] = document.tables
    assert [(row.cells, row.line.number) for row in table.rows] == [(("자료", "정확도"), 8), (("small", "91.5%"), 10)]
    assert [(link.target, link.line.number, link.image) for link in document.links] == [("figure.png", 6, True)]


@pytest.mark.parametrize("path", ["README.md", "README.txt"])
@pytest.mark.parametrize(
    "saved",
    [
        REPORT.encode("cp949"),
        REPORT.encode("utf-16"),
        REPORT.encode("utf-8-sig"),
        REPORT.replace("\n", "\r\n").encode(),
        REPORT.replace(" ", "\xa0").replace("#\xa0", "# ").encode(),
        unicodedata.normalize("NFD", REPORT).encode(),
    ],
    ids=["cp949", "utf-16", "bom", "crlf", "no-break spaces", "nfd"],
)
def test_a_file_reads_the_same_however_it_was_saved(path, saved):
    assert read(path, saved) == read(path, REPORT)


def test_pdf_lines_count_within_their_page():
    document = read("report.pdf", pdf("첫 쪽", "결과\npython main.py --depth 3"))
    assert [(line.page, line.number, line.text) for line in document.lines] == [
        (1, 1, "첫 쪽"),
        (2, 1, "결과"),
        (2, 2, "python main.py --depth 3"),
    ]


def test_docx_gives_paragraphs_tables_and_framed_code_in_order():
    document = read("report.docx", docx("# 결과", "", [["자료", "RMSE"], ["u1", "0.95"]], [["a = 1\nb = 2"]], "끝"))
    assert [(line.number, line.text) for line in document.lines] == [
        (1, "결과"),
        (3, "자료 | RMSE"),
        (4, "u1 | 0.95"),
        (5, "a = 1"),
        (5, "b = 2"),
        (6, "끝"),
    ]
    assert [[row.cells for row in table.rows] for table in document.tables] == [[("자료", "RMSE"), ("u1", "0.95")]]
    assert document.lines[-1].section == ("결과",)


def test_a_notebook_gives_its_prose_and_outputs_but_not_its_code():
    document = read("run.ipynb", notebook("# 실험\n설명", ("print(score)", "0.93\n")))
    assert [(line.cell, line.number, line.style, line.text) for line in document.lines] == [
        (1, 1, "heading", "# 실험"),
        (1, 2, "prose", "설명"),
        (2, None, "output", "0.93"),
    ]


@pytest.mark.parametrize(
    ("content", "is_document"),
    [
        ("This is the second homework.\nYou run it with Python.\n", True),
        ("이 프로그램은 군집을 찾는다.\n입력 파일을 인자로 준다.\n", True),
        ("1\t2\t3\n" * 50, False),
        ("age income class\nyouth high no\nsenior low yes\n", False),
        ("".join(f"the loss of epoch {n} is 0.{n}\n" for n in range(9)), False),
    ],
)
def test_prose_is_told_from_data_and_logs(content, is_document):
    assert (read("hw2.txt", content) is not None) == is_document


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("a.pdf", b"%PDF-1.4 cut off", "손상"),
        ("a.pdf", pdf(""), "글자 정보가 없다"),
        ("a.pdf", pdf(*["쪽"] * (office.MOST_PAGES + 1)), "쪽이 넘는"),
        ("a.docx", b"PK\x03\x04 cut off", "손상"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "형식"),
        ("a.md", b"\x81\xff" * 9, "UTF-8"),
        ("a.md", b"a" * (formats.MOST_BYTES["markdown"] + 1), "MiB"),
    ],
    ids=["broken pdf", "scan", "book", "broken docx", "doc", "not text", "huge"],
)
def test_an_unreadable_document_is_listed_and_the_rest_go_on(path, content, cause):
    documents = library(Project(example_files({path: content, "README.md": "설명", "main.py": ""})))
    [skip] = documents.skips()
    assert path in skip.what
    assert cause in skip.reason
    assert [report.path for report in documents.checked] == ["README.md"]
    assert not documents.complete("main.py")


def test_a_docx_that_unpacks_to_too_much_is_not_opened(monkeypatch):
    monkeypatch.setattr(office, "MOST_UNPACKED", 1000)
    [skip] = library(Project({"a.docx": docx("글")})).skips()
    assert "압축을 풀면" in skip.reason


def test_extracted_text_comes_from_the_memo_the_second_time():
    files, memo = {"report.pdf": pdf("처음")}, {}
    first, second = library(Project(files)), library(Project(files))
    first.memo = second.memo = memo
    assert first.get("report.pdf").text == "처음"
    [key] = memo
    memo[key] = '{"texts": ["remembered"], "landscape": false, "book": false}'
    assert second.get("report.pdf").text == "remembered"


@pytest.mark.parametrize("seed", range(20))
def test_any_markdown_keeps_true_line_numbers_and_breaks_no_rule(seed):
    pieces = [*REPORT.split("\n"), "\n", "\n", "\n\n", "|", "[", "](", ")", "<img src=", "<![", ">", "`", "--x", "\f"]
    pieces += ["python a.py \\", "(default 3)", "기본값", "<!--", "    ", "===", "%", "[a]: b.png", "[a]", "\u2028"]
    text = "".join(random.Random(seed).choices(pieces, k=300))
    project = Project({"README.md": text.encode(), "main.py": b"x = 1\n"})
    document = library(project).get("README.md")
    assert document.lines
    assert all(line.text == text.split("\n")[line.number - 1].rstrip() for line in document.lines)
    findings = [
        found for rule in rules_in("documentation") if rule.id.startswith("doc-") for found in rule.check(project)
    ]
    assert all(1 <= found.line <= text.count("\n") + 1 for found in findings)
