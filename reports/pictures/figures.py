"""The four kinds of `Figure`, and a class's scores, drawn."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat

from reference_impls.common.text import quote
from reports.layout.blocks import Picture
from reports.layout.prose import number
from reports.pictures.svg import COLOURS, WIDTH, Scale, colour, element, legend, path, svg, text, tip, x_axis, y_axis
from reports.record.model import AssignmentResult, CaseResult
from rules.finding import Figure, Series

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, WIDTH - 14, 26, 200
_PANEL, _ROW, _FEW = 320, 50, 100
_SHORTEST = 0.01  # seconds; a log axis has no zero


def picture(figure: Figure) -> Picture | None:
    """Return a figure as a picture, or None if it holds nothing that can be drawn."""
    series = tuple(kept for one in figure.series if (kept := _drawable(one, figure.kind)).x)
    if not series:
        return None
    figure = replace(figure, series=series)
    if figure.kind == "clusters":
        return Picture(figure.caption, list(_clusters(figure)))
    return Picture(figure.caption, [_spread(figure) if figure.kind == "spread" else _curves(figure)])


def _drawable(series: Series, kind: str) -> Series:
    heights = repeat(0.0) if kind == "spread" else series.y
    points = zip(series.x, heights, chain(series.spread, repeat(0.0)), chain(series.groups, repeat(0)), strict=False)
    kept = [p for p in points if all(map(math.isfinite, p)) and (kind != "growth" or min(p[:2]) > 0)]
    return Series(series.label, *zip(*kept, strict=True)) if kept else Series(series.label, ())


def _clusters(figure: Figure) -> Iterator[str]:
    xs, ys = [x for s in figure.series for x in s.x], [y for s in figure.series for y in s.y]
    height = round(_PANEL * min(max((max(ys) - min(ys)) / (max(xs) - min(xs) or 1), 0.5), 1))
    across, up = Scale.fit(xs, 0, _PANEL), Scale.fit(ys, height + 22, 22)
    for series in figure.series:
        groups: dict[int, set[tuple[int, int]]] = defaultdict(set)
        for x, y, group in zip(series.x, series.y, series.groups, strict=True):
            groups[group].add((round(across(x)), round(up(y))))
        size = "points" if len(series.x) > _FEW else "points few"
        dots = (
            element("path", d="".join(f"M{x} {y}h0" for x, y in sorted(points)), kind=f"{size} {colour(group)}")
            for group, points in sorted(groups.items())
        )
        frame = element("rect", x=0.5, y=22, width=_PANEL - 1, height=height, rx=4, kind="grid")
        marks = [text(0, 14, series.label), frame, *dots, *_cluster_legend(sorted(groups), height + 39)]
        yield svg(_PANEL, height + 45, series.label, marks)


def _cluster_legend(groups: Sequence[int], y: float) -> Iterator[str]:
    clusters = [group for group in groups if group >= 0]
    for index, group in enumerate(clusters[:COLOURS]):
        yield element("circle", cx=5 + 9 * index, cy=y - 4, r=4, kind=f"dot {colour(group)}")
    yield text(4 + 9 * len(clusters[:COLOURS]), y, f"클러스터 {len(clusters)}개", kind="tick")
    if len(clusters) < len(groups):
        yield element("circle", cx=175, cy=y - 4, r=4, kind="dot noise")
        yield text(183, y, "클러스터에 없는 점", kind="tick")


def _spread(figure: Figure) -> str:
    bottom = _ROW * len(figure.series) + 4
    across = Scale.fit((x for series in figure.series for x in series.x), 20, WIDTH - 20)
    marks = list(x_axis(across, 4, bottom, figure.x_label))
    for index, series in enumerate(figure.series):
        middle, stacked = _ROW * index + 36, Counter[int]()
        marks.append(text(20, middle - 18, series.label))
        if len(series.x) == 1:
            marks.append(path([(across(series.x[0]), 4), (across(series.x[0]), bottom)], f"mark {colour(index)}"))
        for x in series.x:
            level = stacked[round(across(x) / 6)] % 5
            stacked[round(across(x) / 6)] += 1
            y = middle + (level + 1) // 2 * 5 * (-1) ** level
            marks.append(element("circle", tip(number(x)), cx=across(x), cy=y, r=4, kind=f"dot {colour(index)}"))
    return svg(WIDTH, bottom + 40, figure.caption, marks)


def _curves(figure: Figure) -> str:
    """Growth draws every series as a line on log axes; a search only its first, inside its band."""
    log = figure.kind == "growth"
    bounds = [
        y if log else y + side * w
        for s in figure.series
        for y, w in zip(s.y, s.spread, strict=True)
        for side in (-1, 1)
    ]
    across = Scale.fit((x for series in figure.series for x in series.x), _LEFT, _RIGHT, log)
    up = Scale.fit(bounds, _BOTTOM, _TOP, log)
    marks = [*x_axis(across, _TOP, _BOTTOM, figure.x_label), *y_axis(up, _LEFT, _RIGHT, figure.y_label)]
    for index, series in enumerate(figure.series):
        points, ink = sorted(zip(series.x, series.y, series.spread, strict=True)), colour(index)
        if not log and index == 0:
            edge = [(across(x), up(y + w)) for x, y, w in points] + [(across(x), up(y - w)) for x, y, w in points[::-1]]
            marks.append(path(edge, f"band {ink}"))
        if log or index == 0:
            marks.append(path([(across(x), up(y)) for x, y, _ in points], f"line {ink}"))
        if log or index > 0:
            marks += [
                element("circle", tip(f"{number(x)}: {number(y)}"), cx=across(x), cy=up(y), r=3.5, kind=f"dot {ink}")
                for x, y, _ in points
            ]
    marks += legend([series.label for series in figure.series], _BOTTOM + 54)
    return svg(WIDTH, _BOTTOM + 44 + 18 * len(figure.series), figure.caption, marks)


def scores_picture(assignment: AssignmentResult, cases: Mapping[str, CaseResult]) -> Picture | None:
    """Draw a class's scores and run times on one case, against the reference and the baselines."""
    metric, bottom = assignment.metric, _BOTTOM + 20
    scored = {who: case for who, case in cases.items() if math.isfinite(case.metrics.get(metric, math.nan))}
    if not scored:
        return None
    first = next(iter(scored.values()))
    yardsticks = {
        name: s[metric] for name, s in {"참조 구현": first.reference, **first.baselines}.items() if metric in s
    }
    times = {who: max(case.cpu or 0, _SHORTEST) for who, case in scored.items()}
    own_time = max(first.reference_cpu or 0, _SHORTEST)
    across = Scale.fit([*times.values(), own_time], _LEFT, _RIGHT, log=True)
    up = Scale.fit([*(case.metrics[metric] for case in scored.values()), *yardsticks.values()], bottom, _TOP)
    marks = [*x_axis(across, _TOP, bottom, "CPU 시간(초)"), *y_axis(up, _LEFT, _RIGHT, assignment.metric_label)]
    for index, value in enumerate(yardsticks.values(), 1):
        marks.append(path([(_LEFT, up(value)), (_RIGHT, up(value))], f"mark {colour(index)}"))
    if metric in first.reference:
        marks.append(path([(across(own_time), _TOP), (across(own_time), bottom)], f"mark {colour(1)}"))
    for who, case in scored.items():
        words = tip(f"{quote(who)}: {number(case.metrics[metric])}, {number(times[who])}초")
        ink = "dot c0" if case.quality == "right" else "dot c0 hollow"
        marks.append(element("circle", words, cx=across(times[who]), cy=up(case.metrics[metric]), r=4, kind=ink))
    labels = [
        "제출물 (속이 빈 점은 맞지 않거나 낮은 결과)",
        *(f"{name} {number(value)}" for name, value in yardsticks.items()),
    ]
    caption = f"{quote(first.id)} 케이스, 제출물 {len(scored)}개. 세로 점선은 시작 비용을 뺀 참조 구현의 시간이다."
    return Picture(
        caption, [svg(WIDTH, bottom + 44 + 18 * len(labels), caption, [*marks, *legend(labels, bottom + 54)])]
    )
