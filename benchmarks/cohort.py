"""How a cohort scales with jobs and with class size, on generated submissions to the manual's example course.

python benchmarks/cohort.py [--small 30] [--large 300]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

COURSE = Path(__file__).parents[1] / "docs/examples/word-count/course.toml"
PROGRAM = """\
import sys

# submission {number}: its own text, so that no run is shared with another
with open(sys.argv[1]) as source:
    words = source.read(){lower}.split()
with open(sys.argv[2], "w") as out:
    for word in {order}(set(words)):
        print(word, words.count(word), file=out)
"""


def grade(size: int, jobs: int) -> tuple[float, float]:
    """Wall seconds and peak MiB of the whole process tree, from an empty cache."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(size):
            (folder / f"class/s{number:03}").mkdir(parents=True)
            variant = {"lower": ".lower()" if number % 5 else "", "order": "sorted" if number % 3 else "list"}
            (folder / f"class/s{number:03}/wordcount.py").write_text(PROGRAM.format(number=number, **variant))
        command = ["cohort", folder / "class", "--out", folder / "out", "--course", COURSE, "--jobs", jobs]
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "auditor", *map(str, command)],
            env=os.environ | {"AUDITOR_CACHE": str(folder / "cache")},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            time.sleep(0.25)
        seconds = time.perf_counter() - started
        if process.returncode or len(list(folder.glob("out/*/audit.json"))) != size:
            sys.exit("the cohort did not finish")
    print(f"{size} submissions, {jobs} job(s): {seconds:.1f} s, {peak / 2**20:.0f} MiB", flush=True)
    return seconds, peak / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=30)
    parser.add_argument("--large", type=int, default=300)
    args = parser.parse_args()
    one, two, large = grade(args.small, 1), grade(args.small, 2), grade(args.large, 2)
    speed_ups = one[0] / two[0], grade(args.large, 1)[0] / large[0]
    print("two jobs are {:.2f} times as fast as one on the small class, and {:.2f} on the large".format(*speed_ups))
    print(f"the large class takes {large[0] / two[0]:.1f} times as long, in {large[1] / two[1]:.2f} times the memory")


if __name__ == "__main__":
    main()
