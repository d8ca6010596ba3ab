"""The committed outputs are what the code writes. Those that could not be compared are listed here too."""

from collections import defaultdict
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.experiments.outputs.comparison import Comparison, comparisons
from rules.finding import Finding, Place, Skip, Table
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="output-reproduced",
    name="재현되는 결과 파일",
    why="커밋된 결과 파일이 커밋된 코드에서 그대로 나오면, 코드와 결과가 같은 시점의 것임을 누구나 확인할 수 있다.",
    theme="results",
    stage=Stage.SEARCH,
)


_LIKENESS = {
    "identical": "바이트까지 같다",
    "same-meaning": "표기나 순서만 다르다",
    "within-variation": "실행 간 변동 안에서 같다",
}
_MOST_CITED = 5


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding | Skip]:
    compared = sorted(subject.derived(comparisons), key=lambda comparison: comparison.output.path)
    if same := [(c, c.run) for c in compared if c.state in _LIKENESS and c.run]:
        files = sum(len(comparison.output.paths) for comparison, _ in same)
        rows = [(c.output.label, _call(subject, c), _LIKENESS[c.state]) for c, _ in same]
        yield subject.finding(
            RULE.id,
            title=f"커밋된 결과 파일 {files}개가 지금의 코드로 재현된다",
            severity="strength",
            path=same[0][0].output.path,
            detail="결과 파일에서 입력과 인자를 알아내 다시 실행하고 대조했다.",
            related=tuple(Place(comparison.output.path) for comparison, _ in same[1:_MOST_CITED]),
            tables=(Table(("결과", "명령", "대조"), tuple(rows)),),
            evidence=tuple(run.evidence(comparison.output.label) for comparison, run in same[:_MOST_CITED]),
        )
    unchecked = defaultdict(list)
    for comparison in compared:
        if comparison.state == "not-checked":
            unchecked[comparison.reason, comparison.remedy].append(comparison.output)
    for (reason, remedy), outputs in unchecked.items():
        more = f" 외 {len(outputs) - 1}건" if len(outputs) > 1 else ""
        yield Skip(f"커밋된 결과 {outputs[0].label}{more}", reason, remedy, subject.assignment)


def _call(subject: Subject, comparison: Comparison) -> str:
    assert comparison.run
    case = comparison.run.experiment.case
    return quote(comparison.run.command) + ("" if case.id in subject.cases else f" (입력은 {quote(case.id)})")
