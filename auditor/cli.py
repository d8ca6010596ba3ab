"""The command line: picks one subcommand, loads only that one, and turns failures into exit statuses."""

import importlib
import io
import os
import sys
from collections.abc import Sequence

from auditor import __version__
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable

COMMANDS = {
    "demo": "결함을 심어 둔 예제 저장소를 만들어 감사한다",
    "audit": "제출물 하나를 감사하고 보고서를 쓴다",
    "check": "실행하지 않고 정적으로 검사한다 (pre-commit 훅)",
    "cohort": "분반 전체를 채점한다",
    "report": "저장된 기록으로 다시 채점하고 보고서를 쓴다",
    "gradebook": "Canvas나 Moodle에서 내려받은 성적표에 점수를 채운다",
    "decisions": "조교의 결정과 그 이력을 보고, 되돌리고, 합친다",
    "feedback": "학생에게 돌려줄 보고서를 Canvas나 Moodle에 올릴 zip 파일로 묶는다",
    "similarity": "코드가 겹치는 제출물을 찾아 조교에게 보여 준다",
    "serve": "분반 폴더를 브라우저에서 검토하고 결정을 내리는 채점 데스크를 연다",
    "replay": "지적 사항의 증거를 다시 실행한다",
    "repro": "명령이나 노트북이 반복 가능한지, 아니라면 원인이 무엇인지 가린다",
    "recover": "결과 파일을 만든 옵션 값을 추정한다",
    "reference": "참조 구현을 실행한다",
    "explain": "규칙을 설명한다",
    "init": "주석이 달린 과목 파일을 만들거나, 과목 파일을 모범 답안으로 점검한다",
    "kit": "학생이 스스로 검사할 수 있도록, 비밀을 뺀 과목 파일과 케이스를 만든다",
    "env": "실행 환경 기록을 비교한다",
    "cache": "캐시를 살펴보거나 비운다",
    "doctor": "이 컴퓨터에서 되는 것과 고치는 방법을 알려 준다",
}
BAD_INPUT, OUR_FAULT, INTERRUPTED, CLOSED_PIPE = 2, 3, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        if argv is None and sys.argv[1:2] == ["check"]:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)  # the hook has nothing to clean up, and freeing its syntax trees would take a while
        return status
    except InputError as error:
        print(f"auditor: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("auditor: 중단했다. 이미 저장된 보고서는 그대로 남아 있다.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except Exception as error:
        logged = log_error(error, "command line")
        print(f"auditor: 내부 오류({logged})다. 제출물의 잘못이 아니다. 기록을 관리자에게 보내 달라.", file=sys.stderr)
        return OUR_FAULT


def _dispatch(argv: list[str]) -> int:
    if argv[:1] == ["check"] and not any(argument.startswith("-") for argument in argv):
        from auditor.commands.check import check_files  # as pre-commit calls it; argparse is slow to load

        return check_files(argv[1:])
    import argparse

    parser = argparse.ArgumentParser(prog="auditor", description="학생 저장소의 코드와 재현성을 감사한다.")
    parser.add_argument("--version", action="version", version=f"auditor {__version__}")
    subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    # Making a parser for every command is a noticeable part of the hook's run.
    chosen = {name: summary for name, summary in COMMANDS.items() if argv[:1] == [name]}
    for name, summary in (chosen or COMMANDS).items():
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if chosen:
            command = importlib.import_module(f"auditor.commands.{name}")
            command.configure(subparser)
            subparser.set_defaults(handler=command.run)
    args = parser.parse_args(argv)
    status: int = args.handler(args)
    return status
