"""The manual's worked example, a course that is quick to audit, and submissions to it."""

from pathlib import Path

from tests.support.programs import planted

COURSE = Path(__file__).parents[2] / "docs/examples/word-count/course.toml"
RIGHT = """\
import sys

with open(sys.argv[1]) as source:
    words = source.read().lower().split()
with open(sys.argv[2], "w") as out:
    for word in sorted(set(words)):
        print(word, words.count(word), file=out)
"""
WRONG = planted(RIGHT, ".lower()", "")
UNORDERED = planted(RIGHT, "sorted(set(words))", "set(words)")
