import json

import pytest

from auditor.cli import main
from tests.support.classes import Classroom
from tests.support.lookalikes import PYTHON, PYTHON_DISGUISED, unrelated
from tests.support.repositories import commit_trees, write_tree, zipped


@pytest.fixture
def students(tmp_path):
    folder = tmp_path / "class"
    commit_trees(
        folder / "a", [{"draft.py": "x = 1\n"}, {"main.py": PYTHON + "# </span><script>alert(1)</script>\nx = 1"}]
    )
    zipped(folder / "b.zip", {"hw/solution.py": PYTHON_DISGUISED})
    return write_tree(folder, {"c/main.py": unrelated(1), "d/notes.txt": "no code", "e.zip": "not a zip"})


def printed(capsys, *args):
    assert main(["similarity", *map(str, args), "--format", "json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_pairs_worth_a_look_or_all_of_them_are_printed_best_first(students, capsys):
    result = printed(capsys, students)
    assert [(pair["a"], pair["b"], pair["files"]) for pair in result["pairs"]] == [
        ("a", "b", ["main.py", "solution.py"])
    ]
    assert [item["name"] for item in result["unread"]] == ["d", "e"]
    scores = [pair["score"] for pair in printed(capsys, students, "--all")["pairs"]]
    assert len(scores) == 10 and scores == sorted(scores, reverse=True) and scores[-1] == 0 and scores[0] <= 1


def test_an_archive_adds_pairs_and_starter_code_removes_them(students, tmp_path, capsys):
    archive = write_tree(tmp_path / "2025", {"a/old.py": unrelated(1)})
    starter = write_tree(tmp_path / "given", {"skeleton.py": PYTHON})
    for given in (starter, starter / "skeleton.py"):
        pairs = printed(capsys, students, "--archive", archive, "--starter", given)["pairs"]
        assert [(pair["a"], pair["b"], pair["archive"]) for pair in pairs] == [("c", "2025/a", True)]


def test_the_page_has_passages_history_and_groups_and_keeps_code_as_text(students, tmp_path):
    write_tree(students, {"f<b>/main.py": (students / "a/main.py").read_text()})
    out = tmp_path / "page.html"
    for _ in range(2):
        assert main(["similarity", str(students), "--out", str(out)]) == 0
    page = out.read_text()
    assert 'class="passage"' in page and 'id="groups"' in page and 'id="unread"' in page
    assert "2026-01-02 12:00" in page and "학생의 컴퓨터가 적는 값" in page
    assert "&lt;script&gt;" in page and "<script" not in page
    assert not any(word in page for word in ("표절", "베끼", "베꼈", "복사"))


def test_bad_arguments_are_named_and_nothing_is_lost(students, tmp_path, capsys):
    own = write_tree(tmp_path, {"mine.html": "my notes"}) / "mine.html"
    assert main(["similarity", str(students), "--out", str(own)]) == 2
    assert own.read_text() == "my notes"
    assert main(["similarity", str(students), "--starter", str(students / "d")]) == 2
    assert "--starter" in capsys.readouterr().err


def test_a_file_in_latin_1_is_compared(tmp_path, capsys):
    write_tree(tmp_path, {"a/main.py": PYTHON, "b/main.py": ("# Müller, café\n" + PYTHON).encode("latin-1")})
    result = printed(capsys, tmp_path)
    assert (len(result["pairs"]), result["unread"]) == (1, [])


def test_identical_files_are_told_though_most_of_the_class_has_them(tmp_path, capsys):
    tree = {f"{name}/main.py": PYTHON for name in "abcd"} | {"e/mine.py": PYTHON.replace("\n", "\r\n")}
    folder = write_tree(tmp_path / "class", tree | {f"other{number}/main.py": unrelated(number) for number in range(3)})
    assert main(["similarity", str(folder), "--out", str(tmp_path / "page.html")]) == 0
    assert "제출물 5개에는" in capsys.readouterr().out
    assert "mine.py" in (tmp_path / "page.html").read_text().partition('id="identical"')[2]
    assert [list(each["files"]) for each in printed(capsys, folder)["identical"]] == [list("abcde")]
    assert printed(capsys, folder, "--starter", folder / "a/main.py")["identical"] == []


def test_cohort_compares_across_downloads_and_tells_only_the_ta(tmp_path, monkeypatch):
    room = Classroom(tmp_path, monkeypatch)
    room.write({"one/first/A1.py": PYTHON, "two/second/A1.py": PYTHON_DISGUISED, "old/earlier/A1.py": PYTHON})
    room.cohort("one", "--archive", "old")
    room.cohort("two")
    page = (room.out / "similarity.html").read_text()
    assert page.count('<section id="pair-') == 3 and "A1 채점 대상" in page
    assert 'href="similarity.html"' in (room.out / "index.html").read_text()
    own = [path.read_bytes() for path in (room.out / "first").rglob("*") if path.is_file()]
    assert not any(b"second" in content or "유사".encode() in content for content in own)
    assert room.scores("first")["A1"] == 100
