"""The solution's answers, written down for a kit. With them a student's check needs no solution."""

import gzip
import json
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from auditor.cache.storage import digest
from auditor.course.staff import read_given
from reference_impls.common.errors import InputError
from reference_impls.functions.answers import Answer, Call
from reference_impls.functions.function import Solution, Step

_NO_ANSWER = {"raised": ["LookupError"], "message": "", "line": None}  # so the call is dropped


@dataclass
class Recording:
    """Meets `Solution`, and notes what that answers. `secret` are the `identity` of each call that it must refuse."""

    solution: Solution
    secret: Collection[str]
    answers: dict[str, Answer] = field(default_factory=dict)

    def ask(self, function: str, step: Step, calls: Sequence[Call]) -> list[Answer]:
        allowed = [call for call in calls if identity(function, call) not in self.secret]
        for call, answer in zip(allowed, self.solution.ask(function, step, allowed), strict=True):
            # An error's message and line are the solution's own.
            if "raised" not in answer:
                self.answers[_key(function, step, call)] = answer
        return [self.answers.get(_key(function, step, call), _NO_ANSWER) for call in calls]

    def dump(self) -> bytes:
        return gzip.compress(json.dumps(self.answers).encode(), mtime=0)


@dataclass
class Transcript:
    """Meets `Solution`, for the calls that were recorded."""

    path: Path

    def ask(self, function: str, step: Step, calls: Sequence[Call]) -> list[Answer]:
        return [self._answers.get(_key(function, step, call), _NO_ANSWER) for call in calls]

    @cached_property
    def _answers(self) -> dict[str, Answer]:
        try:
            return dict(json.loads(gzip.decompress(read_given(self.path)[""])))
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise InputError(f"{self.path}: 키트의 연습 케이스 파일이 손상됐다. 키트를 다시 받는다.") from error


def identity(function: str, call: Call) -> str:
    return digest([function, call["args"]])


def _key(function: str, step: Step, call: Call) -> str:
    return digest([function, step, call])[:24]
