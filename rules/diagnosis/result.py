"""What a diagnosis hands to the rest of an audit."""

from dataclasses import dataclass, field

from reference_impls.common.task import Files
from rules.finding import Finding, Result
from rules.subject import Trial


@dataclass(frozen=True)
class Diagnosis:
    """`patch` is empty unless it was verified, and then `causes` has one finding for each fault that it mends."""

    patch: Files = field(default_factory=dict)
    repaired: tuple[Trial, ...] = ()  # the required cases under the patch
    causes: tuple[Finding, ...] = ()
    changed_lines: int = 0
    fresh: int = 0  # how many inputs the patch passed that the search never saw
    results: tuple[Result, ...] = ()  # all that there is to report, the causes included
