"""Plain folders."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from auditor.intake.limits import Tally
from auditor.intake.snapshot import Blob, Snapshot, blob_id


def regular_files(root: Path, skip: Collection[Path] = ()) -> Iterator[Path]:
    """Every regular file below a folder. No link is followed; `.git` and virtual environments are left out."""
    pending = [root]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                path = Path(entry.path)
                if entry.is_file(follow_symlinks=False):
                    yield path
                elif entry.is_dir(follow_symlinks=False) and path not in skip and not _is_tooling(path):
                    pending.append(path)


def read_folder(root: Path, name: str, skip: Collection[Path] = ()) -> Snapshot:
    """The files of a folder as they are now."""
    tally = Tally(name)
    files = {}
    for file in regular_files(root, skip):
        path = file.relative_to(root).as_posix()
        tally.add(path, file.stat().st_size)
        files[path] = file
    blobs, unreadable = {}, []
    for path, file in files.items():
        try:
            data = file.read_bytes()
        except OSError:
            unreadable.append(path)
        else:
            blobs[path] = Blob(blob_id(data), len(data), file.read_bytes)
    return Snapshot(blobs, tuple(unreadable))


def _is_tooling(folder: Path) -> bool:
    return folder.name in (".git", "node_modules") or (folder / "pyvenv.cfg").exists()
