"""`auditor audit`: one submission, end to end."""

import argparse
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.commands.consent import may_run_uncontained
from auditor.commands.options import add_audit_options, request_from
from auditor.commands.progress import LEFT_OUT, announce, say, steps
from auditor.results.feeding import read_overrides
from auditor.results.output import write_files
from auditor.results.publishing import audit_into
from auditor.results.settings import kept_course
from auditor.results.state import STATE
from reference_impls.common.errors import InputError
from reports.student.gradescope import unaudited_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="체크아웃, bare 저장소, 폴더, zip 파일 또는 git 주소")
    parser.add_argument("--no-course", action="store_true", help="과목 없이, 채점하지 않고 검토만 한다")
    add_audit_options(parser)


def run(args: argparse.Namespace) -> int:
    is_given = args.course or args.no_course
    request = request_from(args, None if is_given else kept_course(args.out.resolve().parent))
    if request.run and not request.allow_uncontained and may_run_uncontained(Path(args.path)):
        request = replace(request, allow_uncontained=True)
    overrides = read_overrides(args.overrides)
    try:
        with steps() as progress:
            audit, notices = audit_into(args.path, args.out, request, overrides, progress)
    except InputError as error:
        _leave_results(Path(args.path), args.out, str(error))
        raise
    say(*notices)
    announce(audit, args.out)
    if audit.settings.marks_only:
        say(LEFT_OUT)
    return 0


def _leave_results(source: Path, out: Path, reason: str) -> None:
    """Gradescope gives a folder for results.json, and calls the autograder broken if that file is missing.

    An earlier audit in the folder keeps its own, and so does a class.
    """
    with suppress(OSError, InputError):
        is_in_use = (out / "audit.json").exists() or (out / STATE).exists()
        if source.exists() and out.is_dir() and out.resolve() != source.resolve() and not is_in_use:
            write_files(out, {"results.json": unaudited_json(reason)})
