import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

from auditor.cli import main
from tests.support.programs import APRIORI
from tests.support.repositories import commit_trees, git, write_tree
from tests.support.word_count import COURSE, RIGHT, WRONG


def audit(source, out, *options):
    return main(["audit", str(source), "--out", str(out), *map(str, options)])


def saved(out):
    return {path.relative_to(out): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def record(out):
    return json.loads((out / "audit.json").read_bytes())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "그런 파일이나 폴더가 없다"),
        (["corrupt.zip"], "손상된 파일"),
        (["empty"], "빈 제출물"),
        (["student", "--course", "bad.toml"], "TOML"),
        (["student", "--only", "A9"], "과목에 없는 과제"),
        (["student", "--data", "nowhere"], "데이터 폴더가 없다"),
        (["student", "--before", "2026-03-01"], "시간대가 없다"),
        (["student", "--budget", "-1"], "예산"),
        (["student", "--entry", "A1=gone.py"], "제출물에 없다"),
        (["student", "--out", "bad.toml"], "보고서를 쓸 수 없다"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(write_tree(tmp_path, {"corrupt.zip": "PK?", "bad.toml": "=", "student/a.py": "pass"}))
    git(tmp_path, "init", "-q", "empty")
    assert main(["audit", "--out", "out", *arguments]) == 2
    errors = [line for line in capsys.readouterr().err.splitlines() if line.startswith(("auditor:", "Traceback"))]
    assert len(errors) == 1
    assert cause in errors[0]


def test_without_running_there_is_no_grade_and_no_zero(tmp_path):
    assert audit(write_tree(tmp_path / "s", {"apriori.py": APRIORI}), tmp_path / "out", "--no-run", "--only", "A1") == 0
    [result] = record(tmp_path / "out")["assignments"]
    assert (result["entry"], result["status"], result["score"]) == ("apriori.py", "not-checked", None)


def test_an_interrupted_audit_leaves_the_earlier_report_whole(tmp_path, monkeypatch):
    student, out = write_tree(tmp_path / "s", {"wordcount.py": RIGHT}), tmp_path / "out"
    assert audit(student, out, "--course", COURSE) == 0
    before, write_bytes = saved(out), Path.write_bytes

    def interrupted(path, data):
        if out in path.parents and b"<html" in data:
            raise KeyboardInterrupt
        return write_bytes(path, data)

    write_tree(student, {"wordcount.py": WRONG})
    monkeypatch.setattr(Path, "write_bytes", interrupted)
    assert audit(student, out, "--course", COURSE) == 130
    assert saved(out) == before


def test_an_audit_killed_at_random_moments_gives_the_same_grades_afterwards(tmp_path):
    student, chance = write_tree(tmp_path / "s", {"wordcount.py": WRONG}), random.Random(3)
    assert audit(student, tmp_path / "calm", "--course", COURSE) == 0
    command = [sys.executable, "-m", "auditor", "audit", student, "--out", tmp_path / "out", "--course", COURSE]
    environment = os.environ | {"AUDITOR_CACHE": str(tmp_path / "cache")}
    for _ in range(3):
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
            process.stderr.readline()
            time.sleep(chance.random())
            process.kill()
    subprocess.run(command, env=environment, check=True)
    calm, again = ([f["id"] for f in record(out)["findings"]] for out in (tmp_path / "calm", tmp_path / "out"))
    assert (again, record(tmp_path / "out")["score"]) == (calm, record(tmp_path / "calm")["score"])


def test_auditing_again_gives_the_same_files_and_keeps_the_users_own(tmp_path):
    commit_trees(tmp_path / "s", [{"wordcount.py": WRONG}])
    out = write_tree(tmp_path / "s/out", {"notes.txt": "mine"})
    audit(tmp_path / "s", out, "--course", COURSE)
    before = saved(out)
    audit(tmp_path / "s", out, "--course", COURSE)
    assert saved(out) == before
    assert before[Path("notes.txt")] == b"mine"
    assert record(out)["submission"]["uncommitted"] == []


def test_a_required_case_that_never_ends_fails_against_the_courses_limit(tmp_path):
    course = "name = 'x'\nlimits = { case_cpu = 0.2, probe_cpu = 0.2 }\n[[assignments]]\nid = 'H'\ntitle = 't'\n"
    course += "[[assignments.cases]]\nid = 'a'\nanswers.'-' = 'course.toml'\n"
    write_tree(tmp_path, {"course.toml": course, "s/main.py": "while True:\n    pass\n"})
    assert audit(tmp_path / "s", tmp_path / "out", "--course", tmp_path / "course.toml") == 0
    [result] = record(tmp_path / "out")["assignments"]
    assert (result["status"], result["score"]) == ("failed", 0)
