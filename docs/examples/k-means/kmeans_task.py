"""k-means as a task of its own, written only against `auditor.api`.

The handout: `kmeans.py POINTS K LABELS` reads one `x y` point a line. It starts from the first K points as centres,
runs Lloyd's algorithm with Euclidean distance until no point moves, and writes one label a line. Any labels will do.
"""

import posixpath
import random
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product

import lloyd
import numpy as np
from scipy.optimize import linear_sum_assignment

from auditor.api import (
    Breach,
    Call,
    Case,
    Files,
    Flaw,
    Formula,
    FormulaError,
    History,
    InputError,
    Metrics,
    Parameter,
    Plot,
    Probe,
    Variant,
    Verdict,
    origin,
)

_MOST_WATCHED = 14  # points, since every subset of them is tried
_ROUNDED = 0.005
_MISTAKES = {
    "one-round": ("점을 한 번만 배정하고 끝낸다.", "배정이 더 바뀌지 않을 때까지 배정과 중심 갱신을 되풀이한다."),
    "manhattan": ("거리를 좌표 차의 절댓값 합으로 잰다.", "좌표 차를 제곱해 더한 유클리드 거리를 쓴다."),
    "x-only": ("거리를 x 좌표만으로 잰다.", "두 좌표의 차를 모두 거리에 넣는다."),
    "floored-mean": ("중심의 좌표를 정수로 내림한다.", "평균을 구할 때 `//` 대신 `/` 연산자를 쓴다."),
    "truncated-input": ("입력 좌표의 소수점 아래를 버린다.", "좌표를 `float` 값으로 읽어 그대로 쓴다."),
}


class KMeans:
    """Meets `Task`, and `Delegable`, and the optional protocols that the comments below name."""

    name = "k-means"
    metric = "agreement"
    metric_label = "참조 구현과 같은 군집에 든 비율"
    higher_is_better = True
    keywords = ("kmeans", "k_means", "centroid", "cluster")
    libraries = ("sklearn.cluster.KMeans", "sklearn.cluster.k_means", "scipy.cluster.vq.kmeans2")
    parameters = (
        Parameter("input", ("input", "points", "data")),
        Parameter("number", ("k", "clusters")),
        Parameter("output", ("output", "labels")),
    )

    # Task

    def solve(self, case: Case, mistake: str = "") -> Files:
        labels = lloyd.cluster(_points(case), int(case.args[1]), mistake)
        return {case.args[2]: "".join(f"{label}\n" for label in labels).encode()}

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        paths = [path for path in written if posixpath.basename(path) == case.args[2]]
        return {case.args[2]: min(paths, key=len)} if paths else {}

    def judge(self, case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
        if not outputs:
            return Verdict("missing", "결과 파일을 쓰지 않았다.")
        if flaws := self.damage(case, outputs):
            return Verdict("wrong", flaws[0].text, {"agreement": 0}, tuple(flaws))
        total, misplaced = len(_points(case)), self._misplaced(case, outputs)
        metrics = {"agreement": 1 - len(misplaced) / total}
        if not misplaced:
            return Verdict("right", f"점 {total:,}개가 모두 참조 구현과 같은 군집에 든다.", metrics)
        text = f"점 {total:,}개 중 {len(misplaced):,}개가 참조 구현과 다른 군집에 든다."
        examples = tuple("{}행의 점 `{:g} {:g}`".format(row + 1, *_points(case)[row]) for row in misplaced[:2])
        return Verdict("wrong", text, metrics, (Flaw("misplaced", text, examples, case.args[2], misplaced[0] + 1),))

    def baselines(self, case: Case) -> Mapping[str, Metrics]:
        return {"모든 점을 한 군집으로": self.judge(case, {case.args[2]: b"0\n" * len(_points(case))}).metrics}

    def distance(self, case: Case, first: Files, second: Files) -> float:
        ours, theirs = _labels(case, first), _labels(case, second)
        if len(ours) != len(theirs) or not ours:
            return float(ours != theirs)
        return float(np.mean(_renamed(ours, theirs) != _numbered(theirs)))

    def damage(self, case: Case, outputs: Files) -> Sequence[Flaw]:
        lines, points = len(_labels(case, outputs)), len(_points(case))
        if lines == points:
            return ()
        return (Flaw("line-count", f"점은 {points:,}개인데 결과는 {lines:,}줄이다.", file=case.args[2]),)

    def generate(self, case_id: str, args: tuple[str, ...], seed: int) -> Case:
        return _blobs(case_id, args, size=60 * int(args[1]), seed=seed)

    def tiny(self) -> Case:
        return _case("tiny", [(0, 0), (20, 20), (1, 0), (21, 20), (0, 1), (20, 21)], k=2)

    def probes(self) -> Sequence[Probe]:
        return (
            Probe(_case("one-cluster", [(0, 0), (5, 5), (9, 1)], k=1), "K가 1인 입력", asked=True),
            Probe(_case("singletons", [(0, 0), (5, 5), (9, 1)], k=3), "점의 수와 K가 같은 입력", asked=True),
            Probe(
                _case("negative", [(-9, -9), (9, 9), (-8, -9), (8, 9)], k=2),
                "좌표가 음수인 입력",
                asked=True,
                story="두 점은 제3사분면에, 두 점은 제1사분면에 있어 둘씩 묶여야 한다.",
            ),
            Probe(
                _case("slow-start", [(0, 0), (1, 0), (2.5, 0), (4.5, 0), (7, 0), (30, 0)], k=2),
                "처음 두 중심이 붙어 있는 입력",
                asked=True,
                story="중심을 여러 번 옮겨야 멀리 있는 점 하나만 따로 남는다.",
            ),
        )

    # Generative

    def small_case(self, seed: int) -> Case:
        return _blobs(f"small-{seed}", _arguments(k=2 + seed % 2), size=6 + seed % 9, seed=seed)

    def smaller(self, case: Case) -> Iterator[Case]:
        points, k = _points(case), int(case.args[1])
        shorter = [points[: len(points) // 2], *(np.delete(points, row, axis=0) for row in range(len(points)))]
        for rest in shorter:
            if lloyd.is_unambiguous(rest, k):
                yield Case(case.id, case.args, {case.args[0]: _written(rest)})

    # Describable

    def describe(self, case: Case, outputs: Files) -> Sequence[str]:
        if self.damage(case, outputs):
            return ()
        sentences = []
        found, k = len(set(_labels(case, outputs))), int(case.args[1])
        if found != k:
            sentences.append(f"군집이 {k}개여야 하는데 {found}개다.")
        expected = _labels(case, self.solve(case))
        misplaced = self._misplaced(case, outputs)
        if len(misplaced) > 1 and len({expected[row] for row in misplaced}) == 1:
            sentences.append(f"다르게 묶인 점 {len(misplaced):,}개는 모두 참조 구현의 한 군집에 속한다.")
        return sentences

    # Fallible

    def variants(self) -> Sequence[Variant]:
        return [Variant(name, *texts, partial(self.solve, mistake=name)) for name, texts in _MISTAKES.items()]

    def separating_cases(self) -> Sequence[Case]:
        return [_blobs(f"separating-{seed}", _arguments(k=4), size=40, seed=seed) for seed in range(3)]

    # Watchable

    def watch_case(self) -> Case:
        return _blobs("watched", _arguments(k=3), size=12, seed=0)

    def recognise(self, name: str, calls: Sequence[Call]) -> Formula | None:
        """Recognise a function that takes two points and returns a distance between them."""
        if len(calls) < 10 or not all(
            len(call.arguments) == 2 and all(map(_is_point, call.arguments)) for call in calls
        ):
            return None
        gaps = np.abs([np.subtract(*call.arguments) for call in calls])
        values, squares = [call.value for call in calls], (gaps**2).sum(axis=1)
        if np.allclose(values, squares) or np.allclose(values, np.sqrt(squares)):
            return Formula("유클리드 거리")
        if np.allclose(values, gaps.sum(axis=1)):
            return Formula("유클리드 거리", FormulaError(calls[0], *_MISTAKES["manhattan"]))
        return None

    # Contracted

    def contract_cases(self) -> Sequence[Case]:
        return [self.watch_case()]

    def breaches(self, case: Case, outputs: Files, history: History) -> Iterator[Breach]:
        """Hold the centres to being means of points. They are whatever variable starts as the first K points."""
        points, k = _points(case), int(case.args[1])
        if len(points) > _MOST_WATCHED or not k < len(points) or not history.is_complete:
            return
        subsets = np.array(list(product((0, 1), repeat=len(points)))[1:])
        means = subsets @ points / subsets.sum(axis=1, keepdims=True)

        def is_wrong(value: object) -> bool:
            """Say whether a value is a centre that is no mean of any points, or K centres with such a one."""
            if _is_point(value):
                return not np.isclose(means, value, atol=_ROUNDED).all(axis=1).any()
            return _are_centres(value, k) and any(map(is_wrong, value))

        written = [(step, name, v) for step in history.steps for name, v in step.writes.items() if _are_centres(v, k)]
        holders = {(step.activation, name) for step, name, value in written if np.allclose(value, points[:k])}
        for holder in holders:
            # A centre may be a sum for a while, so only the last value has to be right.
            step, _, centres = [each for each in written if (each[0].activation, each[1]) == holder][-1]
            if is_wrong(centres):
                observed = "중심 ({:g}, {:g}) 좌표는 입력의 어떤 점들의 평균도 아니다.".format(
                    *next(filter(is_wrong, centres))
                )
                remedy = "그 군집에 든 점들의 좌표를 더해 점의 수로 나누고, 그 값을 그대로 쓴다."
                yield Breach(
                    "mean", origin(step, is_wrong), "중심을 군집의 평균이 아닌 곳으로 옮긴다.", observed, remedy
                )

    # Divisible

    def share(self, case: Case, outputs: Files, verdict: Verdict) -> float:
        """Count only what the program achieves beyond putting every point in one cluster."""
        [trivial] = (metrics["agreement"] for metrics in self.baselines(case).values())
        return max(verdict.metrics["agreement"] - trivial, 0) / (1 - trivial) if trivial < 1 else 0

    # Plottable

    def plot(self, case: Case, outputs: Files) -> Plot:
        points, expected = _points(case), _labels(case, self.solve(case))
        ours = np.full(len(points), -1) if self.damage(case, outputs) else _renamed(_labels(case, outputs), expected)
        columns = (points[:, 0], points[:, 1], ours, _numbered(expected))
        return Plot(*(tuple(column.tolist()) for column in columns))

    def _misplaced(self, case: Case, outputs: Files) -> list[int]:
        """Return the rows that lie in another cluster than the reference's, under the best renaming of labels."""
        expected = _labels(case, self.solve(case))
        return np.flatnonzero(_renamed(_labels(case, outputs), expected) != _numbered(expected)).tolist()


def _is_point(argument: object) -> bool:
    is_pair = isinstance(argument, (list, tuple)) and len(argument) == 2
    return is_pair and all(isinstance(x, (int, float)) for x in argument)


def _are_centres(value: object, k: int) -> bool:
    return isinstance(value, tuple) and len(value) == k and all(map(_is_point, value))


def _numbered(labels: Sequence[str]) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _renamed(labels: Sequence[str], like: Sequence[str]) -> np.ndarray:
    """Number the labels so that as many as possible equal `_numbered(like)`, with no two labels given one number."""
    ours, theirs = _numbered(labels), _numbered(like)
    size = max(ours.max(), theirs.max()) + 1
    shared = np.zeros((size, size))
    np.add.at(shared, (ours, theirs), 1)
    return linear_sum_assignment(shared, maximize=True)[1][ours]


def _labels(case: Case, outputs: Files) -> list[str]:
    """A program may write anything, so this never raises."""
    lines = outputs.get(case.args[2], b"").decode(errors="replace").splitlines()
    return [line.strip() for line in lines if line.strip()]


def _points(case: Case) -> np.ndarray:
    try:
        return np.array(case.inputs[case.args[0]].split(), dtype=float).reshape(-1, 2)
    except ValueError as error:
        raise InputError(f"{case.args[0]}: 줄마다 수가 두 개씩 있어야 한다.") from error


def _blobs(case_id: str, args: tuple[str, ...], size: int, seed: int) -> Case:
    """Draw overlapping groups of points, again and again until the answer is unambiguous."""
    draw, k = random.Random(seed), int(args[1])
    while True:
        centres = [(draw.uniform(0, 10), draw.uniform(0, 10)) for _ in range(k)]
        points = np.round([[draw.gauss(middle, 1.5) for middle in draw.choice(centres)] for _ in range(size)], 1)
        if lloyd.is_unambiguous(points, k):
            return Case(case_id, args, {args[0]: _written(points)})


def _case(case_id: str, points: Sequence[tuple[float, float]], k: int) -> Case:
    return Case(case_id, _arguments(k), {"points.txt": _written(np.array(points))})


def _arguments(k: int) -> tuple[str, ...]:
    return "points.txt", str(k), "labels.txt"


def _written(points: np.ndarray) -> bytes:
    return "".join(f"{x:g} {y:g}\n" for x, y in points).encode()


TASK = KMeans()
