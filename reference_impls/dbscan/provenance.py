"""Clusters belong to the points whose ids they list, and their number shows how many were asked for."""

from reference_impls.common.provenance import MOST, Implied
from reference_impls.common.task import Case, Files
from reference_impls.dbscan.files import read_clusters, read_points


def implied_arguments(case: Case, outputs: Files) -> Implied | None:
    """The course's number comes first: a program may find fewer clusters, or write more."""
    clusters = read_clusters(read_points(case.inputs[case.args[0]], case.args[0]), outputs)
    known = sum(len(cluster.rows) for cluster in clusters)
    strange = sum(len(cluster.unknown) + len(cluster.unread) for cluster in clusters)
    if not known or known < MOST * (known + strange):
        return None
    return {1: list(dict.fromkeys((case.args[1], str(len(clusters)))))}
