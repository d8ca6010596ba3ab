"""One protocol for every language: how a program is built and started."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from reference_impls.common.task import Files
from reports.record.model import Environment
from rules.lab import Failure

MOST_FRAMES, MESSAGE_LENGTH = 30, 500  # that are kept of a failure


class BuildFailed(Exception):
    """The source does not compile here. A missing or merely different toolchain raises `NotChecked` instead."""

    def __init__(self, failure: Failure, log: str) -> None:
        super().__init__(failure, log)
        self.failure, self.log = failure, log


class Runtime(Protocol):
    """An interpreter with its libraries, or a compiler. Paths are relative to the submission's root."""

    @property
    def environment(self) -> Environment: ...

    @property
    def readable(self) -> tuple[Path, ...]:
        """What the sandbox must let the program read."""

    @property
    def variables(self) -> Mapping[str, str]:
        """Environment variables that the program needs."""

    def build(self, files: Files, entry: str) -> Files:
        """Compile in the sandbox, cached by content. Returns the files to lay over the tree; none for plain Python."""

    def command(self, root: Path, entry: str) -> tuple[str, ...]:
        """The start of the command line, for the built tree laid out under `root`."""

    def typed(self, entry: str) -> str:
        """The same as a student would type it in the entry's folder, such as `python dt.py`."""

    def failure(self, stderr: str, root: Path, files: Files) -> Failure | None:
        """Read a traceback or stack trace, keeping the frames that lie in `files`."""
