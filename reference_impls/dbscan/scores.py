"""How close clusters are to the ideal ones."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import comb

from reference_impls.common.task import Case, Metrics
from reference_impls.dbscan.files import problem_of, read_clusters

Cluster = frozenset[int]  # row numbers


def scores(case: Case, clusters: Sequence[Cluster]) -> Metrics:
    """Against the case's answers, or else the reference's clusters."""
    problem = problem_of(case)
    ideal = [file.rows for file in read_clusters(problem.points, case.answers) if file.rows]
    ideal = ideal or [frozenset(rows.tolist()) for rows in problem.clusters()]
    return {
        "jaccard": jaccard(ideal, clusters),
        "pairwise": pairwise(ideal, clusters, len(problem.points.ids)),
        "clusters": len(clusters),
    }


def jaccard(ideal: Sequence[Cluster], clusters: Sequence[Cluster]) -> float:
    """The mean over the ideal clusters of the best match."""
    best = [max((len(one & other) / len(one | other) for other in clusters), default=0.0) for one in ideal]
    return sum(best) / len(best) if best else float(not clusters)


def pairwise(ideal: Sequence[Cluster], clusters: Sequence[Cluster], size: int) -> float:
    """The percentage of pairs of points on which both agree: together, or apart. Unlisted points form one group."""
    first, second = (_labels(side, size) for side in (ideal, clusters))
    disputed = _together(first) + _together(second) - 2 * _together(zip(first, second, strict=True))
    return 100 * (1 - disputed / max(comb(size, 2), 1))


def _labels(clusters: Sequence[Cluster], size: int) -> list[int]:
    owner = {row: index for index, cluster in enumerate(clusters) for row in cluster}
    return [owner.get(row, -1) for row in range(size)]


def _together(labels: Iterable[object]) -> int:
    return sum(comb(count, 2) for count in Counter(labels).values())
