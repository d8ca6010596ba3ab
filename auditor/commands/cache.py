"""`auditor cache [clear [PART...]]`: what the cache holds, and emptying it without harm to an audit that is running."""

import argparse
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.filesize import decimal
from rich.table import Column, Table

from auditor.cache.storage import cache_root
from auditor.runtimes.installer import CONTENTS
from auditor.runtimes.shelf import Lease
from reference_impls.common.errors import InputError, os_errors_as

_DRAFT_SECONDS = 3600  # an older draft was left by a killed auditor


@dataclass(frozen=True)
class Part:
    """A `leased` part is read in place while programs run. The others are single files, remade if they are gone."""

    label: str
    folders: tuple[str, ...]
    leased: bool = False


PARTS = {
    "runs": Part("실행 결과", ("runs",)),
    "builds": Part("빌드 결과", ("builds",)),
    "memos": Part("버전 선택, 문서 내용, 참조 결과", ("memos",)),
    "environments": Part("라이브러리 환경", ("environments", "packages"), leased=True),
    "interpreters": Part("내려받은 Python", ("interpreters",), leased=True),
    "downloads": Part("내려받은 원본", ("downloads",), leased=True),
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="만들어 둔 환경과 그 라이브러리를 나열한다")
    clearing = actions.add_parser("clear", help="캐시를 비운다. 실행 중인 감사가 쓰는 환경은 남긴다")
    clearing.add_argument("parts", metavar="PART", nargs="*", help=f"{', '.join(PARTS)} (기본값: 전부)")


def run(args: argparse.Namespace) -> int:
    with os_errors_as("캐시에 접근할 수 없다", cache_root()):
        if args.action == "clear":
            return _clear(args.parts or list(PARTS))
        if args.action == "list":
            _list()
        else:
            _summarise()
    return 0


def _summarise() -> None:
    totals = sizes()
    table = Table("부분", "내용", Column("크기", justify="right"), box=None)
    for name, part in PARTS.items():
        table.add_row(name, part.label, decimal(totals[name]))
    table.add_row("", "합계", decimal(sum(totals.values())))
    print(f"캐시 폴더: {cache_root()}")
    Console(highlight=False).print(table)


def _list() -> None:
    paths = sorted(cache_root().glob(f"environments/[!.]*/{CONTENTS}"))
    for path in paths:
        with suppress(FileNotFoundError):
            print(f"{path.parent.name}: {path.read_text()}")
    print(f"환경 {len(paths)}개")


def _clear(names: list[str]) -> int:
    if unknown := [name for name in names if name not in PARTS]:
        raise InputError(f"{unknown[0]}: 캐시에 없는 부분이다. 고를 수 있는 것: {', '.join(PARTS)}")
    kept = [name for name in names if not _empty(name)]
    if cleared := [name for name in names if name not in kept]:
        print(f"비웠다: {', '.join(cleared)}")
    if kept:
        print(f"실행 중인 감사가 쓰고 있어 남겼다: {', '.join(kept)}. 감사가 끝난 뒤에 다시 실행한다.")
    return int(bool(kept))


def sizes() -> dict[str, int]:
    """Bytes by part. A file that is linked into several is counted in the first."""
    seen: set[int] = set()
    totals = dict.fromkeys(PARTS, 0)
    for name, part in PARTS.items():
        for _, status in _files(part):
            if status.st_ino not in seen:
                seen.add(status.st_ino)
                totals[name] += status.st_size
    return totals


def _empty(name: str) -> bool:
    """Empty one part. False if a running audit is using it, in which case nothing was touched."""
    part = PARTS[name]
    if not part.leased:
        for path, status in _files(part):
            if not path.name.startswith(".") or time.time() - status.st_mtime > _DRAFT_SECONDS:
                path.unlink(missing_ok=True)
        return True
    folders = [folder for folder in map(cache_root().joinpath, part.folders) if folder.is_dir()]
    if folders:
        try:
            lease = Lease(exclusive=True)
        except BlockingIOError:
            return False
        # Moved aside first, so that a kill cannot leave half an environment under its own name.
        for folder in folders:
            with suppress(FileNotFoundError):
                folder.rename(folder.with_name(f".cleared-{uuid.uuid4().hex}"))
        lease.release()
    for aside in cache_root().glob(".cleared-*"):
        shutil.rmtree(aside, ignore_errors=True)
    return True


def _files(part: Part) -> Iterator[tuple[Path, os.stat_result]]:
    for top in part.folders:
        for folder, _, names in os.walk(cache_root() / top):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    yield path, path.lstat()
