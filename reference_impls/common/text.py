"""Users' text on its way in (bytes to text) and on its way into our sentences."""

import re
from collections.abc import Mapping

from reference_impls.common.errors import InputError

Files = Mapping[str, bytes]  # contents by path
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def decode(data: bytes, name: str = "파일", western: str = "cp1252") -> str:
    """Return the text of a UTF-8, UTF-16, CP949 or Western file, without its byte-order mark. Line ends stay.

    What is not text is refused. With Latin-1 or CP437 as `western` nothing is, and any encoding keeps its ASCII.
    """
    from charset_normalizer import from_bytes

    # Accented Latin letters in UTF-8 are valid CP949 too, so the order decides and not the library's guess.
    encodings = ["utf_8", "utf_16", "cp949", western]
    matches = from_bytes(data, cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: encodings.index(match.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and b"\0" in data):
        raise InputError(f"{name}: UTF-8, UTF-16, CP949, CP1252 텍스트가 아니다. UTF-8로 다시 저장해야 한다.")
    return str(match)


def printable(text: str) -> str:
    """Text with terminal escapes and direction overrides made visible. Tabs and newlines stay."""
    if text.replace("\n", "").replace("\t", "").isprintable():  # compiling the pattern would slow the hook
        return text
    return re.sub(_CONTROL, lambda match: match[0].encode("unicode_escape").decode(), text)


def quote(value: object, limit: int = 160) -> str:
    """A one-line code span. Backticks are the only markup in our prose, so users' text goes through here."""
    text = printable(re.sub(r"[\r\n]+", " ", str(value))).replace("`", "ˋ").replace("\t", "⇥")
    return f"`{text[: limit - 1] + '…' if len(text) > limit else text or ' '}`"


def titled(name: str, title: str) -> str:
    """Return an assignment's id with its title, unless that only repeats it."""
    return name if title == name else f"{name} {title}"
