"""`auditor gradebook`: fill a class's scores into the table that the TA exported from Canvas or Moodle."""

import argparse
import math
from pathlib import Path

from auditor.cache.storage import write_atomically
from auditor.results.saved import find_saved
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable
from reports.gradebook.filling import fill
from reports.record import Audit, load_audit
from reports.words import points


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="cohort 명령이 쓴 폴더")
    add("export", type=Path, metavar="EXPORT", help="Canvas나 Moodle에서 내려받은 CSV 성적표")
    add("--column", required=True, metavar="NAME", help="점수를 채울 열의 이름")
    add("--out", type=Path, required=True, metavar="FILE", help="채운 성적표를 쓸 파일")
    add("--roster", type=Path, metavar="FILE", help="submission 열과 id 열이 있는 CSV 명단")
    add("--assignment", metavar="ID", help="이 과제의 점수를 채운다 (기본: 총점)")
    add("--points", type=float, metavar="N", help="그 열의 만점 (기본: 성적표에 적힌 값, 없으면 100)")
    add("--replace", action="store_true", help="이미 적힌 다른 점수도 덮어쓴다")


def run(args: argparse.Namespace) -> int:
    if args.points is not None and not 0 < args.points < math.inf:
        raise InputError("--points 값은 0보다 큰 수여야 한다.")
    if args.out.resolve() in {path.resolve() for path in (args.export, args.roster) if path}:
        raise InputError("--out 파일은 내려받은 성적표나 명단과 달라야 한다. 원본은 그대로 둔다.")
    saved = find_saved(args.path)
    scores: dict[str, float | None] = dict.fromkeys(saved.failures or ())
    scores |= {audit.submission.name: _score(audit, args.assignment) for audit in map(load_audit, saved.folders)}
    filled = fill(args.export, args.column, scores, args.roster, args.points, args.replace)
    try:
        write_atomically(args.out, filled.sheet.saved())
    except OSError as error:
        raise InputError(f"{args.out}: 쓸 수 없다 ({error.strerror}).") from error
    lines = [
        f"'{filled.column}' 열에 {filled.count}명의 점수를 {points(filled.points)} 만점으로 채웠다: {args.out}",
        f"학생은 '{filled.matched_on}' 열로 찾았다.",
    ]
    for reason, names in filled.left.items():
        lines += [f"채우지 않음 — {reason}: {len(names)}건", *(f"  {name}" for name in names)]
    print(printable("\n".join(lines)))
    return 0


def _score(audit: Audit, assignment: str | None) -> float | None:
    scores = {result.id: result.score for result in audit.assignments}
    if assignment and assignment not in scores:
        raise InputError(
            f"{audit.submission.name}: 감사하지 않은 과제다: {assignment} (감사한 과제: {', '.join(scores)})"
        )
    return scores[assignment] if assignment else audit.score
