"""What lateness costs, and whether the time of handing in is known well enough to say so."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from reference_impls.common.text import quote
from reports.grading.points import FULL
from reports.record.model import AssignmentResult, Audit, Charge, HandInTime, LatePolicy, Override

_DAY = timedelta(days=1)
_FOR_EVER = 10**6  # days


@dataclass(frozen=True)
class Lateness:
    """`doubt` says why the line is only a proposal."""

    line: Charge | None = None
    doubt: str = ""


def lateness(audit: Audit, assignment: AssignmentResult, decisions: Sequence[Override], earned: float) -> Lateness:
    """The TA's word comes first, then the platform's time, then its late mark, and commits only if it is silent."""
    known, policy = assignment.hand_in or HandInTime(), assignment.late
    extension = next((d.due for d in reversed(decisions) if d.due), known.extended_to)
    due = extension or assignment.due
    if due is None or assignment.status == "absent":
        return Lateness()
    deadline = _Deadline(datetime.fromisoformat(due), "연장한 기한" if extension else "기한", policy, earned)
    if stated := next((d.submitted for d in reversed(decisions) if d.submitted), None):
        return Lateness(deadline.line(stated, "조교가 확인한 제출 시각"))
    if known.at:
        return Lateness(deadline.line(known.at, "LMS에 기록된 제출 시각"))
    if known.late is False:
        return Lateness()
    if known.late:
        found = _by_late_mark(deadline, bool(extension))
    elif commit := _last_commit(audit, assignment, known):
        line = deadline.line(*commit)
        doubt = "커밋 시각은 기한 뒤이지만 학생이 정하는 값이어서, 지각 감점은 제안만 하고 점수를 보류한다."
        found = Lateness(line, doubt if line and line.points else "")
    else:
        found = _without_time(deadline)
    if not known.strict:
        return Lateness(found.line)
    # A doubt about a time that was not found needs no ledger line beside it.
    return found if not found.doubt or (found.line and found.line.points) else Lateness(None, found.doubt)


def in_course_zone(time: datetime, due: str, policy: LatePolicy) -> datetime:
    """Give a time that names no zone the policy's, or else the deadline's offset."""
    zone = ZoneInfo(policy.timezone) if policy.timezone else datetime.fromisoformat(due).tzinfo
    return time.replace(tzinfo=time.tzinfo or zone)


def moment_text(moment: str) -> str:
    """Return a saved time as a reader expects it."""
    return datetime.fromisoformat(moment).strftime("%Y-%m-%d %H:%M")


@dataclass(frozen=True)
class _Deadline:
    at: datetime
    word: str
    policy: LatePolicy
    earned: float

    @property
    def name(self) -> str:
        return f"{self.word}({moment_text(self.at.isoformat())})"

    def line(self, handed_in: str, source: str) -> Charge | None:
        """Return the ledger line of work that came at this time, or None if it was in time."""
        zone = ZoneInfo(self.policy.timezone) if self.policy.timezone else self.at.tzinfo
        # A deadline of 23:59 lasts to the end of that minute.
        moment = datetime.fromisoformat(handed_in).replace(second=0, microsecond=0)
        if moment.astimezone(UTC) - self.at <= timedelta(minutes=self.policy.grace_minutes):
            return None
        # Python subtracts two times of one zone by the wall clock, so a day on which the clocks change is one day.
        days = max(math.ceil((moment.astimezone(zone) - self.at.astimezone(zone)) / _DAY), 1)
        note = f"{self.name}보다 {days}일 늦었다. 근거는 {source}({moment.astimezone(zone):%Y-%m-%d %H:%M})이다."
        return Charge(finding=None, kind="late", points=self.penalty(days), note=note)

    def penalty(self, days: int) -> float:
        if self.policy.zero_after_days is not None and days > self.policy.zero_after_days:
            return self.earned
        amount = min(self.policy.per_day * days, self.policy.most)
        if self.policy.unit == "percent":
            amount = self.earned * amount / FULL
        return round(min(amount, self.earned), 2)


def _by_late_mark(deadline: _Deadline, is_extended: bool) -> Lateness:
    """The mark proves one day, unless the student had more time. It is enough where all days cost the same."""
    doubt = "LMS가 지각으로 표시했지만 얼마나 늦었는지 알 수 없어 점수를 보류한다."
    if is_extended:
        found = _without_time(deadline)
        return Lateness(found.line, doubt if found.doubt else "")
    least = 0 if deadline.policy.grace_minutes else deadline.penalty(1)
    note = f"LMS가 지각으로 표시했다. 제출 시각은 알 수 없어 {deadline.name}보다 1일 늦은 것으로 쳤다."
    line = Charge(finding=None, kind="late", points=deadline.penalty(1), note=note)
    return Lateness(line, doubt if least != deadline.penalty(_FOR_EVER) else "")


def _without_time(deadline: _Deadline) -> Lateness:
    line = Charge(finding=None, kind="late", note=f"제출 시각을 알 수 없어 {deadline.name} 안에 낸 것으로 쳤다.")
    return Lateness(line, "제출 시각을 알 수 없어 점수를 보류한다." if deadline.penalty(_FOR_EVER) else "")


def _last_commit(audit: Audit, assignment: AssignmentResult, known: HandInTime) -> tuple[str, str] | None:
    """Return the time of the program's last change, and the words for it. Earlier releases saved only author dates."""
    if known.committed:
        return known.committed, "프로그램을 마지막으로 고친 커밋의 시각"
    commits = [audit.commits[name] for name in assignment.commits if name in audit.commits]
    if known.strict or not commits:
        return None
    last = max(commits, key=lambda commit: datetime.fromisoformat(commit.date))
    return last.date, f"프로그램을 마지막으로 고친 커밋 {quote(last.id[:7])}의 작성 시각"
