"""How a notebook is run, as the check sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from rules.lab import Conditions
from rules.notebooks.cells import Notebook, Output

# The author's libraries are unknown, but lie between those of the two ends of the notebook's time.
Libraries = Literal["newest", "oldest"]


@dataclass(frozen=True)
class CellRun:
    """What one cell did."""

    output: Output
    line: int = 1  # of the cell, where it raised
    outside: bool = False  # it raised for want of a file, a module, the network, memory or a keyboard
    missing: tuple[str, ...] = ()  # files and hosts that it asked for in vain
    read: tuple[str, ...] = ()  # the submission's files that it opened
    timed: bool = False  # its own code read the clock
    drew: str = ""  # a digest of the global generators' states after it, if it changed them


@dataclass(frozen=True)
class NotebookRun:
    """The cells that ran to their end, by number. `stopped` says why the next one did not, if it was asked for."""

    cells: Mapping[int, CellRun] = field(default_factory=dict)
    stopped: str = ""


class NotebookLab(Protocol):
    """Runs one notebook. Whatever cannot be done here raises `NotChecked`."""

    @property
    def path(self) -> str: ...

    @property
    def notebook(self) -> Notebook: ...

    @property
    def exact_python(self) -> bool:
        """False if the version of Python that saved the notebook could not be had."""

    @property
    def uses_libraries(self) -> bool: ...

    def run(self, conditions: Conditions, until: int | None = None, libraries: Libraries = "newest") -> NotebookRun:
        """Run from the top in a new kernel, up to and including the cell `until`."""

    def at(self, commit: str) -> "NotebookLab | None":
        """Return the lab of the notebook as it was at a commit, in the same environment, or None if it had none."""
