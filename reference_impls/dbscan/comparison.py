"""Clusters are judged by the definition of DBSCAN. The course's ideal files only give a score."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from reference_impls.common.lines import NOTHING_WRITTEN, Line, flaws
from reference_impls.common.task import Case, Files, Flaw, Verdict
from reference_impls.dbscan.algorithm import NOISE, Structure
from reference_impls.dbscan.files import Problem, WrittenCluster, cluster_name, problem_of, read_clusters
from reference_impls.dbscan.scores import Cluster, scores


@dataclass(frozen=True)
class Convention:
    more: int  # MinPts may leave out the point itself, and may have to be exceeded: each asks for one more
    strict: bool
    adopts: bool  # points outside the clusters are put into a cluster near them, on purpose

    @property
    def name(self) -> str:
        return f"minpts+{self.more} {'<' if self.strict else '<='}eps{' adopts' if self.adopts else ''}"


CONVENTIONS = tuple(Convention(m, s, a) for a, m, s in product((False, True), (0, 1, 2), (False, True)))
_MOSTLY = 0.8
LARGEST_ONLY = "largest-only"  # among a case's answers, this name says that the largest clusters must be the ones kept
_CLEARLY_LARGER = 1.3
Fault = tuple[str, str, Collection[int]]  # kind, text, and the points concerned


def judge(case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
    problem = problem_of(case)
    if not outputs and problem.structure().count:
        return NOTHING_WRITTEN
    written = read_clusters(problem.points, outputs)
    clusters = [file.rows for file in written if file.rows]
    tried = faults_by_convention(problem, clusters, conventions)
    closest = nearest_convention(tried)
    errors = [
        *_unknown_ids(written),
        *(
            flaw
            for kind, text, rows in tried[closest]
            for flaw in flaws(kind, text, [Line(0, f"id {problem.points.ids[row]}") for row in sorted(rows)])
        ),
    ]
    if LARGEST_ONLY in case.answers and not errors:
        errors += _smaller_kept(problem, closest, clusters)
    metrics, form = scores(case, clusters), tuple(_form(case, problem, written))
    times = Counter(row for cluster in clusters for row in cluster)
    shared = [Line(0, f"id {problem.points.ids[row]}") for row in sorted(times) if times[row] > 1]
    if errors:
        errors += flaws("overlap", "클러스터끼리 겹쳐서 점 {n}개가 두 파일 이상에 들어 있다.", shared)
        return Verdict("wrong", " ".join(flaw.text for flaw in errors), metrics, tuple(errors), form)
    # In a right result, a point that lies in two clusters belongs to each by the definition.
    form += tuple(flaws("shared", "어느 쪽에 넣어도 되는 점 {n}개를 한쪽이 아니라 양쪽 파일에 다 썼다.", shared))
    same = set(clusters) == {frozenset(rows.tolist()) for rows in problem.clusters()}
    summary = f"클러스터 {len(clusters)}개가 " + (
        "점 하나까지 참조 구현과 같다." if same else "허용되는 관례 안에서 참조 구현과 일치한다."
    )
    if case.answers.keys() - {LARGEST_ONLY}:
        summary += f" 정답 파일과의 평균 Jaccard 유사도는 {metrics['jaccard']:.4f}이다."
    if closest.adopts and not same:
        summary += " 클러스터 밖의 점을 가까운 클러스터에 붙이는 후처리는 감안했다."
    followed = frozenset(c.name for c, faults in tried.items() if not faults and c.adopts == closest.adopts)
    return Verdict("right", summary, metrics, format_flaws=form, conventions=followed)


def faults_by_convention(
    problem: Problem, clusters: Sequence[Cluster], accepted: frozenset[str] | None = None
) -> dict[Convention, list[Fault]]:
    """Return what is wrong with the clusters under each convention, or under the accepted ones only."""
    return {c: _faults(problem, c, clusters) for c in CONVENTIONS if not accepted or c.name in accepted}


def nearest_convention(tried: Mapping[Convention, Sequence[Fault]]) -> Convention:
    """Return the convention under which the fewest points are wrong."""
    return min(tried, key=lambda c: (bool(tried[c]), c.adopts, sum(len(rows) for _, _, rows in tried[c])))


def _faults(problem: Problem, convention: Convention, clusters: Sequence[Cluster]) -> list[Fault]:
    structure = problem.structure(convention.more, convention.strict)
    cores, reach = structure.cores.tolist(), _reach(structure)
    homes: dict[int, Cluster] = {}  # the file that stands for each true cluster
    coreless: list[int] = []
    split: list[int] = []
    for cluster in sorted(clusters, key=len, reverse=True):
        votes = Counter(cores[row] for row in cluster if cores[row] != NOISE)
        if not votes:
            coreless += cluster
        elif homes.setdefault(min(votes, key=lambda label: (-votes[label], label)), cluster) is not cluster:
            split += cluster
    placed = frozenset().union(*clusters)
    lost = [row for row, label in enumerate(cores) if label in homes and row not in placed]
    lost_border = [row for row, labels in reach.items() if labels <= homes.keys() and row not in placed]
    strangers = [
        row for label, home in homes.items() for row in home if cores[row] != label and label not in reach.get(row, ())
    ]
    if convention.adopts:
        complete = len(homes) >= min(problem.wanted, structure.count)
        outsiders = {row for row in strangers if cores[row] == NOISE or (complete and cores[row] not in homes)}
        if outsiders and _adopted(problem, homes, list(outsiders)):
            strangers = [row for row in strangers if row not in outsiders]
    merged = [row for row in strangers if cores[row] != NOISE]
    short = len(homes) < min(problem.wanted, structure.count) and not merged
    unwritten = [row for row, label in enumerate(cores) if short and label not in (NOISE, *homes) and row not in placed]
    too_few = f"클러스터를 {len(homes)}개만 써서" if homes else "맞는 클러스터가 하나도 없어"
    noise = coreless if short or len(clusters) <= problem.wanted else []
    faults: list[Fault] = [
        ("noise-cluster", "잡음 {n}개를 클러스터로 썼다.", noise),
        ("missing-cluster", f"{too_few} 핵심점 {{n}}개가 빠졌다.", unwritten),
        ("merged", "서로 다른 클러스터가 합쳐져 핵심점 {n}개가 남의 클러스터에 들어 있다.", merged),
        ("split", "한 클러스터가 쪼개져 점 {n}개가 따로 나왔다.", split),
        ("lost-core", "핵심점 {n}개가 클러스터에서 빠졌다.", lost),
        ("lost-border", "경계점 {n}개가 클러스터에서 빠졌다.", lost_border),
        ("stray", "핵심점에서 닿지 않는 점 {n}개가 클러스터에 들어 있다.", set(strangers) - set(merged)),
    ]
    return [fault for fault in faults if fault[2]]


def _smaller_kept(problem: Problem, convention: Convention, clusters: Sequence[Cluster]) -> list[Flaw]:
    """Report a cluster that was left out for a clearly smaller one, whoever gets the contested border points.

    Writing every cluster is only a matter of form, since the handout leaves it optional to drop any.
    """
    structure, placed = problem.structure(convention.more, convention.strict), frozenset().union(*clusters)
    cores = [np.flatnonzero(structure.cores == label).tolist() for label in range(structure.count)]
    kept = [
        len(rows) + int((structure.reached_by == label).sum())
        for label, rows in enumerate(cores)
        if not placed.isdisjoint(rows)
    ]
    dropped = max((rows for rows in cores if placed.isdisjoint(rows)), key=len, default=[])
    if dropped and len(kept) > problem.wanted:
        return [Flaw("kept-too-many", f"클러스터 일부를 버리고도 {problem.wanted}개가 아니라 {len(kept)}개를 남겼다.")]
    if not kept or len(dropped) < _CLEARLY_LARGER * min(kept):
        return []
    text = f"점이 {min(kept):,}개인 클러스터를 남기고, 핵심점만 {{n}}개인 더 큰 클러스터를 버렸다."
    return flaws("smaller-kept", text, [Line(0, f"id {problem.points.ids[row]}") for row in dropped])


def _adopted(problem: Problem, homes: Mapping[int, Cluster], outsiders: Sequence[int]) -> bool:
    """Adoption on purpose goes to a near cluster, by member or by centre. Noise that is filed under -1 does not."""
    from scipy.spatial.distance import cdist

    sample, xy = sorted(outsiders)[:: len(outsiders) // 100 + 1], problem.points.xy
    members = [xy[sorted(home.difference(outsiders))] for home in homes.values()]
    by_member = np.argmin([cdist(xy[sample], points).min(axis=1) for points in members], axis=0)
    by_centre = cdist(xy[sample], [points.mean(axis=0) for points in members]).argmin(axis=1)
    files = list(homes.values())
    near = sum(row in files[a] or row in files[b] for row, a, b in zip(sample, by_member, by_centre, strict=True))
    return near >= _MOSTLY * len(sample)


def _reach(structure: Structure) -> dict[int, set[int]]:
    """The clusters that reach each border point."""
    reach = defaultdict(set)
    for row, label in zip(structure.border.tolist(), structure.reached_by.tolist(), strict=True):
        reach[row].add(label)
    return dict(reach)


def _each(written: Sequence[WrittenCluster], kind: str, text: str) -> list[Flaw]:
    lines = [(file.name, line) for file in written for line in getattr(file, kind)]
    return flaws(kind, text, [line for _, line in lines], lines[0][0]) if lines else []


def _unknown_ids(written: Sequence[WrittenCluster]) -> list[Flaw]:
    return _each(written, "unknown", "입력에 없는 id를 쓴 줄이 {n}개 있다.")


def _form(case: Case, problem: Problem, written: Sequence[WrittenCluster]) -> list[Flaw]:
    form = [
        *_each(written, "repeated", "한 파일에 같은 id를 다시 쓴 줄이 {n}개 있다."),
        *_each(written, "loose", "정수 id 하나만 쓰지 않은 줄이 {n}개 있다."),
        *_each(written, "unread", "id로 읽을 수 없는 줄이 {n}개 있다."),
    ]
    if (count := sum(bool(file.rows) for file in written)) > problem.wanted:
        form.append(Flaw("surplus", f"클러스터 파일을 {problem.wanted}개가 아니라 {count}개 썼다."))
    elif {file.name for file in written} != {cluster_name(case.args[0], index) for index in range(len(written))}:
        form.append(Flaw("numbering", "클러스터 파일의 번호가 0부터 차례로 붙지 않았다."))
    return form


def distance(case: Case, first: Files, second: Files) -> float:
    """One less the mean overlap of each point's cluster with its best match. Contested border points are left out."""
    if first == second:
        return 0.0
    problem = problem_of(case)
    ours, theirs = ({file.rows for file in read_clusters(problem.points, files)} for files in (first, second))
    if ours == theirs:
        return 0.0
    borders = (problem.structure(more).border for more in (0, 1, 2))
    contested = {row for border in borders for row in np.flatnonzero(np.bincount(border) > 1).tolist()}
    sides = [[rows - contested for rows in side if rows - contested] for side in (ours, theirs)]
    overlap = sum(
        len(rows) * max((len(rows & other) / len(rows | other) for other in others), default=0)
        for side, others in (sides, sides[::-1])
        for rows in side
    )
    total = sum(len(rows) for side in sides for rows in side)
    return 1 - overlap / total if total else 0.0


def damage(case: Case, outputs: Files) -> list[Flaw]:
    return _unknown_ids(read_clusters(problem_of(case).points, outputs))
