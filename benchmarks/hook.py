"""Times `auditor check` beside pyflakes and pylint on a folder's Python files, then on ever more copies of them.

    python benchmarks/hook.py FOLDER [--rounds 7] [--lines 200000] [--no-pylint]

The tools take turns, so a busy machine slows them alike. Needs Linux or macOS, and pylint.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

# Each tool with the exit statuses that mean "it ran": pylint's are a mask of the kinds of message that it printed.
TOOLS = {
    "auditor check": (["auditor", "check"], range(2)),
    "pyflakes": (["pyflakes"], range(2)),
    "pylint": (["pylint", "--persistent=n"], range(0, 32, 2)),
}
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    wall: float
    cpu: float
    mib: float


def measure(tool: str, folder: Path, paths: list[str]) -> Cost:
    arguments, statuses = TOOLS[tool]
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *arguments, *paths], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        sys.exit(f"{tool} failed with status {process.returncode}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_UNIT / 2**20)


def side_by_side(folder: Path, paths: list[str], rounds: int) -> None:
    costs: dict[str, list[Cost]] = {tool: [] for tool in TOOLS}
    for _ in range(rounds + 1):
        for tool in TOOLS:
            costs[tool].append(measure(tool, folder, paths))
    medians = {tool: Cost(*map(statistics.median, zip(*runs[1:], strict=True))) for tool, runs in costs.items()}
    ours = medians["auditor check"]
    print(f"{len(paths)} files, median of {rounds} rounds after one to warm up\n")
    print("| tool | wall s | CPU s | peak MiB | auditor's wall time over this | CPU |\n|---|---|---|---|---|---|")
    for tool, cost in medians.items():
        ratios = f"{ours.wall / cost.wall:.3f} | {ours.cpu / cost.cpu:.3f}"
        print(f"| {tool} | {cost.wall:.3f} | {cost.cpu:.3f} | {cost.mib:.0f} | {ratios} |")


def growth(sources: dict[str, bytes], most_lines: int) -> None:
    """Each copy differs by a comment, or the auditor would parse it only once."""
    print("\n| lines | wall s | CPU s | peak MiB | CPU µs a line | KiB a line |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        lines = copies = 0
        for target in (most_lines // 8, most_lines // 4, most_lines // 2, most_lines):
            while lines < target:
                copies += 1
                for path, source in sources.items():
                    file = Path(scratch, f"copy{copies}", path)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(source + f"\n# copy {copies}\n".encode())
                    lines += source.count(b"\n") + 2
            wall, cpu, mib = measure("auditor check", Path(scratch), ["."])
            each = f"{cpu / lines * 1e6:.0f} | {mib / lines * 1024:.1f}"
            print(f"| {lines:,} | {wall:.1f} | {cpu:.1f} | {mib:.0f} | {each} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=7, help="0 leaves out the comparison")
    parser.add_argument("--lines", type=int, default=200_000, help="0 leaves out the growth")
    parser.add_argument("--no-pylint", action="store_true", help="leave out pylint, which takes most of the time")
    args = parser.parse_args()
    if args.no_pylint:
        del TOOLS["pylint"]
    paths = sorted(file.relative_to(args.folder).as_posix() for file in args.folder.rglob("*.py"))
    if not paths:
        parser.error(f"no Python files in {args.folder}")
    with tempfile.TemporaryDirectory() as bytecode:  # as after an ordinary install, no tool compiles itself anew
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        measure("auditor check", args.folder, paths)
        if args.rounds:
            side_by_side(args.folder, paths, args.rounds)
        if args.lines:
            growth({path: (args.folder / path).read_bytes() for path in paths}, args.lines)


if __name__ == "__main__":
    main()
