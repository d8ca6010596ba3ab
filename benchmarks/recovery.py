"""Recovering DBSCAN's eps and MinPts from its output: runs taken by the Gaussian-process search and by random search.

Each trial hides one point of the grid, among those whose output at most 2% of the grid reproduces. Both searches know
only that output. The guided one starts from a random point.
"""

import argparse
import itertools
import random
import statistics
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from reference_impls.common.task import Case, Files
from reference_impls.registry import load_task
from rules.numerics.axes import Axis, Point, spell
from rules.numerics.gaussian_process import KERNELS
from rules.numerics.search import Search

RARE = 0.02
TASK = load_task("dbscan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="points as `id x y` lines (default: generated)")
    parser.add_argument("--clusters", default="5")
    parser.add_argument("--eps", type=float, nargs=2, default=(0.5, 8), metavar=("LOW", "HIGH"))
    parser.add_argument("--min-pts", type=int, nargs=2, default=(2, 30), metavar=("LOW", "HIGH"))
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--kernel", choices=list(KERNELS), action="append")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    case = TASK.generate("input2", ("input2.txt", args.clusters, "2", "7"), args.seed)
    if args.file:
        case = Case(case.id, case.args, {"input2.txt": args.file.read_bytes()})
    (low, high), (fewest, most) = args.eps, args.min_pts
    radii = Axis("eps", tuple(low + (high - low) * step / 30 for step in range(31)), low, numeric=True, log=True)
    counts = Axis.between("MinPts", fewest, most, fewest, integer=True, log=True)
    grid = list(itertools.product(radii.values, counts.values))

    def at(point: Point) -> Case:
        return replace(case, args=(*case.args[:2], *map(spell, point)))

    @cache
    def output(point: Point) -> Files:
        return TASK.solve(at(point))

    @cache
    def closeness(target: Point, point: Point) -> float:
        return 1 - TASK.distance(at(point), output(target), output(point))

    def shape(point: Point) -> tuple[int, ...]:
        """Outputs that differ in this cannot match, which spares comparing them."""
        return len(output(point)), len({name for data in output(point).values() for name in data.split()})

    shapes = {point: shape(point) for point in grid}
    rng = random.Random(args.seed)
    runs: dict[str, list[int]] = {name: [] for name in ("random", *(args.kernel or KERNELS))}
    for target in rng.sample(grid, len(grid)):
        matching = {point for point in grid if shapes[point] == shapes[target] and closeness(target, point) == 1}
        if len(matching) > RARE * len(grid):
            continue
        order = rng.sample(grid, len(grid))
        runs["random"].append(next(count for count, point in enumerate(order, 1) if point in matching))
        axes = [replace(axis, default=value) for axis, value in zip((radii, counts), order[0], strict=True)]
        for kernel in list(runs)[1:]:
            search = Search(axes, partial(closeness, target), kernel)
            search.find(len(grid))
            runs[kernel].append(search.runs_to_match)
        if len(runs["random"]) == args.trials:
            break

    print(f"{len(runs['random'])} trials on a grid of {len(grid)} points")
    print(f"{'search':<10} {'median':>7} {'90%':>7} {'worst':>7}")
    for name, counts_of_runs in runs.items():
        ninetieth = statistics.quantiles(counts_of_runs, n=10, method="inclusive")[-1]
        print(f"{name:<10} {statistics.median(counts_of_runs):>7g} {ninetieth:>7.0f} {max(counts_of_runs):>7}")


if __name__ == "__main__":
    main()
