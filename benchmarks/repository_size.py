"""How reading and dating scale with a repository's files and commits.

    python benchmarks/repository_size.py [--files 98] [--commits 90]

Audits a generated repository with `--no-run`, then one with ten times the files and commits. Runs are left out
because their cost is set by the course and the budget, and not by the repository.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLES = sorted((Path(__file__).parents[1] / "auditor/demo/sample").rglob("*.txt"))


def generate(folder: Path, files: int, commits: int) -> None:
    """Copies of the demo's files, each with a text of its own. Every commit adds some and edits an earlier one."""

    def change(number: int, version: int) -> bytes:
        sample = SAMPLES[number % len(SAMPLES)]
        data = sample.read_bytes() + f"\n# copy {number}, version {version}\n".encode()
        path = f"part{number // len(SAMPLES)}/{sample.parent.name}/{sample.stem}"
        return f"M 100644 inline {path}\ndata {len(data)}\n".encode() + data + b"\n"

    stream = []
    for commit in range(commits):
        first, last = commit * files // commits, (commit + 1) * files // commits
        header = f"commit refs/heads/main\ncommitter x <x@example.invalid> {1_700_000_000 + commit} +0000\ndata 1\nx\n"
        stream += [header.encode(), *(change(number, commit) for number in (first // 2, *range(first, last)))]
    subprocess.run(["git", "init", "-q", "--bare", "--initial-branch=main", folder], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=b"".join(stream), check=True)


def audit(files: int, commits: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        generate(Path(name, "repository"), files, commits)
        command = [sys.executable, "-m", "auditor", "audit", "repository", "--out", "out", "--no-run"]
        environment = os.environ | {"AUDITOR_CACHE": str(Path(name, "cache"))}
        process = subprocess.Popen(command, cwd=name, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the audit failed")
    cpu, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{files} files, {commits} commits: {cpu:.1f} s CPU, {memory:.0f} MiB", flush=True)
    return cpu, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=98)
    parser.add_argument("--commits", type=int, default=90)
    args = parser.parse_args()
    small, large = audit(args.files, args.commits), audit(10 * args.files, 10 * args.commits)
    print(f"ten times the size: {large[0] / small[0]:.1f} times the CPU, {large[1] / small[1]:.1f} times the memory")


if __name__ == "__main__":
    main()
