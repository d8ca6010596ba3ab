"""Zip files."""

import shutil
import stat
import zipfile
import zlib
from pathlib import Path

from auditor.intake.limits import Tally
from auditor.intake.snapshot import is_safe, normal
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote

_UTF8_NAMES = 0x800


def extract(archive: Path, target: Path, tally: Tally | None = None) -> None:
    """Unpack the regular files. zipfile never yields more than a member declares, so the declared sizes bound it."""
    try:
        with zipfile.ZipFile(archive) as file:
            for path, member in _members(file, archive.name, tally or Tally(archive.name)).items():
                destination = target / path
                destination.parent.mkdir(parents=True, exist_ok=True)
                with file.open(member) as source, destination.open("wb") as sink:
                    shutil.copyfileobj(source, sink)
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError, OSError) as error:
        raise InputError(f"{archive}: 압축을 풀 수 없는 손상된 zip 파일이다 ({error}). 다시 압축해야 한다.") from error
    except RuntimeError as error:
        raise InputError(f"{archive}: 암호가 걸렸거나 지원하지 않는 방식으로 압축한 zip 파일이다.") from error


def _members(file: zipfile.ZipFile, name: str, tally: Tally) -> dict[str, zipfile.ZipInfo]:
    members = {}
    for member in file.infolist():
        path = _name(member).replace("\\", "/").removeprefix("./")
        if not path or path.endswith("/") or stat.S_ISLNK(member.external_attr >> 16):
            continue
        if not is_safe(path) or ":" in path.split("/")[0]:
            raise InputError(f"{name}: 압축 파일 바깥을 가리키는 경로가 들어 있다: {quote(path)}")
        tally.add(path, member.file_size)
        members[path] = member
    return members


def _name(member: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag, zipfile reads names as CP437; Korean Windows wrote them in CP949 and macOS in UTF-8."""
    if member.flag_bits & _UTF8_NAMES or member.filename.isascii() or member.filename != member.orig_filename:
        return normal(member.filename)
    return normal(decode(member.filename.encode("cp437"), "zip 안의 파일 이름"))
