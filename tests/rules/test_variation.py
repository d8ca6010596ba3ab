import itertools

import pytest

from rules.numerics.difference import Difference, compare_bytes
from rules.variation import CONTROL, SOURCES, isolate, reseeded


def search(program):
    return isolate(lambda conditions, repeat: str(program(conditions)).encode(), compare_bytes)


def fields(variation):
    return [[source.field for source in cause.sources] for cause in variation.causes]


def test_a_steady_program_costs_three_runs():
    variation = search(lambda conditions: 1)
    assert (variation.difference, variation.causes, variation.runs) == (Difference.IDENTICAL, (), 3)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.field)
def test_each_source_is_named_alone(source):
    assert fields(search(lambda conditions: getattr(conditions, source.field))) == [[source.field]]


def test_two_causes_keep_their_own_levels():
    variation = search(lambda c: f"{'{a, b}' if c.hash_seed else '{b, a}'} {c.numpy_seed}")
    assert fields(variation) == [["hash_seed"], ["numpy_seed"]]
    assert [cause.difference for cause in variation.causes] == [Difference.SAME_MEANING, Difference.DIFFERENT]


def test_causes_that_act_only_together():
    assert fields(search(lambda c: bool(c.python_seed and c.threads > 1))) == [["python_seed", "threads"]]


def test_a_tie_that_the_first_seed_leaves_alone_is_found_by_the_second():
    assert fields(search(lambda c: c.hash_seed == 2)) == [["hash_seed"]]


def test_no_condition_is_blamed_for_what_varies_by_itself():
    counter = itertools.count()
    variation = search(lambda conditions: next(counter))
    assert (variation.difference, variation.causes) == (Difference.DIFFERENT, ())


def test_reseeding_changes_only_seeds():
    assert reseeded(0) == CONTROL
    changed = {name for name, value in vars(reseeded(3)).items() if value != getattr(CONTROL, name)}
    assert changed == {"hash_seed", "python_seed", "numpy_seed", "torch_seed"}
