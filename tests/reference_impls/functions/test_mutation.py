"""Generated arguments differ from the examples, and keep whatever those have in common."""

import json
from random import Random

import numpy as np
import pandas as pd

from reference_impls.functions.comparison import inert
from reference_impls.functions.function import Answered, Function, Inputs
from reference_impls.functions.mutation import Mutator
from reference_impls.functions.values import encode


def made(*examples, fixed=()):
    examples = [encode(list(example)) for example in examples]
    mutator = Mutator(examples, fixed)
    found = [mutator.mutated(examples[seed % len(examples)], Random(seed)) for seed in range(40)]
    assert len(set(map(json.dumps, found))) > 15
    return [inert(arguments) for arguments in (*found, *mutator.smaller(examples[0]))]


def test_order_membership_and_bounds_are_kept_only_where_every_example_has_them():
    for xs, target, k in made(([1, 4, 9, 20, 31], 9, 2), ([2, 3, 50], 50, 1)):
        assert xs == sorted(set(xs)) and target in xs and 0 < k < len(xs)
    assert any(xs != sorted(xs) for (xs,) in made(([1, 4, 9],), ([5, 2, 8, 7],)))


def test_lengths_change_in_step_and_distributions_still_sum_to_one():
    found = made(
        (np.array([[1.5, -2], [3, 0.5], [0.2, 7], [4, 1]]), np.array([0.1, 0.4, 0.2, 0.3]), np.array([2.5, 1]))
    )
    assert len({X.shape for X, _, _ in found}) > 1
    for X, weights, w in found:
        assert X.shape == (len(weights), len(w)) and np.isclose(weights.sum(), 1) and (weights > 0).all()


def test_a_graph_stays_a_graph_and_an_option_stays_an_option():
    found = made(({"a": {"b", "c"}, "b": {"c"}, "c": {"a"}, "d": {"a"}}, "fast", 0.85), fixed=["fast"])
    assert any(set() in graph.values() for graph, _, _ in found)
    for graph, option, rate in found:
        assert all(links <= graph.keys() - {node} for node, links in graph.items())
        assert option == "fast" and 0 < rate <= 0.85


def test_a_frame_keeps_its_columns_and_its_kind_of_index():
    frame = pd.DataFrame({"key": list("abab"), "n": [3, 9, 4, 7]})
    for table, column in made((frame, "n")):
        assert list(table) == ["key", "n"] and column in table and list(table.index) == list(range(len(table)))


def test_an_input_is_dropped_if_the_solution_fails_or_its_answer_hangs_on_a_tie():
    class MostCommon:
        def ask(self, function, step, calls):
            lists = [call["args"][0] for call in calls]
            return [
                {"value": max(xs, key=xs.count), "changed": {}} if len(xs) > 3 else {"raised": ["E"]} for xs in lists
            ]

    call = {"args": [[3, 1, 3, 2, 3, 1]], "keywords": [], "names": ["xs"]}
    function = Function("mode", 1, (Answered(call, {"value": 3, "changed": {}}),))
    found = [one.call["args"][0] for one in Inputs(function, MostCommon()).first(24)]
    assert len(found) == 24
    assert all(len(xs) > 3 and max(xs, key=xs.count) == max(xs[::-1], key=xs.count) for xs in found)
