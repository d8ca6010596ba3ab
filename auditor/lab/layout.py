"""Which of a submission's files go into the sandbox: its code and settings, never its outputs or the answers."""

import posixpath
from pathlib import PurePosixPath

from auditor.runtimes.languages import sources_of
from rules.source.project import Project

_CODE = {".py", ".pyx", ".pxd", ".pxi", ".java", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"}
_SETTINGS = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties"}
_READ_BY_SETUP = ("readme", "requirements", "license")
_FOLDER_DEPTH = 2


def program_paths(project: Project, entry: str) -> list[str]:
    """The entry's sources wherever they lie, with the code and settings in and below its folder."""
    sources = set(sources_of(project, entry))
    above = {str(parent) for source in sources for parent in PurePosixPath(source).parents}
    needs_build = any(source.endswith(".pyx") for source in sources)
    wanted_above = ("__init__.py", "setup.py", *_READ_BY_SETUP) if needs_build else ("__init__.py",)
    chosen = sources | {path for path in _below(project, entry) if PurePosixPath(path).suffix in _CODE | _SETTINGS}
    for path in map(PurePosixPath, project.files):
        if str(path.parent) in above and path.name.lower().startswith(wanted_above):
            chosen.add(str(path))
    return sorted(chosen)


def committed_folders(project: Project, entry: str) -> list[str]:
    """The folders near the entry. They are made empty, since a program may rely on its own repository's layout."""
    depth = entry.count("/") + _FOLDER_DEPTH
    return sorted({"/".join(path.split("/")[:-1][:depth]) for path in _below(project, entry)} - {""})


def _below(project: Project, entry: str) -> list[str]:
    prefix = posixpath.join(posixpath.dirname(entry), "")
    inside = (path for path in project.files if path.startswith(prefix))
    return [path for path in inside if "/." not in "/" + path.removeprefix(prefix)]
