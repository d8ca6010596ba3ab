"""A smaller input that fails in the same way."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from reference_impls.common.errors import InputError
from reference_impls.common.task import Case
from rules.lab import Experiment, NotChecked
from rules.subject import Subject, Trial

T = TypeVar("T")
_MOST_RUNS = 16
_SHARE = 0.08  # of the budget that is left
_START_UP = 0.2  # what even the quickest run is reckoned to cost


def shrink(parts: Sequence[T], fails: Callable[[Sequence[T]], bool]) -> Iterator[Sequence[T]]:
    """Ever shorter selections that still fail: chunks are dropped, halving in length down to single parts."""
    chunk = len(parts)
    while chunk > 1:
        chunk, start = (min(chunk, len(parts)) + 1) // 2, 0
        while start < len(parts):
            fewer = [*parts[:start], *parts[start + chunk :]]
            if fails(fewer):
                parts = fewer
                yield parts
            else:
                start += chunk


def shrunk(subject: Subject, trial: Trial, alike: Callable[[Trial], bool]) -> Trial:
    """The smallest failure that a few runs find. Each file keeps its first line, which may be a header."""
    case = trial.case
    lines = {name: data.splitlines(keepends=True) for name, data in case.inputs.items()}
    allowed = min(_MOST_RUNS, int(subject.lab.remaining * _SHARE / max(trial.run.cpu, _START_UP)))
    tried: list[Trial] = []

    def fails(kept: Sequence[tuple[str, bytes]]) -> bool:
        inputs = {name: own[0] + b"".join(line for file, line in kept if file == name) for name, own in lines.items()}
        smaller = replace(case, id=f"{case.id}-small", inputs=inputs, answers={})
        if not _is_valid(subject, smaller):
            return False
        if len(tried) >= allowed:
            raise NotChecked("입력을 줄이는 데 쓸 실행을 다 썼다.")
        tried.append(subject.judged(subject.lab.spend(Experiment(smaller), trial.run.cpu)))
        return alike(tried[-1])

    with suppress(NotChecked):
        for _ in shrink([(name, line) for name, own in lines.items() for line in own[1:]], fails):
            trial = tried[-1]
    return trial


def _is_valid(subject: Subject, case: Case) -> bool:
    """The answer must not be empty: an input with nothing to find is an edge case of its own."""
    try:
        return any(subject.task.solve(case).values())
    except InputError:
        return False
