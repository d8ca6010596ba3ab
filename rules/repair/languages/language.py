"""What the search asks of a language. It asks nothing else, so one search serves them all."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from reference_impls.common.task import Case
from rules.lab import Run
from rules.repair.edits import Chain, Edit, Patcher

Line = tuple[str, int]
Lines = Collection[Line]
HeldTypes = Mapping[tuple[str, int, str], frozenset[str]]  # by path, first line of the function, and variable


@dataclass(frozen=True)
class Trail:
    """The lines of the original files that one run executed, and the types that its variables held."""

    lines: frozenset[Line] = frozenset()
    types: HeldTypes = field(default_factory=dict)
    steps: int = 0  # how long the run was, in steps that each cost as much as a line of Python
    cpu: float = 0


class Language(Protocol):
    """One program, as its language sees it."""

    @property
    def patcher(self) -> Patcher:
        """It holds the texts that can be edited, and applies chains to them."""

    @property
    def least_work(self) -> float:
        """The work of running a candidate that does next to nothing. That of a Python program is 1."""

    def edits(self, types: HeldTypes) -> list[Edit]:
        """Return every edit that the language offers, in a fixed order."""

    def suspicion(
        self, failing: Sequence[Lines], passing: Sequence[Lines], crash: Sequence[Line], prints: bool
    ) -> dict[Line, float]:
        """Score the lines that the first failing run executed. `crash` is its stack, innermost last."""

    def endless_loops(self, executed: Lines) -> list[Line]:
        """Return the loops that a run which never ended may be caught in, innermost last."""

    def expect(self, edits: Iterable[Edit]) -> None:
        """Learn of edits from elsewhere that are about to be run, so that one build can serve them all."""

    def run(self, case: Case, chain: Chain, limit: float, is_small: bool, is_screening: bool = False) -> Run:
        """Run a candidate as cheaply as can be. The run cannot be cited. `is_small` is False for a course case.

        A run that `is_screening` only sifts candidates, so it may share a process with others of its kind.
        """

    def is_sound(self, chain: Chain, cured: Sequence[Case]) -> bool:
        """Say whether a candidate is a proper program, as far as the cheap runs that it `cured` could not tell."""

    def trace(self, case: Case, chain: Chain, limit: float, is_small: bool, hangs: bool) -> Trail:
        """Run a candidate and note what it executes. One that `hangs` is cut short."""
