"""What an audit costs beyond the programs that it runs, and what it costs the second time.

    python benchmarks/overhead.py REPOSITORY [--budget CPU_SECONDS] [--data DIR]

Environments and builds come from the usual cache; runs and memos start empty.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from auditor.cache.storage import cache_root
from auditor.commands.options import add_run_options, request_from
from auditor.pipeline.audit import audit_session
from auditor.pipeline.session import open_session
from auditor.results.class_folder import ClassFolder
from auditor.results.delivery import publish


def audit_once(args: argparse.Namespace) -> None:
    with open_session(args.path, request_from(args)) as session:
        outcome = audit_session(session)
    publish(ClassFolder.for_one(cache_root() / "out", outcome.audit.submission.name), outcome, session.request)
    print(json.dumps(outcome.student_cpu))


def measure(cache: Path) -> tuple[float, float, float]:
    """Wall time, CPU time of the whole process tree, and the student programs' share of that."""
    command = [sys.executable, *sys.argv, "--once"]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    printed = subprocess.check_output(command, env=os.environ | {"AUDITOR_CACHE": str(cache)})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - started, cpu, json.loads(printed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--once", action="store_true", help=argparse.SUPPRESS)
    add_run_options(parser)
    args = parser.parse_args()
    if args.once:
        audit_once(args)
        return
    with tempfile.TemporaryDirectory() as folder:
        for kept in cache_root().glob("*"):
            if kept.name not in ("runs", "memos"):
                Path(folder, kept.name).symlink_to(kept)
        (wall, cpu, student), (warm_wall, warm_cpu, _) = measure(Path(folder)), measure(Path(folder))
    print(f"first audit: {wall:.1f} s wall, {cpu:.1f} s CPU, of which student programs {student:.1f} s")
    print(f"auditor's own CPU: {cpu - student:.1f} s, {(cpu - student) / student:.1%} of the programs'")
    print(f"second audit: {warm_wall:.1f} s wall ({warm_wall / wall:.1%}), {warm_cpu:.1f} s CPU ({warm_cpu / cpu:.1%})")


if __name__ == "__main__":
    main()
