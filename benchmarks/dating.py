"""How dating a finding scales with the commits of one file.

    python benchmarks/dating.py [--commits 200]

The fault is in every commit, so dating looks as far back as it ever does. The CPU time is that of reading the history
and of dating, git's included. The exit status is 1 if ten times the commits take more than twelve times the CPU.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from auditor.intake.submission import open_submission
from auditor.pipeline.dating import date
from rules.finding import Finding
from rules.source.project import Project
from rules.static import run_static

PROGRAM = """\
import time

started = 0


def start():
    started = time.time()


def elapsed():
    return time.time() - started


start()
print(elapsed())
"""


def generate(folder: Path, commits: int) -> None:
    stream = ""
    for number in range(commits):
        text = f"{PROGRAM}# version {number}\n"
        stream += f"commit refs/heads/main\ncommitter x <x@example.invalid> {1_700_000_000 + number} +0000\ndata 1\nx\n"
        stream += f"M 100644 inline timer.py\ndata {len(text)}\n{text}\n"
    subprocess.run(["git", "init", "-q", "--bare", "--initial-branch=main", folder], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream.encode(), check=True)


def measure(commits: int) -> float:
    findings = [found for found in run_static(Project({"timer.py": PROGRAM.encode()})) if isinstance(found, Finding)]
    if not findings:
        sys.exit("there is no finding to date")
    with tempfile.TemporaryDirectory() as name:
        generate(Path(name), commits)
        started = sum(os.times()[:4])
        with open_submission(name) as opened:
            dated = list(date(findings, opened.history, Project(opened.files)))
        cpu = sum(os.times()[:4]) - started
    print(f"{commits} commits: {cpu:.2f} s CPU, {len(dated)} of {len(findings)} findings dated", flush=True)
    return cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=200)
    commits = parser.parse_args().commits
    small, large = measure(commits), measure(10 * commits)
    print(f"ten times the commits: {large / small:.1f} times the CPU")
    sys.exit(large > 12 * small)


if __name__ == "__main__":
    main()
