"""`auditor kit COURSE --out KIT`: what students get, to check their own work."""

import argparse
import re
from pathlib import Path

from auditor.commands.options import id_list
from auditor.commands.progress import say
from auditor.course.model import BUILT_IN
from auditor.intake.kit_place import COURSE_FILE, KIT_FOLDER
from auditor.kit.making import kit_files, prove
from auditor.pipeline.request import Request
from auditor.results.output import write_audit
from reference_impls.common.errors import InputError
from rules.lab import NotChecked


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("course", metavar="COURSE", type=Path, nargs="?", default=BUILT_IN, help="과목 파일 (기본: 내장된 ITE4005)")
    add("--out", type=Path, required=True, metavar="KIT", help="키트를 쓸 폴더. 그대로 과제의 템플릿 저장소가 된다")
    add("--only", type=id_list, action="extend", default=[], metavar="A1,A2", help="이 과제만 넣는다")
    add("--data", type=Path, metavar="DIR", help="과목 데이터가 든 폴더")
    add("--no-sandbox", action="store_true", help="샌드박스가 없으면 풀이를 격리 없이 실행한다")


def run(args: argparse.Namespace) -> int:
    request = Request.build(args.course, args.data, args.only, allow_uncontained=args.no_sandbox)
    if request.course.kit:
        raise InputError(f"{args.course}: 이미 키트의 과목 파일이다. 조교의 과목 파일을 준다.")
    if request.course.folder.is_relative_to(args.out.resolve()):
        raise InputError(f"{args.out}: 과목 파일이 든 폴더여서 비밀이 함께 배포된다. 빈 폴더를 준다.")
    try:
        files = kit_files(request)
        prove(request, files)
    except NotChecked as error:
        raise InputError(f"키트를 만들지 못했다. {error.reason} {error.remedy}") from error
    write_audit(args.out, files)
    code = [path for path in files if re.match(rf"{KIT_FOLDER}/[^/]+/(staff|tools)/", path)]
    say(f"키트: {args.out / COURSE_FILE} (파일 {len(files):,}개)", f"학생의 사용법: {args.out / KIT_FOLDER}/README.md")
    if code:
        say("학생이 읽게 되는 조교의 코드:", *(f"  {path}" for path in code))
    return 0
