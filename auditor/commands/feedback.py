"""`auditor feedback`: the students' reports as one archive that Moodle or Canvas takes back."""

import argparse
from pathlib import Path

from auditor.cache.storage import zipped
from auditor.commands.progress import say
from auditor.results.class_folder import ClassFolder
from auditor.results.exports import check_one_rubric, check_target, write_export
from auditor.results.feedback import gather
from reference_impls.common.errors import InputError
from reports.gradebook.filling import with_comments

_NEXT_STEP = {
    "moodle": "Moodle의 과제 채점 화면에서 여러 피드백 파일을 zip으로 올리는 메뉴에 올린다.",
    "canvas": "Canvas의 과제 화면에서 제출물 다시 업로드(Re-Upload Submissions)에 올린다.",
    None: "LMS에서 내려받은 제출물이 아니어서 제출물 이름을 파일 이름으로 썼다. 학생마다 따로 보낸다.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="cohort 명령이 쓴 폴더")
    add("--out", type=Path, required=True, metavar="FILE.zip", help="보고서를 묶어 쓸 파일")
    add("--assignment", metavar="ID", help="이 과제의 보고서만 넣는다 (기본: 모든 과제)")
    add("--worksheet", type=Path, metavar="FILE", help="Moodle의 채점 워크시트. 의견 열을 채워 --out 파일 옆에 쓴다")
    add("--column", metavar="NAME", help="워크시트에서 의견을 채울 열 (기본: Feedback comments)")
    add("--replace", action="store_true", help="이미 적힌 다른 의견도 덮어쓴다")
    add("--force", action="store_true", help="쓸 파일이 auditor가 쓴 것이 아니어도 덮어쓴다")


def run(args: argparse.Namespace) -> int:
    if args.out.suffix.lower() != ".zip":
        raise InputError("--out 파일의 이름은 .zip으로 끝나야 한다.")
    commented = args.out.with_suffix(".csv")
    if args.worksheet and args.worksheet.resolve() == commented.resolve():
        raise InputError(f"의견을 채운 워크시트({commented})가 원본을 덮어쓰게 된다. --out 파일의 이름을 바꾼다.")
    folder = ClassFolder.open(args.path)
    check_one_rubric([folder.audit(name) for name in folder.names()])
    feedback = gather(folder, args.assignment)
    files = {args.out: zipped(feedback.files)}
    lines = [f"보고서 {len(feedback.files)}개를 묶었다: {args.out}", _NEXT_STEP[feedback.platform]]
    if args.worksheet:
        sheet, left = with_comments(args.worksheet, feedback.comments, args.column, args.replace)
        files[commented] = sheet.saved()
        feedback.notes |= left
        lines.append(f"의견을 채운 워크시트: {commented}")
    for path in files:
        check_target(folder, path, args.force)
    for path, content in files.items():
        write_export(folder, path, content)
    say(*folder.notices, *lines, *(f"{reason}: {', '.join(names)}" for reason, names in feedback.notes.items()))
    return 0
