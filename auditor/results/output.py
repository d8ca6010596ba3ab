"""Writing into a folder that may hold the user's own files. We replace or delete only what we wrote.

A manifest in the folder says what that is. All files are drafted before any is replaced, so an interruption leaves the
earlier ones. A file of ours that somebody edited is kept under another name.
"""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from auditor.cache.storage import cache_root, digest, write_atomically
from auditor.intake.snapshot import is_safe
from reference_impls.common.errors import InputError, os_errors_as

REPORTS = ("report.html", "report.md", "results.json", "audit.json")
UNWRITABLE = "보고서를 쓸 수 없다"
_MANIFEST, _DRAFT = ".written.json", ".auditor-draft-"
_BESIDE_REPORTS = ("env.json", "sample.bundle", "bundle/*", "figures/*", "patches/*", "inputs/*/*")


class Contents(BaseModel):
    """`files` make up the audit. `digests` has what we wrote under each name; an empty list means any content."""

    files: list[str] = []
    stamps: dict[str, str] = {}  # by assignment, all that its result was made from
    explained: dict[str, str] = {}  # by assignment that had a full audit, its submission, scheme and course
    digests: dict[str, list[str]] = {}


def prepare_folder(out: Path, names: Iterable[str] = ()) -> None:
    """Fail before the long work, and not after it, if these files cannot be written."""
    with os_errors_as(UNWRITABLE, out):
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
        _refuse_others(out, _manifest(out), names)


def write_files(out: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Add or replace files, in the order given. Return where edited files were kept."""
    with _editing(out) as manifest:
        return _install(out, manifest, files)


def write_audit(
    out: Path, files: Mapping[str, bytes], stamps: Mapping[str, str] = {}, explained: Mapping[str, str] = {}
) -> list[Path]:
    """Replace an earlier audit's files, and no others. Return where edited files were kept."""
    with _editing(out) as manifest:
        leftovers = set(manifest.files) - files.keys()
        # The stamps are void from the first replaced file until the last.
        manifest.files, manifest.stamps, manifest.explained = sorted(leftovers | files.keys()), {}, {}
        kept = _install(out, manifest, files)
        for name in leftovers:
            _remove(out, name, manifest.digests.pop(name, []))
        manifest.files, manifest.stamps, manifest.explained = sorted(files), dict(stamps), dict(explained)
        return kept


def write_durably(path: Path, data: bytes) -> None:
    """Replace what cannot be computed again. Once this returns, neither a kill nor a power cut loses the content."""
    with os_errors_as(UNWRITABLE, path):
        write_atomically(path, data, flush=True)
        if os.name == "posix":
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def content_of(path: Path) -> bytes:
    """Return a file's content, or nothing if it cannot be read."""
    with suppress(OSError):
        return path.read_bytes()
    return b""


def manifest_of(out: Path) -> Contents:
    """Return what is known of the audit in a folder, which is nothing unless it is all there."""
    manifest = _manifest(out)
    return manifest if all((out / name).is_file() for name in manifest.files) else Contents()


def audit_files(out: Path) -> list[str]:
    """Return the names of the files that belong to the audit in a folder."""
    return [name for name in _manifest(out).files if _is_inside(out, name) and (out / name).is_file()]


def _manifest(out: Path) -> Contents:
    try:
        manifest = Contents.model_validate_json(content_of(out / _MANIFEST))
    except ValidationError:
        manifest = Contents()
    if not manifest.digests:
        manifest.digests = {name: [] for name in (*manifest.files, *_recognised(out))}
    return manifest


def _recognised(out: Path) -> list[str]:
    """Find our files by their content, in a folder of version 0.1.0 or one that was copied without its manifest."""
    names = []
    if content_of(out / "audit.json").startswith(b'{\n "format": 1,\n "submission"'):
        names.append("audit.json")
        if all((out / name).is_file() for name in REPORTS):
            beside = (path for pattern in _BESIDE_REPORTS for path in out.glob(pattern))
            names += [*REPORTS, *(path.relative_to(out).as_posix() for path in beside)]
    if content_of(out / "grades.csv").startswith("\ufeff제출물,총점,등급".encode()):
        names.append("grades.csv")
    if (out / "failures.json").is_file() and any(out.glob("*/audit.json")):
        names.append("failures.json")
    if "분반 현황</title>".encode() in content_of(out / "index.html"):
        names += ["index.html", "failures.json"]
    return names


def _refuse_others(out: Path, manifest: Contents, names: Iterable[str]) -> None:
    if others := [name for name in names if name not in manifest.digests and os.path.lexists(out / name)]:
        raise InputError(
            f"{out}: auditor가 쓰지 않은 파일이 있어 덮어쓰지 않는다: {', '.join(others)}. "
            "그 파일을 옮기거나 다른 --out 폴더를 준다."
        )


def _install(out: Path, manifest: Contents, files: Mapping[str, bytes]) -> list[Path]:
    present = {name: digest((out / name).read_bytes()) for name in files if (out / name).is_file()}
    wanted = {name: digest(content) for name, content in files.items()}
    changed = [name for name in files if present.get(name) != wanted[name]]
    _refuse_others(out, manifest, changed)
    out.mkdir(parents=True, exist_ok=True)
    for abandoned in out.glob(f"{_DRAFT}*"):
        shutil.rmtree(abandoned)
    edited = [name for name in changed if name in present and not _is_unedited(present[name], manifest.digests[name])]
    kept = [_keep_copy(out / name) for name in edited]
    # Until the last file is in place, either content is ours.
    manifest.digests |= {name: [wanted[name], present.get(name, "")] for name in changed}
    if changed:
        _replace(out, {_MANIFEST: manifest.model_dump_json().encode(), **{name: files[name] for name in changed}})
    manifest.digests |= {name: [wanted[name]] for name in files}
    return kept


def _is_unedited(content: str, written: list[str]) -> bool:
    return not written or content in written


def _keep_copy(path: Path) -> Path:
    copies = (path.with_stem(f"{path.stem} (수정본 {number})") for number in itertools.count(1))
    copy = next(copy for copy in copies if not os.path.lexists(copy))
    shutil.copyfile(path, copy)
    return copy


def _remove(out: Path, name: str, written: list[str]) -> None:
    path = out / name
    if _is_inside(out, name) and path.is_file() and _is_unedited(digest(path.read_bytes()), written):
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()


def _is_inside(out: Path, name: str) -> bool:
    return is_safe(name) and (out / name).resolve().is_relative_to(out.resolve())


def _replace(out: Path, files: Mapping[str, bytes]) -> None:
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=out) as folder:
        drafts = {Path(folder, str(number)): name for number, name in enumerate(files)}
        for draft, name in drafts.items():
            draft.write_bytes(files[name])
            (out / name).parent.mkdir(parents=True, exist_ok=True)
        for draft, name in drafts.items():
            draft.replace(out / name)


@contextmanager
def _editing(out: Path) -> Iterator[Contents]:
    """Yield a folder's manifest, with other writers kept out, and save it unless the block fails."""
    with os_errors_as(UNWRITABLE, out), ExitStack() as stack:
        with suppress(OSError):  # a full or read-only cache must not cost a finished audit
            stack.enter_context(FileLock(cache_root() / "locks" / f"out-{digest(str(out.resolve()))[:2]}.lock"))
        manifest = _manifest(out)
        yield manifest
        _replace(out, {_MANIFEST: manifest.model_dump_json().encode()})
