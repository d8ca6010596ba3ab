"""The supervisor's descendants, read straight from /proc: a look must cost far less than the program does."""

import os
import signal

_TICKS = os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")
_BUSY = (b"R", b"D")


class Process:
    """One line of /proc/PID/stat. `cpu` includes the children that it has waited for."""

    def __init__(self, pid: int, stat: bytes) -> None:
        fields = stat.rpartition(b")")[2].split()
        self.pid, self.parent = pid, int(fields[1])
        self._state, self._threads = fields[0], int(fields[17])
        self.cpu = sum(map(int, fields[11:15])) / _TICKS
        self.resident = int(fields[21]) * _PAGE

    def busy(self) -> bool:
        """Whether any of its threads is on a CPU, queueing for one, or waiting for the disk."""
        if self._state in _BUSY or self._threads == 1:
            return self._state in _BUSY
        try:
            threads = os.listdir(f"/proc/{self.pid}/task")
        except OSError:
            return False
        return any(_read(self.pid, f"task/{name}/stat").rpartition(b")")[2][1:2] in _BUSY for name in threads)

    def proportional(self) -> int:
        """Resident bytes, with the pages that forked workers share divided among them."""
        _, found, rest = _read(self.pid, "smaps_rollup").partition(b"\nPss:")
        return int(rest.split()[0]) * 1024 if found else self.resident

    def unlinked(self) -> dict[tuple[int, int], int]:
        """The sizes of files that it holds open and that no folder lists."""
        sizes = {}
        try:
            for entry in os.scandir(f"/proc/{self.pid}/fd"):
                status = entry.stat()
                if not status.st_nlink:
                    sizes[status.st_dev, status.st_ino] = status.st_size
        except OSError:
            pass  # it has ended, or closed the file
        return sizes


class Descendants:
    """Every process below this one. `cpu` and `peak` are of those reaped. A stranger is looked at only once."""

    def __init__(self) -> None:
        self.cpu, self.peak = 0.0, 0
        self._childless = False
        self._strangers = _pids()

    def look(self) -> list[Process]:
        """Parents come before their children."""
        if self._childless:
            return []
        pids = _pids()
        self._strangers &= pids
        children: dict[int, list[Process]] = {}
        for pid in sorted(pids - self._strangers):
            if stat := _read(pid, "stat"):
                process = Process(pid, stat)
                children.setdefault(process.parent, []).append(process)
        found = children.pop(os.getpid(), [])
        for process in found:
            found.extend(children.pop(process.pid, ()))
        for parent in children.keys() & self._strangers:
            self._strangers.update(process.pid for process in children[parent])
        return found

    def reap(self) -> dict[int, int]:
        """The exit codes of the children that have ended, by pid."""
        codes = {}
        try:
            while (ended := os.wait4(-1, os.WNOHANG))[0]:
                pid, status, usage = ended
                codes[pid] = os.waitstatus_to_exitcode(status)
                self.cpu += usage.ru_utime + usage.ru_stime
                self.peak = max(self.peak, usage.ru_maxrss * 1024)
        except ChildProcessError:
            self._childless = True  # orphans come to the supervisor, so none is left anywhere
        return codes

    def end(self) -> None:
        """Kill and reap them all."""
        self.reap()
        while not self._childless:
            for process in reversed(self.look()):
                try:
                    os.kill(process.pid, signal.SIGKILL)
                except ProcessLookupError:
                    continue
            signal.sigtimedwait([signal.SIGCHLD], 0.01)
            self.reap()


def is_descendant(pid: int) -> bool:
    """Say whether a process or thread is below this process."""
    while stat := _read(pid, "stat"):
        pid = Process(pid, stat).parent
        if pid == os.getpid():
            return True
    return False


def _pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def _read(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read(4096)
    except OSError:
        return b""
