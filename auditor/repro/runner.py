"""Runs the user's own command under given conditions. It is trusted, so it keeps its environment and has no sandbox.

Each run has a copy of the user's folder, so that no run sees another's files and the original stays as it is.
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from auditor.lab import instrumentation
from auditor.repro.copying import copy_folder
from auditor.sandbox.workspace import Workspace, remove_tree
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.lab import Conditions

STDOUT, EXIT_STATUS = "<stdout>", "<exit status>"
_BY_PRODUCTS = {"__pycache__", ".git", ".pytest_cache", ".ipynb_checkpoints"}


@dataclass(frozen=True)
class Attempt:
    """One run. `outputs` holds what is compared: files by path, and stdout and the exit status by the names above."""

    outputs: Mapping[str, bytes]
    exit_code: int | None  # None if it was stopped for taking too long
    stderr: str
    seconds: float
    observations: Mapping[str, Any]
    saw_python: bool


@dataclass(frozen=True)
class Runner:
    """Every run takes place at the same path under `scratch`, since programs print paths."""

    argv: Sequence[str]
    folder: Path
    scratch: Path
    patterns: Sequence[str] = ()  # the files to compare; without any, stdout and every file written
    on_run: Callable[[], None] = lambda: None

    def run(
        self,
        conditions: Conditions,
        instruments: Sequence[str] = (),
        stepped_clock: bool = False,
        timeout: float | None = None,
    ) -> Attempt:
        self.on_run()
        place = self.scratch / "run"
        place.mkdir()
        try:
            space = Workspace(place)
            guard = copy_folder(self.folder, space.root)
            space.adopt()
            ours = instrumentation.prepare(place, space.root, conditions, instruments, stepped_clock)
            started = time.monotonic()
            exit_code, stdout, stderr = self._execute(space.root, guard, ours, bool(conditions.addresses), timeout)
            seconds = time.monotonic() - started
            outputs = {name: (space.root / name).read_bytes() for name in space.written() if self._wanted(name)}
            outputs |= {EXIT_STATUS: str(exit_code).encode()} | ({} if self.patterns else {STDOUT: stdout})
            seen, python = instrumentation.collect(place), instrumentation.started(place)
            return Attempt(outputs, exit_code, stderr.decode(errors="replace"), seconds, seen, python)
        finally:
            remove_tree(place)

    def _wanted(self, name: str) -> bool:
        path = PurePosixPath(name)
        if not self.patterns:
            return _BY_PRODUCTS.isdisjoint(path.parts)
        candidates = [path.name, name, *map(str, path.parents)]
        patterns = [os.path.normpath(pattern).replace(os.sep, "/").replace("**/", "*") for pattern in self.patterns]
        return any(fnmatchcase(candidate, pattern) for candidate in candidates for pattern in patterns)

    def _execute(
        self, root: Path, guard: Sequence[str], ours: dict[str, str], random_addresses: bool, timeout: float | None
    ) -> tuple[int | None, bytes, bytes]:
        env = os.environ | ours | {"PWD": str(root)}
        if theirs := os.environ.get("PYTHONPATH"):
            entries = _relocate(theirs.split(os.pathsep), self.folder, root)
            env["PYTHONPATH"] = os.pathsep.join([ours["PYTHONPATH"], *entries])
        env.setdefault("MPLBACKEND", "Agg")
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            try:
                process = subprocess.Popen(
                    [*guard, *_relocate(self.argv, self.folder, root)],
                    cwd=root,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                    preexec_fn=None if random_addresses else _address_fixer(),
                )
            except OSError as error:
                raise InputError(f"{quote(self.argv[0])} 명령을 시작하지 못했다: {quote(error.strerror)}") from error
            exit_code = _finish(process, timeout)
            stdout.seek(0)
            stderr.seek(0)
            return exit_code, stdout.read(), stderr.read()


def _address_fixer() -> Callable[[], None] | None:
    if sys.platform != "linux":
        return None
    from auditor.sandbox.kernel import fix_addresses

    return fix_addresses


def _finish(process: "subprocess.Popen[bytes]", timeout: float | None) -> int | None:
    """Wait, and then end whatever the command left running, which would write into the next run's folder."""
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _relocate(argv: Sequence[str], source: Path, target: Path) -> list[str]:
    """The command for the copy: absolute paths into the folder lead into it, and `../` still leads where it did."""

    def moved(word: str) -> str:
        flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        if value.startswith("../"):
            value = os.path.normpath(source / value)
        if Path(value).is_relative_to(source):
            value = str(target) + value.removeprefix(str(source))
        return flag + equals + value

    return [moved(word) for word in argv]
