"""The CPU that containment and the agent add to one short run, on each tier."""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from auditor.lab import instrumentation
from auditor.sandbox.choose import CONTAINED, choose_sandbox, obstacle
from auditor.sandbox.job import Job, Limits, Sandbox
from auditor.sandbox.supervision import retire
from auditor.sandbox.workspace import workspace
from rules.lab import Conditions

RUNS = 200
PYTHON = Path(sys.executable).resolve()
COMMAND = (str(PYTHON), "-c", "print(1)")


def contained(sandbox: Sandbox) -> float:
    with workspace({}) as space:
        variables = instrumentation.prepare(space.path, space.root, Conditions())
        readable = (PYTHON.parents[1], *instrumentation.READABLE)
        return sandbox.run(Job(COMMAND, space.path, space.root, Limits(10, 10), variables, readable=readable)).cpu


def bare() -> float:
    subprocess.run(COMMAND, env={}, capture_output=True, check=True)
    return 0


def milliseconds(run: Callable[[], float]) -> tuple[float, float]:
    """For each run: the CPU of this process and all below it, and the part that is booked as the program's."""
    retire()
    before = sum(os.times()[:4])
    booked = sum(run() for _ in range(RUNS))
    retire()
    return (sum(os.times()[:4]) - before) * 1000 / RUNS, booked * 1000 / RUNS


def main() -> None:
    plain, _ = milliseconds(bare)
    print(f"no sandbox: {plain:.1f} ms a run")
    for tier in (tier for tier in CONTAINED if obstacle(tier) is None):
        total, booked = milliseconds(partial(contained, choose_sandbox(prefer=tier)))
        print(f"{tier}: {total - plain:.1f} ms more, of which {total - booked:.1f} ms are not booked as the program's")


if __name__ == "__main__":
    main()
