"""A program may write anything, and a report may hold anything. No reader raises on it."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reference_impls.registry import load_task
from tests.rules.documents.claims.test_reading import claims

quick = settings(max_examples=20, derandomize=True, database=None, deadline=None)
NAMES = ("apriori", "decision_tree", "dbscan", "recommender")
PIECES = [
    *(piece.encode() for piece in "\t\n\r ,.-%{}[]()²٣\0\ufeff"),
    *(
        b"nan",
        b"inf",
        b"1e999",
        b"1e300",
        b"-0",
        b"0",
        b"1",
        b"9" * 30,
        b"9" * 5000,
        b"\xff\xfe",
        b"\xb0\xa1",
        b"unacc",
    ),
]
WORDS = [
    "accuracy",
    "정확도",
    "RMSE",
    "Jaccard",
    "rules",
    "input1.txt",
    "u1.base",
    "--max-depth",
    "=",
    "/",
    "|",
    "|---|",
    "```",
]


@cache
def solved(name):
    task = load_task(name)
    case = task.small_case(0)
    return task, case, task.solve(case)


def read_every_way(name, data):
    """Put the bytes in the place of the first output file, and hand them to everything that reads an output."""
    task, case, right = solved(name)
    outputs = {**right, next(iter(right)): data}
    verdict = task.judge(case, outputs)
    assert verdict.quality == "missing" or 0 <= task.share(case, outputs, verdict) <= 1
    assert 0 <= task.distance(case, right, outputs) <= 1
    assert set(task.collect(case, {"other.txt": data, "7.txt": data}).values()) <= {"other.txt", "7.txt"}
    assert all(task.describe(case, outputs))
    task.damage(case, outputs)
    task.implied_arguments(case, outputs)
    for reader in ("plot", "excess"):
        if hasattr(task, reader):
            getattr(task, reader)(case, outputs)


@pytest.mark.parametrize("name", NAMES)
@quick
@given(data=st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=12).map(b"".join))
def test_any_bytes_are_an_output(name, data):
    read_every_way(name, data)


@pytest.mark.parametrize("name", NAMES)
@quick
@given(edits=st.lists(st.tuples(st.integers(0, 120), st.integers(0, 6), st.sampled_from(PIECES)), max_size=4))
def test_a_damaged_output_is_still_read(name, edits):
    data = next(iter(solved(name)[2].values()))
    for start, length, piece in edits:
        data = data[:start] + piece + data[start + length :]
    read_every_way(name, data)


@pytest.mark.parametrize("name", NAMES)
@quick
@given(
    data=st.binary(max_size=60)
    | st.lists(st.sampled_from([*PIECES, *(f" {word} ".encode() for word in WORDS)]), max_size=16).map(b"".join)
)
def test_any_bytes_are_a_report(name, data):
    assert isinstance(claims(name, data), list)
