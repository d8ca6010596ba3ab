"""Where the cache lives, and writes that a kill or a second auditor cannot leave half done."""

import hashlib
import json
import os
import uuid
import zipfile
import zlib
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

# What reading a zip file of the cache raises when it is missing or damaged. The work is then done again.
UNREADABLE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


def cache_root() -> Path:
    """The folder of environments, builds and runs; `AUDITOR_CACHE` moves it."""
    return Path(os.environ.get("AUDITOR_CACHE") or user_cache_path("auditor")).absolute()


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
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
