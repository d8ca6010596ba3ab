"""Grades notebooks with planted NumPy and pandas slips, and the same notebooks with Otter.

    python benchmarks/functions.py WORK marks        # which slips and right rewrites lose points, and the CPU time
    python benchmarks/functions.py WORK lines        # which slips get their line
    python benchmarks/functions.py WORK otter OTTER  # the same notebooks under `OTTER run`, its local mode

`--every N` takes every Nth notebook. Each row is appended to WORK/MODE.jsonl, and one that is there is not run again.
"""

import argparse
import contextlib
import copy
import io
import json
import os
import resource
import shutil
import subprocess
import textwrap
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import psutil
from function_slips import CALLS, DATA, REWRITES, SLIPS, SOLUTION

from auditor import api
from auditor.lab.forks import Forks
from reference_impls.functions.showing import show
from reference_impls.functions.values import encode

SANDBOXED = {}  # CPU seconds by process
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


def cpu():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages) + sum(SANDBOXED.values())


def close_counting(forks, close=Forks.close):
    """The time of a process that dies with its sandbox reaches no parent, so it is read first. Some counts twice."""
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            SANDBOXED[process.pid, process.create_time()] = sum(process.cpu_times()[:4])
    close(forks)


def by_auditor(folder, out, work, is_full):
    shutil.rmtree(out, ignore_errors=True)
    command = ["audit", str(folder), "--course", str(work / "course.toml"), "--out", str(out)]
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        api.main([*command, "--budget", "0"] if is_full else [*command, "--marks-only"])
    record = api.load(out)
    [result] = record["assignments"]
    failed = {
        one["case"].rpartition("-")[0]
        for one in result["observations"]
        if one["verdict"] == "failed" and one["kind"] == "course"
    }
    located = [one for one in record["findings"] if one["rule"] == "located-fault"]
    places = [[one["cell"], one["line"], one["fix"]["status"]] for one in located]
    return {"failed": sorted(failed), "places": places, "status": result["status"]}


def by_otter(folder, out, work, otter):
    out.mkdir(parents=True, exist_ok=True)
    command = [otter, "run", "-a", work / "autograder.zip", "-o", out, folder / "hw.ipynb"]
    path = f"{Path(otter).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, capture_output=True, env={**os.environ, "PATH": path}, check=True)
    tests = json.loads((out / "results.json").read_text())["tests"]
    return {"failed": sorted(test["name"] for test in tests if test.get("score", 1) < test.get("max_score", 0))}


def summary(rows):
    wrong = [row for row in rows if row["kind"] != "right"]
    caught = [row for row in wrong if row["function"] in row["failed"]]
    print(f"caught: {len(caught)} of {len(wrong)}; missed: {[row['name'] for row in wrong if row not in caught]}")
    print(f"charged in another function too: {sum(bool({*row['failed']} - {row['function']}) for row in wrong)}")
    right = [row for row in rows if row["kind"] == "right"]
    print(f"right rewrites charged: {[row['name'] for row in right if row['failed']]} of {len(right)}")
    print(f"CPU seconds a notebook with a slip: {np.mean([row['cpu'] for row in wrong]):.2f}")
    placed = [row for row in wrong if row.get("places")]
    cell = {name: 3 + 2 * number for number, name in enumerate(SOLUTION)}
    hit = [r for r in placed if any(c == cell[r["function"]] and n in r["lines"] for c, n, _ in r["places"])]
    if placed:
        print(f"right line: {len(hit)} {dict(Counter(row['kind'] for row in hit))}")
        print(f"another line: {[row['name'] for row in placed if row not in hit]}")
        print(f"no line: {[row['name'] for row in wrong if row not in placed]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("mode", choices=("marks", "lines", "otter"))
    parser.add_argument("otter", nargs="?")
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    Forks.close = close_counting
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    print(f"lines that the staff write: {write_course(work)} for auditor, {write_otter(work)} for Otter")
    saved = work / f"{args.mode}.jsonl"
    rows = {row["name"]: row for row in map(json.loads, saved.read_text().splitlines())} if saved.exists() else {}
    for name, row, code in [*slips(), *(rewrites() if args.mode == "marks" else ())][:: args.every]:
        if name in rows:
            continue
        folder, out = work / "class" / name, work / args.mode / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "hw.ipynb").write_text(notebook({**SOLUTION, row["function"]: code}))
        started = cpu()
        seen = (
            by_otter(folder, out, work, args.otter)
            if args.otter
            else by_auditor(folder, out, work, args.mode == "lines")
        )
        rows[name] = {"name": name, **row, **seen, "cpu": round(cpu() - started, 2)}
        with saved.open("a") as file:
            file.write(json.dumps(rows[name]) + "\n")
    summary(list(rows.values()))


if __name__ == "__main__":
    main()
