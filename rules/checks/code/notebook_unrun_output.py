"""A notebook cell shows output although it has no execution count."""

from collections.abc import Iterator

from rules.examples import notebook, printed
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project

RULE = Rule(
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


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[Finding]:
    if unrun := [cell for cell in module.cells if cell.has_output and not cell.run_number and not cell.run_recorded]:
        counts_kept = any(cell.run_number for cell in module.cells)  # some tools strip every count and keep the outputs
        yield RULE.finding(
            Place(module.path, 1, "실행 번호가 없다", unrun[0].number),
            title="실행 기록이 없는 셀에 출력이 남아 있다",
            severity="minor" if counts_kept else "note",
            detail=f"출력은 있는데 실행 번호가 없는 셀이 {len(unrun)}개 있다.",
            related=tuple(module.place_of_line(cell.first_line, "이 셀도 그렇다") for cell in unrun[1:6]),
        )
