"""A fresh folder for one run, and what the run left in it. Nothing that a program leaves is trusted."""

import os
import stat
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath

from auditor.sandbox.host import is_linux
from reference_impls.common.task import Files

MAX_BYTES = 256 << 20
MAX_FILES = 10_000
_SCRATCH = "auditor-scratch-"
_ABANDONED_AFTER = 60  # seconds
_LAID_AT = 1_500_000_000  # one date for every file, so that runs see the same tree and a write shows


class Workspace:
    """`path` is the job's workspace. The files lie under `root`, inside it, with room beside them for our own."""

    def __init__(self, path: Path) -> None:
        self.path, self.root = path, path / "tree"
        self.root.mkdir()
        self._laid: dict[str, tuple[int, int, int]] = {}

    def lay(self, files: Files) -> None:
        """Write files under `root`, before the run. Programs and scripts are made executable."""
        for name, content in files.items():
            relative = PurePosixPath(name)
            if relative.is_absolute() or ".." in relative.parts:
                raise ValueError(f"{name!r} is outside the workspace")
            target = self.root / relative
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            if content.startswith((b"\x7fELF", b"#!")):
                target.chmod(0o755)
            os.utime(target, (_LAID_AT, _LAID_AT))
            self._laid[str(relative)] = _stamp(target.stat())

    def adopt(self) -> None:
        """Count whatever is under `root` now as laid out, for a tree that was copied there."""
        self._laid = {name: _stamp(status) for name, status in regular_files(self.root)}

    def written(self) -> Iterator[str]:
        """The regular files that were made or written to since they were laid out, relative to `root`."""
        return (name for name, status in regular_files(self.root) if self._laid.get(name) != _stamp(status))

    def changes(self) -> dict[str, bytes]:
        """The content of those files by NFC name, once the run has ended, up to `MAX_BYTES` and `MAX_FILES`."""
        found: dict[str, bytes] = {}
        room = MAX_BYTES
        for name in self.written():
            if len(found) == MAX_FILES:
                break
            content = read_regular(self.root / name, room)
            if content is not None:
                readable_name = os.fsencode(name).decode(errors="backslashreplace")
                found[unicodedata.normalize("NFC", readable_name)] = content
                room -= len(content)
        return found


@contextmanager
def workspace(files: Files) -> Iterator[Workspace]:
    """Lay `files` out in a temporary folder, which is removed afterwards."""
    with scratch_folder() as path:
        space = Workspace(path)
        space.lay(files)
        yield space


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder. It is locked while in use, so that one left by a killed auditor can be told."""
    _sweep(tempfile.gettempdir())
    path = Path(tempfile.mkdtemp(prefix=_SCRATCH)).resolve()
    try:
        with _locked(path):
            yield path
    finally:
        remove_tree(path)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Raises `BlockingIOError` if another process holds the folder."""
    if not is_linux():
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@cache
def _sweep(temporary: str) -> None:
    """Remove, once in a process, this user's scratch folders that no auditor holds any longer."""
    if not is_linux():
        return
    for folder in Path(temporary).glob(_SCRATCH + "?" * 8):
        with suppress(OSError):
            status = folder.lstat()
            # A new folder is unlocked for a moment.
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > _ABANDONED_AFTER:
                with _locked(folder):
                    remove_tree(folder)


def remove_tree(top: Path) -> None:
    """Remove a folder however its content is locked or nested, which `shutil.rmtree` cannot. Links are not followed."""
    top.chmod(0o700)
    pending, hoisted = [top], 0
    while pending:
        for entry in list(os.scandir(pending.pop())):
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry)
                continue
            # Moving every folder up to the top keeps paths short.
            os.chmod(entry, 0o700)
            hoisted += 1
            pending.append(Path(entry).rename(top / f"{top.name}-{hoisted}"))
    for entry in list(os.scandir(top)):
        os.rmdir(entry)
    top.rmdir()


def regular_files(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Every regular file under `root`, in a fixed order, passing over links and what cannot be read."""
    pending = [] if os.path.islink(root) else [""]
    while pending:
        folder = pending.pop()
        try:
            entries = sorted((entry.name, os.lstat(entry)) for entry in os.scandir(root / folder))
        except OSError:
            continue
        for name, status in entries:
            if stat.S_ISDIR(status.st_mode):
                pending.append(f"{folder}{name}/")
            elif stat.S_ISREG(status.st_mode):
                yield folder + name, status


def read_regular(path: Path, limit: int) -> bytes | None:
    """A file's content, or None if it is a link, a pipe, unreadable or larger than `limit`."""
    try:
        status = path.lstat()
        return path.read_bytes() if stat.S_ISREG(status.st_mode) and status.st_size <= limit else None
    except OSError:
        return None


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns
