"""A copy of the user's folder for each run, so that no run sees another's files and the original stays as it is."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from reference_impls.common.errors import InputError
from reference_impls.common.text import quote

MAX_BYTES, MAX_FILES = 2 << 30, 50_000
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def copy_folder(source: Path, target: Path) -> None:
    """Installed environments are linked, not copied. A link into the folder leads into the copy."""
    files, folders, links = _survey(source, skip=target.parent)
    try:
        for folder in folders:
            (target / folder).mkdir()
        for file in files:
            shutil.copy2(source / file, target / file)
        for link in links:
            real = Path(os.path.realpath(source / link))
            inside = real.is_relative_to(source) and real != source / link
            (target / link).symlink_to(target / real.relative_to(source) if inside else real)
    except OSError as error:
        raise InputError(f"현재 폴더를 임시 폴더로 복사하지 못했다: {quote(error, 300)}") from error


def relocate(argv: Sequence[str], source: Path, target: Path) -> list[str]:
    """The command for the copy: absolute paths into the folder lead into it, and `../` still leads where it did."""

    def moved(word: str) -> str:
        flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        if value.startswith("../"):
            value = os.path.normpath(source / value)
        if Path(value).is_relative_to(source):
            value = str(target) + value.removeprefix(str(source))
        return flag + equals + value

    return [moved(word) for word in argv]


def _survey(source: Path, skip: Path) -> tuple[list[Path], list[Path], list[Path]]:
    files, folders, links, size = [], [], [], 0
    pending = [source]
    while pending:
        for path in _children(pending.pop()):
            relative = path.relative_to(source)
            if path.is_symlink() or _is_environment(path):
                links.append(relative)
            elif path.is_dir() and path != skip:
                folders.append(relative)
                pending.append(path)
            elif path.is_file():
                files.append(relative)
                size += path.stat().st_size
        if size > MAX_BYTES or len(files) + len(folders) > MAX_FILES:
            raise InputError(
                f"현재 폴더가 너무 커서 실행마다 복사할 수 없다(한도 {MAX_BYTES >> 30} GiB, 파일 {MAX_FILES:,}개). "
                "프로그램이 있는 폴더에서 실행하거나, 큰 데이터는 폴더 밖에 두고 심볼릭 링크로 잇는다."
            )
    return files, folders, links


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"폴더를 읽지 못했다: {quote(error, 300)}") from error


def _is_environment(path: Path) -> bool:
    return path.name == "node_modules" or any(os.path.exists(path / mark) for mark in _ENVIRONMENT_MARKS)
