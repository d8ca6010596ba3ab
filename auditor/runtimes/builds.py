"""Compilers run in the sandbox, and what they made is kept by the content that went in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from auditor.cache.storage import UNREADABLE, cache_root, code_version, digest, keep_result, kept_result
from auditor.runtimes.runtime import BuildFailed
from auditor.sandbox.disk import complains_of_room, disk_errors_named, no_room
from auditor.sandbox.job import Job, Limits, Sandbox
from auditor.sandbox.workspace import Workspace
from reference_impls.common.task import Files
from rules.lab import Failure, NotChecked

PRODUCTS = ".build"  # the folder of the tree that holds what a compiler made
_LIMITS = Limits(cpu=300, wall=1800)
_BUILDERS = [f"auditor/runtimes/{name}.py" for name in ("native", "dialects", "java", "extensions")]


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
        facts, files = kept_result(path)
        return replace(_BUILD.validate_json(facts), files=files)
    except UNREADABLE:
        with disk_errors_named():
            made = build()
    keep_result(path, _BUILD.dump_json(replace(made, files={})), made.files)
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
