"""`input.txt N EPS MINPTS`

Marks rest on the overlap with the true clusters, on unseen points and on samples of the plane.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from reference_impls.common.abilities import MOST, Identity, Implied, Specimen, Variant
from reference_impls.common.marking import other_ending, sample_id
from reference_impls.common.task import Case, Files, Metrics, Parameter, Probe, Task, Verdict
from reference_impls.dbscan import comparison, contracts, data, description, small, variants
from reference_impls.dbscan.files import find_clusters, problem_of, read_clusters, read_points, write_clusters
from reference_impls.dbscan.scores import jaccard, scores

_SAMPLE_SHARES = (1 / 8, 1 / 4, 1 / 2)  # of the points
_POINTS_PER_MIN_POINT = 25  # in each unseen cluster
# By the start of a convention's name: the neighbours that a core point needs.
_COUNTING = {
    "minpts+0": "자신을 포함해 MinPts개 이상",
    "minpts+1": "자신을 빼고 MinPts개 이상",
    "minpts+2": "자신을 빼고 MinPts개 초과",
}


class Dbscan:
    name = "dbscan"
    metric = "jaccard"
    metric_label = "Jaccard"
    higher_is_better = True
    unit = "점"
    speed_remedy = "점마다 모든 점과의 거리를 재지 말고, 한 변이 Eps인 격자나 k-d 트리에서 이웃을 찾는다."
    time_follows_size = True
    usual_cpu = 10.0
    batch_size = 16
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
    plot = staticmethod(description.plot)
    small_case = staticmethod(small.small_case)
    smaller = staticmethod(small.smaller)
    describe = staticmethod(description.describe)
    separating_cases = staticmethod(variants.separating_cases)
    breaches = staticmethod(contracts.breaches)
    tiny = staticmethod(data.tiny)
    judge = staticmethod(comparison.judge)

    def solve(self, case: Case) -> Files:
        problem = problem_of(case)
        return write_clusters(case.args[0], ([problem.points.ids[row] for row in rows] for rows in problem.clusters()))

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        return find_clusters(case.args[0], written)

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

    def identify(self, program: Specimen) -> Identity | None:
        """Return how the program counts a core point's neighbours, or that it attaches noise to clusters."""
        verdicts = (self.judge(required, outputs) for required, outputs in program.results)
        if any(name.endswith("adopts") for verdict in verdicts for name in verdict.conventions):
            return Identity("잡음을 가까운 클러스터에 붙이는 DBSCAN")
        case = data.borderline_cores()
        conventions = self.judge(case, program.run(case) or {}).conventions
        rules = [words for start, words in _COUNTING.items() if f"{start} <=eps" in conventions]
        return Identity(f"이웃이 {rules[0]}인 점을 핵심점으로 삼는 DBSCAN", (case,)) if len(rules) == 1 else None

    def contract_cases(self) -> Sequence[Case]:
        return [data.diagonal()]

    def variants(self) -> Sequence[Variant]:
        return variants.VARIANTS

    def probes(self) -> Sequence[Probe]:
        return [*data.probes(), *self.changes_of_form()]

    def samples(self, case: Case) -> Sequence[Case]:
        """Keep the leftmost points, so that the density stays, and ask for no more clusters than they hold."""
        from_left = np.argsort(problem_of(case).points.xy[:, 0], kind="stable").tolist()
        samples = []
        for number, share in enumerate(_SAMPLE_SHARES, 1):
            sample = _of_rows(case, sample_id(case, number), sorted(from_left[: int(share * len(from_left)) + 1]))
            problem = problem_of(sample)
            if wanted := min(problem.wanted, *(problem.structure(more).count for more in (0, 1, 2))):
                samples.append(replace(sample, args=(case.args[0], str(wanted), *case.args[2:])))
        return samples

    def share(self, case: Case, outputs: Files, verdict: Verdict) -> float:
        """Compare with the reference's clusters, since the course's ideal files are not the output of DBSCAN."""
        problem = problem_of(case)
        expected = [frozenset(rows.tolist()) for rows in problem.clusters()]
        written = [file.rows for file in read_clusters(problem.points, outputs) if file.rows]
        return min(jaccard(expected, written), jaccard(written, expected))

    def unseen(self, like: Case, seed: int) -> Case:
        problem = problem_of(like)
        return data.scatter("unseen", like.args, _POINTS_PER_MIN_POINT * problem.wanted * problem.min_points, seed)

    def relabelled(self, case: Case, seed: int) -> Case:
        rows = list(range(len(problem_of(case).points.ids)))
        Random(seed).shuffle(rows)
        return _of_rows(case, f"{case.id}-relabelled", rows)

    def changes_of_form(self) -> list[Probe]:
        """Return the probes that change the tiny input in ways that mean nothing."""
        return [other_ending(data.tiny())]


def _of_rows(case: Case, name: str, rows: Sequence[int]) -> Case:
    """Return a case of these points, whose ids are their new row numbers."""
    text = data.write_points(problem_of(case).points.xy[list(rows)].tolist())
    return replace(case, id=name, inputs={**case.inputs, case.args[0]: text}, answers={})


TASK: Task = Dbscan()
