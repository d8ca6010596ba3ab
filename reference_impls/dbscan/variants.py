"""The textbook's DBSCAN with one common mistake switched on, and the inputs that tell the mistakes apart."""

from collections import deque
from collections.abc import Sequence
from functools import partial

import numpy as np

from reference_impls.common.abilities import Variant
from reference_impls.common.task import Case, Files
from reference_impls.dbscan import data
from reference_impls.dbscan.files import Problem, problem_of, write_clusters

_BY_SIZE = "클러스터를 끝까지 찾은 뒤, 점의 수가 많은 순으로 n개를 쓴다."
_CORES_ONLY = "이웃이 MinPts 이상인 점에서만 클러스터를 시작하고 넓힌다."
EUCLIDEAN = "`math.hypot(dx, dy) <= eps`처럼 유클리드 거리를 Eps와 비교한다."
_WANTED, _IN_THE_CHOICE = 1, ("first-n", "noise-as-cluster")  # the position of n, and the mistakes that misuse it
# By id: the mistake, and its remedy.
_MISTAKES = {
    "noise-stays-noise": (
        "먼저 잡음으로 표시한 점은 나중에 핵심점에서 닿아도 클러스터에 넣지 않는다.",
        "클러스터를 넓히다가 잡음으로 표시한 점을 만나면 그 클러스터에 넣는다.",
    ),
    "cores-only": ("경계점을 클러스터에 넣지 않는다.", "핵심점의 이웃은 핵심점이 아니어도 클러스터에 넣는다."),
    "border-expands": ("핵심점이 아닌 점에서도 클러스터를 넓힌다.", _CORES_ONLY),
    "border-starts": ("핵심점인지 확인하지 않고 아무 점에서나 클러스터를 시작한다.", _CORES_ONLY),
    "no-expansion": (
        "처음 찾은 핵심점의 이웃만 클러스터에 넣고 더 넓히지 않는다.",
        "새로 넣은 점이 핵심점이면 그 이웃도 대기열에 더한다.",
    ),
    "first-n": ("큰 클러스터 n개가 아니라 먼저 찾은 n개를 쓴다.", _BY_SIZE),
    "smallest-n": ("큰 클러스터가 아니라 작은 클러스터 n개를 쓴다.", _BY_SIZE),
    "noise-as-cluster": (
        "잡음 전체를 클러스터 하나로 보고 크기순 n개를 고른다.",
        "크기순으로 고르기 전에 잡음을 뺀다.",
    ),
    "noise-assumed": (
        "잡음이 없으면 첫 클러스터를 잡음으로 보고 버린다.",
        "순서가 아니라 잡음 표시를 보고 잡음을 뺀다.",
    ),
    "first-row-lost": ("입력의 첫 점을 읽지 않는다.", "입력에는 머리글이 없으므로 첫 줄부터 점으로 읽는다."),
    "last-row-lost": ("입력의 마지막 점을 읽지 않는다.", "마지막 줄을 무조건 버리지 말고, 빈 줄만 건너뛴다."),
    "squared-distance": ("거리의 제곱을 Eps와 그대로 비교한다.", EUCLIDEAN),
    "manhattan-distance": ("두 좌표의 차이를 더한 값을 거리로 쓴다.", EUCLIDEAN),
    "ids-from-one": ("id 대신 1부터 센 행 번호를 쓴다.", "입력의 첫 열에 있는 id를 그대로 쓴다."),
}


def _solve(mistake: str, case: Case) -> Files:
    problem = problem_of(case)
    rows = list(range(len(problem.points.ids)))
    rows = {"first-row-lost": rows[1:], "last-row-lost": rows[:-1]}.get(mistake, rows)
    clusters = _grow(mistake, problem, rows)
    noise = sorted(set(rows).difference(*clusters))
    if mistake == "noise-as-cluster" and noise:
        clusters.append(noise)
    if mistake == "noise-assumed" and not noise:
        clusters = clusters[1:]
    if mistake != "first-n":
        clusters.sort(key=len, reverse=mistake != "smallest-n")
    ids = range(1, len(rows) + 1) if mistake == "ids-from-one" else problem.points.ids
    return write_clusters(case.args[0], ([ids[row] for row in cluster] for cluster in clusters[: problem.wanted]))


def _neighbours(mistake: str, problem: Problem, rows: Sequence[int]) -> dict[int, list[int]]:
    reach = problem.eps**0.5 if mistake == "squared-distance" else problem.eps
    norm = 1 if mistake == "manhattan-distance" else 2
    xy, kept = problem.points.xy, np.array(rows, dtype=int)
    return {row: kept[np.linalg.norm(xy[kept] - xy[row], norm, axis=1) <= reach].tolist() for row in rows}


def _grow(mistake: str, problem: Problem, rows: Sequence[int]) -> list[list[int]]:
    near = _neighbours(mistake, problem, rows)
    cores = {row for row in rows if len(near[row]) >= problem.min_points}
    taken: set[int] = set()
    clusters = []
    for seed in rows:
        if seed in taken:
            continue
        taken.add(seed)
        if seed not in cores and mistake != "border-starts":
            if mistake != "noise-stays-noise":
                taken.remove(seed)
            continue
        cluster, pending = [seed], deque(near[seed])
        while pending:
            row = pending.popleft()
            if row in taken or (mistake == "cores-only" and row not in cores):
                continue
            taken.add(row)
            cluster.append(row)
            if mistake == "border-expands" or (row in cores and mistake != "no-expansion"):
                pending += near[row]
        clusters.append(cluster)
    return clusters


VARIANTS = tuple(
    Variant(name, mistake, remedy, partial(_solve, name), _WANTED if name in _IN_THE_CHOICE else None)
    for name, (mistake, remedy) in _MISTAKES.items()
)


def separating_cases() -> list[Case]:
    """Return the probes on border points, noise and the choice of clusters, and points that lie on a diagonal."""
    wanted = ("border-first", "shared-border", "border-seed", "no-noise", "much-noise", "largest-clusters")
    return [*(probe.case for probe in data.probes() if probe.case.id in wanted), data.diagonal()]
