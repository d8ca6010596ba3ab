"""`auditor report`: grade saved audits again and write their reports. It runs nothing."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from auditor.commands.options import add_class_options, add_overrides_option
from auditor.commands.progress import announce, say
from auditor.course.model import load_course
from auditor.intake.snapshot import normal
from auditor.results.class_folder import ClassFolder
from auditor.results.deciding import feed, read_overrides, read_times, state_times
from auditor.results.doubts import closing_lines, saved_scores
from auditor.results.exports import check_one_rubric
from auditor.results.state import State, Terms
from reference_impls.common.errors import InputError
from reports.gradebook.class_list import read_roster


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="audit 또는 cohort 명령이 쓴 폴더")
    add_overrides_option(parser)
    add("--course", type=Path, metavar="FILE", help="이 과목 파일의 채점 기준, 가중치, 기한을 쓴다 (기본: 저장된 값)")
    add_class_options(parser)
    add("--withdraw", action="append", default=[], metavar="NAME", help="이 제출물을 분반에서 뺀다. 파일은 남는다")
    add("--readmit", action="append", default=[], metavar="NAME", help="분반에서 뺀 제출물을 다시 넣는다")


def run(args: argparse.Namespace) -> int:
    overrides = read_overrides(args.overrides)
    terms = Terms.of(load_course(args.course)) if args.course else None
    roster = read_roster(args.roster) if args.roster else None
    times = read_times(args.times) if args.times else []
    folder = ClassFolder.open(args.path)
    if folder.lone and (roster or args.withdraw or args.readmit or times or args.submitted):
        raise InputError("--roster, --withdraw, --readmit, --times, --submitted 옵션은 cohort 명령이 쓴 폴더에만 쓴다.")
    with folder.editing() as state:
        _set_membership(state, args.withdraw, args.readmit)
        if roster:
            state.set_roster(roster, is_correction=True)
        if terms:
            state.set_terms(terms)
    names = folder.names()
    folder.notices += feed(folder, overrides)
    asked = [folder.only] if folder.only else names
    before = saved_scores(folder)
    if times or args.submitted:
        own = [(name, id) for name in asked for id in folder.state.members[name].handed_in]
        folder.notices += state_times(folder, times, args.submitted, own)
    folder.refresh(asked, always=True)
    folder.refresh(names)
    folder.write_overview()
    say(*closing_lines(folder, before, [name for name in asked if name in names]))
    if folder.only:
        announce(folder.audit(folder.only), args.path if args.path.is_dir() else args.path.parent)
    else:
        say(*_class_lines(folder))
        say(f"제출물 {len(names)}개를 다시 채점했다. 분반 현황: {args.path / 'index.html'}")
    if strangers := sorted({name for file in overrides.values() for name in file.strangers(folder.state.members)}):
        say(f"조정 파일에만 있는 제출물 이름: {', '.join(strangers)}")
    return 0


def _set_membership(state: State, withdraw: Sequence[str], readmit: Sequence[str]) -> None:
    if unknown := [name for name in (*withdraw, *readmit) if normal(name) not in state.members]:
        raise InputError(f"분반에 없는 제출물이다: {', '.join(unknown)}")
    for name in withdraw:
        state.members[normal(name)].withdrawn = True
    for member in (state.members[normal(name)] for name in readmit):
        member.withdrawn = False
        for slot in member.slots.values():
            slot.withdrawn = False


def _class_lines(folder: ClassFolder) -> Iterator[str]:
    for name, reason in folder.failures().items():
        yield f"감사 기록이 없는 제출물 {name}: {reason}"
    if waiting := folder.waiting():
        yield f"아직 감사하지 않은 제출물: {', '.join(waiting)}. cohort 명령을 다시 실행한다."
    if gone := sorted(folder.state.members.keys() - set(folder.members())):
        yield f"분반에서 빠진 제출물: {', '.join(gone)}"
    try:
        check_one_rubric([folder.record(name) for name in folder.names()])
    except InputError as error:
        yield str(error)
