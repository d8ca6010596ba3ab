"""An unchanged starter gets 0 only where the student's work lies nowhere else."""

import pytest

from auditor import api
from tests.support.courses import write_course
from tests.support.repositories import commit_trees, git, write_tree

STARTER, RIGHT, HALF = "n = int(input())\nprint(0)\n", "print(2 * int(input()))\n", "print(2 + int(input()))\n"
SETTINGS = """\
names = ["twice"]
starter = "twice.py"
cases = [{ id = "a", inputs."-" = "2", answers."-" = "4" }, { id = "b", inputs."-" = "4", answers."-" = "8" }]
[[assignments]]
id = "HW2"
title = "다음 과제"
names = ["same"]
cases = [{ id = "a", inputs."-" = "2", answers."-" = "2" }]
"""


def mark(folder):
    course = write_course(folder, SETTINGS, {"twice.py": STARTER, **{n: f"{n}\n" for n in "248"}})
    options = ["--course", str(course), "--only", "HW1", "--marks-only", "--out", str(folder / "out")]
    assert api.main(["audit", str(folder / "work"), *options]) == 0
    [result] = api.load(folder / "out")["assignments"]
    return result["score"], result["reason"]


@pytest.mark.parametrize(
    ("files", "score"),
    [
        ({"twice.py": STARTER}, 0),
        ({"twice.py": STARTER, "twice_kim.py": HALF}, 50),
        ({"twice.py": STARTER, "mine/twice.py": RIGHT}, 100),
        ({"twice.py": STARTER, "twice.py.txt": RIGHT}, None),
        ({"20260001.py": RIGHT}, 100),
        ({"20260001.py": "print(input())\n"}, None),
    ],
)
def test_the_students_own_file_is_graded_or_held(tmp_path, files, score):
    write_tree(tmp_path / "work", files)
    assert mark(tmp_path)[0] == score


def test_work_that_is_not_committed_holds_the_mark(tmp_path):
    commit_trees(tmp_path / "work", [{"twice.py": STARTER}])
    write_tree(tmp_path / "work", {"twice.py": RIGHT})
    score, reason = mark(tmp_path)
    assert score is None and "커밋하지 않았다" in reason


@pytest.mark.parametrize(("program", "score"), [(RIGHT, None), (STARTER, 0)])
def test_work_on_a_branch_holds_the_mark_and_a_kit_there_does_not(tmp_path, program, score):
    work, kit = tmp_path / "work", {"auditor-kit/HW1/starter/twice.py": STARTER}
    commit_trees(work, [{"twice.py": STARTER, **kit}, {"twice.py": program, "notes.md": "할 일\n", **kit}])
    git(work, "branch", "mine")
    git(work, "reset", "--hard", "HEAD~")
    assert mark(tmp_path)[0] == score
