"""Where a submission keeps its git data, and in which format. Nothing here runs git."""

import re
from dataclasses import dataclass
from pathlib import Path

_MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class Layout:
    """`common` holds the objects and references. `own` holds HEAD, and differs only for a linked worktree."""

    common: Path
    own: Path

    @property
    def sha256(self) -> bool:
        return bool(re.search(r"^\s*objectformat\s*=\s*sha256", _text(self.common / "config"), re.I | re.M))

    @property
    def reftable(self) -> bool:
        return (self.common / "reftable" / "tables.list").is_file()

    @property
    def borrows_objects(self) -> bool:
        """Tell whether it was cloned with `--shared` or `--reference`."""
        return bool(_text(self.common / "objects" / "info" / "alternates").strip())


def is_git_dir(path: Path) -> bool:
    return not path.is_symlink() and (path / "HEAD").is_file() and (path / "objects").is_dir()


def layout_of(root: Path) -> Layout | None:
    """Return the layout of a checkout, a bare repository or a linked worktree."""
    for path in (root / ".git", root):
        if is_git_dir(path):
            return Layout(path, path)
    pointer = re.match(r"gitdir: (.+)", _text(root / ".git"))
    if pointer is None:
        return None
    # A submitted pointer could name anyone's repository, so that repository must name this folder in turn.
    own = (root / pointer[1].strip()).resolve()
    back = _text(own / "gitdir").strip()
    if back and (own / back).resolve() == (root / ".git").resolve() and is_git_dir(own.parent.parent):
        return Layout(own.parent.parent, own)
    return None


def _text(file: Path) -> str:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _MOST_BYTES:
        return ""
    return file.read_bytes().decode(errors="surrogateescape").replace("\0", "")
