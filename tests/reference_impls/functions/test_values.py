"""Values travel as plain data, and are compared as their libraries mean them."""

import collections
import datetime
import decimal
import fractions
import json
import random

import numpy as np
import pandas as pd
import pytest

from reference_impls.functions.answers import answers_in, mismatch
from reference_impls.functions.comparison import Tolerance, first_difference, inert
from reference_impls.functions.sampling import distribution_difference
from reference_impls.functions.showing import show
from reference_impls.functions.task import _requests
from reference_impls.functions.values import encode

FRAME = pd.DataFrame({"a": [1.0, None], "b": ["x", "y"]}, index=[5, 3])
VALUES = [
    [1, (2.5, None), {"a": {1, 2}}, b"\0", 2j, 10**5000 % 7, range(3), float("inf")],
    collections.Counter("aab"),
    [fractions.Fraction(1, 3), decimal.Decimal("1.10"), datetime.date(2020, 1, 2)],
    np.arange(6, dtype="int32").reshape(2, 3),
    np.zeros((0, 2)),
    np.array(["a", "bc"]),
    FRAME,
    FRAME.astype({"b": "category"}).set_index("b", append=True),
    pd.Series([1, None], dtype="Int64", name="n"),
    pd.Series([1.5], index=pd.to_datetime(["2020-01-02"])),
]
NAMES = {module.__name__: module for module in (collections, datetime, decimal, fractions)} | {"np": np, "pd": pd}


def differs(expected, actual):
    return first_difference(*json.loads(json.dumps([encode(expected), encode(actual)])), Tolerance())


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_value_survives_json_and_its_own_expression(value):
    data = json.loads(json.dumps(encode(value)))
    assert type(inert(data)) is type(value)
    assert json.dumps(encode(inert(data))) == json.dumps(data)
    assert not differs(value, eval(show(data), NAMES))


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (0.3, 0.1 + 0.2),
        (2, np.float32(2)),
        (float("nan"), np.array(np.nan)),
        ({"a": 1, "b": 2}, collections.defaultdict(int, b=2, a=1.0)),
        ({0.3}, {0.1 + 0.2}),
        (np.array([0.0, 1.0]), [False, True]),
        (FRAME, FRAME.astype(object).rename_axis("row")),
        (iter([1, 2]), [1, 2]),
    ],
)
def test_these_agree(expected, actual):
    assert differs(expected, actual) is None


@pytest.mark.parametrize(
    ("expected", "actual", "kind", "place"),
    [
        (1.0, 1.001, "value", ""),
        (10**9, 10**9 + 1.0, "value", ""),
        ([1, 2], (1, 2), "type", ""),
        (1, "1", "type", ""),
        ([1], [1, 1], "length", ""),
        ({"a": [1, {"b": 2}]}, {"a": [1, {"b": 3}]}, "value", "['a'][1]['b']"),
        ({1, 2}, {1}, "missing", ""),
        ({"a": 1}, {"a": 1, "b": 1}, "surplus", ""),
        (np.ones(3), np.ones((3, 1)), "shape", ""),
        (np.ones(3), 1.0, "type", ""),
        (np.eye(2), np.ones((2, 2)), "value", "[0, 1]"),
        (FRAME, FRAME.reset_index(drop=True), "labels", ".index"),
        (FRAME, FRAME.fillna(0), "value", ".loc[3, 'a']"),
        (FRAME["a"], FRAME["a"].to_numpy(), "type", ""),
    ],
)
def test_the_first_place_that_differs_is_named(expected, actual, kind, place):
    found = differs(expected, actual)
    assert (found.kind, found.place) == (kind, place)


def test_an_argument_is_compared_unless_the_solution_changes_it_only_in_passing():
    def kind(expected, actual, changes=()):
        found = mismatch({"args": [[2, 1]], "names": ["xs"]}, expected, actual, Tolerance(), changes)
        return found and found.kind

    def answer(value, is_sorted):
        return {"value": value, "changed": {"0": [1, 2]} if is_sorted else {}}

    assert kind(answer(1, False), answer(1, True)) == "changed"
    assert kind(answer(None, True), answer(None, False)) == "in-place"
    assert kind(answer(1, True), answer(1, False)) is None
    assert kind(answer(1, True), answer(1, False), ["xs"]) == "in-place"


@pytest.mark.parametrize(
    "line",
    [
        b"\xff",
        b"[]",
        b"[" * 100_000,
        b'{"value": {"t": "array", "dtype": "float64", "shape": [1000000000000], "v": []}, "changed": {}}',
        b'{"value": {"t": "code", "v": "1", "names": {}}, "changed": {}}',
        b'{"value": {"t": "library", "v": ["os", "getcwd"]}, "changed": {}}',
    ],
    ids=range(6),
)
def test_whatever_a_program_writes_is_only_a_wrong_answer(line):
    [answer] = answers_in(line, 1)
    assert mismatch({"args": [], "names": []}, {"value": 1, "changed": {}}, answer, Tolerance())


def test_a_helper_is_never_called_with_code_that_a_program_chose():
    calls = [[1], [{"t": "code", "v": "1"}], [[{"t": "library", "v": ["os", "getcwd"]}]], [{"t": "function", "v": "f"}]]
    asked = json.dumps([["g", {"args": args, "keywords": [], "then": {"t": "code"}}] for args in calls])
    assert _requests(asked.encode()) == [("g", {"args": [1], "keywords": []})]


def test_samples_are_compared_by_distribution():
    rng = random.Random(0)

    def naive_shuffle():
        items = [0, 1, 2]
        for place in range(3):
            other = rng.randrange(2)
            items[place], items[other] = items[other], items[place]
        return items

    def told(expected, actual, count=2000):
        return distribution_difference(*([encode(f()) for _ in range(count)] for f in (expected, actual)), Tolerance())

    assert not told(lambda: rng.randint(1, 6), lambda: int(rng.random() * 6) + 1)
    assert not told(lambda: rng.gauss(0, 1), lambda: rng.normalvariate(0, 1), 12)
    assert "6" in told(lambda: rng.randint(1, 6), lambda: rng.randrange(1, 6))
    assert told(lambda: rng.sample(range(3), 3), naive_shuffle)
    assert told(lambda: rng.gauss(0, 1), lambda: rng.gauss(0, 2))
    assert told(lambda: rng.gauss(0, 1), lambda: 0.0, 12)
