"""The second tier: the program stays among the machine's files, and the kernel refuses it most of them."""

import os
import socket
import threading

from py_landlock import AccessFs, Landlock, get_abi_version

from auditor.sandbox import kernel, syscalls
from auditor.sandbox.broker import Broker
from auditor.sandbox.plan import Plan

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_SEES_TRUNCATION = 3  # the version of the interface
_FILE = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE


class Confinement:
    """It is made before the fork. Then the child calls `enter`, and the supervisor `serve` and at last `end`."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._ours, self._theirs = socket.socketpair()
        self._broker: threading.Thread | None = None

    def enter(self) -> None:
        """Restrict this process and all that it starts, for good."""
        _restrict_files(self._plan)
        listener = syscalls.install(refuses_truncation=get_abi_version() < _SEES_TRUNCATION)
        socket.send_fds(self._theirs, [b"."], [listener])
        os.close(listener)

    def serve(self) -> None:
        self._theirs.close()
        with self._ours:
            listeners = socket.recv_fds(self._ours, 1, 1)[1]
        if listeners:  # otherwise the child has failed, and says why
            self._broker = threading.Thread(target=Broker(self._plan, listeners[0]).serve)
            self._broker.start()

    def end(self) -> None:
        """Call this once the run's processes are gone."""
        if self._broker:
            self._broker.join()


def _restrict_files(plan: Plan) -> None:
    rules = Landlock(strict=False)
    for path in (*(plan.landlock or ()), "/proc", plan.streams[0]):
        listing = AccessFs.READ_DIR if os.path.isdir(path) else AccessFs(0)
        rules.add_path_rule(path, access=AccessFs.READ_FILE | AccessFs.EXECUTE | listing)
    rules.add_path_rule(*_DEVICES, *plan.streams[1:], access=_FILE)
    rules.allow_read_write(*plan.writable)
    rules.add_path_rule(
        *plan.writable, access=AccessFs.EXECUTE | AccessFs.REFER | AccessFs.MAKE_FIFO | AccessFs.MAKE_SOCK
    )
    kernel.drop_capabilities()
    rules.apply()
