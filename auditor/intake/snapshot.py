"""A tree of files that is listed up front and read on demand, and such a tree of a plain folder."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from auditor.cache.storage import digest
from auditor.intake.limits import Tally, installed_folder
from auditor.runtimes.languages import could_be_program

LINK = "심볼릭 링크여서 따라가지 않았다."
SUBMODULE = "서브모듈이거나 저장소 안의 다른 저장소여서, 그 내용이 커밋에 없다."
# What `python -m venv` makes. It may have been made in the homework folder itself, whose other files are the work.
_ENVIRONMENT_PART = re.compile(r"pyvenv\.cfg|bin|lib|lib64|include|share|etc|scripts|man", re.I)


@dataclass(frozen=True)
class Blob:
    """One file. `id` is its git object id, also for files that are in no repository."""

    id: str
    size: int
    read: Callable[[], bytes]


@dataclass(eq=False, repr=False)
class Snapshot(Mapping[str, bytes]):
    """File contents by path, relative to the root, in NFC with `/`. Links and other special files are not in it.

    `unopened` gives the cause for each place that may hold more files. `left_out` are folders of packages or data.
    """

    blobs: Mapping[str, Blob]
    unreadable: Sequence[str] = ()
    unopened: Mapping[str, str] = field(default_factory=dict)
    left_out: Collection[str] = ()

    def __post_init__(self) -> None:
        self.blobs = {normal(path): self.blobs[path] for path in sorted(self.blobs)}
        self.unreadable = tuple(map(normal, self.unreadable))
        self.unopened = {normal(path): cause for path, cause in sorted(self.unopened.items())}
        self.left_out = tuple(sorted(set(map(normal, self.left_out))))

    def __getitem__(self, path: str) -> bytes:
        return self.blobs[path].read()

    def __contains__(self, path: object) -> bool:
        return path in self.blobs

    def __iter__(self) -> Iterator[str]:
        return iter(self.blobs)

    def __len__(self) -> int:
        return len(self.blobs)

    @cached_property
    def fingerprint(self) -> str:
        return digest({path: blob.id for path, blob in self.blobs.items()})


def normal(path: str) -> str:
    """A path in NFC, with any bytes that were not UTF-8 spelled out."""
    return unicodedata.normalize("NFC", path.encode(errors="surrogateescape").decode(errors="backslashreplace"))


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _blob_of(file: Path) -> Blob:
    """Return the blob of a file on disk, without holding its content in memory."""
    size = file.stat().st_size
    with file.open("rb") as content:
        hashed = hashlib.file_digest(content, lambda: hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False))
    return Blob(hashed.hexdigest(), size, file.read_bytes)


def is_safe(path: str) -> bool:
    """Whether a path stays inside the folder that it is joined to."""
    return all(part not in ("", ".", "..") for part in path.split("/"))


def regular_files(root: Path, skip: Collection[Path] = ()) -> Iterator[Path]:
    """Yield every regular file below a folder. No link is followed; `.git` and installed packages are left out."""
    return (path for path, kind in _walk(root, skip) if kind == "file")


def read_folder(root: Path, name: str, skip: Collection[Path] = ()) -> Snapshot:
    """Return the files of a folder as they are now."""
    tally = Tally(name)
    files, unopened = {}, {}
    for file, kind in _walk(root, skip):
        path = file.relative_to(root).as_posix()
        if kind == "file":
            if tally.admit(path, file.stat().st_size):
                files[path] = file
        elif kind == "installed":
            tally.left_out.add(path)
        elif could_be_program(path) or not file.is_file():
            unopened[path] = LINK
    blobs, unreadable = {}, []
    for path, file in files.items():
        try:
            blobs[path] = _blob_of(file)
        except OSError:
            unreadable.append(path)
    return Snapshot(blobs, unreadable, unopened, tally.left_out)


def _walk(root: Path, skip: Collection[Path]) -> Iterator[tuple[Path, str]]:
    """Yield each `file`, each `link` and each folder of `installed` packages."""
    pending = [root]
    while pending:
        with os.scandir(pending.pop()) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        is_environment = any(entry.name == "pyvenv.cfg" for entry in entries)
        for entry in entries:
            path = Path(entry.path)
            is_folder = entry.is_dir(follow_symlinks=False)
            if (is_environment and _ENVIRONMENT_PART.fullmatch(entry.name)) or installed_folder(f"{entry.name}/"):
                if is_folder:
                    yield path, "installed"
            elif entry.is_file(follow_symlinks=False):
                yield path, "file"
            elif entry.is_symlink():
                yield path, "link"
            elif is_folder and path not in skip and entry.name != ".git":
                pending.append(path)
