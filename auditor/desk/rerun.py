"""Runs a program again for the desk, in a process of its own. Students' code runs only in the sandbox.

The decision that names the program is saved only with the new result, so a run that fails changes nothing.
"""

import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.cohort.grading import with_pooled_data
from auditor.cohort.job import Job, perform
from auditor.cohort.listing import list_class
from auditor.intake.submission import Selection
from auditor.pipeline.audit import Outcome
from auditor.pipeline.request import Request
from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import Event
from auditor.results.delivery import corrections_for, publish
from auditor.results.draft import Draft
from auditor.results.settings import kept_course, with_class_settings, with_classmates
from auditor.results.state import STATE, basis_of
from auditor.sandbox.workspace import scratch_folder
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.record.model import Model


class Order(Model):
    """`slots` are submissions, each with an assignment."""

    slots: list[tuple[str, str]]
    event: Event | None = None


def run_apart(root: Path, order: Order) -> str:
    """Carry out an order in another process, and return why it failed, or nothing."""
    command = [sys.executable, "-P", "-m", __name__, str(root)]
    done = subprocess.run(command, input=order.model_dump_json().encode(), stdout=subprocess.PIPE, check=False)
    return (done.stdout.decode(errors="replace") or "실행이 중단되었다.") if done.returncode else ""


def rerun(folder: ClassFolder, order: Order) -> None:
    """Audit the hand-ins that count, under the class's settings and the order's decision, and save both."""
    draft = Draft(folder)
    if order.event:
        draft.decisions.write(order.event)
    audits = [_audit(draft, name, id) for name, id in order.slots]
    with folder.locked():
        if any(folder.standings(name)[id].counts != draft.standings(name)[id].counts for name, id in order.slots):
            raise InputError("실행하는 동안 제출물이 바뀌었다. 새 제출물을 보고 다시 정한다.")
        if order.event:
            folder.decisions.write(order.event)
        for outcome, request in audits:
            publish(folder, outcome, request)


def _audit(draft: Draft, name: str, id: str) -> tuple[Outcome, Request]:
    standing = draft.standings(name).get(id)
    if standing is None or standing.counts is None:
        raise InputError("이 제출물을 어디서 받았는지 기록이 없다. cohort 명령으로 다시 감사한다.")
    counts, request = standing.counts, _request(draft, name, id)
    place = counts.download if (draft.root / counts.download).exists() else counts.download.rpartition("#")[0]
    download = (draft.root / place).resolve()
    if not place or not download.exists():
        raise InputError(f"내려받은 제출물이 그 자리에 없다: {quote(counts.download)}. 제자리에 두고 다시 실행한다.")
    with scratch_folder() as scratch:
        source = str(download)  # as `audit` was given it, unless it is a download that lists this member
        with suppress(InputError, KeyError):
            origins = {name: member.origin for name, member in draft.state.members.items()}
            source = list_class(download, scratch, [draft.root.resolve()], origins).sources[name]
        done = perform(Job(name, source, before=counts.before), request)
    if done.outcome is None:
        raise InputError(done.failure or "")
    if not counts.came_in(done.fingerprint):
        raise InputError(f"{quote(download)}에는 이제 다른 내용이 들어 있다. cohort 명령으로 채점한다.")
    audit, basis = done.outcome.audit, basis_of(request.assignments[0], request)
    results = [result.model_copy(update={"basis": basis}) for result in audit.assignments]
    return replace(done.outcome, audit=audit.model_copy(update={"assignments": results})), request


def _request(draft: Draft, name: str, id: str) -> Request:
    """Return the request under which the rest of the class was marked, with the TA's word on this program."""
    state, settings = draft.state.model_copy(deep=True), draft.record(name).settings
    request = Request.build(
        kept_course(draft.root),
        only=[id],
        budget=settings.budget,
        marks_only=settings.marks_only,
        selection=Selection(skip=(draft.root.resolve(),)),
        allow_large=state.allow_large,
        allow_uncontained=False,
    )
    request = with_pooled_data(with_class_settings(state, request, keeps=False)[0], [], draft.root / STATE / "data")
    if state.bases.get(id) != basis_of(request.assignments[0], request) or state.schemes.get(id) == 1:
        raise InputError("분반을 채점한 때와 과목 파일, 데이터 또는 채점 방식이 다르다. cohort 명령으로 다시 채점한다.")
    return with_classmates(replace(request, corrections={**request.corrections, **corrections_for(draft, name)}), draft)


def _main(root: Path) -> int:
    try:
        rerun(ClassFolder.open(root), Order.model_validate_json(sys.stdin.buffer.read()))
        return 0
    except InputError as error:
        cause = str(error)
    except Exception as error:
        cause = f"내부 오류({log_error(error, 'desk rerun')})로 실행하지 못했다."
    sys.stdout.buffer.write(cause.encode(errors="replace"))
    return 1


if __name__ == "__main__":
    sys.exit(_main(Path(sys.argv[1])))
