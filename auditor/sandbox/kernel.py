"""The Linux calls that the standard library lacks."""

import ctypes
import os

PARENT_DEATH_SIGNAL, CHILD_SUBREAPER = 1, 36
_DROP_CAPABILITY = 24
_NO_RANDOM_ADDRESSES = 0x40000

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes) -> int:
    """Call a function of the C library, and raise `OSError` where it fails."""
    passed = (ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments)
    result: int = getattr(_libc, function)(*passed)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}({arguments[0]!r}): {os.strerror(ctypes.get_errno())}")
    return result


def prctl(option: int, *values: int) -> None:
    call("prctl", option, *(*values, 0, 0, 0, 0)[:4])


def fix_addresses() -> None:
    """Turn address randomisation off. Where a container refuses, addresses stay random and the run goes on."""
    _libc.personality(_NO_RANDOM_ADDRESSES)


def drop_capabilities() -> None:
    """Leave root no privilege after the next exec."""
    if os.geteuid() == 0:
        with open("/proc/sys/kernel/cap_last_cap", "rb") as last:
            for capability in range(int(last.read()) + 1):
                prctl(_DROP_CAPABILITY, capability)
