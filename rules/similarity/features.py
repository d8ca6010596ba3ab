"""What a file is compared by: hashes of small pieces of code, none of which depends on the order of statements."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from rules.similarity.sources import SourceFile
from rules.similarity.statements import Statement, parse

Hashes = NDArray[np.uint64]
Numbers = NDArray[np.int64]
_ODD, _OTHER_ODD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9), np.uint64(32)


@dataclass(frozen=True, eq=False)
class Profile:
    """One file, ready to compare. `features` is sorted and has no repeats."""

    source: SourceFile
    features: Hashes
    strings: frozenset[bytes]
    numbers: frozenset[bytes]
    comments: bytes

    def comment_lines(self) -> list[str]:
        """Return the lines of its comments, without their markers and decoration."""
        return [" ".join(line.split()).strip(" /*#=-_~\"'") for line in self.comments.decode().split("\n")]

    def constants(self) -> list[str]:
        """Return its numbers and strings as they are written."""
        return [text.decode() for text in self.numbers | self.strings]


def profile_of(source: SourceFile) -> Profile:
    """Parse a file and keep only what the comparison needs."""
    parsed = parse(source)
    ordered = np.sort(features_of(parsed.statements)[0])
    features = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])  # much faster than np.unique
    strings = frozenset(chain.from_iterable(statement.strings for statement in parsed.statements))
    return Profile(source, features, strings, frozenset(parsed.numbers), b"\n".join(parsed.comments))


def features_of(statements: Sequence[Statement]) -> tuple[Hashes, Numbers]:
    """Return the features, and for each the number of its statement.

    They are a statement's shape, its runs of four words, its strings, its shape under its parent's, and for each
    variable its shape after that of the last statement to mention it. A moved or inserted line changes few of them.
    """
    numbers = np.arange(len(statements))
    words, word_of = _hashed([statement.words for statement in statements])
    starts = np.searchsorted(word_of, numbers)
    positions = (np.arange(len(words)) - starts[word_of]).astype(np.uint64)
    shapes = np.add.reduceat(_joined(words, positions), starts)

    twos = _joined(words[:-1], words[1:])
    within = word_of[:-3] == word_of[3:]
    runs = _joined(twos[:-2], twos[2:])[within]

    number_of = {id(statement): number for number, statement in enumerate(statements)}
    parents = [number_of.get(id(statement.parent), -1) for statement in statements]
    nestings = _joined(np.append(shapes, np.uint64(0))[parents], shapes)

    strings, string_of = _hashed([statement.strings for statement in statements])
    links, link_of = _links(statements, shapes)
    return (
        np.concatenate([shapes, runs, nestings, strings, links]),
        np.concatenate([numbers, word_of[:-3][within], numbers, string_of, link_of]),
    )


def _links(statements: Sequence[Statement], shapes: Hashes) -> tuple[Hashes, Numbers]:
    """Hash each mention of a name with the mention before it. A mention is a position in a statement's shape."""
    names, name_of = _hashed([statement.names.values() for statement in statements])
    positions = np.fromiter(chain.from_iterable(statement.names for statement in statements), np.uint64)
    order = np.argsort(names, kind="stable")
    mentions = _joined(shapes[name_of], positions)[order]
    same = names[order[:-1]] == names[order[1:]]
    return _joined(mentions[:-1], mentions[1:])[same], name_of[order[1:]][same]


def _hashed(groups: Sequence[Collection[bytes]]) -> tuple[Hashes, Numbers]:
    """Return the hash of every text in every group, and the number of the group that it is in."""
    hashes = np.fromiter(map(crc32, chain.from_iterable(groups)), np.uint64)
    return hashes, np.repeat(np.arange(len(groups)), np.fromiter(map(len, groups), np.int64))


def _joined(first: Hashes, second: Hashes) -> Hashes:
    """Hash ordered pairs, by multiplying with large odd numbers and folding the high bits down."""
    mixed = (first * _ODD + second) * _OTHER_ODD
    return mixed ^ (mixed >> _HALF)
