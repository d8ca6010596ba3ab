"""The system-call filter that closes what Landlock leaves open. Some calls it refuses, and some go to the broker."""

import ctypes
import errno
import os
import struct

from auditor.sandbox import kernel

# By name: the call's number on x86-64, and on ARM64 if it exists there. They are from Linux's `unistd.h`.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "seccomp": (317, 277), "pidfd_getfd": (438, 438), "io_uring_setup": (425, 425),
    "socket": (41, 198), "socketpair": (53, 199), "connect": (42, 203),
    "open": (2, None), "openat": (257, 56), "openat2": (437, 437), "truncate": (76, 45),
    "link": (86, None), "linkat": (265, 37), "unlink": (87, None), "unlinkat": (263, 35),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "utimensat": (280, 88), "utime": (132, None), "utimes": (235, None), "futimesat": (261, None),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "setxattrat": (463, 463),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16), "removexattrat": (466, 466),
    "file_setattr": (469, 469),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "mq_open": (240, 180), "mq_unlink": (241, 181),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
}  # fmt: skip
# By machine: its column in that table, and its number in the kernel's audit interface.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_REFUSED = {
    # What a run stored in these would outlive it.
    errno.EACCES: "shmget shmat shmctl semget semop semctl semtimedop msgget msgsnd msgrcv msgctl mq_open mq_unlink "
    "add_key request_key keyctl",
    errno.EPERM: "chown fchown lchown fchownat utime utimes futimesat",
    errno.ENOTSUP: "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr",
    # These would go round the filter. Their callers fall back on the older calls.
    errno.ENOSYS: "io_uring_setup openat2 fchmodat2 setxattrat removexattrat file_setattr pidfd_send_signal",
}
SIGNALLING = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
_BROKERED = ("connect", "chmod", "fchmod", "fchmodat", "utimensat", "link", "linkat", "unlink", "unlinkat", *SIGNALLING)
_FLAGS_OF = {"open": 1, "openat": 2}  # which argument holds the flags

_LOAD, _AND, _EQUAL, _AT_LEAST, _ANSWER = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL, _ASK_BROKER = 0x7FFF0000, 0x50000, 0x7FC00000
_CALL_AT, _MACHINE_AT, _ARGUMENTS_AT = 0, 4, 16
_X32_CALLS, _AF_UNIX = 0x40000000, 1
_KIND_BITS, _CONNECTED_KINDS = 0b1011, 1  # SOCK_STREAM is 1 and SOCK_SEQPACKET 5. Any other can send without `connect`.
_SET_FILTER, _NEW_LISTENER = 1, 8

Instruction = tuple[int, int, int, int]  # an operation, the instructions to skip if it holds and if not, and a value


def numbers() -> dict[str, int]:
    """Return the numbers of the calls that this machine has."""
    column = _MACHINES[os.uname().machine][0]
    return {name: number for name, row in _NUMBERS.items() if (number := row[column]) is not None}


def install(refuses_truncation: bool) -> int:
    """Filter this process and all that it starts. Return the descriptor from which the broker reads its calls.

    Before Linux 6.2, Landlock does not see a file being shortened without being opened for writing.
    """
    refuse = _FAIL | errno.EACCES
    program: list[Instruction] = [(_LOAD, 0, 0, _MACHINE_AT), (_EQUAL, 0, 2, _MACHINES[os.uname().machine][1])]
    program += [(_LOAD, 0, 0, _CALL_AT), (_AT_LEAST, 0, 1, _X32_CALLS), (_ANSWER, 0, 0, refuse)]
    for error, names in _REFUSED.items():
        program += [line for name in names.split() for line in _rule(name, _FAIL | error)]
    program += _rule("socket", refuse, _argument(0, 0xFFFFFFFF, _AF_UNIX, is_equal=False))
    for name in ("socket", "socketpair"):
        program += _rule(name, refuse, _argument(1, _KIND_BITS, _CONNECTED_KINDS, is_equal=False))
    if refuses_truncation:
        program += _rule("truncate", refuse)
        for name, index in _FLAGS_OF.items():
            for mode in (os.O_RDONLY, os.O_ACCMODE):
                program += _rule(name, refuse, _argument(index, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode))
    program += [line for name in _BROKERED for line in _rule(name, _ASK_BROKER)]
    # Semaphores and shared memory are opened with one of these flags, and few other files are.
    for name, index in _FLAGS_OF.items():
        program += _rule(name, _ASK_BROKER, _argument(index, os.O_EXCL | os.O_NOFOLLOW, 0, is_equal=False))
    program.append((_ANSWER, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    return kernel.call("syscall", numbers()["seccomp"], _SET_FILTER, _NEW_LISTENER, ctypes.addressof(header))


def _rule(name: str, answer: int, condition: tuple[Instruction, ...] = ()) -> list[Instruction]:
    """Return instructions that answer a call if the condition holds, and otherwise go on to the next rule."""
    if name not in numbers():
        return []
    is_the_call = (_EQUAL, 0, len(condition) + 1, numbers()[name])
    return [(_LOAD, 0, 0, _CALL_AT), is_the_call, *condition, (_ANSWER, 0, 0, answer)]


def _argument(index: int, mask: int, value: int, is_equal: bool = True) -> tuple[Instruction, ...]:
    test = (_EQUAL, 0, 1, value) if is_equal else (_EQUAL, 1, 0, value)
    return (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * index), (_AND, 0, 0, mask), test
