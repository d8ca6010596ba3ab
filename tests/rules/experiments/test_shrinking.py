from random import Random

import pytest

from rules.experiments.shrinking import shrink


@pytest.mark.parametrize("seed", range(10))
def test_only_the_parts_that_the_failure_needs_remain(seed):
    needed = sorted(Random(seed).sample(range(50), 3))
    *_, smallest = shrink(range(50), set(needed).issubset)
    assert smallest == needed
