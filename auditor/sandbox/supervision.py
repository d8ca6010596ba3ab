"""The auditor's side of the supervisor. Starting one costs as much as a short run, so each is used again."""

import atexit
import contextlib
import importlib.util
import marshal
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from auditor.sandbox.plan import Plan
from reference_impls.common.text import quote
from rules.lab import Ending, NotChecked

_BOOT = "import sys; sys.path += sys.argv[2:]; from auditor.sandbox.supervisor import serve; serve(int(sys.argv[1]))"
# By the process that started them: a forked worker must not speak to its parent's.
_idle: dict[int, list["subprocess.Popen[bytes]"]] = defaultdict(list)


class Report(NamedTuple):
    """`breach` is the limit that was passed, and `complaint` why the program could not be started."""

    breach: Ending | None
    exit_code: int
    cpu: float
    wall: float
    memory: int
    complaint: str


def supervise(plan: Plan) -> Report:
    supervisor = _take()
    assert supervisor.stdin and supervisor.stdout
    try:
        supervisor.stdin.write(marshal.dumps(vars(plan)))
        supervisor.stdin.flush()
        report = Report(*marshal.load(supervisor.stdout))
    except (EOFError, BrokenPipeError):
        raise failure(_dismiss(supervisor) or f"종료 코드 {supervisor.returncode}") from None
    except BaseException:
        _dismiss(supervisor)
        raise
    _idle[os.getpid()].append(supervisor)
    if report.complaint:
        raise failure(report.complaint)
    return report


@atexit.register
def retire() -> None:
    """End the idle supervisors. Only then does the system count their runs among this process's children."""
    for supervisor in _idle.pop(os.getpid(), []):
        _dismiss(supervisor)


def failure(message: str) -> NotChecked:
    last_line = message.strip().rpartition("\n")[2]
    return NotChecked(
        f"샌드박스에서 프로그램을 실행하지 못했다: {quote(last_line, 300)}",
        "`auditor doctor` 명령으로 이 컴퓨터의 상태를 확인한다.",
    )


def _take() -> "subprocess.Popen[bytes]":
    with contextlib.suppress(IndexError):
        while (supervisor := _idle[os.getpid()].pop()).poll() is not None:
            _dismiss(supervisor)
        return supervisor
    library = importlib.util.find_spec("py_landlock")
    imports = [Path(__file__).parents[2], *([Path(library.origin).parents[1]] if library and library.origin else [])]
    command = [sys.executable, "-I", "-S", "-c", _BOOT, str(os.getpid()), *map(str, imports)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd="/", start_new_session=True)


def _dismiss(supervisor: "subprocess.Popen[bytes]") -> str:
    """Returns its last words. It ends whatever it is running first."""
    supervisor.terminate()
    return supervisor.communicate()[1].decode(errors="replace")
