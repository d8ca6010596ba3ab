"""The Linux calls that the standard library lacks."""

import ctypes
import errno
import os
import struct

PARENT_DEATH_SIGNAL, CHILD_SUBREAPER = 1, 36
_SECCOMP, _DROP_CAPABILITY, _FILTER_MODE = 22, 24, 2
_NO_RANDOM_ADDRESSES = 0x40000
# By machine: its number in the kernel's audit interface, and the number of socket(2).
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_IO_URING_SETUP, _X32_CALLS, _AF_UNIX = 425, 0x40000000, 1
# By machine: the number of truncate(2), and for each call that opens a file, which argument holds its flags.
_TRUNCATING = {"x86_64": (76, {2: 1, 257: 2}), "aarch64": (45, {56: 2})}
_OPENAT2 = 437
_LOAD, _AND, _EQUAL, _AT_LEAST, _ANSWER = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x50000

_libc = ctypes.CDLL(None, use_errno=True)


def prctl(option: int, *values: int) -> None:
    if _libc.prctl(option, *map(ctypes.c_ulong, (*values, 0, 0, 0, 0)[:4])):
        raise OSError(ctypes.get_errno(), f"prctl({option}): {os.strerror(ctypes.get_errno())}")


def fix_addresses() -> None:
    """Turn address randomisation off. Where a container refuses, addresses stay random and the run goes on."""
    _libc.personality(_NO_RANDOM_ADDRESSES)


def drop_capabilities() -> None:
    """Leave root no privilege after the next exec."""
    if os.geteuid() == 0:
        with open("/proc/sys/kernel/cap_last_cap", "rb") as last:
            for capability in range(int(last.read()) + 1):
                prctl(_DROP_CAPABILITY, capability)


def refuse_network() -> None:
    """Refuse every socket but a Unix one. Landlock itself covers only TCP, and only from Linux 6.7."""
    machine, socket_call = _MACHINES[os.uname().machine]
    # A jump gives the instructions to skip if it holds, and if it does not.
    program = [
        (_LOAD, 0, 0, 4),  # the machine
        (_EQUAL, 0, 7, machine),
        (_LOAD, 0, 0, 0),  # the call
        (_AT_LEAST, 5, 0, _X32_CALLS),
        (_EQUAL, 4, 0, _IO_URING_SETUP),  # a ring can open sockets too
        (_EQUAL, 0, 2, socket_call),
        (_LOAD, 0, 0, 16),  # its first argument
        (_EQUAL, 0, 1, _AF_UNIX),
        (_ANSWER, 0, 0, _ALLOW),
        (_ANSWER, 0, 0, _FAIL | errno.EACCES),
    ]
    _install(program)


def refuse_truncation() -> None:
    """Refuse the ways to shorten a file without opening it for writing, which Landlock sees only from Linux 6.2."""
    truncate, flag_arguments = _TRUNCATING[os.uname().machine]
    program = [
        (_LOAD, 0, 0, 0),  # the call
        (_EQUAL, 0, 1, truncate),
        (_ANSWER, 0, 0, _FAIL | errno.EACCES),
        (_EQUAL, 0, 1, _OPENAT2),  # its flags are out of a filter's sight, and callers fall back on `openat`
        (_ANSWER, 0, 0, _FAIL | errno.ENOSYS),
    ]
    for call, argument in flag_arguments.items():
        program += [
            (_EQUAL, 0, 6, call),
            (_LOAD, 0, 0, 16 + 8 * argument),
            (_AND, 0, 0, os.O_TRUNC | os.O_ACCMODE),
            (_EQUAL, 2, 0, os.O_TRUNC | os.O_RDONLY),
            (_EQUAL, 1, 0, os.O_TRUNC | os.O_ACCMODE),
            (_ANSWER, 0, 0, _ALLOW),
            (_ANSWER, 0, 0, _FAIL | errno.EACCES),
        ]
    _install([*program, (_ANSWER, 0, 0, _ALLOW)])


def _install(program: list[tuple[int, int, int, int]]) -> None:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    prctl(_SECCOMP, _FILTER_MODE, ctypes.addressof(header))
