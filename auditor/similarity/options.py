"""The options that `similarity` and `cohort` share."""

import argparse
from pathlib import Path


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
