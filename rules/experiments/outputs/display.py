"""A search as a table and a figure."""

import math
from collections.abc import Iterable, Sequence

from reference_impls.common.text import quote
from rules.finding import Figure, Series, Table
from rules.numerics.axes import Axis, Value, spell
from rules.numerics.search import Search


def estimates(search: Search) -> Table:
    """Each recovered value, with the range around it that gave the same output."""
    rows = []
    for index, axis in enumerate(search.axes):
        matching = search.matching(index)
        cells = [_shown(search.best[index]), ", ".join(map(_shown, matching)), ", ".join(map(_shown, axis.values))]
        if axis.numeric:
            cells[1:] = _span(matching) if search.varied(index) else "-", _span(axis.values)
        rows.append((quote(axis.name), _shown(axis.default), *cells))
    caption = "일치 범위는 다른 값을 추정값에 고정한 채 실행해 확인한 양 끝이다. 재지 않은 범위는 -로 적는다."
    return Table(("설정", "기본값", "추정값", "일치 범위", "탐색 범위"), tuple(rows), caption)


def figures(search: Search) -> tuple[Figure, ...]:
    """The model along each number that ended away from its default, or else along the one that was tried most."""
    numeric = [index for index, axis in enumerate(search.axes) if axis.numeric]
    if not numeric or not search.tried:
        return ()
    most = max(numeric, key=lambda index: len({point[index] for point in search.alike(search.best)}))
    return tuple(_figure(search, index) for index in search.moved or [most])


def _figure(search: Search, index: int) -> Figure:
    axis, best = search.axes[index], search.best
    mean, deviation = search.profile(index)
    series = [Series("평균 ± 2 표준편차", _places(axis, axis.values), _rounded(mean), _rounded(2 * deviation))]
    groups: dict[str, list[tuple[Value, float]]] = {"일치한 점": [], "실행한 점": [], "다른 설정도 바꾼 점": []}
    for point in search.alike(best):
        if (score := search.tried[point]) is not None:
            on_line = all(a == b for other, (a, b) in enumerate(zip(point, best, strict=True)) if other != index)
            name = "다른 설정도 바꾼 점" if not on_line else "일치한 점" if score == 1 else "실행한 점"
            groups[name].append((point[index], score))
    for name, points in groups.items():
        if points:
            series.append(Series(name, _places(axis, [x for x, _ in points]), _rounded([y for _, y in points])))
    caption = f"{quote(axis.name)} 값에 따라 결과 파일과 닮은 정도. 1이면 일치한다."
    return Figure("search", caption, tuple(series), f"log10 {axis.name}" if axis.log else axis.name, "닮은 정도")


def _places(axis: Axis, values: Iterable[Value]) -> tuple[float, ...]:
    return _rounded(math.log10(axis.magnitude(value)) if axis.log else float(value) for value in values)


def _rounded(numbers: Iterable[float]) -> tuple[float, ...]:
    return tuple(round(float(number), 5) for number in numbers)


def _shown(value: Value) -> str:
    if isinstance(value, bool):
        return "켬" if value else "끔"
    return (quote(value) if value else "없음") if isinstance(value, str) else spell(value)


def _span(values: Sequence[Value]) -> str:
    return "–".join(dict.fromkeys(map(spell, (*values[:1], *values[-1:]))))
