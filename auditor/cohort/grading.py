"""A class from its listing to its overview.

Marks come first, for everyone, and the further evidence after them. Each audit is saved as it ends, so a second run
picks up where one stopped.
"""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from auditor.cohort.job import Done, Job, failure_of, is_complete
from auditor.cohort.listing import Listing
from auditor.pipeline.request import Request
from auditor.results.class_folder import ClassFolder
from auditor.results.delivery import Delivery
from auditor.results.output import REPORTS, manifest_of, prepare_folder
from auditor.results.settings import borrows, corrections_for, with_classmates
from reference_impls.common.errors import InputError
from reports.record.overrides import said_about, submission_of

Runner = Callable[[Iterable[Job], Request], Iterator[Done]]
Countdown = Callable[[int, str], AbstractContextManager[Callable[[str, bool], None]]]

_OVERVIEW_SECONDS = 5  # the least time between two overviews during a run
_OVERVIEW_SHARE = 0.1  # the most of a run's time that they take


@dataclass
class Grading:
    folder: ClassFolder
    listing: Listing
    delivery: Delivery
    audited: list[str] = field(default_factory=list)
    reused: set[str] = field(default_factory=set)
    failures: dict[str, str] = field(default_factory=dict)
    _unfinished: list[str] = field(default_factory=list)  # those that have their marks and await further evidence
    _next_overview: float = 0

    def run(self, runner: Runner, countdown: Countdown, after_marks: Callable[[], None]) -> None:
        """Audit the listed submissions into the folder. `after_marks` is called once every hand-in is in the class."""
        names, request = list(self.listing.submissions), self.delivery.request
        self.folder.write_overview(tables=(self.folder.root / "term.csv").exists())
        self._next_overview = time.monotonic() + _OVERVIEW_SECONDS
        marked = []
        with countdown(len(names), "") as finished:
            for done in self._marks(names, runner):
                finished(f"{done.name}: {self._save(done)}", done.outcome is None)
                marked.append(replace(done, outcome=None))
                self._overview_now_and_then()
        self.delivery.end()
        self.folder.refresh(names)
        after_marks()
        for id, terms in self.folder.state.assignments.items():
            if request.run and terms.due and id in self.delivery.ids:
                self._offer_commits(runner, id)
        # Only now are the right programs known, so every diagnosis has the same donors, whatever the order of the jobs.
        request = with_classmates(request, self.folder)
        self._unfinished = [d.name for d in marked if d.name in self.audited and not is_complete(d, request)]
        self._write_everything()
        if self._unfinished:
            heading = f"점수가 모두 나왔다: {self.folder.root / 'index.html'}\n이제 원인을 진단하고 추가 증거를 모은다."
            with countdown(len(self._unfinished), heading) as finished:
                for done in runner([self._job(name) for name in self._unfinished], request):
                    self._unfinished.remove(done.name)
                    finished(f"{done.name}: {self._save_evidence(done)}", done.outcome is None)
                    self._overview_now_and_then()
            self._write_everything()

    def _marks(self, names: Collection[str], runner: Runner) -> Iterator[Done]:
        jobs, request = [], with_classmates(self.delivery.request, self.folder)
        has_two_rounds = len(names) > 1 and request.run and (request.budget > 0 or bool(borrows(request)))
        for name in names:
            if refusal := self._refusal(name):
                yield Done(name, failure=refusal)
            else:
                # A finding that the TA has decided on may rest on further evidence, and must not vanish meanwhile.
                decided = any(entry.override.finding for entry in self.folder.decisions.in_force(name))
                jobs.append(self._job(name, marks_only=has_two_rounds and not decided))
        yield from runner(jobs, request)

    def _refusal(self, name: str) -> str:
        try:
            if self.folder.folder_of(name).exists():
                prepare_folder(self.folder.folder_of(name), REPORTS)
        except InputError as error:
            return str(error)
        return self.listing.submissions[name].refusal

    def _job(self, name: str, marks_only: bool = False) -> Job:
        saved = manifest_of(self.folder.folder_of(name)).stamps if self.folder.readable_record(name) else {}
        stamps = {saved.get(id) for id in self.delivery.ids}
        stamp = stamps.pop() if len(stamps) == 1 else None
        source = self.listing.submissions[name].source
        return Job(name, source, stamp, corrections_for(self.folder, name), marks_only)

    def _save(self, done: Done) -> str:
        if failure := done.failure or self._publish(done):
            self.failures[done.name] = failure
            self.delivery.failed(done.name, failure, self.listing.submissions[done.name].outline())
            return f"감사하지 못했다. {failure}"
        self.audited.append(done.name)
        if done.outcome is None:
            self.reused.add(done.name)
        if not is_complete(done, self.delivery.request):
            self._unfinished.append(done.name)
        return self._grades(done)

    def _save_evidence(self, done: Done) -> str:
        if failure := done.failure or self._publish(done):
            self.folder.notices.append(f"{done.name}: 점수는 매겼지만 추가 증거를 모으지 못했다. {failure}")
            return f"추가 증거를 모으지 못했다. {failure}"
        if done.outcome:
            self.reused.discard(done.name)
        return self._grades(done)

    def _publish(self, done: Done) -> str:
        """Save an audit and note it in the state. Return the reason if that fails."""
        try:
            self.delivery.audited(done.name, done.fingerprint, done.outcome, done.stamp)
        except Exception as error:
            return failure_of(done.name, error)
        return ""

    def _grades(self, done: Done) -> str:
        record, parts = self.folder.record(done.name), []
        shown = {r.id: r for r in record.assignments if submission_of(record, r.id).fingerprint == done.fingerprint}
        for result in done.outcome.audit.assignments if done.outcome else shown.values():
            if result.id in self.delivery.ids and result.status != "absent":
                grade = shown[result.id].grade or "보류" if result.id in shown else "먼저 받아 둔 제출물이 있음"
                parts.append(f"{result.id} {grade}")
            elif result.id in self.delivery.ids and result.entry:
                parts.append(f"{result.id} 배포한 코드 그대로")
        grades = ", ".join(parts) or "프로그램을 찾지 못했다"
        return grades if done.outcome else f"바뀐 것이 없다 ({grades})"

    def _offer_commits(self, runner: Runner, id: str) -> None:
        """Where a commit's date proposes a penalty, also mark the last commit in time, for the TA to choose."""
        jobs = []
        for name in self.audited:
            audit = self.folder.audit(name)
            result, said = audit.result(id), said_about(audit, id)
            time = result and result.hand_in
            if result and result.due and result.hold and result.has_late_penalty and time and time.committed:
                due = next((one.due for one in reversed(said) if one.due), time.extended_to or result.due)
                last = datetime.fromisoformat(due) + timedelta(minutes=result.late.grace_minutes, seconds=59)
                jobs.append(replace(self._job(name, marks_only=True), stamp=None, before=last))
        if jobs:
            for done in runner(jobs, replace(self.delivery.request, only=(id,))):
                if done.outcome:  # there may be no commit in time
                    self.delivery.offered(done.name, done.outcome)

    def _write_everything(self) -> None:
        self.folder.refresh(self.folder.members())
        self.folder.write_overview(len(self._unfinished))

    def _overview_now_and_then(self) -> None:
        started = time.monotonic()
        if started >= self._next_overview:
            self.folder.write_overview(len(self._unfinished), tables=False)
            self._next_overview = started + max(_OVERVIEW_SECONDS, (time.monotonic() - started) / _OVERVIEW_SHARE)
