"""Writes, reads and applies the diffs that `git apply` takes. They are text, whatever the encoding of the files."""

import base64
import codecs
import hashlib
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher, diff_bytes, unified_diff
from itertools import groupby
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from reference_impls.common.text import decode, printable, quote

MOST_LINES = 6  # that a TA's patch may change. Students read it, so it must be a mend and never a solution.
WITHHELD = "sha256:"  # opens the digest that stands in for the text of a patch
_LENGTHS = ascii_uppercase + ascii_lowercase  # a line of a binary patch opens with its byte count, 1 to 52
_FILE_HEADER = re.compile(r"^--- .*\n\+\+\+ (.*)\n", re.MULTILINE)
# An editor may have stripped the space from an empty line of context. "\ No newline" belongs to the line before it.
_LINE = r"(?:[ +-].*)?\n(?:\\.*\n)?"
_HUNK = re.compile(rf"(?m)^@@ -(?P<old>\d+)(?:,(?P<length>\d+))? \+(?P<new>\d+)\S* @@.*\n(?P<lines>(?:{_LINE})*)")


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


class Hunk(NamedTuple):
    """Each of `lines` has its mark and its line end. `text` is the hunk as it stands in the diff."""

    target: str  # the `+++` line of its file
    old_start: int  # the number of its first line before the change; for a mere insertion, of the line that follows
    new_start: int
    lines: list[str]
    text: str


def hunks(diff: str) -> Iterator[Hunk]:
    """Read a unified diff. The counts in its headers are not trusted, since people edit diffs by hand."""
    parts = _FILE_HEADER.split(diff)
    for target, body in zip(parts[1::2], parts[2::2], strict=True):
        for found in _HUNK.finditer(body):
            start = int(found["old"]) + (found["length"] == "0")
            yield Hunk(target, start, int(found["new"]), re.findall(_LINE, found["lines"]), found[0])


def written_lines(diff: str) -> int:
    """Count the lines that a diff writes anew. Blank ones, and those that it only moves or indents, are not counted."""
    lines = [line for hunk in hunks(diff.replace("\r\n", "\n") + "\n") for line in hunk.lines if line[1:].strip()]
    added, removed = (Counter(line[1:].strip() for line in lines if line[0] == mark) for mark in "+-")
    return (added - removed).total()


def apply_diff(files: Files, diff: str) -> tuple[dict[str, bytes], dict[str, tuple[int, ...]]]:
    """Return the changed files, and for each the first original line of every change.

    Line ends need not match, and unchanged lines keep their bytes. Raises `InputError` if the diff does not fit.
    """
    changed: dict[str, bytes] = {}
    lines: dict[str, tuple[int, ...]] = {}
    for target, group in groupby(hunks(diff.replace("\r\n", "\n") + "\n"), key=lambda hunk: hunk.target):
        path = _path(target, files)
        content, places = _patched(path, changed.get(path, files[path]), group)
        if places:
            changed[path], lines[path] = content, places
    if not changed:
        raise InputError("패치에서 바꿀 내용을 찾지 못했다.")
    return changed, lines


def _path(target: str, files: Files) -> str:
    name = target.partition("\t")[0].strip()
    if name.startswith('"'):  # git writes other letters than ASCII as octal escapes
        name = codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
    for candidate in (name, name.removeprefix("b/")):
        if candidate in files:
            return candidate
    raise InputError(f"패치가 고치는 파일이 이 과제 프로그램의 소스가 아니다: {quote(name.removeprefix('b/'))}")


def _patched(path: str, data: bytes, changes: Iterable[Hunk]) -> tuple[bytes, tuple[int, ...]]:
    raw = data.splitlines(keepends=True)
    texts = [line.rstrip() for line in re.split(r"\r\n|\r|\n", decode(data, path))][: len(raw)]
    ending = b"\r\n" if b"\r\n" in data else b"\n"
    result: list[bytes] = []
    changed: list[int] = []
    done = 0
    for hunk in changes:
        lines = "\n".join(line.partition("\n")[0] for line in hunk.lines).rstrip("\n").split("\n")
        old = [line[1:].rstrip().removeprefix("\ufeff") for line in lines if not line.startswith("+")]
        fits = [at for at in range(done, len(texts) + 1) if texts[at : at + len(old)] == old]
        if not fits:
            raise InputError(f"패치가 {quote(path)} 파일 {hunk.old_start}번째 줄 부근의 내용과 맞지 않는다.")
        start = min(fits, key=lambda at: abs(at + 1 - hunk.old_start))
        result += raw[done:start]
        done, previous = start, " "
        for line in lines:
            mark = line[:1] or " "
            if mark != " " and previous == " ":
                changed.append(min(done + 1, len(raw)))
            if mark == "+":
                result.append(line[1:].encode() + ending)
            elif mark == " ":
                result.append(raw[done])
            done, previous = done + (mark != "+"), mark
    result += raw[done:]
    ended = [line if line.endswith((b"\n", b"\r")) else line + ending for line in result[:-1]]
    return b"".join([*ended, *result[-1:]]), tuple(changed)
