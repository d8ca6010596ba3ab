"""`auditor cache [clear [PART...]]`: inspect or empty the cache."""

import argparse
from contextlib import suppress

from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

from auditor.cache.storage import cache_root
from auditor.runtimes.cache import PARTS, clear, sizes
from auditor.runtimes.installer import CONTENTS
from reference_impls.common.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="만들어 둔 환경과 그 라이브러리를 나열한다")
    clearing = actions.add_parser("clear", help="캐시를 비운다. 실행 중인 감사가 쓰는 환경은 남긴다")
    clearing.add_argument("parts", metavar="PART", nargs="*", help=f"{', '.join(PARTS)} (기본값: 전부)")


def run(args: argparse.Namespace) -> int:
    try:
        if args.action == "clear":
            return _clear(args.parts or list(PARTS))
        if args.action == "list":
            _list()
        else:
            _summarise()
    except OSError as error:
        raise InputError(f"{error.filename or cache_root()}: 캐시에 접근할 수 없다 ({error.strerror}).") from error
    return 0


def _summarise() -> None:
    totals = sizes()
    table = Table("부분", "내용", box=None)
    table.add_column("크기", justify="right")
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
    kept = [name for name in names if not clear(name)]
    if cleared := [name for name in names if name not in kept]:
        print(f"비웠다: {', '.join(cleared)}")
    if kept:
        print(f"실행 중인 감사가 쓰고 있어 남겼다: {', '.join(kept)}. 감사가 끝난 뒤에 다시 실행한다.")
    return int(bool(kept))
