"""Lets one process make many runs, which saves the fork and the copying of its memory. These runs only sift candidates.

Between two runs it puts back what programs usually change: their own modules, the streams, the built-in names, the
members of `sys` and the seeds. Anything else can pass from one run to the next, so no mark or finding rests on them.
It is named among a run's instruments, so that such a run has a key of its own in the cache.
"""

import io
import os
import signal
import sys

from .session import Any, Callable, Session  # noqa: F401

NAME = "warm_reuse"
_sessions = []  # type: list[Session]


class TimeUp(BaseException):
    """Ends a run that has used up its time, and leaves the process to the next one."""


class Start(object):
    """The state of the process before its first run."""

    def __init__(self, workspace):
        # type: (str) -> None
        import builtins
        from importlib.machinery import SourceFileLoader

        self.is_late = False
        self._workspace, self._loader = workspace, SourceFileLoader
        self._hooks = []  # type: list[Any]
        if hasattr(sys, "addaudithook"):  # a real hook could never be taken away again
            sys.addaudithook(self._on_event)
            vars(sys)["addaudithook"] = self._hooks.append
        self._members = [(vars(module), dict(vars(module))) for module in (builtins, sys)]
        self._libraries, self._main = set(sys.modules), sys.modules["__main__"]
        self._path, self._depth = list(sys.path), sys.getrecursionlimit()
        self._set_depth = sys.setrecursionlimit
        self._execute_module = SourceFileLoader.exec_module
        self._streams = [(stream.encoding, stream.errors) for stream in (sys.stdin, sys.stdout, sys.stderr)]
        signal.signal(signal.SIGVTALRM, self._on_time_up)

    def restore(self):
        # type: () -> None
        """Undo what a run did."""
        del self._hooks[:]
        for members, before in self._members:
            for name in set(members).difference(before):
                del members[name]
            members.update(before)
        for name in set(sys.modules) - self._libraries:
            file = getattr(sys.modules[name], "__file__", None)
            if file and os.path.abspath(file).startswith(self._workspace):
                del sys.modules[name]
            else:
                self._libraries.add(name)
        sys.modules["__main__"], sys.path[:] = self._main, self._path
        self._set_depth(self._depth)
        self._loader.exec_module = self._execute_module  # type: ignore[method-assign]

    def begin(self):
        # type: () -> None
        """Give the next run streams of its own, and the seeds of a first run."""
        self.is_late = False
        for number, (name, mode) in enumerate((("stdin", "r"), ("stdout", "w"), ("stderr", "w"))):
            encoding, errors = self._streams[number]
            stream = io.open(number, mode, encoding=encoding, errors=errors, newline="\n", closefd=False)  # noqa: SIM115
            vars(sys)[name] = vars(sys)["__%s__" % name] = stream
        vars(_sessions[0])["_requests"].clear()
        for name in ("random", "numpy.random", "torch"):
            getattr(sys.modules.get(name), "seed", lambda: None)()

    def _on_event(self, event, arguments):
        # type: (str, Any) -> None
        for hook in self._hooks:
            hook(event, arguments)

    def _on_time_up(self, *_):
        # type: (*Any) -> None
        self.is_late = True
        raise TimeUp


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    _sessions.append(session)


def summarise(rows):
    # type: (list[Any]) -> None
    return None
