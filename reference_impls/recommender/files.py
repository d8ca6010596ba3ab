"""Lines of user, item, rating and time in; lines of user, item and predicted rating out."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from reference_impls.common.errors import InputError
from reference_impls.common.lines import Line, bad_line, number, output_lines, read_lines, write_rows
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote
from reference_impls.recommender.algorithm import HIGHEST, LOWEST, Floats, Ratings

_INPUT = re.compile(r"\s*([0-9]{1,18})\s+([0-9]{1,18})(?:\s+(\S+)(?:\s+\S+)?)?\s*")
PREDICTION = re.compile(r"\s*([0-9]{1,18})(?:\.0*)?[\s,]+([0-9]{1,18})(?:\.0*)?[\s,]+\[*([^\s,\[\]]+)\]*(?:[\s,].*)?")
_EXACT = re.compile(r"\d+ ?\t ?\d+ ?\t ?[^\s\[\]]+\s*")
_HUGE = 1e9  # a diverged model's predictions are capped here, so that their squares stay finite


@lru_cache(maxsize=6)
def read_ratings(data: bytes, name: str) -> Ratings:
    users, items, values = [], [], []
    for line in read_lines(data, name):
        match = _INPUT.fullmatch(line.text)
        if not match or (value := number(match[3]) if match[3] else math.nan) is None:
            raise bad_line(name, line, "한 줄은 사용자 번호, 아이템 번호, 평점, 시각이어야 한다.")
        users.append(int(match[1]))
        items.append(int(match[2]))
        values.append(value)
    if not users:
        raise InputError(f"{quote(name)} 파일에 평점이 하나도 없다.")
    return Ratings(np.array(users, dtype=np.intp), np.array(items, dtype=np.intp), np.array(values))


def ratings_of(case: Case) -> tuple[Ratings, Ratings]:
    train, test = (read_ratings(case.inputs[name], name) for name in case.args)
    if not np.all((train.values >= LOWEST) & (train.values <= HIGHEST)):
        raise InputError(f"{quote(case.args[0])} 파일의 모든 줄에는 1 이상 5 이하의 평점이 있어야 한다.")
    return train, test


def output_name(case: Case) -> str:
    return f"{case.args[0]}_prediction.txt"


def write_predictions(test: Ratings, estimates: Floats) -> bytes:
    return write_rows(zip(test.users.tolist(), test.items.tolist(), (f"{e:.4f}" for e in estimates), strict=True))


@dataclass(frozen=True)
class Predictions:
    """An output laid against the test rows."""

    values: Floats  # NaN where a row has no number
    lines: Sequence[Line | None]
    unread: Sequence[Line]
    surplus: Sequence[Line]
    loose: Sequence[Line]  # readable, but not three cells between tabs


def read_predictions(case: Case, outputs: Files) -> Predictions:
    return _predictions(case.inputs[case.args[1]], case.args[1], outputs.get(output_name(case), b""))


@lru_cache(maxsize=4)
def _predictions(test_data: bytes, name: str, output: bytes) -> Predictions:
    test = read_ratings(test_data, name)
    pairs = list(zip(test.users.tolist(), test.items.tolist(), strict=True))
    found: dict[tuple[int, int], tuple[Line | None, float | None]] = {}
    wanted, unread, surplus, loose = set(pairs), [], [], []
    for line in output_lines(output):
        if not (match := PREDICTION.fullmatch(line.text)):
            unread.append(line)
        elif (pair := (int(match[1]), int(match[2]))) not in wanted or pair in found:
            surplus.append(line)
        else:
            found[pair] = line, number(match[3])
            if not _EXACT.fullmatch(line.text):
                loose.append(line)
    rows = [found.get(pair, (None, None)) for pair in pairs]
    values = np.array([value for _, value in rows], dtype=float).clip(-_HUGE, _HUGE)
    return Predictions(values, [line for line, _ in rows], unread, surplus, loose)
