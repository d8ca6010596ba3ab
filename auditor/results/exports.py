"""Files that leave the class folder: filled gradebooks and feedback archives."""

from collections.abc import Collection
from pathlib import Path

from auditor.cache.storage import digest
from auditor.results.class_folder import ClassFolder
from auditor.results.output import as_input_error, write_durably
from auditor.results.state import STATE
from reference_impls.common.errors import InputError
from reports.record.model import Audit, Rubric


def check_target(folder: ClassFolder, path: Path, force: bool) -> None:
    """Refuse to replace a file, unless it is an export of this folder that nobody has edited."""
    with as_input_error(path):
        if path.is_dir():
            raise InputError(f"{path}: 폴더다. --out 옵션에는 파일 이름을 준다.")
        content = path.read_bytes() if path.is_file() else b""
    if content and not force and not _receipt(folder, content).exists():
        raise InputError(
            f"{path}: auditor가 쓴 그대로가 아닌 파일이어서 덮어쓰지 않는다. 다른 이름이나 --force 옵션을 준다."
        )


def write_export(folder: ClassFolder, path: Path, content: bytes) -> None:
    """Write an export whose target was checked, and remember it as ours."""
    write_durably(_receipt(folder, content), b"")
    write_durably(path, content)


def check_one_rubric(audits: Collection[Audit]) -> None:
    """Refuse marks that were given under different rubrics, as records that were gathered by hand may be."""
    first: dict[str | None, tuple[str, Rubric]] = {}  # by assignment, and under None the course's own
    for audit in audits:
        for id, rubric in [(None, audit.rubric), *((a.id, a.rubric) for a in audit.assignments if a.rubric)]:
            name, used = first.setdefault(id, (audit.submission.name, rubric))
            if used != rubric:
                raise InputError(
                    f"채점 기준이 서로 다른 기록이 섞여 있다({name}, {audit.submission.name}). "
                    "report 명령에 --course 옵션을 주어 한 기준으로 다시 채점한다."
                )


def _receipt(folder: ClassFolder, content: bytes) -> Path:
    return folder.root / STATE / "exports" / digest(content)
