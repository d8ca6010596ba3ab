"""The three tiers. They share the supervisor and its limits, and differ in what the program can reach."""

import os
import re
from pathlib import Path

from auditor.sandbox.disk import complains_of_room, no_room, require_room
from auditor.sandbox.job import Job, Outcome, Tier
from auditor.sandbox.plan import STATUS_DESCRIPTOR, Plan
from auditor.sandbox.supervision import Report, failure, supervise
from auditor.sandbox.system import base_environment, readable_paths
from auditor.sandbox.workspace import scratch_folder
from rules.lab import Ending

STREAM_LIMIT = 1 << 20
_HELPERS = 2  # bubblewrap's own processes
_ALLOCATION_FAILED = re.compile(rb"^(?:[\w.]*MemoryError\b|.*java\.lang\.OutOfMemoryError|.*std::bad_alloc)", re.M)


class Uncontained:
    """Limits and a clean environment, and nothing else."""

    tier: Tier = "none"

    def run(self, job: Job) -> Outcome:
        with scratch_folder() as private:
            plan = _plan(job, private)
            breach, exit_code, cpu, wall, memory, _ = self._supervise(job, plan, private)
            stdout, stderr = (ends_of(Path(stream)) for stream in plan.streams[1:])
            # A program that was stopped for writing too much may have filled the disk itself.
            if breach != "output-limit":
                require_room(private)
        if complains_of_room(stderr[-4096:].decode(errors="replace")):
            raise no_room()
        return Outcome(breach or ending_of(exit_code, stderr), exit_code, cpu, wall, memory, stdout, stderr)

    def _supervise(self, job: Job, plan: Plan, private: Path) -> Report:
        return supervise(plan)


class Landlock(Uncontained):
    """Needs no privilege and no namespace, only Linux 5.13."""

    tier: Tier = "landlock"

    def _supervise(self, job: Job, plan: Plan, private: Path) -> Report:
        plan.landlock = [str(path) for path in readable_paths(job.readable)]
        return supervise(plan)


class Bubblewrap(Uncontained):
    """Namespaces of its own: what is not listed does not exist."""

    tier: Tier = "bubblewrap"

    def __init__(self, program: str) -> None:
        self._program = program

    def _supervise(self, job: Job, plan: Plan, private: Path) -> Report:
        status = private / "status"
        status.touch()
        options = ["--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent"]
        options += ["--json-status-fd", str(STATUS_DESCRIPTOR), *_mounts(job, private), "--chdir", plan.cwd]
        # The job's variables, such as LD_LIBRARY_PATH, must not act on bubblewrap itself.
        options += [word for name, value in plan.env.items() for word in ("--setenv", name, value)]
        plan.argv, plan.env, plan.status = [self._program, *options, "--", *plan.argv], {}, str(status)
        report = supervise(plan)
        # Bubblewrap reports an exit code only for a program that it managed to start.
        if report.breach is None and b"exit-code" not in status.read_bytes():
            raise failure(ends_of(Path(plan.streams[2])).decode(errors="replace"))
        return report


def _plan(job: Job, private: Path) -> Plan:
    plan = Plan()
    for name in ("tmp", "shm"):
        (private / name).mkdir()
    streams = {"stdin": job.stdin, "stdout": b"", "stderr": b""}
    for name, content in streams.items():
        (private / name).write_bytes(content)
    plan.argv, plan.cwd = list(job.argv), str(job.cwd.absolute())
    plan.env = base_environment(private / "tmp") | dict(job.env)
    plan.random_addresses = job.random_addresses
    vars(plan).update(vars(job.limits), cpu=float(job.limits.cpu), wall=float(job.limits.wall))
    # A pool starts a worker for every core, and a large machine is not the student's fault.
    plan.processes += (os.cpu_count() or 1) + _HELPERS
    plan.streams = [str(private / name) for name in streams]
    plan.writable = [str(path) for path in (job.workspace.absolute(), private / "tmp", private / "shm")]
    plan.shared_memory = str(private / "shm")
    return plan


def _mounts(job: Job, private: Path) -> list[str]:
    temporary, workspace = str(private / "tmp"), str(job.workspace.absolute())
    mounts = ["--proc", "/proc", "--dev", "/dev", "--bind", str(private / "shm"), "/dev/shm"]
    mounts += ["--bind", temporary, "/tmp", "--bind", temporary, temporary]
    for path in readable_paths(job.readable):
        merged = path.parent == Path("/") and path.is_symlink() and path.resolve().is_relative_to("/usr")
        mounts += ["--symlink", os.readlink(path), str(path)] if merged else ["--ro-bind", str(path), str(path)]
    return [*mounts, "--bind", workspace, workspace, "--remount-ro", "/dev", "--remount-ro", "/"]


def ending_of(exit_code: int, stderr: bytes) -> Ending:
    if exit_code == 0:
        return "ok"
    return "out-of-memory" if _ALLOCATION_FAILED.search(stderr[-4096:]) else "crashed"


def ends_of(stream: Path) -> bytes:
    """A stream whole, or its head and tail: results come first and tracebacks last."""
    with stream.open("rb") as file:
        if stream.stat().st_size <= STREAM_LIMIT:
            return file.read()
        head = file.read(STREAM_LIMIT // 2)
        file.seek(-STREAM_LIMIT // 2, os.SEEK_END)
        return head + b"\n[...]\n" + file.read()
