"""Where the cache lives, and writes that a kill or a second auditor cannot leave half done."""

import hashlib
import io
import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

# What reading a zip file of the cache raises when it is missing or damaged. The work is then done again.
UNREADABLE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_FACTS, _FILES = "facts.json", "files/"


def cache_root() -> Path:
    """The folder of environments, builds and runs; `AUDITOR_CACHE` moves it."""
    return Path(os.environ.get("AUDITOR_CACHE") or user_cache_path("auditor")).absolute()


def write_atomically(path: Path, data: bytes, flush: bool = False) -> None:
    """Readers see the old content or the new, never a part. With `flush`, the new is on the disk before they see it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            if flush:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def keep(path: Path, data: bytes) -> bool:
    """Write to the cache, and return whether it took the data. A full or read-only cache only costs time."""
    try:
        write_atomically(path, data)
    except OSError:
        return False
    return True


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Return a zip file whose bytes depend on nothing but these files and their order. Speed counts more than size."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def keep_result(path: Path, facts: bytes, files: Mapping[str, bytes]) -> None:
    """Keep what a run or a build gave: its description, and the files that it made."""
    keep(path, zipped({_FACTS: facts} | {_FILES + name: data for name, data in files.items()}))


def kept_result(path: Path) -> tuple[bytes, dict[str, bytes]]:
    """Return what `keep_result` was given, or raise one of `UNREADABLE`."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith(_FILES)]
        return archive.read(_FACTS), {name.removeprefix(_FILES): archive.read(name) for name in names}


@cache
def code_version(*parts: str) -> str:
    """Return a key that changes with these folders or files of our own source."""
    roots = [Path(__file__).parents[2] / part for part in parts]
    files = (file for root in roots for file in (sorted(root.rglob("*.py")) if root.is_dir() else [root]))
    return digest([digest(file.read_bytes()) for file in files])[:12]


def digest(value: object) -> str:
    """A content key for bytes, or for anything that JSON can hold."""
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()[:32]
