"""The files of a submission that are compared, as text."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from reference_impls.common.text import decode, printable
from rules.history import Commit
from rules.source.notebook import code_cells

Language = Literal["python", "java", "c++"]

# The C++ grammar reads C as well, so a C file and its copy under a C++ name are compared alike.
_LANGUAGES: dict[str, Language] = {
    **dict.fromkeys((".py", ".pyw", ".pyx", ".ipynb"), "python"),
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"), "c++"),
    ".java": "java",
}
_GENERATED_FOLDERS = {"site-packages", "node_modules", "__MACOSX", ".ipynb_checkpoints", "CMakeFiles"}
_MOST_CHARACTERS = 300_000


@dataclass(frozen=True)
class SourceFile:
    """One file's code. For a notebook, `cells` pairs the first line of each code cell with the cell's number."""

    path: str
    language: Language
    text: str
    cells: tuple[tuple[int, int], ...] = ()

    def locate(self, line: int) -> tuple[int | None, int]:
        """Return the notebook cell that holds a line, if any, and the line's number within it."""
        for first, cell in reversed(self.cells):
            if first <= line:
                return cell, line - first + 1
        return None, line


@dataclass(frozen=True)
class Version:
    """A file as one commit left it."""

    commit: Commit
    source: SourceFile


@dataclass
class Sources:
    """A submission's code. `skipped` gives the reason for each source file that could not be read."""

    files: list[SourceFile] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def read_sources(files: Files) -> Sources:
    """Read every source file that a person wrote, leaving out installed libraries and editors' copies."""
    sources = Sources()
    for path in files:
        if _is_source(PurePosixPath(path)):
            try:
                sources.files.append(read_source(path, files[path]))
            except InputError as error:
                sources.skipped.append(f"{path}: {str(error).removeprefix(f'{path}: ')}")
    return sources


def _is_source(path: PurePosixPath) -> bool:
    made_by_macos = path.name.startswith("._")
    return path.suffix.lower() in _LANGUAGES and _GENERATED_FOLDERS.isdisjoint(path.parts) and not made_by_macos


def read_source(path: str, content: bytes) -> SourceFile:
    """Read one source file or notebook, or raise `InputError`."""
    suffix = PurePosixPath(path).suffix.lower()
    text = decode(content, path, "latin_1").replace("\r\n", "\n").replace("\r", "\n")
    cells = []
    if suffix == ".ipynb":
        lines: list[str] = []
        for number, code in code_cells(text):
            cells.append((len(lines) + 1, number))
            lines += code.split("\n")
        text = printable("\n".join(lines))
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"코드가 {_MOST_CHARACTERS:,}자를 넘는다.")
    return SourceFile(path, _LANGUAGES[suffix], text, tuple(cells))
