import hashlib
import os
import unicodedata
import zipfile
from datetime import datetime

import pytest

from auditor.intake import limits
from auditor.intake.archive import extract
from auditor.intake.submission import Selection, open_submission
from reference_impls.common.errors import InputError
from tests.support.repositories import commit_trees, git, write_tree, zipped

TREE = {"hw1/main.py": "print(1)\n", "보고서.md": "# 보고서\n"}


def read(source, selection=None):
    with open_submission(str(source), selection) as opened:
        return opened.record, dict(opened.files)


def state(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_every_kind_of_source_gives_the_same_files(tmp_path):
    commit_trees(tmp_path / "checkout", [TREE])
    git(tmp_path, "clone", "-q", "--bare", "checkout", "bare.git")
    sources = {
        "checkout": tmp_path / "checkout",
        "bare": tmp_path / "bare.git",
        "folder": write_tree(tmp_path / "folder", TREE),
        "zip": zipped(tmp_path / "upload.zip", {f"wrapper/{path}": text for path, text in TREE.items()}),
        "url": (tmp_path / "bare.git").as_uri(),
    }
    before = state(tmp_path)
    for kind, source in sources.items():
        record, files = read(source)
        assert (record.kind, files) == (kind, {path: text.encode() for path, text in TREE.items()})
    assert state(tmp_path) == before


def test_head_is_audited_and_uncommitted_changes_are_named(tmp_path):
    commit_trees(tmp_path, [{**TREE, ".gitignore": "*.log\n", "same.txt": "a\n"}])
    write_tree(tmp_path, {"hw1/main.py": "print(2)\n", "new.py": "", "run.log": "", "same.txt": "a\r\n"})
    record, files = read(tmp_path)
    assert (record.audited, record.uncommitted) == ("commit", ["hw1/main.py", "new.py"])
    assert files["hw1/main.py"] == b"print(1)\n"
    record, files = read(tmp_path, Selection(working_files=True))
    assert (record.audited, files["hw1/main.py"]) == ("files", b"print(2)\n")


def test_a_deadline_picks_the_last_commit_before_it_in_its_own_time_zone(tmp_path):
    first, second, _ = commit_trees(tmp_path, [{"a.py": str(n)} for n in range(3)])
    for deadline, commit, late in (("2026-01-02T02:59+00:00", first, 2), ("2026-01-02T03:00+00:00", second, 1)):
        record, _ = read(tmp_path, Selection(datetime.fromisoformat(deadline)))
        assert (record.commit, record.late_commits) == (commit, late)
    with pytest.raises(InputError, match="전의 커밋이 없다"):
        read(tmp_path, Selection(datetime.fromisoformat("2025-01-01T00:00+09:00")))


def test_commands_named_in_a_submitted_git_config_never_run(tmp_path):
    repository, mark = tmp_path / "repository", tmp_path / "mark"
    commit_trees(repository, [{"a.py": "1"}, {"a.py": "2", ".gitattributes": "* filter=x diff=x\n"}])
    for key in ("core.fsmonitor", "core.pager", "filter.x.clean", "diff.x.textconv", "diff.external"):
        git(repository, "config", key, f"touch {mark}; cat")
    (repository / "a.py").write_text("3")
    assert read(repository)[0].uncommitted == ["a.py"]
    assert not mark.exists()
    git(repository, "status")
    assert mark.exists()


def test_a_shallow_clone_has_no_complete_history(tmp_path):
    commit_trees(tmp_path / "full", [{"a.py": "1"}, {"a.py": "2"}])
    git(tmp_path, "clone", "-q", "--depth=1", (tmp_path / "full").as_uri(), "shallow")
    with open_submission(str(tmp_path / "shallow")) as opened:
        assert opened.record.shallow
        assert not opened.history.complete


def test_a_missing_blob_is_listed_and_the_rest_is_read(tmp_path):
    commit_trees(tmp_path, [{"a.py": "kept", "big.bin": "lost"}])
    blob = git(tmp_path, "rev-parse", "HEAD:big.bin")
    (tmp_path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    record, files = read(tmp_path)
    assert (record.unreadable, files) == (["big.bin"], {"a.py": b"kept"})


def test_links_are_not_followed(tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    folder = write_tree(tmp_path / "folder", TREE)
    os.symlink(tmp_path / "secret.txt", folder / "link.txt")
    os.symlink(tmp_path, folder / "up")
    assert read(folder)[1].keys() == TREE.keys()


@pytest.mark.parametrize("encoding", ["cp949", "utf-8"])
def test_zip_names_without_the_utf8_flag(tmp_path, encoding):
    name = "과제 보고서.md" if encoding == "cp949" else unicodedata.normalize("NFD", "과제 보고서.md")
    raw = name.encode(encoding)
    path = zipped(tmp_path / "a.zip", {"x" * len(raw): "text"})
    path.write_bytes(path.read_bytes().replace(b"x" * len(raw), raw))
    assert list(read(path)[1]) == ["과제 보고서.md"]


def test_a_report_uploaded_beside_the_zip_joins_it(tmp_path):
    zipped(tmp_path / "code.zip", {"project/main.py": "pass"})
    (tmp_path / "report.md").write_text("report")
    assert read(tmp_path)[1] == {"main.py": b"pass", "report.md": b"report"}


@pytest.mark.parametrize(
    "name", ["../escape.py", "/proc/absolute.py", "a/../../escape.py", "C:/escape.py", "..\\escape.py"]
)
def test_a_name_that_points_outside_is_unpacked_inside(tmp_path, name):
    extract(zipped(tmp_path / "a.zip", {name: "pass"}), tmp_path / "deep/down/target")
    [written] = tmp_path.rglob("*.py")
    assert written.is_relative_to(tmp_path / "deep/down/target")


def test_a_zip_that_expands_hugely_is_refused_before_it_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("zeros.txt", "0")
        archive.getinfo("zeros.txt").file_size = limits.MAX_FILE_BYTES + 1
    with pytest.raises(InputError, match="256 MiB"):
        read(tmp_path / "a.zip")


def test_nested_trees_that_spell_out_a_billion_files_are_refused(tmp_path):
    commit_trees(tmp_path, [{"a": ""}])
    tree = git(tmp_path, "rev-parse", "HEAD^{tree}")
    for _ in range(9):
        tree = git(tmp_path, "mktree", stdin="".join(f"040000 tree {tree}\t{n}\n" for n in range(10)))
    git(tmp_path, "update-ref", "HEAD", git(tmp_path, "commit-tree", "-m", "wide", tree))
    with pytest.raises(InputError, match="20,000개"):
        read(tmp_path)


def test_limits_on_depth_and_history(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="단계보다 깊다"):
        read(write_tree(tmp_path / "deep", {"d/" * (limits.MAX_DEPTH + 1) + "a.py": ""}))
    monkeypatch.setattr("auditor.intake.repository.MAX_COMMITS", 2)
    commit_trees(tmp_path / "long", [{"a.py": str(n)} for n in range(3)])
    with pytest.raises(InputError, match="커밋이 한도"):
        read(tmp_path / "long")
