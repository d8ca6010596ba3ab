"""How findings on the repository are grouped and placed. Whether they fire is tested from each rule's examples."""

import pytest

from rules.examples import example_files
from rules.rule import static_rule
from rules.source.project import Project
from rules.static import run_static
from tests.support.documents import pdf

ELF = b"\x7fELF\x02"


def check(rule, files, **settings):
    return list(static_rule(rule).check(Project(example_files(files), **settings)))


def test_an_audit_gets_one_finding_and_the_hook_one_for_each_thing_to_remove():
    files = {".idea/a.xml": "", ".idea/b.xml": "", "hw/.DS_Store": "", "main.py": ""}
    [found] = check("committed-junk", files)
    assert [place.path for place in (found, *found.related)] == list(files)[:3]
    assert [found.path for found in check("committed-junk", files, focus=files)] == [".idea/a.xml", "hw/.DS_Store"]


def test_an_executable_is_known_under_any_name_but_not_counted_twice_as_litter():
    [found] = check("committed-binary", {"notes.txt": ELF, "env/pyvenv.cfg": "", "env/bin/python": ELF})
    assert (found.path, found.related) == ("notes.txt", ())


def test_a_licence_conflict_points_at_all_three_statements():
    setup = "from setuptools import setup\nsetup(\n license='GPLv3+',\n classifiers=['License :: BSD License'])"
    [found] = check("license-conflict", {"LICENSE": "MIT License", "hw/setup.py": setup})
    places = [(place.path, place.line) for place in (found, *found.related)]
    assert places == [("hw/setup.py", 3), ("hw/setup.py", 4), ("LICENSE", 1)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_requirements_count_in_any_encoding(encoding):
    files = {"main.py": "import scipy, tqdm", "requirements.txt": "# 설치\r\nscipy==1.14.0\r\n".encode(encoding)}
    [found] = check("undeclared-dependency", files)
    assert found.title.endswith(": `tqdm`")
    assert check("unpinned-dependency", files) == []


def test_a_pdf_report_declares_and_the_hook_does_not_accuse_without_reading_it():
    files = {"main.py": "import scipy", "report.pdf": pdf("SciPy 1.14")}
    assert check("undeclared-dependency", files) == []
    files["report.pdf"] = pdf("No packages are named.")
    assert len(check("undeclared-dependency", files)) == 1
    assert check("undeclared-dependency", files, focus=["main.py"]) == []


def test_a_packages_subpackages_share_one_finding():
    files = {"pkg/__init__.py": "import scipy", "pkg/sub/__init__.py": "import tqdm"}
    [found] = check("undeclared-dependency", files)
    assert found.title.endswith(": `scipy`, `tqdm`(`pkg/sub/__init__.py`)")


def test_a_large_table_of_numbers_is_raw_data_whatever_its_suffix():
    project = Project({"data/ratings.base": b"1\t20\t5\n" * 300_000})
    assert [found.rule for found in run_static(project)] == ["committed-dataset"]
