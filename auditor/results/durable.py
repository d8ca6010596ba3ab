"""Writing what cannot be computed again."""

import os
import uuid
from pathlib import Path

from auditor.results.output import as_input_error


def write_durably(path: Path, data: bytes) -> None:
    """Replace a file at one stroke. Once this returns, neither a kill nor a power cut loses the content."""
    with as_input_error(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        if os.name == "posix":
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
