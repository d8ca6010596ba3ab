"""Serves small runs inside the sandbox. Each is a fork of an interpreter that has imported the libraries already.

Three processes take part. The template imports the libraries and then only forks, so every run starts from the same
memory. The keeper talks to the auditor and handles the files. The third is the run. A server whose runs name
the instrument `warm_reuse` makes no others, and there the third process serves one run after another.
"""

import gc
import os
import sys

from . import warm_run


def serve():
    # type: () -> None
    """Start in the workspace. The arguments are the import statements to run beforehand."""
    workspace = os.getcwd()
    start_reader, start_writer = os.pipe()
    end_reader, end_writer = os.pipe()
    if os.fork():
        os.close(start_reader)
        os.close(end_writer)
        from .warm_keeper import Keeper  # only here, since all that the template holds makes a fork slower

        Keeper(workspace, start_writer, end_reader).serve()
        os._exit(0)  # and the sandbox ends every other process
    os.close(start_writer)
    os.close(end_reader)
    _prepare(sys.argv[1:])
    os.write(end_writer, b".")
    while True:
        signal = os.read(start_reader, 1)
        if not signal:
            os._exit(0)
        run = os.fork()
        if not run:
            if signal == warm_run.REUSE:
                warm_run.run_many(workspace, start_reader, end_writer)
            os.close(start_reader)
            os.close(end_writer)
            warm_run.run(workspace)
        os.write(end_writer, _await(run, signal == warm_run.REUSE))


def _prepare(imports):
    # type: (list[str]) -> None
    adopt_orphans = "import ctypes; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)"  # PR_SET_CHILD_SUBREAPER
    for statement in [adopt_orphans] + imports:
        try:
            exec(statement, {})
        except Exception:  # the program meets the same error in its own run
            continue
    sys.stdout.flush()
    gc.collect()
    getattr(gc, "freeze", gc.collect)()  # or a run's first collection copies every page


def _await(run, was_reused):
    # type: (int, bool) -> bytes
    """The time of a process that made many runs says nothing of its last one."""
    _, status, usage = os.wait4(run, 0)
    try:
        os.waitpid(-1, os.WNOHANG)
        outlived = True
    except OSError:  # there is no child left
        outlived = False
    return warm_run.ENDING.pack(status, 0 if was_reused else usage.ru_utime + usage.ru_stime, usage.ru_maxrss, outlived)
