"""Archives, also those inside a submission: which files are archives, and which of them are opened."""

import io
import re
import tempfile
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from auditor.intake.containers import OneFile, container_of, errors_named, format_of
from auditor.intake.limits import Tally, installed_folder, is_media
from auditor.intake.snapshot import Snapshot, read_folder
from auditor.intake.unpacking import planned
from auditor.runtimes.languages import could_be_program, language_of
from reference_impls.common.errors import InputError

# A browser numbers a second download before the last suffix: `hw1.tar (1).gz`.
_OPENABLE = re.compile(r"\.(zipx?|7z|tar|tar( ?\(\d+\))?\.(gz|bz2|xz)|tgz|tbz2?|txz)$", re.I)
_OTHER = re.compile(r"\.(gz|bz2|xz|rar|egg|alz|tar\.zst|z\d\d|(?:zip|7z)\.\d{3})$", re.I)
# Documents, libraries and saved models that are archives inside, and that nobody packs their work in.
_NOT_PACKED_WORK = re.compile(
    r"\.((doc|xls|ppt)[xm]|hwpx|od[tspg]|pages|numbers|key|epub|jar|war|whl|pth?|ckpt|keras|rds|rda(ta)?|mat|joblib)$",
    re.I,
)
_MOST_LEVELS = 3


def is_archive(name: str) -> bool:
    """Tell whether a file is named like an archive, also of a format that cannot be opened."""
    return can_open(name) or bool(_OTHER.search(name))


def can_open(name: str) -> bool:
    """Tell whether a file is named like a zip, tar or 7z file."""
    return bool(_OPENABLE.search(name))


def is_archive_file(path: Path) -> bool:
    """Tell whether a file on disk is an archive, by its name or else by its content."""
    if is_archive(path.name):
        return True
    if not (_could_be_renamed(path.name) and path.is_file()):
        return False
    with path.open("rb") as file:
        return format_of(file) is not None


def is_archive_in(files: Snapshot, path: str) -> bool:
    """Tell the same of a submission's file."""
    return is_archive(path) or (_could_be_renamed(path) and format_of(io.BytesIO(files[path])) is not None)


def _could_be_renamed(name: str) -> bool:
    return not (_NOT_PACKED_WORK.search(name) or is_media(name) or language_of(name))


def archive_stem(name: str) -> str:
    """Return a name without its archive suffix, such as `.tar.gz`."""
    suffix = _OPENABLE.search(name) or _OTHER.search(name)
    return name[: suffix.start()] if suffix else name


def extract(archive: Path, target: Path, tally: Tally | None = None) -> None:
    """Unpack one submission's archive, or raise `InputError` with the cause."""
    with archive.open("rb") as file:
        _unpack(file, archive.name, target, tally or Tally(archive.name))


def _unpack(file: IO[bytes], name: str, target: Path, tally: Tally) -> None:
    with errors_named(name):
        container = container_of(file, name)
        plan = planned(container.members(), tally)
        places = plan.prepare(target)
        container.write(places)
        plan.make_links(target, plan.written(places))


def with_archives_opened(files: Snapshot, scratch: Path, name: str) -> Snapshot:
    """Turn each archive that is the only place where the work can be into a folder of the same name.

    One that lies beside source files is a copy, a library or data, and reviewing it would charge for them.
    """
    tally = Tally(name, len(files), sum(blob.size for blob in files.blobs.values()))
    seen: set[str] = set()
    for _ in range(_MOST_LEVELS):
        sources = [path for path in files if language_of(path) and not installed_folder(path)]
        tops = {path.partition("/")[0] for path in sources}
        new = [path for path in files if path not in seen and not installed_folder(path)]
        seen.update(new)
        for path in new:
            beside_sources = path.partition("/")[0] in tops if "/" in path else bool(sources)
            if not beside_sources and not path.startswith("__MACOSX/") and is_archive_in(files, path):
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
    with errors_named(path):
        container = container_of(io.BytesIO(data), path)
        if not isinstance(container, OneFile):
            names = list(planned(container.members(), Tally(path)).paths().values())
        elif PurePosixPath(container.name).suffix:
            names = [container.name]
        else:  # `hw1.gz` does not say what it holds, and any text may be a program
            return b"\0" not in container.start() or format_of(io.BytesIO(container.start())) is not None
    return any(could_be_program(name) or _may_pack_work(name) for name in names)


def _may_pack_work(name: str) -> bool:
    """Tell an archive, or a compressed program, from a compressed table such as `train.csv.gz`."""
    table = re.fullmatch(r"(.+\.\w+)\.(gz|bz2|xz)", name)
    return is_archive(name) and (not table or can_open(name) or is_archive(table[1]) or could_be_program(table[1]))


def _opened(files: Snapshot, path: str, scratch: Path, tally: Tally) -> Snapshot:
    try:
        data = files[path]
        if not _programs_in(path, data):
            return files
        folder = Path(tempfile.mkdtemp(dir=scratch))
        _unpack(io.BytesIO(data), path, folder, tally)
        inner = read_folder(folder, path)
    except InputError as error:
        return replace(files, unopened={**files.unopened, path: str(error).removeprefix(f"{path}: ")})
    blobs = {other: blob for other, blob in files.blobs.items() if other != path}
    blobs |= {f"{path}/{name}": blob for name, blob in inner.blobs.items()}
    unopened = dict(files.unopened) | {f"{path}/{name}": cause for name, cause in inner.unopened.items()}
    return Snapshot(blobs, files.unreadable, unopened, (*files.left_out, *tally.left_out, *inner.left_out))
