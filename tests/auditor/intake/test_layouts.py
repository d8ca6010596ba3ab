"""Submissions that are unusual, and no fault of their authors."""

import errno
import io
import os
import subprocess
import sys
import tarfile
from datetime import datetime

import py7zr
import pytest

from auditor import api
from auditor.intake import limits
from auditor.intake.submission import Selection, open_submission
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from tests.support.repositories import commit_trees, git, write_tree, zipped

FIRST_DAY = Selection(datetime.fromisoformat("2026-01-01T23:00+09:00"))
VERSIONS = [{"a.py": "first\n"}, {"a.py": "second\n"}]


def read(source, selection=None):
    with open_submission(str(source), selection) as opened:
        return dict(opened.files)


def tarred(path, name, data=b"pass", **attributes):
    with tarfile.open(path, "w:gz", format=tarfile.GNU_FORMAT, encoding=attributes.pop("encoding", "utf-8")) as archive:
        member = tarfile.TarInfo(name)
        member.size = len(data)
        for attribute, value in attributes.items():
            setattr(member, attribute, value)
        archive.addfile(member, io.BytesIO(data))
    return path


@pytest.mark.parametrize("folder", ["node_modules", "venv/lib/python3.8/site-packages"])
@pytest.mark.parametrize("kind", ["zip", "git"])
def test_installed_packages_are_left_out_and_named(tmp_path, monkeypatch, folder, kind):
    monkeypatch.setattr(limits, "MAX_FILES", 5)
    tree = {"a.py": "pass\n"} | {f"{folder}/package/{number}.txt": "" for number in range(8)}
    source = tmp_path / "work.zip" if kind == "zip" else tmp_path / "work"
    zipped(source, tree) if kind == "zip" else commit_trees(source, [tree])
    record = api.audit(source, tmp_path / "out", run=False)
    assert (record["submission"]["file_count"], record["submission"]["uncommitted"]) == (1, [])
    assert any(folder in skip["what"] for skip in record["skipped"])


def test_a_data_set_of_pictures_does_not_refuse_the_submission(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 5)
    monkeypatch.setattr(limits, "MAX_MEDIA_FILES", 2)
    commit_trees(tmp_path, [{"train.py": "pass\n"} | {f"signs/{number}.ppm": "" for number in range(8)}])
    with open_submission(str(tmp_path)) as opened:
        assert ("train.py" in opened.files, opened.files.left_out) == (True, ("signs",))


def test_a_sha256_repository_has_its_history(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    commit_trees(tmp_path, VERSIONS)
    monkeypatch.delenv("GIT_DEFAULT_HASH")
    assert read(tmp_path, FIRST_DAY) == {"a.py": b"first\n"}


def test_a_linked_worktree_has_its_history_and_a_copy_of_it_is_refused_a_deadline(tmp_path):
    commit_trees(tmp_path / "main", VERSIONS)
    git(tmp_path / "main", "worktree", "add", "-q", "../linked")
    assert read(tmp_path / "linked", FIRST_DAY) == {"a.py": b"first\n"}
    copy = write_tree(tmp_path / "copy", {".git": (tmp_path / "linked/.git").read_text(), "a.py": "mine"})
    assert read(copy)["a.py"] == b"mine"
    with pytest.raises(InputError, match="연결된 작업 트리"):
        read(copy, FIRST_DAY)


def test_a_shared_clone_is_refused_by_name_until_it_holds_its_objects(tmp_path):
    commit_trees(tmp_path / "main", VERSIONS)
    git(tmp_path, "clone", "-q", "--shared", "main", "shared")
    with pytest.raises(InputError, match="--shared"):
        read(tmp_path / "shared")
    git(tmp_path / "shared", "repack", "-aq")
    assert read(tmp_path / "shared") == {"a.py": b"second\n"}


def test_a_reftable_repository_is_refused_by_name(tmp_path):
    commit_trees(tmp_path, VERSIONS)
    write_tree(tmp_path / ".git", {"reftable/tables.list": "", "HEAD": "ref: refs/heads/.invalid\n"})
    with pytest.raises(InputError, match="reftable"):
        read(tmp_path)


def test_without_git_a_repository_gets_a_message(tmp_path):
    commit_trees(tmp_path / "work", VERSIONS)
    command = [sys.executable, "-m", "auditor", "audit", tmp_path / "work", "--out", tmp_path / "out", "--no-run"]
    done = subprocess.run(command, env=os.environ | {"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, "git을 설치" in done.stderr) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_korean_names_in_a_tar_file(tmp_path, encoding):
    assert list(read(tarred(tmp_path / "a.tgz", "과제.py", encoding=encoding))) == ["과제.py"]


def test_tar_and_7z_files_keep_the_limits_of_zip(tmp_path, monkeypatch):
    assert read(tarred(tmp_path / "up.tgz", "../a.py")) == {"a.py": b"pass"}
    with py7zr.SevenZipFile(tmp_path / "a.7z", "w") as archive:
        archive.writestr("pass", "a.py")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 3)
    for path in (tarred(tmp_path / "a.tgz", "a.py"), tmp_path / "a.7z"):
        with pytest.raises(InputError, match="한도"):
            read(path)


def test_a_7z_file_with_a_password_says_so(tmp_path):
    with py7zr.SevenZipFile(tmp_path / "a.7z", "w", password="secret") as archive:
        archive.writestr("pass", "a.py")
    with pytest.raises(InputError, match="암호"):
        read(tmp_path / "a.7z")


def test_a_good_zip_is_not_called_damaged_on_a_full_disk(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    source = zipped(tmp_path / "a.zip", {"a.py": "pass"})
    monkeypatch.setattr("shutil.copyfileobj", refuse)
    with pytest.raises(InputError, match="공간이 모자랐다"):
        read(source)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Jérôme Bénézé,90", "utf-8"), ("홍길동,90", "cp949"), ("홍길동,90", "utf-16"), ("", "utf-8")],
)
def test_text_that_is_valid_utf8_is_read_as_utf8(text, encoding):
    assert decode(text.encode(encoding)) == text
