import http.client
import random
import subprocess
import sys
import threading
from urllib.parse import urlencode, urlsplit

from auditor.results.class_folder import ClassFolder
from reports.record.model import load_audit
from tests.support.desk import Client

PAGE = "/student?name=student-01&assignment=A1"


def decide_until_killed(process, address, desk, delay):
    """Send one decision after another, kill the server a moment after the first, and return those it confirmed."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request("GET", f"/?{parts.query}")
    with connection.getresponse() as answer:
        cookie = answer.headers["Set-Cookie"].partition(";")[0]
        answer.read()
    headers = {
        "Cookie": cookie,
        "Origin": f"http://{parts.netloc}",
        "Content-Type": "application/x-www-form-urlencoded",
    }
    confirmed = []
    while True:
        words = f"이유 {len(confirmed)}"
        form = desk.filled(desk.open(PAGE), "adjust", value="-0.01", words=words)
        try:
            connection.request("POST", PAGE, urlencode(form), headers)
            answer = connection.getresponse()
            answer.read()
        except (OSError, http.client.HTTPException):
            return confirmed
        assert answer.status == 303
        confirmed.append(words)
        if len(confirmed) == 1:
            threading.Timer(delay, process.kill).start()


def test_a_kill_loses_no_confirmed_decision_and_the_reports_follow(term):
    command = [sys.executable, "-m", "auditor", "serve", str(term.out)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            address = next(line for line in process.stdout if line.startswith("http")).strip()
            confirmed = decide_until_killed(process, address, Client(term.out), random.Random(0).uniform(0, 0.2))
        finally:
            process.kill()
        assert process.communicate()[1] == ""  # the pipes close when its writer has ended too
    saved = [entry.override.reason for entry in ClassFolder(term.out).decisions.in_force() if entry.override.adjust]
    assert saved[: len(confirmed)] == confirmed and len(saved) <= len(confirmed) + 1
    assert load_audit(term.out / "student-01").assignments[0].score <= 25 - len(confirmed) / 100 + 1e-9
