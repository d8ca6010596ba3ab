"""Classes of small programs that are really audited, and a client that sends what the desk's pages hold."""

import csv
import io
import re
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import lxml.html
from werkzeug.datastructures import MultiDict

from auditor.cli import main
from auditor.cohort.job import perform
from auditor.desk.app import create_app
from auditor.desk.board import Board
from auditor.results.class_folder import ClassFolder
from tests.support.documents import docx, pdf
from tests.support.repositories import write_tree

STATS = """import sys

numbers = [int(word) for word in sys.stdin.read().split()]
total = 0
for number in numbers:
    total += number
print(total)
print(max(numbers))
"""
SMALLEST = STATS.replace("max(", "min(")
CRASHING = STATS.replace("max(numbers)", "max(numbers[0], numbers[1])")
TWICE = "def twice(n):\n    return 2 * n\n"
COURSE = """name = "프로그래밍 기초"
budget = 2
donors = false
[late]
per_day = 10
[[assignments]]
id = "A1"
title = "합과 최댓값"
names = ["stats"]
due = 2026-04-20T23:59:00+09:00
{cases}
[[assignments]]
id = "A2"
title = "두 배"
names = ["twice"]
driver = "driver.py"
support = ["solution.py"]
manual = [{{ id = "writeup", title = "보고서", points = 20 }}]
[[assignments.cases]]
id = "two"
inputs."-" = "two.in"
answers."-" = "two.out"
"""


class Term:
    """A term's folder, with the class at `out`."""

    def __init__(self, root):
        self.root, self.out = root, root / "out"

    def write(self, files):
        write_tree(self.root, files)

    def cases(self, cases, points=None):
        """Write cases, each an input with its answer, and return their part of a course file."""
        text = ""
        for id, (given, answer) in cases.items():
            self.write({f"{id}.in": f"{given}\n", f"{id}.out": f"{answer}\n"})
            text += f'[[assignments.cases]]\nid = "{id}"\ninputs."-" = "{id}.in"\nanswers."-" = "{id}.out"\n'
            text += f"points = {points[id]}\n" if points else ""
        return text

    def run(self, *words):
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
            assert main(list(map(str, words))) == 0, errors.getvalue()

    def cohort(self, download, id, *options, after_each=lambda: None):
        """Grade a download. The programs run in the sandbox; only the workers' processes are spared."""

        def run_here(jobs, request, workers):
            for job in jobs:
                yield perform(job, request)
                after_each()

        usual = ("--out", self.out, "--course", self.root / "course.toml", "--only", id)
        with patch("auditor.commands.cohort.run_locally", run_here):
            self.run("cohort", self.root / download, *usual, *options)

    def exported(self, id):
        """Return the cells of a gradebook that is filled now, by submission."""
        names = ClassFolder(self.out).members()
        links = "submission,id\n" + "".join(f"{name},id-{name}\n" for name in names)
        self.write({"book.csv": "학번,점수\n" + "".join(f"id-{name},\n" for name in names), "links.csv": links})
        files = (self.root / "book.csv", "--roster", self.root / "links.csv", "--out", self.root / "filled.csv")
        self.run("gradebook", self.out, *files, "--column", "점수", "--points", "100", "--assignment", id, "--force")
        rows = csv.DictReader(io.StringIO((self.root / "filled.csv").read_text(encoding="utf-8-sig")))
        return {row["학번"].removeprefix("id-"): float(row["점수"]) if row["점수"] else None for row in rows}

    def report(self, name):
        """Return the text of a student's report, once it is rewritten as the desk's writer does."""
        ClassFolder(self.out).refresh([name])
        return lxml.html.parse(self.out / name / "report.html").getroot().body.text_content()


def small_class(root):
    """In A1, 01 to 03 share a fault, 03 is late, 04 has no time, 05 cannot be run and 06 cannot be opened.

    In A2, 01 and 02 have written reports, and 02 imports the staff's solution. 07 is only on the roster.
    """
    term = Term(root)
    lists = {"a": [1, 2, 3], "b": [5], "c": [-4, -2], "d": [0, 7, 7]}
    cases = term.cases({id: (" ".join(map(str, one)), f"{sum(one)}\n{max(one)}") for id, one in lists.items()})
    days = {"01": 19, "02": 19, "03": 21, "05": 19}
    people = [f"{letter}학생" for letter in "가나다라마바사"]
    term.write(
        {
            "course.toml": COURSE.format(cases=cases),
            "driver.py": "import solution\nfrom twice import twice\n\nprint(twice(int(input())))\n",
            "solution.py": TWICE,
            "two.in": "2\n",
            "two.out": "4\n",
            "times.csv": "submission,submitted\n"
            + "".join(f"student-{n},2026-04-{d} 12:00\n" for n, d in days.items()),
            "roster.csv": "학번,이름,submission\n"
            + "".join(f"2026000{n},{name},{f'student-0{n}' if n < 7 else ''}\n" for n, name in enumerate(people, 1)),
            "hw1/student-01/hw1_20260001/stats.py": SMALLEST,
            "hw1/student-01/README.md": "# 과제 1\n",
            "hw1/student-02/stats.py": SMALLEST.replace("numbers", "values") + "# <script>alert(1)</script>\n",
            "hw1/student-03/stats.py": SMALLEST,
            "hw1/student-04/stats.py": CRASHING,
            "hw1/student-05/stats.rb": "numbers = STDIN.read.split.map(&:to_i)\nputs numbers.sum, numbers.max\n",
            "hw1/student-05/port.py": STATS,
            "hw1/student-06.zip": b"PK\x03\x04 broken",
            "hw2/student-01/twice.py": TWICE,
            "hw2/student-01/report.pdf": pdf("Report\ntwice(n) returns 2 * n.", "Second page"),
            "hw2/student-02/twice.py": "# borrowed\nfrom solution import twice\n",
            "hw2/student-02/report.docx": docx("# 보고서", "<b>두 배</b>를 돌려준다."),
        }
    )
    term.cohort("hw2", "A2", "--marks-only", "--roster", root / "roster.csv")
    term.cohort("hw1", "A1", "--times", root / "times.csv")
    return term


def marks_in(text):
    """Return the marks after each arrow of an announcement, by submission and assignment. None is a held one."""
    found = re.findall(r"([\w-]+(?:, [\w-]+)*) (A\d): [^→]+ → (?:([\d.]+)점|보류)", text)
    return {(name, id): float(mark) if mark else None for names, id, mark in found for name in names.split(", ")}


class Client:
    """Opens pages and sends their forms, as a browser without the script would."""

    def __init__(self, out, author="조교"):
        self.board = Board(ClassFolder.open(out), author)
        self.http = create_app(self.board, "secret", lambda: None).test_client()
        self.http.get("/?token=secret")

    def open(self, address):
        answer = self.http.get(address)
        assert answer.status_code == 200, answer.text
        return lxml.html.fromstring(answer.text, base_url=address)

    def student(self, name, id="A1"):
        return self.open(f"/student?name={name}&assignment={id}")

    def fault(self, name, id="A1"):
        return self.open(self.student(name, id).xpath("//*[@id='issues']/a/@href")[0])

    def filled(self, page, form, **fields):
        values = page.get_element_by_id(form).form_values()
        return MultiDict(
            [*((key, value) for key, value in values if key not in fields), *MultiDict(fields).items(True)]
        )

    def post(self, address, data):
        return self.http.post(address, data=data, headers={"Origin": "http://localhost"})

    def send(self, page, form, **fields):
        """Save a form, and return its marks, after checking that they were announced so."""
        data = self.filled(page, form, **fields)
        announced, answer = self.post("/announce", data).json["lines"], self.post(page.base_url, data)
        assert answer.status_code == 303, announced
        self.page = self.open(answer.location)
        assert self.page.xpath("//*[@id='saved']/span/text()") == announced
        return marks_in("\n".join(announced))

    def refused(self, page, form, **fields):
        """Send a form that must be refused, and return the page that comes back."""
        answer = self.post(page.base_url, self.filled(page, form, **fields))
        assert answer.status_code == 400
        return lxml.html.fromstring(answer.text, base_url=page.base_url)
