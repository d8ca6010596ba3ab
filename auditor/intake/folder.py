"""Plain folders."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from auditor.intake.limits import Tally, installed_folder
from auditor.intake.snapshot import LINK, Snapshot, blob_of
from auditor.runtimes.languages import could_be_program

# What `python -m venv` makes. It may have been made in the homework folder itself, whose other files are the work.
_ENVIRONMENT_PART = re.compile(r"pyvenv\.cfg|bin|lib|lib64|include|share|etc|scripts|man", re.I)


def regular_files(root: Path, skip: Collection[Path] = ()) -> Iterator[Path]:
    """Yield every regular file below a folder. No link is followed; `.git` and installed packages are left out."""
    return (path for path, kind in _walk(root, skip) if kind == "file")


def read_folder(root: Path, name: str, skip: Collection[Path] = ()) -> Snapshot:
    """Return the files of a folder as they are now."""
    tally = Tally(name)
    files, unopened = {}, {}
    for file, kind in _walk(root, skip):
        path = file.relative_to(root).as_posix()
        if kind == "file":
            if tally.admit(path, file.stat().st_size):
                files[path] = file
        elif kind == "installed":
            tally.left_out.add(path)
        elif could_be_program(path) or not file.is_file():
            unopened[path] = LINK
    blobs, unreadable = {}, []
    for path, file in files.items():
        try:
            blobs[path] = blob_of(file)
        except OSError:
            unreadable.append(path)
    return Snapshot(blobs, tuple(unreadable), unopened, tally.left_out)


def _walk(root: Path, skip: Collection[Path]) -> Iterator[tuple[Path, str]]:
    """Yield each `file`, each `link` and each folder of `installed` packages."""
    pending = [root]
    while pending:
        with os.scandir(pending.pop()) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        is_environment = any(entry.name == "pyvenv.cfg" for entry in entries)
        for entry in entries:
            path = Path(entry.path)
            is_folder = entry.is_dir(follow_symlinks=False)
            if (is_environment and _ENVIRONMENT_PART.fullmatch(entry.name)) or installed_folder(f"{entry.name}/"):
                if is_folder:
                    yield path, "installed"
            elif entry.is_file(follow_symlinks=False):
                yield path, "file"
            elif entry.is_symlink():
                yield path, "link"
            elif is_folder and path not in skip and entry.name != ".git":
                pending.append(path)
