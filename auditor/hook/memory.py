"""What earlier runs of the hook found in a project, kept in one file of the user's cache.

An answer is given back only if the auditor, the list of the project's files, the question, and every byte that was
read to work it out are what they were. Settings and `ignore` comments are applied afterwards.
"""

import marshal
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import source_hash
from typing import Any

from auditor.hook.worktree import Files

# The digest of what was read, by path and number of bytes; -1 stands for the whole file.
Reads = dict[tuple[str, int], bytes]
_HOME = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_CODE = ("rules", "auditor/hook", "reports/hook", "reference_impls/common")
_SUM = 8  # the bytes of a digest


def digest(size: int, data: bytes) -> bytes:
    """Python's own hash for cached bytecode. Importing hashlib would add a twentieth to the hook's run."""
    return source_hash(b"%d " % size + source_hash(data))


class Memory:
    """Answers are plain values that `marshal` can write. Each has a `slot`, in which a newer answer replaces it."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._path = os.path.join(cache_folder(), "memos", "hook", _digest_of(files.root).hex())
        self._stamp = _digest_of([sys.version, *_installation(), files.root, *files])
        self._answers: dict[object, tuple[object, Reads, Any]] = {}
        self._has_changed = False
        with suppress(OSError), open(self._path, "rb") as file:
            checksum, content = file.read(_SUM), file.read()
            if checksum == source_hash(self._stamp + content):
                self._answers = marshal.loads(content)

    def recall(self, slot: object, question: object = None) -> Any:
        """The answer in a slot, or None if there is none that still holds."""
        asked, reads, answer = self._answers.get(slot, (None, {}, None))
        holds = asked == question and all(digest(*self._files.peek(*read)) == seen for read, seen in reads.items())
        return answer if holds else None

    def keep(self, slot: object, question: object, reads: Reads, answer: object) -> None:
        self._answers[slot] = question, reads, answer
        self._has_changed = True

    def save(self) -> None:
        """A file that two runs wrote at once, or that a kill cut short, fails its checksum and only costs time."""
        if self._has_changed:
            content = marshal.dumps(self._answers)
            with suppress(OSError):
                os.makedirs(os.path.dirname(self._path), mode=0o700, exist_ok=True)
                with open(self._path, "wb") as file:
                    file.write(source_hash(self._stamp + content) + content)


def cache_folder() -> str:
    """The folder of `auditor.cache.storage.cache_root`, whose imports would add a quarter to the hook's run."""
    if chosen := os.environ.get("AUDITOR_CACHE"):
        return chosen
    if sys.platform in ("linux", "darwin"):
        usual = "~/.cache" if sys.platform == "linux" else "~/Library/Caches"
        home = os.environ.get("XDG_CACHE_HOME", "")
        return os.path.join(home if os.path.isabs(home) else os.path.expanduser(usual), "auditor")
    from platformdirs import user_cache_dir

    return user_cache_dir("auditor")


def _digest_of(value: object) -> bytes:
    return source_hash(ascii(value).encode())


def _installation() -> Iterator[object]:
    """The state of every file of the rules. The folder of installed packages changes when one of them does."""
    yield from (os.stat(path).st_mtime_ns for path in sys.path if path.endswith("-packages") and os.path.isdir(path))
    folders = [os.path.join(_HOME, name) for name in _CODE]
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith(".py"):
                status = entry.stat()
                yield entry.name, status.st_size, status.st_mtime_ns
            elif entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
