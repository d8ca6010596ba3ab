import http.client
import json
import random
import threading
from urllib.parse import urlencode, urlsplit

from auditor.results.class_folder import ClassFolder


def decide_until_killed(process, address, target, label, delay):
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
        words = f"{label} {len(confirmed)}"
        form = {"target": target, "action": "adjust", "value": "-0.01", "words": words}
        try:
            connection.request("POST", "/decide?name=a", urlencode(form), headers)
            answer = connection.getresponse()
            answer.read()
        except (OSError, http.client.HTTPException):
            return confirmed
        assert answer.status == 303
        confirmed.append(words)
        if len(confirmed) == 1:
            threading.Timer(delay, process.kill).start()


def test_a_kill_loses_no_confirmed_decision_and_the_reports_follow(room, serve):
    room.write({"in/a/A1.py": "x = 1"})
    room.cohort()
    target = json.dumps(["a", "A1", "", ClassFolder.open(room.out).record("a").submission.fingerprint])
    confirmed, rng = [], random.Random(0)
    for round in range(2):
        process, address = serve()
        confirmed += decide_until_killed(process, address, target, round, rng.uniform(0, 0.2))
        assert process.communicate()[1] == ""
        saved = [entry.override.reason for entry in ClassFolder.open(room.out).decisions.in_force()]
        assert set(confirmed) <= set(saved) and len(saved) <= len(confirmed) + round + 1
        assert room.scores("a")["A1"] <= 100 - len(confirmed) / 100 + 1e-9
