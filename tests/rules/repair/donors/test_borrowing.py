"""Donors and the model, from a course file to what is saved for a student."""

import gzip
import json
import shutil
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from auditor.cli import main
from auditor.cohort.job import perform
from auditor.commands import cohort
from auditor.pipeline.model_server import KEY_VARIABLE, ModelServer
from reference_impls.common.errors import InputError
from reports.record.model import load_audit
from rules.help import Help
from rules.lab import NotChecked
from rules.repair import proposers
from rules.repair.donors.borrowing import Borrowing
from rules.repair.runner import Example, Runner
from tests.support.courses import run_cases, write_course
from tests.support.notebooks import notebook
from tests.support.repositories import write_tree

CASES = {"one": ("[3, 1, 3, 2, 1]", "[3, 1, 2]"), "two": ("[5, 5, 4]", "[5, 4]"), "secret": ("[8231, 8231]", "[8231]")}
DRIVER = "import sys\nfrom unique import unique\nprint(unique(eval(sys.stdin.read())))\n"
RIGHT = """\
# Written by Hong Gildong
def unique(hongs_items):
    hongs_result = []
    for hongs_item in hongs_items:
        if hongs_item not in hongs_result:  # Hong's trick
            hongs_result.append(hongs_item)
    return hongs_result
"""
FORGETFUL = """\
# Written by Sim Cheong
def unique(xs):
    out = []
    for x in xs:
        out.append(x)
    return out
"""
MENDED = FORGETFUL.replace("        out.append", "        if x not in out:\n            out.append")
STUB = "def unique(xs):\n    return xs\n"
ONE_LINER = "def unique(v):\n    return list(dict.fromkeys(v))\n"


@pytest.fixture(autouse=True)
def no_blind_search(monkeypatch):
    """Every patch in these tests is then a borrowed one."""
    monkeypatch.setattr(proposers, "_SEARCH_WORK", 0)


def course_in(folder, settings="", files=None):
    text = f'names = ["unique"]\ndriver = "driver.py"\n{settings}\n'
    files = {"driver.py": DRIVER, **(files or {})}
    for name, (given, answer) in CASES.items():
        text += f'[[assignments.cases]]\nid = "{name}"\nhidden = {json.dumps(name == "secret")}\n'
        text += f'inputs."-" = "{name}.in"\nanswers."-" = "{name}.out"\n'
        files |= {f"{name}.in": given, f"{name}.out": answer}
    return write_course(folder, text, files)


def saved_text(folder):
    """All that is saved in a folder, with its archives opened."""
    parts = []
    for path in (path for path in folder.rglob("*") if path.is_file()):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                parts += map(archive.read, archive.namelist())
        else:
            parts.append(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
    return b"\n".join(parts).decode(errors="replace")


def new_lines(folder):
    fixes = [f.fix for f in load_audit(folder).findings if f.rule == "located-fault" and f.fix.status == "verified"]
    return [line[1:].strip() for fix in fixes for line in fix.diff.splitlines() if line.startswith("+ ")]


def audit(tmp_path, course, program, *options, name="unique.py"):
    student, out = write_tree(tmp_path / "student", {name: program}), tmp_path / "out"
    assert main(["audit", str(student), "--course", str(course), "--out", str(out), "--budget", "0", *options]) == 0
    return out


def test_a_class_lends_a_line_and_nobody_learns_whose_it_was(tmp_path, monkeypatch):
    audited = []

    def in_order(jobs, request, workers):
        for job in jobs:
            done = perform(job, request)
            audited.extend([job.name] * bool(done.outcome))
            yield done

    monkeypatch.setattr(cohort, "run_locally", in_order)
    programs = {"a-forgetful": FORGETFUL, "b-stub": STUB}
    write_tree(tmp_path / "in", {f"{name}/unique.py": text for name, text in programs.items()})
    out = tmp_path / "out"
    command = ["cohort", str(tmp_path / "in"), "--course", str(course_in(tmp_path)), "--out", str(out), "--budget", "0"]
    assert main(command) == 0
    scores = [load_audit(out / name).assignments[0].score for name in programs]
    assert not new_lines(out / "a-forgetful")

    write_tree(tmp_path / "in", {"z-hong/unique.py": RIGHT})  # the only right one comes last
    assert main(command) == 0
    assert new_lines(out / "a-forgetful") == ["if x not in out:", "out.append(x)"]
    assert scores == [load_audit(out / name).assignments[0].score for name in programs]
    assert not [name for name in programs if "hong" in saved_text(out / name).lower()]
    stub = saved_text(out / "b-stub")
    assert "`unique` 함수만 고쳐도" in stub and "tmp.append(" not in stub and "not in tmp" not in stub

    audited.clear()
    assert main(command) == 0 and not audited


@pytest.mark.parametrize(("settings", "lines"), [("", 2), ("donors = false", 0)])
def test_an_audit_borrows_from_the_solution_unless_the_course_forbids_it(tmp_path, settings, lines):
    out = audit(tmp_path, course_in(tmp_path, f'solution = "staff.py"\n{settings}', {"staff.py": RIGHT}), FORGETFUL)
    assert len(new_lines(out)) == lines and "hong" not in saved_text(out).lower()


def test_a_function_in_a_notebook_borrows_from_the_staffs_notebook(tmp_path):
    settings = 'names = ["unique"]\nsolution = "staff.ipynb"\n[[assignments.functions]]\nname = "unique"\n'
    settings += 'calls = ["unique([3, 1, 3, 2, 1])", "unique([5, 5, 4])"]'
    course = write_course(tmp_path, settings, {"staff.ipynb": notebook((RIGHT, None))})
    out = audit(
        tmp_path, course, notebook("# 과제", ("%matplotlib inline", None), (FORGETFUL, None)), name="unique.ipynb"
    )
    saved = saved_text(out)
    assert "`if x not in out:` 줄이 빠져 있다" in saved and "Hong" not in saved and "hongs_result" not in saved


def borrowed(tmp_path, student, donor, forbidden=(), starter=()):
    """Return the programs that would be shown, and whether there is a repair at all."""
    subject = run_cases(course_in(tmp_path), tmp_path / "student", {"unique.py": student})
    runner = Runner(replace(subject, forbidden=forbidden, help=Help(starter=starter)))
    known = [Example(trial.case, "course", strict=True) for trial in subject.required]
    borrowing = Borrowing(runner, known, [{"donor.py": donor}])
    shown = [runner.patcher.text(chain, "unique.py") for chain in borrowing.shown(100)]
    return shown[:1], any(borrowing.withheld(100))


LONG_ONE_LINER = ONE_LINER.replace(
    "    return", "    assert isinstance(v, list) and len(v) >= 0 and v == v\n    return"
)
IDLE_ATTEMPT = FORGETFUL.replace("return out", "return list(out)")
SORTING = "def unique(xs):\n    seen = set(xs)\n    assert len(seen) <= len(xs) and seen\n    return list(seen)\n"
SIGNED = RIGHT.replace("not in hongs_result", "not in hongs_result + [{}]")
FOUR_SLIPS = """\
def unique(xs):
    out = None
    for x in xs[1:]:
        if x in out:
            out.append(xs)
    return out
"""


@pytest.mark.parametrize(
    ("student", "donor", "limits"),
    [
        pytest.param(STUB, ONE_LINER, {}, id="a stub"),
        pytest.param(FOUR_SLIPS, RIGHT, {}, id="four lines"),
        pytest.param(
            SORTING,
            "def unique(v):\n    seen = set(v)\n    return sorted(seen, key=v.index)\n",
            {"forbidden": ("sorted",)},
            id="a forbidden call",
        ),
        pytest.param(FORGETFUL.replace("return out", "return tuple(out)"), ONE_LINER, {}, id="most of the donor"),
        pytest.param(IDLE_ATTEMPT, LONG_ONE_LINER, {}, id="a line that leaves the attempt idle"),
        pytest.param(FORGETFUL, RIGHT, {"starter": ({"unique.py": FORGETFUL},)}, id="an untouched handout"),
    ],
)
def test_a_repair_that_gives_the_solution_away_is_withheld(tmp_path, student, donor, limits):
    assert borrowed(tmp_path, student, donor, **limits) == ([], True)


def test_lines_that_leave_the_repair_unfinished_are_not_shown(tmp_path):
    """Otherwise each new hand-in would bring the next three lines."""
    student = FORGETFUL.replace("    return out", "    out.extend(x for x in xs if x == 4)\n    return out")
    donor = RIGHT.replace("    return", "    hongs_result.extend(x for x in hongs_items if x == 4)\n    return")
    assert borrowed(tmp_path, student, donor) == ([], False)


@pytest.mark.parametrize(("literal", "is_lent"), [('"Gildong"', False), ("2021034567", False), ("-1", True)])
def test_no_text_or_number_that_could_name_the_donor_is_lent(tmp_path, literal, is_lent):
    shown, is_repaired = borrowed(tmp_path, FORGETFUL, SIGNED.format(literal))
    assert is_repaired and bool(shown) == is_lent


def test_only_the_part_that_is_needed_is_taken(tmp_path):
    donor = RIGHT.replace(
        "    hongs_result = []", "    if not hongs_items:\n        return []\n    hongs_result = list()"
    )
    assert borrowed(tmp_path, FORGETFUL, donor)[0] == [MENDED]


@contextmanager
def mock_server(reply):
    """Serve on loopback. `reply` writes the answer to a request, and the requests are kept."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            reply(self)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()


def sending(body, status=200, **headers):
    def reply(handler):
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(body)

    return reply


def saying(text):
    return sending(json.dumps({"choices": [{"message": {"content": text}}]}).encode())


def test_a_model_sees_one_function_and_a_public_input_and_its_patch_is_verified(tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "sesame")
    course = course_in(tmp_path, 'solution = "staff.py"\ndonors = false', {"staff.py": RIGHT})
    with mock_server(saying(f"Here it is:\n```python\n{MENDED.replace('= []', '= list()  # tidier')}```")) as (
        url,
        seen,
    ):
        out = audit(tmp_path, course, FORGETFUL, "--model-url", url, "--model", "tiny")
    [(path, headers, body)] = seen
    question = body["messages"][0]["content"]
    assert (path, headers["Authorization"], body["model"]) == ("/v1/chat/completions", "Bearer sesame", "tiny")
    assert "out.append(x)" in question and "[3, 1, 2]" in question
    assert not [secret for secret in ("8231", "hong", "Cheong") if secret in question]
    assert new_lines(out) == ["if x not in out:", "out.append(x)"]
    saved = saved_text(out)
    assert "언어 모델이 제안한" in saved and not [word for word in ("sesame", url, "tidier") if word in saved]


@pytest.mark.parametrize(
    ("reply", "skips"),
    [
        pytest.param(saying(FORGETFUL.replace("return out", "return out[:3]")), 0, id="a wrong patch"),
        pytest.param(saying(ONE_LINER), 0, id="a whole solution"),
        pytest.param(sending(b"busy", 503), 1, id="an error"),
    ],
)
def test_a_useless_server_costs_no_result(tmp_path, reply, skips):
    with mock_server(reply) as (url, _):
        record = load_audit(audit(tmp_path, course_in(tmp_path), FORGETFUL, "--model-url", url, "--model", "tiny"))
    assert record.assignments[0].score == pytest.approx(0) and not new_lines(tmp_path / "out")
    assert any(finding.counterexample for finding in record.findings)
    assert sum("모델" in skip.what for skip in record.skipped) == skips


@pytest.mark.parametrize(
    "reply",
    [
        sending(b"\xff<html>"),
        sending(b'{"choices": []}'),
        sending(b"[" * 100_000),
        saying(None),
        sending(b"", 307, Location="/elsewhere"),
        lambda handler: handler.wfile.write(b"not http\r\n"),
    ],
)
def test_nonsense_is_no_answer_and_no_redirect_is_followed(reply):
    with mock_server(reply) as (url, seen), pytest.raises(NotChecked):
        ModelServer(url, "tiny").ask("?")
    assert len(seen) == 1


def test_a_server_that_is_down_is_no_answer():
    with mock_server(saying("")) as (url, _):
        pass
    with pytest.raises(NotChecked, match="통신하지 못했다"):
        ModelServer(url, "tiny").ask("?")


def test_a_server_that_never_finishes_is_given_up_and_left_alone():
    finished = threading.Event()

    def drip(handler):
        sending(b"")(handler)
        while not finished.wait(0.01):
            handler.wfile.write(b" ")

    with mock_server(drip) as (url, seen):
        for _ in range(2):
            with pytest.raises(NotChecked, match="제한 시간"):
                ModelServer(f"{url}/slow", "tiny", patience=0.3).ask("?")
        finished.set()
    assert len(seen) <= 1


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("http://127.0.0.1/v1", None),
        (None, "tiny"),
        ("127.0.0.1:8080", "tiny"),
        ("http://127.0.0.1:port", "tiny"),
        ("http://me:key@127.0.0.1/v1", "tiny"),
    ],
)
def test_a_server_must_be_named_in_full(url, name):
    assert ModelServer.named(None, None) is None
    with pytest.raises(InputError):
        ModelServer.named(url, name)


C_PROGRAM = """\
#include <stdio.h>
int main(void) {{
    int {0}, {1} = 0;
    while (scanf("%d", &{0}) == 1) {{
{2}        {1} += {0};
    }}
    printf("%d\\n", {1});
    return 0;
}}
"""


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs a C compiler")
def test_a_c_program_borrows_too(tmp_path):
    settings = 'names = ["sum"]\nsolution = "staff.c"\ncases = [{ id = "a", inputs."-" = "in", answers."-" = "out" }]'
    staff = C_PROGRAM.format("hongs_n", "hongs_sum", "        if (hongs_n % 7 == 3) break; // Hong's end mark\n")
    course = write_course(tmp_path, settings, {"staff.c": staff, "in": "1 5 17 4", "out": "6"})
    out = audit(tmp_path, course, C_PROGRAM.format("x", "total", ""), name="sum.c")
    assert new_lines(out) == ["if (x % 7 == 3) {", "break;", "}"] and "hong" not in saved_text(out).lower()
