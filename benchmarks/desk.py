"""How long the desk takes to start, and to save a decision and show the next page, in a large class.

python benchmarks/desk.py [AUDITS] [--size 300] [--decisions 20] [--kills 0]

The class repeats the records in AUDITS, a folder that `cohort` wrote, or else a record from the tests. Each decision
is sent as its page holds it. With --kills, the server is also killed while it decides, to count what is lost.
"""

import argparse
import http.client
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path
from statistics import median

import lxml.html
import psutil

from auditor.results.class_folder import ClassFolder
from auditor.results.output import write_audit
from reports.grading.grade import grade
from reports.record.model import dump_audit, load_audit
from reports.staff.evidence import certain_faults

SAMPLE = Path(__file__).parents[1] / "tests/reports/fixtures/audit-1.json"
Seconds = tuple[float, float]  # of the wall clock, and of the server's CPU


class Desk:
    """A server that we started, and a client that was let in."""

    def __init__(self, root: Path) -> None:
        started, command = time.perf_counter(), [sys.executable, "-m", "auditor", "serve", str(root)]
        self.process = psutil.Popen(command, stdout=subprocess.PIPE, encoding="utf-8")
        address = next(line for line in self.process.stdout if line.startswith("http")).strip()
        self.origin = address.partition("/?")[0]
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
        self.opener.open(address).read()
        self.start_up: Seconds = time.perf_counter() - started, self.cpu()

    def cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def dismiss(self, name: str, finding: str, reason: str, for_all: bool = False) -> tuple[Seconds, int]:
        """Dismiss a fault. Return the time from sending until the next page has come, and the number of students."""
        address = f"{self.origin}/student?{urllib.parse.urlencode({'name': name, 'finding': finding})}"
        form = lxml.html.fromstring(self.opener.open(address).read().decode()).get_element_by_id("verdict")
        fields = [pair for pair in form.form_values() if pair[0] not in ("choice", "words")]
        fields = [pair for pair in fields if for_all or pair[0] != "other"]
        body = urllib.parse.urlencode([*fields, ("choice", "dismiss"), ("words", reason)]).encode()
        started, cpu = time.perf_counter(), self.cpu()
        if b'id="saved"' not in self.opener.open(urllib.request.Request(address, body, {"Origin": self.origin})).read():
            sys.exit("a decision was not shown as saved")
        return (time.perf_counter() - started, self.cpu() - cpu), 1 + sum(key == "other" for key, _ in fields)

    def stop(self) -> None:
        """End the server and its writer, whose reports nobody will read."""
        for process in [*self.process.children(), self.process]:
            process.kill()
        self.process.communicate()


def make_class(root: Path, records: list[Path], size: int) -> list[tuple[str, str]]:
    """Return each submission's name, with the id of one of its faults."""
    models = [(path, audit) for path in records if certain_faults(audit := grade(load_audit(path)))]
    faults = []
    for number in range(size):
        (path, model), name = models[number % len(models)], f"s{number:03}"
        named = model.model_copy(update={"submission": model.submission.model_copy(update={"name": name})})
        write_audit(root / name, {"audit.json": dump_audit(named)})
        for part in ("sources", "bundle"):
            if (path.parent / part).is_dir():
                shutil.copytree(path.parent / part, root / name / part)
        faults.append((name, certain_faults(model)[0].id))
    ClassFolder.open(root)  # it becomes a class now, and not during the start that is timed
    return faults


def speed(root: Path, faults: list[tuple[str, str]], count: int) -> None:
    desk = Desk(root)
    try:
        print("{} submissions: the first screen after {:.2f} s, {:.2f} CPU s".format(len(faults), *desk.start_up))
        walls, cpus = zip(*(desk.dismiss(*fault, "one")[0] for fault in faults[:count]), strict=True)
        print(f"{count} decisions shown: median {median(walls):.2f} s, worst {max(walls):.2f} s; ", end="")
        print(f"server CPU median {median(cpus):.2f} s, worst {max(cpus):.2f} s")
        (wall, cpu), students = desk.dismiss(*faults[-1], "all", for_all=True)
        print(f"one decision for {students} students: {wall:.2f} s, server CPU {cpu:.2f} s")
    finally:
        desk.stop()


def kills(root: Path, faults: list[tuple[str, str]], count: int) -> None:
    rng, confirmed = random.Random(0), []
    for round in range(count):
        desk = Desk(root)
        desk.dismiss(*faults[0], f"{round} first")  # outside the kill's reach, so that a refusal is not taken for it
        confirmed.append(f"{round} first")
        threading.Timer(rng.uniform(0.5, 2), desk.process.kill).start()
        with suppress(OSError, http.client.HTTPException):
            while True:
                reason = f"{round} {len(confirmed)}"
                desk.dismiss(*rng.choice(faults), reason)
                confirmed.append(reason)
        desk.process.communicate()
    saved = {entry.override.reason for entry in ClassFolder.open(root).decisions.entries()}
    print(f"{count} kills: {len(confirmed)} decisions confirmed, {len(set(confirmed) - saved)} lost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("audits", type=Path, nargs="?")
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--decisions", type=int, default=20)
    parser.add_argument("--kills", type=int, default=0)
    args = parser.parse_args()
    records = sorted(args.audits.glob("*/audit.json")) if args.audits else [SAMPLE]
    with tempfile.TemporaryDirectory() as name:
        speed(Path(name, "large"), make_class(Path(name, "large"), records, args.size), args.decisions)
        if args.kills:
            kills(Path(name, "small"), make_class(Path(name, "small"), records, 3), args.kills)


if __name__ == "__main__":
    main()
