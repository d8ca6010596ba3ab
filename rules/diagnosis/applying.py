"""Applies a unified diff to files in memory. Line ends need not match, and unchanged lines keep their bytes."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from reference_impls.common.text import decode, quote

_FILE_HEADER = re.compile(r"^--- .*\n\+\+\+ (.*)\n", re.MULTILINE)
_HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,\d+)? @@.*\n", re.MULTILINE)


@dataclass
class Applied:
    """The new content of the changed files, and for each the first original line of every change."""

    files: dict[str, bytes] = field(default_factory=dict)
    lines: dict[str, tuple[int, ...]] = field(default_factory=dict)


def apply_diff(files: Files, diff: str) -> Applied:
    """Raises `InputError`, in Korean, if the diff names another file or does not fit."""
    applied = Applied()
    parts = _FILE_HEADER.split(diff.replace("\r\n", "\n") + "\n")
    for header, body in zip(parts[1::2], parts[2::2], strict=True):
        path = _path(header, files)
        content, lines = _patched(path, applied.files.get(path, files[path]), body)
        if lines:
            applied.files[path], applied.lines[path] = content, lines
    if not applied.files:
        raise InputError("패치에서 바꿀 내용을 찾지 못했다.")
    return applied


def _path(header: str, files: Files) -> str:
    name = header.partition("\t")[0].strip()
    if name.startswith('"'):  # git writes other letters than ASCII as octal escapes
        name = codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
    for candidate in (name, name.removeprefix("b/")):
        if candidate in files:
            return candidate
    raise InputError(f"패치가 고치는 파일이 이 과제 프로그램의 소스가 아니다: {quote(name.removeprefix('b/'))}")


def _patched(path: str, data: bytes, body: str) -> tuple[bytes, tuple[int, ...]]:
    raw = data.splitlines(keepends=True)
    texts = [line.rstrip() for line in re.split(r"\r\n|\r|\n", decode(data, path))][: len(raw)]
    ending = b"\r\n" if b"\r\n" in data else b"\n"
    result: list[bytes] = []
    changed: list[int] = []
    done = 0
    for expected_at, hunk in _hunks(body):
        old = [line[1:].rstrip().removeprefix("\ufeff") for line in hunk if not line.startswith("+")]
        fits = [at for at in range(done, len(texts) + 1) if texts[at : at + len(old)] == old]
        if not fits:
            raise InputError(f"패치가 {quote(path)} 파일 {expected_at + 1}번째 줄 부근의 내용과 맞지 않는다.")
        start = min(fits, key=lambda at: abs(at - expected_at))
        result += raw[done:start]
        done, previous = start, " "
        for line in hunk:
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


def _hunks(body: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each hunk's lines, with the index of the line at which it says that it starts."""
    parts = _HUNK_HEADER.split(body)
    for start, length, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        # An editor may have stripped the space from an empty line of context.
        lines = [line for line in text.rstrip("\n").split("\n") if line[:1] in ("", " ", "+", "-")]
        yield int(start) if length == "0" else int(start) - 1, lines
