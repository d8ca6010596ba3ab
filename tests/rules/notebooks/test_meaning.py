import pytest

from rules.notebooks.cells import Output, output_of
from rules.notebooks.meaning import first_difference, same_meaning


@pytest.mark.parametrize(
    ("saved", "fresh"),
    [
        ("<Tree at 0x7f3a2c001d90>", "<Tree at 0x000001F2A4B3C>"),
        ("loss 0.5 (1.2s)", "loss 0.5 (310 ms)"),
        ("걸린 시간: 3.2\n0.9", "걸린 시간: 0.1\n0.9"),
        ("CPU times: user 3 ms\nWall time: 4 ms\n45", "45"),
        ("[<matplotlib.lines.Line2D at 0x10a>]\n3", "3"),
        ("array([ 1.,  2.])", "array([1., 2.])"),
        ("0.333333333333", "np.float64(0.3333333333333333)"),
        ("array([1, 2], dtype=int64)", "array([1, 2])"),
        ("{'b', 'a'}", "{'a',\n 'b'}"),
        ("step 1\rstep 2\r\n", "\x1b[1mstep 2\x1b[0m"),
        (r"saved C:\Users\me\a.csv", "saved /tmp/work/a.csv"),
    ],
)
def test_what_is_no_difference(saved, fresh):
    assert same_meaning(Output(saved), Output(fresh))


@pytest.mark.parametrize(
    ("saved", "fresh"),
    [
        ("accuracy 0.9566", "accuracy 0.9509"),
        ("loss 0.5 (1.2s)", "loss 0.6 (1.2s)"),
        ("1000000", "1000001"),
        ("1\n2", "2\n1"),
        ("[1, 2]", "[2, 1]"),
        ("-1.5", "1.5"),
        ("10 samples", "20 samples"),
        ("1 2", "12"),
        ("3/4/5", "3/4/6"),
    ],
)
def test_what_is_a_difference(saved, fresh):
    assert not same_meaning(Output(saved), Output(fresh))


def test_pictures_and_warnings_are_left_out():
    outputs = [
        {"output_type": "stream", "name": "stderr", "text": "a warning\n"},
        {"output_type": "display_data", "data": {"image/png": "", "text/plain": "a figure"}},
        {"output_type": "stream", "name": "stdout", "text": "kept\n"},
    ]
    assert output_of(outputs) == Output("kept")


def test_the_first_real_difference_is_shown():
    assert first_difference(Output("took 1s\nn = 3"), Output("took 2s\nn = 4")) == ("n = 3", "n = 4")


@pytest.mark.parametrize(
    ("saved", "fresh"),
    [
        ("3 items per loop", "4 items per loop"),
        ("Parser: 3 errors", "Parser: 4 errors"),
        ("{'a': [1, 2], 'b': [3, 4]}", "{'a': [1, 4], 'b': [3, 2]}"),
    ],
)
def test_results_that_look_like_timings_or_another_order_still_count(saved, fresh):
    assert not same_meaning(Output(saved), Output(fresh))


@pytest.mark.parametrize("form", ["text/markdown", "text/html", "text/latex"])
def test_a_value_whose_text_is_only_its_type_is_compared_by_what_it_shows(form):
    def shown(text):
        data = {"text/plain": "<IPython.core.display.Thing object>", form: text}
        return output_of([{"output_type": "display_data", "data": data}])

    assert not same_meaning(shown("<b>0.91</b>"), shown("<b>0.95</b>"))
