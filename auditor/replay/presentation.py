"""What `auditor replay` prints."""

from collections.abc import Iterator, Sequence

from auditor.replay.manifest import results_of
from auditor.replay.repeat import Repeat, Verdict
from reference_impls.common.text import quote
from reports.record.environments import changes
from rules.lab import Ending, Failure
from rules.numerics.difference import Difference, line_change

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
_VERDICTS: dict[Verdict, str] = {
    "same": "기록과 같다",
    "varies": "판정할 수 없다. 기록과 다르지만, 같은 조건으로 두 번 실행한 결과끼리도 다르다",
    "differs": "기록과 다르다",
}


def account(done: Repeat) -> Iterator[str]:
    expected, product = done.recorded.expected, done.product
    yield f"판정: {_VERDICTS[done.verdict]}."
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


def conclusion(verdicts: Sequence[Verdict]) -> str:
    if set(verdicts) == {"same"}:
        return f"실행 {len(verdicts)}개가 모두 기록대로 재현됐다."
    counts: dict[Verdict, str] = {
        "same": "기록과 같음",
        "differs": "기록과 다름",
        "varies": "실행마다 달라 판정하지 못함",
    }
    parts = [f"{label} {verdicts.count(v)}개" for v, label in counts.items() if v in verdicts]
    return f"실행 {len(verdicts)}개 중 {', '.join(parts)}."


def _ended(ending: Ending, cpu: float, failure: Failure | None) -> str:
    text = f"{_ENDINGS[ending]}, CPU {cpu:.2f}초"
    if failure is None:
        return text
    where = f" ({quote(f'{failure.place.path}:{failure.place.line}')})" if failure.place else ""
    return f"{text}, {quote(f'{failure.kind}: {failure.message}')}{where}"
