"""Serves small runs inside the sandbox. Each is a fork of an interpreter that has imported the libraries already.

Three processes take part. The template imports the libraries and then only forks, so every run starts from the same
memory. The keeper talks to the auditor, lays out fresh folders and collects what a run left. The third is the run.
"""

import gc
import json
import os
import select
import shutil
import stat
import struct
import sys

from . import warm_run

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_IDLE_SECONDS = 15  # the auditor starts another server if it needs one after that
_LAID_AT = 1500000000  # as in a cold run
_MOST_FILES = 200
_ENDING = struct.Struct("idq?")  # wait status, CPU seconds, peak KiB, and whether a process outlived the run


def serve():
    # type: () -> None
    """Start in the workspace. The arguments are the import statements to run beforehand."""
    workspace = os.getcwd()
    start_reader, start_writer = os.pipe()
    end_reader, end_writer = os.pipe()
    if os.fork():
        os.close(start_reader)
        os.close(end_writer)
        _Keeper(workspace, start_writer, end_reader).serve()
        os._exit(0)  # and the sandbox ends every other process
    os.close(start_writer)
    os.close(end_reader)
    _prepare(sys.argv[1:])
    os.write(end_writer, b".")
    while os.read(start_reader, 1):
        run = os.fork()
        if not run:
            os.close(start_reader)
            os.close(end_writer)
            warm_run.run(workspace)
        os.write(end_writer, _await(run))
    os._exit(0)


def _prepare(imports):
    # type: (list[str]) -> None
    adopt_orphans = "import ctypes; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)"  # PR_SET_CHILD_SUBREAPER
    for statement in [adopt_orphans] + imports:
        try:
            exec(statement, {})
        except Exception:  # the program meets the same error in its own run
            continue
    sys.stdout.flush()
    gc.collect()
    getattr(gc, "freeze", gc.collect)()  # or a run's first collection copies every page


def _await(run):
    # type: (int) -> bytes
    _, status, usage = os.wait4(run, 0)
    try:
        os.waitpid(-1, os.WNOHANG)
        outlived = True
    except OSError:  # there is no child left
        outlived = False
    return _ENDING.pack(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, outlived)


class _Keeper(object):
    def __init__(self, workspace, start, end):
        # type: (str, int, int) -> None
        self._workspace, self._start, self._end = workspace, start, end
        self._root, self._own = os.path.join(workspace, "tree"), os.path.join(workspace, warm_run.FOLDER)
        self._files = {}  # type: dict[str, bytes]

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
        _write(os.path.join(self._own, "request"), json.dumps(request).encode("ascii"))
        os.write(self._start, b".")
        status, cpu, memory, outlived = _ENDING.unpack(os.read(self._end, _ENDING.size))
        return {
            "exit_code": -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status),
            "cpu": cpu,
            "memory": memory * 1024,
            "outlived": outlived,
            "written": _written(self._root),
            "logs": _written(self._own),
        }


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
