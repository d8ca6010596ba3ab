"""How many of Refactory's wrong programs get a patch, and how many of those patches are right on other inputs.

    python benchmarks/refactory.py DATA [--sample N] [--seed S] [--skip N] [--donors all|staff|none] [--rows FILE]

DATA holds the folders `question_1`, `question_3` and `question_4` of that data set. Each becomes a course with a
driver, the given tests as one case, the reference as its solution, and a generator. The set's correct programs are the
right classmates. A patch is then compared with the reference on 200 further calls, which come from other seeds.
"""

import argparse
import inspect
import json
import statistics
import sys
import tempfile
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from random import Random

from diagnosing import diagnosed

from auditor.course.cases import CourseCase
from auditor.course.model import Assignment
from auditor.intake.submission import open_submission
from auditor.pipeline.request import Request
from auditor.pipeline.session import Session
from reference_impls.common.task import Case, Files, Task
from rules.lab import Experiment, NotChecked
from rules.repair import runner
from rules.repair.diffs import changed_lines, git_diff
from rules.repair.donors import proposing
from rules.repair.languages.python import Python
from rules.subject import Subject

QUESTIONS = ("question_1", "question_3", "question_4")
FURTHER_SEEDS = range(10**6, 10**6 + 200)
DRIVER = """\
import io
import sys

out, sys.stdout = sys.stdout, io.StringIO()
import {module} as answer
{prelude}
vars(answer).update({{name: value for name, value in globals().items() if name not in vars(answer)}})
for line in sys.stdin:
    print(repr(eval(line, vars(answer))), file=out)
sys.stdout = out
"""
COURSE = """\
name = "Refactory"
donors = {donors}
limits = {{ case_cpu = 0.3, probe_cpu = 0.3 }}
[[assignments]]
id = "Q"
title = "Q"
names = ["answer"]
driver = "driver.py"
solution = "solution.py"
reference = ["{python}", "-S", "answers.py"]
generator = ["{python}", "-S", "generator.py"]
cases = [{{ id = "given", inputs."-" = "given.txt" }}]
"""


@dataclass(frozen=True)
class Outcome:
    name: str
    result: str  # "shown", "withheld", "no patch" or "passes already"
    agrees: bool = False
    lines: int = 0
    cpu: float = 0
    diff: str = ""


class SharingSession(Session):
    """The programs of one question share its task, so that each generated input is made once."""

    tasks: dict[Path, tuple[Task, list[CourseCase]]] = {}  # noqa: RUF012

    def prepared(self, assignment: Assignment) -> tuple[Task, list[CourseCase]]:
        folder = self.request.course.folder
        if folder not in self.tasks:
            self.tasks[folder] = self.request.prepare(assignment, {})
        return self.tasks[folder]


def generated_call(question: str, seed: int) -> str:
    """Return a call that the question's description allows."""
    rng = Random(seed)
    numbers = [rng.randint(-5, 12) for _ in range(rng.randint(0, 7))]
    if question == "question_1":
        return f"search({rng.randint(-7, 14)}, {rng.choice((list, tuple))(sorted(set(numbers)))})"
    if question == "question_3":
        return f"remove_extras({[number % 5 for number in numbers]})"
    return f"sort_age({[(rng.choice('MF'), age) for age in rng.sample(range(1, 80), len(numbers))]})"


@cache
def request_for(question: Path, scratch: Path, donors: str) -> Request:
    """Write a question's course."""
    shared = question / "code" / "global.py"
    prelude = shared.read_text() if shared.exists() else ""
    call = f"print(generated_call({question.name!r}, int(sys.argv[1])))"
    files = {
        "course.toml": COURSE.format(python=sys.executable, donors=json.dumps(donors != "none")),
        "driver.py": DRIVER.format(module="answer", prelude=prelude),
        "answers.py": DRIVER.format(module="solution", prelude=prelude),
        "solution.py": (question / "code" / "reference" / "reference.py").read_text(),
        "generator.py": f"import sys\nfrom random import Random\n{inspect.getsource(generated_call)}{call}\n",
        "given.txt": "".join(f"{path.read_text().strip()}\n" for path in sorted(question.glob("ans/input_*.txt"))),
    }
    (scratch / question.name).mkdir()
    for name, text in files.items():
        (scratch / question.name / name).write_text(text)
    right = sorted(question.glob("code/correct/*.py")) if donors == "all" else []
    request = Request.build(scratch / question.name / "course.toml", budget=0)
    return replace(request, classmates={"Q": tuple({"answer.py": path.read_text()} for path in right)})


def agrees(subject: Subject, patch: Files, question: Path) -> bool:
    reference = {subject.entry: (question / "code" / "reference" / "reference.py").read_bytes()}
    case = Case("further", (), {"-": "\n".join(generated_call(question.name, s) for s in FURTHER_SEEDS).encode()})
    ours, theirs = (subject.lab.run(Experiment(case, patch=files), 2) for files in (patch, reference))
    assert theirs.ok and len(theirs.stdout.splitlines()) == len(FURTHER_SEEDS), theirs.stderr
    return ours.ok and ours.stdout == theirs.stdout


def measure(program: Path, request: Request, folder: Path) -> Outcome:
    folder.mkdir()
    (folder / "answer.py").write_bytes(program.read_bytes())
    with open_submission(str(folder), request.selection) as opened:
        session = SharingSession(opened, request)
        try:
            if all(trial.is_right for trial in session.subject("Q").required):
                return Outcome(program.stem, "passes already")
            subject, diagnosis, cpu = diagnosed(session, "Q", is_brief=True)
        except NotChecked:
            return Outcome(program.stem, "no patch")
        patch, files = diagnosis.patch or diagnosis.withheld, subject.project.files
        if not patch:
            return Outcome(program.stem, "no patch", cpu=cpu)
        is_right = agrees(subject, patch, program.parents[2])
        result = "shown" if diagnosis.patch else "withheld"
        return Outcome(program.stem, result, is_right, changed_lines(files, patch), cpu, git_diff(files, patch))


def economize(search_cpu: float) -> None:
    """Cut the searches and the endless runs short, and let all small runs share a process. No check is left out."""
    runner.CPU_FOR["search"], runner._GENEROUS_LIMIT, proposing._CPU = search_cpu, 0.3, 1.5
    run = Python.run
    Python.run = lambda self, case, chain, limit, is_small, _=False: run(self, case, chain, limit, is_small, True)


def summary(outcomes: list[Outcome]) -> str:
    wrong = [each for each in outcomes if each.result != "passes already"]
    right = [each for each in wrong if each.agrees]
    counts = {
        "get a patch that agrees on the further calls": len(right),
        "get such a patch of at most three lines": sum(each.lines <= 3 for each in right),
        "are shown such a patch": sum(each.lines <= 3 and each.result == "shown" for each in right),
        "are shown a patch that does not agree": sum(each.result == "shown" and not each.agrees for each in wrong),
    }
    lines = [f"{len(wrong)} programs fail the given tests: {dict(Counter(each.result for each in wrong))}"]
    lines += [f"{count} ({count / len(wrong):.1%}) {label}" for label, count in counts.items()]
    return "\n".join([*lines, f"median CPU time of a diagnosis: {statistics.median(e.cpu for e in wrong):.1f} s"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sample", type=int, help="so many programs, drawn from all three questions")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skip", type=int, default=0, help="leave out so many of the first programs that are drawn")
    parser.add_argument("--donors", choices=("all", "staff", "none"), default="all")
    parser.add_argument("--lean", type=float, metavar="SECONDS", help="save CPU time, and give the search so much")
    parser.add_argument(
        "--rows", type=Path, help="a file of outcomes, one line of JSON each, which a rerun goes on from"
    )
    args = parser.parse_args()
    if args.lean:
        economize(args.lean)
    programs = [path for name in QUESTIONS for path in sorted((args.data / name / "code" / "wrong").glob("*.py"))]
    Random(args.seed).shuffle(programs)
    saved = args.rows.read_text().splitlines() if args.rows and args.rows.exists() else []
    known = {row["name"]: Outcome(**row) for row in map(json.loads, saved)}
    programs = programs[args.skip :][: args.sample]
    with tempfile.TemporaryDirectory() as scratch:
        for program in (each for each in programs if each.stem not in known):
            request = request_for(program.parents[2], Path(scratch), args.donors)
            outcome = known[program.stem] = measure(program, request, Path(scratch, program.stem))
            print(f"{outcome.name}: {outcome.result}, {outcome.lines} lines, {outcome.cpu:.1f} s", flush=True)
            if args.rows:
                with args.rows.open("a") as rows:
                    print(json.dumps(asdict(outcome)), file=rows)
    print(summary([known[program.stem] for program in programs]))


if __name__ == "__main__":
    main()
