"""What a sandbox is asked to run, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from rules.lab import Ending

Tier = Literal["bubblewrap", "landlock", "none"]


@dataclass(frozen=True)
class Limits:
    """Totals for the whole process tree: seconds, bytes and a count.

    `wall` counts only the time in which the program sleeps or waits, and not that in which it wants a CPU.
    """

    cpu: float
    wall: float
    memory: int = 4 << 30
    output: int = 256 << 20
    processes: int = 64
    interval: float = 0.05  # seconds between two looks at the totals
    reserves_addresses: bool = False  # a sanitizer maps terabytes that it never touches, so only what is used can count


@dataclass(frozen=True)
class Job:
    """A command that may write only under `workspace`, and read only that, the system and `readable`."""

    argv: tuple[str, ...]
    workspace: Path
    cwd: Path
    limits: Limits
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: bytes = b""
    readable: tuple[Path, ...] = ()
    random_addresses: bool = False


@dataclass(frozen=True)
class Outcome:
    """How a job ended. A signal gives the exit code 128 plus its number. Long streams keep their head and tail."""

    ending: Ending
    exit_code: int
    cpu: float
    wall: float
    memory: int
    stdout: bytes
    stderr: bytes


class Sandbox(Protocol):
    """One tier of containment."""

    @property
    def tier(self) -> Tier: ...

    def run(self, job: Job) -> Outcome:
        """Run to the end or to a limit, leaving no process behind. Its own failure raises `NotChecked`."""
