"""Notes, inside Jupyter's kernel, what each cell asks of the world and how it ends.

This file is copied beside the notebook and loaded by the kernel, on Python 3.6 and up.
"""
# ruff: noqa: UP006, UP035

import builtins
import glob
import hashlib
import io
import json
import os
import resource
import signal
import socket
import sys
import time
import traceback
from typing import Any, Callable, Dict, Set

from IPython.core.error import StdinNotImplementedError, UsageError

OUTSIDE = (OSError, ImportError, EOFError, MemoryError, UsageError, StdinNotImplementedError)
FORWARDING_TIME = 0.2  # seconds in which a thread of the kernel passes on what a child process has printed


class Watch:
    """Notes what a cell asks of the world: files, hosts and the clock."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.absent: Set[str] = set()
        self.unreachable: Set[str] = set()
        self.read: Set[str] = set()
        self.timed = False
        self.skew = 0.0

    def install(self) -> None:
        for module, name in ((builtins, "open"), (io, "open"), (os, "stat"), (os, "listdir"), (os, "scandir")):
            stand_in(module, name, self.on_file)
        stand_in(glob, "glob", self.on_glob)
        stand_in(socket, "getaddrinfo", self.on_host)
        for name in ("time", "perf_counter", "process_time", "monotonic"):
            stand_in(time, name, self.on_clock)

    def on_file(self, real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        path = os.fspath(args[0]) if args and isinstance(args[0], (str, os.PathLike)) else ""
        try:
            result = real(*args, **kwargs)
        except (FileNotFoundError, PermissionError):
            # Libraries look for many files of their own. Only one that the notebook names is a lack.
            name = os.path.basename(str(path).rstrip("/"))
            if name and any(name + end in self.code for end in "'\"/"):
                self.absent.add(os.path.abspath(path))
            raise
        if path and isinstance(result, io.IOBase):
            self.read.add(os.path.abspath(path))
        return result

    def on_glob(self, real: Callable[..., Any], pathname: Any, **kwargs: Any) -> Any:
        found = real(pathname, **kwargs)
        if not found and called_by_cell():
            self.unreachable.add(str(pathname))
        return found

    def on_host(self, real: Callable[..., Any], host: Any, *args: Any, **kwargs: Any) -> Any:
        self.unreachable.add(str(host))
        return real(host, *args, **kwargs)

    def on_clock(self, real: Callable[[], float]) -> float:
        """Where the clock is varied, time also leaps between two readings, so that even a rounded timing changes."""
        if not called_by_cell():
            return real()
        self.timed = True
        if os.environ.get("AUDITOR_AGENT_CLOCK", "0") != "0":
            self.skew += 61.375
        return real() + self.skew

    def report(self, root: str) -> Dict[str, Any]:
        """Return what the cell did, and start afresh. A file that it has made by now was not missing."""
        missing = [path.replace(root, "") for path in sorted(self.absent) if not os.path.lexists(path)]
        report = {
            "missing": missing + sorted(self.unreachable),
            "read": sorted(path[len(root) :] for path in self.read if path.startswith(root)),
            "timed": self.timed,
        }
        self.absent, self.unreachable, self.read, self.timed = set(), set(), set(), False
        return report


class StandIn:
    """Takes a function's place. Like a built-in one, it does not become a method when a class holds it."""

    def __init__(self, real: Callable[..., Any], watcher: Callable[..., Any]) -> None:
        self.__wrapped__, self.watcher = real, watcher

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.watcher(self.__wrapped__, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> str:
        return self.__wrapped__.__name__


def stand_in(module: Any, name: str, watcher: Callable[..., Any]) -> None:
    setattr(module, name, StandIn(getattr(module, name), watcher))


def called_by_cell() -> bool:
    """The frames above this one are the watcher's, the stand-in's and the caller's."""
    return sys._getframe(3).f_globals.get("__name__") == "__main__"


def generator_states() -> Dict[str, str]:
    states = {}
    for module, name in (("random", "getstate"), ("numpy.random", "get_state"), ("torch", "get_rng_state")):
        read = getattr(sys.modules.get(module), name, None)
        if read:
            state = [part.tolist() if hasattr(part, "tolist") else part for part in read()]
            states[module] = hashlib.sha256(repr(state).encode()).hexdigest()[:16]
    return states


def line_of(error: BaseException) -> int:
    """Return the line of the cell at which an exception left it."""
    steps = traceback.walk_tb(error.__traceback__)
    lines = (line for frame, line in steps if frame.f_globals.get("__name__") == "__main__")
    return next(lines, None) or getattr(error, "lineno", None) or 1


def work_of_children() -> int:
    """Return a number that grows whenever a child process has ended."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt


def has_loopback() -> bool:
    """The kernel needs it to get what a forked process prints."""
    try:
        socket.socket().close()
    except OSError:
        return False
    return True


class Cells:
    """Leaves a file for the client after each cell."""

    def __init__(self, watch: Watch, path: str) -> None:
        self.watch, self.path, self.root = watch, path, os.path.join(os.environ["AUDITOR_AGENT_ROOT"], "")
        self.before()

    def before(self, *_: Any) -> None:
        self.states, self.children = generator_states(), work_of_children()

    def after(self, result: Any) -> None:
        if work_of_children() != self.children:
            time.sleep(FORWARDING_TIME)
            sys.stdout.flush()
        changed = [state for name, state in generator_states().items() if self.states.get(name, state) != state]
        record: Dict[str, Any] = dict(self.watch.report(self.root), drew="".join(changed), errors=[])
        error = result.error_before_exec or result.error_in_exec
        if error is not None:
            ending = {"output_type": "error", "ename": type(error).__name__, "evalue": str(error)[:500]}
            record.update(errors=[ending], line=line_of(error), outside=isinstance(error, OUTSIDE))
        with open(self.path, "w") as file:
            json.dump(record, file)


def start(shell: Any) -> None:
    home = os.environ["AUDITOR_KERNEL_HOME"]
    with open(os.path.join(home, "request.json")) as file:
        request = json.load(file)
    watch = Watch("\n".join(cell["code"] for cell in request["cells"]))
    watch.install()
    if not has_loopback() and hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_parent=lambda: watch.unreachable.add("127.0.0.1"))
    cells = Cells(watch, os.path.join(home, "cell.json"))
    shell.events.register("pre_run_cell", cells.before)
    shell.events.register("post_run_cell", cells.after)
    signal.setitimer(signal.ITIMER_PROF, request["cpu_limit"])  # it ends the kernel, and the cells so far still count
