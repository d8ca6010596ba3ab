"""A notebook's saved output is not what its code gives when it is run from the top."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.finding import Finding, Place, Skip, Table
from rules.notebooks.checking import CellVerdict, NotebookCheck, cells_named, shown
from rules.rule import Rule

RULE = Rule(
    id="stale-notebook",
    name="노트북에 저장된 출력의 재현",
    why="노트북에 저장된 출력은 그 코드의 결과로 읽힌다. 셀을 고친 뒤에 다시 실행하지 않았거나 순서를 바꿔 실행했다면, "
    "그 출력은 지금의 코드로는 다시 나오지 않는다.",
    remedy="커널을 다시 시작하고 모든 셀을 처음부터 실행한 뒤에 저장한다.",
    theme="results",
    minutes=5,
)

_MOST_ROWS = 8


@RULE.reruns
def rerun(check: NotebookCheck) -> Iterator[Finding | Skip]:
    """The runs are paid from the budget, so no mark rests on them."""
    base = Finding(rule=RULE.id, title="", severity="minor", basis="proven", scope="hygiene", path=check.path)
    if stale := check.having("stale"):
        yield replace(
            _at(base, "stale", stale),
            title=f"셀 {len(stale)}개의 저장된 출력이 지금의 코드가 내는 것과 다르다",
            note="다시 실행하면 다른 출력이 나온다",
            detail=f"{cells_named(stale[:1])}에 저장된 출력은 {shown(stale[0].saved)}인데, 처음부터 다시 실행한 "
            f"출력은 {shown(stale[0].fresh)}이다. 시각과 난수를 바꿔 여러 번 실행해도 그대로였다.",
            tables=(_differences(stale),),
            commit=stale[0].commit,
        )
    if failing := check.having("fails"):
        yield replace(
            _at(base, "fails", failing),
            title="노트북을 처음부터 실행하면 오류가 난다",
            note="여기서 오류가 난다",
            detail=f"{cells_named(failing[:1])}에서 난 오류: {shown(failing[0].fresh)}.",
            remedy="그 셀을 고치거나 지운 뒤에 모든 셀을 처음부터 실행해 저장한다.",
        )
    if random := check.having("random"):
        yield replace(
            _at(base, "random", random),
            title=f"셀 {len(random)}개의 출력이 실행마다 달라져, 저장된 출력을 확인할 수 없다",
            severity="note",
            detail=f"{cells_named(random)}의 출력이다. 낡은 출력이라는 뜻은 아니다. {random[0].reason}",
            remedy="난수에는 고정된 시드를 주고 집합은 정렬해서 출력한 뒤에, 처음부터 다시 실행해 저장한다.",
            tables=(_differences(random),),
        )
    if (same := check.having("same")) and not check.having("stale", "fails", "random", "not-checked"):
        others = check.having("environment")
        yield replace(
            base,
            id="",
            key="same",
            title=f"{quote(check.path)} 노트북을 처음부터 실행하면 셀 {len(same)}개의 출력이 저장된 대로 나온다",
            severity="strength",
            detail=f"{cells_named(others)}의 출력은 환경에 따라 달라지므로 세지 않았다." if others else "",
        )
    yield from _skips(check)


def _at(base: Finding, key: str, cells: list[CellVerdict]) -> Finding:
    related = tuple(Place(base.path or "", cell.line, cell=cell.cell) for cell in cells[1:_MOST_ROWS])
    return replace(base, id="", key=key, cell=cells[0].cell, line=cells[0].line, related=related)


def _differences(cells: list[CellVerdict]) -> Table:
    rows = tuple((str(cell.cell), shown(cell.saved), shown(cell.fresh)) for cell in cells[:_MOST_ROWS])
    return Table(("셀", "저장된 출력", "다시 실행한 출력"), rows, "처음으로 달라지는 줄")


def _skips(check: NotebookCheck) -> Iterator[Skip]:
    alike: dict[str, list[CellVerdict]] = defaultdict(list)
    for cell in check.having("not-checked"):
        alike[cell.reason].append(cell)
    for reason, cells in alike.items():
        yield Skip(f"{quote(check.path)} 노트북의 {cells_named(cells)}", reason)
