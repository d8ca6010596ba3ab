"""Folders in the cache that are made once, whole or not at all, and are not cleared while an audit uses them."""

import os
import shutil
import uuid
import weakref
from collections.abc import Callable
from pathlib import Path

from auditor.cache.storage import cache_root


def shelved(kind: str, name: str, make: Callable[[Path], None]) -> Path:
    """The folder `kind/name`. If it is not there, `make` fills a draft while other auditors wait."""
    folder = cache_root() / kind / name
    if folder.is_dir():
        return folder
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{name}.lock")):
        if not folder.is_dir():
            for abandoned in folder.parent.glob(f".{name}.draft-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            # A new name each time, since the installer of a killed auditor may still be writing to the last one.
            draft = folder.with_name(f".{name}.draft-{uuid.uuid4().hex[:8]}")
            draft.mkdir()
            try:
                make(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


class Lease:
    """A claim on the shelved folders, which ends with this object or its process.

    Audits share theirs. An exclusive one raises `BlockingIOError` while any other is held.
    """

    def __init__(self, exclusive: bool = False) -> None:
        import fcntl

        cache_root().mkdir(parents=True, exist_ok=True)
        descriptor = os.open(cache_root() / ".lease", os.O_RDWR | os.O_CREAT, 0o666)
        self.release = weakref.finalize(self, os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
