"""From what a crashed program printed to the kind of error and the lines of the submission that led to it."""

import os
import posixpath
import re
from pathlib import Path

from reference_impls.common.task import Files
from rules.finding import Place
from rules.lab import Failure

_MOST_FRAMES = 30
_MESSAGE_LENGTH = 500
_PYTHON_FRAME = re.compile(r'^  File "(.+)", line (\d{1,9})(?:, in (.+))?$', re.MULTILINE)
_PYTHON_ERROR = re.compile(r"^(?:[\w<>]+\.)*([A-Za-z_]\w*)(?:: ?(.*))?$", re.MULTILINE)
_JAVA_ERROR = re.compile(
    r'^(?:Exception in thread ".*?" |Caused by: )?(?:[\w$]+\.)*([\w$]*(?:Exception|Error))(?:: (.*))?$', re.MULTILINE
)
_JAVA_FRAME = re.compile(r"^\tat (?:\S+/)?([\w$.<>]+)\(([^:()]+):(\d{1,9})\)$", re.MULTILINE)
_THROWN = re.compile(r"terminate called after throwing an instance of '(.+)'(?:\n\s*what\(\):\s*(.*))?")
_ASSERTION = re.compile(r"^[^:\n]*: ([^:\n]+):(\d{1,9}): .*Assertion (.*) failed", re.MULTILINE)


def locate(name: str, files: Files) -> str | None:
    """The one file of the submission that a relative path, or the end of one, means."""
    if name in files:
        return name
    matches = [path for path in files if path.endswith(f"/{name}")]
    return matches[0] if len(matches) == 1 else None


def python_failure(stderr: str, root: Path, files: Files) -> Failure | None:
    """The last traceback. A syntax error in the entry has a frame but no heading."""
    last = (
        stderr.replace("\r\n", "\n")
        .replace(f"{root}{os.sep}", "")
        .rpartition("Traceback (most recent call last):\n")[2]
    )
    frames = list(_PYTHON_FRAME.finditer(last))
    error = _PYTHON_ERROR.search(last, frames[-1].end()) if frames else None
    if error is None:
        return None
    places = [
        Place(path, int(frame[2]), frame[3] or "")
        for frame in frames
        if (path := _own(posixpath.normpath(frame[1].replace(os.sep, "/")), files))
    ]
    return Failure(error[1], (error[2] or "")[:_MESSAGE_LENGTH], tuple(places[-_MOST_FRAMES:]))


def _own(name: str, files: Files) -> str | None:
    """Compiled modules name their source relative to where they were built."""
    return locate(name, files) if name.endswith(".pyx") or name in files else None


def java_failure(stderr: str, files: Files) -> Failure | None:
    """The last exception, which is the first cause."""
    errors = list(_JAVA_ERROR.finditer(stderr))
    if not errors:
        return None
    frames = [
        Place(path, int(line), method.rpartition(".")[2])
        for method, name, line in _JAVA_FRAME.findall(stderr, errors[-1].end())
        if not method.startswith(("java.", "jdk.", "sun.")) and (path := locate(name, files))
    ]
    return Failure(errors[-1][1], (errors[-1][2] or "")[:_MESSAGE_LENGTH], tuple(frames[:_MOST_FRAMES][::-1]))


def native_failure(stderr: str, files: Files) -> Failure | None:
    if thrown := _THROWN.search(stderr):
        return Failure(thrown[1][:_MESSAGE_LENGTH], (thrown[2] or "")[:_MESSAGE_LENGTH])
    if assertion := _ASSERTION.search(stderr):
        path = locate(posixpath.normpath(assertion[1]), files)
        return Failure("assert", assertion[3][:_MESSAGE_LENGTH], (Place(path, int(assertion[2])),) if path else ())
    return None
