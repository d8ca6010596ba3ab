"""`auditor repro NOTEBOOK`: one notebook as it lies on disk, and the answer about it, for scripts and for people."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from auditor.course.model import Limits
from auditor.intake.snapshot import normal
from auditor.intake.submission import Selection, open_submission
from auditor.lab.workshop import Workshop
from auditor.notebooks.lab import Allowance, KernelLab
from auditor.runtimes.provider import Runtimes
from auditor.sandbox.choose import choose_sandbox
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.record.model import Environment
from rules.history import Commit
from rules.lab import NotChecked
from rules.notebooks.cells import read_notebook
from rules.notebooks.checking import CellVerdict, NotebookCheck, cells_named, check_notebook, dated, shown
from rules.source.project import Project

_HEADINGS = {"random": "실행마다 달라진다", "environment": "환경에 따라 달라진다", "not-checked": "확인하지 못했다"}


@dataclass(frozen=True)
class Answer:
    """`environment` is None if the notebook could not be started."""

    check: NotebookCheck
    commits: dict[str, Commit]
    environment: Environment | None = None


def check_file(file: Path, cpu: float, allow_large: bool, no_sandbox: bool, on_run: Callable[[], None]) -> Answer:
    """Check a notebook, with `cpu` seconds for each run. A file that is no notebook raises `InputError`."""
    try:
        notebook = read_notebook(file.read_bytes(), str(file))
    except OSError as error:
        raise InputError(f"{quote(file)}: 노트북을 읽을 수 없다 ({error.strerror}).") from error
    file = file.resolve()
    root = _root_of(file)
    path = normal(file.relative_to(root).as_posix())
    with open_submission(str(root), Selection(working_files=True)) as opened:
        if path not in opened.files:
            raise InputError(f"{quote(file)}: 노트북이 너무 크거나, 읽지 않는 폴더에 있다.")
        try:
            sandbox = choose_sandbox(no_sandbox)
            runtimes = Runtimes(sandbox, allow_large)
            workshop = Workshop(sandbox, runtimes, Limits(), Project(opened.files), opened.history, on_run)
            lab = KernelLab(workshop, opened.files, path, Allowance(cpu))
            check = dated(check_notebook(lab), lab, opened.history, lab.sources)
        except NotChecked as lacking:
            reason = f"{lacking.reason} {lacking.remedy}".strip()
            cells = tuple(CellVerdict(cell.number, "not-checked", reason) for cell in notebook.cells)
            return Answer(NotebookCheck(path, cells), {})
        return Answer(check, opened.history.commits, lab.runtime("newest").environment)


def _root_of(file: Path) -> Path:
    """Return the notebook's repository, or else the current folder if that holds it, or else its own folder."""
    repository = next((folder for folder in file.parents if (folder / ".git").exists()), None)
    if repository:
        return repository
    return Path.cwd() if Path.cwd() in file.parents[:3] and Path.cwd() != Path(file.anchor) else file.parent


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
