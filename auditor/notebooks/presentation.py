"""The answer of `auditor repro NOTEBOOK`, for scripts and for people."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from auditor.notebooks.single import Answer
from reference_impls.common.text import quote
from rules.notebooks.checking import CellVerdict, NotebookCheck, cells_named, shown

_HEADINGS = {"random": "실행마다 달라진다", "environment": "환경에 따라 달라진다", "not-checked": "확인하지 못했다"}


def exit_status(check: NotebookCheck) -> int:
    """Return 1 for an output that is stale or does not repeat, else 2 if a cell was not checked, else 0."""
    if check.having("stale", "fails", "random"):
        return 1
    return 2 if check.having("not-checked") else 0


def as_json(answer: Answer) -> dict[str, Any]:
    check = answer.check
    repeatable = None if check.having("not-checked") else True
    return {
        "notebook": check.path,
        "reproduced": {0: True, 1: False, 2: None}[exit_status(check)],
        "repeatable": False if check.having("random") else repeatable,
        "stale_cells": [cell.cell for cell in check.having("stale")],
        "random_cells": [cell.cell for cell in check.having("random")],
        "failing_cells": [cell.cell for cell in check.having("fails")],
        "unchecked_cells": [cell.cell for cell in check.having("not-checked")],
        "cells": [asdict(cell) for cell in check.cells],
        "environment": answer.environment and answer.environment.model_dump(),
    }


def as_text(answer: Answer) -> str:
    check = answer.check
    lines = [_verdict(check)]
    for cell in check.having("stale", "fails"):
        lines += ["", *_difference(answer, cell)]
    alike: dict[tuple[str, str], list[CellVerdict]] = defaultdict(list)
    for cell in check.having("random", "environment", "not-checked"):
        alike[cell.verdict, cell.reason].append(cell)
    for (verdict, reason), cells in alike.items():
        lines += ["", f"{cells_named(cells)}: {_HEADINGS[verdict]}", f"  {reason}"]
    if check.having("random"):
        lines += ["", "난수에는 고정된 시드를 주고, 집합은 정렬한 뒤에 출력한다."]
    if check.having("stale", "fails"):
        lines += ["", "고치는 법: 커널을 다시 시작하고 모든 셀을 처음부터 실행한 뒤에 저장한다."]
    if environment := answer.environment:
        period = f", {environment.cutoff} 시점의 라이브러리" if environment.cutoff else ""
        lines += ["", f"실행 환경: Python {environment.version}{period}"]
    return "\n".join(lines)


def _verdict(check: NotebookCheck) -> str:
    same = len(check.having("same"))
    tally = f" 저장된 대로 나온 셀은 {same}개다." if same else ""
    if stale := check.having("stale"):
        return f"셀 {len(stale)}개의 저장된 출력이 지금의 코드가 내는 것과 다르다.{tally}"
    if check.having("fails"):
        return f"처음부터 실행하면 오류가 난다.{tally}"
    if random := check.having("random"):
        return f"낡은 출력은 찾지 못했지만, 셀 {len(random)}개의 출력이 실행마다 달라진다.{tally}"
    if unchecked := check.having("not-checked"):
        return f"셀 {len(unchecked)}개는 확인하지 못했다. 노트북이 틀렸다는 뜻은 아니다.{tally}"
    if not check.having("same", "environment"):
        return "처음부터 끝까지 실행된다. 비교할 저장된 출력은 없다."
    return f"처음부터 끝까지 실행했고, 낡은 출력은 없다.{tally}"


def _difference(answer: Answer, cell: CellVerdict) -> list[str]:
    if cell.verdict == "fails":
        return [f"{cells_named([cell])}: {cell.line}행에서 오류가 난다", f"  {shown(cell.fresh)}"]
    lines = [
        f"{cells_named([cell])}: 저장된 출력이 낡았다",
        f"  저장된 출력: {shown(cell.saved)}",
        f"  지금의 출력: {shown(cell.fresh)}",
    ]
    if commit := answer.commits.get(cell.commit or ""):
        lines.append(f"  어긋난 커밋: {quote(commit.id[:7])} {commit.date[:10]} {quote(commit.subject)}")
    return lines
