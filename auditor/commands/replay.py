"""`auditor replay AUDIT_DIR FINDING_ID`: does the evidence come out as it was recorded?"""

import argparse
from pathlib import Path

from auditor.replay.presentation import account, conclusion
from auditor.replay.reading import Bundle
from auditor.replay.repeat import repeat
from auditor.runtimes.provider import Runtimes
from auditor.sandbox.choose import choose_sandbox
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable, quote
from reports.record.model import Audit, load_audit
from rules.finding import Evidence
from rules.lab import NotChecked

_LISTED = 30


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="AUDIT_DIR", type=Path, help="보고서 폴더")
    parser.add_argument("finding", metavar="FINDING_ID", help="지적 사항의 id. 과제 id를 주면 그 케이스들을 실행한다")
    parser.add_argument("--allow-large", action="store_true", help="torch처럼 큰 라이브러리도 설치한다")
    parser.add_argument("--no-sandbox", action="store_true", help="샌드박스가 없으면 격리 없이 실행한다")


def run(args: argparse.Namespace) -> int:
    title, evidence = _evidence(load_audit(args.folder), args.finding)
    bundle = Bundle(args.folder if args.folder.is_dir() else args.folder.parent)
    print(printable(title))
    verdicts = []
    try:
        sandbox = choose_sandbox(args.no_sandbox)
        runtimes = Runtimes(sandbox, args.allow_large)
        for number, item in enumerate(evidence, 1):
            recorded = bundle.recorded(item.run)
            print(printable(f"\n[{number}/{len(evidence)}] {item.label}: {quote(item.command, 400)}"), flush=True)
            done = repeat(recorded, runtimes.restore(recorded.recipe.environment), sandbox)
            print("\n".join(f"  {line}" for line in account(done)))
            verdicts.append(done.verdict)
    except NotChecked as error:
        raise InputError(f"다시 실행하지 못했다. {error.reason} {error.remedy}") from error
    except OSError as error:
        raise InputError(f"묶음의 파일을 임시 폴더에 풀지 못했다 ({error.strerror}).") from error
    print(f"\n{conclusion(verdicts)}")
    return 0 if set(verdicts) == {"same"} else 1


def _evidence(audit: Audit, name: str) -> tuple[str, list[Evidence]]:
    """A finding may be named by the start of its id."""
    for result in audit.assignments:
        if result.id == name:
            cases = [Evidence(case.id, case.command, case.run, case.status) for case in result.cases if case.run]
            if not cases:
                raise InputError(f"{name} 과제는 감사할 때 실행하지 않아 다시 실행할 것이 없다.")
            return f"{result.id} {result.title}", cases
    exact = [finding for finding in audit.findings if finding.id == name]
    matches = exact or [finding for finding in audit.findings if finding.id.startswith(name)]
    if len(matches) != 1:
        choices = matches or [finding for finding in audit.findings if finding.evidence]
        listing = "".join(f"\n  {finding.id}  {finding.title}" for finding in choices[:_LISTED])
        problem = "여러 지적 사항에 해당한다" if matches else "이 보고서에 없는 id다"
        raise InputError(f"{name}: {problem}." + (f" 다음 중에서 고른다.{listing}" if choices else ""))
    if not matches[0].evidence:
        raise InputError(f"{matches[0].id}: 파일을 읽어서 찾은 지적 사항이어서 다시 실행할 증거가 없다.")
    return matches[0].title, list({evidence.run: evidence for evidence in matches[0].evidence}.values())
