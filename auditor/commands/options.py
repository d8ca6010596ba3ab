"""The options that several commands share."""

import argparse
import shlex
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from auditor.intake.submission import Selection
from auditor.pipeline.model_server import ModelServer
from auditor.pipeline.request import Correction, Request
from reference_impls.common.errors import InputError


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--course", type=Path, metavar="FILE", help="과목 파일 (기본: 내장된 ITE4005)")
    add("--data", type=Path, metavar="DIR", help="과목 데이터가 든 폴더")
    add("--budget", type=float, metavar="CPU_SECONDS", help="과제마다 추가 증거에 쓸 CPU 초 (기본: 과목 파일의 값, 60)")
    add("--before", metavar="DATETIME", help="이 시각 전의 마지막 커밋을 감사한다. 예: 2026-03-31T23:59+09:00")
    add("--working-files", action="store_true", help="HEAD 대신 작업 폴더의 파일을 감사한다")
    add("--entry", action="append", default=[], metavar="ID=PATH", help="과제의 프로그램을 지정한다. 예: A2=hw2/dt.py")
    add("--call", action="append", default=[], metavar="ID=ARGS", help="인자 틀을 지정한다. 예: 'A1=-s {0} {1} {2}'")
    add("--allow-large", action="store_true", help="torch, TensorFlow 같은 큰 라이브러리도 설치한다")
    add("--no-sandbox", action="store_true", help="샌드박스가 없으면 격리 없이 실행한다 (믿을 수 있는 코드에만)")


def add_audit_options(parser: argparse.ArgumentParser, needs_out: bool = True) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=needs_out, metavar="DIR", help="보고서를 쓸 폴더")
    add("--only", type=id_list, action="extend", default=[], metavar="A1,A2", help="이 과제만 감사한다")
    add(
        "--case", type=id_list, action="extend", default=[], metavar="ID", help="이 케이스도 필수로 실행한다. 예: u2,u3"
    )
    add("--seed", metavar="TEXT", help="채점용 새 데이터를 만드는 비밀 시드 (기본: 분반이 뽑아 저장한 값)")
    add("--marks-only", action="store_true", help="점수만 빨리 매긴다. 원인 진단과 수정안은 나중의 실행에 맡긴다")
    add("--no-run", action="store_true", help="프로그램을 실행하지 않고 읽기만 한다")
    add("--model-url", metavar="URL", help="수정안을 물어볼 OpenAI 호환 서버. 틀린 학생의 코드가 이 서버로 간다")
    add("--model", metavar="NAME", help="그 서버에서 쓸 모델의 이름")
    add_overrides_option(parser)
    add_run_options(parser)


def add_overrides_option(parser: argparse.ArgumentParser) -> None:
    meaning = "조교의 결정을 적은 조정 파일. 여러 번 주면 합친다 (기본: 저장된 결정)"
    parser.add_argument("--overrides", type=Path, action="append", default=[], metavar="FILE", help=meaning)


def add_class_options(parser: argparse.ArgumentParser) -> None:
    """Add what the TA knows of a class beside its work: who is in it, and when they handed in."""
    add = parser.add_argument
    meaning = "학번과 이름이 있는 명단 (CSV 또는 xlsx). 분반에 저장해 두고 학기 성적표에 쓴다"
    add("--roster", type=Path, metavar="FILE", help=meaning)
    meaning = "제출 시각을 적은 표. `submission`(또는 `학번`)과 `submitted` 열이 있다"
    add("--times", type=Path, metavar="FILE", help=meaning)
    meaning = "제출 시각을 모르거나 마감 뒤의 커밋 때문에 보류한 제출물은 모두 이 시각에 낸 것으로 한다"
    add("--submitted", type=_moment, metavar="DATETIME", help=meaning)


def _moment(text: str) -> datetime:
    with suppress(ValueError):
        if ":" in text:  # a date alone would be read as its midnight
            return datetime.fromisoformat(text)
    raise argparse.ArgumentTypeError(f"{text}: 2026-03-31T23:59+09:00 꼴로 적는다")


def request_from(args: argparse.Namespace, course: Path | None = None, takes_kit: bool = False) -> Request:
    """Commands that take only the run options may set `only` on the namespace themselves.

    `course` is the file to use where the command line names none.
    """
    if args.before and args.working_files:
        raise InputError("--before 옵션과 --working-files 옵션은 함께 쓸 수 없다.")
    out, entries, calls = getattr(args, "out", None), _pairs("--entry", args.entry), _pairs("--call", args.call)
    request = Request.build(
        course=args.course or course,
        data=args.data,
        only=getattr(args, "only", ()),
        budget=args.budget,
        seed=getattr(args, "seed", None),
        cases=tuple(getattr(args, "case", ())),
        run=not getattr(args, "no_run", False),
        marks_only=getattr(args, "marks_only", False),
        selection=Selection(_deadline(args.before), args.working_files, (Path(out).resolve(),) if out else ()),
        corrections={id: Correction(entries.get(id), calls.get(id)) for id in entries | calls},
        allow_uncontained=args.no_sandbox,
        allow_large=args.allow_large,
        model=ModelServer.named(getattr(args, "model_url", None), getattr(args, "model", None)),
        no_course=getattr(args, "no_course", False),
    )
    if request.course.kit and not takes_kit:
        raise InputError(f"{args.course}: 학생의 자가 점검용 키트여서 채점에는 쓰지 않는다. 조교의 과목 파일을 준다.")
    return request


def id_list(text: str) -> list[str]:
    ids = text.replace(",", " ").split()
    if not ids:
        raise argparse.ArgumentTypeError("값이 비어 있다")
    return ids


def _deadline(text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        deadline = datetime.fromisoformat(text)
    except ValueError as error:
        raise InputError(f"--before 값({text})을 읽을 수 없다. 2026-03-31T23:59+09:00 꼴로 적는다.") from error
    if deadline.tzinfo is None:
        raise InputError(f"--before 값({text})에 시간대가 없다. 2026-03-31T23:59+09:00 꼴로 적는다.")
    return deadline


def _pairs(flag: str, values: list[str]) -> dict[str, str]:
    if malformed := [value for value in values if "=" not in value]:
        raise InputError(f"{flag} 값은 과제=값 꼴이어야 한다: {shlex.quote(malformed[0])}")
    return {name.strip(): rest for name, _, rest in (value.partition("=") for value in values)}


def add_similarity_options(parser: argparse.ArgumentParser) -> None:
    """Add `--archive` and `--starter`, each of which may be repeated."""
    meanings = {
        "--archive": "코드 유사도에서 함께 비교할 지난 학기 제출물이나 라이브러리를 모은 폴더",
        "--starter": "코드 유사도에서 뺄, 학생에게 나눠 준 코드",
    }
    for flag, meaning in meanings.items():
        parser.add_argument(flag, type=_existing, action="append", default=[], metavar="DIR", help=meaning)


def _existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text}: 그런 파일이나 폴더가 없다")
    return Path(text).resolve()
