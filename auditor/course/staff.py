"""The staff's own code that a course file names. It is read once, so that it can travel to a worker with the course."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from auditor.cache.storage import cache_root, digest, write_atomically
from reference_impls.common.errors import InputError

_DATA_LIBRARIES = {"numpy": r"\bnumpy\b|\bnp\.", "pandas": r"\bpandas\b|\bpd\."}


@dataclass(frozen=True)
class StaffFiles:
    """`private` is keyed by the path from `folder`, `beside` by the name in the sandbox, and the rest by their own."""

    folder: Path = Path()
    beside: Mapping[str, bytes] = field(default_factory=dict)  # laid beside the student's program
    private: Mapping[str, bytes] = field(default_factory=dict)  # the commands' and the task's code; never laid there
    starter: Mapping[str, bytes] = field(default_factory=dict)  # the handout
    # Of an assignment of functions: the solution's file, then the modules that it imports. No student's run gets them.
    solution: Mapping[str, bytes] = field(default_factory=dict)
    solution_folder: Path = Path()
    libraries: tuple[str, ...] = ()  # that the arguments of its calls may be made with

    @cached_property
    def version(self) -> str:
        """Return a digest that changes whenever any of the files does."""
        groups = (self.beside, self.private, *filter(None, (self.starter, self.solution)))
        return digest([{path: digest(data) for path, data in group.items()} for group in groups])

    def relocated(self, path: str) -> str:
        """Return where a file lies in a copy. The copy mirrors the whole path, so that `../check.py` stays inside."""
        return os.path.normpath(self.folder / path).lstrip("/")

    def on_disk(self) -> Path:
        """Return the course's folder, or a copy of the private files on a machine that lacks it."""
        if all(_holds(self.folder / path, data) for path, data in self.private.items()):
            return self.folder
        root = cache_root() / "staff" / self.version
        for path, data in self.private.items():
            target = root / self.relocated(path)
            if not _holds(target, data):
                write_atomically(target, data)
                target.chmod(0o700)
        (root / self.relocated(".")).mkdir(parents=True, exist_ok=True)
        return root / self.relocated(".")


def read_staff_files(folder: Path, beside: Iterable[str], commands: Iterable[Sequence[str]], module: str) -> StaffFiles:
    """Read the files to lay beside the program, and those of the commands and the module with what they import."""
    laid = {}
    for path in beside:
        for inner, data in read_given(folder / path).items():
            laid[Path(path).name + inner] = data
    pending = [word for command in commands for word in command if _names_file(folder, word)]
    pending += _module_files(folder, Path(), module)
    private = {}
    for path in pending:
        if path not in private:
            private[path] = read_path(folder / path)[""]
            for name in _imported(path, private[path]):
                pending += _module_files(folder, Path(path).parent, name)
    return StaffFiles(folder, laid, private)


def read_tree(path: Path) -> dict[str, bytes]:
    """Return a folder's files by their paths within it, or a lone file by its name."""
    return {inner.removeprefix("/") or path.name: data for inner, data in read_given(path).items()}


def read_solution(staff: StaffFiles, path: Path, functions: list[str], calls: Sequence[str]) -> StaffFiles:
    """Return `staff` with a solution in it. In a folder, that is the file which defines most of the functions."""
    if path.is_dir():
        found = [file for file in _visible_files(path) if file.suffix in (".py", ".ipynb")]
        path = max(found, key=lambda file: (defined_in(read_path(file)[""], functions), -len(file.parts)), default=path)
    if path.suffix not in (".py", ".ipynb"):
        raise InputError(f"함수의 풀이는 .py 파일이나 .ipynb 노트북이어야 한다: {path}")
    data = read_path(path)[""]
    words = re.findall(r"(?:import|from) +(\w+)", data.decode(errors="ignore").replace("\0", ""))
    own = [name for word in dict.fromkeys(words) for name in _module_files(path.parent, Path(), word)]
    others = read_staff_files(path.parent, (), [[*own, "requirements.txt"]], "").private
    text = "\n".join([*calls, *(content.decode(errors="ignore") for content in (data, *others.values()))])
    text = text.replace("\0", "")
    libraries = tuple(name for name, pattern in _DATA_LIBRARIES.items() if re.search(pattern, text))
    return replace(staff, solution={path.name: data, **others}, solution_folder=path.parent, libraries=libraries)


def read_path(path: Path) -> dict[str, bytes]:
    """Return a file's content under the key "", or a folder's files under keys such as "/part/one.txt"."""
    try:
        if not path.is_dir():
            return {"": path.read_bytes()}
        return {f"/{file.relative_to(path).as_posix()}": file.read_bytes() for file in _visible_files(path)}
    except OSError as error:
        raise InputError(f"과목 파일이 가리키는 파일을 읽을 수 없다: {error.filename}") from error


def read_given(path: Path) -> dict[str, bytes]:
    """Do what `read_path` does, for a path that the course file gives. An empty folder is then a mistake."""
    files = read_path(path)
    if not files:
        raise InputError(f"과목 파일이 가리키는 폴더가 비어 있다: {path}")
    return files


def _visible_files(folder: Path) -> Iterator[Path]:
    """Yield a folder's files without those that editors and file managers leave behind."""
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        if file.is_file() and not any(part.startswith(".") or part in ("__pycache__", "Thumbs.db") for part in parts):
            yield file


def _names_file(folder: Path, word: str) -> bool:
    """An absolute path outside the course's folder names an installed program, which does not travel."""
    return os.path.isfile(folder / word) and (folder / word).is_relative_to(folder)


def _module_files(folder: Path, inside: Path, name: str) -> list[str]:
    """Return the source files of the module or package `name`, if it lies in `folder / inside`."""
    top = inside / name.partition(".")[0]
    if not name:
        return []
    if (folder / f"{top}.py").is_file():
        return [f"{top}.py"]
    return [str(top / file.relative_to(folder / top)) for file in sorted((folder / top).rglob("*.py"))]


def _imported(path: str, source: bytes) -> Iterator[str]:
    if not path.endswith(".py"):
        return
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return  # running it will say what is wrong
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def defined_in(data: bytes, names: list[str]) -> int:
    """Count the functions that a source file or a notebook seems to define."""
    text = data.decode(errors="ignore").replace("\0", "")
    return sum(bool(re.search(rf"(def|class) +{name} *[(:]", text)) for name in names)
