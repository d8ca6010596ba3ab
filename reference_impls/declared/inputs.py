"""A case's files as the program should meet them, whichever editor saved them."""

import codecs
from contextlib import suppress

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from reference_impls.declared.comparison import STREAM

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def as_plain_text(name: str, data: bytes) -> bytes:
    """Return text as UTF-8 without a byte-order mark, and standard input with the line ends of a terminal.

    A file without a mark stays as it is, since the handout may state its encoding. So does all that is not text.
    """
    if data.startswith(_MARKS) or (name == STREAM and not (data.isascii() and b"\r" not in data)):
        with suppress(InputError):
            text = decode(data)
            if all(letter >= " " or letter in "\t\n\r" for letter in set(text)):
                return (text.replace("\r\n", "\n").replace("\r", "\n") if name == STREAM else text).encode()
    return data
