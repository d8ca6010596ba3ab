"""The audits that `audit` or `cohort` left in a folder."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from reference_impls.common.errors import InputError


@dataclass(frozen=True)
class Saved:
    """`folders` hold one record each. `failures` is None for a lone audit; a failed name's older record is left out."""

    folders: list[Path]
    failures: dict[str, str] | None


def find_saved(path: Path) -> Saved:
    """`path` is an `audit.json`, its folder, or a cohort's folder."""
    if path.name == "audit.json" and path.is_file():
        path = path.parent
    if (path / "audit.json").is_file():
        return Saved([path], None)
    failures = _failures(path / "failures.json")
    folders = [record.parent for record in sorted(path.glob("*/audit.json"))]
    if not folders and not failures:
        raise InputError(f"{path}: 감사 기록(audit.json)이 없다. audit 또는 cohort 명령의 --out 폴더를 준다.")
    return Saved([folder for folder in folders if unicodedata.normalize("NFC", folder.name) not in failures], failures)


def _failures(path: Path) -> dict[str, str]:
    try:
        return TypeAdapter(dict[str, str]).validate_json(path.read_bytes()) if path.is_file() else {}
    except (OSError, ValidationError) as error:
        raise InputError(f"{path}: 감사하지 못한 제출물의 목록을 읽을 수 없다. cohort 명령을 다시 실행한다.") from error
