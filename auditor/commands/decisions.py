"""`auditor decisions`: list the TA's decisions with their history, take some back, or merge another TA's."""

import argparse
from pathlib import Path

from auditor.commands.progress import say
from auditor.intake.snapshot import normal
from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import Entry, Event, default_author
from auditor.results.feeding import describe


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="DIR", help="audit 또는 cohort 명령이 쓴 폴더")
    parser.add_argument("--submission", type=normal, metavar="NAME", help="이 제출물의 결정만 보여 준다")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--all", action="store_true", help="되돌린 결정도 보여 준다")
    add("--undo", metavar="ID", help="이 번호의 결정을 되돌린다")
    add("--restore", metavar="ID", help="되돌렸거나 조정 파일에서 빠진 결정을 되살린다")
    add("--merge", type=Path, metavar="DIR", help="다른 조교의 분반 폴더에서 결정을 가져와 합친다")


def run(args: argparse.Namespace) -> int:
    folder = ClassFolder.open(args.path)
    folder.names()  # reading the records brings in the decisions that only they hold
    if args.merge:
        known = len(folder.decisions.events())
        changes = folder.merge(args.merge)
        say(f"결정 이력 {len(folder.decisions.events()) - known}건을 가져왔다.", *map(str, changes))
        folder.write_overview()
    elif args.undo or args.restore:
        act = folder.decisions.undo if args.undo else folder.decisions.restore
        with folder.locked():
            event = act(args.undo or args.restore, default_author())
            changes = folder.refresh_after([event])
        say(f"저장했다. 이 변경의 번호: {event.id}", *map(str, changes))
        folder.write_overview()
    else:
        name = args.submission or folder.only
        entries = folder.decisions.entries(name) if args.all else folder.decisions.in_force(name)
        say(*(map(_line, entries) if entries else ["적용 중인 결정이 없다."]))
    for earlier, later in folder.decisions.conflicts():
        say("두 조교의 결정이 달라 나중 것을 적용했다.", f"  먼저: {_line(earlier)}", f"  나중: {_line(later)}")
    say(*folder.notices)
    return 0


def _line(entry: Entry) -> str:
    line = f"{describe(entry)} ({_signature(entry.event)})"
    return f"{line} → 되돌림({_signature(entry.undone_by)})" if entry.undone_by else line


def _signature(event: Event) -> str:
    if not event.at.timestamp():
        return "감사 기록에서 가져옴"
    return ", ".join(filter(None, [event.author, f"{event.at.astimezone():%Y-%m-%d %H:%M}", event.file]))
