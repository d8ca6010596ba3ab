"""From the paths on a command line to a project: its root, all of its files, and those to report on.

Paths are plain strings here, because importing pathlib would add a twentieth to the hook's run.
"""

import os
import stat
import subprocess
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from reference_impls.common.errors import InputError
from rules.documents import formats
from rules.documents.coverage import CODE_SUFFIXES, inside
from rules.source.packaging import PACKAGING_FILES
from rules.source.project import VENV_FOLDERS
from rules.source.source import kind_of

_TOOLING = frozenset(("__pycache__", "__MACOSX", "node_modules", "site-packages"))


class Files(Mapping[str, bytes]):
    """Files on disk by their path from the root, in NFC with `/`. One that cannot be opened is empty, and noted.

    A source file is read once, so that all rules and fixes see one version of it even while an editor saves another.
    """

    def __init__(self, root: str, names: Sequence[str]) -> None:
        self.root = root
        self.errors: dict[str, str] = {}
        self._names = {_key(name): name for name in sorted(names)}
        self._sources: dict[str, tuple[int, bytes]] = {}

    def location(self, path: str) -> str:
        return os.path.join(self.root, self._names[path])

    def peek(self, path: str, count: int) -> tuple[int, bytes]:
        """A file's size and its first bytes; all of them for -1."""
        if count >= 0 or not kind_of(path):
            return self._read(path, count)
        if path not in self._sources:
            self._sources[path] = self._read(path, count)
        return self._sources[path]

    def forget(self, path: str) -> None:
        """Read a file anew the next time."""
        self._sources.pop(path, None)

    def _read(self, path: str, count: int) -> tuple[int, bytes]:
        try:
            with open(self.location(path), "rb") as file:
                return os.fstat(file.fileno()).st_size, file.read(count)
        except OSError as error:
            self.errors[path] = error.strerror or str(error)
            return 0, b""

    def __getitem__(self, path: str) -> bytes:
        return self.peek(path, -1)[1]

    def __contains__(self, path: object) -> bool:
        return path in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def open_worktree(arguments: Sequence[str]) -> tuple[Files, frozenset[str]]:
    """A folder stands for the files that git tracks in it, and the sources and documents that it does not ignore."""
    given = [_existing(argument) for argument in arguments or ["."]]
    root = top = _root(given)
    while _holds(root, "__init__.py") and not _holds(root, ".git") and root != os.path.dirname(root):
        top, root = root, os.path.dirname(root)  # a package imports itself by name, but not its neighbours
    tracked, untracked = _git_files(root) or (set(), set(_walk(root, top)))
    names, focus = tracked | untracked, set()
    for path in given:
        name = _relative(path, root)
        if os.path.isdir(path):
            below = {other for other in names if inside(_key(other), _key(name))} or set(_walk(root, path))
            names |= below
            focus |= {other for other in below if other in tracked or _is_written(other)}
        else:
            if name not in names:  # git ignores it, and perhaps the modules beside it
                beside = (entry.path for entry in os.scandir(os.path.dirname(path)) if entry.name.endswith(".py"))
                names |= {name, *(_relative(file, root) for file in beside)}
            focus.add(name)
    if any("auditor-" in name for name in names):  # only then is the import worth its time
        from auditor.intake.kit_place import is_ours

        names = {name for name in names if not is_ours(name)}
    return Files(root, list(names)), frozenset(map(_key, focus & names))


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def _holds(folder: str, name: str) -> bool:
    return os.path.exists(os.path.join(folder, name))


def _relative(path: str, root: str) -> str:
    """The path from the root, with `/`. The root itself gives nothing."""
    return path[len(root) :].replace(os.sep, "/").lstrip("/")


def _existing(argument: str) -> str:
    if not (os.path.isfile(argument) or os.path.isdir(argument)):
        raise InputError(f"{argument}: 그런 파일이나 폴더가 없다.")
    return os.path.realpath(argument)


def _root(given: list[str]) -> str:
    """The repository, else the folder with a `pyproject.toml`, else the working folder, else what the paths share."""
    try:
        common = os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in given])
    except ValueError:
        raise InputError("서로 다른 드라이브에 있는 파일은 따로 검사해야 한다.") from None
    upwards = [common]
    while upwards[-1] != os.path.dirname(upwards[-1]):
        upwards.append(os.path.dirname(upwards[-1]))
    too_wide = (upwards[-1], os.path.normpath(os.path.expanduser("~")))
    folders = [folder for folder in upwards if folder not in too_wide]
    marked = (folder for marker in (".git", "pyproject.toml") for folder in folders if _holds(folder, marker))
    working = os.path.realpath(os.getcwd())
    return next(marked, working if working in folders else common)


def _git_files(root: str) -> tuple[set[str], set[str]] | None:
    """The tracked and the untracked files, or None without a repository that git can read."""
    if not _holds(root, ".git"):
        return None
    # A repository's own configuration may name a file-system monitor, or a remote to fetch from, for git to run.
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]
    environment = os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    try:
        listing = subprocess.run(command, cwd=root, env=environment, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    tracked: set[str] = set()
    untracked: set[str] = set()
    for entry in map(os.fsdecode, filter(None, listing.split(b"\0"))):
        tag, name = entry[0], entry[2:]
        if _is_regular(os.path.join(root, name)):
            (untracked if tag == "?" else tracked).add(name)
    return tracked, untracked


def _is_regular(path: str) -> bool:
    try:
        return stat.S_ISREG(os.lstat(path).st_mode)
    except OSError:
        return False


def _walk(root: str, start: str) -> Iterator[str]:
    for folder, children, names in os.walk(start):
        children[:] = [child for child in children if not _is_tooling(os.path.join(folder, child))]
        paths = (os.path.join(folder, name) for name in names)
        yield from (_relative(path, root) for path in paths if _is_regular(path))


def _is_tooling(folder: str) -> bool:
    name = os.path.basename(folder)
    in_venv = name.lower() in VENV_FOLDERS and _holds(os.path.dirname(folder), "pyvenv.cfg")
    return name.startswith(".") or name in _TOOLING or in_venv


def _is_written(name: str) -> bool:
    """Whether a file that is not committed yet is worth a look: litter and data harm no one until they are."""
    if not _TOOLING.isdisjoint(name.split("/")) or "/." in f"/{name}":
        return False
    return bool(kind_of(name) or formats.kind_of(name)) or name.endswith((*CODE_SUFFIXES, *PACKAGING_FILES))
