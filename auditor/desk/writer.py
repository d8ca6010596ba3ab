"""Rewrites a class's reports and tables after decisions, in a process of its own, so that the desk never waits.

The desk sends a byte for each change. When the desk ends, even by a kill, the writer finishes what is due and ends too.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from auditor.results.class_folder import ClassFolder
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable


class Writer:
    """The desk's end. The process starts with the first change."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._process: subprocess.Popen[bytes] | None = None

    def notify(self) -> None:
        """Ask for the files to be brought up to date."""
        if self._process is None or self._process.poll() is not None:
            command = [sys.executable, "-P", "-m", __name__, str(self._path)]
            # In a session of its own, it is not reached by the Ctrl-C that ends the desk.
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)
        with suppress(BrokenPipeError):  # it has just died, and the next change starts another
            assert self._process.stdin
            self._process.stdin.write(b".")

    def close(self) -> None:
        """Wait until the files are up to date."""
        if self._process:
            self._process.communicate()


def _write(folder: ClassFolder) -> None:
    try:
        folder.refresh(folder.members())
        folder.write_overview()
    except InputError as error:
        folder.notices.append(f"결정은 저장했지만 보고서를 다시 쓰지 못했다. {error}")
    except Exception as error:
        folder.notices.append(f"결정은 저장했지만 내부 오류({log_error(error, 'desk writer')})로 보고서를 쓰지 못했다.")
    while folder.notices:
        print(printable(folder.notices.pop(0)), file=sys.stderr)


def _main(path: Path) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # the TA is waiting for the desk, and nobody for these files
    folder = ClassFolder.open(path)
    # One read takes all the bytes that came during the last round, so a burst of decisions costs one more round.
    while os.read(sys.stdin.fileno(), 1 << 16):
        _write(folder)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
