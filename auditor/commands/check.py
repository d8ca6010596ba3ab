"""`auditor check`: the static pass, and the pre-commit hook. It never runs the code that it reads."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING

from reference_impls.common.errors import InputError

if TYPE_CHECKING:
    import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="검사할 파일이나 폴더 (기본: 현재 폴더)")
    parser.add_argument("--format", choices=("text", "json", "sarif"), default="text", help="출력 형식 (기본: text)")
    parser.add_argument("--course", metavar="FILE", help="이 과목 파일의 starter 코드는 지적하지 않는다")
    fixing = parser.add_mutually_exclusive_group()
    fixing.add_argument("--fix", action="store_true", help="프로그램과 데이터를 해칠 수 없는 수정만 파일에 적용한다")
    fixing.add_argument("--diff", action="store_true", help="모든 수정을 패치로 보여 주고, 안전하지 않은 것은 표시한다")


def run(args: argparse.Namespace) -> int:
    if args.diff and args.format != "text":
        raise InputError("--diff는 패치만 출력하므로 --format과 함께 쓸 수 없다.")
    return check_files(args.files, args.format, args.course, fix=args.fix, diff=args.diff)


def check_files(
    paths: list[str], style: str = "text", course: str | None = None, *, fix: bool = False, diff: bool = False
) -> int:
    gc.disable()  # modules and syntax trees live to the end, so collecting would only walk them again and again
    try:
        from auditor.hook.checking import check_worktree

        return check_worktree(paths, style, course, fix=fix, diff=diff)
    finally:
        gc.freeze()
        gc.enable()
