"""`auditor cohort`: a whole class."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import psutil

from auditor.cohort.cluster import run_on_cluster
from auditor.cohort.grading import Grading, Runner
from auditor.cohort.listing import Listing, list_class
from auditor.cohort.local import run_locally
from auditor.cohort.pooling import with_pooled_data
from auditor.commands.options import add_audit_options, request_from
from auditor.commands.progress import countdown
from auditor.results.output import prepare_folder
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable
from reports.overrides import load_overrides


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="제출물을 모은 폴더나 zip 파일, 또는 git 주소를 한 줄씩 적은 파일")
    add("--jobs", type=int, metavar="N", help="동시에 감사할 제출물 수 (기본: CPU 코어 수)")
    add("--scheduler", metavar="ADDRESS", help="이 주소의 Dask 스케줄러에서 실행한다")
    add_audit_options(parser)


def run(args: argparse.Namespace) -> int:
    runner, request = _runner(args), request_from(args)
    overrides = load_overrides(args.overrides) if args.overrides else None
    if args.out.resolve() == args.path.resolve():
        raise InputError("--out 폴더는 제출물을 모은 폴더와 달라야 한다.")
    ours = [path.resolve() for path in (args.out, args.data, args.course, args.overrides) if path]
    with tempfile.TemporaryDirectory(prefix="auditor-cohort-") as scratch:
        # The data folder is often a past submission, and then it is graded like the rest.
        skip = [path for path in ours if not (path / ".git").exists()]
        listing = list_class(args.path, Path(scratch), skip)
        prepare_folder(args.out)
        grading = Grading(args.out, with_pooled_data(request, listing.sources.values()), overrides)
        with countdown(len(listing.sources)) as finished:
            grading.run(listing.sources, runner, finished)
    print(printable("\n".join(_summary(grading, listing))))
    return 0


def _runner(args: argparse.Namespace) -> Runner:
    if args.jobs is not None and args.jobs < 1:
        raise InputError("--jobs 값은 1 이상이어야 한다.")
    if args.scheduler:
        return partial(run_on_cluster, address=args.scheduler)
    cores = len(psutil.Process().cpu_affinity()) if psutil.LINUX else psutil.cpu_count()
    return partial(run_locally, workers=args.jobs or cores or 1)


def _summary(grading: Grading, listing: Listing) -> list[str]:
    lines = [f"제출물 {len(listing.sources)}개 중 {len(grading.audited)}개를 채점했다."]
    if grading.reused:
        lines[0] += f" 그중 {grading.reused}개는 바뀐 것이 없어 저장된 감사를 그대로 썼다."
    lines += [f"감사하지 못한 제출물 {name}: {reason}" for name, reason in sorted(grading.failures.items())]
    notices = {
        "아무도 내지 않아 총점에서 뺀 과제": grading.not_set,
        "제출물로 보지 않은 파일": listing.ignored,
        "조정 파일에만 있는 제출물 이름": grading.overrides.strangers(listing.sources) if grading.overrides else [],
    }
    lines += [f"{label}: {', '.join(names)}" for label, names in notices.items() if names]
    return [*lines, f"분반 현황: {grading.out / 'index.html'}", f"성적표: {grading.out / 'grades.csv'}"]
