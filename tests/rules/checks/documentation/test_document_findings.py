"""Where findings on documents point, and what they say. Whether they fire is tested from each rule's examples."""

import pytest

from rules.checks.documentation import copied_header, doc_broken_link, doc_missing_file
from rules.examples import example_files
from rules.source.project import Project
from tests.support.documents import docx, notebook, pdf

PROSE = "The program reads every row, counts frequent pairs, prunes rare candidates and then writes sorted rules.\n"


def check(module, files, **settings):
    return list(module.RULE.check(Project(example_files(files), **settings)))


@pytest.mark.parametrize(
    ("path", "content", "place"),
    [
        ("report.pdf", pdf("표지", "실행 방법\npython mian.py"), (2, None, 2)),
        ("report.docx", docx("# 실행", "mian.py를 실행한다."), (None, None, 2)),
        ("report.ipynb", notebook(("x = 1", ""), "실행:\n\n    python mian.py"), (None, 2, 3)),
    ],
    ids=["pdf", "docx", "notebook"],
)
def test_a_finding_has_its_page_or_cell_and_names_the_likely_file(path, content, place):
    [found] = check(doc_missing_file, {path: content, "main.py": ""})
    assert (found.path, (found.page, found.cell, found.line)) == (path, place)
    assert "`main.py`" in found.detail


def test_a_statement_that_two_documents_share_is_one_finding():
    [found] = check(doc_missing_file, {"A.pdf": pdf("python gone.py"), "README.md": "python gone.py", "main.py": ""})
    assert (found.path, [place.path for place in found.related]) == ("README.md", ["A.pdf"])


def test_the_handout_is_not_the_students_instruction():
    handout = pdf("python gone.py\nDeadline: Friday\nYou must submit a zip file.\nPenalty: 10% a day")
    assert check(doc_missing_file, {"task.pdf": handout, "main.py": ""}) == []


def test_a_name_wrapped_over_two_lines_is_not_missing():
    assert check(doc_missing_file, {"report.pdf": pdf("Open tree\n_main.py and run it."), "tree_main.py": ""}) == []


def test_usage_in_a_docstring_is_found_on_its_own_line():
    [found] = check(doc_missing_file, '"""Sorts.\n\nUsage:\n    python old.py FILE\n"""\n')
    assert found.line == 4


def test_broken_images_cost_nothing_where_a_pdf_of_the_report_is_there():
    files = {"report.md": PROSE + r"![a](D:\a.png)" + "\n" + r"![b](D:\b.png)"}
    [alone], [with_pdf] = check(doc_broken_link, files), check(doc_broken_link, files | {"report.pdf": pdf(PROSE)})
    assert (alone.line, [place.line for place in alone.related]) == (2, [3])
    assert (alone.scope, with_pdf.scope) == ("required", "hygiene")
    assert "`report.pdf`" in with_pdf.detail


def test_a_copied_header_is_found_on_the_line_that_misleads():
    [found] = check(copied_header, {"recommender.py": '#!/bin/python\n# coding: utf-8\n"""Decision tree."""\n'})
    assert found.line == 3
