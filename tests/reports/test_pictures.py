import math
import random
from xml.etree import ElementTree

import pytest

from reports.layout.pages import standalone
from reports.pictures.figures import picture
from reports.pictures.timeline import timeline
from rules.finding import Figure, Series
from rules.history import Commit


def marks(panel, name, attribute):
    return [float(mark.get(attribute)) for mark in ElementTree.fromstring(panel).iter(name)]


def test_growth_is_drawn_on_log_axes():
    (panel,) = picture(Figure("growth", "", (Series("제출물", (10, 100, 1000), (0.01, 1, 100)),))).panels
    (x0, x1, x2, _), (y0, y1, y2, _) = marks(panel, "circle", "cx"), marks(panel, "circle", "cy")
    assert x1 - x0 == pytest.approx(x2 - x1, abs=0.2)
    assert y0 - y1 == pytest.approx(y1 - y2, abs=0.2)
    assert x1 > x0 and y1 < y0


def test_a_claim_stands_on_the_same_axis_as_the_spread():
    (panel,) = picture(Figure("spread", "", (Series("시드", (1, 2, 4)), Series("문서", (2,))))).panels
    low, middle, high, claim = marks(panel, "circle", "cx")
    assert claim == middle == pytest.approx(low + (high - low) / 3, abs=0.2)


def test_clusters_get_a_panel_each_and_a_colour_for_each_group():
    points = {"x": (0, 1, 2), "y": (0, 1, 0)}
    drawn = picture(Figure("clusters", "", (Series("a", **points, groups=(0, 1, -1)), Series("b", **points))))
    kinds = [
        [path.get("class").split()[-1] for path in ElementTree.fromstring(panel).iter("path")] for panel in drawn.panels
    ]
    assert kinds == [["noise", "c0", "c1"], ["c0"]]


@pytest.mark.parametrize("kind", ["clusters", "growth", "spread", "search"])
def test_any_numbers_give_valid_svg_with_every_mark_inside(kind):
    draw, values, drawn = random.Random(5), [0, 1, 1, -3, 0.95, 1e-9, 2e7, math.nan, math.inf], 0
    for _ in range(150):
        series = [Series("<a&\x00", *(tuple(draw.choices(values, k=draw.randrange(4))) for _ in "xy")) for _ in "ab"]
        for panel in getattr(picture(Figure(kind, '"<', tuple(series))), "panels", ()):
            _, _, width, height = map(float, ElementTree.fromstring(standalone(panel)).get("viewBox").split())
            assert "nan" not in panel
            assert all(0 <= x <= width for x in marks(panel, "circle", "cx"))
            assert all(0 <= y <= height for y in marks(panel, "circle", "cy"))
            drawn += 1
    assert drawn > 20


def test_the_timeline_names_the_commit_that_brought_a_fault():
    commits = [(Commit(digit * 40, f"2026-01-0{digit}T00:00:00+09:00", "<s>"), digit == "2") for digit in "123"]
    texts = [text.text for text in ElementTree.fromstring(timeline([("A1", commits), ("A2", [])])).iter("text")]
    assert texts == ["A1", "2026-01-01", "2026-01-03", "2222222", "커밋", "결함이 들어온 커밋"]
