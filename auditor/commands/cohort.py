"""`auditor cohort`: a whole class, or one more download of it."""

import argparse
import hashlib
from functools import partial
from pathlib import Path

import psutil

from auditor.cohort.cluster import run_on_cluster
from auditor.cohort.grading import Grading, Runner
from auditor.cohort.job import run_locally
from auditor.cohort.listing import LAYOUTS, Listing, list_class
from auditor.commands.options import add_audit_options, add_class_options, add_similarity_options, request_from
from auditor.commands.progress import LEFT_OUT, countdown, say
from auditor.intake.archive import is_archive_file
from auditor.pipeline.request import Request
from auditor.results.class_folder import ClassFolder
from auditor.results.deciding import OverridesFiles, feed, read_overrides, read_times, state_times
from auditor.results.delivery import Delivery, Sender
from auditor.results.doubts import closing_lines, saved_scores
from auditor.results.output import prepare_folder
from auditor.results.settings import bring_course, kept_course, with_class_settings, with_pooled_data
from auditor.results.state import OVERVIEW_FILES, path_from
from auditor.sandbox.workspace import scratch_folder
from auditor.similarity.members import compare_class
from reference_impls.common.errors import InputError
from reports.gradebook.class_list import read_roster
from reports.gradebook.worksheet import people_who_submitted, read_worksheet
from reports.grading.adjustments import unmarked_items
from reports.student.terminal import failed_steps


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="제출물을 모은 폴더나 압축 파일, 또는 git 주소를 한 줄씩 적은 파일")
    add("--jobs", type=int, metavar="N", help="동시에 감사할 제출물 수 (기본: CPU 코어 수)")
    add("--scheduler", metavar="ADDRESS", help="이 주소의 Dask 스케줄러에서 실행한다")
    add("--layout", choices=("plain", "canvas", "moodle"), help="파일 이름을 읽는 방식 (기본: 이름을 보고 정한다)")
    add("--worksheet", type=Path, metavar="FILE", help="Moodle의 채점 워크시트. 제출 시각과 모둠원을 읽는다")
    add("--forget", action="store_true", help="분반에 저장된 이 과제의 --before, --case, --entry, --call 값을 지운다")
    add_class_options(parser)
    add_similarity_options(parser)
    add_audit_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.out.resolve() == args.path.resolve():
        raise InputError("--out 폴더는 제출물을 모은 폴더와 달라야 한다.")
    if (args.out / "audit.json").exists():
        raise InputError(f"{args.out}: 제출물 하나의 감사가 든 폴더다. 분반에는 다른 --out 폴더를 준다.")
    told = []
    if args.course is None and (remembered := kept_course(args.out)):
        args.course = remembered
        told.append(f"분반에 저장된 과목 파일을 썼다: {remembered}")
    runner, request = _runner(args), request_from(args)
    overrides = read_overrides(args.overrides)
    roster = read_roster(args.roster) if args.roster else None
    times = read_times(args.times) if args.times else []
    with scratch_folder() as scratch:
        told += ClassFolder.for_class(args.out).notices if any(args.out.glob("*/audit.json")) else []
        listing = _listing(args, scratch)
        worksheet = read_worksheet(args.worksheet, listing.submissions) if args.worksheet else {}
        senders = {name: Sender(s.origin, s.upload, worksheet.get(name)) for name, s in listing.submissions.items()}
        prepare_folder(args.out, OVERVIEW_FILES)
        folder = ClassFolder.for_class(args.out)
        before = saved_scores(folder)
        folder.notices += told
        request = _settled(folder, request, args)
        request = with_pooled_data(request, listing.sources.values(), args.out)
        delivery = Delivery(folder, request, senders, path_from(folder.root, args.path), _edition(args.path))
        delivery.submitters = people_who_submitted(args.worksheet) if args.worksheet else []
        folder.notices += feed(folder, overrides, is_arriving=True)
        delivery.begin(roster)

        def give_times() -> None:
            if times or args.submitted:
                folder.notices += state_times(folder, times, args.submitted, delivery.counting())

        grading = Grading(folder, listing, delivery)
        grading.run(runner, countdown, give_times)
    if request.marks_only:
        ending = f"{LEFT_OUT} 코드 유사도도 그때 비교한다."
    else:
        ending = compare_class(folder, request.course, args.archive, args.starter)
    say(*_summary(grading, overrides), *closing_lines(folder, before, folder.names()))
    for label, name in (("분반 현황", "index.html"), ("성적표", "grades.csv"), ("학기 성적표", "term.xlsx")):
        say(f"{label}: {folder.root / name}")
    say(ending)
    return 0


def _settled(folder: ClassFolder, request: Request, args: argparse.Namespace) -> Request:
    """Save this run's settings in the class, and return the request with those that the class had kept."""
    with folder.editing() as state:
        folder.notices += bring_course(state, request.course)
        if args.course:
            state.set_course_file(folder.root, args.course)
        if args.forget:
            for assignment in request.assignments:
                state.kept.pop(assignment.id, None)
        request, told = with_class_settings(state, request, keeps=True)
    folder.notices += told
    return request


def _edition(download: Path) -> str:
    """Return a key of an archive's content, since each of Canvas's downloads is called submissions.zip."""
    if not (download.is_file() and is_archive_file(download)):
        return ""
    with download.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:8]


def _runner(args: argparse.Namespace) -> Runner:
    if args.jobs is not None and args.jobs < 1:
        raise InputError("--jobs 값은 1 이상이어야 한다.")
    if args.scheduler:
        return partial(run_on_cluster, address=args.scheduler)
    cores = len(psutil.Process().cpu_affinity()) if psutil.LINUX else psutil.cpu_count()
    return partial(run_locally, workers=args.jobs or cores or 1)


def _listing(args: argparse.Namespace, scratch: Path) -> Listing:
    given = (args.out, args.data, args.course, args.roster, args.worksheet, args.times, *args.overrides)
    # The data folder is often a past submission, and then it is graded like the rest.
    skip = [path.resolve() for path in given if path and not (path / ".git").exists()]
    skip += [*args.archive, *args.starter]
    return list_class(args.path, scratch, skip, ClassFolder(args.out).state.origins, args.layout)


def _summary(grading: Grading, overrides: OverridesFiles) -> list[str]:
    folder, delivery, listing = grading.folder, grading.delivery, grading.listing
    counts = f"제출물 {len(listing.submissions)}개 중 {len(grading.audited)}개를 채점했다."
    if grading.reused:
        counts += f" 그중 {len(grading.reused)}개는 바뀐 것이 없어 저장된 감사를 그대로 썼다."
    layout = LAYOUTS[listing.layout]
    if listing.layout != "urls":
        layout += " 잘못 보았다면 --layout 옵션을 준다."
    members = folder.members()
    records = {name: folder.audit(name) for name in sorted(grading.audited)}
    unmarked = [name for name, audit in records.items() if any(unmarked_items(audit, a) for a in audit.assignments)]
    results = [(name, result) for name, audit in records.items() for result in audit.assignments]
    late = [name for name, result in results if result.score is not None and result.has_late_penalty]
    strangers = sorted({name for file in overrides.values() for name in file.strangers(folder.state.members)})
    unlisted = [name for name, sender in delivery.senders.items() if not sender.participants]
    lists = {
        "아무도 내지 않아 총점에서 뺀 과제": [id for id in delivery.ids if id in folder.state.not_set],
        "제출물로 보지 않은 파일": listing.ignored,
        "더 나중의 제출물이나 조교가 고른 것이 있어 그쪽을 그대로 둔 제출물": delivery.outdated(),
        "다른 과제의 제출물에 함께 들어 있어 채점하지 않은 것 (채점하려면 --only)": delivery.left_aside,
        "이번 목록에는 없지만 분반에 그대로 둔 제출물 (빼려면 report --withdraw)": delivery.no_longer_listed(),
        "조교가 분반에서 빼 둔 제출물": [name for name in listing.submissions if name not in members],
        "워크시트에서 찾지 못한 제출물": unlisted if len(unlisted) < len(delivery.senders) else [],
        "LMS에 초안으로 남아 있는 제출물": [name for name, r in results if r.hand_in and r.hand_in.draft],
        "조교가 채점할 항목이 남아 점수를 보류한 제출물": unmarked,
        "지각으로 감점한 제출물": late,
        "조정 파일에만 있는 제출물 이름": strangers,
    }
    return [
        layout,
        counts,
        *(f"감사하지 못한 제출물 {name}: {reason}" for name, reason in sorted(grading.failures.items())),
        *(f"{name}: {line}" for name, audit in records.items() for line in failed_steps(audit)),
        *(f"{label}: {', '.join(dict.fromkeys(names))}" for label, names in lists.items() if names),
    ]
