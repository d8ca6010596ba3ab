"""The example that shows a wrong impurity."""

import math

import pytest

from reference_impls.common.abilities import Call
from reference_impls.decision_tree.algorithm import entropy
from reference_impls.decision_tree.formulas import _example


@pytest.mark.parametrize(("base", "right"), [(1, "1.0000"), (math.log(2), "0.6931")])
def test_a_right_value_in_another_base_says_so(base, right):
    said = _example(Call(arguments=(), value=0.5, line=1, variables={}), [2, 2], base, entropy)
    assert right in said and ("같은 밑" in said) == (base != 1)
