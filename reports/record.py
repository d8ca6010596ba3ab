"""`audit.json`: everything that a report renders from. A field may be added, with a default, but never changed."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from rules.finding import Assessment, Figure, Finding, ProbeResult, Skip
from rules.history import Commit
from rules.rule import Theme

Status = Literal["ran", "ran-adapted", "failed", "timed-out", "absent", "not-checked"]


class Model(BaseModel):
    """The base of everything saved."""

    model_config = ConfigDict(frozen=True)


class Submission(Model):
    """What was audited."""

    name: str
    kind: Literal["checkout", "bare", "folder", "zip", "url"]
    audited: Literal["commit", "files"]
    fingerprint: str  # of the audited content
    commit: str | None = None
    deadline: str | None = None
    late_commits: int = 0
    uncommitted: list[str] = []  # working files that differ from the commit, and so were not audited
    unreadable: list[str] = []  # files whose content the repository lacks
    shallow: bool = False
    file_count: int = 0
    commit_count: int = 0


class Environment(Model):
    """Where a program ran. Equal fingerprints mean the same interpreter or compiler, libraries and platform."""

    fingerprint: str
    language: str
    version: str
    packages: dict[str, str] = {}
    platform: str = ""
    cutoff: str | None = None  # no library is newer than this date
    notes: list[str] = []


class CaseResult(Model):
    """One course case, beside the reference and the baselines."""

    id: str
    status: Status
    required: bool = True
    data: Literal["course", "submission", "generated"] = "course"  # where the case's data was found
    command: str = ""
    quality: Literal["right", "weak", "collapsed", "wrong", "missing"] | None = None
    summary: str = ""
    metrics: dict[str, int | float] = {}
    reference: dict[str, int | float] = {}
    baselines: dict[str, dict[str, int | float]] = {}
    cpu: float | None = None
    memory: int | None = None
    reference_cpu: float | None = None
    figures: list[Figure] = []


class AssignmentResult(Model):
    """One assignment. `reason` and `remedy` explain a status other than `ran`."""

    id: str
    title: str
    status: Status
    weight: float = 1
    optional: bool = False  # not set in every year, so its absence costs nothing
    entry: str | None = None
    language: str | None = None
    reason: str = ""
    remedy: str = ""
    score: float | None = None
    grade: str | None = None
    metric: str = ""
    metric_label: str = ""
    higher_is_better: bool = True
    cases: list[CaseResult] = []
    adaptations: list[str] = []
    environment: Environment | None = None
    assessments: list[Assessment] = []
    probes: list[ProbeResult] = []
    commits: list[str] = []  # ids of the commits that changed its program, oldest first
    budget_spent: float = 0


class RuleText(Model):
    """A rule's own words, saved so that the record renders alone."""

    name: str
    why: str
    remedy: str
    theme: Theme
    minutes: int


class Rubric(Model):
    """The course file's `[rubric]`."""


class Settings(Model):
    """How the audit was made."""

    version: str
    course: str
    budget: float
    ran: bool
    sandbox: Literal["bubblewrap", "landlock", "none"] | None = None


class Audit(Model):
    """The whole record."""

    format: Literal[1] = 1
    submission: Submission
    settings: Settings
    rubric: Rubric
    score: float | None = None
    grade: str | None = None
    assignments: list[AssignmentResult]
    findings: list[Finding]
    skipped: list[Skip] = []
    rules: dict[str, RuleText] = {}
    commits: dict[str, Commit] = {}
