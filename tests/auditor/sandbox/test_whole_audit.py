"""A misbehaving program ends as a stated status, and the submission's other assignment is still graded."""

import json

import pytest

from auditor.cli import main
from auditor.course.model import BUILT_IN
from auditor.sandbox.choose import obstacle
from tests.support.programs import APRIORI, TREE, planted
from tests.support.repositories import write_tree

ENDLESS_LOOP = "while True: pass"
MEMORY_HOG = "held = b'x' * (200 << 20); import time; time.sleep(60)"
LINKED_OUTPUT = "import os; os.symlink(OUTSIDE, sys.argv[3]); return"
READS_OUTSIDE = "print(open(OUTSIDE).read())"


@pytest.mark.parametrize(
    ("tier", "misdeed", "status", "said"),
    [
        ("bubblewrap", ENDLESS_LOOP, "timed-out", "제한 시간"),
        ("landlock", MEMORY_HOG, "failed", "메모리 한도"),
        ("bubblewrap", LINKED_OUTPUT, "failed", "결과를 쓰지 않고"),
        ("landlock", READS_OUTSIDE, "failed", "PermissionError"),
    ],
)
def test_the_rest_of_the_audit_is_intact(tmp_path, monkeypatch, tier, misdeed, status, said):
    if reason := obstacle(tier):
        pytest.skip(reason)
    monkeypatch.setenv("AUDITOR_SANDBOX", tier)
    outside, course, out = tmp_path / "answers.txt", tmp_path / "course.toml", tmp_path / "out"
    outside.write_text("kept from every program")
    limits = "\n[limits]\ncase_cpu = 1\nprobe_cpu = 0.5\nmemory_mib = 128\n"
    course.write_text(BUILT_IN.read_text(encoding="utf-8") + limits, encoding="utf-8")
    source = planted(APRIORI, "def main():\n", f"def main():\n    {misdeed.replace('OUTSIDE', repr(str(outside)))}\n")
    folder = write_tree(tmp_path / "submission", {"hw1/apriori.py": source, "hw2/dt.py": TREE})
    options = ["--course", str(course), "--only", "A1,A2", "--budget", "0", "--out", str(out)]

    assert main(["audit", str(folder), *options]) == 0

    first, second = json.loads((out / "audit.json").read_bytes())["assignments"]
    assert (first["status"], second["status"]) == (status, "ran")
    assert second["score"] > 80
    assert said in (out / "report.md").read_text(encoding="utf-8")
    assert not any(outside.read_bytes() in path.read_bytes() for path in out.rglob("*") if path.is_file())
