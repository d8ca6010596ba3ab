"""What the first pass saw. A mark is worked out from these values and the TA's decisions, and from nothing else.

They are saved in `audit.json` as they are, so a field may be added but never changed.
"""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "course",  # a required case that students know
    "hidden",  # a required case that is kept from them
    "unseen",  # the course's question about new data
    "origin",  # whether the result is the program's own work
    "probe",  # a tiny input that aims at one edge
    "batch",  # one of a fixed number of small generated inputs
    "method",  # a step of the algorithm: pruning, a formula
    "time",  # the CPU time of the required cases
    "form",  # the way in which the program is called, and the form of what it writes
    "repeat",  # whether a second run writes the same
    "code",  # a static finding
    "effect",  # a static finding put to the test: it has `failed` if a run showed that the fault matters
]
CASES: tuple[Kind, ...] = ("course", "hidden", "unseen")


@dataclass(frozen=True, kw_only=True)
class Observation:
    """One fixed experiment and its verdict. It holds no points.

    For `code` and `effect`, `case` is the id of the static finding. `reason` and `remedy` explain an
    `unknown` verdict.
    """

    id: str = ""
    assignment: str
    kind: Kind
    case: str
    verdict: Literal["passed", "failed", "unknown"]
    reason: str = ""
    remedy: str = ""
    asked: bool = True  # whether the handout covers it
    signature: tuple[str, ...] = ()  # how it failed: the ending of a run, or the kinds of flaw in its output
    topic: str = ""  # failures of one topic are of one kind, whatever their signatures
    cures: tuple[str, ...] = ()  # of an `effect`: the failed observations that pass under the finding's own fix
    shown_by: tuple[str, ...] = ()  # of `code`: the other failed observations that are this very fault

    # Of a case.
    weight: float = 1
    quality: Literal["right", "weak", "collapsed", "wrong", "missing"] | None = None
    share: float = 0  # of the result that is right, from 0 to 1
    awarded: float | None = None  # the part of the case's points that the course's own checker gave
    level: float | None = None  # where a result can be better or worse: 0 is the trivial baseline, 1 the reference

    # Of `time`: calibrated CPU seconds, and those that cost nothing.
    seconds: float | None = None
    usual_seconds: float | None = None

    # What the finding that reports it said when the first pass ended.
    finding: str | None = None
    rule: str = ""
    severity: Literal["critical", "major", "minor"] = "minor"
    lines: tuple[str, ...] = ()  # each is `path:line`. Only records without `shown_by` have them

    def __post_init__(self) -> None:
        if not self.id:
            object.__setattr__(self, "id", f"{self.assignment}/{self.kind}/{self.case}")

    @property
    def failed(self) -> bool:
        return self.verdict == "failed"

    def fails_like(self, case: "Observation") -> bool:
        """Say whether a case has the ending and all the flaws of this failure."""
        return case.kind in CASES and bool(self.signature) and set(self.signature) <= set(case.signature)
