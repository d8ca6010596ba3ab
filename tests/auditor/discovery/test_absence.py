"""A zero needs a submission in which nothing was left unopened, untried or on another branch."""

import io
import tarfile

import py7zr
import pytest

from auditor import api
from tests.support.programs import APRIORI, DBSCAN, TREE
from tests.support.repositories import commit_trees, git, write_tree, zipped

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1200\n"
TERSE = "import sys\n\nrows = open(sys.argv[1]).readlines()\nopen(sys.argv[3], 'w').writelines(rows)\n"


@pytest.fixture
def result_of(tmp_path):
    def audit(source, assignment="A1"):
        [result] = api.audit(source, tmp_path / "out", only=[assignment], run=False)["assignments"]
        return result

    return audit


def pack(path, name, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        zipped(path, {name: data})
    elif path.suffix == ".7z":
        with py7zr.SevenZipFile(path, "w") as archive:
            archive.writestr(data, name)
    else:
        with tarfile.open(path, "w:gz") as archive:
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def assert_held(result, *words):
    assert (result["status"], result["score"]) == ("not-checked", None)
    assert all(word in result["reason"] for word in words), result["reason"]


@pytest.mark.parametrize("name", ["upload.tar.gz", "upload.7z"])
def test_an_uploaded_archive_is_opened(tmp_path, result_of, name):
    pack(tmp_path / "student" / name, "과제/apriori.py", APRIORI.encode())
    assert result_of(tmp_path / "student")["entry"] == "apriori.py"


def test_an_archive_in_an_archive_or_in_a_repository_is_opened(tmp_path, result_of):
    inner = pack(tmp_path / "inner.zip", "apriori.py", APRIORI.encode()).read_bytes()
    assert result_of(pack(tmp_path / "outer.zip", "inner.zip", inner))["entry"] == "inner.zip/apriori.py"
    commit_trees(tmp_path / "repository", [{"one/code.zip": inner, "two/dt.py": TREE}])
    assert result_of(tmp_path / "repository")["entry"] == "one/code.zip/apriori.py"


def test_a_virtual_environment_made_in_the_homework_folder_does_not_hide_it(tmp_path, result_of):
    tree = {"hw/pyvenv.cfg": "home = /usr/bin", "hw/bin/activate_this.py": "run()", "hw/apriori.py": APRIORI}
    assert result_of(write_tree(tmp_path / "work", tree))["entry"] == "hw/apriori.py"


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ({"upload.egg": "EGGA"}, "`.egg`"),
        ({"x.py.txt": APRIORI}, "다른 확장자"),
        ({"main.py": POINTER}, "LFS"),
        ({"docs/a.md": "notes", "src/code.zip": "not a zip"}, "손상된"),
        ({"main.hs": "main = return ()"}, "실행할 수 없는"),
    ],
)
def test_what_cannot_be_opened_is_held_with_its_cause(tmp_path, result_of, tree, cause):
    assert_held(result_of(write_tree(tmp_path / "work", tree)), cause)


def test_work_on_another_branch_is_held(tmp_path, result_of):
    work = tmp_path / "work"
    first, _ = commit_trees(work, [{"README.md": "soon"}, {"apriori.py": APRIORI}])
    git(work, "branch", "solution")
    git(work, "reset", "-q", "--hard", first)
    assert_held(result_of(work), "solution", "apriori.py")


def test_a_nested_clone_is_held_whether_or_not_it_was_added(tmp_path, result_of):
    work = tmp_path / "work"
    commit_trees(work, [{"README.md": "see inside"}])
    commit_trees(work / "inside", [{"apriori.py": APRIORI}])
    assert_held(result_of(work), "inside/apriori.py", "커밋하지 않은")
    git(work, "add", "inside")
    git(work, "commit", "-qm", "add")
    assert_held(result_of(work), "서브모듈")


def test_a_program_with_few_keywords_gets_no_grade_without_a_run(tmp_path, result_of):
    assert result_of(write_tree(tmp_path / "work", {"mine.py": TERSE}), "A2")["score"] is None
    assert result_of(write_tree(tmp_path / "named", {"dt.py": TERSE}), "A2")["score"] is None


def test_an_assignment_is_absent_when_everything_else_is_accounted_for(tmp_path, result_of):
    data = pack(tmp_path / "data.zip", "input.txt", b"1 2").read_bytes()
    tree = {"two/dt.py": TREE, "two/plot.py": "print(1)", "three/clustering.py": DBSCAN, "data.zip": data}
    result = result_of(write_tree(tmp_path / "work", tree))
    assert (result["status"], result["score"]) == ("absent", 0)


PLOT = """\
import sys

steps, eps, noise = int(sys.argv[1]), 1e-5, 0.1
for step in range(steps):
    noise = noise * (1 - eps) + eps * noise
print(noise)
"""


def test_a_repository_of_another_course_is_neither_run_nor_graded(tmp_path):
    record = api.audit(write_tree(tmp_path / "work", {"diffusion/tsne.py": PLOT}), tmp_path / "out")
    assert (record["score"], record["settings"]["sandbox"]) == (None, None)
    for result in record["assignments"]:
        assert_held(result, "이 과목의 과제로")


def test_a_file_that_only_resembles_the_assignment_is_not_charged_for_failing_it(tmp_path):
    work = write_tree(tmp_path / "work", {"diffusion/tsne.py": PLOT})
    assert_held(api.audit(work, tmp_path / "out", only=["A3"], budget=0)["assignments"][0], "가릴 수 없다")


def test_a_courses_names_match_in_any_case(tmp_path):
    course = """\
name = "Numbers"
[[assignments]]
id = "H1"
title = "Twice a number"
task = "command"
names = ["Double"]
[[assignments.cases]]
id = "two"
args = []
inputs = { "-" = "two.in" }
answers = { "-" = "two.out" }
"""
    write_tree(tmp_path, {"course.toml": course, "two.in": "2", "two.out": "4"})
    work = write_tree(tmp_path / "work", dict.fromkeys(("Double.cpp", "Other.cpp"), "int main() {}"))
    record = api.audit(work, tmp_path / "out", course=tmp_path / "course.toml", data=tmp_path, run=False)
    assert record["assignments"][0]["entry"] == "Double.cpp"
