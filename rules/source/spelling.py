"""Tells a slip of the finger from two names that were meant to differ."""

from rules.source.syntax import words

_SHORTEST_WORD = 4
_LONG_WORD = 6


def is_slip(written: str, meant: str) -> bool:
    """Whether two names differ by one letter, or a swap of two, inside a word. `x_train` and `y_train` do not."""
    if written == meant or abs(len(written) - len(meant)) > 1 or _digits(written) != _digits(meant):
        return False
    if len(words(written)) != len(words(meant)):
        return False
    pairs = [pair for pair in zip(words(written), words(meant), strict=True) if pair[0] != pair[1]]
    return len(pairs) == 1 and max(map(len, pairs[0])) >= _SHORTEST_WORD and _edit(written, meant) is not None


def is_plain_slip(written: str, meant: str) -> bool:
    """Whether the slip leaves no other reading, as a plural, a suffix or another short word would."""
    if not is_slip(written, meant):
        return False
    first, second = next(pair for pair in zip(words(written), words(meant), strict=True) if pair[0] != pair[1])
    if _edit(first, second) == "swap":
        return True
    shorter, longer = sorted((first, second), key=len)
    at_an_end = shorter in (longer[1:], longer[:-1]) or first[1:] == second[1:] or first[:-1] == second[:-1]
    return len(longer) >= _LONG_WORD and not at_an_end


def is_restyled(written: str, meant: str) -> bool:
    """`minSup` for `min_sup`."""
    return written != meant and written.replace("_", "").lower() == meant.replace("_", "").lower()


def _digits(name: str) -> str:
    return "".join(filter(str.isdigit, name))


def _edit(first: str, second: str) -> str | None:
    start = next((at for at, (a, b) in enumerate(zip(first + " ", second + ".", strict=False)) if a != b), 0)
    first, second = first[start:], second[start:]
    if first[:2] == second[1::-1] and first[2:] == second[2:]:
        return "swap"
    return "letter" if first[1:] in (second, second[1:]) or first == second[1:] else None
