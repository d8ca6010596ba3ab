"""An audit's folder. All files are drafted before any is replaced, so an interruption leaves the earlier ones."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from auditor.cache.storage import cache_root, digest
from auditor.intake.snapshot import is_safe
from reference_impls.common.errors import InputError

_MANIFEST, _DRAFT = ".written.json", ".draft-"


def prepare_folder(out: Path) -> None:
    """Fail before the long work, and not after it."""
    with _as_input_error(out):
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()


def write_files(out: Path, files: Mapping[str, bytes]) -> None:
    """Add or replace files, in the order given."""
    with _locked(out):
        _install(out, files)


def write_audit(out: Path, files: Mapping[str, bytes], stamp: str | None = None) -> None:
    """Replace an earlier audit's files, and no others. `stamp` names all that the audit was made from."""
    with _locked(out):
        leftovers = set(_manifest(out).get("files", ())) - files.keys()
        # The stamp is void from the first replaced file until the last.
        _install(out, {_MANIFEST: json.dumps({"files": sorted(leftovers | files.keys())}).encode(), **files})
        for path in (out / name for name in leftovers if is_safe(name)):
            if path.resolve().is_relative_to(out.resolve()):
                path.unlink(missing_ok=True)
                with suppress(OSError):
                    path.parent.rmdir()
        _install(out, {_MANIFEST: json.dumps({"files": sorted(files), "stamp": stamp}).encode()})


def stamp_of(out: Path) -> str | None:
    """The stamp of the audit in a folder, if it is all there."""
    manifest = _manifest(out)
    return manifest.get("stamp") if all((out / name).is_file() for name in manifest.get("files", ())) else None


def _manifest(out: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((out / _MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _install(out: Path, files: Mapping[str, bytes]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for abandoned in out.glob(f"{_DRAFT}*"):
        shutil.rmtree(abandoned)
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=out) as folder:
        drafts = {Path(folder, str(number)): name for number, name in enumerate(files)}
        for draft, name in drafts.items():
            draft.write_bytes(files[name])
            (out / name).parent.mkdir(parents=True, exist_ok=True)
        for draft, name in drafts.items():
            draft.replace(out / name)


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    with _as_input_error(out), FileLock(cache_root() / "locks" / f"out-{digest(str(out.resolve()))[:2]}.lock"):
        yield


@contextmanager
def _as_input_error(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or out}: 보고서를 쓸 수 없다 ({error.strerror}).") from error
