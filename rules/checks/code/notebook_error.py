"""A notebook was saved with a traceback in it."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.examples import notebook, printed
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.source import Cell, SavedError

_ERROR: dict[str, object] = {"output_type": "error", "ename": "IndexError", "evalue": "out of range", "traceback": []}

RULE = Rule(
    id="notebook-error",
    name="오류가 남은 노트북",
    why="저장된 오류는 그 셀이 끝까지 실행되지 않았다는 기록이다. 모든 셀을 실행하면 거기서 멈추고, "
    "아래의 결과는 다시 만들어지지 않는다.",
    remedy="오류를 고치거나 그 셀을 지운 뒤에 처음부터 다시 실행해 저장한다. "
    "일부러 보여 주는 오류라면 셀에 `raises-exception` 태그를 단다.",
    theme="results",
    minutes=5,
    blocks_from=None,
    firing=(notebook(("rows = [1, 2]", 1), ("print(rows[5])", 2, _ERROR)),),
    silent=(notebook(("print('IndexError')", 1, printed("IndexError"))),),
)

# The author stopped the cell, or the cell stopped itself.
_STOPS = ("KeyboardInterrupt", "SystemExit")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[Finding]:
    failed = [(cell, cell.error) for cell in module.cells if cell.error]
    failed.sort(key=lambda pair: pair[1].name in _STOPS)
    for cell, error in failed[:1]:
        stopped = error.name in _STOPS
        more = f" 오류가 저장된 셀은 모두 {len(failed)}개다." if len(failed) > 1 else ""
        yield RULE.finding(
            Place(module.path, _line(module, cell, error), "마지막 실행이 여기서 멈췄다", cell.number),
            title="도중에 멈춘 셀의 출력이 저장되어 있다" if stopped else "오류로 끝난 셀의 출력이 저장되어 있다",
            severity="note" if stopped else "minor",
            detail=f"저장된 오류: {quote(f'{error.name}: {error.value}'.removesuffix(': '))}.{more}",
            related=tuple(Place(module.path, _line(module, c, e), quote(e.name), c.number) for c, e in failed[1:6]),
        )


def _line(module: Module, cell: Cell, error: SavedError) -> int:
    """The cell may have been shortened since it ran."""
    line = cell.first_line + error.line - 1
    return error.line if error.line and line <= len(module.lines) and module.cell_at(line) is cell else 1
