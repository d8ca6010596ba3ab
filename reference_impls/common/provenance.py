"""Which data and arguments an output belongs to, judged from its content."""

from collections.abc import Mapping, Sequence
from typing import Protocol, runtime_checkable

from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files, Task

# The arguments that an output gives away: candidates by position, likeliest first.
Implied = Mapping[int, Sequence[str]]
MOST = 2 / 3  # of an output's lines must fit the input; the rest may be damaged


@runtime_checkable
class Traceable(Protocol):
    """A task that can tell its outputs by their content."""

    def implied_arguments(self, case: Case, outputs: Files) -> Implied | None:
        """None unless these are outputs for the case's input files. They may be wrong, damaged or cut off."""


def implied_arguments(task: Task, case: Case, outputs: Files, named: bool) -> Implied | None:
    """For any other task, files are a case's outputs if they are `named` as the course names them."""
    if not isinstance(task, Traceable):
        return {} if named else None
    try:
        return task.implied_arguments(case, outputs)
    except InputError:  # a student's own file that only has an input's name
        return None
