"""A small process between the auditor and its runs, one at a time, on every tier.

It adopts orphans, so that none outlives the run and all their CPU time is counted. It is small because a child's peak
memory starts from its parent's. It ends the run if the auditor dies.
"""

import marshal
import os
import resource
import signal
import sys
import time

from auditor.sandbox import kernel
from auditor.sandbox.plan import STATUS_DESCRIPTOR, Plan
from auditor.sandbox.processes import Descendants, Process

TYPE_CHECKING = False  # importing `typing` would make every fork larger
if TYPE_CHECKING:
    from auditor.sandbox.landlock import Confinement

_SIGNALS = {signal.SIGCHLD, signal.SIGTERM}
_SPARE_ADDRESSES = 4 << 30  # the JVM and OpenBLAS map much that they never touch
_SPARE_TASKS = 4096
_TICK_DRIFT = 1.25  # the kernel's limit counts sampled ticks, which on a busy machine run ahead of the measured time
_ENTRY = 4096  # the least that a file or folder counts for, so that a flood of empty ones is output too
_PATIENCE = 100  # a dear measurement waits this many times its own cost before it is taken again
_LONGEST_GAP = 0.25  # of a longer wait between two looks, the rest is the machine's doing
_WORST_LOAD = 30  # a run that takes this many times all its limits in real time is stuck, whatever its state


class Watchdog:
    """Measures a run, and names the limit that it has passed."""

    def __init__(self, plan: Plan) -> None:
        self.descendants = Descendants()
        self.cpu, self.memory = 0.0, 0
        self._plan = plan
        self._stored = _stored(plan.writable, 1 << 62)
        self._started = self._looked = self._next_survey = time.monotonic()
        self._idle = 0.0

    @property
    def wall(self) -> float:
        return time.monotonic() - self._started

    def breach(self) -> str | None:
        """The ending that the run has earned, if any."""
        processes = self.descendants.look()
        self.cpu = max(self.cpu, self.descendants.cpu + sum(process.cpu for process in processes))
        self.memory = max(self.memory, self.descendants.peak, *(process.resident for process in processes))
        self._count_idle(processes)
        if len(processes) > self._plan.processes:
            return "process-limit"
        crowded = sum(process.resident for process in processes) > self._plan.memory
        if (crowded or not processes or time.monotonic() >= self._next_survey) and self._survey(processes):
            return "output-limit"
        if self.memory > self._plan.memory:
            return "out-of-memory"
        stuck = self._idle > self._plan.wall or self.wall > (self._plan.cpu + self._plan.wall) * _WORST_LOAD
        return "timed-out" if stuck or self.cpu > self._plan.cpu else None

    def _count_idle(self, processes: list[Process]) -> None:
        """Only sleeping and waiting count against wall time, so other work on the machine times nothing out."""
        before, self._looked = self._looked, time.monotonic()
        if processes and not any(process.busy() for process in reversed(processes)):
            self._idle += min(self._looked - before, _LONGEST_GAP)

    def _survey(self, processes: list[Process]) -> bool:
        """Take the dear measurements, shared memory and disk. True if too much was written."""
        before = time.process_time()
        if sum(process.resident for process in processes) > min(self.memory * 1.2, self._plan.memory):
            self.memory = max(self.memory, sum(process.proportional() for process in processes))
        unlinked = {file: size for process in processes for file, size in process.unlinked().items()}
        written = sum(unlinked.values()) + sum(os.stat(stream).st_size for stream in self._plan.streams[1:])
        written += _stored(self._plan.writable, self._stored + self._plan.output) - self._stored
        self._next_survey = time.monotonic() + min((time.process_time() - before) * _PATIENCE, 1)
        return written > self._plan.output


def _stored(folders: list[str], enough: int) -> int:
    """Bytes under these folders, counted until there are `enough`. What is hidden from the count is too much."""
    total, pending = 0, list(folders)
    while pending and total <= enough:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    total += max(entry.stat(follow_symlinks=False).st_size, _ENTRY)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return enough + 1
    return total


def serve(auditor: int) -> None:
    """Answer each plan on stdin with a report on stdout."""
    kernel.prctl(kernel.CHILD_SUBREAPER, 1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    while True:
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        plan = Plan()
        try:
            vars(plan).update(marshal.load(sys.stdin.buffer))
        except EOFError:
            return
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        sys.stdout.buffer.write(marshal.dumps(_run(plan, auditor)))
        sys.stdout.buffer.flush()


def _run(plan: Plan, auditor: int) -> tuple[str | None, int, float, float, int, str]:
    watchdog = Watchdog(plan)
    reader, writer = os.pipe()
    confinement = None
    if plan.landlock is not None:
        from auditor.sandbox.landlock import Confinement  # before the fork, so that the program is not charged for it

        confinement = Confinement(plan)
    try:
        breach, exit_code = _watch(_start(plan, writer, confinement), watchdog, auditor, plan.interval)
    finally:
        watchdog.descendants.end()
        if confinement:
            confinement.end()
    os.close(writer)
    with open(reader, "rb") as complaints:
        complaint = complaints.read().decode(errors="replace")
    last_breach = watchdog.breach()
    return breach or last_breach, exit_code, watchdog.cpu, watchdog.wall, watchdog.memory, complaint


def _start(plan: Plan, complaints: int, confinement: "Confinement | None") -> int:
    if child := os.fork():
        if confinement:
            confinement.serve()
        return child
    try:
        _enter(plan)
        if confinement:
            confinement.enter()
        os.execvpe(plan.argv[0], plan.argv, plan.env)
    except Exception as error:
        os.write(complaints, f"{plan.argv[0]}: {error!r}".encode(errors="replace")[:2000])
    finally:
        os._exit(127)


def _enter(plan: Plan) -> None:
    os.setsid()
    os.chdir(plan.cwd)
    for number, path in enumerate(plan.streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    if plan.status:
        os.dup2(os.open(plan.status, os.O_WRONLY), STATUS_DESCRIPTOR)
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    kernel.prctl(kernel.PARENT_DEATH_SIGNAL, signal.SIGKILL)
    if not plan.random_addresses:
        kernel.fix_addresses()
    with open("/proc/loadavg", "rb") as load:
        tasks = int(load.read().split()[3].partition(b"/")[2])
    # Backstops for what can happen between two looks of the watchdog.
    _cap(resource.RLIMIT_CORE, 0)
    _cap(resource.RLIMIT_CPU, int(plan.cpu * _TICK_DRIFT) + 2, grace=5)
    _cap(resource.RLIMIT_FSIZE, plan.output + 1)
    if not plan.reserves_addresses:
        _cap(resource.RLIMIT_DATA, plan.memory + _SPARE_ADDRESSES)
    _cap(resource.RLIMIT_NPROC, tasks + _SPARE_TASKS)


def _cap(kind: int, value: int, grace: int = 0) -> None:
    hard = resource.getrlimit(kind)[1]
    soft, hard = (limit if hard == resource.RLIM_INFINITY else min(limit, hard) for limit in (value, value + grace))
    resource.setrlimit(kind, (soft, hard))


def _watch(child: int, watchdog: Watchdog, auditor: int, interval: float) -> tuple[str | None, int]:
    """Wait for the child or a limit. Death by a signal is 128 plus its number, as in a shell."""
    while True:
        received = signal.sigtimedwait(_SIGNALS, interval)
        if (received and received.si_signo == signal.SIGTERM) or os.getppid() != auditor:
            sys.exit("terminated")
        if (code := watchdog.descendants.reap().get(child)) is not None:
            code = code if code >= 0 else 128 - code
            return "timed-out" if code == 128 + signal.SIGXCPU else None, code
        if breach := watchdog.breach():
            return breach, 128 + signal.SIGKILL
