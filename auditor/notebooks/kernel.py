"""Runs a notebook's cells in IPython's shell, the core of Jupyter's Python kernel, inside the sandbox.

This file is copied beside the notebook and run by the notebook's own Python, from 3.6 up. It reads a request from
standard input, and appends one line of JSON for each cell to the log that the request names.
"""
# ruff: noqa: UP006, UP035

import builtins
import glob
import hashlib
import io
import json
import os
import signal
import socket
import sys
import time
import traceback
from typing import Any, Callable, Dict, List, Set

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError, UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

OUTSIDE = (OSError, ImportError, EOFError, MemoryError, UsageError, StdinNotImplementedError)
MOST_TEXT = 1 << 20
outputs: List[Dict[str, Any]] = []  # of the running cell, as the notebook format has them


class OutOfTime(BaseException):
    """The notebook has used its CPU time. The cells so far still count."""


class Printed(io.TextIOWrapper):
    """Standard output, gathered into the running cell's outputs."""

    def write(self, text: str) -> int:
        outputs.append({"output_type": "stream", "text": text + ""})
        return len(text)


def show(data: Dict[str, Any]) -> None:
    """Keep the plain text of a value, and only the names of its other forms."""
    kept = {kind: value if kind == "text/plain" else "" for kind, value in data.items()}
    outputs.append({"output_type": "display_data", "data": kept})


class Results(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        show(format_dict)


class Displays(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        show(data)

    def clear_output(self, wait: bool = False) -> None:
        if wait:
            outputs.append({"output_type": "clear"})
        else:
            outputs.clear()


class ZMQInteractiveShell(InteractiveShell):
    """pandas tells a notebook from a terminal by this name and by `kernel`, and lays out its tables accordingly."""

    kernel = None

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return None, "agg"

    def ask_exit(self) -> None:
        pass

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        pass

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        pass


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


def shown() -> List[Dict[str, Any]]:
    """Return the outputs that a reader would still see. A delayed clearing takes effect with the next output."""
    marks = [index for index, output in enumerate(outputs[:-1]) if output["output_type"] == "clear"]
    kept = outputs[marks[-1] :] if marks else outputs
    printed = "".join(output["text"] for output in kept if output["output_type"] == "stream")
    return [{"output_type": "stream", "text": printed[:MOST_TEXT]}, *(output for output in kept if "data" in output)]


def line_of(error: BaseException) -> int:
    """Return the line of the cell at which an exception left it."""
    lines = (line for frame, line in traceback.walk_tb(error.__traceback__) if is_cell(frame))
    return next(lines, None) or getattr(error, "lineno", None) or 1


def is_cell(frame: Any) -> bool:
    return bool(frame.f_code.co_filename.startswith("<ipython-input"))


def run_cell(shell: Any, code: str) -> Dict[str, Any]:
    outputs.clear()
    before = generator_states()
    result = shell.run_cell(code, store_history=True)
    error = result.error_before_exec or result.error_in_exec
    if isinstance(error, OutOfTime):
        raise error
    if "matplotlib.pyplot" in sys.modules:  # as the notebook's own backend does after each cell
        sys.modules["matplotlib.pyplot"].close("all")
    changed = [state for name, state in generator_states().items() if before.get(name, state) != state]
    record: Dict[str, Any] = {"outputs": shown(), "drew": "".join(changed)}
    if error is not None:
        record["outputs"].append({"output_type": "error", "ename": type(error).__name__, "evalue": str(error)[:500]})
        record.update(line=line_of(error), outside=isinstance(error, OUTSIDE))
    return record


def out_of_time(*_: Any) -> None:
    raise OutOfTime


def main() -> None:
    request = json.loads(sys.stdin.read())
    root = os.path.join(os.environ["AUDITOR_AGENT_ROOT"], "")
    sys.path[0] = ""  # as in Jupyter, imports follow the working folder
    sys.argv = ["ipykernel_launcher.py", "-f", "kernel.json"]
    config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"display_page": True}})
    shell = ZMQInteractiveShell.instance(config=config, displayhook_class=Results, display_pub_class=Displays)
    watch = Watch("\n".join(cell["code"] for cell in request["cells"]))
    with open(request["log"], "w") as log, open(os.devnull, "wb") as nowhere:
        sys.stdout = Printed(nowhere, encoding="utf-8")
        watch.install()
        signal.signal(signal.SIGPROF, out_of_time)
        signal.setitimer(signal.ITIMER_PROF, request["cpu_limit"], 0.1)
        for cell in request["cells"]:
            try:
                record = run_cell(shell, cell["code"])
            except OutOfTime:
                signal.setitimer(signal.ITIMER_PROF, 0)
                log.write(json.dumps({"out_of_time": True}) + "\n")
                break
            log.write(json.dumps(dict(record, cell=cell["number"], **watch.report(root))) + "\n")
            log.flush()
            failed = [output["ename"] for output in record["outputs"] if "ename" in output]
            if failed and cell["was_run"] and failed != [cell["saved_error"]]:
                break
        log.flush()
        os._exit(0)  # a thread or a worker that the notebook left running must not keep the kernel alive


if __name__ == "__main__":
    main()
