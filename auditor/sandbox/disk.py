"""A full disk is the machine's fault. No run that met one is judged or remembered."""

import errno
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reference_impls.common.text import quote
from rules.lab import NotChecked

_LEAST_FREE = 256 << 10
_COMPLAINT = re.compile(r"No space left on device|Disk quota exceeded")


def no_room() -> NotChecked:
    return NotChecked(
        f"이 컴퓨터의 임시 폴더({quote(tempfile.gettempdir())})에 공간이 모자랐다. 제출물의 잘못이 아니다.",
        "공간을 비우거나 `TMPDIR` 환경 변수로 다른 폴더를 지정하고 다시 감사한다.",
    )


def is_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def disk_errors_named() -> Iterator[None]:
    """Turn our own failure to write into `NotChecked`."""
    try:
        yield
    except OSError as error:
        if is_full(error):
            raise no_room() from error
        raise


def complains_of_room(printed: str) -> bool:
    return bool(_COMPLAINT.search(printed))


def require_room(folder: Path) -> None:
    """Raise `NotChecked` on a full disk, on which a program that ignores errors leaves its output cut short."""
    if shutil.disk_usage(folder).free < _LEAST_FREE:
        raise no_room()
