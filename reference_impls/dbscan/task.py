"""`input.txt N EPS MINPTS`"""

from collections.abc import Mapping, Sequence

from reference_impls.common.abilities import Variant
from reference_impls.common.lines import NOTHING_WRITTEN
from reference_impls.common.provenance import MOST, Implied
from reference_impls.common.task import Case, Files, Metrics, Parameter, Probe, Task, Verdict
from reference_impls.dbscan import comparison, data, description, identification, small, variants
from reference_impls.dbscan.files import find_clusters, problem_of, read_clusters, read_points, write_clusters
from reference_impls.dbscan.marking import DbscanMarking
from reference_impls.dbscan.plot import plot
from reference_impls.dbscan.scores import scores


class Dbscan(DbscanMarking):
    name = "dbscan"
    metric = "jaccard"
    metric_label = "Jaccard"
    higher_is_better = True
    unit = "점"
    speed_remedy = (
        "점마다 모든 점과의 거리를 재지 말고, 한 변이 Eps인 격자나 `scipy.spatial.cKDTree`에서 이웃을 찾는다. "
        "방문 여부는 리스트가 아니라 집합이나 배열로 확인한다."
    )
    keywords: tuple[str, ...] = ("dbscan", "cluster", "minpts", "min_pts", "eps", "noise")
    libraries: tuple[str, ...] = (
        "sklearn.cluster.DBSCAN",
        "sklearn.cluster.dbscan",
        "sklearn.cluster.HDBSCAN",
        "sklearn.cluster.OPTICS",
        "hdbscan",
        "pyclustering.cluster.dbscan",
    )
    parameters: tuple[Parameter, ...] = (
        Parameter("input", ("input", "file", "data", "path", "i")),
        Parameter("number", ("n", "cluster", "num", "k")),
        Parameter("number", ("eps", "radius", "distance", "e")),
        Parameter("number", ("minpts", "pts", "minpoints", "min", "m")),
    )

    distance = staticmethod(comparison.distance)
    damage = staticmethod(comparison.damage)
    plot = staticmethod(plot)
    small_case = staticmethod(small.small_case)
    smaller = staticmethod(small.smaller)
    describe = staticmethod(description.describe)
    separating_cases = staticmethod(variants.separating_cases)
    identify = staticmethod(identification.identify)
    tiny = staticmethod(data.tiny)

    def solve(self, case: Case) -> Files:
        problem = problem_of(case)
        return write_clusters(case.args[0], ([problem.points.ids[row] for row in rows] for rows in problem.clusters()))

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        return find_clusters(case.args[0], written)

    def judge(self, case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
        if not outputs and problem_of(case).structure().count:
            return NOTHING_WRITTEN
        return comparison.judge(case, outputs, conventions)

    def baselines(self, case: Case) -> Mapping[str, Metrics]:
        return {"모든 점을 한 클러스터로": scores(case, [frozenset(range(len(problem_of(case).points.ids)))])}

    def implied_arguments(self, case: Case, outputs: Files) -> Implied | None:
        """Clusters belong to the points whose ids they list, and their number shows how many were asked for.

        The course's number comes first: a program may find fewer clusters, or write more.
        """
        clusters = read_clusters(read_points(case.inputs[case.args[0]], case.args[0]), outputs)
        known = sum(len(cluster.rows) for cluster in clusters)
        strange = sum(len(cluster.unknown) + len(cluster.unread) for cluster in clusters)
        if not known or known < MOST * (known + strange):
            return None
        return {1: list(dict.fromkeys((case.args[1], str(len(clusters)))))}

    def generate(self, case_id: str, args: tuple[str, ...], seed: int) -> Case:
        return data.scatter(case_id, args, max(2000, 40 * int(args[1]) * int(args[3])), seed)

    def scaled(self, size: int) -> Case:
        return data.scatter(f"points-{size}", ("input3.txt", "4", "5", "5"), size, 0)

    def variants(self) -> Sequence[Variant]:
        return variants.VARIANTS

    def probes(self) -> Sequence[Probe]:
        return [*data.probes(), *self.changes_of_form()]


TASK: Task = Dbscan()
