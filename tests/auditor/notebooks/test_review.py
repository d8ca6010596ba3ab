import pytest

from auditor import api
from tests.support.notebooks import notebook, use_own_kernel
from tests.support.programs import APRIORI
from tests.support.repositories import commit_trees, write_tree

SCRIPT = "import sys\n\nwords = open(sys.argv[1]).read().split()\n{}\nprint(words)\n"


def test_a_review_without_a_course(tmp_path, monkeypatch):
    use_own_kernel(monkeypatch)
    notebooks = {
        "old.ipynb": notebook(("n = 2", None), ("print(n)", "1")),
        "good.ipynb": notebook(("print(1)", "1")),
        "large.ipynb": notebook(("import torch", "1")),
    }
    trees = [{"hw1/apriori.py": SCRIPT.format(line), **notebooks} for line in ("words.sort()", "sorted(words)")]
    commits = commit_trees(tmp_path / "work", trees)
    record = api.audit(tmp_path / "work", tmp_path / "out", no_course=True)
    assert (record["score"], record["grade"], record["assignments"]) == (None, None, [])
    found = {(f["rule"], f["path"], f["severity"] == "strength", f["commit"]) for f in record["findings"]}
    assert found >= {
        ("discarded-result", "hw1/apriori.py", False, commits[1]),
        ("stale-notebook", "old.ipynb", False, commits[0]),
        ("stale-notebook", "good.ipynb", True, None),
    }
    assert any("large.ipynb" in skip["what"] for skip in record["skipped"])
    report = (tmp_path / "out" / "report.md").read_text()
    assert all(part in report for part in ("재현 묶음 점검표", "실행 명령 없음", commits[1][:7]))
    assert "ITE4005" not in report
    assert api.main(["report", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out" / "report.md").read_text() == report


def test_a_repository_of_another_course_gets_the_review(tmp_path):
    write_tree(tmp_path / "work", {"words.py": SCRIPT.format("sorted(words)")})
    record = api.audit(tmp_path / "work", tmp_path / "out")
    assert (record["score"], record["settings"]["ungraded"]) == (None, True)
    assert "재현 묶음 점검표" in (tmp_path / "out" / "report.md").read_text()


def test_a_review_never_replaces_a_graded_audit(tmp_path):
    write_tree(tmp_path / "work", {"apriori.py": APRIORI})
    api.audit(tmp_path / "work", tmp_path / "out", run=False)
    with pytest.raises(api.InputError, match="채점한 결과"):
        api.audit(tmp_path / "work", tmp_path / "out", no_course=True)
    with pytest.raises(api.InputError, match="--no-course"):
        api.audit(tmp_path / "work", tmp_path / "other", no_course=True, only=["A1"])


def test_a_notebook_is_an_assignments_program(subject_of):
    subject = subject_of(
        "A1", {"apriori.ipynb": notebook("# 과제", ("%time x = 1\ndisplay(x)", None), (APRIORI, None))}
    )
    assert [trial.verdict.quality for trial in subject.required] == ["right"]


def test_a_notebook_that_gives_no_result_is_held(tmp_path):
    write_tree(tmp_path / "work", {"apriori.ipynb": notebook(("print(later)", None), (APRIORI, None))})
    [result] = api.audit(tmp_path / "work", tmp_path / "out", only=["A1"], budget=0)["assignments"]
    assert (result["status"], result["score"], result["entry"]) == ("not-checked", None, "apriori.ipynb")
