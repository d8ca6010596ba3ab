"""How often a small faulty program with only its given tests gets the right line and a verified patch.

    python benchmarks/small_programs.py [--humanevalfix DIR] [--quixbugs DIR] [--language python] [--only NAME...]

The first DIR holds `python/data/humanevalpack.jsonl` and its like, of which the even-numbered problems are used. Each
program becomes a course with a driver and no generator, and goes through the diagnosis of an audit. The solution only
supplies the expected outputs and the faulty lines, so nothing can be borrowed from it.
"""

import argparse
import ast
import json
import statistics
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from diagnosing import diagnosed
from drivers import driver_of

from auditor.pipeline.request import Request
from auditor.pipeline.session import open_session
from rules.lab import NotChecked

_MOST_CALLS = 30
_PLAIN = """\
import signal
import sys

import answer


def plain(value):
    if isinstance(value, float):
        return int(value) if value.is_integer() else float("%.5g" % value)
    if isinstance(value, (list, tuple)):
        return type(value)(map(plain, value))
    return value


"""
_DRIVER = _PLAIN + "print(repr(plain(eval(sys.stdin.read(), vars(answer)))))\n"
# This driver answers many calls, with an empty line for one that fails or takes long.
_ANSWERER = (
    _PLAIN
    + """\
signal.signal(signal.SIGVTALRM, lambda *_: 1 / 0)
for call in sys.stdin:
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        print(repr(plain(eval(call, vars(answer)))))
    except Exception:
        print()
"""
)
# This driver prints each call that a problem's own test makes of the solution.
_RECORDER = """\
from answer import *

solution = {name}


def {name}(*arguments):
    print("{name}(%s)" % ", ".join(map(repr, arguments)))
    return solution(*arguments)


import random

random.seed(0)
{test}
"""


@dataclass(frozen=True)
class Problem:
    """`tests` are pairs of standard input and expected output. `driver` is a file's name and text, if there is one."""

    name: str
    file: str
    faulty: str
    mended: str
    tests: list[tuple[str, str]]
    driver: tuple[str, str] | None = None
    donors: tuple[str, ...] = ()  # right programs of classmates
    settings: tuple[str, ...] = ()  # further lines of the assignment in the course file


@dataclass(frozen=True)
class Outcome:
    name: str
    line: int | None  # the one that the report names
    is_right_line: bool
    diff: str  # of a verified patch
    cpu: float


def faulty_lines(problem: Problem) -> set[int]:
    """Return the lines that the fix changes. Where it only adds lines, those on either side count."""
    before, after = ([" ".join(line.split()) for line in text.split("\n")] for text in (problem.faulty, problem.mended))
    lines: set[int] = set()
    for tag, start, end, first, last in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag != "equal" and any(before[start:end]):
            lines.update(range(start + 1, end + 1))
        elif tag != "equal" and any(after[first:last]):
            written = [number for number, line in enumerate(before, 1) if line]
            lines.update([number for number in written if number <= start][-1:])
            lines.update([number for number in written if number > start][:1])
    return lines


def request_for(problem: Problem, folder: Path, limit: float = 0.3) -> Request:
    """Write a problem's course, and its faulty program as a submission."""
    (folder / "submission").mkdir()
    (folder / "submission" / problem.file).write_text(problem.faulty)
    lines = ['name = "Small programs"', f"limits.case_cpu = {limit}", f"limits.probe_cpu = {limit}", "[[assignments]]"]
    lines += ['id = "Q"', 'title = "Q"', f'names = ["{Path(problem.file).stem}"]', *problem.settings]
    if problem.driver:
        (folder / problem.driver[0]).write_text(problem.driver[1])
        lines.append(f'driver = "{problem.driver[0]}"')
    for number, (given, expected) in enumerate(problem.tests):
        (folder / f"{number}.in").write_text(given + "\n")
        (folder / f"{number}.out").write_text(expected + "\n")
        lines += ["[[assignments.cases]]", f'id = "test{number}"']
        lines += [f'inputs."-" = "{number}.in"', f'answers."-" = "{number}.out"']
    (folder / "course.toml").write_text("\n".join(lines))
    request = Request.build(folder / "course.toml", budget=0)
    return replace(request, classmates={"Q": tuple({problem.file: text} for text in problem.donors)})


def printed_by(source: str, driver: str, given: str, files: tuple[str, str] = ("answer.py", "driver.py")) -> list[str]:
    """Run a program in the sandbox, and return the lines that it printed. `files` name it and its driver."""
    problem = Problem("", files[0], source, "", [(given, "?")], (files[1], driver))
    with tempfile.TemporaryDirectory() as scratch:
        request = request_for(problem, Path(scratch), limit=5)
        with open_session(Path(scratch, "submission"), request) as session:
            run = session.subject("Q").tiny.run
    assert run.ok, run.stderr
    return run.stdout.splitlines()


def python_problem(name: str, faulty: str, mended: str, calls: list[str]) -> Problem:
    """A call that the solution cannot answer within the limit is left out."""
    answers = printed_by(mended, _ANSWERER, "\n".join(calls))
    tests = [(call, answer) for call, answer in zip(calls, answers, strict=True) if answer]
    return Problem(name, "answer.py", faulty, mended, tests, ("driver.py", _DRIVER))


def python_from_humanevalfix(row: Mapping[str, str]) -> Problem:
    faulty, mended = (row["declaration"] + row[part] for part in ("buggy_solution", "canonical_solution"))
    calls = printed_by(mended, _RECORDER.format(name=row["entry_point"], test=row["test"]), "")
    return python_problem(row["task_id"], faulty, mended, list(dict.fromkeys(calls))[:_MOST_CALLS])


def python_from_quixbugs(folder: Path, name: str) -> Problem:
    """The text after a program, which holds its description or other solutions, is dropped."""
    paths = (folder / part / f"{name}.py" for part in ("python_programs", "correct_python_programs"))
    faulty, mended = (path.read_text().partition('\n"""')[0] for path in paths)
    rows = map(json.loads, (folder / "json_testcases" / f"{name}.json").read_text().strip().split("\n"))
    form = "list({})" if any(isinstance(node, ast.Yield) for node in ast.walk(ast.parse(mended))) else "{}"
    return python_problem(name, faulty, mended, [form.format(f"{name}({repr(given)[1:-1]})") for given, _ in rows])


def compiled_from_humanevalfix(language: str, file: str, row: Mapping[str, str]) -> Problem:
    """Of the hundred random calls that some tests make, ten are taken. A solution that does not build leaves none."""
    faulty, mended = (row["declaration"] + row[part] for part in ("buggy_solution", "canonical_solution"))
    name, driver = driver_of(row, language)
    try:
        answers = printed_by(mended, driver, "-1", (file, name))
    except NotChecked:
        answers = ["?"]
    tests = [(str(number), answer) for number, answer in enumerate(answers if len(answers) < 100 else answers[:10])]
    return Problem(row["task_id"], file, faulty, mended, tests[:_MOST_CALLS], (name, driver))


# How each set's problems become programs with tests, by the language's name in HumanEvalFix.
HUMANEVALFIX: dict[str, Callable[[Mapping[str, str]], Problem]] = {
    "python": python_from_humanevalfix,
    "cpp": partial(compiled_from_humanevalfix, "c++", "answer.cpp"),
    "java": partial(compiled_from_humanevalfix, "java", "Solution.java"),
}
QUIXBUGS: dict[str, Callable[[Path, str], Problem]] = {"python": python_from_quixbugs}


def problems(args: argparse.Namespace) -> Iterator[Problem]:
    if args.humanevalfix:
        for line in (args.humanevalfix / args.language / "data" / "humanevalpack.jsonl").read_text().splitlines():
            row = json.loads(line)
            number = row["task_id"].partition("/")[2]
            if int(number) % 2 == 0 and (not args.only or number in args.only):
                yield HUMANEVALFIX[args.language](row)
    for path in sorted((args.quixbugs / "json_testcases").glob("*.json")) if args.quixbugs else ():
        if not args.only or path.stem in args.only:
            yield QUIXBUGS[args.language](args.quixbugs, path.stem)


def measure(problem: Problem) -> Outcome:
    """Only the first finding's own place counts, so naming many places gains nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        request = request_for(problem, Path(scratch), limit=1 if problem.file.endswith(".java") else 0.3)
        with open_session(Path(scratch, "submission"), request) as session:
            try:
                subject, diagnosis, cpu = diagnosed(session, "Q")
            except NotChecked:
                return Outcome(problem.name, None, False, "", 0)
    placed = [f for f in subject.findings.values() if f.basis == "proven" and f.scope != "extra" and f.line]
    lead = next(iter([finding for finding in placed if finding.rule == "located-fault"] or placed), None)
    line = lead.line if lead else None
    diff = "".join(cause.fix.diff for cause in diagnosis.causes if cause.fix)
    return Outcome(problem.name, line, line in faulty_lines(problem), diff, cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--humanevalfix", type=Path)
    parser.add_argument("--quixbugs", type=Path)
    parser.add_argument("--language", default="python", choices=HUMANEVALFIX)
    parser.add_argument("--only", nargs="+", help="numbers of HumanEvalFix problems, and names of QuixBugs programs")
    parser.add_argument("--rows", type=Path, help="a file to which each outcome is added, as a line of JSON")
    args = parser.parse_args()
    outcomes = []
    for problem in problems(args):
        outcome = measure(problem)
        outcomes.append(outcome)
        place = "no line" if outcome.line is None else "right line" if outcome.is_right_line else "WRONG line"
        changes = [" ".join(line.split()) for line in outcome.diff.split("\n") if line[:1] in "+-" and line[1:2] == " "]
        print(f"{outcome.name}: {place}, {outcome.cpu:.1f} s, {' | '.join(changes) or 'no patch'}", flush=True)
        if args.rows:
            with args.rows.open("a") as rows:
                print(json.dumps(asdict(outcome)), file=rows)
    located = sum(outcome.is_right_line for outcome in outcomes)
    misplaced = sum(outcome.line is not None for outcome in outcomes) - located
    patched = sum(bool(outcome.diff) for outcome in outcomes)
    print(f"{len(outcomes)} programs: {located} at the right line, {misplaced} at a wrong one, {patched} with a patch")
    print(f"median CPU time of a diagnosis: {statistics.median(outcome.cpu for outcome in outcomes):.1f} s")


if __name__ == "__main__":
    main()
