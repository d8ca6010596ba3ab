"""The one owner of git. A submitted `.git/config` can name commands, so git only ever sees a copy without it."""

import os
import re
import shutil
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auditor.intake.limits import MAX_COMMITS, MAX_FILES, MAX_TOTAL_BYTES, Tally, TooLarge, installed_folder
from auditor.intake.snapshot import LINK, SUBMODULE, Blob, Snapshot, blob_id, is_safe, normal, regular_files
from auditor.runtimes.languages import could_be_program
from reference_impls.common.errors import InputError
from rules.history import Commit
from rules.memo import remembered

if TYPE_CHECKING:
    from git import Git

_CLONE_SECONDS = 600
_MOST_BRANCHES = 50
_BRANCHES = ("refs/heads", "refs/remotes")
_GITLINK, _SYMLINK = "160000", "120000"
_SHA256_CONFIG = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
_MOST_TEXT_BYTES = 1 << 20


@dataclass(frozen=True)
class Layout:
    """`common` holds the objects and references. `own` holds HEAD, and differs only for a linked worktree."""

    common: Path
    own: Path


def is_git_dir(path: Path) -> bool:
    return not path.is_symlink() and (path / "HEAD").is_file() and (path / "objects").is_dir()


def layout_of(root: Path) -> Layout | None:
    """Return the layout of a checkout, a bare repository or a linked worktree."""
    for path in (root / ".git", root):
        if is_git_dir(path):
            return Layout(path, path)
    pointer = re.match(r"gitdir: (.+)", _text(root / ".git"))
    if pointer is None:
        return None
    # A submitted pointer could name anyone's repository, so that repository must name this folder in turn.
    own = (root / pointer[1].strip()).resolve()
    back = _text(own / "gitdir").strip()
    if back and (own / back).resolve() == (root / ".git").resolve() and is_git_dir(own.parent.parent):
        return Layout(own.parent.parent, own)
    return None


def _text(file: Path) -> str:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _MOST_TEXT_BYTES:
        return ""
    return file.read_bytes().decode(errors="surrogateescape").replace("\0", "")


def _git_in(folder: Path | None = None) -> "Git":
    """GitPython is imported only here, because importing it fails where there is no git."""
    if shutil.which("git") is None:
        raise InputError("git 저장소를 읽으려면 `git` 명령이 있어야 하는데 PATH에 없다. git을 설치해야 한다.")
    from git import Git

    return Git(folder)


def clone(url: str, target: Path) -> None:
    """Fetch a URL with the user's own credentials, and without checking anything out."""
    environment = {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
    timeout = _CLONE_SECONDS if os.name == "posix" else None
    command = ["git", "clone", "--bare", "--quiet", "--", url, str(target)]
    succeeded, output = _execute(_git_in(), command, env=environment, kill_after_timeout=timeout)
    if not succeeded:
        raise InputError(f"저장소를 받지 못했다. 주소와 접근 권한을 확인해야 한다. ({output})")


class Repository:
    """A private bare copy of a submitted repository's objects and references."""

    def __init__(self, layout: Layout, scratch: Path, name: str) -> None:
        self.name = name
        self._sha256 = re.search(r"^\s*objectformat\s*=\s*sha256", _text(layout.common / "config"), re.I | re.M)
        if (layout.common / "reftable" / "tables.list").is_file():
            raise InputError(
                f"{name}: 참조를 reftable 형식으로 저장한 저장소는 읽지 못한다. "
                "`git clone --ref-format=files` 명령으로 다시 복제해서 감사해야 한다."
            )
        _copy_content(layout, scratch, name)
        if self._sha256:
            (scratch / "config").write_text(_SHA256_CONFIG)
        self.shallow = (scratch / "shallow").exists()
        self._git = _git_in(scratch)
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
        if _text(layout.common / "objects" / "info" / "alternates").strip():
            self._require_own_objects()

    def close(self) -> None:
        self._git.clear_cache()

    def git(self, *args: str) -> str:
        """The output of a git command. A failure is reported as damage, never as an empty history."""
        succeeded, output = _execute(self._git, ["git", *args])
        if not succeeded:
            raise InputError(f"{self.name}: git 저장소가 손상돼 읽을 수 없다. ({output})")
        return output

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
        clones = tuple(path for path in new if path.endswith("/"))  # git lists a nested repository as one folder
        new |= {path for path in present if path.startswith(clones) and not path.startswith(tuple(snapshot.unopened))}
        changed = (new & present.keys()) - snapshot.keys() - set(snapshot.unreadable)
        changed |= {path for path in snapshot if path in present and _differs(present[path], snapshot.blobs[path])}
        # A checkout that failed on a missing blob lacks files which nobody deleted.
        deleted = set() if snapshot.unreadable else snapshot.keys() - present.keys()
        deleted = {path for path in deleted if not installed_folder(path) and not os.path.lexists(work_tree / path)}
        return sorted(changed | deleted)

    def other_branches(self, head: str) -> dict[str, str]:
        """Return the newest commit of each branch that was not merged into `head`, by the branch's name."""
        options = (f"--no-merged={head}", f"--count={_MOST_BRANCHES}", "--sort=-committerdate")
        listed = self.git("for-each-ref", *options, "--format=%(objectname) %(refname:short)", *_BRANCHES)
        return {normal(name): commit for commit, _, name in (line.partition(" ") for line in listed.splitlines())}

    def _snapshot(self, commit: str) -> Snapshot:
        """Committed packages are a finding, so they are left out only of a tree that is too large with them."""
        try:
            return self._listed(commit, with_packages=True)
        except TooLarge:
            return self._listed(commit, with_packages=False)

    def _listed(self, commit: str, with_packages: bool) -> Snapshot:
        tally = Tally(self.name)
        blobs, unreadable, unopened = {}, [], {}
        for mode, path, size, blob in map(self._entry, self._tree(commit)):
            if with_packages:
                tally.add(path, size or 0)
            elif not tally.admit(path, size or 0):
                continue
            if blob:
                blobs[path] = blob
            elif mode == _GITLINK:
                unopened[path] = SUBMODULE
            elif mode == _SYMLINK and could_be_program(path):
                unopened[path] = LINK
            elif size is None:
                unreadable.append(path)
        return Snapshot(blobs, unreadable, unopened, tally.left_out)

    def _tree(self, commit: str) -> Iterator[bytes]:
        # Streamed, because a few nested trees can spell out billions of paths.
        process = self._git.ls_tree("-r", "-l", "-z", commit, as_process=True)
        rest = b""
        while chunk := process.stdout.read(1 << 16):
            *entries, rest = (rest + chunk).split(b"\0")
            yield from entries
        if process.proc.wait():
            raise InputError(f"{self.name}: git 저장소가 손상돼 커밋 {commit[:7]}의 파일 목록을 읽을 수 없다.")

    def _parse_entry(self, entry: bytes) -> tuple[str, str, int | None, Blob | None]:
        """Return the mode, the path, the size (None if the content is missing) and a regular file's blob."""
        header, _, path = entry.decode(errors="surrogateescape").partition("\t")
        mode, _, object_id, digits = header.split()
        size = int(digits) if digits.isdigit() else None
        if not mode.startswith("100") or not is_safe(path):
            return mode, path, size or 0, None
        if size is None:
            return mode, path, None, None
        read = self._read if size <= _MOST_TEXT_BYTES else self._blob  # only small files are kept in memory
        return mode, path, size, Blob(object_id, size, partial(read, object_id))

    def _blob(self, object_id: str) -> bytes:
        if self._sha256:  # GitPython's standing `cat-file` process takes SHA-1 ids only
            return bytes(self._git.cat_file("blob", object_id, stdout_as_string=False, strip_newline_in_stdout=False))
        return self._git.get_object_data(object_id)[3]

    def _require_own_objects(self) -> None:
        try:
            self.git("rev-list", "--objects", "--quiet", "HEAD", "--")
        except InputError as error:
            raise InputError(
                f"{self.name}: `--shared`나 `--reference` 옵션으로 복제해서 내용이 다른 폴더에 있는 저장소다. "
                "그 옵션 없이 다시 복제하거나, 그 안에서 `git repack -a` 명령을 실행해야 한다."
            ) from error


def _copy_content(layout: Layout, target: Path, name: str) -> None:
    git_dir = layout.common
    files = {"HEAD": layout.own / "HEAD", "packed-refs": git_dir / "packed-refs", "shallow": git_dir / "shallow"}
    for folder in ("objects", "refs"):
        (target / folder).mkdir(parents=True)
        if (git_dir / folder).is_dir() and not (git_dir / folder).is_symlink():
            inside = regular_files(git_dir / folder, skip=[git_dir / "objects" / "info"])
            files |= {str(file.relative_to(git_dir)): file for file in inside}
    files = {path: file for path, file in files.items() if file.is_file() and not file.is_symlink()}
    if sum(file.stat().st_size for file in files.values()) > MAX_TOTAL_BYTES:
        raise InputError(f"{name}: git 이력이 한도 {MAX_TOTAL_BYTES >> 30} GiB를 넘는다. 작업 파일만 제출해야 한다.")
    for path, file in files.items():
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target / path)


def _differs(file: Path, blob: Blob) -> bool:
    if file.stat().st_size > 2 * blob.size + 1:
        return True
    data = file.read_bytes()
    return blob_id(data) != blob.id and data.replace(b"\r\n", b"\n") != blob.read().replace(b"\r\n", b"\n")


def _execute(git: "Git", command: list[str], **options: Any) -> tuple[bool, str]:
    """Return whether a command succeeded, with its output or else the first line of its complaint."""
    options |= {"stdout_as_string": False, "with_extended_output": True, "with_exceptions": False}
    status, output, complaint = git.execute(command, **options)
    if status:
        return False, complaint.strip().partition("\n")[0] or "git"
    return True, bytes(output).decode(errors="surrogateescape")


@dataclass(frozen=True)
class _Change:
    position: int  # of its commit in the log, newest first
    status: str  # git's letter: added, modified, renamed, ...
    before: str
    after: str


class GitHistory:
    """The commits behind an audited tree, read in one pass of `git log`. Meets `rules.history.History`."""

    def __init__(self, repository: Repository | None = None, head: str | None = None, tip: str | None = None) -> None:
        """Without a repository it is empty. `tip` is the newest commit, where a deadline made `head` an earlier one."""
        self._repository, self._tip = repository, tip or head
        self._order: list[Commit] = []  # newest first
        self._parents: dict[str, list[str]] = {}
        self._committed: dict[str, str] = {}
        self._changes: dict[str, list[_Change]] = defaultdict(list)
        if repository and head:
            log = ("log", "--raw", "-z", "--root", "--date-order", "--format=%H %aI %cI %P%x00%s", head)
            try:
                self._parse(repository.git(*log, "-M", "--"))
            except InputError:
                # Matching edited renames reads blobs, which a partial copy lacks; exact renames need only their ids.
                self._parse(repository.git(*log, "-M100%", "--"))
        self.commits = {commit.id: commit for commit in self._order}
        self._positions = {commit.id: position for position, commit in enumerate(self._order)}

    @property
    def complete(self) -> bool:
        return self._repository is not None and not self._repository.shallow and bool(self._order)

    def parents(self, commit: str) -> list[str]:
        return self._parents[commit]

    def last_dated(self, commits: Iterable[str]) -> str:
        """Return the latest author or committer date of these commits. Amending a commit renews only the second."""
        dates = (date for commit in commits for date in (self.commits[commit].date, self._committed[commit]))
        return max(dates, key=datetime.fromisoformat)

    def touching(self, paths: Iterable[str]) -> list[Commit]:
        positions = {change.position for path in paths for change in self._lineage(path)}
        return [self._order[position] for position in sorted(positions, reverse=True)]

    def path_at(self, path: str, commit: str) -> str | None:
        files = self.files_at(commit)
        renames = self._renames(path)
        later = [change.before for change in renames if change.position < self._positions[commit]]
        # On a side branch the log's order says little, so any name of the file that the tree holds will do.
        return next((name for name in (*later[-1:], path, *(c.before for c in renames)) if name in files), None)

    def files_at(self, commit: str) -> Snapshot:
        return self._repository.snapshot(commit) if self._repository else Snapshot({})

    def other_branches(self) -> dict[str, Snapshot]:
        """Return the files of each branch that was not merged into the audited one."""
        if self._repository is None or self._tip is None:
            return {}
        return {name: self.files_at(commit) for name, commit in self._repository.other_branches(self._tip).items()}

    @remembered
    def _renames(self, path: str) -> list[_Change]:
        return [change for change in self._lineage(path) if change.before != change.after]

    def _lineage(self, path: str) -> Iterator[_Change]:
        """Yield a file's changes, newest first, through renames and back to where it was added."""
        after = -1
        while True:
            changes = self._changes.get(path, [])
            index = bisect_right(changes, after, key=lambda change: change.position)
            if index == len(changes):
                return
            change = changes[index]
            yield change
            if change.status == "A":
                return
            path, after = change.before, change.position

    def _parse(self, log: str) -> None:
        fields = iter(log.split("\0"))
        for field in fields:
            if field.lstrip("\n").startswith(":"):
                status = field.split()[-1][0]
                before = normal(next(fields))
                after = normal(next(fields)) if status in "RC" else before
                if status != "D":
                    self._changes[after].append(_Change(len(self._order) - 1, status, before, after))
            elif field.strip():
                commit, date, committed, *parents = field.split()
                self._order.append(Commit(commit, date, normal(next(fields))[:200]))
                self._parents[commit], self._committed[commit] = parents, committed
