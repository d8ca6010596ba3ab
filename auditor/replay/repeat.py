"""A recorded run, read from its bundle, made again without the cache, and set beside its record.

Anyone may have made a bundle, so every name, size and digest is checked before anything runs.
"""

import re
import zipfile
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from auditor.cache.storage import UNREADABLE, digest
from auditor.course.model import Course
from auditor.intake.snapshot import is_safe
from auditor.lab import instrumentation
from auditor.lab.execution import execute
from auditor.lab.harness import staff_files
from auditor.lab.recipe import Product, Recipe
from auditor.replay.manifest import FILES, MANIFEST, Code, Expected, Manifest, Settings, results_of
from auditor.runtimes.runtime import Runtime
from auditor.sandbox.job import Sandbox
from reference_impls.common.errors import InputError
from reports.record.environments import load_saved
from reports.record.model import Environment
from rules.lab import Failure
from rules.numerics.difference import Difference, compare_bytes

Verdict = Literal["same", "varies", "differs"]
_SLOWER_MACHINE = 3
_RUN_BYTES = 512 << 20
_RUN_FILES = 20_000
_LONGEST_ARGUMENTS = 64 << 10
_MOST_CPU, _MOST_MEMORY_MIB = 3600, 64 << 10


@dataclass(frozen=True)
class Recorded:
    """One run, ready to repeat. `results` holds those of the expected results whose content was kept."""

    recipe: Recipe
    cpu_limit: float
    memory_mib: int
    expected: Expected
    results: Mapping[str, bytes]


class Bundle:
    def __init__(self, folder: Path) -> None:
        self._files = folder / FILES
        for path in (folder / MANIFEST, self._files):
            if not path.is_file():
                raise InputError(f"{path}: 재현 묶음이 없다. `bundle` 폴더를 포함한 보고서 폴더 전체가 필요하다.")
        self.manifest = load_saved(folder / MANIFEST, Manifest)

    def recorded(self, key: str, course: Course | None = None) -> Recorded:
        """`course` supplies the staff's files that the bundle withholds."""
        manifest = self.manifest
        parts = (manifest.code, manifest.environment, manifest.data, manifest.settings, manifest.expected)
        if not all(key in part for part in parts):
            raise _damaged(f"실행 {key} 기록이 없다")
        code, data = manifest.code[key], manifest.data[key]
        settings, expected = manifest.settings[key], manifest.expected[key]
        _check_paths(code.entry, code.files | code.withheld, data.files, settings)
        _check_settings(settings)
        needed = [*code.files.values(), *data.files.values(), data.stdin]
        blobs = self._read(needed, list(expected.results.values()))
        recipe = Recipe(
            code={path: blobs[name] for path, name in code.files.items()} | _from_course(code, course),
            entry=code.entry,
            environment=manifest.environment[key],
            args=settings.args,
            inputs={path: blobs[name] for path, name in data.files.items()},
            stdin=blobs[data.stdin],
            folders=settings.folders,
            import_root=settings.import_root,
            conditions=settings.conditions,
            instruments=settings.instruments,
        )
        results = {path: blobs[name] for path, name in expected.results.items() if name in blobs}
        limits = min(settings.cpu_limit, _MOST_CPU), min(settings.memory_mib, _MOST_MEMORY_MIB)
        return Recorded(recipe, *limits, expected, results)

    def _read(self, needed: list[str], optional: list[str]) -> dict[str, bytes]:
        try:
            with zipfile.ZipFile(self._files) as archive:
                sizes = {member.filename: member.file_size for member in archive.infolist()}
                names = needed + [name for name in optional if name in sizes]
                if not sizes.keys() >= set(needed):
                    raise _damaged("실행에 필요한 파일이 빠져 있다")
                if len(names) > _RUN_FILES or sum(sizes[name] for name in names) > _RUN_BYTES:
                    raise _damaged(f"한 실행의 파일이 한도({_RUN_FILES:,}개, {_RUN_BYTES >> 20}MiB)를 넘는다")
                if any(member.compress_type not in (0, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
                    raise _damaged("지원하지 않는 방식으로 압축되어 있다")
                # Asking for the stated size keeps a member that lies about it from filling memory.
                blobs = {name: archive.open(name).read(sizes[name]) for name in set(names)}
        except UNREADABLE as error:
            raise _damaged("`files.zip` 파일을 풀 수 없다") from error
        if any(digest(data) != name for name, data in blobs.items()):
            raise _damaged("파일 내용이 기록된 해시와 다르다")
        return blobs


def _from_course(code: Code, course: Course | None) -> dict[str, bytes]:
    if not code.withheld:
        return {}
    if course is None:
        raise InputError(
            "비공개 케이스나 풀이가 든 채점 코드는 보고서 폴더에 넣지 않는다. "
            "조교가 `--course` 옵션으로 과목 파일을 주어야 다시 실행할 수 있다."
        )
    known = {digest(data): data for one in course.assignments for data in staff_files(one, is_public=True).values()}
    if changed := [path for path, name in code.withheld.items() if name not in known]:
        raise InputError(f"과목의 채점 코드가 감사할 때와 다르다: {', '.join(changed)}")
    return {path: known[name] for path, name in code.withheld.items()}


def _check_paths(entry: str, code: Mapping[str, str], data: Mapping[str, str], settings: Settings) -> None:
    files = {*code, *data}
    folders = {*settings.folders, settings.import_root or "."} - {"."}
    for path in (*files, *folders):
        if not is_safe(path) or "\0" in path or len(path) > 1024:
            raise _damaged(f"쓸 수 없는 경로가 있다: {path[:200]}")
    above = {str(parent) for path in (*files, *folders) for parent in PurePosixPath(path).parents}
    if entry not in code or not files.isdisjoint(above | folders):
        raise _damaged("파일 목록이 앞뒤가 맞지 않는다")


def _check_settings(settings: Settings) -> None:
    conditions, arguments = settings.conditions, " ".join(settings.args)
    valid = (
        "\0" not in arguments
        and len(arguments.encode()) <= _LONGEST_ARGUMENTS
        and settings.cpu_limit > 0
        and settings.memory_mib > 0
        and re.fullmatch(r"[\w.@-]{0,64}", conditions.locale)
        and all(abs(value) < 2**63 for value in astuple(conditions) if isinstance(value, int))
        and set(settings.instruments) <= {path.stem for path in instrumentation.READABLE[0].glob("*.py")}
    )
    if not valid:
        raise _damaged("실행 설정에 올바르지 않은 값이 있다")


def _damaged(what: str) -> InputError:
    return InputError(f"재현 묶음이 손상되었다. {what}. 보고서 폴더를 다시 받아야 한다.")


@dataclass(frozen=True)
class Repeat:
    """`varies` means that it differs from the record, but just as much from itself."""

    recorded: Recorded
    environment: Environment
    product: Product
    differences: dict[str, Difference]
    verdict: Verdict


def repeat(recorded: Recorded, runtime: Runtime, sandbox: Sandbox) -> Repeat:
    expected = recorded.expected
    limit = recorded.cpu_limit * (1 if expected.ending == "timed-out" else _SLOWER_MACHINE)
    product = execute(recorded.recipe, runtime, sandbox, limit, recorded.memory_mib)
    results = results_of(product)
    names = sorted(results.keys() | expected.results.keys())
    differences = {name: _difference(recorded, name, results.get(name)) for name in names}
    unlike = [name for name in names if differences[name] == Difference.DIFFERENT]
    verdict: Verdict = "same"
    if product.ending != expected.ending or _signature(product.failure) != _signature(expected.failure):
        verdict = "differs"
    elif unlike:
        again = results_of(execute(recorded.recipe, runtime, sandbox, limit, recorded.memory_mib))
        verdict = "varies" if all(again.get(name) != results.get(name) for name in unlike) else "differs"
    return Repeat(recorded, runtime.environment, product, differences, verdict)


def _difference(recorded: Recorded, name: str, data: bytes | None) -> Difference:
    if data is not None and digest(data) == recorded.expected.results.get(name):
        return Difference.IDENTICAL
    if data is None or name not in recorded.results or recorded.results[name].startswith(b"PK"):
        return Difference.DIFFERENT  # an archive from a bundle is not unpacked
    return compare_bytes(recorded.results[name], data)


def _signature(failure: Failure | None) -> object:
    return failure and (failure.kind, failure.place and (failure.place.path, failure.place.line))
