"""The formats of archives, told apart by their content. Each lists its members and streams chosen ones to disk."""

import bz2
import gzip
import lzma
import posixpath
import re
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, Literal, Protocol

from auditor.intake.limits import MAX_FILE_BYTES
from auditor.sandbox.disk import is_full, no_room
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote

_UTF8_NAMES = 0x800
_CHUNK = 1 << 20
_STREAMS: dict[str, Callable[[IO[bytes]], Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_SIGNATURES = {
    "zip": rb"PK(\x03\x04|\x05\x06|\x07\x08)",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "gz": rb"\x1f\x8b\x08",
    "bz2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
    "tar": rb".{257}ustar(\x00|  \x00)",
    "rar": rb"Rar!\x1a\x07",
    "egg": rb"EGGA\x00\x01",
    "alz": rb"ALZ\x01",
    "zst": rb"\x28\xb5\x2f\xfd",
}


class NoRoom(InputError):
    """The disk is full, which is no fault of the archive's."""


@dataclass(frozen=True)
class Member:
    """One entry. A hard link is a `file` whose content is that of the member named `same_as`."""

    name: str
    size: int
    kind: Literal["file", "link", "other"]
    same_as: str | None = None


class Container(Protocol):
    """An open archive. If it is `solid`, reaching one member means unpacking those before it."""

    solid: bool = True

    def members(self) -> Iterator[Member]:
        """Yield the entries in their order."""

    def write(self, places: Mapping[int, Path]) -> None:
        """Write the members with these numbers to these files. None yields more than the size that it was listed at."""


def format_of(file: IO[bytes]) -> str | None:
    """Return the format that a file's first bytes show, also one that cannot be opened."""
    file.seek(0)
    start = file.read(tarfile.BLOCKSIZE)
    file.seek(0)
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start, re.S)), None)


def container_of(file: IO[bytes], name: str) -> Container:
    """Open an archive. Call this and the container's methods under `errors_named`."""
    suffix = name.rpartition(".")[2].lower()
    found = format_of(file) or suffix  # a zip may follow a program that unpacks it, and an old tar has no signature
    if found in ("zip", "zipx"):
        return _Zip(zipfile.ZipFile(file))
    if found == "7z":
        return _SevenZip(file)
    if found in _STREAMS and not tarfile.is_tarfile(file):
        return OneFile(file, name.rpartition("/")[2].removesuffix(f".{suffix}"), _STREAMS[found])
    if found in (*_STREAMS, "tar", "tgz", "tbz", "tbz2", "txz"):
        return _Tar(tarfile.open(fileobj=file, encoding="latin-1"))
    raise InputError(
        f"{name}: 열 수 없는 압축 형식({quote(f'.{found}')})이다. "
        "직접 풀어서 폴더로 감사하거나, zip, tar, 7z 파일로 다시 받아야 한다."
    )


@contextmanager
def errors_named(name: str) -> Iterator[None]:
    """Turn whatever goes wrong in an archive into an `InputError` that says whose fault it is."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{name}: 압축을 풀기에 이 컴퓨터의 메모리가 모자랐다. 직접 풀어서 감사한다.") from error
    except RuntimeError as error:  # zipfile's word for a password and for an unknown method
        raise InputError(f"{name}: 암호가 걸렸거나 지원하지 않는 방식으로 압축한 파일이다.") from error
    except Exception as error:  # the errors of the containers and of their many codecs have no common base
        if is_full(error):
            raise NoRoom(f"{name}: {no_room().reason} {no_room().remedy}") from error
        raise InputError(f"{name}: 압축을 풀 수 없는 손상된 파일이다 ({error}). 다시 압축해야 한다.") from error


@dataclass
class _Zip(Container):
    archive: zipfile.ZipFile
    solid: bool = False

    def members(self) -> Iterator[Member]:
        for entry in self.archive.infolist():
            # Without the flag, zipfile reads a name as CP437, whatever its author's computer wrote.
            is_stated = entry.flag_bits & _UTF8_NAMES or entry.filename != entry.orig_filename
            name = entry.filename if is_stated else _name(entry.filename.encode("cp437"))
            if name.endswith(("/", "\\")):
                yield Member(name, 0, "other")
            else:
                yield Member(name, entry.file_size, "link" if stat.S_ISLNK(entry.external_attr >> 16) else "file")

    def write(self, places: Mapping[int, Path]) -> None:
        for number, place in places.items():
            with self.archive.open(self.archive.infolist()[number]) as source:
                _copy(source, place)


@dataclass
class _Tar(Container):
    archive: tarfile.TarFile

    def members(self) -> Iterator[Member]:
        for entry in self.archive:
            # Only a pax header says how a name is encoded.
            name = entry.name if "path" in entry.pax_headers else _name(entry.name.encode("latin-1"))
            if entry.islnk():
                is_stated = "linkpath" in entry.pax_headers
                yield Member(name, 0, "file", entry.linkname if is_stated else _name(entry.linkname.encode("latin-1")))
            else:
                yield Member(name, entry.size, "file" if entry.isfile() else "link" if entry.issym() else "other")

    def write(self, places: Mapping[int, Path]) -> None:
        for number, entry in enumerate(self.archive):
            if number in places and (source := self.archive.extractfile(entry)):
                _copy(source, places[number])


@dataclass
class _SevenZip(Container):
    file: IO[bytes]

    def members(self) -> Iterator[Member]:
        with self._opened() as archive:
            entries = archive.list()
        for entry in entries:
            kind: Any = "file" if entry.is_file else "link" if entry.is_symlink else "other"
            yield Member(entry.filename, entry.uncompressed, kind)

    def write(self, places: Mapping[int, Path]) -> None:
        """The library is handed our own writers, so that it makes no link and sets no mode on our disk."""
        from py7zr.io import NullIO, WriterFactory

        class Appender(NullIO):
            def __init__(self, place: Path) -> None:
                self.place = place

            def write(self, data: bytes | bytearray) -> int:
                with self.place.open("ab") as sink:
                    return sink.write(data)

        class Factory(WriterFactory):
            def create(self, filename: str) -> NullIO:
                by_name[filename].touch()
                return Appender(by_name[filename])

        with self._opened() as archive:
            names = archive.getnames()
            by_name = {posixpath.normpath(names[number].lstrip("/")): place for number, place in places.items()}
            archive.extract(targets=[names[number] for number in places], factory=Factory())

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import py7zr

        self.file.seek(0)
        try:
            with py7zr.SevenZipFile(self.file) as archive:
                yield archive
        except (py7zr.PasswordRequired, py7zr.UnsupportedCompressionMethodError) as error:
            raise RuntimeError from error


@dataclass
class OneFile(Container):
    """A single compressed file, such as `main.py.gz`. `name` is its name without that suffix."""

    file: IO[bytes]
    name: str
    open: Callable[[IO[bytes]], Any]

    def members(self) -> Iterator[Member]:
        """No such format states a size that can be trusted, so it is counted, up to just past the limit."""
        source, size = self._content(), 0
        while size <= MAX_FILE_BYTES and (chunk := source.read(_CHUNK)):
            size += len(chunk)
        yield Member(self.name, size, "file")

    def write(self, places: Mapping[int, Path]) -> None:
        for place in places.values():
            _copy(self._content(), place)

    def start(self) -> bytes:
        """Return the first bytes of the content."""
        return self._content().read(tarfile.BLOCKSIZE)

    def _content(self) -> IO[bytes]:
        self.file.seek(0)
        content: IO[bytes] = self.open(self.file)
        return content


def _copy(source: IO[bytes], place: Path) -> None:
    with place.open("wb") as sink:
        shutil.copyfileobj(source, sink)


def _name(raw: bytes) -> str:
    """Each part is read by itself, so that a folder has one name whatever the files in it are called."""
    return raw.decode() if raw.isascii() else "/".join(map(_part, raw.split(b"/")))


@lru_cache(maxsize=1024)
def _part(raw: bytes) -> str:
    return decode(raw, western="cp437")
