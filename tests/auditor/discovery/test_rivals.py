"""A first-ranked file that is wrong, beside another that is right."""

import pytest

from rules.lab import NotChecked
from tests.auditor.discovery.test_right_work import area

RIGHT, WRONG = "print(int(input()) * int(input()))\n", "print(0)\n"


def test_an_untouched_starter_does_not_fail_the_right_file_beside_it(tmp_path):
    with pytest.raises(NotChecked, match=r"area_final\.py"):
        area(tmp_path, {"area.py": WRONG, "area_final.py": RIGHT})


@pytest.mark.parametrize("own", [WRONG, "print(1 / 0)\n"], ids=["wrong", "crashing"])
@pytest.mark.parametrize("side", ["area_old.py", "backup/area.py"])
def test_a_side_file_never_stands_in_for_the_one_that_the_handout_names(tmp_path, own, side):
    assert area(tmp_path, {"area.py": own, side: RIGHT}).entry == "area.py"


def test_of_two_files_that_nothing_tells_apart_the_right_one_is_graded(tmp_path):
    assert area(tmp_path, {"a/area.py": WRONG, "b/area.py": RIGHT}).entry == "b/area.py"
