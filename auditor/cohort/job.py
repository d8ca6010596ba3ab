"""One submission's audit as a value that can travel to a worker and back, and the workers on this machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from datetime import datetime

from auditor.cache.storage import code_version, digest
from auditor.intake.submission import open_submission
from auditor.pipeline.audit import Outcome
from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import Session
from auditor.results.delivery import audit_hand_in
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reports.record.model import Audit, Submission
from rules.diagnosis.causes import RULE_ID as LOCATED
from rules.observation import CASES
from rules.repair.donors.proposing import MODEL

_MARKS = "marks"  # the depth of an audit that stopped after the first pass. That of a full one is its budget.
_CRASHED = "감사 도구의 오류({})로 끝내지 못했다. 제출물의 잘못으로 치지 않는다."
_FAILED_RUNS = (*CASES, "probe", "batch")


@dataclass(frozen=True)
class Job:
    name: str
    source: str
    stamp: str | None = None  # of the audit that is already saved
    corrections: dict[str, Correction] = field(default_factory=dict)
    marks_only: bool = False  # whatever the request says, stop after the first pass
    before: datetime | None = None  # whatever the request says, audit the last commit by this time


@dataclass(frozen=True)
class Done:
    """With neither an outcome nor a failure, the saved audit still holds."""

    name: str
    outcome: Outcome | None = None
    stamp: str | None = None
    failure: str | None = None
    fingerprint: str = ""  # of the submission
    depth: str = _MARKS  # how far the audit went


def perform(job: Job, request: Request) -> Done:
    """Never raises for a submission's sake."""
    request = request.corrected(job.corrections)
    if job.marks_only or request.marks_only:
        request = replace(request, marks_only=True, budget=0)
    if job.before:
        request = replace(request, selection=replace(request.selection, before=job.before))
    try:
        with open_submission(job.source, request.selection, job.name) as opened:
            key, fingerprint = _key(opened.record, request), opened.record.fingerprint
            saved_key, _, saved_depth = (job.stamp or "").partition(" ")
            if key == saved_key and (request.marks_only or saved_depth in _full_depths(request)):
                return Done(job.name, fingerprint=fingerprint, depth=saved_depth)
            outcome = audit_hand_in(Session(opened, request))
    except Exception as error:
        return Done(job.name, failure=failure_of(job.name, error))
    # What could not be run is tried again next time: the TA may have installed what was missing.
    settled = not request.run or all(result.status != "not-checked" for result in outcome.audit.assignments)
    depth = _depth(outcome.audit, request)
    stamp = f"{key} {depth}" if settled else None
    return Done(job.name, outcome, stamp, fingerprint=fingerprint, depth=depth)


def is_complete(done: Done, request: Request) -> bool:
    """Whether an audit has all the evidence that the request pays for."""
    return not request.run or request.marks_only or done.depth in _full_depths(request)


def _full_depths(request: Request) -> tuple[str, str]:
    """Return the depth of a full audit, and that of one which other donors or another model might take further."""
    budget = str(float(request.budget))
    return budget, f"{budget}+{digest(repr([request.solutions, request.classmates, request.model]))}"


def _depth(audit: Audit, request: Request) -> str:
    """A patch that a student has been given stays, whoever joins the class later."""
    if request.marks_only:
        return _MARKS
    full, awaiting_help = _full_depths(request)
    failing = {r.id for r in audit.assignments for one in r.observations if one.failed and one.kind in _FAILED_RUNS}
    mended = {f.assignment for f in audit.findings if f.rule == LOCATED and f.fix and f.fix.status == "verified"}
    if any(skip.what == MODEL for skip in audit.skipped):
        return f"{full}+unanswered"
    return awaiting_help if failing - mended else full


def failure_of(name: str, error: Exception) -> str:
    """Return why a submission has no audit. An error of our own goes into the log."""
    return str(error) if isinstance(error, InputError) else _CRASHED.format(log_error(error, f"audit of {name}"))


def _key(submission: Submission, request: Request) -> str:
    """Return a key for all that an audit is made from, apart from its depth."""
    # The timings are measured, and differ between runs. The limits that the course stated stand for them.
    selection, limits = replace(request.selection, skip=()), request.course.limits.model_dump(exclude_unset=True)
    settings = replace(request, data={}, budget=0, marks_only=False, timings={}, selection=selection)
    data = {ref: digest(content) for ref, content in request.data.items()}
    return digest([submission.model_dump_json(), repr(settings), limits, data, own_code()])


def own_code() -> str:
    """Return a digest of this installation's source."""
    return code_version("auditor", "reports", "rules", "reference_impls")


def run_locally(jobs: Iterable[Job], request: Request, workers: int) -> Iterator[Done]:
    """Yield results as they come. A job whose worker dies gets one more try.

    Each worker has a pool of its own, so that one that dies takes only its job with it.
    """
    pending = [(job, False) for job in jobs][::-1]
    idle: list[ProcessPoolExecutor] = []
    running: dict[Future[Done], tuple[Job, bool, ProcessPoolExecutor]] = {}
    ended: list[Done] = []
    context, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    try:
        while pending or running or ended:
            while pending and len(running) < workers:
                job, retried = pending.pop()
                pool = idle.pop() if idle else ProcessPoolExecutor(1, context, _follow_parent)
                running[_submit(pool, job, request)] = job, retried, pool
            yield from ended  # only now, so that no worker waits while the caller saves a result
            ended.clear()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, retried, pool = running.pop(future)
                if not isinstance(future.exception(), BrokenProcessPool):
                    idle.append(pool)
                    ended.append(future.result())
                elif retried:
                    ended.append(Done(job.name, failure=_CRASHED.format("작업 프로세스가 두 번 강제 종료됨")))
                else:
                    pending.append((job, True))
    finally:
        if running:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
        for pool in idle:
            pool.shutdown()


def _submit(pool: ProcessPoolExecutor, job: Job, request: Request) -> Future[Done]:
    try:
        return pool.submit(perform, job, request)
    except BrokenProcessPool as error:
        failed: Future[Done] = Future()
        failed.set_exception(error)
        return failed


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends when the parent does, however that ends."""
    signal.signal(signal.SIGINT, lambda number, frame: None)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
