"""`auditor init`: a commented course file to start from."""

import argparse
from pathlib import Path

from auditor.course.data import fingerprint
from auditor.course.model import BUILT_IN
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable

_TEMPLATE = BUILT_IN.with_name("template.toml")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, default=Path("course.toml"), metavar="FILE", help="만들 파일 (기본: course.toml)")
    add("--ite4005", action="store_true", help="내장된 ITE4005 과목을 고쳐 쓸 수 있게 꺼낸다")
    add("--fingerprint", nargs="+", type=Path, metavar="DATA", help="파일을 만들지 않고 데이터 파일의 지문만 출력한다")


def run(args: argparse.Namespace) -> int:
    try:
        if args.fingerprint:
            for path in args.fingerprint:
                print(fingerprint(path.read_bytes()), printable(str(path)))
            return 0
        args.file.parent.mkdir(parents=True, exist_ok=True)
        with args.file.open("xb") as file:
            file.write((BUILT_IN if args.ite4005 else _TEMPLATE).read_bytes())
    except FileExistsError as error:
        raise InputError(f"{error.filename}: 이미 있는 파일이어서 덮어쓰지 않았다.") from error
    except OSError as error:
        raise InputError(f"{error.filename}: 파일을 열 수 없다 ({error.strerror}).") from error
    print(f"과목 파일을 만들었다: {printable(str(args.file))}")
    return 0
