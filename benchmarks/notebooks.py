"""Sets `auditor repro` beside `jupyter nbconvert --execute`: do they agree on which cells' outputs changed?

    python benchmarks/notebooks.py NOTEBOOK... [--python 3.11]

Both run in the sandbox, in one environment. For nbconvert, a cell has changed if its printed text, the plain text of
its values or its exception differs from the saved one, apart from white space, addresses and pictures. Each notebook
is compared as it was saved, and once more after nbconvert has renewed it, when nothing but chance can differ.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from auditor.course.model import Limits
from auditor.intake.submission import Selection, open_submission
from auditor.lab.workshop import Workshop
from auditor.notebooks.lab import Allowance, KernelLab
from auditor.runtimes.installer import install
from auditor.runtimes.needs import Needs
from auditor.runtimes.provider import Runtimes
from auditor.runtimes.resolver import resolve
from auditor.sandbox import job
from auditor.sandbox.choose import choose_sandbox
from auditor.sandbox.workspace import workspace
from rules.notebooks.checking import check_notebook
from rules.source.project import Project

CPU = 60
CHANGED = ("stale", "random", "environment", "fails")
NBCONVERT = "-m nbconvert --to notebook --execute --allow-errors --stdout --KernelManager.transport=ipc"


def text_of(cell: dict[str, Any]) -> str:
    outputs = [output for output in cell.get("outputs", ()) if "image/png" not in output.get("data", {})]
    printed = "".join("".join(output["text"]) for output in outputs if output.get("name") == "stdout")
    values = "".join("".join(o.get("data", {}).get("text/plain", "")) + o.get("ename", "") for o in outputs)
    return re.sub(r"\s+|0x[0-9a-fA-F]+", "", printed + values)


def executed(lab: KernelLab) -> bytes:
    runtime = lab.runtime("newest")
    pins = resolve(runtime.interpreter, Needs(packages=("nbconvert",)), None).pins | runtime.environment.packages
    folder = install(runtime.interpreter, pins)
    with workspace(lab.files) as space:
        argv = (str(folder / "bin/python"), *NBCONVERT.split(), "--ExecutePreprocessor.kernel_name=python3", lab.path)
        variables = {"PATH": f"{folder}/bin:/usr/bin:/bin", "MPLBACKEND": ""}
        limits, readable = job.Limits(CPU, CPU), (folder, *runtime.readable)
        with_output = ("/bin/sh", "-c", '"$@" > renewed', "sh", *argv)
        lab.workshop.sandbox.run(job.Job(with_output, space.path, space.root, limits, variables, readable=readable))
        return (space.root / "renewed").read_bytes()


def compare(lab: KernelLab, tally: Counter[str]) -> bytes:
    renewed = executed(lab)
    saved, fresh = (json.loads(data)["cells"] for data in (lab.files[lab.path], renewed))
    for cell in check_notebook(lab).cells:
        before, after = text_of(saved[cell.cell - 1]), text_of(fresh[cell.cell - 1])
        if not before:
            continue
        if cell.verdict == "not-checked":
            tally["not checked"] += 1
        elif (cell.verdict in CHANGED) == (before != after):
            tally["both changed" if before != after else "both same"] += 1
        else:
            tally["only nbconvert" if before != after else "only repro"] += 1
            print(f"  cell {cell.cell}: {cell.verdict}; saved {before[:70]!r}, nbconvert {after[:70]!r}")
    return renewed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path)
    parser.add_argument("--python", help="run all on this Python, so that they share their environments")
    args = parser.parse_args()
    sandbox, as_saved, as_renewed = choose_sandbox(), Counter[str](), Counter[str]()
    for file in args.notebooks:
        print(file.name, flush=True)
        with open_submission(str(file.parent), Selection(working_files=True)) as opened:
            notebook = json.loads(opened.files[file.name])
            if args.python:
                notebook["metadata"]["language_info"]["version"] = args.python
            files = {**opened.files, file.name: json.dumps(notebook).encode()}
            workshop = Workshop(sandbox, Runtimes(sandbox, False), Limits(), Project(files), opened.history)
            lab = KernelLab(workshop, files, file.name, Allowance(CPU))
            compare(replace(lab, files=files | {file.name: compare(lab, as_saved)}), as_renewed)
    print(f"as saved: {dict(as_saved)}\nrenewed: {dict(as_renewed)}")


if __name__ == "__main__":
    main()
