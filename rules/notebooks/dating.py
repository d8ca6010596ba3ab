"""The commit at which a cell's saved output stopped being what the code gives."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rules.history import History
from rules.lab import NotChecked
from rules.notebooks.cells import Cell
from rules.notebooks.checking import NotebookCheck
from rules.notebooks.lab import NotebookLab
from rules.notebooks.meaning import same_meaning
from rules.variation import CONTROL

_MOST_DATED = 3


def dated(check: NotebookCheck, lab: NotebookLab, history: History, sources: Sequence[str]) -> NotebookCheck:
    """Return the check with a commit for its first stale cells. `sources` are the notebook and its own modules."""
    if not history.complete:
        return check
    cells = {cell.number: cell for cell in lab.notebook.cells}
    commits = [commit.id for commit in history.touching([*sources, *check.read])]
    found = {stale.cell: _onset(lab, cells[stale.cell], commits) for stale in check.having("stale")[:_MOST_DATED]}
    return replace(check, cells=tuple(replace(cell, commit=found.get(cell.cell)) for cell in check.cells))


def _onset(lab: NotebookLab, cell: Cell, commits: Sequence[str]) -> str | None:
    """Bisect. A commit is named only if the output was stale there, and right or not yet saved just before."""
    try:
        index = bisect_left(commits, True, key=partial(_stale_at, lab, cell))
    except NotChecked:
        return None
    return commits[index] if index < len(commits) else None


def _stale_at(lab: NotebookLab, cell: Cell, commit: str) -> bool:
    earlier = lab.at(commit)
    if earlier is None or cell.saved is None:
        return False
    # Cells move and their code changes, so the saved output is what tells which one it is.
    namesakes = [other for other in earlier.notebook.cells if other.saved == cell.saved]
    if not namesakes:
        return False
    then = min(namesakes, key=lambda other: (other.code != cell.code, abs(other.number - cell.number)))
    run = earlier.run(CONTROL, then.number)
    if then.number not in run.cells or any(ran.outside for ran in run.cells.values()):
        raise NotChecked("그 커밋의 노트북은 여기서 실행되지 않는다.")
    return not same_meaning(cell.saved, run.cells[then.number].output)
