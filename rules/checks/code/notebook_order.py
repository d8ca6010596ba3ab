"""A notebook's saved execution counts show that its cells were not run from the top."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from reference_impls.common.text import quote
from rules.examples import notebook, printed
from rules.finding import Place
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding, Said
from rules.source.source import Cell

RULE = Rule(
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


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[Said]:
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
    yield RULE.finding(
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
