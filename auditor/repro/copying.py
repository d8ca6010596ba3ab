"""The copy of the user's folder in which a command runs. Nothing that the command writes there reaches the original.

What lies behind a link that leaves the folder is copied too. Where that is too much, the large files stay links, and
the command is kept from writing to them.
"""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from auditor.sandbox.choose import obstacle
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote

MAX_BYTES, MAX_FILES = 2 << 30, 50_000
QUICK_BYTES = 64 << 20  # of linked data, which is copied for every run
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass
class _Survey:
    """Paths start from the user's folder. `links` gives where each really leads."""

    folders: list[Path] = field(default_factory=list)
    files: dict[Path, int] = field(default_factory=dict)  # with their sizes
    links: dict[Path, Path] = field(default_factory=dict)

    @property
    def is_too_wide(self) -> bool:
        return len(self.files) + len(self.folders) > MAX_FILES


def copy_folder(source: Path, target: Path) -> list[str]:
    """Make the copy. Return the words to put before the command, so that it cannot write through the links left."""
    own = _surveyed(source, Path(), skip=target.parent)
    if own.is_too_wide or sum(own.files.values()) > MAX_BYTES:
        raise InputError(
            f"현재 폴더가 너무 커서 실행마다 복사할 수 없다(한도 {MAX_BYTES >> 30} GiB, 파일 {MAX_FILES:,}개). "
            "프로그램이 있는 폴더에서 실행하거나, 큰 데이터는 폴더 밖에 두고 심볼릭 링크로 잇는다."
        )
    can_guard = os.name == "posix" and any(_leaves(source, own, link) for link in own.links) and _has_bubblewrap()
    guarded = _take_in_links(source, own, target.parent, QUICK_BYTES if can_guard else MAX_BYTES)
    if not can_guard and (writable := [real for real in guarded if os.access(real, os.W_OK)]):
        raise InputError(
            f"{quote(writable[0])}: 링크 너머의 데이터가 복사하기에 너무 크고, 덮어쓰지 못하게 막을 수도 없다. "
            "`chmod -R a-w` 명령으로 읽기 전용으로 만들거나 bubblewrap을 설치한다."
        )
    try:
        for folder in own.folders:
            (target / folder).mkdir()
        for file in own.files:
            shutil.copy2(source / file, target / file)
        for link, real in own.links.items():
            is_inside = real.is_relative_to(source) and real != source / link
            (target / link).symlink_to(target / real.relative_to(source) if is_inside else real)
    except OSError as error:
        raise InputError(f"현재 폴더를 임시 폴더로 복사하지 못했다: {quote(error, 300)}") from error
    if not guarded or not can_guard:
        return []
    read_only = [word for real in guarded for word in ("--ro-bind", str(real), str(real))]
    return ["bwrap", "--dev-bind", "/", "/", *read_only, "--bind", str(target.parent), str(target.parent), "--"]


def _take_in_links(source: Path, own: _Survey, skip: Path, room: int) -> list[Path]:
    """Turn the links that leave the folder into copies, the smallest files first. Return where the others lead."""
    guarded, seen = [], set()
    while leaving := [link for link in own.links if link not in seen and _leaves(source, own, link)]:
        link = leaving[0]
        real = own.links[link]
        seen.add(link)
        if not real.exists():
            del own.links[link]  # writing to it would make a file outside, and now makes one in the copy
            continue
        # A link to a folder above it would be copied without end.
        is_circle = any((source / above).resolve().is_relative_to(real) for above in link.parents)
        behind = _Survey(files={link: real.stat().st_size}) if real.is_file() else _Survey()
        if real.is_dir() and not is_circle:
            behind = _surveyed(source, link, skip)
            behind.folders.insert(0, link)
        if is_circle or behind.is_too_wide:
            guarded.append(real)
            continue
        if behind.files or behind.folders:  # and a device stays a link
            del own.links[link]
        own.folders += behind.folders
        own.links |= behind.links
        for file, size in sorted(behind.files.items(), key=lambda pair: pair[1]):
            if size <= room:
                own.files[file], room = size, room - size
            else:
                own.links[file] = (source / file).resolve()
                seen.add(file)
                guarded.append(real)
    return list(dict.fromkeys(guarded))


def _leaves(source: Path, own: _Survey, link: Path) -> bool:
    """Installed environments are only read, so they stay links wherever they lie."""
    return not own.links[link].is_relative_to(source) and not _is_environment(source / link)


def _has_bubblewrap() -> bool:
    return shutil.which("bwrap") is not None and obstacle("bubblewrap") is None


def _surveyed(source: Path, start: Path, skip: Path) -> _Survey:
    found, pending = _Survey(), [source / start]
    while pending and not found.is_too_wide:
        try:
            children = sorted(pending.pop().iterdir())
        except OSError as error:
            raise InputError(f"폴더를 읽지 못했다: {quote(error, 300)}") from error
        for path in children:
            relative = path.relative_to(source)
            if path.is_symlink() or _is_environment(path):
                found.links[relative] = Path(os.path.realpath(path))
            elif path.is_dir() and path != skip:
                found.folders.append(relative)
                pending.append(path)
            elif path.is_file():
                found.files[relative] = path.stat().st_size
    return found


def _is_environment(path: Path) -> bool:
    return path.name == "node_modules" or any(os.path.exists(path / mark) for mark in _ENVIRONMENT_MARKS)
