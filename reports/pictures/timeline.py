"""Each assignment's commits in order, with those that brought a fault marked."""

from collections.abc import Sequence

from reference_impls.text import quote
from reports.pictures.svg import WIDTH, element, path, svg, text, tip
from rules.history import Commit

_LEFT, _RIGHT, _ROW, _LABEL = 64, WIDTH - 30, 58, 54


def timeline(rows: Sequence[tuple[str, Sequence[tuple[Commit, bool]]]]) -> str:
    """Commits are evenly spaced: by date, one late upload would squeeze a whole term into a point."""
    rows, marks = [row for row in rows if row[1]], []
    for index, (name, commits) in enumerate(rows):
        y, step, labelled = _ROW * index + 28, (_RIGHT - _LEFT) / max(len(commits) - 1, 1), -_LABEL * 1.0
        marks += [text(0, y + 4, name), text(_LEFT - 14, y + 21, commits[0][0].date[:10], kind="tick")]
        if len(commits) > 1:
            marks += [
                path([(_LEFT, y), (_RIGHT, y)], "grid"),
                text(_RIGHT + 14, y + 21, commits[-1][0].date[:10], "end", "tick"),
            ]
        for position, (commit, faulty) in enumerate(commits):
            x, words = _LEFT + step * position, tip(f"{commit.id[:7]} {commit.date[:10]} {quote(commit.subject)}")
            if not faulty:
                marks.append(element("circle", words, cx=x, cy=y, r=3.5, kind="dot c0"))
                continue
            marks.append(element("path", words, d=f"M{x:.1f} {y - 7}l7 7-7 7-7-7z", kind="dot fault"))
            if x - labelled >= _LABEL:
                marks.append(text(x, y - 12, commit.id[:7], "middle", "tick"))
                labelled = x
    return svg(WIDTH, _ROW * len(rows), "커밋 이력", marks)
