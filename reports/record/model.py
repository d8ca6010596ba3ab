"""`audit.json`: everything that a report renders from. A field may be added, with a default, but never changed."""

import json
import re
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from reports.record.base import Model as Model
from reports.record.base import Points
from reports.record.base import Written as Written
from reports.record.complaints import complaint as complaint
from reports.record.rubric import Rubric as Rubric
from rules.diagnosis.resolver import resolve
from rules.finding import Assessment, Fault, Figure, Finding, ProbeResult, Skip, Table
from rules.history import Commit
from rules.observation import Observation
from rules.repair.diffs import WITHHELD
from rules.rule import Theme

Status = Literal["ran", "ran-adapted", "failed", "timed-out", "absent", "not-checked"]
ChargeKind = Literal[
    "charged",  # in full
    "result",  # a wrong result on a required case
    "slip",  # in scheme 1, a wrong result that a verified patch makes right costs only its fault's price
    "share",  # in scheme 1, the part of the results that is not right
    "shortfall",  # a weak result, or a failure on unseen data, where no required case is wrong
    "repair",  # what the TA gave back for a verified patch
    "level",  # a right result that could be better
    "no-algorithm",  # a stub, a constant, stored or leaked answers
    "held",  # the grade waits for the TA's decision about this finding
    "capped",  # cut by the cap on all findings
    "extra-capped",  # cut by the cap on features that nobody asked for
    "same-cause",
    "maybe-same-cause",  # in scheme 1, no experiment tells this fault from a failure that is charged
    "repeat",
    "suspected",
    "proposed",
    "hygiene",
    "dismissed",
    "absent",
    "override",  # the difference to the score that the TA set
    "program-share",  # what the program's charges shrink by, where manual items take a part of the 100 points
    "manual",
    "late",
    "adjustment",
    "bonus",
]


def _moment(value: object) -> str:
    """Return a date and time with its offset, from TOML's own type or from text, in ISO 8601."""
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise ValueError("날짜, 시각, 시간대를 2026-04-20T23:59:00+09:00 꼴로 적는다")
    return moment.isoformat()


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, OSError, ValueError) as error:
        raise ValueError("시간대 이름을 Asia/Seoul 꼴로 적는다") from error


Moment = Annotated[str, BeforeValidator(_moment)]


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
    quality: Literal["right", "weak", "collapsed", "wrong", "missing", "undecided"] | None = None
    summary: str = ""
    metrics: dict[str, int | float] = {}
    reference: dict[str, int | float] = {}
    baselines: dict[str, dict[str, int | float]] = {}
    cpu: float | None = None
    memory: int | None = None
    reference_cpu: float | None = None
    run: str | None = None  # its key in the bundle
    figures: list[Figure] = []
    hidden: bool = False  # nothing of its data or its output is recorded
    stands_for: str | None = None  # the case, too slow to finish, of which this is a sample
    estimated_cpu: float | None = None  # of a case that was not waited for


class CaseMark(Model):
    """What a program achieved on one case on which its mark rests."""

    id: str
    kind: Literal["course", "hidden", "unseen"]
    points: float = 1  # its weight
    right: bool
    share: float  # of the result that is right, from 0 to 1
    level: float | None = None  # where a result can be better or worse: 0 is the trivial baseline, 1 the reference


class Achievement(Model):
    """The results on which a mark rests. `repaired` are the same under the verified patch, which cures `cured`."""

    cases: list[CaseMark]
    repaired: list[CaseMark] = []
    cured: list[str] = []
    answering: list[str] = []  # the findings that report the cases which are not right


class Charge(Model):
    """One line of the points ledger. A score is 100 less the sum of `points`."""

    finding: str | None  # None for a missing assignment and for the TA's own score
    kind: ChargeKind
    points: float = 0
    instead: str | None = None  # the finding that carries the charge for the same cause
    note: str = ""  # the grounds, where the finding does not give them
    observed: list[str] = []  # the ids of the observations that it prices


class LatePolicy(Written):
    """The course file's `[late]`. A day that has begun counts as a whole one."""

    per_day: Points = 0
    unit: Literal["points", "percent"] = "points"  # percent of the score that was earned
    grace_minutes: float = Field(default=0, ge=0, le=1e6)
    most: Points = 100  # in the same unit
    zero_after_days: int | None = Field(default=None, ge=0)
    timezone: Annotated[str, AfterValidator(_zone)] | None = None  # in which days are counted and worksheets are read


class ManualItem(Written):
    """A part of an assignment's 100 points that the TA marks, such as the written report."""

    id: str
    title: str
    points: float = Field(gt=0, le=100)


class HandInTime(Model):
    """What is known about when an assignment came."""

    at: Moment | None = None  # by the learning platform
    late: bool | None = None  # its own mark, where it gives no time
    extended_to: Moment | None = None
    draft: bool = False  # the platform has it as a draft that was never submitted
    committed: Moment | None = None  # the latest author or committer date of the commits that changed the program
    strict: bool = False  # a penalty that rests on a guess holds the mark. Earlier releases took the guess
    doubt: str = ""  # why the class cannot say that this is the work which counts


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
    method: str = ""  # a noun phrase for the method that experiments identified, where they could
    commits: list[str] = []  # ids of the commits that changed its program, oldest first
    budget_spent: float = 0
    scheme: Literal[1, 2] = 1  # the rules by which it is marked
    achievement: Achievement | None = None  # what scheme 1 marks; without it, the findings alone
    observations: list[Observation] = []  # what scheme 2 marks
    repaired: list[Observation] = []  # the same under the verified patch, for the TA to grant
    rubric: Rubric | None = None  # in place of the record's
    charges: list[Charge] = []
    due: Moment | None = None
    late: LatePolicy = LatePolicy()
    manual: list[ManualItem] = []
    hand_in: HandInTime | None = None
    hold: str = ""  # why the mark waits, where the cause is not the program: its time, or the TA's decisions
    programs: dict[str, str] = {}  # by assignment, a key of each program that came in the same upload
    basis: str | None = None  # in a class, a key of the cases, data and seed that it was audited on
    submission: Submission | None = None  # where it came with an earlier upload than the record's own

    @property
    def has_late_penalty(self) -> bool:
        """Whether lateness costs it points. While the mark is held, they are only proposed."""
        return any(charge.kind == "late" and charge.points for charge in self.charges)


class RuleText(Model):
    """A rule's own words, saved so that the record renders alone."""

    name: str
    why: str
    remedy: str
    theme: Theme
    minutes: int


class Override(Written):
    """One decision of the TA, about a finding, an assignment or the whole submission."""

    submission: str
    finding: str | None = None
    assignment: str | None = None
    dismiss: bool = False
    confirm: bool = False
    severity: Literal["critical", "major", "minor", "note"] | None = None
    score: Points | None = None
    entry: str | None = None
    call: str | None = None
    patch: str | None = None  # a unified diff that the TA believes to cure the program
    repair: bool | None = None  # grants the mark that the program earns under its verified patch
    adjust: float | None = Field(default=None, ge=-100, le=100)  # points added or subtracted, within 0 to 100
    bonus: Points | None = None  # points added, also beyond 100
    item: str | None = None  # a manual item, with its `points`
    points: Points | None = None
    due: Moment | None = None  # an extension
    submitted: Moment | None = None  # when it was really handed in
    hand_in: str | None = None  # the id of the hand-in that counts, where a class has several
    path: str | None = None  # the file and line that the comment is about
    line: int | None = Field(default=None, ge=1)
    comment: str = ""
    reason: str = ""
    fingerprint: str | None = Field(default=None, min_length=6)  # of the submission that the TA looked at

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        on_finding = sum([self.dismiss, self.confirm or bool(self.severity)])
        values = (self.score, self.repair, self.adjust, self.bonus, self.due, self.submitted, self.hand_in)
        on_assignment = any(value is not None for value in values) or bool(self.entry) or bool(self.patch)
        problems = {
            "finding 항목과 assignment 항목은 둘 중 하나만 적는다": self.finding and self.assignment,
            "dismiss, confirm, severity 항목에는 finding 항목이 있어야 한다": on_finding and not self.finding,
            "dismiss 항목은 confirm, severity 항목과 함께 쓸 수 없다": on_finding > 1,
            "과제에 대한 결정에는 assignment 항목이 있어야 한다": (on_assignment or self.item) and not self.assignment,
            "item 항목과 points 항목은 함께 적는다": (self.item is None) != (self.points is None),
            "line 항목에는 path 항목이 있어야 한다": self.line and not self.path,
            "path 항목에는 comment 항목이 있어야 한다": self.path and not self.comment,
            "call 항목에는 entry 항목이 있어야 한다": self.call is not None and not self.entry,
            "reason 항목에 이유를 적어야 한다": (on_finding or on_assignment) and not self.reason.strip(),
            "dismiss, confirm, severity, score, adjust, item, comment 같은 결정이 하나는 있어야 한다": not (
                on_finding or on_assignment or self.item or self.comment
            ),
        }
        if problem := next((text for text, found in problems.items() if found), None):
            raise ValueError(problem)
        return self

    def without_patch_text(self) -> Self:
        """Return the decision as a student may hold it: a patch that was not used could be a whole solution."""
        if not self.patch or self.patch.startswith(WITHHELD):
            return self
        return self.model_copy(update={"patch": WITHHELD + sha256(self.patch.encode()).hexdigest()[:12]})


class Decision(Model):
    """An override as it was applied."""

    override: Override
    fingerprint: str  # of the submission when the decision was made
    covers: list[str] = []  # the ids of the findings and observations that it was about when it was made
    changed: bool = False  # the submission is no longer that one
    lapsed: bool = False  # so it is not applied: it was about one assignment of that submission
    disputed: bool = False  # another TA decided the matter differently, and neither had seen the other's decision
    unmatched: bool = False  # its finding, assignment or entry is not in this audit
    overtaken: bool = False  # it fixes a score, which hides a later decision about one of that assignment's findings


class Settings(Model):
    """How the audit was made."""

    version: str
    course: str
    budget: float
    ran: bool
    sandbox: Literal["bubblewrap", "landlock", "none"] | None = None
    marks_only: bool = False  # it stopped after the first pass
    self_check: str = ""  # where a student used a kit: what it cannot know of the real mark
    ungraded: bool = False  # no course was asked for, or the submission has none of its programs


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
    faults: list[Fault] = []  # records of earlier releases have none, and get theirs from `Finding.cause`
    skipped: list[Skip] = []
    rules: dict[str, RuleText] = {}
    commits: dict[str, Commit] = {}
    decisions: list[Decision] = []
    checklist: Table | None = None  # in an ungraded review, what each program lacks of a reproduction bundle

    def result(self, id: str | None) -> AssignmentResult | None:
        """Return the result of one assignment, if the record has it."""
        return next((result for result in self.assignments if result.id == id), None)


def faults_of(audit: Audit) -> list[Fault]:
    """Return the faults. Where the record holds none for its findings, they follow from each finding's `cause`."""
    covered = {name for fault in audit.faults for name in fault.findings}
    return audit.faults if covered == {finding.id for finding in audit.findings} else resolve(audit.findings)


def dump_audit(audit: Audit) -> bytes:
    """The bytes of `audit.json`: indented, but with each list of numbers on one line."""
    text = json.dumps(audit.model_dump(), ensure_ascii=False, indent=1)
    return (re.sub(r"\n +(?=-?\d)", "", text) + "\n").encode(errors="backslashreplace")


def load_audit(path: Path) -> Audit:
    """Read a saved record, given its file or its folder."""
    path = path / "audit.json" if path.is_dir() else path
    try:
        saved = json.loads(decode(path.read_bytes(), str(path)))
        if isinstance(saved, dict) and saved.get("format", 1) != 1:
            raise InputError(f"{path}: 더 새로운 형식의 감사 기록이다. auditor를 업그레이드해야 한다.")
        return Audit.model_validate(saved)
    except OSError as error:
        raise InputError(f"{path}: 감사 기록을 읽을 수 없다 ({error.strerror}).") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: 감사 기록이 {error.lineno}행에서 깨져 있다. 다시 감사해야 한다.") from error
    except ValidationError as error:
        raise InputError(f"{path}: 감사 기록의 {complaint(error)}") from error
