"""Times `auditor check` beside pyflakes, on each folder's Python files and on one file of the first folder.

    python benchmarks/hook.py FOLDER... [--rounds 9]

Each folder is copied into a new git repository. A cold run has no remembered results. Before a changed run, one file
gets one more statement; the files take turns. The tools take turns too, so a busy machine slows them alike. Needs
Linux or macOS, and pre-commit.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SCRIPTS = Path(sysconfig.get_path("scripts"))
TOOLS = {"auditor": [str(SCRIPTS / "auditor"), "check"], "pyflakes": [str(SCRIPTS / "pyflakes")]}
MANY_FILES, ROUNDS_FOR_MANY = 100, 2
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    wall: float
    cpu: float
    mib: float


def measure(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{command[0]} failed with status {process.returncode}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_UNIT / 2**20)


def repository(source: Path, folder: Path) -> list[str]:
    """Copy a folder into a repository that has both tools as hooks, and return its Python files, smallest first."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".git"))
    hooks = "".join(
        f"  - {{id: {tool}, name: {tool}, entry: {' '.join(command)}, language: system, require_serial: true}}\n"
        for tool, command in TOOLS.items()
    )
    (folder / ".pre-commit-config.yaml").write_text(f"repos:\n- repo: local\n  hooks:\n{hooks}")
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *command], cwd=folder, check=True, stderr=subprocess.DEVNULL)
    files = sorted(folder.rglob("*.py"), key=lambda file: (file.stat().st_size, file))
    return [file.relative_to(folder).as_posix() for file in files]


def compare(folder: Path, paths: list[str], rounds: int, cache: Path) -> None:
    def forget(turn: int) -> None:
        shutil.rmtree(cache, ignore_errors=True)

    def change(turn: int) -> None:
        with (folder / paths[(2 * turn + 1) * len(paths) // (2 * rounds)]).open("a") as file:
            file.write(f"\nprint({turn})\n")

    def row(label: str, prepare: Callable[[int], None], commands: dict[str, list[str]], turns: int) -> None:
        costs: dict[str, list[Cost]] = {tool: [] for tool in commands}
        for turn in range(turns):
            prepare(turn)
            for tool, command in commands.items():
                costs[tool].append(measure([*command, *paths], folder))
        ours, theirs = (Cost(*map(statistics.median, zip(*costs[tool], strict=True))) for tool in TOOLS)
        ratios = f"{ours.wall / theirs.wall:.2f} | {ours.cpu / theirs.cpu:.2f}"
        print(f"| {size} | {label} | {ours.wall:.3f} | {theirs.wall:.3f} | {ratios} | {ours.mib:.0f} |", flush=True)

    lines = sum((folder / path).read_bytes().count(b"\n") for path in paths)
    size = f"{len(paths)} | {lines:,}"
    hooks = {tool: [str(SCRIPTS / "pre-commit"), "run", tool, "--files"] for tool in TOOLS}
    row("cold", forget, TOOLS, rounds)
    row("one file changed", change, TOOLS, rounds)
    row("unchanged", lambda turn: None, TOOLS, (rounds + 1) // 2)
    row("through pre-commit, cold", forget, hooks, (rounds + 1) // 2)
    row("through pre-commit, one file changed", change, hooks, rounds if len(paths) > 1 else (rounds + 1) // 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=9, help=f"at most {ROUNDS_FOR_MANY} for over {MANY_FILES} files")
    args = parser.parse_args()
    print(
        "| files | lines | run | auditor s | pyflakes s | wall ratio | CPU ratio | auditor MiB |\n" + "|---" * 8 + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        scratch, cache = Path(name), Path(name, "cache")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as after an ordinary install, no tool compiles itself anew
        os.environ.update(AUDITOR_CACHE=str(cache), PRE_COMMIT_HOME=str(scratch / "pre-commit"))
        for number, source in enumerate(args.folders):
            folder = scratch / str(number)
            paths = repository(source, folder)
            if not paths:
                parser.error(f"no Python files in {source}")
            if number == 0:
                for command in TOOLS.values():
                    measure([*command, *paths], folder)
                compare(folder, paths[-1:], args.rounds, cache)
            compare(
                folder, paths, args.rounds if len(paths) <= MANY_FILES else min(args.rounds, ROUNDS_FOR_MANY), cache
            )


if __name__ == "__main__":
    main()
