"""What a candidate of a compiled program costs in a schema, beside compiling and running it on its own.

    python benchmarks/candidates.py HUMANEVALFIX C_PACK [--programs N]

For each program, all its edits are run on one case. That time includes the builds, the server and the auditor's own
work. The first three edits that compile are then built and run in the ordinary way. Use an empty cache.
"""

import argparse
import json
import tempfile
from pathlib import Path

from c_pack import problem_of
from diagnosing import cpu_seconds
from small_programs import HUMANEVALFIX, Problem, request_for

from auditor.pipeline.session import open_session
from rules.lab import Experiment
from rules.repair.languages.compiled import Compiled

_ORDINARY = 3


def costs(problem: Problem) -> tuple[int, float, float]:
    """Return the number of candidates that compile, and the CPU seconds of one in a schema and on its own."""
    with tempfile.TemporaryDirectory() as scratch:
        request = request_for(problem, Path(scratch), limit=1)
        with open_session(Path(scratch, "submission"), request) as session:
            subject = session.subject("Q")
            case, started = subject.tiny.case, cpu_seconds()
            language = Compiled(subject)
            runs = {edit: language.run(case, (edit,), 0.02, True, True) for edit in language.edits({})}
            built = [edit for edit, run in runs.items() if run.ending != "build-failed"]
            between = cpu_seconds()
            for edit in [edit for edit in built if runs[edit].ok][:_ORDINARY]:
                subject.lab.run(Experiment(case, patch=language.patcher.patch((edit,))), 1)
            return len(built), (between - started) / len(built), (cpu_seconds() - between) / _ORDINARY


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("humanevalfix", type=Path)
    parser.add_argument("c_pack", type=Path)
    parser.add_argument("--programs", type=int, default=3, help="of each language")
    args = parser.parse_args()
    labelled = sorted(args.c_pack.glob("semantically_incorrect_submissions/*/*/*/*/info.md"))
    problems = [problem_of(path.parent, args.c_pack) for path in labelled[::100][: args.programs]]
    for language in ("cpp", "java"):
        rows = (args.humanevalfix / language / "data" / "humanevalpack.jsonl").read_text().splitlines()
        problems += [HUMANEVALFIX[language](json.loads(row)) for row in rows[::40][: args.programs]]
    for problem in problems:
        count, shared, alone = costs(problem)
        print(f"{problem.name}: {count} candidates, {shared * 1000:.1f} ms against {alone * 1000:.0f} ms", end="")
        print(f" (1/{alone / shared:.0f})", flush=True)


if __name__ == "__main__":
    main()
