"""Each assignment's commits in order, with those that brought a fault marked."""

from collections.abc import Iterator, Sequence

from reference_impls.common.text import quote
from reports.pictures.svg import WIDTH, element, path, svg, text, tip
from rules.history import Commit

_LEFT, _RIGHT, _ROW, _LABEL = 64, WIDTH - 30, 58, 56

# A commit with the weight of the faults that it brought, or 0.
Weighed = tuple[Commit, int]


def timeline(rows: Sequence[tuple[str, Sequence[Weighed]]]) -> str:
    """Commits are evenly spaced: by date, one late upload would squeeze a whole term into a point."""
    rows = [row for row in rows if row[1]]
    marks = (mark for index, (name, commits) in enumerate(rows) for mark in _row(name, commits, _ROW * index + 28))
    y = _ROW * len(rows) + 12
    legend = [
        element("circle", cx=_LEFT, cy=y - 4, r=3.5, kind="dot noise"),
        text(_LEFT + 10, y, "커밋", kind="tick"),
        element("path", d=f"M{_LEFT + 60} {y - 11}l7 7-7 7-7-7z", kind="dot fault"),
        text(_LEFT + 72, y, "결함이 들어온 커밋", kind="tick"),
    ]
    return svg(WIDTH, y + 6, "커밋 이력", [*marks, *legend])


def _row(name: str, commits: Sequence[Weighed], y: int) -> Iterator[str]:
    yield text(0, y + 4, name)
    yield text(_LEFT - 14, y + 21, commits[0][0].date[:10], kind="tick")
    if len(commits) > 1:
        yield path([(_LEFT, y), (_RIGHT, y)], "grid")
        yield text(_RIGHT + 14, y + 21, commits[-1][0].date[:10], "end", "tick")
    step = (_RIGHT - _LEFT) / max(len(commits) - 1, 1)
    labelled: list[float] = []
    # The worst go first, so that they get the room for a label.
    for position, (commit, weight) in sorted(enumerate(commits), key=lambda item: -item[1][1]):
        x, words = _LEFT + step * position, tip(f"{commit.id[:7]} {commit.date[:10]} {quote(commit.subject)}")
        if not weight:
            yield element("circle", words, cx=x, cy=y, r=min(3.5, step / 2), kind="dot noise")
            continue
        yield element("path", words, d=f"M{x:.1f} {y - 7}l7 7-7 7-7-7z", kind="dot fault")
        if all(abs(x - other) >= _LABEL for other in labelled):
            yield text(x, y - 12, commit.id[:7], "middle", "tick")
            labelled.append(x)
