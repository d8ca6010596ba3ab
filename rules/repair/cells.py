"""A notebook's code is edited as one text. This gives each line of the edited text back to a cell."""

from difflib import SequenceMatcher

from rules.repair.saving import Changes
from rules.source.module import Module


def cell_changes(notebook: Module, new: list[str]) -> Changes:
    """Return the new lines of each cell that changes. Lines that are put in between two cells join the earlier one."""
    old, starts = notebook.lines, [cell.first_line - 1 for cell in notebook.cells]
    spans = [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(old)], strict=True)]
    span_of = {number: span for span in spans for number in span}
    cells: Changes = {span: [] for span in spans}
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for step, line in enumerate(new[c:d]):
            cells[span_of[max(a - 1, 0) if tag == "insert" else min(a + step, b - 1)]].append(line)
    return {span: lines or [""] for span, lines in cells.items() if lines != old[span.start : span.stop]}
