"""`auditor cohort`: a whole class, or one more download of it."""

import argparse
from functools import partial
from pathlib import Path

import psutil

from auditor.cohort.cluster import run_on_cluster
from auditor.cohort.enrolment import Enrolment
from auditor.cohort.grading import Grading, Runner, with_pooled_data
from auditor.cohort.listing import LAYOUTS, Listing, list_class
from auditor.cohort.local import run_locally
from auditor.commands.options import add_audit_options, add_roster_option, add_similarity_options, request_from
from auditor.commands.progress import LEFT_OUT, countdown, say
from auditor.results.class_folder import ClassFolder, ScoreChange
from auditor.results.feeding import OverridesFiles, feed, read_overrides
from auditor.results.output import prepare_folder
from auditor.results.publishing import bring_course
from auditor.results.state import OVERVIEW_FILES, STATE
from auditor.sandbox.workspace import scratch_folder
from auditor.similarity.members import compare_class
from reference_impls.common.errors import InputError
from reports.gradebook.students import read_roster
from reports.gradebook.worksheet import read_worksheet
from reports.grading.adjustments import unmarked_items


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="제출물을 모은 폴더나 압축 파일, 또는 git 주소를 한 줄씩 적은 파일")
    add("--jobs", type=int, metavar="N", help="동시에 감사할 제출물 수 (기본: CPU 코어 수)")
    add("--scheduler", metavar="ADDRESS", help="이 주소의 Dask 스케줄러에서 실행한다")
    add("--layout", choices=("plain", "canvas", "moodle"), help="파일 이름을 읽는 방식 (기본: 이름을 보고 정한다)")
    add("--worksheet", type=Path, metavar="FILE", help="Moodle의 채점 워크시트. 제출 시각과 모둠원을 읽는다")
    add_roster_option(parser)
    add_similarity_options(parser)
    add_audit_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.out.resolve() == args.path.resolve():
        raise InputError("--out 폴더는 제출물을 모은 폴더와 달라야 한다.")
    if (args.out / "audit.json").exists():
        raise InputError(f"{args.out}: 제출물 하나의 감사가 든 폴더다. 분반에는 다른 --out 폴더를 준다.")
    if args.course is None and (remembered := ClassFolder(args.out).state.course_file):
        args.course = Path(remembered)
    runner, request = _runner(args), request_from(args)
    overrides = read_overrides(args.overrides)
    roster = read_roster(args.roster) if args.roster else None
    with scratch_folder() as scratch:
        adopted = ClassFolder.for_class(args.out).notices if any(args.out.glob("*/audit.json")) else []
        listing = _listing(args, scratch)
        worksheet = read_worksheet(args.worksheet, listing.submissions) if args.worksheet else {}
        prepare_folder(args.out, OVERVIEW_FILES)
        folder = ClassFolder.for_class(args.out)
        before = folder.saved_scores()
        with folder.editing() as state:
            folder.notices += adopted + bring_course(state, request.course)
            state.course_file = str(args.course.resolve()) if args.course else None
            state.roster = roster or state.roster
        if overrides:
            folder.notices += feed(folder.decisions, overrides, covers=folder.covers)
        request = with_pooled_data(request, listing.sources.values(), args.out / STATE / "data")
        grading = Grading(folder, Enrolment(listing, request, worksheet))
        grading.run(runner, countdown)
    if request.marks_only:
        ending = f"{LEFT_OUT} 코드 유사도도 그때 비교한다."
    else:
        ending = compare_class(folder, args.archive, args.starter)
    say(*_summary(grading, overrides, folder.changes_since(before)), ending)
    return 0


def _runner(args: argparse.Namespace) -> Runner:
    if args.jobs is not None and args.jobs < 1:
        raise InputError("--jobs 값은 1 이상이어야 한다.")
    if args.scheduler:
        return partial(run_on_cluster, address=args.scheduler)
    cores = len(psutil.Process().cpu_affinity()) if psutil.LINUX else psutil.cpu_count()
    return partial(run_locally, workers=args.jobs or cores or 1)


def _listing(args: argparse.Namespace, scratch: Path) -> Listing:
    given = (args.out, args.data, args.course, args.roster, args.worksheet, *args.overrides)
    # The data folder is often a past submission, and then it is graded like the rest.
    skip = [path.resolve() for path in given if path and not (path / ".git").exists()]
    skip += [*args.archive, *args.starter]
    members = ClassFolder(args.out).state.members
    return list_class(args.path, scratch, skip, {name: member.origin for name, member in members.items()}, args.layout)


def _summary(grading: Grading, overrides: OverridesFiles | None, changes: list[ScoreChange]) -> list[str]:
    folder, enrolment, listing = grading.folder, grading.enrolment, grading.enrolment.listing
    counts = f"제출물 {len(listing.submissions)}개 중 {len(grading.audited)}개를 채점했다."
    if grading.reused:
        counts += f" 그중 {len(grading.reused)}개는 바뀐 것이 없어 저장된 감사를 그대로 썼다."
    layout = LAYOUTS[listing.layout]
    if listing.layout != "urls":
        layout += " 잘못 보았다면 --layout 옵션을 준다."
    members = folder.members()
    records = {name: folder.record(name) for name in sorted(grading.audited)}
    unmarked = [name for name, audit in records.items() if any(unmarked_items(audit, a) for a in audit.assignments)]
    penalties = {
        name: [charge.points for result in audit.assignments for charge in result.charges if charge.kind == "late"]
        for name, audit in records.items()
    }
    lists = {
        "아무도 내지 않아 총점에서 뺀 과제": enrolment.not_set(folder.state),
        "제출물로 보지 않은 파일": listing.ignored,
        "이번 목록에 없어 분반에서 뺀 제출물": enrolment.withdrawn,
        "조교가 분반에서 빼 둔 제출물": [name for name in listing.submissions if name not in members],
        "워크시트에서 찾지 못한 제출물": [
            n for n in listing.submissions if enrolment.worksheet and n not in enrolment.worksheet
        ],
        "조교가 채점할 항목이 남아 점수를 보류한 제출물": unmarked,
        "지각으로 감점한 제출물": [name for name, points in penalties.items() if any(points)],
        "제출 시각을 모르거나 지각 감점이 0점인 제출물": [name for name, points in penalties.items() if 0 in points],
        "조정 파일에만 있는 제출물 이름": overrides.overrides.strangers(folder.state.members) if overrides else [],
    }
    return [
        layout,
        counts,
        *(f"감사하지 못한 제출물 {name}: {reason}" for name, reason in sorted(grading.failures.items())),
        *(f"{label}: {', '.join(names)}" for label, names in lists.items() if names),
        *dict.fromkeys(folder.notices),
        *map(str, changes),
        *folder.doubt_lines(folder.names()),
        f"분반 현황: {folder.root / 'index.html'}",
        f"성적표: {folder.root / 'grades.csv'}",
        f"학기 성적표: {folder.root / 'term.xlsx'}",
    ]
