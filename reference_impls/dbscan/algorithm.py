"""DBSCAN on a k-d tree: clusters are the connected components of the core points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.intp]
Floats = NDArray[np.float64]
NOISE = -1


@dataclass(frozen=True)
class Structure:
    """All that the definition settles. It leaves open which cluster gets a border point that several can reach."""

    cores: Ints  # each point's cluster if it is a core point, else NOISE; numbered by first core point
    border: Ints  # with `reached_by`, every pair of a border point and a cluster that reaches it, in order
    reached_by: Ints

    @property
    def count(self) -> int:
        return int(self.cores.max(initial=NOISE)) + 1

    def labels(self) -> Ints:
        """A contested point goes to the first cluster, as when clusters are grown one after another."""
        labels = self.cores.copy()
        points, firsts = np.unique(self.border, return_index=True)
        labels[points] = self.reached_by[firsts]
        return labels


def neighbours(points: Floats, eps: float) -> Ints:
    """Each pair of points at most `eps` apart, once."""
    from scipy.spatial import cKDTree

    pairs: Ints = cKDTree(points, balanced_tree=False).query_pairs(eps, output_type="ndarray")
    return pairs


def structure(size: int, pairs: Ints, min_points: int) -> Structure:
    """`min_points` counts the point itself."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    core = np.bincount(pairs.ravel(), minlength=size) + 1 >= min_points
    first, second = pairs.T
    first_core, second_core = core[first], core[second]
    inner = first_core & second_core
    graph = coo_array((np.ones(np.count_nonzero(inner)), (first[inner], second[inner])), shape=(size, size))
    components = connected_components(graph, directed=False)[1]
    cores = np.full(size, NOISE, dtype=np.intp)
    cores[core] = np.unique(components[core], return_inverse=True)[1]
    rim = pairs[first_core != second_core]
    border, reached_by = np.divmod(np.unique(rim[~core[rim]] * size + cores[rim[core[rim]]]), size)
    return Structure(cores, border, reached_by)


def dbscan(points: Floats, eps: float, min_points: int) -> Ints:
    return structure(len(points), neighbours(points, eps), min_points).labels()


def largest(labels: Ints, count: int) -> list[Ints]:
    """The points of the largest clusters, largest first."""
    sizes = np.bincount(labels[labels != NOISE])
    return [np.flatnonzero(labels == label) for label in np.argsort(-sizes, kind="stable")[:count]]
