"""How long the desk takes to save a decision and show the next page, in a large class, and what a kill loses.

python benchmarks/desk.py [AUDITS] [--size 300] [--decisions 20] [--kills 5]

The class repeats the records in AUDITS, a folder that `cohort` wrote, or else a record from the tests.
"""

import argparse
import http.client
import json
import random
import signal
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

import psutil

from auditor.results.class_folder import ClassFolder
from auditor.results.output import write_audit
from reports.grading.grade import grade
from reports.record.model import Audit, dump_audit, load_audit
from reports.staff.fault_kinds import certain_faults

SAMPLE = Path(__file__).parents[1] / "tests/reports/fixtures/audit-1.json"


class Desk:
    """A server that we started, and a client that was let in."""

    def __init__(self, root: Path) -> None:
        command = [sys.executable, "-m", "auditor", "serve", str(root)]
        self.process = psutil.Popen(command, stdout=subprocess.PIPE, encoding="utf-8")
        address = next(line for line in self.process.stdout if line.startswith("http")).strip()
        self.origin = address.partition("/?")[0]
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
        self.first_screen = self.opener.open(address).read().decode()

    def cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def dismiss(self, audits: list[Audit], reason: str) -> tuple[float, float]:
        """Dismiss each one's first fault as one decision. Return the wall and CPU seconds until the page has come."""
        faults = [certain_faults(audit)[0] for audit in audits]
        targets = [
            json.dumps([audit.submission.name, fault.assignment, fault.id, audit.submission.fingerprint])
            for audit, fault in zip(audits, faults, strict=True)
        ]
        form = {"target": targets[0], "other": targets[1:], "all": "on", "action": "dismiss", "words": reason}
        place = urllib.parse.urlencode({"name": audits[0].submission.name, "finding": faults[0].id})
        body = urllib.parse.urlencode(form, doseq=True).encode()
        started, cpu = time.perf_counter(), self.cpu()
        request = urllib.request.Request(f"{self.origin}/decide?{place}", body, {"Origin": self.origin})
        if 'id="saved"' not in self.opener.open(request).read().decode():
            sys.exit("a decision was not shown as saved")
        return time.perf_counter() - started, self.cpu() - cpu


def make_class(root: Path, models: list[Audit], size: int) -> list[Audit]:
    audits = []
    for number in range(size):
        model = models[number % len(models)]
        named = model.submission.model_copy(update={"name": f"s{number:03}"})
        audits.append(model.model_copy(update={"submission": named}))
        write_audit(root / named.name, {"audit.json": dump_audit(audits[-1])})
    return audits


def speed(root: Path, audits: list[Audit], count: int) -> None:
    desk = Desk(root)
    headline = desk.first_screen.partition("<h1>")[2].partition("</h1>")[0]
    print(f"{len(audits)} submissions: start-up {desk.cpu():.1f} CPU s; the first screen says: {headline}")
    walls, cpus = zip(*(desk.dismiss([audit], "one") for audit in audits[:count]), strict=True)
    print(f"{count} decisions saved and shown: wall median {median(walls):.2f} s, worst {max(walls):.2f} s; ", end="")
    print(f"server CPU median {median(cpus):.2f} s, worst {max(cpus):.2f} s")
    many = audits[count : count + 50]
    print(
        "one decision for {} students: wall {:.2f} s, server CPU {:.2f} s".format(len(many), *desk.dismiss(many, "all"))
    )
    desk.process.send_signal(signal.SIGINT)
    desk.process.communicate()


def kills(root: Path, audits: list[Audit], count: int) -> None:
    rng, confirmed = random.Random(0), []
    for round in range(count):
        desk = Desk(root)
        desk.dismiss([audits[0]], f"{round} first")  # outside the kill's reach, so that a refusal is not taken for it
        confirmed.append(f"{round} first")
        threading.Timer(rng.uniform(0.5, 2), desk.process.kill).start()
        with suppress(OSError, http.client.HTTPException):
            while True:
                reason = f"{round} {len(confirmed)}"
                desk.dismiss([rng.choice(audits)], reason)
                confirmed.append(reason)
        desk.process.communicate()
    saved = {entry.override.reason for entry in ClassFolder.open(root).decisions.in_force()}
    print(f"{count} kills: {len(confirmed)} decisions confirmed, {len(set(confirmed) - saved)} lost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("audits", type=Path, nargs="?")
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--decisions", type=int, default=20)
    parser.add_argument("--kills", type=int, default=5)
    args = parser.parse_args()
    records = sorted(args.audits.glob("*/audit.json")) if args.audits else [SAMPLE]
    models = [audit for audit in map(grade, map(load_audit, records)) if certain_faults(audit)]
    with tempfile.TemporaryDirectory() as name:
        speed(Path(name, "large"), make_class(Path(name, "large"), models, args.size), args.decisions)
        if args.kills:
            kills(Path(name, "small"), make_class(Path(name, "small"), models, 3), args.kills)


if __name__ == "__main__":
    main()
