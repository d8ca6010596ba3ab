"""`auditor audit`: one submission, end to end."""

import argparse
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.commands.consent import may_run_uncontained
from auditor.commands.options import add_audit_options, request_from
from auditor.commands.progress import LEFT_OUT, announce, say, steps
from auditor.intake.kit_place import REPORT_FOLDER, kit_in
from auditor.kit.checking import check_into
from auditor.pipeline.request import Request
from auditor.results.feeding import read_overrides
from auditor.results.output import write_files
from auditor.results.publishing import audit_into
from auditor.results.settings import kept_course
from auditor.results.state import STATE
from reference_impls.common.errors import InputError
from reports.grading.grade import was_set
from reports.record.model import Audit
from reports.student.github import annotations, job_summary, serious_faults
from reports.student.gradescope import unaudited_json


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", nargs="?", default=".", help="체크아웃, bare 저장소, 폴더, 압축 파일 또는 git 주소")
    add("--no-course", action="store_true", help="과목 없이, 채점하지 않고 검토만 한다")
    add("--github", action="store_true", help="GitHub Actions의 주석과 실행 요약을 쓰고, 큰 결함이 있으면 1로 끝난다")
    add_audit_options(parser, needs_out=False)


def run(args: argparse.Namespace) -> int:
    source = Path(args.path)
    args.out = args.out or (source if source.is_dir() else Path()) / REPORT_FOLDER
    args.course = args.course or (None if _is_grading(args) else kit_in(source))
    is_given = args.course or args.no_course
    kept = None if is_given else kept_course(args.out.resolve().parent)
    request = request_from(args, kept, takes_kit=not args.overrides)
    if request.run and not request.allow_uncontained and may_run_uncontained(source):
        request = replace(request, allow_uncontained=True)
    audit = _check(args, request) if request.course.kit else _audit(args, request)
    announce(audit, args.out)
    if audit.settings.self_check:
        say(audit.settings.self_check)
    if changed := audit.submission.uncommitted:
        say(f"커밋하지 않은 변경({len(changed)}개 파일)은 검사하지 않았다. 넣으려면 --working-files 옵션을 준다.")
    if audit.settings.marks_only:
        say(LEFT_OUT)
    return _tell_github(audit) if args.github else 0


def _is_grading(args: argparse.Namespace) -> bool:
    """Say whether the call is a TA's, for whom a kit in the submission is just more of the student's files."""
    is_in_class = any((folder / STATE).exists() for folder in (args.out, args.out.resolve().parent))
    return is_in_class or any([args.data, args.seed, args.overrides, args.before, args.no_course])


def _check(args: argparse.Namespace, request: Request) -> Audit:
    with steps() as progress:
        return check_into(args.path, args.out, request, progress)


def _audit(args: argparse.Namespace, request: Request) -> Audit:
    overrides = read_overrides(args.overrides)
    try:
        with steps() as progress:
            audit, notices = audit_into(args.path, args.out, request, overrides, progress)
    except InputError as error:
        _leave_results(Path(args.path), args.out, str(error))
        raise
    say(*notices)
    return audit


def _tell_github(audit: Audit) -> int:
    say(*annotations(audit))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(job_summary(audit))
    is_absent = any(was_set(result) and result.status == "absent" for result in audit.assignments)
    return int(is_absent or bool(serious_faults(audit)))


def _leave_results(source: Path, out: Path, reason: str) -> None:
    """Gradescope gives a folder for results.json, and calls the autograder broken if that file is missing.

    An earlier audit in the folder keeps its own, and so does a class.
    """
    with suppress(OSError, InputError):
        is_in_use = (out / "audit.json").exists() or (out / STATE).exists()
        if source.exists() and out.is_dir() and out.resolve() != source.resolve() and not is_in_use:
            write_files(out, {"results.json": unaudited_json(reason)})
