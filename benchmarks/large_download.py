"""A Moodle download of 300 tiny submissions, five of them past a limit, graded under a memory cap of 1 GiB.

    python benchmarks/large_download.py

Each process of the run has the cap as its limit on data, and the memory of all of them together is sampled. Linux only.
"""

import csv
import io
import resource
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil

from auditor.intake.limits import MAX_DEPTH, MAX_FILE_BYTES, MAX_FILES

CAP, SUBMISSIONS = 1 << 30, 300
PROGRAMS = ("print(int(input()) * 2)\n", "print(int(input()) + 3)\n", "print(int(input()) * 3)\n")
COURSE = """
name = "course"
limits.memory_mib = 512

[[assignments]]
id = "HW1"
title = "double"
names = ["double"]

[[assignments.cases]]
id = "one"
inputs."-" = "input.txt"
answers."-" = "answer.txt"
"""


def zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def make_download(path: Path) -> set[str]:
    """Write the download, and return the submissions that are past a limit."""
    huge, many = bytes(MAX_FILE_BYTES + (4 << 20)), {f"logs/{number}.txt": b"" for number in range(MAX_FILES + 1)}
    program = {"double.py": PROGRAMS[0].encode()}
    oversized = [
        program | {"demo.mp4": huge},
        program | many,
        program | {"a/" * (MAX_DEPTH + 1) + "deep.txt": b""},
        {"work.zip": zipped(program | {"data.bin": huge})},
        {"work.zip": zipped(program | many)},
    ]
    uploads = {f"student_{n}": {"double.py": PROGRAMS[n % len(PROGRAMS)].encode()} for n in range(SUBMISSIONS)}
    past = {f"student_{60 * place + 7}": files for place, files in enumerate(oversized)}
    files = {
        f"{who}_assignsubmission_file/{name}": data
        for who, own in (uploads | past).items()
        for name, data in own.items()
    }
    path.write_bytes(zipped(files))
    return set(past)


def grade(root: Path) -> int:
    """Run `cohort`, and return the most memory that its processes held together."""
    command = [sys.executable, "-m", "auditor", "cohort", "download.zip", "--out", "out", "--course", "course.toml"]
    process = psutil.Popen(
        [*command, "--marks-only", "--jobs", "1"],
        cwd=root,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            process.wait(0.2)
    return peak


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name, text in {"course.toml": COURSE, "input.txt": "3\n", "answer.txt": "6\n"}.items():
            (root / name).write_text(text)
        past = make_download(root / "download.zip")
        peak, used = grade(root), resource.getrusage(resource.RUSAGE_CHILDREN)
        with (root / "out/grades.csv").open(encoding="utf-8-sig") as table:
            totals = {row["제출물"]: row["총점"] for row in csv.DictReader(table)}
    held = {name for name, total in totals.items() if not total}
    print(f"{len(totals)} submissions, {len(held)} held, those past a limit and no others: {held == past}")
    print(f"peak memory {peak >> 20} MiB, {used.ru_utime + used.ru_stime:.0f} CPU s")
    sys.exit(held != past or peak > CAP)


if __name__ == "__main__":
    main()
