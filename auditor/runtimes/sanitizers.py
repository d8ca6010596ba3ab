"""What AddressSanitizer, UndefinedBehaviorSanitizer and the compiler's warnings say, and how to ask for it."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection

from rules.finding import Place
from rules.lab import Failure

FLAGS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_SANITIZE_VECTOR")
WARNINGS = ("-Wall", "-Wimplicit-fallthrough", "-Wempty-body")
# A leak harms no result. Finding the names of a stack's functions takes longer than a small run.
_OPTIONS = "detect_leaks=0:handle_abort=1:max_allocation_size_mb=1024:quarantine_size_mb=16:symbolize={}"
_UNDEFINED = re.compile(r"^\S.*?:\d+:\d+: runtime error: (.*)", re.MULTILINE)
_ADDRESS = re.compile(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]+).*\n(?:(READ|WRITE) of size)?")
_FRAME = re.compile(r"^ +#\d+ 0x\w+ in .* (\S+?):(\d{1,9})(?::\d+)?$", re.MULTILINE)
_WARNING = re.compile(r"^(.+?):(\d{1,9}):\d+: warning: (.*) \[-W([\w-]+)=?\d*\]$", re.MULTILINE)
# The kind of each message of UndefinedBehaviorSanitizer that is understood. The others seldom change a result.
_UNDEFINED_KINDS = {
    "out of bounds": "index-out-of-bounds",
    "signed integer overflow": "integer-overflow",
    "division by zero": "division-by-zero",
    "null pointer": "null-pointer",
    "shift exponent": "shift-too-far",
    "without returning a value": "missing-return",
    "variable length array bound": "array-size",
    "insufficient space": "index-out-of-bounds",
}


def variables(with_lines: bool) -> dict[str, str]:
    return {"ASAN_OPTIONS": _OPTIONS.format(int(with_lines)), "UBSAN_OPTIONS": f"print_stacktrace={int(with_lines)}"}


def sanitizer_error(stderr: str, own: Collection[str]) -> Failure | None:
    """Return the error that ended a run, if its stack passes through the files `own`. Their paths must be relative."""
    if found := _UNDEFINED.search(stderr):
        kind = next((kind for words, kind in _UNDEFINED_KINDS.items() if words in found[1]), "")
        message = re.sub(r"0x[0-9a-f]+", "0x…", found[1])
    elif found := _ADDRESS.search(stderr):
        kind, message = found[1], " ".join(filter(None, found.groups()))
    else:
        return None
    stack = stderr[found.end() :].lstrip("\n").partition("\n\n")[0]  # later ones tell where the memory came from
    frames = [Place(posixpath.normpath(path), int(line)) for path, line in _FRAME.findall(stack)]
    frames = [frame for frame in frames if frame.path in own]
    if kind == "stack-overflow":  # the line at which the stack ran out is chance, and the call that repeats is not
        frames = [frame for frame, _ in Counter(frames).most_common(1)]
    return Failure(kind, message, tuple(reversed(frames[:8]))) if kind and frames else None


def warnings_in(log: str, own: Collection[str]) -> tuple[Failure, ...]:
    found = ((posixpath.normpath(path), int(line), text, name) for path, line, text, name in _WARNING.findall(log))
    return tuple(Failure(name, text, (Place(path, line),)) for path, line, text, name in found if path in own)
