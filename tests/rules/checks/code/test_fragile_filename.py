"""What is said of a file name that is cut by position."""

import ast

import pytest

from rules.checks.code.fragile_filename import _Cut, _detail


@pytest.mark.parametrize(("code", "minds_folder"), [("name[5]", True), ("name[5:7]", True), ("name[-5]", False)])
def test_a_folder_is_blamed_only_where_it_moves_the_position(code, minds_folder):
    node = ast.parse(code, mode="eval").body
    assert ("폴더" in _detail(_Cut("position", node, node.value))) == minds_folder
