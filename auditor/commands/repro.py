"""`auditor repro`: is a command repeatable, and if not, why? Are a notebook's saved outputs what its code gives?"""

import argparse
import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from auditor.repro.inquiry import inquire
from auditor.repro.presentation import as_json, as_text
from auditor.repro.runner import Runner
from auditor.sandbox.workspace import scratch_folder
from reference_impls.common.errors import InputError

_NOTEBOOK_CPU = 300.0


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--output",
        metavar="GLOB",
        action="append",
        default=[],
        help="이 패턴에 맞는 파일만 비교한다. 여러 번 줄 수 있다 (기본값: 표준 출력과 명령이 쓴 모든 파일)",
    )
    add("--format", choices=("text", "json"), default="text", help="출력 형식")
    add("--cpu-limit", type=float, metavar="SECONDS", help="노트북을 한 번 실행하는 데 쓸 CPU 초 (기본: 300)")
    add("--allow-large", action="store_true", help="노트북이 쓰는 torch, TensorFlow 같은 큰 라이브러리도 설치한다")
    add("--no-sandbox", action="store_true", help="샌드박스가 없으면 노트북을 격리 없이 실행한다")
    add("command", metavar="COMMAND", nargs="+", help="노트북 파일(.ipynb), 또는 `--` 뒤에 적는 검사할 명령과 그 인자")


def run(args: argparse.Namespace) -> int:
    if args.command[0].lower().endswith(".ipynb"):
        return _check_notebook(args)
    if args.cpu_limit is not None or args.allow_large or args.no_sandbox:
        raise InputError("--cpu-limit, --allow-large, --no-sandbox 옵션은 노트북에만 쓴다.")
    with scratch_folder() as scratch, _counting_runs() as on_run:
        inquiry = inquire(Runner(args.command, Path.cwd(), scratch, args.output, on_run))
    print(json.dumps(as_json(inquiry), ensure_ascii=False, indent=2) if args.format == "json" else as_text(inquiry))
    return 1 if inquiry.variation.witness else 0


def _check_notebook(args: argparse.Namespace) -> int:
    from auditor.notebooks import single

    if len(args.command) > 1 or args.output:
        raise InputError("노트북은 한 번에 하나만, 인자나 --output 옵션 없이 준다. 다른 옵션은 파일 이름 앞에 적는다.")
    cpu_limit = _NOTEBOOK_CPU if args.cpu_limit is None else args.cpu_limit
    if not 0 < cpu_limit <= 10**6:
        raise InputError("--cpu-limit 값은 0보다 크고 1,000,000 이하인 초여야 한다.")
    with _counting_runs() as on_run:
        answer = single.check_file(Path(args.command[0]), cpu_limit, args.allow_large, args.no_sandbox, on_run)
    is_json = args.format == "json"
    print(json.dumps(single.as_json(answer), ensure_ascii=False, indent=2) if is_json else single.as_text(answer))
    return single.exit_status(answer.check)


@contextmanager
def _counting_runs() -> Iterator[Callable[[], None]]:
    numbers = itertools.count(1)
    with Console(stderr=True).status("준비하는 중") as status:
        yield lambda: status.update(f"{next(numbers)}번째 실행 중")
