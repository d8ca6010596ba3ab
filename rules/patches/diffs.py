"""Patches that `git apply` takes. They are text in the record, whatever the encoding of the files that they change."""

import base64
import hashlib
import io
import json
import zlib
from collections.abc import Iterator
from difflib import SequenceMatcher, diff_bytes, unified_diff
from string import ascii_lowercase, ascii_uppercase

from reference_impls.common.task import Files
from reference_impls.common.text import decode, printable

_LENGTHS = ascii_uppercase + ascii_lowercase  # a line of a binary patch opens with its byte count, 1 to 52


def git_diff(before: Files, after: Files) -> str:
    """The changes that lay `after` over `before`. Saved as UTF-8 with its line ends untouched, it applies."""
    return "".join(_file_diff(path, before[path], new) for path, new in sorted(after.items()) if before[path] != new)


def changed_lines(before: Files, after: Files) -> int:
    """Count the lines that a patch replaces, adds or removes. A block that only changes its depth adds nothing."""
    count = 0
    for path, new in after.items():
        old_lines, new_lines = ([line.strip() for line in data.splitlines()] for data in (before[path], new))
        changes = SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes()
        count += max(sum(max(b - a, d - c) for tag, a, b, c, d in changes if tag != "equal"), 1)
    return count


def _file_diff(path: str, old: bytes, new: bytes) -> str:
    source, target = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    header = f"diff --git {source} {target}\n"
    if hunks := _text_hunks(old, new):
        end = "\t" if " " in path else ""
        return f"{header}--- {source}{end}\n+++ {target}{end}\n{hunks}"
    index = f"index {_blob_id(old)}..{_blob_id(new)}\n"
    return f"{_preview(old, new)}{header}{index}GIT binary patch\nliteral {len(new)}\n{''.join(_base85(new))}\n"


def _text_hunks(old: bytes, new: bytes) -> str | None:
    """None unless the lines involved are UTF-8. Less context often leaves out a comment in another encoding."""
    if b"\0" in old:
        return None
    for context in (3, 2, 1):
        lines = list(diff_bytes(unified_diff, io.BytesIO(old).readlines(), io.BytesIO(new).readlines(), n=context))
        ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines[2:])
        try:
            return b"".join(ended).decode()
        except UnicodeDecodeError:
            continue
    return None


def _preview(old: bytes, new: bytes) -> str:
    """What a binary patch does, for its reader. git passes over these lines."""
    lines = list(unified_diff(decode(old).splitlines(), decode(new).splitlines(), n=2, lineterm=""))
    return "".join(f"# {printable(line)}\n" for line in lines[2:])


def _base85(data: bytes) -> Iterator[str]:
    packed = zlib.compress(data)
    for start in range(0, len(packed), len(_LENGTHS)):
        chunk = packed[start : start + len(_LENGTHS)]
        yield f"{_LENGTHS[len(chunk) - 1]}{base64.b85encode(chunk, pad=True).decode()}\n"


def _blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def _quoted(path: str) -> str:
    spelt = json.dumps(path, ensure_ascii=False)
    return path if spelt[1:-1] == path else spelt
