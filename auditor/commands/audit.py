"""`auditor audit`: one submission, end to end."""

import argparse
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs

from auditor.cache.storage import digest
from auditor.commands.options import add_audit_options, request_from
from auditor.commands.progress import LEFT_OUT, announce, say, steps
from auditor.intake.kit_place import REPORT_FOLDER, kit_in
from auditor.pipeline.request import Request
from auditor.results.deciding import read_overrides
from auditor.results.output import write_files
from auditor.results.publishing import audit_into
from auditor.results.settings import kept_course
from auditor.results.state import STATE
from auditor.sandbox.choose import choose_sandbox
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable
from reports.grading.grade import was_set
from reports.record.model import Audit
from reports.student.github import annotations, job_summary, serious_faults
from reports.student.gradescope import unaudited_json
from rules.lab import NotChecked

_QUESTION = (
    "이 컴퓨터에는 프로그램을 격리할 샌드박스가 없다. 검사하려면 {folder} 폴더의 프로그램과, 원인을 찾으려고 "
    "조금씩 고친 사본을 내 계정의 권한으로 여러 번 실행해야 한다. 그 코드는 이 컴퓨터의 파일을 읽고 지울 수 있다.\n"
    "직접 쓴 코드라면 y를 입력한다. 이 폴더에는 다시 묻지 않는다. [y/N] "
)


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
    if request.run and not request.allow_uncontained and source.is_dir() and _may_run_uncontained(source.resolve()):
        request = replace(request, allow_uncontained=True)
    audit = _audit(args, request)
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


def _audit(args: argparse.Namespace, request: Request) -> Audit:
    overrides = read_overrides(args.overrides)
    try:
        with steps() as progress:
            audit, notices = audit_into(args.path, args.out, request, overrides, progress)
    except InputError as error:
        if not request.course.kit:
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


def _may_run_uncontained(folder: Path) -> bool:
    """Say whether the user has agreed, now or earlier, to run this folder's program on a machine with no sandbox.

    Only a person at a terminal is asked, and once for each folder.
    """
    with suppress(NotChecked):
        choose_sandbox()
        return False
    note = platformdirs.user_state_path("auditor") / "consent" / digest(str(folder))
    if not note.exists() and sys.stdin.isatty():
        print(_QUESTION.format(folder=printable(str(folder))), end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(f"{folder}\n", encoding="utf-8")
    return note.exists()
