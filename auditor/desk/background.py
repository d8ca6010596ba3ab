"""What the desk leaves to processes of their own, so that it never waits: running a program again, and writing reports.

Students' code runs only in the sandbox. The decision that names a program is saved only with the new result, so a run
that fails changes nothing.
"""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditor.cohort.job import Job, perform
from auditor.cohort.listing import list_class
from auditor.desk.board import Draft
from auditor.intake.submission import Selection
from auditor.pipeline.audit import Outcome
from auditor.pipeline.request import Request
from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import Event
from auditor.results.delivery import publish
from auditor.results.settings import (
    corrections_for,
    kept_course,
    with_class_settings,
    with_classmates,
    with_pooled_data,
)
from auditor.results.state import basis_of
from auditor.sandbox.workspace import scratch_folder
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable, quote
from reports.record.model import Model

_PROCESS = (sys.executable, "-P", "-m", __name__)


class Order(Model):
    """`slots` are submissions, each with an assignment."""

    slots: list[tuple[str, str]]
    event: Event | None = None


def run_apart(root: Path, order: Order) -> str:
    """Carry out an order in another process, and return why it failed, or nothing."""
    command = [*_PROCESS, "rerun", str(root)]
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
            source = list_class(download, scratch, [draft.root.resolve()], draft.state.origins).sources[name]
        done = perform(Job(name, source, before=counts.before), request)
    if done.outcome is None:
        raise InputError(done.failure or "")
    if not counts.came_in(done.fingerprint):
        raise InputError(f"{quote(download)}에는 이제 다른 내용이 들어 있다. cohort 명령으로 채점한다.")
    return done.outcome, request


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
    request = with_pooled_data(with_class_settings(state, request, keeps=False)[0], [], draft.root)
    if state.bases.get(id) != basis_of(request.assignments[0], request) or state.schemes.get(id) == 1:
        raise InputError("분반을 채점한 때와 과목 파일, 데이터 또는 채점 방식이 다르다. cohort 명령으로 다시 채점한다.")
    return with_classmates(replace(request, corrections={**request.corrections, **corrections_for(draft, name)}), draft)


class Writer:
    """Has a class's reports and tables rewritten after decisions. Its process starts with the first change.

    The desk sends a byte for each change. When the desk ends, even by a kill, the process finishes what is due.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._process: subprocess.Popen[bytes] | None = None

    def notify(self) -> None:
        """Ask for the files to be brought up to date."""
        if self._process is None or self._process.poll() is not None:
            command = [*_PROCESS, "write", str(self._path)]
            # In a session of its own, it is not reached by the Ctrl-C that ends the desk.
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)
        with suppress(BrokenPipeError):  # it has just died, and the next change starts another
            assert self._process.stdin
            self._process.stdin.write(b".")

    def close(self) -> None:
        """Wait until the files are up to date."""
        if self._process:
            self._process.communicate()


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"내부 오류({log_error(error, 'desk')})가 났다."


def _serve_rerun(root: Path) -> None:
    try:
        rerun(ClassFolder.open(root), Order.model_validate_json(sys.stdin.buffer.read()))
    except Exception as error:
        sys.stdout.buffer.write(_cause(error).encode(errors="replace"))
        sys.exit(1)


def _serve_writer(path: Path) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # the TA is waiting for the desk, and nobody for these files
    folder = ClassFolder.open(path)
    # One read takes all the bytes that came during the last round, so a burst of decisions costs one more round.
    while os.read(sys.stdin.fileno(), 1 << 16):
        try:
            folder.refresh(folder.members())
            folder.write_overview()
        except Exception as error:
            folder.notices.append(f"결정은 저장했지만 보고서를 다시 쓰지 못했다. {_cause(error)}")
        while folder.notices:
            print(printable(folder.notices.pop(0)), file=sys.stderr)


if __name__ == "__main__":
    serve = _serve_rerun if sys.argv[1] == "rerun" else _serve_writer
    serve(Path(sys.argv[2]))
