"""`auditor init`: a commented course file to start from, and a check of the finished one."""

import argparse
from pathlib import Path

from auditor.commands.options import id_list
from auditor.commands.progress import say
from auditor.course.data import fingerprint
from auditor.course.model import BUILT_IN
from auditor.functions.drafting import draft
from auditor.functions.solution import Permissions
from auditor.pipeline.course_check import check_assignment
from auditor.pipeline.request import Request
from reference_impls.common.errors import InputError, os_errors_as
from reference_impls.common.text import titled
from rules.lab import NotChecked

_TEMPLATE = BUILT_IN.with_name("template.toml")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, default=Path("course.toml"), metavar="FILE", help="만들 파일 (기본: course.toml)")
    add("--from", dest="source", type=Path, metavar="SOLUTION", help="풀이(.py, .ipynb)가 하는 호출로 과목 파일을 쓴다")
    add("--starter", type=Path, metavar="PATH", help="--from: 학생에게 배포할 파일이나 폴더")
    add("--ite4005", action="store_true", help="내장된 ITE4005 과목을 고쳐 쓸 수 있게 꺼낸다")
    add("--fingerprint", nargs="+", type=Path, metavar="DATA", help="파일을 만들지 않고 데이터 파일의 지문만 출력한다")
    add("--check", type=Path, metavar="COURSE", help="파일을 만들지 않고, 조교의 풀이로 과목 파일을 시험한다")
    add("--solution", type=Path, metavar="PATH", help="--check: 풀이 파일이나 폴더 (기본: 과목 파일의 solution 항목)")
    add("--only", type=id_list, action="extend", default=[], metavar="A1,A2", help="--check: 이 과제만 시험한다")
    add("--data", type=Path, metavar="DIR", help="--check: 지문으로 적은 데이터가 든 폴더")
    add("--no-sandbox", action="store_true", help="--check, --from: 샌드박스가 없으면 격리 없이 실행한다")
    add("--allow-large", action="store_true", help="--check, --from: torch처럼 큰 라이브러리도 설치한다")


def run(args: argparse.Namespace) -> int:
    if sum(map(bool, (args.check, args.source, args.ite4005, args.fingerprint))) > 1:
        raise InputError("--check, --from, --ite4005, --fingerprint 옵션은 하나만 쓸 수 있다.")
    if args.starter and not args.source:
        raise InputError("--starter 옵션은 --from 옵션과 함께 쓴다.")
    if args.check:
        return _check(args)
    if args.solution or args.only or args.data or (args.no_sandbox and not args.source):
        raise InputError("--solution, --only, --data, --no-sandbox 옵션은 --check 옵션과 함께 쓴다.")
    with os_errors_as("파일을 열 수 없다", args.file):
        if args.fingerprint:
            say(*(f"{fingerprint(path.read_bytes())} {path}" for path in args.fingerprint))
            return 0
        if args.file.exists():
            raise InputError(f"{args.file}: 이미 있는 파일이어서 덮어쓰지 않았다.")
        content = _drafted(args) if args.source else (BUILT_IN if args.ite4005 else _TEMPLATE).read_bytes()
        args.file.parent.mkdir(parents=True, exist_ok=True)
        with args.file.open("xb") as file:
            file.write(content)
    say(f"과목 파일을 만들었다: {args.file}")
    return 0


def _drafted(args: argparse.Namespace) -> bytes:
    """Return the course file that a solution gives, and say what is in it."""
    try:
        made = draft(args.source, args.file, args.starter, Permissions(args.no_sandbox, args.allow_large))
    except NotChecked as error:
        raise InputError(f"풀이를 실행하지 못했다. {error.reason} {error.remedy}") from error
    say(*(f"{name}: 호출 {len(calls)}개" for name, calls in made.functions.items()))
    say(*(f"{name}: 채점하지 않는다. {reason}." for name, reason in made.left_out.items()))
    print("함수마다 points, requires 항목을 적고 `auditor init --check` 명령으로 확인한다.")
    return made.text.encode()


def _check(args: argparse.Namespace) -> int:
    """Print each assignment's mistakes, and return 1 if there are any."""
    request = Request.build(
        args.check, args.data, args.only, budget=0, allow_uncontained=args.no_sandbox, allow_large=args.allow_large
    )
    if args.solution and args.solution.is_file() and len(request.assignments) > 1:
        raise InputError("과제가 여럿이다. 풀이 파일이 어느 과제의 것인지 `--only` 옵션으로 지정해야 한다.")
    mistakes = unsolved = 0
    for assignment in request.assignments:
        checked = check_assignment(request, assignment, args.solution and args.solution.resolve())
        if checked.mistakes:
            verdict = f"고칠 곳이 {len(checked.mistakes)}개 있다."
        elif checked.solvers:
            verdict = f"케이스 {len(assignment.cases)}개를 모두 통과했다. 실행한 것: {', '.join(checked.solvers)}"
        else:
            verdict = "풀이가 없어 정답은 확인하지 못했다. solution 항목이나 `--solution` 옵션으로 지정한다."
            unsolved += 1
        say(
            f"{titled(assignment.id, assignment.title)}: {verdict}", *(f"  - {mistake}" for mistake in checked.mistakes)
        )
        say(*(f"  - 주의: {warning}" for warning in checked.warnings))
        mistakes += len(checked.mistakes)
    if mistakes:
        print(f"채점하기 전에 {mistakes}곳을 고쳐야 한다.")
        return 1
    print(f"과제 {unsolved}개는 파일과 항목만 확인했다." if unsolved else "과목 파일에서 잘못을 찾지 못했다.")
    return 0
