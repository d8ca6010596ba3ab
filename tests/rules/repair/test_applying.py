import pytest

from reference_impls.common.errors import InputError
from rules.repair.diffs import apply_diff, git_diff

OLD, NEW = b"a = 1\n\nb = 2\nc = 3\n", b"a = 1\n\nb = 5\nc = 3\nd = 4\n"
DIFF = git_diff({"과제 1/x.py": OLD}, {"과제 1/x.py": NEW})


@pytest.mark.parametrize(
    "diff",
    [
        DIFF,
        DIFF.replace("\n", "\r\n"),
        DIFF.replace("-1,4", "-1,3"),
        DIFF.replace("\n \n", "\n\n").strip(),
        "\ufeff" + DIFF,
    ],
)
def test_a_diff_applies_however_an_editor_saved_it(diff):
    applied = apply_diff({"과제 1/x.py": OLD}, diff)
    assert applied == ({"과제 1/x.py": NEW}, {"과제 1/x.py": (3, 4)})


def test_the_file_keeps_its_encoding_and_line_ends_and_may_have_moved_on():
    head = "# 주석\r\n".encode("cp949")
    applied = apply_diff({"과제 1/x.py": head + OLD.replace(b"\n", b"\r\n")}, DIFF)
    assert applied[0]["과제 1/x.py"] == head + NEW.replace(b"\n", b"\r\n")


@pytest.mark.parametrize(
    ("files", "diff", "words"),
    [({"y.py": OLD}, DIFF, "소스가 아니다"), ({"과제 1/x.py": NEW}, DIFF, "맞지 않는다"), ({}, "b = 5", "찾지 못했다")],
)
def test_a_diff_that_does_not_fit_is_refused_with_the_reason(files, diff, words):
    with pytest.raises(InputError, match=words):
        apply_diff(files, diff)
