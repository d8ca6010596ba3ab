"""`auditor repro -- COMMAND...`: is a command repeatable, and if not, why?"""

import argparse
import itertools
import json
from pathlib import Path

from rich.console import Console

from auditor.repro.inquiry import inquire
from auditor.repro.presentation import as_json, as_text
from auditor.repro.runner import Runner
from auditor.sandbox.workspace import scratch_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        metavar="GLOB",
        action="append",
        default=[],
        help="이 패턴에 맞는 파일만 비교한다. 여러 번 줄 수 있다 (기본값: 표준 출력과 명령이 쓴 모든 파일)",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="출력 형식")
    parser.add_argument("command", metavar="COMMAND", nargs="+", help="`--` 뒤에 적는, 검사할 명령과 그 인자")


def run(args: argparse.Namespace) -> int:
    numbers = itertools.count(1)
    with scratch_folder() as scratch, Console(stderr=True).status("준비하는 중") as status:
        runner = Runner(
            args.command, Path.cwd(), scratch, args.output, lambda: status.update(f"{next(numbers)}번째 실행 중")
        )
        inquiry = inquire(runner)
    print(json.dumps(as_json(inquiry), ensure_ascii=False, indent=2) if args.format == "json" else as_text(inquiry))
    return 1 if inquiry.variation.witness else 0
