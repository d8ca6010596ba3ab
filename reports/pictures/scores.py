"""A class's scores and run times on one case, against the reference and the baselines."""

import math
from collections.abc import Mapping

from reference_impls.common.text import quote
from reports.layout.blocks import Picture
from reports.layout.prose import number
from reports.pictures.svg import WIDTH, Scale, colour, element, legend, path, svg, tip, x_axis, y_axis
from reports.record.model import AssignmentResult, CaseResult

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, WIDTH - 14, 26, 220
_SHORTEST = 0.01  # seconds; a log axis has no zero


def scores_picture(assignment: AssignmentResult, cases: Mapping[str, CaseResult]) -> Picture | None:
    """A point for each submission that has a score."""
    metric = assignment.metric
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
    up = Scale.fit([*(case.metrics[metric] for case in scored.values()), *yardsticks.values()], _BOTTOM, _TOP)
    marks = [*x_axis(across, _TOP, _BOTTOM, "CPU 시간(초)"), *y_axis(up, _LEFT, _RIGHT, assignment.metric_label)]
    for index, value in enumerate(yardsticks.values(), 1):
        marks.append(path([(_LEFT, up(value)), (_RIGHT, up(value))], f"mark {colour(index)}"))
    if metric in first.reference:
        marks.append(path([(across(own_time), _TOP), (across(own_time), _BOTTOM)], f"mark {colour(1)}"))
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
        caption, [svg(WIDTH, _BOTTOM + 44 + 18 * len(labels), caption, [*marks, *legend(labels, _BOTTOM + 54)])]
    )
