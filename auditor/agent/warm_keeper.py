"""The part of the warm server that talks to the auditor, lays out fresh folders and collects what each run left."""

import json
import marshal
import os
import select
import shutil
import stat

from . import warm_run
from .session import Any  # noqa: F401

_IDLE_SECONDS = 15  # the auditor starts another server if it needs one after that
_LAID_AT = 1500000000  # as in a cold run
_MOST_FILES = 200


class Keeper(object):
    def __init__(self, workspace, start, end):
        # type: (str, int, int) -> None
        self._workspace, self._start, self._end = workspace, start, end
        self._root, self._own = os.path.join(workspace, "tree"), os.path.join(workspace, warm_run.FOLDER)
        self._files = {}  # type: dict[str, bytes]
        self._compiled = ()  # type: tuple[Any, ...]

    def serve(self):
        # type: () -> None
        os.close(os.open("replies", os.O_WRONLY | os.O_NONBLOCK))  # this fails if the auditor has left already
        requests, replies = open("requests", "rb"), open("replies", "wb")  # noqa: SIM115
        os.remove("requests")
        os.remove("replies")
        os.read(self._end, 1)
        temporary = os.environ["TMPDIR"]  # the sandbox's own, where a library may have left its caches
        kept = {temporary: os.listdir(temporary), self._workspace: []}
        while select.select([requests], [], [], _IDLE_SECONDS)[0]:
            line = requests.readline()
            if not line:
                return
            for folder, names in kept.items():
                _clear(folder, names)
            reply = self._perform(json.loads(line.decode("ascii")))
            replies.write(json.dumps(reply).encode("ascii") + b"\n")
            replies.flush()
            if reply["outlived"]:
                return

    def _perform(self, request):
        # type: (dict[str, Any]) -> dict[str, Any]
        """A request holds only the files that differ from the last one's, with None for one that is gone."""
        for name, text in request.pop("files").items():
            self._files.pop(warm_run.native(name), None)
            if text is not None:
                self._files[warm_run.native(name)] = text.encode("latin-1")
        for folder in request["folders"]:
            _make_folder(os.path.join(self._root, warm_run.native(folder)))
        for name, content in self._files.items():
            _write(os.path.join(self._root, name), content)
        _write(os.path.join(self._own, "stdin"), request.pop("stdin").encode("latin-1"))
        entry = warm_run.native(request["entry"])
        script, instruments = os.path.join(self._root, entry), warm_run.native(" ".join(request["instruments"]))
        arguments = [warm_run.native(argument) for argument in request["args"]]
        order = script, arguments, instruments, request["cpu_limit"], self._compile(script, self._files[entry])
        _write(os.path.join(self._own, "order"), marshal.dumps(order))
        os.write(self._start, b".")
        status, cpu, memory, outlived = warm_run.ENDING.unpack(os.read(self._end, warm_run.ENDING.size))
        return {
            "exit_code": -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status),
            "cpu": cpu,
            "memory": memory * 1024,
            "outlived": outlived,
            "written": _written(self._root),
            "logs": _written(self._own),
        }

    def _compile(self, script, source):
        # type: (str, bytes) -> Any
        """One patch is run on many inputs. If it does not compile, the run gets its source and shows the error."""
        if self._compiled[:2] != (script, source):
            try:
                self._compiled = script, source, compile(source, script, "exec", 0, True)
            except (SyntaxError, ValueError, TypeError):
                return source
        return self._compiled[2]


def _make_folder(path):
    # type: (str) -> None
    if not os.path.isdir(path):
        os.makedirs(os.path.normpath(path))


def _write(path, content):
    # type: (str, bytes) -> None
    _make_folder(os.path.dirname(path))
    with open(path, "wb") as file:
        file.write(content)
    os.utime(path, (_LAID_AT, _LAID_AT))


def _clear(folder, kept):
    # type: (str, list[str]) -> None
    """Anything that cannot be removed ends the server, and the auditor starts a clean one."""
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        if name in kept:
            continue
        if stat.S_ISDIR(os.lstat(path).st_mode):
            shutil.rmtree(path)
        else:
            os.remove(path)


def _written(top):
    # type: (str) -> dict[str, str]
    """Return the regular files that were made or written to, with one character for each byte."""
    found = {}  # type: dict[str, str]
    for folder, _, names in os.walk(top):
        for name in sorted(names):
            path = os.path.join(folder, name)
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode) and status.st_mtime != _LAID_AT and len(found) < _MOST_FILES:
                with open(path, "rb") as file:
                    found[path[len(top) + 1 :]] = file.read().decode("latin-1")
    return found
