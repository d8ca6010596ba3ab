"""Totals over the whole process tree. The kernel's own limits hold only for one process or one file."""

import os
import time

from auditor.sandbox.plan import Plan
from auditor.sandbox.processes import Descendants, Process

_ENTRY = 4096  # the least that a file or folder counts for, so that a flood of empty ones is output too
_PATIENCE = 100  # a dear measurement waits this many times its own cost before it is taken again
_LONGEST_GAP = 0.25  # of a longer wait between two looks, the rest is the machine's doing
_WORST_LOAD = 30  # a run that takes this many times all its limits in real time is stuck, whatever its state


class Watchdog:
    """Measures a run, and names the limit that it has passed."""

    def __init__(self, plan: Plan) -> None:
        self.descendants = Descendants()
        self.cpu, self.memory = 0.0, 0
        self._plan = plan
        self._stored = _stored(plan.writable, 1 << 62)
        self._started = self._looked = self._next_survey = time.monotonic()
        self._idle = 0.0

    @property
    def wall(self) -> float:
        return time.monotonic() - self._started

    def breach(self) -> str | None:
        """The ending that the run has earned, if any."""
        processes = self.descendants.look()
        self.cpu = max(self.cpu, self.descendants.cpu + sum(process.cpu for process in processes))
        self.memory = max(self.memory, self.descendants.peak, *(process.resident for process in processes))
        self._count_idle(processes)
        if len(processes) > self._plan.processes:
            return "process-limit"
        crowded = sum(process.resident for process in processes) > self._plan.memory
        if (crowded or not processes or time.monotonic() >= self._next_survey) and self._survey(processes):
            return "output-limit"
        if self.memory > self._plan.memory:
            return "out-of-memory"
        stuck = self._idle > self._plan.wall or self.wall > (self._plan.cpu + self._plan.wall) * _WORST_LOAD
        return "timed-out" if stuck or self.cpu > self._plan.cpu else None

    def _count_idle(self, processes: list[Process]) -> None:
        """Only sleeping and waiting count against wall time, so other work on the machine times nothing out."""
        before, self._looked = self._looked, time.monotonic()
        if processes and not any(process.busy() for process in reversed(processes)):
            self._idle += min(self._looked - before, _LONGEST_GAP)

    def _survey(self, processes: list[Process]) -> bool:
        """Take the dear measurements, shared memory and disk. True if too much was written."""
        before = time.process_time()
        if sum(process.resident for process in processes) > min(self.memory * 1.2, self._plan.memory):
            self.memory = max(self.memory, sum(process.proportional() for process in processes))
        unlinked = {file: size for process in processes for file, size in process.unlinked().items()}
        written = sum(unlinked.values()) + sum(os.stat(stream).st_size for stream in self._plan.streams[1:])
        written += _stored(self._plan.writable, self._stored + self._plan.output) - self._stored
        self._next_survey = time.monotonic() + min((time.process_time() - before) * _PATIENCE, 1)
        return written > self._plan.output


def _stored(folders: list[str], enough: int) -> int:
    """Bytes under these folders, counted until there are `enough`. What is hidden from the count is too much."""
    total, pending = 0, list(folders)
    while pending and total <= enough:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    total += max(entry.stat(follow_symlinks=False).st_size, _ENTRY)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return enough + 1
    return total
