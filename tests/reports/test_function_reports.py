"""What a report on functions says of their arrays, and of those that nobody wrote."""

import pytest

from reports.student.render import render_files
from reports.student.samples import short_sample
from rules.finding import Counterexample
from tests.support.records import assignment, finding, record


@pytest.mark.parametrize(
    ("expected", "actual", "marked"),
    [
        ("np.array([2, 1, 1])", "np.array([0, 2, 0])", [["2", "1", "1"], ["0", "2", "0"]]),
        ("[1, 5, 2.0]", "[5, 7, 2]", [["1", "5"], ["5", "7"]]),
        ("[1, 2, 3]", "[2, 3]", [["1"], []]),
        ("[{1, 2}]", "[{2, 3}]", [["1"], ["3"]]),
    ],
)
def test_lists_of_one_shape_are_marked_place_by_place(expected, actual, marked):
    panels = short_sample(Counterexample("f()", (), (("-", expected),), (("-", actual),))).panels
    assert [list(panel.lines[0].parts[1::2]) for panel in panels] == marked


def test_the_opening_names_every_function_that_was_not_attempted():
    untouched = [finding("critical", "not-attempted", key=name, scope="result") for name in "fgh"]
    text = render_files(record(untouched, [assignment(quality="wrong")]))["report.md"].decode()
    assert text.split("\n## ")[1].count("`f`, `g`, `h` 함수를 시도하지 않았다.") == 2
