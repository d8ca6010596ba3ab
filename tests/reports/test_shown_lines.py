"""The lines and the input that a card shows are whole, and are called what they are."""

from dataclasses import replace
from unittest.mock import MagicMock

import pytest

from reports.student.stories import _around_marks
from rules.diagnosis import unexplained
from rules.finding import Counterexample, Excerpt
from tests.support.records import finding


@pytest.mark.parametrize(("marked", "shown"), [(1, 2), (2, 2), (3, 2)])
def test_a_marked_call_is_shown_to_its_last_argument(marked, shown):
    lines = ("rules = derive(rows, ", "    levels[-1])", "write(rules)", "close()")
    assert len(_around_marks(Excerpt("a.py", 1, lines, ((marked, "여기"),))).lines) == shown


@pytest.mark.parametrize(("smallest", "source"), [("1 1 1\n", "값이 같은 입력"), ("1\n", "")])
def test_an_input_that_could_not_be_made_smaller_keeps_its_name(monkeypatch, smallest, source):
    own = Counterexample("run", (("-", "1 1 1\n"),), (), (), error="KeyError", source="값이 같은 입력")
    monkeypatch.setattr(unexplained, "counterexample_of", lambda *_: replace(own, inputs=(("-", smallest),), source=""))
    runner = MagicMock(**{"is_right.return_value": False})
    told = unexplained._with_smallest(runner, finding(counterexample=own), MagicMock(), [MagicMock()])
    assert (told.counterexample.inputs, told.counterexample.source) == ((("-", smallest),), source)
