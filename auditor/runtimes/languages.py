"""Which language a file is in, and which files make up the program that starts there."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from auditor.runtimes.sources import java_sources, native_sources
from rules.memo import remembered
from rules.source.project import Project

_LANGUAGES = {".py": "python", ".java": "java", ".c": "c", ".cc": "c++", ".cpp": "c++", ".cxx": "c++"}
# Programs that we cannot run are still found, so that they are "not checked" and never "absent".
FOREIGN = frozenset((".r", ".m", ".js", ".ts", ".go", ".rs", ".kt", ".scala", ".cs", ".swift", ".rb", ".jl"))
_OTHER_FORMS = frozenset(
    (".pyw", ".pyx", ".pyc", ".rmd", ".class", ".jar", ".hs", ".ml", ".pl", ".php", ".lua", ".sql")
)
_NOT_WORK = re.compile(r"(^|/)(\.[^/]*/|\._|__MACOSX/|__pycache__/|site-packages/|node_modules/|CMakeFiles/)")


def could_be_program(path: str) -> bool:
    """Tell whether a name may be a program's, in any language, also with a second suffix as in `main.py.txt`."""
    name = PurePosixPath(path.lower())
    known = name.suffix in FOREIGN | _OTHER_FORMS or runtime_of(path) or language_of(name.stem)
    return bool(known) and not _NOT_WORK.search(path)


def language_of(path: str) -> str | None:
    """None for a file that cannot be a program's entry, such as a header."""
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def is_notebook(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() == ".ipynb"


def runtime_of(path: str) -> str | None:
    """Return the language whose runtime starts a file. A notebook runs on Python, though it is no source file."""
    return "python" if is_notebook(path) else language_of(path)


@remembered
def sources_of(project: Project, entry: str) -> Sequence[str]:
    """The entry, then the submission's own files that it uses."""
    language = runtime_of(entry)
    if language == "python":
        return tuple(module.path for module in project.closure(entry)) or (entry,)
    if language is None:
        return (entry,)
    return tuple((java_sources if language == "java" else native_sources)(project.files, entry))
