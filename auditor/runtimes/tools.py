"""The machine's own tools, run outside the sandbox. They never see a submission's files."""

import os
import platform
import re
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from auditor.cache.memo import Memo
from auditor.cache.storage import digest
from auditor.sandbox.disk import disk_errors_named
from auditor.sandbox.workspace import scratch_folder
from reference_impls.common.text import quote
from reports.record.model import Environment

_PATIENCE = 3600


class ToolFailed(Exception):
    """Holds what the tool said, without any password in a URL."""

    def __init__(self, log: str) -> None:
        self.log = re.sub(r"://[^/\s]*@", "://", log)
        super().__init__(self.log)

    @property
    def summary(self) -> str:
        return quote(" ".join(self.log.split())[-240:], 300)


def run_tool(
    argv: Sequence[str | Path], variables: Mapping[str, str] | None = None, files: Mapping[str, str] | None = None
) -> str:
    """Run in a folder that holds only `files`: the current one may be a submission, with settings for uv in it."""
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    for name, separator in (("PIP_FIND_LINKS", " "), ("UV_FIND_LINKS", ",")):
        if name in environment:
            environment[name] = separator.join(map(anchored, filter(None, environment[name].split(separator))))
    with disk_errors_named(), scratch_folder() as folder:
        for name, text in (files or {}).items():
            (folder / name).write_text(text, encoding="utf-8")
        try:
            done = subprocess.run(
                list(map(str, argv)),
                cwd=folder,
                env=environment | dict(variables or {}),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_PATIENCE,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ToolFailed(str(error)) from error
    if done.returncode:
        raise ToolFailed(done.stderr or done.stdout)
    return done.stdout


def anchored(location: str) -> str:
    """Return a URL as it is and a path as absolute, because tools run in another folder."""
    return location if re.match(r"\w+:", location) else os.path.abspath(os.path.expanduser(location))


def ask(program: Path, *arguments: str) -> str:
    """What a program says of itself, remembered until the program changes."""
    status, memo = program.stat(), Memo("tools", lasting=True)
    key = f"{program} {status.st_size} {status.st_mtime_ns} {arguments}"
    if (answer := memo.get(key)) is None:
        answer = memo[key] = run_tool([program, *arguments]).strip()
    return answer


def describe(
    language: str, version: str, packages: Mapping[str, str], cutoff: str | None = None, notes: Sequence[str] = ()
) -> Environment:
    """The record of an environment on this machine."""
    return Environment(
        fingerprint=digest([language, version, dict(packages), _platform()])[:16],
        language=language,
        version=version,
        packages=dict(sorted(packages.items())),
        platform=_platform(),
        cutoff=cutoff,
        notes=list(notes),
    )


@cache
def _platform() -> str:
    return " ".join(filter(None, (platform.system(), platform.machine(), *platform.libc_ver())))
