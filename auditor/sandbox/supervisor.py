"""A small process between the auditor and its runs, one at a time, on every tier.

It adopts orphans, so that none outlives the run and all their CPU time is counted. It is small because a child's peak
memory starts from its parent's. It ends the run if the auditor dies.
"""

import marshal
import os
import resource
import signal
import sys

from auditor.sandbox import kernel
from auditor.sandbox.plan import STATUS_DESCRIPTOR, Plan
from auditor.sandbox.watchdog import Watchdog

TYPE_CHECKING = False  # importing `typing` would make every fork larger
if TYPE_CHECKING:
    from auditor.sandbox.landlock import Confinement

_SIGNALS = {signal.SIGCHLD, signal.SIGTERM}
_SPARE_ADDRESSES = 4 << 30  # the JVM and OpenBLAS map much that they never touch
_SPARE_TASKS = 4096
_TICK_DRIFT = 1.25  # the kernel's limit counts sampled ticks, which on a busy machine run ahead of the measured time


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
