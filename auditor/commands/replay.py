"""`auditor replay AUDIT_DIR FINDING_ID`: does the evidence come out as it was recorded?"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from auditor.course.model import load_course
from auditor.replay.manifest import results_of
from auditor.replay.repeat import Bundle, Repeat, Verdict, repeat
from auditor.runtimes.provider import Runtimes
from auditor.sandbox.choose import choose_sandbox
from reference_impls.common.errors import InputError
from reference_impls.common.text import printable, quote, titled
from reports.record.environments import changes
from reports.record.model import Audit, load_audit
from rules.finding import Evidence
from rules.lab import Ending, Failure, NotChecked
from rules.numerics.difference import Difference, line_change

_LISTED = 30
_MOST_FILES = 10
_ENDINGS: dict[Ending, str] = {
    "ok": "정상 종료",
    "crashed": "오류로 종료",
    "build-failed": "빌드 실패",
    "timed-out": "시간 초과",
    "out-of-memory": "메모리 초과",
    "output-limit": "출력 한도 초과",
    "process-limit": "프로세스 한도 초과",
}
_VERDICTS: dict[Verdict, tuple[str, str]] = {  # as a sentence, and as the label of a count
    "same": ("기록과 같다", "기록과 같음"),
    "differs": ("기록과 다르다", "기록과 다름"),
    "varies": (
        "판정할 수 없다. 기록과 다르지만, 같은 조건으로 두 번 실행한 결과끼리도 다르다",
        "실행마다 달라 판정하지 못함",
    ),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="AUDIT_DIR", type=Path, help="보고서 폴더")
    parser.add_argument("finding", metavar="FINDING_ID", help="지적 사항의 id. 과제 id를 주면 그 케이스들을 실행한다")
    parser.add_argument("--course", metavar="FILE", type=Path, help="묶음에 없는 채점 코드를 가져올 과목 파일")
    parser.add_argument("--allow-large", action="store_true", help="torch처럼 큰 라이브러리도 설치한다")
    parser.add_argument("--no-sandbox", action="store_true", help="샌드박스가 없으면 격리 없이 실행한다")


def run(args: argparse.Namespace) -> int:
    title, evidence = _evidence(load_audit(args.folder), args.finding)
    bundle = Bundle(args.folder if args.folder.is_dir() else args.folder.parent)
    course = load_course(args.course) if args.course else None
    print(printable(title))
    verdicts = []
    try:
        sandbox = choose_sandbox(args.no_sandbox)
        runtimes = Runtimes(sandbox, args.allow_large)
        for number, item in enumerate(evidence, 1):
            recorded = bundle.recorded(item.run, course)
            print(printable(f"\n[{number}/{len(evidence)}] {item.label}: {quote(item.command, 400)}"), flush=True)
            done = repeat(recorded, runtimes.restore(recorded.recipe.environment), sandbox)
            print("\n".join(f"  {line}" for line in _account(done)))
            verdicts.append(done.verdict)
    except NotChecked as error:
        raise InputError(f"다시 실행하지 못했다. {error.reason} {error.remedy}") from error
    except OSError as error:
        raise InputError(f"묶음의 파일을 임시 폴더에 풀지 못했다 ({error.strerror}).") from error
    print(f"\n{_conclusion(verdicts)}")
    return 0 if set(verdicts) == {"same"} else 1


def _evidence(audit: Audit, name: str) -> tuple[str, list[Evidence]]:
    """A finding may be named by the start of its id."""
    if result := audit.result(name):
        cases = [Evidence(case.id, case.command, case.run, case.status) for case in result.cases if case.run]
        if not cases:
            raise InputError(f"{name} 과제는 감사할 때 실행하지 않아 다시 실행할 것이 없다.")
        return titled(result.id, result.title), cases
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


def _account(done: Repeat) -> Iterator[str]:
    expected, product = done.recorded.expected, done.product
    yield f"판정: {_VERDICTS[done.verdict][0]}."
    yield f"기록: {_ended(expected.ending, expected.cpu, expected.failure)}"
    yield f"지금: {_ended(product.ending, product.cpu, product.failure)}"
    results = results_of(product)
    worst_first = sorted(done.differences.items(), key=lambda item: -item[1])
    for name, difference in worst_first[:_MOST_FILES]:
        absent = "이번에는 없음" if name not in results else "기록에는 없음" if name not in expected.results else ""
        yield f"{quote(name)}: {absent or difference.label}"
        if difference == Difference.DIFFERENT and not absent and name in done.recorded.results:
            change = line_change({name: done.recorded.results[name]}, {name: results[name]})
            if change:
                yield f"  {change.total:,}행 중 {change.changed:,}행이 다르다. 첫 차이는 {change.line}행이다."
                yield f"  기록 {quote(change.before)}, 지금 {quote(change.after)}"
    for name, before, after in changes(done.recorded.recipe.environment, done.environment):
        yield f"환경 차이: {quote(name)} 기록 {quote(before)}, 지금 {quote(after)}"


def _conclusion(verdicts: Sequence[Verdict]) -> str:
    if set(verdicts) == {"same"}:
        return f"실행 {len(verdicts)}개가 모두 기록대로 재현됐다."
    parts = [f"{label} {verdicts.count(v)}개" for v, (_, label) in _VERDICTS.items() if v in verdicts]
    return f"실행 {len(verdicts)}개 중 {', '.join(parts)}."


def _ended(ending: Ending, cpu: float, failure: Failure | None) -> str:
    text = f"{_ENDINGS[ending]}, CPU {cpu:.2f}초"
    if failure is None:
        return text
    where = f" ({quote(f'{failure.place.path}:{failure.place.line}')})" if failure.place else ""
    return f"{text}, {quote(f'{failure.kind}: {failure.message}')}{where}"
