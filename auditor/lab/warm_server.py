"""The auditor's end of one warm interpreter, which `auditor.agent.warm` serves from inside the sandbox."""

import json
import os
import select
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from auditor.sandbox.job import Job, Limits, Sandbox
from auditor.sandbox.workspace import Workspace, workspace
from reference_impls.common.task import Files
from rules.lab import NotChecked

START = "from _auditor_agent.warm import serve; serve()"
_LIFETIME = 600  # CPU seconds, and seconds of waiting, after which the sandbox ends a server
_WATCH_INTERVAL = 0.25  # each run has limits of its own, and a look costs a tenth of a run
_LONGEST_REPLY = 64 << 20
_CHUNK = 1 << 16


class Reply(BaseModel):
    """How a run ended. A signal gives a negative exit code, and a file's text has one character for each byte."""

    exit_code: int
    cpu: float
    memory: int
    written: dict[str, str]
    logs: dict[str, str]


@dataclass(frozen=True)
class Launch:
    """How to start a server. `variables` gives its environment once its workspace is known."""

    interpreter: Sequence[str]
    imports: Sequence[str]
    variables: Callable[[Workspace], dict[str, str]]
    readable: tuple[Path, ...]
    random_addresses: bool
    memory: int
    start: str = START
    reserves_addresses: bool = False


class WarmServer:
    """It talks through two pipes that are opened beforehand, and never touches a file that a run could have changed."""

    def __init__(self, sandbox: Sandbox, launch: Launch) -> None:
        cleanup = ExitStack()
        self.close = weakref.finalize(self, cleanup.close)
        self.space = cleanup.enter_context(workspace({}))
        self._laid: Files = {}
        job = Job(
            argv=(*launch.interpreter, "-c", launch.start, *launch.imports),
            workspace=self.space.path,
            cwd=self.space.path,
            limits=Limits(
                cpu=_LIFETIME,
                wall=_LIFETIME,
                memory=launch.memory,
                interval=_WATCH_INTERVAL,
                reserves_addresses=launch.reserves_addresses,
            ),
            env=launch.variables(self.space),
            readable=launch.readable,
            random_addresses=launch.random_addresses,
        )
        self._ended, ending = os.pipe()
        cleanup.callback(os.close, self._ended)
        thread = threading.Thread(target=_run, args=(sandbox, job, ending), daemon=True)
        pipes = ExitStack()
        self._requests, self._replies = (self._pipe(name, pipes) for name in ("requests", "replies"))
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(pipes.close)  # the server stops when its requests do

    def ask(self, files: Files, request: dict[str, Any]) -> Reply | None:
        """Run a request among these files. Return None if the server has ended, or if its reply makes no sense."""
        changed: dict[str, str | None] = dict.fromkeys(self._laid.keys() - files.keys())
        changed |= {path: data.decode("latin-1") for path, data in files.items() if self._laid.get(path) != data}
        self._laid = files
        unsent, reply = json.dumps({**request, "files": changed}).encode() + b"\n", bytearray()
        while not reply.endswith(b"\n") and len(reply) < _LONGEST_REPLY:
            readable, writable, _ = select.select([self._replies, self._ended], [self._requests] if unsent else [], [])
            if self._replies in readable:
                reply += os.read(self._replies, _CHUNK)
            elif readable:
                return None
            elif writable:
                unsent = unsent[os.write(self._requests, unsent[:_CHUNK]) :]
        try:
            return Reply.model_validate_json(reply)
        except ValidationError:
            return None

    def _pipe(self, name: str, pipes: ExitStack) -> int:
        os.mkfifo(self.space.path / name)
        descriptor = os.open(self.space.path / name, os.O_RDWR | os.O_NONBLOCK)
        pipes.callback(os.close, descriptor)
        return descriptor


def _run(sandbox: Sandbox, job: Job, ending: int) -> None:
    """Hold the server's job until it ends. If the sandbox fails, the cold run that follows says why."""
    try:
        with suppress(NotChecked):
            sandbox.run(job)
    finally:
        os.close(ending)
