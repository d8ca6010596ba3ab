"""What rules report. These values are saved in `audit.json` as they are, so a field may be added but never changed.

Prose is Korean plain text in which `backticks` are the only markup; users' text enters it through `quote`.
"""

import sys
from dataclasses import dataclass
from importlib import import_module
from typing import Literal, Required, TypedDict

from rules.observation import Observation

try:  # hashlib loads OpenSSL, which is slow beside the hook's run; the module `random` avoids it in the same way
    sha256 = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:
    sha256 = import_module("hashlib").sha256

Severity = Literal["critical", "major", "minor", "note", "strength"]
Basis = Literal["proven", "read", "suspected"]
Scope = Literal["result", "required", "extra", "hygiene"]
FixStatus = Literal["verified", "partial", "no-effect", "ineffective", "harmful", "not-run"]
LinkKind = Literal[  # the strongest first
    "refuted",  # a patch cured the supposed cause and left the effect, so no other link between the two holds
    "cured",  # the effect is gone once the cause is mended
    "traced",  # a run that shows the effect first departs from the algorithm at the cause
    "same-mistake",  # both act as the reference does with one known mistake
    "declared",  # a rule says so
    "same-line",  # both lie at one line, or in one function that was seen to return a wrong value
    "copy",  # the effect is the same code in a later assignment
]
SEVERITIES: tuple[Severity, ...] = ("critical", "major", "minor", "note", "strength")
SEVERITY_NAMES: dict[Severity, str] = {
    "critical": "치명적",
    "major": "중대",
    "minor": "경미",
    "note": "참고",
    "strength": "잘한 것",
}


@dataclass(frozen=True)
class Place:
    """A related location. In a notebook `line` counts within `cell`; in a PDF it counts within `page`."""

    path: str
    line: int | None = None
    note: str = ""
    cell: int | None = None
    page: int | None = None


@dataclass(frozen=True)
class Table:
    """Measurements, already formatted."""

    headers: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    caption: str = ""


@dataclass(frozen=True)
class Series:
    """Points of a figure. `spread` is a half-width for each `y`; `groups` colours points, with -1 for noise."""

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...] = ()
    spread: tuple[float, ...] = ()
    groups: tuple[int, ...] = ()


@dataclass(frozen=True)
class Figure:
    """Data for a picture.

    clusters: a scatter panel per series. growth: a log-log line per series. spread: a row of `x` values per series.
    search: the first series is a mean with its spread, the others are the points tried.
    """

    kind: Literal["clusters", "growth", "spread", "search"]
    caption: str
    series: tuple[Series, ...]
    x_label: str = ""
    y_label: str = ""


@dataclass(frozen=True)
class Evidence:
    """A run that `auditor replay` can repeat; `run` is its key in the bundle."""

    label: str
    command: str
    run: str
    ending: str
    inputs: tuple[str, ...] = ()  # small input files saved beside the report, relative to it


@dataclass(frozen=True)
class Excerpt:
    """Source lines copied into the record. `notes` pairs a line number with its annotation."""

    path: str
    first_line: int
    lines: tuple[str, ...]
    notes: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True)
class Fix:
    """A patch that `git apply` takes. It is `verified` only if it was run and did what it should.

    A `partial` one cures its own symptom and breaks nothing, but the program still has another fault. A `harmful` one
    broke the program, so it has no diff and is never advised.
    """

    diff: str
    status: FixStatus = "not-run"
    effect: str = ""


@dataclass(frozen=True)
class Counterexample:
    """The smallest input on which the program was seen to fail. Files are pairs of a name and a text; `-` is a stream.

    `error` says how the run failed, if it did. `observed` are sentences on the difference, which name no cause.
    """

    command: str
    inputs: tuple[tuple[str, str], ...]
    expected: tuple[tuple[str, str], ...]
    actual: tuple[tuple[str, str], ...]
    error: str = ""
    observed: tuple[str, ...] = ()
    source: str = ""  # names the input, if it is the very one that its finding describes
    is_one_of_many: bool = False  # whether other outputs than `expected` may be right too, as with predictions


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One fault or strength.

    `key` tells it from the rule's other findings in the file, and holds no line number or measurement, so that `id`
    survives edits and re-audits. `scope` tells the rubric what is at stake: a wrong `result` on a required case, the
    `required` program, an `extra` that nobody asked for, or `hygiene`.
    """

    id: str = ""
    rule: str
    key: str = ""
    title: str
    severity: Severity
    basis: Basis
    scope: Scope = "required"
    assignment: str | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    cell: int | None = None
    page: int | None = None
    note: str = ""  # annotates `line` in the excerpt
    detail: str = ""  # what happens here, and the measurement
    remedy: str = ""  # empty where the rule's general remedy says it all
    related: tuple[Place, ...] = ()
    tables: tuple[Table, ...] = ()
    figures: tuple[Figure, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()
    fix: Fix | None = None
    counterexample: Counterexample | None = None
    reason: str = ""  # one sentence on why the program goes wrong, where an experiment showed it
    watched: str = ""  # what an intermediate value was seen to be, on the counterexample
    observed: tuple[str, ...] = ()  # the ids of the observations that it reports
    commit: str | None = None  # the commit that introduced it
    cause: str | None = None  # the id of the finding that explains this one; in a record, that of its `Fault`
    charged_with: str | None = None  # in records of scheme 1: a failure that is charged in its place
    proposed: bool = False  # it rests on budgeted evidence, so it costs nothing unless the TA confirms it
    silenced: bool = False  # the student hid it from the hook
    holds: bool = False  # the grade waits until the TA confirms the finding, dismisses it or gives it a severity
    voids: bool = False  # the result is no work of the program's: a stub, stored or leaked answers, a forbidden library

    def __post_init__(self) -> None:
        if not self.id:
            identity = repr((self.assignment, self.path, self.key)).encode()
            object.__setattr__(self, "id", f"{self.rule}-{sha256(identity).hexdigest()[:6]}")


class FindingFields(TypedDict, total=False):
    """The fields of a `Finding` that a rule fills in."""

    title: Required[str]
    severity: Required[Severity]
    key: str
    basis: Basis
    scope: Scope
    path: str | None
    line: int | None
    cell: int | None
    note: str
    detail: str
    remedy: str
    related: tuple[Place, ...]
    tables: tuple[Table, ...]
    figures: tuple[Figure, ...]
    evidence: tuple[Evidence, ...]
    fix: Fix | None
    counterexample: Counterexample | None
    reason: str
    watched: str
    observed: tuple[str, ...]
    commit: str | None
    cause: str | None
    proposed: bool
    holds: bool
    voids: bool


@dataclass(frozen=True)
class Skip:
    """Something that could not be checked. It is never a pass and never a charge."""

    what: str
    reason: str
    remedy: str = ""
    assignment: str | None = None
    crashed: bool = False  # whether the auditor itself failed; `reason` then names the log


@dataclass(frozen=True)
class Withdrawal:
    """A run showed that an earlier finding does not hold."""

    finding: str
    reason: str


@dataclass(frozen=True)
class Link:
    """One finding explains another. Both are ids. A link changes how a mark is told, and never the mark."""

    effect: str
    cause: str
    kind: LinkKind = "declared"


@dataclass(frozen=True, kw_only=True)
class Fault:
    """One thing that is wrong, and all that it explains. It has the id and the place, if any, of its root finding."""

    id: str
    findings: tuple[str, ...]  # the root first
    observations: tuple[str, ...] = ()
    path: str | None = None
    line: int | None = None
    cell: int | None = None
    patches: tuple[str, ...] = ()  # the findings whose `fix` was seen to cure something


@dataclass(frozen=True)
class Assessment:
    """One level of reproducibility: same environment, another environment, or an independent implementation."""

    level: Literal["repeats", "reproduces", "agrees"]
    holds: bool | None  # None when it was not checked
    fixed: str
    varied: str
    detail: str


@dataclass(frozen=True)
class ProbeResult:
    """One cell of the student-by-probe matrix."""

    id: str
    title: str
    outcome: Literal["passed", "wrong", "crashed", "not-checked"]


@dataclass(frozen=True)
class Method:
    """How the program was seen to solve its task, as a short noun phrase. A later one replaces an earlier one."""

    phrase: str


Result = Finding | Observation | Link | Skip | Withdrawal | Assessment | ProbeResult | Method
