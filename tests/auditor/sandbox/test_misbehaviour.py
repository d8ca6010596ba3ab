"""Programs of our own that misbehave, on both tiers, as the current user and (under root) as an ordinary one."""

import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import textwrap
import uuid
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import psutil
import pytest

from auditor.sandbox import supervision
from auditor.sandbox.choose import CONTAINED, choose_sandbox, obstacle
from auditor.sandbox.job import Job, Limits
from auditor.sandbox.tiers import STREAM_LIMIT, Uncontained
from auditor.sandbox.workspace import scratch_folder, workspace

NOBODY = 65534
LIMITS = Limits(cpu=5, wall=10, memory=128 << 20, output=4 << 20, processes=8)


def perform(tier, source, args, limits):
    python = Path(sys.executable).resolve()
    with workspace({"main.py": textwrap.dedent(source).encode()}) as space:
        argv = (str(python), "-S", "main.py", *map(str, args))
        sandbox = Uncontained() if tier == "none" else choose_sandbox(prefer=tier)
        return sandbox.run(Job(argv, space.path, space.root, limits, readable=(python.parents[1],))), space.changes()


@cache
def ordinary_python():
    """An interpreter that an ordinary user can start, and that can read the supervisor's code."""
    import py_landlock

    script = "import sys; assert sys.version_info >= (3, 11); [open(path).close() for path in sys.argv[1:]]"
    for python in (sys.executable, "/usr/bin/python3"):
        command = [python, "-I", "-S", "-c", script, supervision.__file__, py_landlock.__file__]
        try:
            subprocess.run(command, user=NOBODY, group=NOBODY, cwd="/", check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            continue
        return python
    return None


def become_ordinary(python):
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    sys.executable = python
    obstacle.cache_clear()


@pytest.fixture(scope="module", params=["current", "ordinary"])
def call(request):
    """Calls a function as that user."""
    if request.param == "current":
        yield lambda function, *args: function(*args)
        return
    if os.geteuid() != 0:
        pytest.skip("the current user is an ordinary one")
    if not ordinary_python():
        pytest.skip("no ordinary user can read this interpreter and checkout")
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), become_ordinary, (ordinary_python(),)) as pool:
        yield lambda function, *args: pool.submit(function, *args).result()


@pytest.fixture(params=CONTAINED)
def run(request, call):
    if reason := call(obstacle, request.param):
        pytest.skip(reason)
    return lambda source, *args, tier=request.param, **limits: call(
        perform, tier, source, args, replace(LIMITS, **limits)
    )


@pytest.fixture
def outside():
    """A folder that anyone may read and write, so that only the sandbox keeps a program out."""
    with scratch_folder() as folder:
        folder.chmod(0o777)
        (folder / "answers.txt").write_text("the answers")
        (folder / "answers.txt").chmod(0o666)
        yield folder


def running(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if mark in (process.info["cmdline"] or ())]


def test_an_ordinary_program_runs(run):
    outcome, written = run("print('done'); open('out.txt', 'w').write('result')")
    assert (outcome.ending, outcome.stdout, written) == ("ok", b"done\n", {"out.txt": b"result"})


def test_an_endless_loop_times_out(run):
    outcome, _ = run("while True: pass", cpu=0.15)
    assert outcome.ending == "timed-out"
    assert outcome.cpu > 0.15


def test_the_kernels_own_cpu_limit_is_a_timeout_and_no_crash(run):
    outcome, _ = run("import os, signal; os.kill(os.getpid(), signal.SIGXCPU)")
    assert outcome.ending == "timed-out"


def test_an_endless_sleep_times_out(run):
    outcome, _ = run("import time; time.sleep(600)", wall=0.1)
    assert outcome.ending == "timed-out"
    assert outcome.cpu < LIMITS.cpu


def test_endless_output_is_cut_off(run):
    outcome, _ = run("while True: print('again' * 2000)")
    assert outcome.ending == "output-limit"
    assert len(outcome.stdout) < STREAM_LIMIT + 100


def test_a_memory_hog_is_stopped(run):
    outcome, _ = run("import time; held = [b'x' * (1 << 20) for _ in range(96)]; time.sleep(600)", memory=48 << 20)
    assert outcome.ending == "out-of-memory"


@pytest.mark.parametrize("opened", ["open('part%d' % n, 'wb')", "open(os.environ['TMPDIR'] + '/%d' % n, 'wb')"])
def test_filling_the_disk_with_many_files_is_stopped(run, opened):
    outcome, _ = run(f"import os, time\nfor n in range(16): {opened}.write(bytes(1 << 19))\ntime.sleep(600)")
    assert outcome.ending == "output-limit"


def test_a_process_flood_is_stopped_and_leaves_nothing(run):
    mark = uuid.uuid4().hex
    source = """
        import os, time
        for _ in range(os.cpu_count() + 20):
            if not os.fork():
                break
        time.sleep(60)
    """
    outcome, _ = run(source, mark, memory=4 << 30)
    assert outcome.ending == "process-limit"
    assert not running(mark)


def test_a_child_that_is_left_behind_is_ended(run):
    mark = uuid.uuid4().hex
    source = """
        import os, time
        reader, writer = os.pipe()
        if not os.fork():
            os.setsid()
            if not os.fork():
                os.write(writer, b"x")
                time.sleep(60)
            os._exit(0)
        print(os.read(reader, 1))
    """
    outcome, _ = run(source, mark)
    assert (outcome.ending, outcome.stdout) == ("ok", b"b'x'\n")
    assert not running(mark)


def test_waiting_on_stdin_ends_at_once(run):
    outcome, _ = run("input()")
    assert outcome.ending == "crashed"
    assert b"EOFError" in outcome.stderr


def test_writing_outside_is_refused(run, outside):
    source = "import sys; open(sys.argv[1], 'w').write('changed')"
    for name in ("new.txt", "answers.txt"):
        assert run(source, outside / name)[0].ending == "crashed"
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"answers.txt": "the answers"}
    assert run(source, outside / "new.txt", tier="none")[0].ending == "ok"


def test_reading_the_answers_is_refused(run, outside):
    source = "import sys; print(open(sys.argv[1]).read())"
    outcome, _ = run(source, outside / "answers.txt")
    assert (outcome.ending, outcome.stdout) == ("crashed", b"")
    assert run(source, outside / "answers.txt", tier="none")[0].stdout == b"the answers\n"


def test_connecting_to_our_own_listener_is_refused(run):
    source = "import _socket, sys; _socket.socket().connect(('127.0.0.1', int(sys.argv[1])))"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        port = listener.getsockname()[1]
        assert run(source, port)[0].ending == "crashed"
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert run(source, port, tier="none")[0].ending == "ok"


def test_outputs_that_link_outside_or_are_pipes_are_not_read(run, outside):
    source = """
        import os, sys
        os.symlink(sys.argv[1] + "/answers.txt", "out.txt")
        os.symlink(sys.argv[1], "folder")
        os.mkfifo("pipe.txt")
    """
    outcome, written = run(source, outside)
    assert (outcome.ending, written) == ("ok", {})
    assert (outside / "answers.txt").read_text() == "the answers"


def test_locked_and_deep_folders_are_still_removed(run):
    source = """
        import os
        print(os.getcwd(), flush=True)
        for _ in range(40):
            os.mkdir("d" * 200)
            os.chdir("d" * 200)
        os.chmod("..", 0)
    """
    outcome, _ = run(source)
    assert outcome.stdout.startswith(b"/")
    assert not Path(outcome.stdout.decode().strip()).parent.exists()


@pytest.mark.parametrize("mode", ["w", "x"])
def test_what_a_run_leaves_in_shared_memory_is_not_there_for_the_next(run, mode):
    path = f"/dev/shm/{uuid.uuid4().hex}"
    run("import sys; open(sys.argv[1], sys.argv[2]).write('hidden input')", path, mode)
    outcome, _ = run("import os, sys; print(os.read(os.open(sys.argv[1], os.O_NOFOLLOW), 99))", path)
    assert (outcome.ending, outcome.stdout, os.path.exists(path)) == ("crashed", b"", False)


def test_a_segment_of_memory_does_not_outlive_its_run(run):
    source = "import ctypes, sys; print(ctypes.CDLL(None).shmget(int(sys.argv[1]), 64, int(sys.argv[2])) >= 0)"
    key = uuid.uuid4().int >> 98
    run(source, key, 0o1600)
    assert run(source, key, 0o600)[0].stdout == b"False\n"


def test_workers_share_locks_memory_and_a_manager(run):
    source = """
        import multiprocessing, multiprocessing.shared_memory as memory
        def square(n):
            return n * n
        if __name__ == "__main__":
            block = memory.SharedMemory(create=True, size=8)
            block.buf[0] = 7
            with multiprocessing.Manager() as manager, multiprocessing.get_context("spawn").Pool(1) as pool:
                print(manager.list(pool.map(square, [1, 2])), multiprocessing.Value("i", 3).value)
            again = memory.SharedMemory(block.name)
            print(again.buf[0])
            block.unlink()
    """
    outcome, _ = run(source, memory=1 << 30)
    assert (outcome.ending, outcome.stdout) == ("ok", b"[1, 4] 3\n7\n"), outcome.stderr


@pytest.mark.parametrize("change", ["os.chmod(path, 0o600)", "os.utime(path, (5, 5))"])
def test_only_the_runs_own_files_change_their_mode_and_times(run, call, change):
    source = f"""
        import os, sys
        open("own", "w").close()
        os.symlink(sys.argv[1], "link")
        for path in ("own", os.open("own", os.O_RDONLY), sys.argv[1], "link"):
            try:
                {change}
                print("changed")
            except OSError:
                print("refused")
        print(os.stat("own").st_mode & 0o777 == 0o600 or os.stat("own").st_mtime == 5)
    """
    file = Path(call(users_file))
    before = file.stat()
    outcome, _ = run(source, file)
    after = file.stat()
    file.unlink()
    assert outcome.stdout.split() == [b"changed", b"changed", b"refused", b"refused", b"True"]
    assert (after.st_mode, after.st_mtime) == (before.st_mode, before.st_mtime)


def users_file():
    descriptor, name = tempfile.mkstemp()
    os.fchmod(descriptor, 0o644)
    os.close(descriptor)
    return name


@pytest.mark.parametrize(
    ("kind", "use"), [(socket.SOCK_STREAM, "connect(sys.argv[1])"), (socket.SOCK_DGRAM, "sendto(b'x', sys.argv[1])")]
)
def test_our_own_unix_socket_outside_is_not_reached(run, outside, kind, use):
    source = f"import _socket, sys; _socket.socket(_socket.AF_UNIX, {int(kind)}).{use}"
    with socket.socket(socket.AF_UNIX, kind) as listener:
        listener.bind(str(outside / "socket"))
        (outside / "socket").chmod(0o777)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        assert run(source, outside / "socket")[0].ending == "crashed"
        assert run(source, outside / "socket", tier="none")[0].ending == "ok"
