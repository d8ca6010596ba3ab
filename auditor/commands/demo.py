"""`auditor demo`: build the sample repository and really audit it."""

import argparse
import tempfile
from pathlib import Path

from auditor.commands.progress import announce, steps
from auditor.demo.history import build_sample
from auditor.pipeline.request import Request
from auditor.results.output import write_files
from auditor.results.publishing import audit_into

_BUDGET = 15  # CPU seconds an assignment: enough for these small programs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("auditor-demo"), metavar="DIR", help="보고서를 쓸 폴더")


def run(args: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="auditor-demo-") as scratch, steps() as progress:
        sample = Path(scratch, "sample")
        bundle = build_sample(sample)
        audit, _ = audit_into(str(sample), args.out, Request.build(budget=_BUDGET), progress=progress)
    write_files(args.out, {"sample.bundle": bundle})
    announce(audit, args.out)
    print(f"예제 저장소를 보려면: git clone {args.out / 'sample.bundle'}")
    return 0
