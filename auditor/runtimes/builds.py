"""Compilers run in the sandbox, and what they made is kept by the content that went in."""

import io
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from auditor.cache.storage import UNREADABLE, cache_root, code_version, digest, keep
from auditor.runtimes.runtime import BuildFailed
from auditor.sandbox.disk import complains_of_room, disk_errors_named, no_room
from auditor.sandbox.job import Job, Limits, Sandbox
from auditor.sandbox.workspace import Workspace
from reference_impls.common.task import Files
from rules.lab import Failure, NotChecked

PRODUCTS = ".build"  # the folder of the tree that holds what a compiler made
_LIMITS = Limits(cpu=300, wall=1800)
_BUILDERS = [f"auditor/runtimes/{name}.py" for name in ("native", "dialects", "java", "extensions")]
_FACTS, _FILES = "build.json", "files/"


@dataclass(frozen=True)
class Build:
    """The products, or the fault in the source, or the reason and remedy of a difference between toolchains."""

    files: Files = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    failure: Failure | None = None
    log: str = ""
    obstacle: tuple[str, str] | None = None

    def products(self) -> Files:
        if self.obstacle:
            raise NotChecked(*self.obstacle)
        if self.failure:
            raise BuildFailed(self.failure, self.log)
        return self.files


_BUILD = TypeAdapter(Build)


def cached_build(setting: object, sources: Files, build: Callable[[], Build]) -> Build:
    key = digest([code_version(*_BUILDERS), setting, {path: digest(data) for path, data in sources.items()}])
    path = cache_root() / "builds" / f"{key}.zip"
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.startswith(_FILES)]
            files = {name.removeprefix(_FILES): archive.read(name) for name in names}
            return replace(_BUILD.validate_json(archive.read(_FACTS)), files=files)
    except UNREADABLE:
        with disk_errors_named():
            made = build()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_FACTS, _BUILD.dump_json(replace(made, files={})))
        for name, data in made.files.items():
            archive.writestr(_FILES + name, data)
    keep(path, buffer.getvalue())
    return made


def compile_in(
    sandbox: Sandbox,
    space: Workspace,
    argv: Sequence[str],
    readable: tuple[Path, ...],
    variables: Mapping[str, str] | None = None,
    folder: str = "",
) -> tuple[bool, str]:
    """Whether the command succeeded, and what it printed, with paths relative to the tree."""
    job = Job(tuple(argv), space.path, space.root / folder, _LIMITS, variables or {}, readable=readable)
    outcome = sandbox.run(job)
    if outcome.ending not in ("ok", "crashed"):
        raise NotChecked("빌드가 시간이나 메모리 제한 안에 끝나지 않았다.", "조교가 직접 빌드해 확인한다.")
    log = (outcome.stdout + outcome.stderr).decode(errors="replace").replace(f"{space.root}/", "")
    if complains_of_room(log):
        raise no_room()
    return outcome.ending == "ok", log
