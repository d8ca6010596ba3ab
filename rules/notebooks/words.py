"""How cells and their outputs are named in a sentence."""

from collections.abc import Sequence

from reference_impls.common.text import quote
from rules.notebooks.checking import CellVerdict

_MOST_NAMED = 8


def cells_named(cells: Sequence[CellVerdict]) -> str:
    named = ", ".join(str(cell.cell) for cell in cells[:_MOST_NAMED]) + "번 셀"
    return f"{named} 외 {len(cells) - _MOST_NAMED}개" if len(cells) > _MOST_NAMED else named


def shown(line: str) -> str:
    return quote(line) if line else "(없음)"
