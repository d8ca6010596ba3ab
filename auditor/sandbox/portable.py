"""Runs a program with its limits and no containment, on any system. It is for a student's own code on their laptop."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from auditor.sandbox.job import Job, Limits, Outcome, Tier
from auditor.sandbox.supervision import failure
from auditor.sandbox.system import base_environment
from auditor.sandbox.tiers import ending_of, ends_of
from auditor.sandbox.workspace import regular_files, scratch_folder
from rules.lab import Ending

_NEEDED_VARIABLES = ("PATH", "SYSTEMROOT", "PATHEXT", "COMSPEC")  # without which Windows starts next to nothing
_FIRST_LOOK = 0.002  # seconds; each wait is twice the last, so that a short run's time is seen too


class Portable:
    """Its measurements are samples, so a run's time is a little less than it really took."""

    tier: Tier = "none"

    def run(self, job: Job) -> Outcome:
        with scratch_folder() as private:
            (private / "stdin").write_bytes(job.stdin)
            (temporary := private / "tmp").mkdir()
            variables = base_environment(temporary) | dict.fromkeys(("TEMP", "TMP", "USERPROFILE"), str(temporary))
            variables |= {name: os.environ[name] for name in _NEEDED_VARIABLES if name in os.environ}
            streams = private / "stdin", private / "stdout", private / "stderr"
            with streams[0].open("rb") as stdin, streams[1].open("wb") as stdout, streams[2].open("wb") as stderr:
                try:
                    env = {**variables, "PYTHONUTF8": "1", **job.env}
                    process = psutil.Popen(job.argv, cwd=job.cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr)
                except OSError as error:
                    raise failure(f"{job.argv[0]}: {error}") from error
                tree = _Tree(process, (private, job.workspace))
                try:
                    breach = tree.watch(job.limits)
                finally:
                    tree.end()
            printed, complained = map(ends_of, streams[1:])
        code = process.returncode if process.returncode >= 0 else 128 - process.returncode
        ending = breach or ending_of(code, complained)
        return Outcome(ending, code, tree.cpu, tree.wall, tree.memory, printed, complained)


class _Tree:
    """A process and all the descendants that it was seen to have."""

    def __init__(self, process: psutil.Popen, folders: tuple[Path, ...]) -> None:
        self._root, self._folders, self._started = process, folders, time.monotonic()
        self._seconds: dict[psutil.Process, float] = {process: 0.0}
        self._stored_before = self._stored()
        self.memory, self.wall = 0, 0.0

    @property
    def cpu(self) -> float:
        return sum(self._seconds.values())

    def watch(self, limits: Limits) -> Ending | None:
        """Wait for the process to end, or return the limit that it passed."""
        pause, idle = _FIRST_LOOK, 0.0
        while True:
            before = self.cpu
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                self._root.wait(pause)
                return None
            count = self._look()
            idle += pause if self.cpu == before else 0
            pause = min(pause * 2, limits.interval)
            breaches: dict[Ending, bool] = {
                "process-limit": count > limits.processes + (os.cpu_count() or 1),
                "out-of-memory": self.memory > limits.memory,
                "output-limit": self._stored() - self._stored_before > limits.output,
                "timed-out": self.cpu > limits.cpu or idle > limits.wall,
            }
            if breach := next((ending for ending, is_passed in breaches.items() if is_passed), None):
                return breach

    def end(self) -> None:
        self._look()
        for process in self._seconds:
            with suppress(psutil.Error):
                process.kill()
        self._root.wait()
        self.wall = time.monotonic() - self._started

    def _look(self) -> int:
        """Measure the processes that are there now, and return their number."""
        sizes = []
        with suppress(psutil.Error):
            self._seconds = dict.fromkeys(self._root.children(recursive=True), 0.0) | self._seconds
        for process in self._seconds:
            with suppress(psutil.Error):
                if process.is_running():
                    self._seconds[process] = sum(process.cpu_times()[:2])
                    sizes.append(process.memory_info().rss)
        self.memory = max(self.memory, sum(sizes))
        return len(sizes)

    def _stored(self) -> int:
        return sum(status.st_size for folder in self._folders for _, status in regular_files(folder))
