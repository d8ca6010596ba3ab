"""What the lost and misplaced points of an output have in common, and its clusters as data for a picture."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from reference_impls.common.abilities import Plot
from reference_impls.common.description import Boundary, position_traits, shared_traits
from reference_impls.common.task import Case, Files
from reference_impls.dbscan.algorithm import NOISE, Structure
from reference_impls.dbscan.comparison import faults_by_convention, nearest_convention
from reference_impls.dbscan.files import Problem, problem_of, read_clusters

_NOUNS = {
    "lost-core": "빠진 점",
    "lost-border": "빠진 점",
    "stray": "클러스터에 잘못 들어간 점",
    "noise-cluster": "클러스터가 아닌데 파일로 쓴 점",
    "split": "따로 떨어져 나온 점",
}


def describe(case: Case, outputs: Files) -> list[str]:
    """Return Korean sentences about the points that are wrong under the convention closest to the output."""
    problem = problem_of(case)
    clusters = [file.rows for file in read_clusters(problem.points, outputs) if file.rows]
    tried = faults_by_convention(problem, clusters)
    convention = nearest_convention(tried)
    wrong: dict[str, set[int]] = {}
    for kind, _, rows in tried[convention]:
        if kind in _NOUNS:
            wrong.setdefault(_NOUNS[kind], set()).update(rows)
    traits = partial(_traits, problem, problem.structure(convention.more, convention.strict))
    everyone = range(len(problem.points.ids))
    sentences = [sentence for noun, rows in wrong.items() for sentence in shared_traits(noun, rows, everyone, traits)]
    if len(clusters) > 1 and len(set(clusters)) == 1:
        sentences.append(f"클러스터 파일 {len(clusters)}개의 내용이 모두 같다.")
    return sentences + list(_shift(problem, outputs))


def _traits(problem: Problem, structure: Structure, row: int) -> Iterator[str]:
    yield from position_traits(row, len(structure.cores), "입력")
    reaching = structure.reached_by[structure.border == row]
    if structure.cores[row] != NOISE:
        yield "핵심점이다"
        if row == np.argmax(structure.cores == structure.cores[row]):
            yield "자기 클러스터에서 맨 먼저 나오는 핵심점이다"
    elif len(reaching):
        yield Boundary("경계점이다")
        if row < np.argmax(np.isin(structure.cores, reaching)):
            yield Boundary("입력에서 자기 클러스터의 어느 핵심점보다 먼저 나온다")
    else:
        yield Boundary("잡음이다")
        gaps = np.linalg.norm(problem.points.xy[structure.border] - problem.points.xy[row], axis=1)
        if (gaps <= problem.eps).any():
            yield "핵심점이 아닌 경계점에서만 Eps 안에 있다"


def _shift(problem: Problem, outputs: Files) -> Iterator[str]:
    """Say so if the numbers written are those of the right points, counted in another way."""
    written = {int(word) for data in outputs.values() for word in data.split() if word.isdigit() and len(word) < 19}
    rows = {row for cluster in problem.clusters() for row in cluster.tolist()}
    ids = {problem.points.ids[row] for row in rows}
    if not written or written == ids:
        return
    if written == rows:
        yield "쓴 수는 맞는 점들의 id가 아니라, 0부터 센 행 번호와 같다."
    elif written == {point + 1 for point in ids}:
        yield "쓴 수는 모두 맞는 점의 id보다 1 크다."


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
