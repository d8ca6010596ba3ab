"""The second tier: the program stays among the machine's files, and the kernel refuses it most of them."""

import os

from py_landlock import AccessFs, Landlock, get_abi_version

from auditor.sandbox import kernel
from auditor.sandbox.plan import Plan

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_SEES_TRUNCATION = 3  # the version of the interface
_FILE = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE


def confine(plan: Plan) -> None:
    """Restrict this process and all that it starts, for good."""
    rules = Landlock(strict=False)
    for path in (*(plan.landlock or ()), "/proc", plan.streams[0]):
        listing = AccessFs.READ_DIR if os.path.isdir(path) else AccessFs(0)
        rules.add_path_rule(path, access=AccessFs.READ_FILE | AccessFs.EXECUTE | listing)
    rules.add_path_rule(*_DEVICES, *plan.streams[1:], access=_FILE)
    # Semaphores of `multiprocessing` live here. It cannot be listed.
    rules.add_path_rule("/dev/shm", access=_FILE | AccessFs.MAKE_REG | AccessFs.REMOVE_FILE)
    rules.allow_read_write(*plan.writable)
    rules.add_path_rule(
        *plan.writable, access=AccessFs.EXECUTE | AccessFs.REFER | AccessFs.MAKE_FIFO | AccessFs.MAKE_SOCK
    )
    kernel.drop_capabilities()
    rules.apply()
    kernel.refuse_network()
    if get_abi_version() < _SEES_TRUNCATION:
        kernel.refuse_truncation()
