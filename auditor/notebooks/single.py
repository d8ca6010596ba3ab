"""`auditor repro NOTEBOOK`: one notebook as it lies on disk, among the files of its repository."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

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
from rules.notebooks.checking import CellVerdict, NotebookCheck, check_notebook
from rules.notebooks.dating import dated
from rules.source.project import Project


@dataclass(frozen=True)
class Options:
    cpu_limit: float
    allow_large: bool = False
    allow_uncontained: bool = False


@dataclass(frozen=True)
class Answer:
    """`environment` is None if the notebook could not be started."""

    check: NotebookCheck
    commits: dict[str, Commit]
    environment: Environment | None = None


def check_file(file: Path, options: Options, on_run: Callable[[], None]) -> Answer:
    """Check a notebook. A file that is no notebook raises `InputError`."""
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
            sandbox = choose_sandbox(options.allow_uncontained)
            runtimes = Runtimes(sandbox, options.allow_large)
            workshop = Workshop(sandbox, runtimes, Limits(), Project(opened.files), opened.history, on_run)
            lab = KernelLab(workshop, opened.files, path, Allowance(options.cpu_limit))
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
