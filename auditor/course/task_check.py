"""Checks a task against its own promises, with no submission. Each function yields mistakes as Korean sentences."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from auditor.course.model import Assignment, Course
from auditor.course.solutions import patience, run_reference
from reference_impls.common.abilities import Describable, Fallible, Generative
from reference_impls.common.task import Case, Files, Task, Verdict
from reference_impls.common.text import quote
from rules.lab import NotChecked

_SMALL_CASES = 10
_SMALLER_CASES = 3  # of each small case
_NONSENSE = {"빈 출력": b"", "뜻 없는 출력": b"no such answer\n"}


def own_outputs(course: Course, assignment: Assignment, task: Task, case: Case) -> Files | None:
    """Return what the task's own solver or the reference command makes of a case, or None if there is neither."""
    if not assignment.declared:
        return task.solve(case)
    if not assignment.reference:
        return None
    written = run_reference(assignment, case, patience(course))
    return {name: written[path] for name, path in task.collect(case, written).items()}


def small_cases(task: Task) -> Iterator[Case]:
    """Yield the inputs that the task itself makes: the tiny one, the probes, and some generated and reduced ones."""
    yield task.tiny()
    yield from (probe.case for probe in task.probes())
    if isinstance(task, Generative):
        for case in map(task.small_case, range(_SMALL_CASES)):
            yield case
            yield from islice(task.smaller(case), _SMALLER_CASES)


def rejection(who: str, case: Case, verdict: Verdict) -> Iterator[str]:
    """Yield a mistake if the staff's own result is not judged right."""
    if verdict.quality != "right":
        examples = "".join(f"\n      {example}" for flaw in verdict.errors[:1] for example in flaw.examples)
        yield f"{quote(case.id)} 케이스에서 {who}의 결과가 맞는 답으로 판정되지 않는다. {verdict.summary}{examples}"


def leniency(task: Task, cases: Sequence[Case], names: Sequence[str]) -> Iterator[str]:
    """Yield a mistake for each kind of nonsense that passes every case."""
    for label, nonsense in _NONSENSE.items():
        outputs = dict.fromkeys(names, nonsense)
        with suppress(NotChecked):  # `fragility` tells of this
            if all(task.judge(case, outputs).quality == "right" for case in cases):
                yield f"{label}도 모든 케이스에서 맞는 답으로 판정된다."
        if isinstance(task, Describable):
            task.describe(cases[0], outputs)


def fragility(task: Task, case: Case, names: Sequence[str]) -> Iterator[str]:
    """Yield a warning if the checker fails on nonsense, since a student who writes some will be held for the TA."""
    for label, nonsense in _NONSENSE.items():
        try:
            task.judge(case, dict.fromkeys(names, nonsense))
        except NotChecked as error:
            yield f"{label}을 주면 {error.reason} 이런 출력을 낸 학생은 점수 없이 보류된다."
            return


def unstable_generator(task: Task, again: Task) -> Iterator[str]:
    """`again` is a second copy of the task, which remembers nothing of the first."""
    if isinstance(task, Generative) and isinstance(again, Generative):
        seeds = (1, _SMALL_CASES - 1)
        if any(task.small_case(seed).inputs != again.small_case(seed).inputs for seed in seeds):
            yield "같은 시드로 만든 입력이 만들 때마다 다르다."


def inseparable_variants(task: Task) -> Iterator[str]:
    if not isinstance(task, Fallible):
        return
    cases = task.separating_cases()
    seen = {"참조 구현": [task.solve(case) for case in cases]}
    for variant in task.variants():
        outputs = [variant.solve(case) for case in cases]
        for other, theirs in seen.items():
            if not any(map(task.distance, cases, outputs, theirs)):
                yield f"`separating_cases`의 어느 입력으로도 둘을 가릴 수 없다: {quote(variant.id)}, {other}"
        seen[quote(variant.id)] = outputs
