"""The server that runs a compiled program's schemas. It stays in the sandbox, and runs on the auditor's own Python 3.

A request names a program to start, or holds the fields of a line for the JVM, which is started when first needed.
"""

import json
import os
import resource
import select
import signal
import subprocess

from . import warm_run
from .session import Any  # noqa: F401
from .warm_keeper import _clear, _make_folder, _survey, _write

_IDLE_SECONDS = 60
_STACK = 32 << 20  # a schema's functions have larger frames than the program's own
_STREAMS = (("stdin", os.O_RDONLY), ("stdout", os.O_WRONLY | os.O_CREAT), ("stderr", os.O_WRONLY | os.O_CREAT))


class Server(object):
    def __init__(self):
        # type: () -> None
        self._workspace = os.getcwd()
        self._root, self._own = (os.path.join(self._workspace, name) for name in ("tree", warm_run.FOLDER))
        self._environment = dict(os.environ)
        self._temporary = os.listdir(os.environ["TMPDIR"])  # the sandbox may have mounted folders there
        self._files = {}  # type: dict[str, bytes]
        self._jvm = None  # type: Any

    def serve(self):
        # type: () -> None
        os.close(os.open("replies", os.O_WRONLY | os.O_NONBLOCK))  # this fails if the auditor has left already
        with open("requests", "rb") as requests, open("replies", "wb") as replies:
            os.remove("requests")
            os.remove("replies")
            while select.select([requests], [], [], _IDLE_SECONDS)[0]:
                line = requests.readline()
                if not line:
                    break
                replies.write(json.dumps(self._perform(json.loads(line))).encode("ascii") + b"\n")
                replies.flush()
        self._stop_jvm()

    def _perform(self, request):
        # type: (dict[str, Any]) -> dict[str, Any]
        self._lay(request)
        exit_code, cpu = self._ask_jvm(request) if "jvm" in request else self._start(request)
        written, logs = (_survey(folder)[0] for folder in (self._root, self._own))
        return {"exit_code": exit_code, "cpu": cpu, "memory": 0, "written": written, "logs": logs}

    def _lay(self, request):
        # type: (dict[str, Any]) -> None
        """Everything is laid anew but the working folder itself, which a JVM cannot change."""
        for name, text in request["files"].items():
            self._files.pop(name, None)
            if text is not None:
                self._files[name] = text.encode("latin-1")
        folder = self._workspace
        for name in ["tree"] + [part for part in request["here"].split("/") if part != "."]:
            _clear(folder, [name])
            folder = os.path.join(folder, name)
            _make_folder(folder)
        _clear(folder, [])
        _clear(os.environ["TMPDIR"], self._temporary)
        os.chdir(folder)
        for name in request["folders"]:
            _make_folder(os.path.join(self._root, name))
        for name, content in self._files.items():
            _write(os.path.join(self._root, name), content)
        _write(os.path.join(self._own, "stdin"), request["stdin"].encode("latin-1"))

    def _start(self, request):
        # type: (dict[str, Any]) -> tuple[int, float]
        """The program sets its own timers. Whatever it has started ends with it."""
        streams = [
            (os.POSIX_SPAWN_OPEN, number, os.path.join(self._own, name), flags, 0o600)
            for number, (name, flags) in enumerate(_STREAMS)
        ]
        variables = dict(self._environment, SCHEMA_ORDER=request["order"], SCHEMA_VISITS=self._own + "/visits")
        argv, usual = request["argv"], (signal.SIGPIPE, signal.SIGXFSZ)
        child = os.posix_spawn(argv[0], argv, variables, file_actions=streams, setpgroup=0, setsigdef=usual)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)  # until it is reaped, nobody else can get its number
        os.killpg(child, signal.SIGKILL)
        _, status, usage = os.wait4(child, 0)
        return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime

    def _ask_jvm(self, request):
        # type: (dict[str, Any]) -> tuple[int, float]
        if self._jvm is None:
            self._jvm = subprocess.Popen(request["jvm"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        fields = [request["verb"], self._own] + request["fields"]
        self._jvm.stdin.write("".join(field.replace("\n", "\1") + "\0" for field in fields).encode() + b"\n")
        exit_code, cpu, is_clean = self._jvm.stdout.readline().split()  # a JVM that has died takes this server along
        if is_clean != b"true":
            self._stop_jvm()
        return int(exit_code), float(cpu)

    def _stop_jvm(self):
        # type: () -> None
        if self._jvm:
            self._jvm.kill()
            self._jvm.wait()
        self._jvm = None


def serve():
    # type: () -> None
    for kind, wanted in ((resource.RLIMIT_FSIZE, warm_run.FILE_LIMIT), (resource.RLIMIT_STACK, _STACK)):
        most = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (wanted if most == resource.RLIM_INFINITY else min(wanted, most), most))
    Server().serve()
