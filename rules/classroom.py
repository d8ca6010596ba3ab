"""A whole class, as the rules in `rules.checks.cohort` see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from reference_impls.common.task import Files
from rules.finding import Finding


@dataclass(frozen=True)
class Member:
    """One submission of the class, with what its own audit found."""

    name: str
    files: Files
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class Classroom:
    members: Sequence[Member]


@dataclass(frozen=True)
class Remark:
    """A fact about several submissions. Only the TA sees it, and it costs no marks."""

    rule: str
    members: tuple[str, ...]
    text: str
