"""Folders in the cache that are made once, whole or not at all, and are not cleared while an audit uses them."""

import os
import shutil
import uuid
import weakref
from collections.abc import Callable
from pathlib import Path

from auditor.cache.storage import cache_root
from auditor.sandbox.host import is_linux
from reference_impls.common.text import quote
from rules.lab import NotChecked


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


def unwritable(error: OSError) -> NotChecked:
    return NotChecked(
        f"실행 환경을 캐시 폴더({quote(cache_root())})에 쓰지 못했다({error.strerror or '파일 복사 실패'}).",
        "디스크 공간과 권한을 확인한다. `auditor cache clear` 명령으로 공간을 비우거나, "
        "`AUDITOR_CACHE` 환경 변수로 다른 폴더를 지정할 수 있다.",
    )


class Lease:
    """A claim on the shelved folders, which ends with this object or its process.

    Audits share theirs. An exclusive one raises `BlockingIOError` while any other is held.
    """

    def __init__(self, exclusive: bool = False) -> None:
        if not is_linux():
            self.release: Callable[[], object] = lambda: None  # one student's laptop runs one audit at a time
            return
        import fcntl

        try:
            cache_root().mkdir(parents=True, exist_ok=True)
            descriptor = os.open(cache_root() / ".lease", os.O_RDONLY | os.O_CREAT, 0o666)
        except OSError as error:
            if exclusive:
                raise
            raise unwritable(error) from error
        self.release = weakref.finalize(self, os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
