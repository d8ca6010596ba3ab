"""Which language a file is in, and which files make up the program that starts there."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from auditor.runtimes.sources import java_sources, native_sources
from rules.source.project import Project

_LANGUAGES = {".py": "python", ".java": "java", ".c": "c", ".cc": "c++", ".cpp": "c++", ".cxx": "c++"}


def language_of(path: str) -> str | None:
    """None for a file that cannot be a program's entry, such as a header."""
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def sources_of(project: Project, entry: str) -> Sequence[str]:
    """The entry, then the submission's own files that it uses."""
    known = project.derived(_known)
    if entry not in known:
        language = language_of(entry)
        if language == "python":
            known[entry] = tuple(module.path for module in project.closure(entry)) or (entry,)
        elif language is None:
            known[entry] = (entry,)
        else:
            known[entry] = tuple((java_sources if language == "java" else native_sources)(project.files, entry))
    return known[entry]


def _known(project: Project) -> dict[str, tuple[str, ...]]:
    return {}
