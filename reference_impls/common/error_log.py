"""The log of the auditor's own failures. Every exception that is caught and survived is written here."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from reference_impls.common.text import quote

if TYPE_CHECKING:  # the hook imports this module on every run, and seldom needs these
    from pathlib import Path


def log_path() -> Path:
    """Return the log's path, which `AUDITOR_LOG` moves."""
    from pathlib import Path

    from platformdirs import user_log_path

    return Path(os.environ.get("AUDITOR_LOG") or user_log_path("auditor") / "errors.log").absolute()


def log_error(error: BaseException, during: str) -> str:
    """Append the error's traceback to the log. Return Korean words that name the error and the log, for a message."""
    import traceback
    from datetime import datetime

    path, named = log_path(), quote(f"{type(error).__name__}: {error}")
    entry = f"--- {datetime.now().astimezone():%F %T %z} {during}\n{''.join(traceback.format_exception(error))}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(entry)
    except OSError:
        return f"{named}, 기록 파일에는 쓰지 못했다"
    return f"{named}, 기록: {quote(path, 400)}"
