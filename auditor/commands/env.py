"""`auditor env diff A B`: what differs between the environments of two audits, or of two runs."""

import argparse
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from reference_impls.common.errors import InputError
from reference_impls.common.text import printable
from reports.record.environments import (
    ENVIRONMENTS,
    Change,
    Environments,
    changes,
    differences,
    load_saved,
    machine_changes,
)
from reports.record.model import Environment

_SIDE = "보고서 폴더나 env.json 파일. 뒤에 `:과제`, `:지문`, `:실행 키`를 붙이면 환경 하나를 고른다"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    diff = actions.add_parser("diff", help="두 기록에서 달라진 인터프리터, 라이브러리, 컴퓨터를 보여 준다")
    diff.add_argument("first", metavar="A", help=_SIDE)
    diff.add_argument("second", metavar="B", help=_SIDE)


def run(args: argparse.Namespace) -> int:
    (first, ours), (second, theirs) = _side(args.first), _side(args.second)
    if (ours is None) != (theirs is None):
        raise InputError("환경 하나를 고르려면 양쪽 모두에 `:과제`나 `:지문`을 붙여야 한다.")
    groups = [("환경", changes(ours, theirs))] if ours and theirs else list(differences(first, second))
    console = Console(highlight=False)
    for name, found in groups:
        _show(console, name, found)
    _show(console, "컴퓨터", machine_changes(first, second))
    differ = any(found for _, found in groups)
    console.print("소프트웨어 환경이 다르다." if differ else "소프트웨어 환경이 같다.")
    return int(differ)


def _side(argument: str) -> tuple[Environments, Environment | None]:
    is_whole = ":" not in argument or Path(argument).exists()
    location, _, name = (argument, "", "") if is_whole else argument.rpartition(":")
    path = Path(location)
    record = load_saved(path / ENVIRONMENTS if path.is_dir() else path, Environments)
    if not name:
        return record, None
    chosen = record.assignments.get(name) or record.environments.get(record.runs.get(name, name))
    if chosen is None:
        known = ", ".join([*record.assignments, *record.environments])
        raise InputError(f"{argument}: 기록에 없는 과제나 지문이다. 고를 수 있는 것: {known}")
    return record, chosen


def _show(console: Console, name: str, found: list[Change]) -> None:
    console.print(Text(f"{printable(name)}: {'다르다' if found else '같다'}", style="bold"))
    if found:
        table = Table(box=None, padding=(0, 0, 0, 2))
        for header in ("항목", "A", "B"):
            table.add_column(header, overflow="fold")
        for change in found:
            table.add_row(*(Text(printable(cell)) for cell in change))
        console.print(table)
