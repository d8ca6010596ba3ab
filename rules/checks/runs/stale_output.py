"""A committed output is not what the course's or the documented command gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from reference_impls.common.text import quote
from rules.experiments.outputs.ancestry import Ancestor, ancestor
from rules.experiments.outputs.comparison import Comparison, comparisons, gap
from rules.experiments.sampling import Sampler
from rules.finding import Finding, Severity, Table
from rules.lab import BudgetSpent, Run, if_possible
from rules.rule import Rule, Stage
from rules.subject import Subject

if TYPE_CHECKING:
    from rules.experiments.outputs.recovery import Recovery


RULE = Rule(
    id="stale-output",
    name="재현되지 않는 결과 파일",
    why="코드와 함께 커밋된 결과 파일이 그 코드에서 나오지 않으면, 어느 쪽이 제출하려던 것인지 알 수 없다.",
    remedy="제출할 코드로 결과 파일을 다시 만들거나, 저장소에서 뺀다.",
    theme="results",
    minutes=5,
    stage=Stage.SEARCH,
)


_SHARE = 0.9  # of the budget that is left; no rule comes after this one
_MOST_RUNS = 60
_SMALL = 0.03  # a distance that another platform's tie-breaks or rounding can cause


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    different = [(c, c.run) for c in subject.derived(comparisons) if c.state == "different" and c.run]
    explained: dict[tuple[bytes, ...], Finding] = {}
    for done, (comparison, run) in enumerate(different):
        content = tuple(comparison.output.files.values())
        if content in explained:
            yield replace(explained[content], id="", path=comparison.output.path, cause=explained[content].id)
            continue
        sampler = Sampler(subject, _SHARE / (len(different) - done))
        explained[content] = _explained(subject, sampler, comparison, run)
        yield explained[content]


def _explained(subject: Subject, sampler: Sampler, comparison: Comparison, run: Run) -> Finding:
    """The cheapest explanations first: today's libraries, an earlier commit, then other settings."""
    finding = _finding(subject, comparison, run)
    try:
        if drifted := _on_current_libraries(subject, sampler, comparison, run):
            return _extended(finding, "최신 라이브러리에서 실행하면 이 파일이 그대로 나온다.", drifted, severity="note")
        if found := ancestor(subject, sampler, comparison, run.experiment):
            return _from_commit(finding, found)
    except BudgetSpent:
        return _unexplained(finding, comparison, "CPU 예산이 모자라 예전 커밋과 다른 옵션을 다 실행해 보지 못했다.")
    recovery = _searched(subject, sampler, comparison, run)
    if recovery is None:
        return _unexplained(finding, comparison, "이 파일을 만든 코드나 설정은 찾지 못했다.")
    return _from_search(finding, comparison, recovery)


def _finding(subject: Subject, comparison: Comparison, run: Run) -> Finding:
    task, case = subject.task, run.experiment.case
    detail = (
        f"{comparison.output.label}의 내용은 {quote(run.command)} 명령의 결과와 {comparison.distance:.1%}만큼 다르다."
    )
    if comparison.variation:
        detail += f" 시드를 바꿔 {comparison.runs}번 실행한 결과끼리의 차이는 {comparison.variation:.1%} 이하다."
    sides = {"커밋된 파일": comparison.output.files, "지금의 코드": run.outputs}
    scores = {name: task.judge(case, files).metrics.get(task.metric) for name, files in sides.items()}
    rows = tuple((name, f"{score:,.4f}".removesuffix(".0000")) for name, score in scores.items() if score is not None)
    return subject.finding(
        RULE.id,
        title="커밋된 결과 파일이 지금의 코드가 내는 결과와 다르다",
        severity="minor",
        scope="extra",
        path=comparison.output.path,
        detail=detail,
        tables=(Table(("결과", task.metric_label), rows),) if len(rows) == len(sides) else (),
        evidence=(run.evidence("지금의 코드"),),
        proposed=True,
    )


def _on_current_libraries(subject: Subject, sampler: Sampler, comparison: Comparison, run: Run) -> Run | None:
    current = if_possible(lambda: sampler.run(replace(run.experiment, era="current")))
    distance = gap(subject.task, current, comparison.output.files) if current else None
    return current if distance is not None and distance <= comparison.tolerance else None


def _searched(subject: Subject, sampler: Sampler, comparison: Comparison, run: Run) -> Recovery | None:
    from rules.experiments.outputs.recovery import Recovery, argument_axes, option_axes

    case, output = run.experiment.case, comparison.output
    options = list(option_axes(subject))
    arguments = argument_axes(subject, case, output.settled)
    recovery = Recovery(subject, case, output.files, sampler.run, arguments, options, comparison.tolerance)
    # Where no other arguments bring the reference closer, the program is not run under them either.
    if not (hints := recovery.hints()):
        recovery = replace(recovery, arguments={})
    if not hints and not options:
        return None
    recovery.find(_MOST_RUNS, hints)
    return recovery


def _from_commit(finding: Finding, found: Ancestor) -> Finding:
    text = f"커밋 {quote(found.producer.id[:7])}의 코드는 이 파일을 그대로 낸다."
    if found.successor:
        text += f" 결과는 커밋 {quote(found.successor.id[:7])}에서 달라졌고, 파일은 다시 만들어지지 않았다."
    finding = replace(
        finding, title="커밋된 결과 파일이 예전 코드의 결과다", commit=found.successor.id if found.successor else None
    )
    return _extended(finding, text, found.run)


def _from_search(finding: Finding, comparison: Comparison, recovery: Recovery) -> Finding:
    from rules.experiments.outputs import display

    search = recovery.search
    if recovery.run is None:
        cut = " CPU 예산이 모자라 탐색을 끝내지 못했다." if recovery.stopped else ""
        return _unexplained(
            finding, comparison, f"옵션과 인자 {len(search.tried)}가지를 실행했지만 이 파일은 나오지 않았다.{cut}"
        )
    text = (
        f"설정을 탐색하자 {search.runs_to_match}번째 실행인 {quote(recovery.run.command)} 명령이 "
        "이 파일과 같은 결과를 냈다. "
        "이 값은 추정이다. 실제로 쓴 설정은 다를 수 있다."
    )
    finding = replace(
        finding,
        title="커밋된 결과 파일이 기록되지 않은 설정으로만 재현된다",
        remedy="결과 파일을 만든 명령을 문서에 적거나, 기본 설정으로 파일을 다시 만든다.",
        tables=(*finding.tables, display.estimates(search)),
        figures=display.figures(search),
    )
    return _extended(finding, text, recovery.run, severity="note")


def _unexplained(finding: Finding, comparison: Comparison, text: str) -> Finding:
    if comparison.distance < _SMALL:
        text += " 차이가 작아서, 실행 환경에 따라 동점 처리나 반올림이 달라진 탓일 수도 있다."
        finding = replace(finding, severity="note")
    return replace(finding, detail=f"{finding.detail} {text}")


def _extended(finding: Finding, text: str, run: Run, severity: Severity | None = None) -> Finding:
    evidence = (*finding.evidence, run.evidence("이 파일을 내는 실행"))
    return replace(finding, detail=f"{finding.detail} {text}", evidence=evidence, severity=severity or finding.severity)
