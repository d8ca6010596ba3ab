"""`auditor gradebook`: fill a class's scores into the table that the TA exported from Canvas or Moodle."""

import argparse
import math
from collections.abc import Collection
from functools import partial
from pathlib import Path

from auditor.commands.progress import say
from auditor.results.class_folder import ClassFolder
from auditor.results.exports import check_one_rubric, export
from reference_impls.common.errors import InputError
from reports.gradebook.filling import Score, fill
from reports.gradebook.term import Term
from reports.layout.prose import to_plain
from reports.staff.summary import doubt_about
from reports.student.words import points

_ABOVE = "만점을 넘는 점수를 채운 학생 (Moodle은 이런 행을 알리지 않고 건너뛴다. 만점을 올리거나 직접 입력한다):"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="cohort 명령이 쓴 폴더")
    add("export", type=Path, metavar="EXPORT", help="Canvas나 Moodle에서 내려받은 성적표 (CSV 또는 xlsx)")
    add("--column", required=True, metavar="NAME", help="점수를 채울 열의 이름")
    add("--out", type=Path, required=True, metavar="FILE", help="채운 성적표를 쓸 파일 (.csv 또는 .xlsx)")
    add("--roster", type=Path, metavar="FILE", help="submission 열과 id 열이 있는 명단 (기본: 분반에 저장된 명단)")
    add("--assignment", metavar="ID", help="이 과제의 점수를 채운다 (기본: 총점)")
    add("--points", type=float, metavar="N", help="그 열의 만점 (기본: 성적표에 적힌 값. 없으면 꼭 준다)")
    add("--sheet", metavar="NAME", help="xlsx 성적표에서 채울 시트")
    add("--replace", action="store_true", help="이미 적힌 다른 점수도 덮어쓴다")
    add("--force", action="store_true", help="--out 파일이 auditor가 쓴 것이 아니어도 덮어쓴다")


def run(args: argparse.Namespace) -> int:
    if args.points is not None and not 0 < args.points < math.inf:
        raise InputError("--points 값은 0보다 큰 수여야 한다.")
    if args.out.resolve() in {path.resolve() for path in (args.export, args.roster) if path}:
        raise InputError("--out 파일은 내려받은 성적표나 명단과 달라야 한다. 원본은 그대로 둔다.")
    folder = ClassFolder.open(args.path)
    audits = {name: folder.audit(name) for name in folder.names()}
    check_one_rubric(audits.values())
    term = folder.term(audits)
    known = dict.fromkeys(result.id for audit in audits.values() for result in audit.assignments)
    if args.assignment and audits and args.assignment not in known:
        raise InputError(f"감사하지 않은 과제다: {args.assignment} (감사한 과제: {', '.join(known)})")
    names = [name for name in term.submissions_for(args.assignment) if folder.only in (None, name)]
    filled = fill(
        args.export,
        args.column,
        names,
        partial(_score, term, args.assignment),
        args.roster or term.ids_by_submission(args.assignment),
        args.points,
        args.replace,
        args.sheet,
        [submitter.name for submitter in term.submitters if submitter.platform == "canvas"],
        term.people_by_submission(args.assignment),
    )
    export(folder, {args.out: filled.sheet.saved_as(args.out)}, args.force)
    lines = [
        *folder.notices,
        f"'{filled.column}' 열에 {filled.count}명의 점수를 {points(filled.points)} 만점으로 채웠다: {args.out}",
        f"학생은 '{filled.matched_on}' 열로 찾았다.",
    ]
    for reason, left in filled.left.items():
        lines += [f"채우지 않음 — {reason}: {len(left)}건", *(f"  {to_plain(name)}" for name in left)]
    if filled.above:
        lines += [_ABOVE, *(f"  {to_plain(name)}" for name in filled.above)]
    if doubtful := [name for name, audit in audits.items() if any(map(doubt_about, audit.decisions))]:
        lines.append(f"조교의 결정을 다시 확인해야 하는 제출물: {', '.join(doubtful)}")
    if gone := sorted(folder.state.members.keys() - set(folder.members())):
        lines.append(f"분반에서 빠져 내보내지 않은 제출물: {', '.join(gone)}")
    say(*lines)
    return 0


def _score(term: Term, assignment: str | None, names: Collection[str], cells: Collection[str]) -> Score:
    """Return the score of the student who handed in these submissions, or why there is none."""
    row = term.row(names) if assignment else term.total_of(names, cells)
    score = row.scores.get(assignment) if assignment else row.total
    reasons = [reason for id, reason in row.held.items() if assignment in (None, id)]
    return Score(score, " ".join(reasons))
