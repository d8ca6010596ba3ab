"""`auditor report`: grade saved audits again and write their reports. It runs nothing."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from auditor.course.model import Course, load_course
from auditor.results.output import write_files
from auditor.results.saved import find_saved
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable
from reports.cohort import cohort_files
from reports.narrative.decisions import account
from reports.overrides import Overrides, load_overrides
from reports.prose import to_plain
from reports.record import Audit, load_audit
from reports.render import render_files
from reports.rubric import grade
from reports.terminal import verdict
from reports.words import HELD, points


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="audit 또는 cohort 명령이 쓴 폴더")
    add("--overrides", type=Path, metavar="FILE", help="조교의 결정을 적은 조정 파일 (기본: 기록에 저장된 결정)")
    add("--course", type=Path, metavar="FILE", help="이 과목 파일의 채점 기준과 가중치를 쓴다 (기본: 기록에 저장된 값)")


def run(args: argparse.Namespace) -> int:
    saved = find_saved(args.path)
    overrides = load_overrides(args.overrides) if args.overrides else None
    course = load_course(args.course) if args.course else None
    failures, names = dict(saved.failures or {}), []

    def regraded() -> Iterator[Audit]:
        for folder in saved.folders:
            try:
                audit = load_audit(folder)
            except InputError as error:
                if saved.failures is None:
                    raise
                failures[folder.name] = str(error)
                continue
            names.append(audit.submission.name)
            yield _regrade(audit, folder, course, overrides)

    if saved.failures is None:
        Console().print(verdict(next(regraded())))
        _say(f"보고서: {saved.folders[0] / 'report.html'}")
    else:
        write_files(args.path, cohort_files(regraded(), failures))
        for name, reason in sorted(failures.items()):
            _say(f"감사 기록이 없는 제출물 {name}: {reason}")
        _say(f"제출물 {len(names)}개를 다시 채점했다. 분반 현황: {args.path / 'index.html'}")
    if overrides and (strangers := overrides.strangers([*names, *failures])):
        _say(f"조정 파일에만 있는 제출물 이름: {', '.join(strangers)}")
    return 0


def _regrade(before: Audit, folder: Path, course: Course | None, overrides: Overrides | None) -> Audit:
    audit, name = grade(_under(course, before) if course else before, overrides), before.submission.name
    write_files(folder, render_files(audit))
    for old, new in zip(before.assignments, audit.assignments, strict=True):
        if old.score != new.score:
            _say(f"{name} {new.id}: {points(old.score) or HELD} → {points(new.score) or HELD}")
    for decision in audit.decisions:
        if decision.changed or decision.unmatched:
            target = decision.override.finding or decision.override.assignment or ""
            _say(f"{name} {target}: {to_plain(account(decision))}")
    return audit


def _under(course: Course, audit: Audit) -> Audit:
    weights = {assignment.id: assignment.weight for assignment in course.assignments}
    assignments = [a.model_copy(update={"weight": weights.get(a.id, a.weight)}) for a in audit.assignments]
    return audit.model_copy(update={"rubric": course.rubric, "assignments": assignments})


def _say(line: str) -> None:
    print(printable(line))
