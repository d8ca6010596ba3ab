import unicodedata
from pathlib import Path

import pytest

from auditor.cohort.listing import list_class
from auditor.intake.submission import open_submission
from reference_impls.common.errors import InputError
from tests.support.repositories import write_tree, zipped


def contents(path, scratch):
    scratch.mkdir()
    found = {}
    for name, source in list_class(path, scratch).sources.items():
        with open_submission(source) as opened:
            found[name] = list(opened.files)
    return found


def test_a_moodle_download_as_it_comes(tmp_path):
    inner = zipped(tmp_path / "inner.zip", {"hw/dt.py": ""}).read_bytes()
    download = {
        unicodedata.normalize("NFD", "학생 가_101_assignsubmission_file/code.zip"): inner,
        "학생 나_102_assignsubmission_file_/dt.py": "",
        "학생 나_102_assignsubmission_onlinetext_/onlinetext.html": "",
        "학생 다_103_assignsubmission_file_dt.py": "",
    }
    assert contents(zipped(tmp_path / "download.zip", download), tmp_path / "scratch") == {
        "학생 가_101": ["dt.py"],
        "학생 나_102": ["dt.py", "onlinetext.html"],
        "학생 다_103": ["dt.py"],
    }


def test_canvas_files_are_gathered_under_their_own_names(tmp_path):
    names = ["first_11_901_dt-1.py", "first_11_902_tree_node.py", "second_LATE_12_903_dt.py"]
    folder = write_tree(tmp_path / "class", dict.fromkeys(names, ""))
    assert contents(folder, tmp_path / "scratch") == {"first_11": ["dt.py", "tree_node.py"], "second_12": ["dt.py"]}


def test_names_stay_distinct_and_stray_files_are_named(tmp_path):
    folder = write_tree(tmp_path / "class", {"a/x.py": "", "A.zip": "", "index.html/x.py": "", "roster.csv": ""})
    listing = list_class(folder, tmp_path)
    assert {name: Path(source).name for name, source in listing.sources.items()} == {
        "A": "A.zip",
        "a (2)": "a",
        "index.html (2)": "index.html",
    }
    assert listing.ignored == ["roster.csv"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_a_list_of_urls(tmp_path, encoding):
    lines = ["# 1분반", "", "git@host.invalid:first/course.git", "../학생 둘, https://host.invalid/second/course"]
    (tmp_path / "urls.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert list_class(tmp_path / "urls.txt", tmp_path).sources == {
        "first+course": "git@host.invalid:first/course.git",
        "_학생 둘": "https://host.invalid/second/course",
    }


def test_a_line_that_is_no_url_is_named(tmp_path):
    (tmp_path / "urls.txt").write_text("https://host.invalid/a/b\nnot submitted\n")
    with pytest.raises(InputError, match=r"urls\.txt:2"):
        list_class(tmp_path / "urls.txt", tmp_path)
