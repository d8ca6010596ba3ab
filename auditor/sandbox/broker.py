"""Answers, in the supervisor, the system calls that Landlock cannot judge.

A run gets a `/dev/shm` of its own. It may change modes and times, and connect to sockets, only in its own folders, and
may signal only its own processes.

A program can change a path in its memory after we have read it. So where a path decides, the broker makes the call
itself, on the file that it checked. It lets the program's own call go on only where Landlock still judges that.
"""

import ctypes
import errno
import fcntl
import os
import select
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from auditor.sandbox import kernel, syscalls
from auditor.sandbox.plan import Plan
from auditor.sandbox.processes import is_descendant

# From Linux's `seccomp.h`: the requests, and the layouts of a call, of its answer and of a descriptor to hand over.
_RECEIVE, _SEND, _HAND_OVER = 0xC0502100, 0xC0182101, 0x40182103
_CALL, _ANSWER, _DESCRIPTOR = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI"), struct.Struct("QIIII")
_GO_ON = 1
_HERE, _NO_FOLLOW = -100, 0x100  # AT_FDCWD and AT_SYMLINK_NOFOLLOW
_SHARED = b"/dev/shm/"
_LONGEST_PATH, _LONGEST_ADDRESS, _TWO_TIMES = 4096, 110, 32


class Call:
    """One system call, whose caller waits. The older calls get the arguments of their `…at` forms."""

    def __init__(self, received: bytes, names: dict[int, str]) -> None:
        self.id, self.pid, _, number, _, _, *arguments = _CALL.unpack(received)
        name = names[number]
        if name == "link":
            arguments.insert(1, _HERE)
        if name in ("open", "link", "unlink", "chmod"):
            name, arguments = "fchmodat" if name == "chmod" else f"{name}at", [_HERE, *arguments]
        if name == "fchmod":
            name, arguments = "fchmodat", [arguments[0], 0, arguments[1]]
        self.name = name
        self._arguments: list[int] = arguments

    def number(self, index: int) -> int:
        return ctypes.c_int(self._arguments[index]).value

    def memory(self, index: int, size: int) -> bytes:
        """Return what an argument points to, which is nothing for a null pointer."""
        if not self._arguments[index]:
            return b""
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, self._arguments[index])

    def path(self, index: int) -> bytes:
        return self.memory(index, _LONGEST_PATH).partition(b"\0")[0]


class Broker:
    def __init__(self, plan: Plan, listener: int) -> None:
        self._listener = listener
        self._own_folders = tuple(os.path.join(os.path.realpath(folder), "") for folder in plan.writable)
        self._shared = os.open(plan.shared_memory, os.O_PATH)
        self._names = {number: name for name, number in syscalls.numbers().items()}

    def serve(self) -> None:
        """Answer calls until the run's last process has gone."""
        waiting = select.poll()
        waiting.register(self._listener, select.POLLIN)
        try:
            while waiting.poll()[0][1] & select.POLLIN:
                with suppress(OSError):  # the caller was killed meanwhile
                    self._answer(Call(fcntl.ioctl(self._listener, _RECEIVE, bytes(_CALL.size)), self._names))
        finally:
            os.close(self._listener)
            os.close(self._shared)

    def _answer(self, call: Call) -> None:
        try:
            result = self._perform(call)
            answer = (0, 0, _GO_ON) if result is None else (result, 0, 0)
        except (OSError, OverflowError) as error:
            answer = 0, -(getattr(error, "errno", None) or errno.EFAULT), 0
        fcntl.ioctl(self._listener, _SEND, _ANSWER.pack(call.id, *answer))

    def _perform(self, call: Call) -> int | None:
        """Return the call's result, or None to let the program's own call go on."""
        if call.name in syscalls.SIGNALLING:
            target = call.number(0)  # 0 is the caller's own group, and below -1 lie the other groups
            if target and not is_descendant(abs(target)):
                raise OSError(errno.EPERM if os.path.exists(f"/proc/{abs(target)}") else errno.ESRCH, "")
            return None
        if call.name == "fchmodat":
            with self._own_file(call, call.number(0), call.path(1)) as file:
                os.chmod(file, call.number(2) & 0o777)
            return 0
        if call.name == "utimensat":
            times = call.memory(2, _TWO_TIMES)
            with self._own_file(call, call.number(0), call.path(1), not call.number(3) & _NO_FOLLOW) as file:
                return kernel.call("utimensat", _HERE, file, times.ljust(_TWO_TIMES, b"\0") if times else 0, 0)
        if call.name == "connect":
            return self._connect(call)
        return self._in_shared_memory(call)

    def _in_shared_memory(self, call: Call) -> int | None:
        name, folder = _shared_name(call.path(1)), self._shared
        if name is None:
            return None
        if call.name == "unlinkat":
            os.unlink(name, dir_fd=folder)
            return 0
        if call.name == "linkat":
            new = _shared_name(call.path(3))
            if new is None:
                return None
            os.link(name, new, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
            return 0
        flags = call.number(2)
        opened = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=folder)
        try:
            handed = bytearray(_DESCRIPTOR.pack(call.id, 0, opened, 0, flags & os.O_CLOEXEC))
            return int(fcntl.ioctl(self._listener, _HAND_OVER, handed))
        finally:
            os.close(opened)

    def _connect(self, call: Call) -> int:
        address = call.memory(1, min(max(call.number(2), 0), _LONGEST_ADDRESS))
        path = address[2:].partition(b"\0")[0]
        if not path:  # an abstract address belongs to no folder
            raise OSError(errno.EACCES, "")
        with open(f"/proc/{call.pid}/status", "rb") as status:
            process = os.pidfd_open(int(status.read().partition(b"\nTgid:")[2].split()[0]))
        try:
            socket = kernel.call("syscall", syscalls.numbers()["pidfd_getfd"], process, call.number(0), 0)
        finally:
            os.close(process)
        try:
            with self._own_file(call, _HERE, path) as file:
                return kernel.call("connect", socket, address[:2] + file, len(file) + 2)
        finally:
            os.close(socket)

    @contextmanager
    def _own_file(self, call: Call, folder: int, path: bytes, follows: bool = True) -> Iterator[bytes]:
        """Yield a name that stays with the file which the caller meant. Raise unless that lies in the run's folders."""
        home = b"/proc/%d/" % call.pid
        start = home + (b"cwd" if folder == _HERE else b"fd/%d" % folder)
        if path.startswith(b"/proc/self/"):
            path = home + path.removeprefix(b"/proc/self/")
        flags = os.O_PATH | (0 if follows or not path else os.O_NOFOLLOW)
        file = os.open(os.path.join(start, path) if path else start, flags)
        try:
            if not (os.readlink(f"/proc/self/fd/{file}") + "/").startswith(self._own_folders):
                raise OSError(errno.EACCES, "")
            yield b"/proc/self/fd/%d" % file
        finally:
            os.close(file)


def _shared_name(path: bytes) -> bytes | None:
    name = path.removeprefix(_SHARED)
    return name if name != path and b"/" not in name and name.strip(b".") else None
