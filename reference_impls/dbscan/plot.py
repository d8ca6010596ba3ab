"""A program's clusters beside the reference's, as data for a picture."""

import numpy as np

from reference_impls.common.abilities import Plot
from reference_impls.common.task import Case, Files
from reference_impls.dbscan.algorithm import NOISE
from reference_impls.dbscan.files import problem_of, read_clusters


def plot(case: Case, outputs: Files, most: int = 2500) -> Plot:
    """At most `most` points, among which those that the two sides label differently come first."""
    problem = problem_of(case)
    size, expected = len(problem.points.ids), problem.clusters()
    program, reference = np.full(size, NOISE), np.full(size, NOISE)
    for label, members in enumerate(expected):
        reference[members] = label
    used = {NOISE}
    for file in sorted(read_clusters(problem.points, outputs), key=lambda file: -len(file.rows)):
        rows = sorted(file.rows)
        label = int(np.bincount(reference[rows] + 1, minlength=1).argmax()) - 1
        label = max(len(expected), max(used) + 1) if label in used else label
        program[rows] = label
        used.add(label)
    order = np.random.default_rng(0).permutation(size)
    differing = order[(program != reference)[order]][: most // 4]
    shown = np.sort(np.concatenate([differing, order[~np.isin(order, differing)]])[:most])
    x, y = problem.points.xy[shown].round(3).T.tolist()
    return Plot(tuple(x), tuple(y), tuple(program[shown].tolist()), tuple(reference[shown].tolist()))
