"""What a notebook's saved outputs and execution counts show of its last run."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from reference_impls.common.text import quote
from rules.examples import notebook, printed
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding, Said
from rules.source.source import Cell, SavedError

_ERROR: dict[str, object] = {"output_type": "error", "ename": "IndexError", "evalue": "out of range", "traceback": []}

ERROR = Rule(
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


@ERROR.checks_module
def check_errors(project: Project, module: Module) -> Iterator[Finding]:
    """A notebook was saved with a traceback in it."""
    failed = [(cell, cell.error) for cell in module.cells if cell.error]
    failed.sort(key=lambda pair: pair[1].name in _STOPS)
    for cell, error in failed[:1]:
        stopped = error.name in _STOPS
        more = f" 오류가 저장된 셀은 모두 {len(failed)}개다." if len(failed) > 1 else ""
        yield ERROR.finding(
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


UNRUN_OUTPUT = Rule(
    id="notebook-unrun-output",
    name="실행하지 않은 셀의 출력",
    why="실행 번호가 없는 셀의 출력은 지금의 코드가 끝까지 실행되어 나온 것이라고 볼 수 없다. "
    "고치기 전의 코드나 끝나지 않은 실행의 것일 수 있다.",
    remedy="커널을 다시 시작해 모든 셀을 위에서부터 실행한 뒤에 저장한다.",
    theme="results",
    minutes=5,
    blocks_from=None,
    firing=(notebook(("score = 0.71", 1), ("print('accuracy', score)", None, printed("f1 0.93"))),),
    silent=(notebook(("score = 0.71", 1), ("print('accuracy', score)", None)),),
)


@UNRUN_OUTPUT.checks_module
def check_counts(project: Project, module: Module) -> Iterator[Finding]:
    """A notebook cell shows output although it has no execution count."""
    if unrun := [cell for cell in module.cells if cell.has_output and not cell.run_number and not cell.run_recorded]:
        counts_kept = any(cell.run_number for cell in module.cells)  # some tools strip every count and keep the outputs
        yield UNRUN_OUTPUT.finding(
            Place(module.path, 1, "실행 번호가 없다", unrun[0].number),
            title="실행 기록이 없는 셀에 출력이 남아 있다",
            severity="minor" if counts_kept else "note",
            detail=f"출력은 있는데 실행 번호가 없는 셀이 {len(unrun)}개 있다.",
            related=tuple(module.place_of_line(cell.first_line, "이 셀도 그렇다") for cell in unrun[1:6]),
        )


ORDER = Rule(
    id="notebook-order",
    name="순서를 바꿔 실행한 노트북",
    why="셀의 출력은 실행한 순서를 따른다. "
    "순서를 바꿔 실행한 노트북은 위에서부터 다시 실행하면 저장된 것과 다른 결과를 낼 수 있다.",
    remedy="커널을 다시 시작해 모든 셀을 위에서부터 실행한 뒤에 저장한다.",
    theme="results",
    minutes=5,
    firing=(
        notebook(("rate = 0.1", 3), ("print(10 * rate)", 2, printed("5.0")), ("rate = 0.5", 1)),
        notebook(("print(1)", 2, printed("1")), ("print(2)", 1, printed("2"))),
    ),
    silent=(notebook(("rate = 0.1", 1), ("print(10 * rate)", 7, printed("1.0")), ("rate = 0.5", None)),),
)


@ORDER.checks_module
def check_order(project: Project, module: Module) -> Iterator[Said]:
    """A notebook's saved execution counts show that its cells were not run from the top."""
    run = [cell for cell in module.cells if cell.run_number]
    swapped = [(above, below) for above, below in pairwise(run) if below.run_number <= above.run_number]
    if not swapped or not any(cell.has_output for cell in run):
        return
    # A count that repeats comes from another session of the kernel, and then the counts prove no order.
    one_session = len({cell.run_number for cell in run}) == len(run)
    if one_session and (crossed := _value_from_below(module)):
        read, source = crossed
        yield NodeFinding(
            read,
            key="order",
            title=f"저장된 출력이 아래 셀에서 정한 {quote(read.id)} 값으로 계산되었다",
            severity="minor",
            note="아래 셀의 값을 읽었다",
            detail=f"실행 번호를 보면 셀 {module.place(source).cell}의 대입이 이 셀보다 먼저 실행되었다. "
            "위에서부터 실행하면 이 셀은 그 대입을 거치지 않은 값을 읽는다.",
            related=[module.place(source, "먼저 실행된 대입")],
        )
        return
    above, below = swapped[0]
    yield ORDER.finding(
        Place(module.path, 1, f"실행 번호 {below.run_number}", below.number),
        key="order",
        title="셀을 위에서부터 차례로 실행하지 않았다",
        severity="note",
        detail=f"실행 번호가 {above.run_number}인 셀 다음에 {below.run_number}인 셀이 온다. "
        f"이런 곳이 {len(swapped)}군데 있다.",
        related=(module.place_of_line(above.first_line, f"실행 번호 {above.run_number}"),),
    )


def _may_have_run_between(module: Module, cell: Cell, first: Cell, second: Cell) -> bool:
    """A cell that ran again later has lost its earlier count, which may be any that is missing."""
    between = {other.run_number for other in module.cells if first.run_number < other.run_number < second.run_number}
    return cell.run_number > second.run_number and len(between) < second.run_number - first.run_number - 1


def _value_from_below(module: Module) -> tuple[ast.Name, ast.AST] | None:
    """A read in a cell with output, and the assignment below it that was the last to run before that cell."""
    for variable in module.scope.variables.values():
        given = [b for b in variable.bindings if b.kind != "import" and module.scope_of(b.node) is module.scope]
        cells = {binding: module.cell_at(getattr(binding.node, "lineno", 1)) for binding in given}
        if len(set(cells.values())) < 2:
            continue
        for read in variable.reads:
            here = module.cell_at(read.lineno)
            if module.function_of(read) or not here.run_number or not here.has_output or here in cells.values():
                continue
            above = [binding for binding, cell in cells.items() if cell.number < here.number]
            earlier = [binding for binding, cell in cells.items() if 0 < cell.run_number < here.run_number]
            last = max(reversed(earlier), key=lambda binding: cells[binding].run_number, default=None)
            if not above or last is None or last in above or not all(cells[binding].run_number for binding in above):
                continue
            if _may_have_run_between(module, cells[above[-1]], cells[last], here):
                continue
            if module.source(module.statement(last.node)) != module.source(module.statement(above[-1].node)):
                return read, last.node
    return None
