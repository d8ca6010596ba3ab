"""What the cache holds, and emptying it without harm to an audit that is running."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from auditor.cache.storage import cache_root
from auditor.runtimes.shelf import Lease

_DRAFT_SECONDS = 3600  # an older draft was left by a killed auditor


@dataclass(frozen=True)
class Part:
    """A `leased` part is read in place while programs run. The others are single files, remade if they are gone."""

    label: str
    folders: tuple[str, ...]
    leased: bool = False


PARTS = {
    "runs": Part("실행 결과", ("runs",)),
    "builds": Part("빌드 결과", ("builds",)),
    "memos": Part("버전 선택, 문서 내용, 참조 결과", ("memos",)),
    "environments": Part("라이브러리 환경", ("environments", "packages"), leased=True),
    "interpreters": Part("내려받은 Python", ("interpreters",), leased=True),
    "downloads": Part("내려받은 원본", ("downloads",), leased=True),
}


def sizes() -> dict[str, int]:
    """Bytes by part. A file that is linked into several is counted in the first."""
    seen: set[int] = set()
    totals = dict.fromkeys(PARTS, 0)
    for name, part in PARTS.items():
        for _, status in _files(part):
            if status.st_ino not in seen:
                seen.add(status.st_ino)
                totals[name] += status.st_size
    return totals


def clear(name: str) -> bool:
    """Empty one part. False if a running audit is using it, in which case nothing was touched."""
    part = PARTS[name]
    if not part.leased:
        for path, status in _files(part):
            if not path.name.startswith(".") or time.time() - status.st_mtime > _DRAFT_SECONDS:
                path.unlink(missing_ok=True)
        return True
    folders = [folder for folder in map(cache_root().joinpath, part.folders) if folder.is_dir()]
    if folders:
        try:
            lease = Lease(exclusive=True)
        except BlockingIOError:
            return False
        # Moved aside first, so that a kill cannot leave half an environment under its own name.
        for folder in folders:
            with suppress(FileNotFoundError):
                folder.rename(folder.with_name(f".cleared-{uuid.uuid4().hex}"))
        lease.release()
    for aside in cache_root().glob(".cleared-*"):
        shutil.rmtree(aside, ignore_errors=True)
    return True


def _files(part: Part) -> Iterator[tuple[Path, os.stat_result]]:
    for top in part.folders:
        for folder, _, names in os.walk(cache_root() / top):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    yield path, path.lstat()
