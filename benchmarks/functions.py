"""Grades notebooks with planted NumPy and pandas slips, and the same notebooks with Otter.

    python benchmarks/functions.py WORK marks             # which slips lose points
    python benchmarks/functions.py WORK rewrites          # which right rewrites do
    python benchmarks/functions.py WORK lines             # which slips get their line
    python benchmarks/functions.py WORK otter PYTHON      # Otter's local mode, in the environment of that interpreter
    python benchmarks/functions.py WORK otter-run PYTHON

For CPU time, put `perf stat -e task-clock` in front. `time` misses sandboxes and kernels, which are killed.
"""

import argparse
import copy
import json
import os
import re
import shutil
import subprocess
import textwrap
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import nbformat
import pandas as pd
from function_slips import CALLS, DATA, REWRITES, SLIPS, SOLUTION

from auditor import api
from reference_impls.functions.showing import show
from reference_impls.functions.values import encode

OTTER = """
import json, pathlib, sys
from otter.api import grade_submission
from otter.run.run_autograder.autograder_config import AutograderConfig

for path in map(pathlib.Path, sys.argv[3:]):
    result = grade_submission(str(path), sys.argv[1], quiet=True).to_gradescope_dict(AutograderConfig({}))
    pathlib.Path(sys.argv[2], path.parent.name + ".json").write_text(json.dumps(result))
"""
IMPORTS = "import numpy as np\nimport pandas as pd"


def notebook(functions):
    """Each function has a cell, and a cell that tries it."""
    cells = [IMPORTS, DATA, *(cell for name, code in functions.items() for cell in (code, CALLS[name][0]))]
    made = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    made.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for number, cell in enumerate(made.cells):
        cell.id = f"cell{number}"
    return nbformat.writes(made)


def slips():
    for name, planted in SLIPS.items():
        for number, (kind, old, new) in enumerate(planted):
            code = SOLUTION[name]
            assert code.count(old) == 1, (name, old)
            first = code[: code.index(old)].count("\n") + 1
            lines = list(range(first, first + new.count("\n") + 1))
            yield f"{name}-{number}", {"function": name, "kind": kind, "lines": lines}, code.replace(old, new)


def rewrites():
    for name, bodies in REWRITES.items():
        for number, body in enumerate(bodies):
            code = f"{SOLUTION[name].splitlines()[0]}\n{textwrap.indent(body, '    ')}"
            yield f"{name}-right{number}", {"function": name, "kind": "right"}, code


def write_course(work):
    (work / "solution.ipynb").write_text(notebook(SOLUTION))
    lines = [
        'name = "slips"',
        "donors = false",
        "[[assignments]]",
        'id = "HW"',
        'title = "slips"',
        'solution = "solution.ipynb"',
    ]
    for name, (call, requires) in CALLS.items():
        lines += ["[[assignments.functions]]", f'name = "{name}"', f'calls = ["{call}"]', f'requires = "{requires}"']
    (work / "course.toml").write_text("\n".join(lines) + "\n")
    return len(lines) - 1  # donors are off only because these notebooks are copies of the solution


def write_otter(work):
    """One test for each function makes the same call, and checks the value, its shape, and the arguments afterwards."""
    names, count = {}, 0
    exec("\n".join([IMPORTS, DATA, *SOLUTION.values()]), names)
    with zipfile.ZipFile(work / "autograder.zip", "w") as archive:
        archive.writestr("otter_config.json", "{}")
        for name, (call, _) in CALLS.items():
            arguments = eval(f"(lambda *a: a){call.removeprefix(name)}", names)
            expected = names[name](*copy.deepcopy(arguments))
            is_table = isinstance(expected, pd.DataFrame)
            check = "pd.testing.assert_frame_equal(got, want, check_dtype=False, check_categorical=False)"
            body = [
                f"args = [{', '.join(show(encode(value)) for value in arguments)}]",
                "before = copy.deepcopy(args)",
                f"got, want = {name}(*args), {show(encode(expected))}",
                check if is_table else "assert np.shape(got) == want.shape and np.allclose(got, want)",
                "assert all(str(a) == str(b) for a, b in zip(args, before))",
            ]
            head = ["import copy, numpy as np, pandas as pd", "from otter.test_files import test_case"]
            head += ["OK_FORMAT = False", f'name = "{name}"', "@test_case(points=1)", f"def test_call({name}):"]
            archive.writestr(f"tests/{name}.py", "\n".join([*head, *(f"    {line}" for line in body)]) + "\n")
            count += len(head) + len(body)
    return count


def seen_in(record):
    [result] = record["assignments"]
    failed = [one["case"] for one in result["observations"] if one["verdict"] != "passed" and one["kind"] == "course"]
    located = [one for one in record["findings"] if one["rule"] == "located-fault"]
    places = [[one["cell"], one["line"], one["fix"]["status"]] for one in located]
    return {"failed": sorted({case.rpartition("-")[0] for case in failed}), "cases": failed, "places": places}


def by_auditor(work, mode, folder):
    """A class is marked by `cohort`. The search for lines needs none of the budget for further evidence."""
    out, depth = work / mode, ["--budget", "0"] if mode == "lines" else ["--marks-only"]
    api.main(["cohort", str(folder), "--course", str(work / "course.toml"), "--out", str(out), "--jobs", "1", *depth])
    return {one.name: seen_in(api.load(out / one.name)) for one in folder.iterdir()}


def by_otter(work, mode, folder, python):
    """`otter` grades all in one process, which is its cheapest way. `otter-run` starts its command for each."""
    env = {**os.environ, "PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"}
    notebooks = sorted(folder.glob("*/hw.ipynb"), key=lambda path: path.parent.name[::-1])
    (out := work / mode).mkdir(exist_ok=True)
    if mode == "otter":
        subprocess.run([python, "-c", OTTER, work / "autograder.zip", out, *notebooks], env=env, check=True)
    if mode == "otter-run":
        for path in notebooks:
            subprocess.run(["otter", "run", "-a", work / "autograder.zip", "-o", out, path], env=env, check=True)
            (out / "results.json").rename(out / f"{path.parent.name}.json")
    results = {path.parent.name: json.loads((out / f"{path.parent.name}.json").read_text()) for path in notebooks}
    return {
        name: {"failed": [test["name"] for test in result["tests"] if test.get("score", 1) < test.get("max_score", 0)]}
        for name, result in results.items()
    }


def summary(rows):
    charged = [row for row in rows if row["function"] in row["failed"]]
    print(f"lose points in their function: {len(charged)} of {len(rows)}")
    print(f"the others: {[row['name'] for row in rows if row not in charged]}")
    print(f"lose points in another function: {sum(bool({*row['failed']} - {row['function']}) for row in rows)}")
    cell = {name: 3 + 2 * number for number, name in enumerate(SOLUTION)}
    placed = [row for row in rows if row.get("places")]
    hit = [r for r in placed if any(c == cell[r["function"]] and n in r["lines"] for c, n, _ in r["places"])]
    if placed:
        print(f"right line: {len(hit)} {dict(Counter(row['kind'] for row in hit))}")
        print(f"another line: {[row['name'] for row in placed if row not in hit]}")
        print(f"no line: {[row['name'] for row in rows if row not in placed]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("mode", choices=("marks", "rewrites", "lines", "otter", "otter-run"))
    parser.add_argument("python", nargs="?")
    parser.add_argument("--only", default="", help="a pattern for the names of the notebooks")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    work = args.work.resolve()
    folder = work / "class"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    rows = []
    for name, row, code in rewrites() if args.mode == "rewrites" else slips():
        if re.search(args.only, name):
            (folder / name).mkdir()
            (folder / name / "hw.ipynb").write_text(notebook({**SOLUTION, row["function"]: code}))
            rows.append({"name": name, **row})
    lines = f"lines that the staff write: {write_course(work)} for auditor, {write_otter(work)} for Otter"
    seen = by_otter(work, args.mode, folder, args.python) if args.python else by_auditor(work, args.mode, folder)
    rows = [row | seen[row["name"]] for row in rows]
    (work / f"{args.mode}.json").write_text(json.dumps(rows, indent=1))
    print(lines)
    summary(rows)


if __name__ == "__main__":
    main()
