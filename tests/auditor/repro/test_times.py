import pytest

from auditor.repro.times import has_result, times_between

SHIFT = 34_567_891


@pytest.mark.parametrize(
    ("first", "later", "is_time"),
    [
        ("done in 0.12", "done in 1.38", True),
        ('{"loss": 0.5, "spent": 250.0}', '{"loss": 0.5, "spent": 2750.0}', True),
        ("2023-11-14 22:13:20,125 loss 3", "2024-12-19 00:24:52,375 loss 3", True),
        ("at 1700000000", "at 1734567892", True),
        ("loss 0.5 in 0s", "loss 0.6 in 1s", False),
        ("rounds 79", "rounds 7", False),
        ("pick 0", "pick 3", False),
    ],
)
def test_a_time_is_told_from_a_result_that_follows_the_clock(first, later, is_time):
    assert bool(times_between({"out": first.encode()}, {"out": later.encode()}, SHIFT)) is is_time


def test_a_dated_name_does_not_excuse_other_content():
    assert times_between({"a1/x": b"1"}, {"a2/x": b"1"}, SHIFT)[0].kind == "dated-name"
    assert times_between({"a1/x": b"1"}, {"a2/x": b"2"}, SHIFT) is None


@pytest.mark.parametrize(("form", "expected"), [("{}", False), ("took {}s", False), ("loss 3 in {}s", True)])
def test_a_time_alone_is_the_result(form, expected):
    first, later = ({"out": form.format(time).encode()} for time in (0.125, 1.375))
    assert has_result(first, times_between(first, later, SHIFT)) is expected
