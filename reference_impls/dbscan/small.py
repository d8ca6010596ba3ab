"""Small seeded inputs that the handout covers, on which every accepted convention gives the same clusters.

Eps is a whole number, ids are row numbers, and there are at least as many clusters as are asked for.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random

import numpy as np

from reference_impls.common.reduction import without_chunks
from reference_impls.common.task import Case
from reference_impls.dbscan.comparison import LARGEST_ONLY
from reference_impls.dbscan.data import INPUT_NAME, write_points
from reference_impls.dbscan.files import Problem, problem_of

# While a scene is drawn, a point is a complex number and Eps is 1.
_CELL = 12  # the side of the square that each cluster has to itself
_MARGIN = 0.005  # no distance is this close to Eps


@lru_cache(maxsize=256)
def small_case(seed: int) -> Case:
    """Return a few clusters of different sizes. Border points, noise and surplus clusters come and go with the seed."""
    rng = Random(seed)
    while True:
        eps, min_points, count = rng.choice((2, 3, 5, 15)), rng.choice((4, 4, 5, 7)), rng.randint(2, 4)
        points = [(eps * point.real, eps * point.imag) for point in _scene(rng, count, min_points)]
        wanted = count if rng.random() < 0.7 else max(2, count - rng.randint(1, 2))
        args = (INPUT_NAME, str(wanted), str(eps), str(min_points))
        case = Case(f"small-{seed}", args, {INPUT_NAME: write_points(points)}, {LARGEST_ONLY: b""})
        problem = problem_of(case)
        if problem.structure().count == count and _is_clear(problem):
            return case


def _scene(rng: Random, count: int, min_points: int) -> list[complex]:
    cells = [complex(column + 0.5, row + 0.5) * _CELL for column in range(3) for row in range(3)]
    rng.shuffle(cells)
    has_borders, has_noise = rng.random() < 0.6, rng.random() < 0.75
    cores: list[complex] = []
    borders: list[complex] = []
    noise: list[complex] = []
    joint: tuple[complex, complex] | None = None  # a border point that the next cluster shares, and its direction
    for cell in cells[:count]:
        heading = joint[1] if joint else _direction(rng)
        centre = joint[0] + 1.6 * heading if joint else cell
        if joint:
            cores.append(centre - 0.7 * heading)
        for clump in range(rng.choice((1, 1, 2, 3))):
            centre += 0.85 * heading if clump else 0
            cores += [centre + rng.uniform(0, 0.15) * _direction(rng) for _ in range(min_points + rng.randint(2, 4))]
        tip, joint = centre + 0.7 * heading, None  # the only core point that reaches what lies beyond it
        cores.append(tip)
        if has_borders and rng.random() < 0.8:
            borders.append(tip + rng.uniform(0.8, 0.98) * heading)
            if rng.random() < 0.35:
                joint = borders[-1], heading
            elif has_noise and rng.random() < 0.5:
                noise.append(borders[-1] + 0.9 * heading)
        elif has_noise:
            noise.append(tip + rng.uniform(1.02, 1.3) * heading)
    if has_noise:
        spread = (complex(rng.uniform(-5, 5), rng.uniform(-5, 5)) for _ in range(rng.choice((1, 2, 3, 14))))
        noise += [rng.choice(cells[count:]) + offset for offset in spread]
    points = _ordered(rng, cores, borders, noise)
    corner = complex(min(point.real for point in points), min(point.imag for point in points))
    return [point - corner + (1 + 1j) for point in points]


def _direction(rng: Random) -> complex:
    return cmath.rect(1, rng.uniform(0, math.tau))


def _ordered(rng: Random, cores: list[complex], borders: list[complex], noise: list[complex]) -> list[complex]:
    """List the points with the border points first, with them last, or in no order."""
    rest = rng.sample(cores + noise, len(cores) + len(noise))
    mixed = rng.sample(rest + borders, len(rest) + len(borders))
    return rng.choice((borders + rest, rest + borders, mixed))


def _is_clear(problem: Problem) -> bool:
    """Tell whether the core points are the same under every convention, and whatever the rounding."""
    xy = problem.points.xy
    distances = np.linalg.norm(xy[:, None] - xy[None], axis=2) / problem.eps
    neighbours = (distances <= 1).sum(axis=1)
    doubtful = np.isin(neighbours, (problem.min_points, problem.min_points + 1))
    return not doubtful.any() and not (abs(distances - 1) < _MARGIN).any()


def smaller(case: Case) -> Iterator[Case]:
    """Yield the case with fewer points, which never brings in what the handout does not cover."""
    problem = problem_of(case)
    rows = range(len(problem.points.ids))
    had_enough = problem.structure().count >= problem.wanted
    for kept in _reductions(problem):
        ids = () if list(problem.points.ids) == list(rows) else [problem.points.ids[row] for row in kept]
        candidate = replace(
            case,
            inputs={case.args[0]: write_points(problem.points.xy[kept].tolist(), ids)},
            answers={name: data for name, data in case.answers.items() if name == LARGEST_ONLY},
        )
        reduced = problem_of(candidate)
        count = reduced.structure().count
        if not count or count != reduced.structure(more=2).count:
            continue
        if had_enough and count < problem.wanted:
            candidate = replace(candidate, args=(case.args[0], str(count), *case.args[2:]))
        yield candidate


def _reductions(problem: Problem) -> Iterator[list[int]]:
    """Yield the rows to keep: without a whole cluster or all the noise, and then without runs of rows."""
    labels: Sequence[int] = problem.structure().labels().tolist()
    if len(set(labels)) > 1:
        for dropped in sorted(set(labels)):
            yield [row for row, label in enumerate(labels) if label != dropped]
    yield from without_chunks(range(len(labels)))
