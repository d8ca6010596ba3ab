"""`auditor check`: the static pass, and the pre-commit hook. It never runs the code that it reads."""

import argparse
import gc
from pathlib import Path

from reference_impls.common.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="검사할 파일이나 폴더 (기본: 현재 폴더)")
    parser.add_argument("--format", choices=("text", "json", "sarif"), default="text", help="출력 형식 (기본: text)")
    parser.add_argument("--course", type=Path, metavar="FILE", help="이 과목 파일의 starter 코드는 지적하지 않는다")
    fixing = parser.add_mutually_exclusive_group()
    fixing.add_argument("--fix", action="store_true", help="프로그램과 데이터를 해칠 수 없는 수정만 파일에 적용한다")
    fixing.add_argument("--diff", action="store_true", help="모든 수정을 패치로 보여 주고, 안전하지 않은 것은 표시한다")


def run(args: argparse.Namespace) -> int:
    if args.diff and args.format != "text":
        raise InputError("--diff는 패치만 출력하므로 --format과 함께 쓸 수 없다.")
    gc.disable()  # modules and syntax trees live to the end, so collecting would only walk them again and again
    try:
        from auditor.hook.checking import check_worktree

        return check_worktree(args)
    finally:
        gc.freeze()
        gc.enable()
