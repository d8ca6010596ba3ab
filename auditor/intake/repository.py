"""The one owner of git. A submitted `.git/config` can name commands, so git only ever sees a copy without it."""

import os
import shutil
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path

from git import Git, GitCommandError

from auditor.intake.folder import regular_files
from auditor.intake.limits import MAX_COMMITS, MAX_FILES, MAX_TOTAL_BYTES, Tally
from auditor.intake.snapshot import Blob, Snapshot, blob_id, is_safe, normal
from reference_impls.common.errors import InputError

_CLONE_SECONDS = 600


def is_git_dir(path: Path) -> bool:
    return not path.is_symlink() and (path / "HEAD").is_file() and (path / "objects").is_dir()


def clone(url: str, target: Path) -> None:
    """Fetch a URL with the user's own credentials, and without checking anything out."""
    environment = {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
    timeout = _CLONE_SECONDS if os.name == "posix" else None
    try:
        Git().clone("--bare", "--quiet", "--", url, str(target), env=environment, kill_after_timeout=timeout)
    except GitCommandError as error:
        raise InputError(f"저장소를 받지 못했다. 주소와 접근 권한을 확인해야 한다. ({_complaint(error)})") from error


class Repository:
    """A private bare copy of a submitted repository's objects and references."""

    def __init__(self, git_dir: Path, scratch: Path, name: str) -> None:
        self.name = name
        _copy_content(git_dir, scratch, name)
        self.shallow = (scratch / "shallow").exists()
        self._git = Git(scratch)
        self._git.update_environment(
            GIT_DIR=str(scratch),
            GIT_INDEX_FILE=str(scratch / "index"),
            GIT_CONFIG_GLOBAL=os.devnull,
            GIT_CONFIG_NOSYSTEM="1",
            GIT_NO_REPLACE_OBJECTS="1",
        )
        self.snapshot = lru_cache(maxsize=64)(self._snapshot)
        self._entry = lru_cache(maxsize=MAX_FILES)(self._parse_entry)  # commits share most of their entries
        self._read = lru_cache(maxsize=256)(self._blob)

    def close(self) -> None:
        self._git.clear_cache()

    def git(self, *args: str) -> str:
        """The output of a git command. A failure is reported as damage, never as an empty history."""
        try:
            output = self._git.execute(["git", *args], stdout_as_string=False)
        except GitCommandError as error:
            raise InputError(f"{self.name}: git 저장소가 손상돼 읽을 수 없다. ({_complaint(error)})") from error
        return bytes(output).decode(errors="surrogateescape")

    def head(self) -> str | None:
        """The checked-out commit; the newest branch if HEAD names one that was never pushed; None without commits."""
        found = self.git("rev-list", "--ignore-missing", "-1", "HEAD", "--")
        found = found or self.git("for-each-ref", "--sort=-committerdate", "--format=%(objectname)", "refs/heads")
        head = found.split()[0] if found else None
        if head and self.count(head) > MAX_COMMITS:
            raise InputError(f"{self.name}: 커밋이 한도 {MAX_COMMITS:,}개를 넘는다. 작업 파일만 폴더로 제출해야 한다.")
        return head

    def count(self, revisions: str) -> int:
        return int(self.git("rev-list", "--count", f"--max-count={MAX_COMMITS + 1}", revisions, "--"))

    def last_before(self, head: str, deadline: datetime) -> str | None:
        """The main line's last commit by a deadline, going by committer dates."""
        before = f"--min-age={int(deadline.timestamp())}"
        return self.git("rev-list", "-1", "--first-parent", before, head, "--").strip() or None

    def changed_files(self, snapshot: Snapshot, work_tree: Path) -> list[str]:
        """Working files that are new, edited or deleted. Line ends alone, which git may convert, are no change."""
        listed = self.git(f"--work-tree={work_tree}", "-C", str(work_tree), "ls-files", "-zo", "--exclude-standard")
        new = {normal(path) for path in listed.split("\0") if path}
        present = {normal(file.relative_to(work_tree).as_posix()): file for file in regular_files(work_tree)}
        changed = (new & present.keys()) - snapshot.keys() - set(snapshot.unreadable)
        changed |= {path for path in snapshot if path in present and _differs(present[path], snapshot.blobs[path])}
        # A checkout that failed on a missing blob lacks files which nobody deleted.
        deleted = set() if snapshot.unreadable else snapshot.keys() - present.keys()
        return sorted(changed | {path for path in deleted if not os.path.lexists(work_tree / path)})

    def _snapshot(self, commit: str) -> Snapshot:
        tally = Tally(self.name)
        blobs, unreadable = {}, []
        # Streamed, because a few nested trees can spell out billions of paths.
        process = self._git.ls_tree("-r", "-l", "-z", commit, as_process=True)
        rest = b""
        while chunk := process.stdout.read(1 << 16):
            *entries, rest = (rest + chunk).split(b"\0")
            for entry in entries:
                path, size, blob = self._entry(entry)
                tally.add(path, size or 0)
                if blob:
                    blobs[path] = blob
                elif size is None:
                    unreadable.append(path)
        if process.proc.wait():
            raise InputError(f"{self.name}: git 저장소가 손상돼 커밋 {commit[:7]}의 파일 목록을 읽을 수 없다.")
        return Snapshot(blobs, tuple(unreadable))

    def _parse_entry(self, entry: bytes) -> tuple[str, int | None, Blob | None]:
        """A path, its size (None if the content is missing) and, if it is a regular file inside the tree, its blob."""
        header, _, path = entry.decode(errors="surrogateescape").partition("\t")
        mode, _, object_id, digits = header.split()
        size = int(digits) if digits.isdigit() else None
        if not mode.startswith("100") or not is_safe(path):
            return path, size or 0, None
        return path, size, None if size is None else Blob(object_id, size, partial(self._read, object_id))

    def _blob(self, object_id: str) -> bytes:
        return self._git.get_object_data(object_id)[3]


def _copy_content(git_dir: Path, target: Path, name: str) -> None:
    files = [git_dir / file for file in ("HEAD", "packed-refs", "shallow")]
    for folder in ("objects", "refs"):
        (target / folder).mkdir(parents=True)
        if (git_dir / folder).is_dir() and not (git_dir / folder).is_symlink():
            files += regular_files(git_dir / folder, skip=[git_dir / "objects" / "info"])
    files = [file for file in files if file.is_file() and not file.is_symlink()]
    if sum(file.stat().st_size for file in files) > MAX_TOTAL_BYTES:
        raise InputError(f"{name}: git 이력이 한도 {MAX_TOTAL_BYTES >> 30} GiB를 넘는다. 작업 파일만 제출해야 한다.")
    for file in files:
        destination = target / file.relative_to(git_dir)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, destination)


def _differs(file: Path, blob: Blob) -> bool:
    if file.stat().st_size > 2 * blob.size + 1:
        return True
    data = file.read_bytes()
    return blob_id(data) != blob.id and data.replace(b"\r\n", b"\n") != blob.read().replace(b"\r\n", b"\n")


def _complaint(error: GitCommandError) -> str:
    lines = error.stderr.strip().removeprefix("stderr: '").removesuffix("'").splitlines()
    return lines[0] if lines else "git"
