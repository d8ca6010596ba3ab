"""`auditor similarity`: which submissions share code."""

import argparse
import json
import sys
from pathlib import Path

from auditor.cache.storage import write_atomically
from auditor.commands.options import add_similarity_options
from auditor.course.model import load_course
from auditor.results.output import content_of
from auditor.sandbox.workspace import scratch_folder
from auditor.similarity.known_code import known_code
from auditor.similarity.members import read_archive, read_class, read_starter
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable
from reports.staff.similarity import SIGNATURE, similarity_json, similarity_page, similarity_text, unread
from rules.classroom import Classroom


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="제출물을 모은 폴더나 zip 파일, 또는 git 주소를 한 줄씩 적은 파일")
    add_similarity_options(parser)
    add("--course", type=Path, metavar="FILE", help="과목 파일. 거기에 적힌 풀이와도 비교한다")
    add("--all", action="store_true", help="살펴볼 만한 쌍만이 아니라 모든 쌍을 출력한다")
    add("--format", choices=("text", "json"), default="text", help="출력 형식 (기본: text)")
    add("--out", type=Path, metavar="FILE.html", help="겹치는 부분을 나란히 보여 주는 조교용 문서를 쓴다")


def run(args: argparse.Namespace) -> int:
    if args.out and (args.out.suffix.lower() != ".html" or args.out.is_dir()):
        raise InputError(f"--out {args.out}: .html 파일의 이름을 적는다.")
    if args.out and args.out.exists() and SIGNATURE.encode() not in content_of(args.out)[:1000]:
        raise InputError(f"--out {args.out}: 이 명령이 쓴 파일이 아니어서 덮어쓰지 않는다. 다른 이름을 적는다.")
    course = load_course(args.course) if args.course else None
    starter, known = read_starter(args.starter, course), known_code(course)
    with scratch_folder() as scratch:
        students = read_class(args.path, scratch / "class", [*args.archive, *args.starter])
        archive = read_archive(args.archive, scratch, [student.name for student in students])
        classroom = Classroom(students, archive, starter, known)
        if args.out:
            page = similarity_page(classroom)
            try:
                write_atomically(args.out, page)
            except OSError as error:
                raise InputError(f"{args.out}: 쓸 수 없다 ({error.strerror}).") from error
    pairs = classroom.ranking.pairs(every=True) if args.all else classroom.offered
    for name, reason in unread(classroom):
        print(printable(f"비교하지 못한 것: {name}: {reason}"), file=sys.stderr)
    if args.format == "json":
        print(json.dumps(similarity_json(classroom, pairs), indent=1))
    else:
        print(similarity_text(classroom, pairs))
        if args.out:
            print(printable(f"나란히 보기: {args.out}"))
        elif classroom.offered:
            print("겹치는 부분을 나란히 보려면 --out similarity.html 옵션을 준다.")
    return 0
