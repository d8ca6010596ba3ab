"""Zip, tar and 7z files, also those inside a submission.

Only regular files come out of them, and each is counted before it is unpacked.
"""

import io
import re
import shutil
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from auditor.intake.folder import read_folder
from auditor.intake.limits import Tally, installed_folder
from auditor.intake.snapshot import Snapshot, is_safe, normal
from auditor.runtimes.languages import could_be_program, language_of
from auditor.sandbox.disk import is_full, no_room
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote

_UTF8_NAMES = 0x800
_OPENABLE = re.compile(r"\.(zip|7z|tar|tar\.(?:gz|bz2|xz)|tgz|tbz2?|txz)$", re.I)
_CLOSED = re.compile(r"\.(rar|egg|alz|tar\.zst|z\d\d|(?:zip|7z)\.\d{3})$", re.I)
_MOST_LEVELS = 3


def is_archive(name: str) -> bool:
    """Tell whether a file is named like an archive, also of a format that cannot be opened."""
    return can_open(name) or bool(_CLOSED.search(name))


def can_open(name: str) -> bool:
    return bool(_OPENABLE.search(name))


def archive_stem(name: str) -> str:
    """Return a name without its archive suffix, such as `.tar.gz`."""
    suffix = _OPENABLE.search(name) or _CLOSED.search(name)
    return name[: suffix.start()] if suffix else name


def extract(archive: Path, target: Path, tally: Tally | None = None) -> None:
    """Unpack an archive's regular files, or raise `InputError` with the cause."""
    with archive.open("rb") as file:
        _unpack(file, archive.name, target, tally or Tally(archive.name))


def _unpack(file: IO[bytes], name: str, target: Path | None, tally: Tally) -> list[str]:
    """Return the paths in an archive, and with a `target` also write the files there."""
    suffix = _OPENABLE.search(name)
    if suffix is None:
        raise InputError(
            f"{name}: 열 수 없는 압축 형식({quote(name.removeprefix(archive_stem(name)))})이다. "
            "직접 풀어서 폴더로 감사하거나, zip, tar, 7z 파일로 다시 받아야 한다."
        )
    kind = suffix[1].lower() if suffix[1].lower() in ("zip", "7z") else "tar"
    reader = {"zip": _unzip, "7z": _un7z, "tar": _untar}[kind]
    try:
        return list(reader(file, target, tally))
    except InputError:
        raise
    except RuntimeError as error:  # zipfile's word for a password and for an unknown method
        raise InputError(f"{name}: 암호가 걸렸거나 지원하지 않는 방식으로 압축한 {kind} 파일이다.") from error
    except Exception as error:  # the errors of the containers and of their many codecs have no common base
        if is_full(error):
            raise InputError(f"{name}: {no_room().reason} {no_room().remedy}") from error
        raise InputError(f"{name}: 압축을 풀 수 없는 손상된 {kind} 파일이다 ({error}). 다시 압축해야 한다.") from error


def _unzip(file: IO[bytes], target: Path | None, tally: Tally) -> Iterator[str]:
    """zipfile never yields more than a member declares, so the declared sizes bound it."""
    with zipfile.ZipFile(file) as archive:
        regular = (member for member in archive.infolist() if not stat.S_ISLNK(member.external_attr >> 16))
        members = {path: m for m in regular if (path := _admitted(_zip_name(m), m.file_size, tally))}
        for path, member in members.items():
            if target:
                with archive.open(member) as source:
                    _write(source, target / path)
            yield path


def _untar(file: IO[bytes], target: Path | None, tally: Tally) -> Iterator[str]:
    with tarfile.open(fileobj=file, encoding="latin-1") as archive:
        for member in archive:
            if not member.isfile():
                tally.admit(member.name, member.size)  # a compressed file can spell out folders without end
            elif path := _admitted(_tar_name(member), member.size, tally):
                if target and (source := archive.extractfile(member)):
                    _write(source, target / path)
                yield path


def _un7z(file: IO[bytes], target: Path | None, tally: Tally) -> Iterator[str]:
    import py7zr

    try:
        with py7zr.SevenZipFile(file) as archive:
            regular = [member for member in archive.list() if member.is_file]
            wanted = {m.filename: path for m in regular if (path := _admitted(m.filename, m.uncompressed, tally))}
            if target:
                # Unpacked in memory, so that the library makes no link and sets no mode on our disk.
                unpacked = py7zr.io.BytesIOFactory(limit=tally.size + 1)
                archive.extract(targets=list(wanted), factory=unpacked)
                for name, content in unpacked.products.items():
                    content.seek(0)
                    if path := _admitted(name, 0, Tally(tally.name)):
                        _write(content, target / path)  # type: ignore[arg-type]
            yield from wanted.values()
    except (py7zr.PasswordRequired, py7zr.UnsupportedCompressionMethodError) as error:
        raise RuntimeError from error


def _admitted(name: str, size: int, tally: Tally) -> str | None:
    """Return a member's path, or None for a folder and for a file that is left out."""
    path = normal(name).replace("\\", "/").removeprefix("./")
    if not path or path.endswith("/"):
        return None
    if not is_safe(path) or ":" in path.split("/")[0]:
        raise InputError(f"{tally.name}: 압축 파일 바깥을 가리키는 경로가 들어 있다: {quote(path)}")
    return path if tally.admit(path, size) else None


def _write(source: IO[bytes], destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    with destination.open("wb") as sink:
        shutil.copyfileobj(source, sink)


def _zip_name(member: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag, zipfile reads names as CP437; Korean Windows wrote them in CP949 and macOS in UTF-8."""
    if member.flag_bits & _UTF8_NAMES or member.filename.isascii() or member.filename != member.orig_filename:
        return member.filename
    return decode(member.filename.encode("cp437"), "zip 안의 파일 이름")


def _tar_name(member: tarfile.TarInfo) -> str:
    """Only a pax header says how a name is encoded."""
    if member.name.isascii() or "path" in member.pax_headers:
        return member.name
    return decode(member.name.encode("latin-1"), "tar 안의 파일 이름")


def with_archives_opened(files: Snapshot, scratch: Path, name: str) -> Snapshot:
    """Turn each archive that is the only place where the work can be into a folder of the same name.

    One that lies beside source files is a copy, a library or data, and reviewing it would charge for them.
    """
    tally = Tally(name, len(files), sum(blob.size for blob in files.blobs.values()))
    seen: set[str] = set()
    for _ in range(_MOST_LEVELS):
        sources = [path for path in files if language_of(path) and not installed_folder(path)]
        tops = {path.partition("/")[0] for path in sources}
        archives = [path for path in files if can_open(path) and path not in seen and not installed_folder(path)]
        seen.update(archives)
        for path in archives:
            beside_sources = path.partition("/")[0] in tops if "/" in path else bool(sources)
            if not beside_sources and not path.startswith("__MACOSX/"):
                files = _opened(files, path, scratch, tally)
    return files


def why_unopened(path: str, data: bytes) -> str | None:
    """Return why an archive that was not opened may hold work, or None if it holds only data."""
    try:
        inside = _programs_in(path, data)
    except InputError as error:
        return str(error).removeprefix(f"{path}: ")
    return "소스 파일이 들어 있지만 풀어서 채점하지 않은 압축 파일이다." if inside else None


def _programs_in(path: str, data: bytes) -> bool:
    return any(
        could_be_program(name) or is_archive(name) for name in _unpack(io.BytesIO(data), path, None, Tally(path))
    )


def _opened(files: Snapshot, path: str, scratch: Path, tally: Tally) -> Snapshot:
    try:
        if not _programs_in(path, files[path]):
            return files
        folder = Path(tempfile.mkdtemp(dir=scratch))
        _unpack(io.BytesIO(files[path]), path, folder, tally)
        inner = read_folder(folder, path)
    except InputError as error:
        unopened = {**files.unopened, path: str(error).removeprefix(f"{path}: ")}
        return Snapshot(files.blobs, files.unreadable, unopened, files.left_out)
    blobs = {other: blob for other, blob in files.blobs.items() if other != path}
    blobs |= {f"{path}/{name}": blob for name, blob in inner.blobs.items()}
    return Snapshot(blobs, files.unreadable, files.unopened, (*files.left_out, *tally.left_out, *inner.left_out))
