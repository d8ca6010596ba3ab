import json

import pytest

from rules.classroom import Classroom, Member
from rules.history import Commit
from rules.rule import remarks_on
from rules.similarity.passages import passages
from rules.similarity.sources import Version, read_source, read_sources
from tests.support import lookalikes as code
from tests.support.lookalikes import PYTHON, PYTHON_DISGUISED, unrelated


def source(text, path="main.py"):
    return read_source(path, text.encode())


def member(name, text, path="main.py", **fields):
    return Member(name, [source(text, path)], **fields)


def others(count, prefix=""):
    return [member(f"other{seed}", prefix + unrelated(seed)) for seed in range(count)]


def offered(classroom):
    return {(classroom.members[p.first].name, classroom.members[p.second].name): p.score for p in classroom.offered}


@pytest.mark.parametrize(
    ("first", "original", "second", "disguise"),
    [
        ("a.py", PYTHON, "b.py", PYTHON_DISGUISED),
        ("A.java", code.JAVA, "B.java", code.JAVA_DISGUISED),
        ("a.c", code.C, "b.cpp", code.C_DISGUISED),
    ],
    ids=["python", "java", "c"],
)
def test_new_names_order_layout_comments_and_dead_code_hide_little(first, original, second, disguise):
    found = offered(Classroom([member("a", original, first), member("b", disguise, second), *others(10)]))
    assert list(found) == [("a", "b")]
    assert found["a", "b"] > 0.8


def test_a_notebook_is_compared_with_a_script_and_its_passages_name_their_cell():
    cells = [("markdown", "# title"), ("code", "%matplotlib inline\n!pip install x"), ("code", PYTHON)]
    notebook = json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in cells]})
    classroom = Classroom([member("a", notebook, "work.ipynb"), member("b", PYTHON)])
    assert offered(classroom) == {("a", "b"): 1}
    assert classroom.members[0].files[0].locate(6) == (3, 4)


def test_one_shared_file_is_found_among_files_that_are_not():
    many = Member("a", [source(PYTHON), *(source(unrelated(50 + n, 80), f"{n}.py") for n in range(3))])
    assert offered(Classroom([many, member("b", PYTHON), *others(8)])) == {("a", "b"): 1}


def test_starter_code_counts_for_nothing():
    students = [member("a", PYTHON + unrelated(1, 3)), member("b", PYTHON + unrelated(2, 3))]
    assert offered(Classroom(students))
    assert Classroom(students, starter=[source(PYTHON)]).ranking.pairs(every=True)[0].score < 0.1


@pytest.mark.parametrize("archived", [0, 30])
def test_code_that_most_of_the_class_has_counts_for_nothing(archived):
    archive = [member(f"old{n}", unrelated(100 + n)) for n in range(archived)]
    students = [member(f"s{n}", PYTHON + unrelated(n, 4)) for n in range(6)]
    assert not offered(Classroom(students, archive))


def test_the_same_score_stands_out_in_one_class_and_not_in_another():
    parts = [unrelated(200 + n, 10) for n in range(24)]
    # Each shares half of its parts with several others, as when a class draws on a few textbook solutions.
    alike = [member(f"s{n}", "".join(parts[(n + step) % 24] for step in range(4))) for n in range(24)]
    close, apart = Classroom(alike), Classroom([alike[0], alike[2], *others(22)])
    usual = next(p for p in close.ranking.pairs(every=True) if (p.first, p.second) == (0, 2))
    assert usual.score > apart.ranking.norms["python"].line and not usual.stands_out
    assert list(offered(apart)) == [("s0", "s2")]


def test_the_archive_is_compared_with_the_class_and_not_with_itself():
    archive = [member("old", PYTHON), member("twin1", unrelated(77)), member("twin2", unrelated(77))]
    assert list(offered(Classroom([member("a", PYTHON_DISGUISED), *others(3)], archive))) == [("a", "old")]


def test_scraps_and_broken_code_are_no_match_and_no_error():
    texts = ["", "print(1)\n", "print(1)\n", "def (((:\n\0", "x = " + "[" * 3000 + "]" * 3000]
    assert not offered(Classroom([member(str(n), text) for n, text in enumerate(texts)]))


def test_what_cannot_be_read_is_named_and_libraries_are_left_out():
    files = {"a.ipynb": b"{", "env/site-packages/x.py": b"x = 1", "._a.py": b"\0", "b.py": "# 한글".encode("cp949")}
    sources = read_sources(files)
    assert [(file.path, file.text) for file in sources.files] == [("b.py", "# 한글")]
    assert [reason.split(":")[0] for reason in sources.skipped] == ["a.ipynb"]


def test_passages_mark_the_shared_lines_and_not_the_dead_ones():
    classroom = Classroom([member("a", PYTHON), member("b", PYTHON_DISGUISED)])
    match = classroom.offered[0].matches[0]
    found = passages(match.first.source, match.second.source, classroom.shared_features(match))
    counting = next(passage for passage in found if 18 in passage.first)
    assert 9 in counting.second
    assert not {4, 6, 10, 11, 19} & {line for passage in found for line in passage.second}


def test_remarks_give_what_is_rare_and_leave_out_what_is_common():
    def versions(date, *texts):
        return lambda file: [
            Version(Commit(f"{date}{n}", f"{date}T1{n}:00+09:00", "work"), source(text)) for n, text in enumerate(texts)
        ]

    header = "# a sentence from the handout that everyone has\n"
    everyone = {"common": "흔한 결함"}
    audit = {"faults": everyone | {"rare": "드문 결함"}, "wrong_outputs": {"digest": "틀린 출력"}}
    students = [
        member("a", header + PYTHON, versions=versions("2026-03-01", "x = 1", PYTHON, PYTHON), **audit),
        member("b", header + PYTHON, versions=versions("2026-03-09", PYTHON), **audit),
        *(member(str(n), header + unrelated(n), faults=everyone) for n in range(6)),
    ]
    remarks = {remark.rule: remark for remark in remarks_on(Classroom(students))}
    assert remarks["shared-comments"].items == ("`every line of the file is one shopping basket` (2곳에 있다)",)
    assert [item.split("`")[1] for item in remarks["shared-constants"].items] == ["frequent item found:", "0.00137"]
    assert remarks["shared-fault"].items == ("드문 결함 (제출물 2개)",)
    assert remarks["shared-wrong-output"].items == ("틀린 출력 (제출물 2개)",)
    assert "7일" in remarks["first-commit"].text
    assert "2026-03-01 11:00" in remarks["first-commit"].items[0] and "3개 중 2번째" in remarks["first-commit"].items[0]
