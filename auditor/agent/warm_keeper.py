"""The part of the warm server that talks to the auditor, lays out fresh folders and collects what each run left."""

import json
import marshal
import os
import select
import shutil
import stat
import sys

from . import warm_reuse, warm_run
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
        self._folders = None  # type: list[str] | None  # those of the last run, if they may serve the next
        self._intact = set()  # type: set[str]  # the paths of the files in them that are still as they were laid
        self._compiled = ()  # type: tuple[Any, ...]

    def serve(self):
        # type: () -> None
        os.close(os.open("replies", os.O_WRONLY | os.O_NONBLOCK))  # this fails if the auditor has left already
        requests, replies = open("requests", "rb"), open("replies", "wb")  # noqa: SIM115
        os.remove("requests")
        os.remove("replies")
        os.read(self._end, 1)
        temporary = os.environ["TMPDIR"]  # the sandbox's own, where a library may have left its caches
        kept = os.listdir(temporary)
        while select.select([requests], [], [], _IDLE_SECONDS)[0]:
            line = requests.readline()
            if not line:
                return
            _clear(temporary, kept)
            reply = self._perform(json.loads(line.decode("ascii")))
            replies.write(json.dumps(reply).encode("ascii") + b"\n")
            replies.flush()
            if reply["outlived"]:
                return

    def _perform(self, request):
        # type: (dict[str, Any]) -> dict[str, Any]
        """A request holds only the files that differ from the last one's, with None for one that is gone."""
        is_reused = warm_reuse.NAME in request["instruments"] and sys.version_info[0] >= 3
        if not is_reused or self._folders is None or None in request["files"].values():
            _clear(self._workspace, [])
            self._intact.clear()
        for name, text in request.pop("files").items():
            self._intact.discard(os.path.join(self._root, warm_run.native(name)))
            self._files.pop(warm_run.native(name), None)
            if text is not None:
                self._files[warm_run.native(name)] = text.encode("latin-1")
        for folder in request["folders"]:
            _make_folder(os.path.join(self._root, warm_run.native(folder)))
        for name, content in self._files.items():
            if os.path.join(self._root, name) not in self._intact:
                _write(os.path.join(self._root, name), content)
        if is_reused and not self._intact:
            self._folders = [folder for folder, _, _ in os.walk(self._root)]
        _write(os.path.join(self._own, "stdin"), request.pop("stdin").encode("latin-1"))
        entry = warm_run.native(request["entry"])
        script, instruments = os.path.join(self._root, entry), warm_run.native(" ".join(request["instruments"]))
        arguments = [warm_run.native(argument) for argument in request["args"]]
        order = script, arguments, instruments, request["cpu_limit"], self._compile(script, self._files[entry])
        _write(os.path.join(self._own, "order"), marshal.dumps(order))
        os.write(self._start, warm_run.REUSE if is_reused else warm_run.FORK)
        status, cpu, memory, outlived = warm_run.ENDING.unpack(os.read(self._end, warm_run.ENDING.size))
        written, intact, folders = _survey(self._root)
        logs = _survey(self._own)[0]
        if is_reused:
            is_tidy = folders == self._folders and len(written) < _MOST_FILES and intact <= self._laid()
            self._intact, self._folders = intact, folders if is_tidy else None
            for top, names in ((self._root, written), (self._own, logs)):
                for name in names:
                    os.remove(os.path.join(top, name))
        return {
            "exit_code": -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status),
            "cpu": cpu,
            "memory": memory * 1024,
            "outlived": outlived,
            "written": written,
            "logs": logs,
        }

    def _laid(self):
        # type: () -> set[str]
        return {os.path.join(self._root, name) for name in self._files}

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
    if os.path.lexists(path):  # ext4 writes a file that was truncated to the disk at once
        os.remove(path)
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


def _survey(top):
    # type: (str) -> tuple[dict[str, str], set[str], list[str]]
    """Return the regular files that were made or written to, the paths of those that were not, and the folders.

    A file's text has one character for each byte.
    """
    found, intact, folders = {}, set(), []  # type: tuple[dict[str, str], set[str], list[str]]
    for folder, _, names in os.walk(top):
        folders.append(folder)
        for name in sorted(names):
            path = os.path.join(folder, name)
            status = os.lstat(path)
            if status.st_mtime == _LAID_AT:
                intact.add(path)
            elif stat.S_ISREG(status.st_mode) and len(found) < _MOST_FILES:
                with open(path, "rb") as file:
                    found[path[len(top) + 1 :]] = file.read().decode("latin-1")
    return found, intact, folders
