"""Points of our own. In the small inputs every accepted convention gives the same clusters."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from reference_impls.common.lines import write_rows
from reference_impls.common.task import Case, Probe
from reference_impls.dbscan.comparison import LARGEST_ONLY
from reference_impls.dbscan.files import write_clusters

Point = tuple[float, float]
INPUT_NAME = "input3.txt"
_NOISE = [(45.5, 3.5), (3.5, 55.5), (52.5, 47.5)]


def write_points(points: Sequence[Point], ids: Sequence[int] = ()) -> bytes:
    return write_rows((i, f"{x:.6f}", f"{y:.6f}") for i, (x, y) in zip(ids or range(len(points)), points, strict=True))


def scatter(name: str, args: tuple[str, ...], size: int, seed: int) -> Case:
    """Discs in thin noise. The area grows with `size`, so a point has about as many neighbours at any size."""
    rng, count, eps, min_points = Random(seed), int(args[1]), float(args[2]), int(args[3])
    noise = size // 40
    radius = eps * math.sqrt((size - noise) / count / (3 * min_points + 6))
    step, across = 3 * radius + 4 * eps, math.ceil(math.sqrt(count))
    points = [((rng.uniform(0, across * step), rng.uniform(0, across * step)), -1) for _ in range(noise)]
    for index in range(size - noise):
        disc, angle, reach = index % count, rng.uniform(0, math.tau), radius * math.sqrt(rng.random())
        x, y = (disc % across + 0.5) * step, (disc // across + 0.5) * step
        points.append(((x + reach * math.cos(angle), y + reach * math.sin(angle)), disc))
    rng.shuffle(points)
    ideal = write_clusters(args[0], ([i for i, (_, d) in enumerate(points) if d == disc] for disc in range(count)))
    answers = {file.replace(".txt", "_ideal.txt"): ids for file, ids in ideal.items()}
    return Case(name, args, {args[0]: write_points([point for point, _ in points])}, answers)


def _strip(x: float, y: float, length: int) -> list[Point]:
    """A dense band, longer than Eps, of core points only."""
    rng = Random(length)
    return [
        (x + 0.6 * column + rng.uniform(-0.03, 0.03), y + 0.6 * row + rng.uniform(-0.03, 0.03))
        for column in range(length)
        for row in (-1, 0, 1)
    ]


def _bands() -> list[Point]:
    points = [*_strip(10, 10, 10), *_strip(30, 20, 8), *_strip(15, 35, 6)]
    Random(0).shuffle(points)
    return points


def _case(name: str, points: Sequence[Point], wanted: int = 3, eps: str = "2", ids: Sequence[int] = ()) -> Case:
    return Case(name, (INPUT_NAME, str(wanted), eps, "4"), {INPUT_NAME: write_points(points, ids)})


def _usual() -> list[Point]:
    bands = _bands()
    return [*bands[:30], *_NOISE, *bands[30:]]


def tiny() -> Case:
    return _case("tiny", _usual())


def diagonal() -> Case:
    """Return two dense groups that one diagonal step of 0.9 Eps joins, with a border point and noise behind it."""
    joined = [*_strip(10, 10, 4), *_strip(13.1, 12.5, 3)]
    return _case("diagonal", [*joined, (9.0, 10.0), (7.2, 10.0), (5.4, 10.0), *_strip(30, 20, 5)], wanted=2)


def borderline_cores() -> Case:
    """Return two clusters whose tails hang on a point with MinPts neighbours, and on one with one more."""
    points: list[Point] = []
    for y, tail in ((10.0, 2), (20.0, 3)):
        points += [*_strip(10, y, 5), (8.8, y), (7.2, y), *((5.4, y + 0.1 * step) for step in range(tail))]
    return _case("borderline-cores", [*points, *_NOISE], wanted=2)


def _largest_last() -> Case:
    """Return four clusters of which the second and the fourth are the largest."""
    points = [*_strip(10, 10, 5), *_strip(30, 20, 12), *_NOISE, *_strip(15, 35, 4), *_strip(30, 50, 9)]
    return replace(_case("largest-clusters", points, wanted=2), answers={LARGEST_ONLY: b""})


def probes() -> list[Probe]:
    usual = _usual()
    tips, borders = [(9.0, 10.0), (29.0, 20.0)], [(7.2, 10.0), (27.2, 20.0)]  # only its tip reaches a border point
    facing = [*_strip(1.4, 10, 4), (4.2, 10.0), (5.4, 10.0)]
    sparse = [(60.5 + 5 * (index % 6), 5.5 + 5 * (index // 6)) for index in range(24)]
    return [
        Probe(
            _case("border-first", [*borders, *usual, *tips]),
            "클러스터보다 먼저 나오는 경계점",
            True,
            "경계점이 입력의 맨 앞에 있다. 처음에는 잡음으로 보여도, 나중에 핵심점에서 닿으면 그 클러스터에 속한다.",
            "border",
        ),
        Probe(
            _case("shared-border", [*usual, *facing, *tips, borders[0]], wanted=4),
            "두 클러스터 사이의 경계점",
            True,
            "경계점 하나가 두 클러스터에서 모두 닿는다. 어느 쪽에 넣어도 되지만 두 클러스터를 이어서는 안 된다.",
            "border",
        ),
        Probe(
            _case("border-seed", [borders[0], *usual, *facing, *tips], wanted=4),
            "맨 앞에 나오는, 두 클러스터 사이의 경계점",
            True,
            "첫 점은 두 클러스터에서 모두 닿는 경계점이다. 핵심점이 아니므로 여기서 클러스터를 시작하면 안 된다.",
            "border",
        ),
        Probe(
            _case("no-noise", _bands()),
            "잡음이 하나도 없는 입력",
            True,
            "모든 점이 세 클러스터 중 하나에 속한다.",
        ),
        Probe(
            _case("much-noise", [*usual, *sparse]),
            "잡음이 가장 작은 클러스터보다 많은 입력",
            True,
            "잡음이 가장 작은 클러스터의 점보다 많다. 그래도 잡음은 클러스터가 아니다.",
        ),
        Probe(
            _case("more-clusters", usual, wanted=2),
            "클러스터가 n개보다 많은 입력",
            True,
            "클러스터는 3개이고 n은 2다.",
        ),
        Probe(
            _largest_last(),
            "큰 클러스터가 뒤에 나오는 입력",
            True,
            "점이 15개, 36개, 12개, 27개인 클러스터가 차례로 나오고 n은 2다. 명세가 제시한 기준은 점의 수다.",
            "more-clusters",
        ),
        Probe(
            _case("long-cluster", [(1 + 0.6 * step, 10 + 0.01 * (step % 7)) for step in range(150)], wanted=1),
            "모든 점이 한 줄로 이어진 입력",
            True,
            "점 150개가 사슬처럼 이어져 클러스터 하나를 이룬다.",
        ),
        Probe(
            _case("fewer-clusters", usual, wanted=5),
            "클러스터가 n개보다 적은 입력",
            False,
            "클러스터는 3개이고 n은 5다. 찾은 3개만 쓰면 된다.",
        ),
        Probe(
            _case("odd-ids", usual, ids=[1000 + 7 * index for index in range(len(usual))]),
            "id가 행 번호와 다른 입력",
            False,
            "id가 0부터 차례로 붙지 않고 1000, 1007, 1014 순으로 이어진다.",
        ),
        Probe(
            _case("fractional-eps", [(x / 4, y / 4) for x, y in usual], eps="0.5"),
            "소수점이 있는 Eps",
            False,
            "좌표의 단위가 작아서 Eps가 0.5다.",
        ),
    ]
