"""Turns a fork of the warm interpreter into what `python PROGRAM ARGUMENTS` would have been."""

import atexit
import io
import marshal
import os
import resource
import signal
import struct
import sys
import weakref

from . import core
from .patching import replace
from .session import Any  # noqa: F401

FOLDER = ".agent"
FILE_LIMIT = 4 << 20
ENDING = struct.Struct("idq?")  # wait status, CPU seconds, peak KiB, and whether a process outlived the run
_OWN_FRAMES = 4  # those below the program's first
_LEAST_WAIT, _WORST_LOAD = 10, 30


def native(text):
    # type: (Any) -> str
    """Return a string from JSON as this interpreter's `str`."""
    return text if isinstance(text, str) else text.encode("utf-8")


def run(workspace):
    # type: (str) -> None
    """Run the program that the keeper has laid out, and end this process with its exit code."""
    exit_code = 1
    try:
        folder = workspace + "/" + FOLDER
        with io.FileIO(folder + "/order") as file:
            script, arguments, instruments, seconds, code = marshal.loads(file.read())
        _limit(seconds)
        _enter(folder, script, arguments, instruments)
        files = _watch_files()
        exit_code = _execute(script, code)
        _finish(files)
    finally:
        os._exit(exit_code)


def _limit(seconds):
    # type: (float) -> None
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    signal.setitimer(signal.ITIMER_REAL, _LEAST_WAIT + _WORST_LOAD * seconds)
    resource.setrlimit(resource.RLIMIT_CPU, (int(seconds) + 2, int(seconds) + 3))
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_LIMIT, FILE_LIMIT))


def _enter(folder, script, arguments, instruments):
    # type: (str, str, list[str], str) -> None
    """Take on the run's streams, working folder, arguments and conditions."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        stream = os.open(os.path.join(folder, name), os.O_WRONLY | os.O_APPEND | os.O_CREAT if number else os.O_RDONLY)
        os.dup2(stream, number)
        os.close(stream)
    sys.argv[:] = [script] + arguments
    sys.path[0] = os.path.dirname(script)
    os.chdir(sys.path[0])
    for path in os.environ["PYTHONPATH"].split(os.pathsep):
        sys.path_importer_cache.pop(path, None)  # the program's folders were not there when the server started
    os.environ["AUDITOR_AGENT"] = folder
    os.environ["AUDITOR_AGENT_INSTRUMENTS"] = instruments
    core.start(folder)
    # The program's own `select.py` is the one that it would import, though the server has loaded the library's.
    for name in os.listdir("."):
        if name.endswith(".py") and name[:-3] not in sys.builtin_module_names:
            sys.modules.pop(name[:-3], None)
    sys.setrecursionlimit(sys.getrecursionlimit() + _OWN_FRAMES)


def _watch_files():
    # type: () -> list[Any]
    """Note each file that is opened. Python flushes them as it shuts down, which takes longer than a small run."""
    files = []  # type: list[Any]

    def watch(module):
        # type: (Any) -> None
        original = module.open

        def opened(*args, **kwargs):
            # type: (*Any, **Any) -> Any
            file = original(*args, **kwargs)
            files.append(weakref.ref(file))
            return file

        replace(module, "open", opened)

    watch(sys.modules.get("__builtin__") or sys.modules["builtins"])
    watch(io)
    return files


def _execute(script, code):
    # type: (str, Any) -> int
    main = type(sys)("__main__")
    vars(main).update(__file__=script, __builtins__=vars(sys.modules["__main__"])["__builtins__"])
    sys.modules["_auditor_agent.main"], sys.modules["__main__"] = sys.modules["__main__"], main
    try:
        exec(compile(code, script, "exec", 0, True) if isinstance(code, bytes) else code, vars(main))
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return (request.code or 0) & 0xFF
        sys.stderr.write("%s\n" % (request.code,))
        return 1
    except BaseException as error:
        frames = vars(sys)["exc_info"]()[2].tb_next
        error.__traceback__ = frames
        sys.excepthook(type(error), error, frames)
        return 1
    return 0


def _finish(files):
    # type: (list[Any]) -> None
    """Do what a program can observe of the interpreter's shutdown."""
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    for file in [reference() for reference in files] + [sys.stdout, sys.stderr, sys.__stdout__]:
        try:
            file.flush()
        except (AttributeError, ValueError, EnvironmentError):  # it is gone, closed or full
            continue
