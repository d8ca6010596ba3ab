"""How many of Refactory's wrong programs get a patch, and how many of those patches are right on other inputs.

    python benchmarks/refactory.py DATA [--sample N] [--seed S]

DATA holds the folders `question_1`, `question_3` and `question_4` of that data set. Each becomes a course with a driver
and no generator, so the search sees only the given tests.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from random import Random

from diagnosing import diagnosed

from auditor.pipeline.request import Request
from auditor.pipeline.session import open_session
from reference_impls.common.task import Case, Files
from rules.lab import Experiment, NotChecked
from rules.subject import Subject

QUESTIONS = ("question_1", "question_3", "question_4")
DRIVER = """\
import contextlib
import io
import sys

printed = io.StringIO()
with contextlib.redirect_stdout(printed):
    import answer
{prelude}
vars(answer).update({{name: value for name, value in globals().items() if name not in vars(answer)}})
for line in sys.stdin:
    with contextlib.redirect_stdout(printed):
        value = eval(line, vars(answer))
    print(repr(value))
"""


def write_course(question: Path, folder: Path) -> Path:
    prelude = question / "code" / "global.py"
    (folder / "driver.py").write_text(DRIVER.format(prelude=prelude.read_text() if prelude.exists() else ""))
    lines = ['name = "Refactory"', "limits.case_cpu = 1", "limits.probe_cpu = 1", "[[assignments]]", 'id = "Q"']
    lines += ['title = "Q"', 'names = ["answer"]', 'driver = "driver.py"']
    for given in sorted((question / "ans").glob("input_*.txt")):
        expected = given.with_name(given.name.replace("input", "output"))
        for path in (given, expected):
            (folder / path.name).write_text(path.read_text().strip() + "\n")
        lines += ["[[assignments.cases]]", f'id = "{given.stem}"']
        lines += [f'inputs."-" = "{given.name}"', f'answers."-" = "{expected.name}"']
    (folder / "course.toml").write_text("\n".join(lines))
    return folder / "course.toml"


def generated_calls(question: str, count: int = 200) -> bytes:
    """Return calls that the question's description allows."""
    rng, calls = Random(0), []
    for _ in range(count):
        numbers = [rng.randint(-5, 12) for _ in range(rng.randint(0, 7))]
        if question == "question_1":
            calls.append(f"search({rng.randint(-7, 14)}, {rng.choice((list, tuple))(sorted(set(numbers)))})")
        elif question == "question_3":
            calls.append(f"remove_extras({[number % 5 for number in numbers]})")
        else:
            calls.append(f"sort_age({[(rng.choice('MF'), age) for age in rng.sample(range(1, 80), len(numbers))]})")
    return "\n".join(calls).encode()


def agrees(subject: Subject, patch: Files, question: Path) -> bool:
    reference = {subject.entry: (question / "code" / "reference" / "reference.py").read_bytes()}
    case = Case("generated", (), {"-": generated_calls(question.name)})
    ours, theirs = (subject.lab.run_small(Experiment(case, patch=files), 2) for files in (patch, reference))
    assert theirs.ok, theirs.stderr
    return ours.ok and ours.stdout == theirs.stdout


def measure(program: Path, request: Request, folder: Path) -> tuple[str, float]:
    """Return what came of one program, and the diagnosis's CPU time."""
    folder.mkdir()
    (folder / "answer.py").write_bytes(program.read_bytes())
    with open_session(folder, request) as session:
        try:
            subject, diagnosis, cpu = diagnosed(session, "Q")
        except NotChecked:
            return "not checked", 0
        if all(trial.produced and trial.verdict.quality == "right" for trial in subject.required):
            return "passes already", cpu
        if not diagnosis.patch:
            return "no patch", cpu
        return "agrees" if agrees(subject, diagnosis.patch, program.parents[2]) else "passes the tests only", cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sample", type=int, help="so many programs, drawn from all three questions")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    programs = [path for name in QUESTIONS for path in sorted((args.data / name / "code" / "wrong").glob("*.py"))]
    Random(args.seed).shuffle(programs)
    outcomes, times = [], []
    with tempfile.TemporaryDirectory() as scratch:
        requests = {}
        for name in QUESTIONS:
            Path(scratch, name).mkdir()
            requests[name] = Request.build(write_course(args.data / name, Path(scratch, name)), budget=0)
        for program in programs[: args.sample]:
            outcome, cpu = measure(program, requests[program.parents[2].name], Path(scratch, program.stem))
            print(f"{program.stem}: {outcome} ({cpu:.1f} s)", flush=True)
            if outcome != "passes already":
                outcomes.append(outcome)
                times.append(cpu)
    agreeing = outcomes.count("agrees")
    patched = agreeing + outcomes.count("passes the tests only")
    print(f"{patched} of {len(outcomes)} wrong programs patched ({patched / len(outcomes):.0%})")
    print(f"{agreeing} of those agree with the reference on 200 generated calls")
    print(f"median CPU time of a diagnosis: {statistics.median(times):.1f} s")


if __name__ == "__main__":
    main()
