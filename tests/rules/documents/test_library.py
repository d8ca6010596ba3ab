import pytest

from rules.documents.library import library
from rules.examples import example_files
from rules.source.project import Project
from tests.support.documents import pdf

HANDOUT = "Homework 2\nThe deadline is Friday.\nYou must submit one zip file.\nLate submission: 10% penalty a day."
KOREAN_HANDOUT = "과제 2\n제출 기한은 금요일이다.\n트리를 구현하시오.\n표절은 감점한다."
PROSE = "The program reads every row, counts frequent pairs, prunes rare candidates and then writes sorted rules."


def documents_of(files, entries=None, focus=None):
    return library(Project(example_files(files), entries, focus))


def about(documents, entry):
    return {report.path: report.text for report in documents.about(entry)}


@pytest.mark.parametrize(
    ("path", "content", "role"),
    [
        ("report.pdf", pdf(HANDOUT), "handout"),
        ("spec.pdf", pdf(KOREAN_HANDOUT), "handout"),
        ("guideline.pdf", pdf("I met the deadline.\npython main.py in.txt"), "report"),
        ("week3.pdf", pdf("Chapter 3\nClustering", landscape=True), "slides"),
        ("talk.pdf", pdf("My algorithm\nResults", landscape=True), "report"),
        ("paper.pdf", pdf("Abstract\nDOI 10.0/0", "References"), "other"),
        ("LICENSE.md", "Permission is granted.", "other"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_the_role_comes_from_the_content(path, content, role):
    assert documents_of({path: content}).get(path).role == role


def test_a_report_is_about_the_program_in_its_folder_whatever_its_name():
    files = {"hw1/src/a.py": "", "hw1/docs/hw2 report.md": "하나", "hw2/b.py": "", "hw2/README.md": "둘"}
    documents = documents_of(files | {"hw1/task.pdf": pdf(HANDOUT)}, {"A1": "hw1/src/a.py", "A2": "hw2/b.py"})
    assert about(documents, "hw1/src/a.py") == {"hw1/docs/hw2 report.md": "하나"}
    assert about(documents, "hw2/b.py") == {"hw2/README.md": "둘"}


@pytest.mark.parametrize("entries", [{"A3": "dbscan/main.py"}, {"A1": "apriori/main.py", "A3": "dbscan/main.py"}])
def test_a_shared_readme_is_cut_to_the_programs_sections(entries):
    readme = "# 수업\n소개\n## Apriori\n규칙 10개\n## DBSCAN\n### 결과\n군집 4개"
    documents = documents_of({"README.md": readme, "apriori/main.py": "", "dbscan/main.py": ""}, entries)
    assert about(documents, "dbscan/main.py") == {"README.md": "## DBSCAN\n### 결과\n군집 4개"}


def test_in_a_flat_repository_names_and_titles_tell():
    files = {"hw1.py": "", "hw2.py": "", "reports/hw1.md": "하나", "second.pdf": pdf("Assignment #2\n둘")}
    documents = documents_of(files, {"A1": "hw1.py", "A2": "hw2.py"})
    assert list(about(documents, "hw1.py")) == ["reports/hw1.md"]
    assert list(about(documents, "hw2.py")) == ["second.pdf"]


def test_the_report_of_an_assignment_without_code_is_not_taken_for_another():
    assert about(documents_of({"hw1/README.md": "정확도 90%", "hw2/main.py": ""}), "hw2/main.py") == {}


def test_a_pdf_that_renders_a_markdown_file_says_so():
    files = {"main.py": "", "README.md": PROSE, "same.pdf": pdf(PROSE), "other.pdf": pdf(PROSE[::-1])}
    copies = {report.path: report.copy_of for report in documents_of(files).checked}
    assert copies == {"README.md": None, "same.pdf": "README.md", "other.pdf": None}


def test_a_pdf_out_of_focus_stays_closed():
    documents = documents_of({"main.py": "", "report.pdf": b"broken"}, focus=["main.py"])
    assert documents.skips() == []
    assert not documents.complete("main.py")
