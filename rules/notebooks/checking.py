"""Runs a notebook from the top, gives each cell a verdict, and finds the commit at which an output went stale.

A saved output is stale only if every other explanation was tried: the clock, chance, and the libraries' versions.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from reference_impls.common.text import quote
from rules.history import History
from rules.lab import NotChecked
from rules.notebooks.cells import Cell, Output
from rules.notebooks.lab import CellRun, NotebookLab, NotebookRun
from rules.notebooks.meaning import differing_lines, first_difference, result_lines, same_but_for_order, same_meaning
from rules.variation import CLOCK, CONTROL, SOURCES, varied

_MOST_NAMED = 8
Verdict = Literal["same", "stale", "random", "environment", "fails", "no-output", "not-checked"]

# A set of two strings keeps its order under half of all hash seeds, so few rounds would often miss it.
_ROUNDS, _LEAST_ROUNDS = 6, 3
_CHANCE = [source for source in SOURCES if source.cause not in ("clock", "locale")]
_SUSPECT = ("stale", "fails")
_INTERRUPTED = "KeyboardInterrupt"
_AUTHORS_MACHINE = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "PermissionError", "MemoryError")
# Code whose output tells about the machine or the session, and not about the notebook's work.
_ABOUT_MACHINE = re.compile(
    r"^\s*(?:\w+\s*=\s*)?!|^\s*%%?(?!time|matplotlib|capture)\w|^\s*(?:pip|conda|ls|pwd|cd|cat)\b(?!\s*[=(.\[,])"
    r"|^[\w.*]+\?\??\s*$|__version__|\bsys\.(?:version|path|executable|platform|getsizeof)|\bplatform\.|\bos\.environ"
    r"|\b(?:getcwd|cwd|cpu_count|getpid|listdir|is_available|show_versions)\(|(?<![\w.])(?:id|help|dir)\("
    r"|\b(?:In|Out)\[|\bprint\((?:In|Out|_+)\)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class CellVerdict:
    """`saved` and `fresh` are the first lines at which the outputs part. `commit` is where it went stale."""

    cell: int
    verdict: Verdict
    reason: str = ""
    saved: str = ""
    fresh: str = ""
    line: int = 1
    commit: str | None = None


@dataclass(frozen=True)
class NotebookCheck:
    """`read` are the files that the notebook opened."""

    path: str
    cells: tuple[CellVerdict, ...]
    read: tuple[str, ...] = ()

    def having(self, *verdicts: Verdict) -> list[CellVerdict]:
        return [cell for cell in self.cells if cell.verdict in verdicts]


def check_notebook(lab: NotebookLab) -> NotebookCheck:
    """Raises `NotChecked` if the notebook cannot be started here."""
    check = _Check(lab)
    try:
        check.rule_out_clock()
        check.rule_out_chance()
        check.rule_out_libraries()
    except NotChecked as lacking:
        reason = f"저장된 출력과 다르지만 그 까닭을 가리지 못했다. {lacking.reason} {lacking.remedy}".strip()
        for cell in check.suspects():
            check.settle(cell, "not-checked", reason)
    read = sorted({path for run in check.control.cells.values() for path in run.read})
    return NotebookCheck(lab.path, tuple(check.verdicts.values()), tuple(read))


class _Check:
    def __init__(self, lab: NotebookLab) -> None:
        self._lab, self.control = lab, lab.run(CONTROL)
        self.verdicts = _first_verdicts(lab.notebook.cells, self.control)
        self._timings: dict[int, list[int]] = {}

    def suspects(self) -> list[Cell]:
        return [cell for cell in self._lab.notebook.cells if self.verdicts[cell.number].verdict in _SUSPECT]

    def settle(self, cell: Cell, verdict: Verdict, reason: str = "") -> None:
        self.verdicts[cell.number] = replace(self.verdicts[cell.number], verdict=verdict, reason=reason)
        if verdict == "same":
            self.verdicts[cell.number] = CellVerdict(cell.number, "same")

    def rule_out_clock(self) -> None:
        """Find the lines that follow the clock, and compare the rest."""
        if not (suspects := self.suspects()):
            return
        later = self._lab.run(varied([CLOCK], 1), suspects[-1].number)
        for cell in suspects:
            first, second = self.control.cells[cell.number], later.cells.get(cell.number)
            if second is None or not first.timed:
                self._compare_runs(cell, later, "실행하는 시각에 따라, 또는 실행할 때마다 출력이 달라진다.")
                continue
            self._timings[cell.number] = differing_lines(first.output, second.output)
            if self._agrees(cell, first.output):
                self.settle(cell, "same")
            else:
                self._compare_runs(cell, later, "실행하는 시각에 따라 출력이 달라진다.")

    def rule_out_chance(self) -> None:
        for number in range(1, _ROUNDS + 1):
            if not (suspects := self.suspects()):
                return
            try:
                other = self._lab.run(varied(_CHANCE, number), suspects[-1].number)
            except NotChecked:
                if number > _LEAST_ROUNDS:
                    return
                raise
            for cell in suspects:
                again = other.cells.get(cell.number)
                if again and again.drew != self.control.cells[cell.number].drew and not again.output.error:
                    self.settle(cell, "random", "이 셀이 시드 없는 난수를 뽑는다.")
                else:
                    reason = "시드 없는 난수나 집합의 순서에 따라 실행할 때마다 출력이 달라진다."
                    self._compare_runs(cell, other, reason)

    def rule_out_libraries(self) -> None:
        for cell in self.suspects():
            fresh = self.control.cells[cell.number].output
            if not self._lab.exact_python and cell.saved and same_but_for_order(cell.saved, fresh):
                self.settle(cell, "environment", "순서만 다르고, 저장할 때와 다른 버전의 Python으로 실행했다.")
        if not (suspects := self.suspects()) or not self._lab.uses_libraries:
            return
        older = self._lab.run(CONTROL, suspects[-1].number, "oldest")
        reached = _first_verdicts(self._lab.notebook.cells, older)
        for cell in suspects:
            if reached[cell.number].verdict == "not-checked":
                reason = "저장된 출력과 다르지만, 예전 라이브러리로는 여기까지 실행되지 않아 버전 탓인지 가리지 못했다."
                self.settle(cell, "not-checked", reason)
            elif self._agrees(cell, older.cells[cell.number].output):
                self.settle(cell, "environment", "예전 버전의 라이브러리로는 저장된 대로 나온다.")
            elif self._varies(cell, older):
                self.settle(cell, "environment", "라이브러리의 버전에 따라 출력이 달라진다.")

    def _agrees(self, cell: Cell, fresh: Output) -> bool:
        if cell.saved is None:
            return not fresh.error
        return same_meaning(cell.saved, fresh, self._timings.get(cell.number, ()))

    def _varies(self, cell: Cell, other: NotebookRun) -> bool:
        first, second = self.control.cells[cell.number].output, other.cells[cell.number].output
        return not same_meaning(first, second, self._timings.get(cell.number, ()))

    def _compare_runs(self, cell: Cell, other: NotebookRun, reason: str) -> None:
        if cell.number not in other.cells:
            self.settle(cell, "not-checked", "저장된 출력과 다르지만, 다시 실행했을 때는 이 셀까지 오지 못했다.")
        elif self._varies(cell, other):
            self.settle(cell, "random", reason)


def _first_verdicts(cells: tuple[Cell, ...], run: NotebookRun) -> dict[int, CellVerdict]:
    """Judge by one run. After a cell that went otherwise than for its author, a difference shows nothing."""
    verdicts, doubt = {}, ""
    for cell in cells:
        ran = run.cells.get(cell.number)
        if ran is None:
            verdicts[cell.number] = CellVerdict(cell.number, "not-checked", doubt or run.stopped)
            continue
        doubt = doubt or _hindrance(cell, ran)
        verdict = _compared(cell, ran)
        if verdict.verdict in _SUSPECT and doubt:
            verdict = CellVerdict(cell.number, "not-checked", doubt)
        verdicts[cell.number] = verdict
        if ran.output.error and verdict.verdict != "same" and cell.was_run:
            doubt = doubt or f"앞의 {cell.number}번 셀이 오류로 끝났다."
    return verdicts


def _hindrance(cell: Cell, ran: CellRun) -> str:
    """Return what kept a cell from running as it did for its author, through no fault of the notebook."""
    saved_error = cell.saved.error if cell.saved else ""
    if saved_error == _INTERRUPTED:
        return f"{cell.number}번 셀을 도중에 멈춘 채로 저장한 노트북이다."
    if saved_error and saved_error == ran.output.error:
        return ""
    if ran.outside:
        error = quote(f"{ran.output.error}: {ran.output.message}")
        return f"{cell.number}번 셀에 필요한 파일, 모듈, 네트워크나 입력이 여기에는 없다: {error}"
    if ran.missing:
        return f"{cell.number}번 셀이 찾는 파일이나 주소에 여기서는 닿을 수 없다: {quote(ran.missing[0])}"
    if saved_error in _AUTHORS_MACHINE:
        return f"{cell.number}번 셀에 저장된 오류는 저장한 컴퓨터의 사정 때문일 수 있다."
    return ""


def _compared(cell: Cell, ran: CellRun) -> CellVerdict:
    saved, fresh = cell.saved or Output(), ran.output
    has_result = bool(saved.error or result_lines(saved))
    if not has_result and not fresh.error:
        return CellVerdict(cell.number, "no-output")
    if same_meaning(saved, fresh):
        return CellVerdict(cell.number, "same")
    if not fresh.error and _ABOUT_MACHINE.search(cell.code):
        return CellVerdict(cell.number, "environment", "컴퓨터나 세션에 따라 달라지는 것을 출력하는 셀이다.")
    before, after = first_difference(saved, fresh)
    return CellVerdict(cell.number, "stale" if has_result else "fails", saved=before, fresh=after, line=ran.line)


def cells_named(cells: Sequence[CellVerdict]) -> str:
    named = ", ".join(str(cell.cell) for cell in cells[:_MOST_NAMED]) + "번 셀"
    return f"{named} 외 {len(cells) - _MOST_NAMED}개" if len(cells) > _MOST_NAMED else named


def shown(line: str) -> str:
    return quote(line) if line else "(없음)"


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
