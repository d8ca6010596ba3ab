"""What the staff's driver or tests reported about the program that they ran."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rules.finding import Place
from rules.lab import Run

READING = "staff"  # its name among a run's readings


@dataclass(frozen=True)
class StaffRun:
    """Each note is a kind, and perhaps the student's file and line.

    The program `opened` a staff file, `replaced` a function that judges it, `prints` while it is imported, `runs`
    itself then, or `fails` then in a statement that the graded functions do not need.
    """

    finished: bool
    notes: tuple[tuple[str, str | None, int | None], ...] = ()


def is_cut_short(run: Run) -> bool:
    """Say whether the staff's code was started, and did not run to its end."""
    return READING in run.readings and not run.readings[READING].finished


def noted(runs: Iterable[Run], kind: str, entry: str) -> Iterator[Place]:
    """Yield the place of each note of one kind, once."""
    notes = (note for run in runs if READING in run.readings for note in run.readings[READING].notes)
    return iter(dict.fromkeys(Place(path or entry, line) for seen, path, line in notes if seen == kind))
