"""Where the cache lives, and writes that a kill or a second auditor cannot leave half done."""

import hashlib
import json
import os
import uuid
from pathlib import Path

from platformdirs import user_cache_path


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


def digest(value: object) -> str:
    """A content key for bytes, or for anything that JSON can hold."""
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()[:32]
