"""`auditor decisions`: list the TA's decisions, take some back, choose among hand-ins, or merge another TA's."""

import argparse
from pathlib import Path

from auditor.commands.progress import say
from auditor.intake.snapshot import normal
from auditor.results.class_folder import ClassFolder
from auditor.results.deciding import choices, describe, keep, lapsed
from auditor.results.decisions import Entry, Event, default_author
from auditor.results.doubts import option_lines
from reference_impls.common.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="DIR", help="audit 또는 cohort 명령이 쓴 폴더")
    parser.add_argument("--submission", type=normal, metavar="NAME", help="이 제출물만 다룬다")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--all", action="store_true", help="되돌렸거나 바뀐 결정도 보여 준다")
    add("--undo", metavar="ID", help="이 번호의 결정을 되돌린다")
    add("--restore", metavar="ID", help="되돌렸거나 조정 파일에서 빠진 결정을 되살린다")
    add("--keep", metavar="ID", help="이 결정을 지금의 제출물에 다시 내린다. lapsed는 제출물이 바뀌어 멈춘 결정 모두다")
    add("--hand-ins", action="store_true", help="과제마다 받은 제출물을 번호와 함께 보여 준다")
    add("--choose", nargs="+", metavar="ID", help="이 제출물로 채점한다. 보류된 것 모두는 earlier나 later로 고른다")
    add("--merge", type=Path, metavar="DIR", help="다른 조교의 분반 폴더에서 결정을 가져와 합친다")


def run(args: argparse.Namespace) -> int:
    folder = ClassFolder.open(args.path)
    name = args.submission or folder.only
    folder.names()  # reading the records brings in the decisions that only they hold
    names = [member for member in folder.members() if name in (None, member)]
    if args.merge:
        known = len(folder.decisions.events())
        changes = folder.merge(args.merge)
        say(f"결정 이력 {len(folder.decisions.events()) - known}건을 가져왔다.", *map(str, changes))
        folder.write_overview()
    elif args.hand_ins:
        for member in names:
            for id in (id for id, slot in folder.state.members[member].slots.items() if slot.hand_ins):
                say(f"{member} {id}", *option_lines(folder, member, id))
    elif args.undo or args.restore or args.keep or args.choose:
        with folder.locked():
            event = _act(folder, args, names)
            changes = folder.refresh_after([event])
        say(f"저장했다. 이 변경의 번호: {event.id}", *map(str, changes))
        folder.write_overview()
    else:
        entries = folder.decisions.entries(name) if args.all else folder.decisions.in_force(name)
        say(*(map(_line, entries) if entries else ["적용 중인 결정이 없다."]))
    for earlier, later in folder.decisions.conflicts():
        say("두 조교의 결정이 달라 점수를 보류한다. --keep 옵션으로 하나를 남긴다.")
        say(f"  먼저: {_line(earlier)}", f"  나중: {_line(later)}")
    say(*folder.notices)
    return 0


def _act(folder: ClassFolder, args: argparse.Namespace, names: list[str]) -> Event:
    store, author = folder.decisions, default_author()
    if args.choose:
        return store.add(choices(folder, args.choose, names), author)
    if args.keep:
        entries = lapsed(folder, names) if args.keep == "lapsed" else store.holding(args.keep)
        if not entries:
            raise InputError("제출물이 바뀌어 멈춘 결정이 없다.")
        return keep(folder, entries, author)
    return store.undo(args.undo, author) if args.undo else store.restore(args.restore, author)


def _line(entry: Entry) -> str:
    line = f"{describe(entry)} ({_signature(entry.event)})"
    if entry.undone_by:
        return f"{line} → 되돌림({_signature(entry.undone_by)})"
    return f"{line} → 나중 결정으로 바뀜" if entry.is_replaced else line


def _signature(event: Event) -> str:
    if not event.at.timestamp():
        return "감사 기록에서 가져옴"
    return ", ".join(filter(None, [event.author, f"{event.at.astimezone():%Y-%m-%d %H:%M}", event.file]))
