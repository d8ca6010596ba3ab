import io
import random
import zipfile

import numpy as np
import pytest

from rules.numerics.difference import Difference, compare_bytes, compare_files, line_change


def saved(save, *arrays):
    buffer = io.BytesIO()
    save(buffer, *arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (b"a\n", b"a\n", Difference.IDENTICAL),
        (b"{1, 2}\t5\n", b"{2, 1}\t5\n", Difference.SAME_MEANING),
        (b"a 1\nb 2\n", b"b 2\na 1\n", Difference.SAME_MEANING),
        (b'{"a": 1, "b": 2}', b'{"b": 2, "a": 1}', Difference.SAME_MEANING),
        (b"loss 0.30000001\n", b"loss 0.30000004\n", Difference.FLOAT_NOISE),
        (b"1e-12", b"-3e-13", Difference.FLOAT_NOISE),
        (b"0.9542", b"0.9527", Difference.DIFFERENT),
        (b"count 10000000", b"count 10000001", Difference.DIFFERENT),
        (b"yes\nno\nyes\n", b"yes\nyes\nno\n", Difference.DIFFERENT),
        (b"0.1\n0.2\n", b"0.2\n0.1\n", Difference.DIFFERENT),
        (b"[1, 2]", b"[2, 1]", Difference.DIFFERENT),
        (b"\0\1", b"\0\2", Difference.DIFFERENT),
    ],
)
def test_levels(first, second, expected):
    assert compare_bytes(first, second) is compare_bytes(second, first) is expected


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_saved_arrays(save):
    values = np.linspace(1, 2, 5)
    assert compare_bytes(saved(save, values), saved(save, values + 1e-9)) is Difference.FLOAT_NOISE
    assert compare_bytes(saved(save, values), saved(save, values[::-1])) is Difference.DIFFERENT


def test_a_missing_file_is_a_different_result():
    assert compare_files({"a": b"1"}, {"a": b"1", "b": b""}) is Difference.DIFFERENT


def test_line_change():
    change = line_change({"a": b"x\ny\nz\n"}, {"a": b"x\nY\n"})
    assert (change.changed, change.total, change.line, change.before, change.after) == (2, 3, 2, "y", "Y")


def test_any_two_byte_strings_get_one_answer_both_ways():
    generator = random.Random(0)
    pieces = [b"{", b"}", b",", b"\n", b"1", b".", b"e", b"-", b"9e999", b"a", b"\xff", b"\0", b"\x93NUMPY", b"PK\3\4"]
    for _ in range(2000):
        first, second = (b"".join(generator.choices(pieces, k=generator.randrange(6))) for _ in range(2))
        assert compare_bytes(first, second) is compare_bytes(second, first)
        assert bool(compare_bytes(first, second)) == (first != second)


def checkpoint(kind, values):
    """The layout of `torch.save`, with one storage."""
    index = b"\x80\x02(Vstorage\nctorch\n%s\nV0\nVcpu\nK\x02tQ." % kind
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("model/data.pkl", index)
        archive.writestr("model/data/0", values.tobytes())
    return buffer.getvalue()


def test_checkpoints_are_compared_by_their_own_types():
    near = (checkpoint(b"FloatStorage", np.float32([1, value])) for value in (0.5, 0.5000001))
    counts = (checkpoint(b"LongStorage", np.int64([1 << 30, value])) for value in (1, 2))
    assert (compare_bytes(*near), compare_bytes(*counts)) == (Difference.FLOAT_NOISE, Difference.DIFFERENT)
