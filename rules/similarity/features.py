"""What a file is compared by: hashes of small pieces of code, none of which depends on the order of statements."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from rules.similarity.sources import SourceFile
from rules.similarity.statements import Parsed, parse

_RUN = 4  # words in a piece of a statement
_COMMENT_EDGES = " \t/*#=-_~\"'"


@dataclass(frozen=True, eq=False)
class Profile:
    """One file, ready to compare. `features` is sorted and has no repeats."""

    source: SourceFile
    features: NDArray[np.int64]
    comments: frozenset[str]
    constants: frozenset[str]
    strings: frozenset[bytes]


def profile_of(source: SourceFile) -> Profile:
    """Parse a file and keep only what the comparison needs."""
    parsed = parse(source)
    features = np.unique(np.fromiter(chain.from_iterable(features_by_statement(parsed)), np.int64))
    lines = b"\n".join(parsed.comments).decode(errors="replace").split("\n")
    comments = frozenset(re.sub(r"\s+", " ", line).strip(_COMMENT_EDGES) for line in lines)
    strings = frozenset(text for statement in parsed.statements for text in statement.strings)
    constants = frozenset(text.decode(errors="replace") for text in (*parsed.numbers, *strings))
    return Profile(source, features, comments, constants, strings)


def features_by_statement(parsed: Parsed) -> list[list[int]]:
    """Return each statement's features.

    They are its shape, runs of its words, its strings, its shape under its parent's, and for each variable its shape
    after that of the last statement to mention the variable. So a line that is moved or inserted changes few of them.
    """
    shapes: dict[int, int] = {}
    last_mention: dict[bytes, tuple[int, int]] = {}
    result = []
    for statement in parsed.statements:
        shape, runs = _shape(tuple(statement.words))
        shapes[id(statement)] = shape
        features = [shape, hash((shape, shapes.get(id(statement.parent), 0))), *runs, *map(crc32, statement.strings)]
        for position, name in statement.names:
            here = (shape, position)
            if name in last_mention:
                features.append(hash((last_mention[name], here)))
            last_mention[name] = here
        result.append(features)
    return result


@lru_cache(maxsize=50_000)
def _shape(words: tuple[bytes, ...]) -> tuple[int, tuple[int, ...]]:
    """Hash a statement and its runs of words. Unlike those of bytes, hashes of numbers are the same in every run."""
    numbers = tuple(map(crc32, words))
    return hash(numbers), tuple(hash(numbers[at : at + _RUN]) for at in range(len(numbers) - _RUN + 1))
