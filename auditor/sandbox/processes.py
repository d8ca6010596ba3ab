"""The supervisor's descendants, read straight from /proc: a look must cost far less than the program does."""

import os
import signal

_TICKS = os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")


class Process:
    """One line of /proc/PID/stat. `cpu` includes the children that it has waited for."""

    def __init__(self, pid: int, stat: bytes) -> None:
        fields = stat.rpartition(b")")[2].split()
        self.pid, self.parent = pid, int(fields[1])
        self.cpu = sum(map(int, fields[11:15])) / _TICKS
        self.resident = int(fields[21]) * _PAGE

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
    """Every process below this one. A stranger is looked at only once."""

    def __init__(self) -> None:
        self._strangers = _pids()

    def look(self) -> list[Process]:
        """Parents come before their children."""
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

    def end(self) -> None:
        """Kill and reap them all. Orphans come to the supervisor, so having no child means that none is left."""
        while True:
            try:
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            except ChildProcessError:
                return
            for process in reversed(self.look()):
                try:
                    os.kill(process.pid, signal.SIGKILL)
                except ProcessLookupError:
                    continue
            signal.sigtimedwait([signal.SIGCHLD], 0.01)


def _pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def _read(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read(4096)
    except OSError:
        return b""
