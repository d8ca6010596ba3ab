"""What a task may offer if its cases are calls of separate functions, and its files are not meant for people."""

from typing import Protocol, runtime_checkable

from reference_impls.common.task import Case, Files, Task


@runtime_checkable
class Composite(Protocol):
    """A task made of named parts, each with cases of its own. A fault in one part says nothing of another."""

    def part_of(self, case: Case) -> str:
        """Return the name of the part that a case belongs to."""

    def part(self, name: str) -> Task:
        """Return one part as a task, which may be `Generative` though the whole is not."""

    def doubtful(self, name: str) -> Case | None:
        """Return generated inputs that may break an unstated precondition, and so can only be told."""


@runtime_checkable
class Presentable(Protocol):
    """A task that writes out its inputs and outputs for a reader."""

    def presented(self, case: Case, outputs: Files) -> tuple[Files, Files, Files]:
        """Return the input, the expected output and the actual one, as texts."""
