"""Turns a fork of the warm interpreter into what `python PROGRAM ARGUMENTS` would have been."""

import atexit
import io
import marshal
import os
import resource
import signal
import struct
import sys
import time
import weakref

from . import core, warm_reuse
from .patching import replace
from .session import Any  # noqa: F401

FOLDER = ".agent"
FILE_LIMIT = 4 << 20
ENDING = struct.Struct("idq?")  # wait status, CPU seconds, peak KiB, and whether a process outlived the run
FORK, REUSE = b"f", b"r"  # how the keeper asks for a run
_MOST_RUNS, _MOST_GROWTH = 1000, 100 << 10  # of one process; the growth is in KiB
_WARMING_UP = 0.2  # CPU seconds more for the first of them, and for ending one that is out of time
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
        script, arguments, instruments, seconds, code = _order(folder)
        _limit(seconds)
        _enter(folder, script, arguments)
        _start_agent(folder, instruments)
        files = _watch_files()
        exit_code = _execute(script, code)
        _finish(files)
    finally:
        os._exit(exit_code)


def run_many(workspace, requests, endings):
    # type: (str, int, int) -> None
    """Run one program after another. The process reports each ending itself, except that of its last run."""
    exit_code = 1
    try:
        folder, start = workspace + "/" + FOLDER, None
        resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_LIMIT, FILE_LIMIT))
        most_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss + _MOST_GROWTH
        for count in range(1, _MOST_RUNS + 1):
            began, exit_code = time.process_time(), 1
            script, arguments, instruments, seconds, code = _order(folder)
            _enter(folder, script, arguments)
            if start is None:
                _start_agent(folder, instruments)
                files = _watch_files()
                start = warm_reuse.Start(workspace)
            start.begin()
            exit_code = _execute_within(seconds + _WARMING_UP * (count == 1), script, code, files)
            start.restore()
            usage = resource.getrusage(resource.RUSAGE_SELF)
            if count == _MOST_RUNS or usage.ru_maxrss > most_memory:
                if start.is_late:
                    os.kill(os.getpid(), signal.SIGALRM)
                break
            status = signal.SIGVTALRM if start.is_late else exit_code << 8
            cpu = 0 if count == 1 else time.process_time() - began
            os.write(endings, ENDING.pack(status, cpu, usage.ru_maxrss, False))
            if not os.read(requests, 1):
                break
    finally:
        os._exit(exit_code)


def _execute_within(seconds, script, code, files):
    # type: (float, str, Any, list[Any]) -> int
    """The first timer raises an exception. The others end the process, should the program not let that through."""
    timers = {
        signal.ITIMER_VIRTUAL: seconds,
        signal.ITIMER_PROF: 2 * seconds + _WARMING_UP,
        signal.ITIMER_REAL: _LEAST_WAIT + _WORST_LOAD * seconds,
    }
    exit_code = 1
    try:
        for timer, limit in timers.items():
            signal.setitimer(timer, limit)
        exit_code = _execute(script, code)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except warm_reuse.TimeUp:
        pass
    _finish(files, "close")
    del files[:]
    for timer in timers:
        signal.setitimer(timer, 0)
    return exit_code


def _order(folder):
    # type: (str) -> Any
    with io.FileIO(folder + "/order") as file:
        return marshal.loads(file.read())


def _limit(seconds):
    # type: (float) -> None
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    signal.setitimer(signal.ITIMER_REAL, _LEAST_WAIT + _WORST_LOAD * seconds)
    resource.setrlimit(resource.RLIMIT_CPU, (int(seconds) + 2, int(seconds) + 3))
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_LIMIT, FILE_LIMIT))


def _enter(folder, script, arguments):
    # type: (str, str, list[str]) -> None
    """Take on the run's streams, working folder and arguments."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        stream = os.open(os.path.join(folder, name), os.O_WRONLY | os.O_APPEND | os.O_CREAT if number else os.O_RDONLY)
        if stream != number:  # as it is if the run before this one closed its own
            os.dup2(stream, number)
            os.close(stream)
    sys.argv[:] = [script] + arguments
    sys.path[0] = os.path.dirname(script)
    os.chdir(sys.path[0])


def _start_agent(folder, instruments):
    # type: (str, str) -> None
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


def _finish(files, method="flush"):
    # type: (list[Any], str) -> None
    """Do what a program can observe of the interpreter's shutdown."""
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    for file in [reference() for reference in files] + [sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__]:
        try:
            getattr(file, method)()
        except (AttributeError, ValueError, EnvironmentError):  # it is gone, closed or full
            continue
