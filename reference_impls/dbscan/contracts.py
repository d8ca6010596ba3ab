"""What every DBSCAN keeps: what it compares with Eps is the Euclidean distance between two of the points."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from reference_impls.common.history import Breach, History, Step, is_number, origin
from reference_impls.common.task import Case, Files
from reference_impls.common.values import Values
from reference_impls.dbscan.files import problem_of
from reference_impls.dbscan.variants import EUCLIDEAN

_ENOUGH = 5  # distinct numbers, before a line is said to compare distances
_MOST_POINTS = 200
_TOLERANCE = 1e-3  # a program may round, or compute in single precision


def breaches(case: Case, outputs: Files, history: History) -> Iterator[Breach]:
    problem = problem_of(case)
    xy = problem.points.xy
    if not outputs or len(xy) > _MOST_POINTS:
        return
    gaps = np.abs(xy[:, None] - xy[None]).reshape(-1, 2)
    squares = np.unique((gaps**2).sum(axis=1))
    # A program may rule a pair out by one coordinate before it measures.
    lengths = np.concatenate([np.sqrt(squares), gaps.ravel(), xy.ravel()])
    comparable, squared = Values(lengths.tolist(), _TOLERANCE), Values(squares.tolist(), _TOLERANCE)
    on_the_way = Values(np.concatenate([lengths, squares, gaps.ravel() ** 2, [problem.eps]]).tolist(), _TOLERANCE)

    def is_wrong(value: object) -> bool:
        return isinstance(value, float) and value not in on_the_way

    for compared in _comparisons(history, problem.eps):
        off = [(step, number) for number, step in compared.items() if number not in comparable]
        if len(off) < _ENOUGH or 2 * len(off) < len(compared):
            continue
        step, number = off[0]
        if all(number in squared for _, number in off):
            observed = f"거리가 {number**0.5:.4f}인 두 점에서 Eps와 비교하는 값은 {number:.4f}이다."
            yield Breach("distance", step, "거리의 제곱을 Eps와 그대로 비교한다.", observed, EUCLIDEAN)
            continue
        step, number = next((each for each in off if is_wrong(each[1])), off[0])
        made = origin(step, is_wrong)
        if isinstance(made, Step) and made is not step and not any(map(is_wrong, made.inputs)):
            observed = f"Eps와 비교하는 값({number:.4f})이 입력의 어느 두 점 사이의 거리도 아니다."
            yield Breach("distance", made, "두 점 사이의 거리를 유클리드 거리와 다르게 계산한다.", observed, EUCLIDEAN)


def _comparisons(history: History, eps: float) -> list[dict[float, Step]]:
    """Return, for each line that decides by Eps and one fraction alone, the first step for each such fraction."""
    found: dict[tuple[str, int], dict[float, Step]] = defaultdict(dict)
    for step in history.steps:
        numbers = [value for value in step.inputs if is_number(value)]
        fractions = {number for number in numbers if number != eps and not float(number).is_integer()}
        if step.decision is not None and not step.computes and eps in numbers and len(fractions) == 1:
            found[step.place].setdefault(fractions.pop(), step)
    return list(found.values())
