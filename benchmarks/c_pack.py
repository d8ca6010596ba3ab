"""How many of C-Pack-IPAs' wrong C programs with labelled lines get one of those lines, and a verified patch.

    python benchmarks/c_pack.py DATA [--sample N] [--seed S] [--donors] [--rows FILE]

Each exercise becomes a course with its given tests and no generator. As in that course, every blank of the output
counts. A line is right if it is labelled. The label of a missing statement is the line where one could be added, so a
line is also right if the set's own fix changes it, or is the print statement whose missing newline that fix adds.
"""

import argparse
import json
import re
import statistics
from dataclasses import asdict, replace
from pathlib import Path
from random import Random

from small_programs import Problem, faulty_lines, measure

_OF_OUTPUT = {"Incorrect Output", "Presentation Error"}


def listed(info: str, field: str) -> list[str]:
    found = re.search(rf"- {field}: \[(.*)\]", info)
    return [item.strip() for item in found[1].split(",") if item.strip()] if found else []


def problem_of(folder: Path, data: Path) -> Problem:
    paths = (folder / f"{folder.name}{ending}" for ending in (".c", "_fixed.c"))
    faulty, mended = (path.read_text(errors="replace") if path.exists() else "" for path in paths)
    given = sorted((data / "tests" / folder.parts[-3] / folder.parts[-2]).glob("*.in"))
    tests = [(path.read_text(), path.with_suffix(".out").read_text()) for path in given]
    tests = [(given.removesuffix("\n"), expected.removesuffix("\n")) for given, expected in tests]
    return Problem(folder.name, "answer.c", faulty, mended or faulty, tests, settings=("compare.trim = false",))


def classmates_of(folder: Path, data: Path) -> tuple[str, ...]:
    """Return one right program of each other student of that year. The author's own later one is the fix."""
    right = sorted(data.joinpath("correct_submissions", *folder.parts[-4:-1]).glob("**/*stu_*.c"))
    by_student = {path.name.split("-")[1]: path for path in right}
    by_student.pop(folder.name.split("-")[1], None)
    return tuple(path.read_text(errors="replace") for path in by_student.values())


def row_of(folder: Path, data: Path, has_donors: bool) -> dict[str, object]:
    info, problem = (folder / "info.md").read_text(), problem_of(folder, data)
    problem = replace(problem, donors=classmates_of(folder, data) if has_donors else ())
    outcome, labels = measure(problem), listed(info, "faulty_lines")
    is_labelled = outcome.line is not None and (str(outcome.line) in labels or "ALL" in labels)
    adds_newline = problem.mended.count('printf("\\n");') > problem.faulty.count('printf("\\n");')
    is_print = outcome.line is not None and "printf" in problem.faulty.split("\n")[outcome.line - 1]
    return asdict(outcome) | {
        "is_labelled": is_labelled,
        "is_right_line": is_labelled or outcome.line in faulty_lines(problem) or (adds_newline and is_print),
        "is_of_output": set(listed(info, "fault_types")) <= _OF_OUTPUT,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--donors", action="store_true")
    parser.add_argument("--rows", type=Path, help="a file of outcomes. Those that it holds are not measured again")
    args = parser.parse_args()
    folders = [path.parent for path in sorted(args.data.glob("semantically_incorrect_submissions/*/*/*/*/info.md"))]
    Random(args.seed).shuffle(folders)
    saved = map(json.loads, args.rows.read_text().splitlines()) if args.rows and args.rows.exists() else ()
    known, rows = {row["name"]: row for row in saved}, []
    for folder in folders[: args.sample]:
        rows.append(row := known.get(folder.name) or row_of(folder, args.data, args.donors))
        if folder.name not in known:
            place = "no line" if row["line"] is None else "right line" if row["is_right_line"] else "WRONG line"
            print(f"{folder.name}: {place}, {'a' if row['diff'] else 'no'} patch, {row['cpu']:.1f} s", flush=True)
            if args.rows:
                with args.rows.open("a") as file:
                    print(json.dumps(row), file=file)
    groups = {"all": rows, "output only": [], "others": []}
    for row in rows:
        groups["output only" if row["is_of_output"] else "others"].append(row)
    for name, group in groups.items():
        right, labelled, patched = (
            sum(bool(r[key]) for r in group) for key in ("is_right_line", "is_labelled", "diff")
        )
        wrong = sum(row["line"] is not None for row in group) - right
        print(f"{name}: {len(group)} programs, {right} right ({labelled} labelled), {wrong} wrong, {patched} patches")
    print(f"median CPU time of a diagnosis: {statistics.median(row['cpu'] for row in rows):.1f} s")


if __name__ == "__main__":
    main()
