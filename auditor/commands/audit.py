"""`auditor audit`: one submission, end to end."""

import argparse
from pathlib import Path

from rich.console import Console

from auditor.commands.options import add_audit_options, request_from
from auditor.commands.progress import steps
from auditor.results.publishing import audit_into
from reference_impls.common.text import printable
from reports.overrides import load_overrides
from reports.record import Audit
from reports.terminal import verdict


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="체크아웃, bare 저장소, 폴더, zip 파일 또는 git 주소")
    add_audit_options(parser)


def run(args: argparse.Namespace) -> int:
    request = request_from(args)
    overrides = load_overrides(args.overrides) if args.overrides else None
    with steps() as progress:
        audit = audit_into(args.path, args.out, request, overrides, progress)
    announce(audit, args.out)
    return 0


def announce(audit: Audit, out: Path) -> None:
    Console().print(verdict(audit))
    print(f"보고서: {printable(str(out / 'report.html'))}")
