"""SVG elements, scales and axes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

from reports.layout.prose import to_plain

WIDTH, COLOURS = 440, 8


def element(name: str, content: Iterable[str] = (), **attributes: str | float) -> Markup:
    """An element whose attributes and plain-string content are escaped. `kind` is its class."""
    pairs = "".join(
        f' {"class" if key == "kind" else key.replace("_", "-")}="{_value(value)}"' for key, value in attributes.items()
    )
    return Markup(f"<{name}{pairs}>{''.join(map(escape, content))}</{name}>")


def _value(value: str | float) -> str:
    return escape(value) if isinstance(value, str) else f"{round(value, 1):g}"


def svg(width: float, height: float, title: str, content: Iterable[str]) -> Markup:
    box = f"0 0 {width:g} {height:g}"
    return element("svg", content, viewBox=box, width=width, kind="plot", role="img", aria_label=to_plain(title))


def text(x: float, y: float, words: str, anchor: str = "start", kind: str = "label") -> Markup:
    return element("text", [to_plain(words)], x=x, y=y, text_anchor=anchor, kind=kind)


def tip(words: str) -> list[Markup]:
    """What a pointer shows over a mark."""
    return [element("title", [to_plain(words)])]


def path(points: Iterable[tuple[float, float]], kind: str) -> Markup:
    return element("path", d="M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points), kind=kind)


def colour(index: int) -> str:
    return "noise" if index < 0 else f"c{index % COLOURS}"


@dataclass(frozen=True)
class Scale:
    """Maps values from `low`..`high` onto `start`..`end`. With `log`, the bounds are exponents of ten."""

    low: float
    high: float
    start: float
    end: float
    log: bool = False

    @classmethod
    def fit(cls, values: Iterable[float], start: float, end: float, log: bool = False) -> "Scale":
        known = [math.log10(value) if log else value for value in values]
        low, high = min(known), max(known)
        margin = (high - low) * 0.07 if high - low > abs(high) * 1e-9 else abs(high) * 0.05 or 1
        return cls(low - margin, high + margin, start, end, log)

    def __call__(self, value: float) -> float:
        share = ((math.log10(value) if self.log else value) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)

    def ticks(self) -> list[float]:
        """Up to about six round values."""
        if self.log:
            powers = range(math.floor(self.low), math.ceil(self.high) + 1)
            steps = (1, 2, 5) if self.high - self.low < 2.2 else (1,)
            values = [step * 10.0**power for power in powers for step in steps]
            inside = [value for value in values if self.low <= math.log10(value) <= self.high]
            return inside[:: len(inside) // 8 + 1] or [float(f"{10 ** ((self.low + self.high) / 2):.2g}")]
        rough = (self.high - self.low) / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        return [index * step for index in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def x_axis(scale: Scale, top: float, bottom: float, label: str) -> Iterator[Markup]:
    for tick in scale.ticks():
        yield path([(scale(tick), top), (scale(tick), bottom)], "grid")
        yield text(scale(tick), bottom + 15, f"{tick:,.7g}", "middle", "tick")
    yield text((scale.start + scale.end) / 2, bottom + 33, label, "middle")


def y_axis(scale: Scale, left: float, right: float, label: str) -> Iterator[Markup]:
    for tick in scale.ticks():
        yield path([(left, scale(tick)), (right, scale(tick))], "grid")
        yield text(left - 6, scale(tick) + 4, f"{tick:,.7g}", "end", "tick")
    yield text(2, scale.end - 9, label)


def legend(labels: Sequence[str], top: float) -> Iterator[Markup]:
    """One line for each label."""
    for index, label in enumerate(labels):
        yield element("circle", cx=62, cy=top + 18 * index - 4, r=4, kind=f"dot {colour(index)}")
        yield text(72, top + 18 * index, label)
