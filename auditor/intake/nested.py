"""Archives that lie inside a submission."""

import io
import tempfile
from pathlib import Path

from auditor.intake.archive import can_open, is_archive, unpack
from auditor.intake.folder import read_folder
from auditor.intake.limits import Tally, installed_folder
from auditor.intake.snapshot import Snapshot
from auditor.runtimes.languages import could_be_program, language_of
from reference_impls.common.errors import InputError

_MOST_LEVELS = 3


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
    return any(could_be_program(name) or is_archive(name) for name in unpack(io.BytesIO(data), path, None, Tally(path)))


def _opened(files: Snapshot, path: str, scratch: Path, tally: Tally) -> Snapshot:
    try:
        if not _programs_in(path, files[path]):
            return files
        folder = Path(tempfile.mkdtemp(dir=scratch))
        unpack(io.BytesIO(files[path]), path, folder, tally)
        inner = read_folder(folder, path)
    except InputError as error:
        unopened = {**files.unopened, path: str(error).removeprefix(f"{path}: ")}
        return Snapshot(files.blobs, files.unreadable, unopened, files.left_out)
    blobs = {other: blob for other, blob in files.blobs.items() if other != path}
    blobs |= {f"{path}/{name}": blob for name, blob in inner.blobs.items()}
    return Snapshot(blobs, files.unreadable, files.unopened, (*files.left_out, *tally.left_out, *inner.left_out))
