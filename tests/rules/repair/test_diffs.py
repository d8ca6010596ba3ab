import random
import subprocess

import pytest

from rules.repair.diffs import git_diff

OLD = "# 트리를 고른다\ntree = 1\nif big:\n    tere = 2  # 숲\nprint(tree)\n"


def applied(folder, before, after):
    """What `git apply` makes of the files."""
    for path, data in before.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    command = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"]
    subprocess.run(command, cwd=folder, input=git_diff(before, after).encode(), check=True)
    return {path: (folder / path).read_bytes() for path in after}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp949", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_git_applies_it_whatever_the_encoding_and_line_ends(tmp_path, encoding, newline):
    old = OLD.replace("\n", newline)
    before, after = {"a.py": old.encode(encoding)}, {"a.py": old.replace("tere", "tree").encode(encoding)}
    assert applied(tmp_path, before, after) == after
    assert "    tree = 2  # 숲" in git_diff(before, after)


@pytest.mark.parametrize("path", ["과제 #2/결정 트리.py", 'say "hi".py', "a\tb.py", "[x]/back\\slash.py"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_odd_paths(tmp_path, path, encoding):
    after = {path: OLD.replace("tere", "tree").encode(encoding)}
    assert applied(tmp_path, {path: OLD.encode(encoding)}, after) == after


def test_a_distant_comment_in_another_encoding_leaves_the_patch_as_text():
    old = "# 설명\na = 1\nb = 2\nc = 3\n".encode("cp949")
    assert "\n-c = 3\n+c = 5\n" in git_diff({"a.py": old}, {"a.py": old.replace(b"c = 3", b"c = 5")})


def test_random_edits_of_several_files(tmp_path):
    rng = random.Random(4)
    pieces = ["x = 1", "", "-- a", "@@", "\\", "# 한글", "\f", "diff --git a b"]
    before, after = {}, {}
    for number in range(60):
        lines = [rng.choice(pieces) + rng.choice(["\n", "\r\n"]) for _ in range(rng.randrange(1, 14))]
        edited, at = lines[:], rng.randrange(len(lines))
        edited[at : at + rng.randrange(2)] = ["new\n"]
        encoding, end = rng.choice(["utf-8", "cp949"]), rng.choice(["", "last"])
        before[f"{number}.py"], after[f"{number}.py"] = (("".join(t) + end).encode(encoding) for t in (lines, edited))
    assert applied(tmp_path, before, after) == after
