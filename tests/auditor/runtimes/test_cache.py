import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from auditor.cache.memo import Memo
from auditor.cache.storage import cache_root
from auditor.cli import main
from auditor.commands.cache import sizes
from auditor.runtimes.shelf import Lease, shelved

KILLED = """
import os
from auditor.runtimes.shelf import shelved
shelved("packages", "x", lambda draft: [(draft / "half").touch(), os.kill(os.getpid(), 9)])
"""


def fill(draft):
    (draft / "whole").write_bytes(b"x" * 2000)


def test_a_kill_leaves_no_half_made_folder(index):
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert [path.name for path in shelved("packages", "x", fill).iterdir()] == ["whole"]
    assert not list(cache_root().glob("packages/*draft*"))


def test_a_folder_wanted_by_many_is_made_once(index):
    drafts = []
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: shelved("packages", "x", drafts.append), range(8)))
    assert len(folders) == len(drafts) == 1


def test_clearing_spares_what_a_running_audit_uses(index, capsys):
    folder, lease = shelved("packages", "x", fill), Lease()
    Memo("topic")["key"] = "value"
    assert main(["cache", "clear"]) == 1
    assert "environments" in capsys.readouterr().out.splitlines()[-1]
    assert (folder / "whole").exists() and "key" not in Memo("topic")
    lease.release()
    assert main(["cache", "clear"]) == 0
    assert not any(sizes().values())


def test_clearing_touches_only_the_parts_named(index):
    shelved("packages", "x", fill)
    (cache_root() / "notes.txt").write_text("not ours")
    assert main(["cache", "clear", "runs", ".."]) == 2
    assert main(["cache", "clear", "runs"]) == 0 and sizes()["environments"] == 2000
    assert main(["cache", "clear"]) == 0 and (cache_root() / "notes.txt").exists()


def test_the_cache_can_be_inspected(index, launch, capsys):
    environment, _ = launch("pass")
    shelved("interpreters", "x", fill)
    assert main(["cache"]) == main(["cache", "list"]) == 0
    shown = capsys.readouterr().out
    assert "2.0 kB" in shown and f"Python {environment.version}" in shown
