"""The rules on the output files that were committed beside the code."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.experiments.outputs import Comparison, committed_outputs, comparisons, damage_of, gap
from rules.experiments.sampling import Sampler
from rules.experiments.symptom import number
from rules.finding import Finding, Place, Severity, Skip, Table
from rules.history import Commit
from rules.lab import BudgetSpent, Experiment, Run, if_possible
from rules.numerics.bisection import bisect
from rules.rule import Rule, Stage
from rules.subject import Subject

# A committed output holds impossible values, or is cut off.
DAMAGED_OUTPUT = Rule(
    id="damaged-output",
    name="손상된 결과 파일",
    why="있을 수 없는 값이 들었거나 중간에 끊긴 결과 파일은, 그 파일로 채점하거나 비교하는 사람에게 틀린 점수를 준다.",
    remedy="제출할 코드로 결과 파일을 다시 만들고, 커밋하기 전에 한 번 열어 본다.",
    theme="results",
    minutes=5,
    stage=Stage.CLAIMS,
)


@DAMAGED_OUTPUT.observes
def observe_damage(subject: Subject) -> Iterator[Finding]:
    for output in subject.derived(committed_outputs):
        if not (flaws := damage_of(subject, output)):
            continue
        path = output.paths.get(flaws[0].file or "", output.path)
        commits = subject.history.touching([path]) if subject.history.complete else ()
        sound = [trial for trial in subject.working if trial.case in output.cases]
        detail = [flaw.text for flaw in flaws]
        detail += ["지금의 프로그램은 같은 입력에서 이런 결과를 내지 않는다."] if sound else []
        yield subject.finding(
            DAMAGED_OUTPUT.id,
            Place(path, flaws[0].line),
            title="커밋된 결과 파일이 손상돼 있다",
            # Under the course's own name it passes for the result that was handed in.
            severity="major" if sound and path.rpartition("/")[2] in output.paths else "minor",
            basis="read",
            scope="extra",
            detail=" ".join(detail),
            evidence=tuple(trial.run.evidence("지금의 결과") for trial in sound[:1]),
            commit=commits[-1].id if commits else None,
        )


# The committed outputs are what the code writes. Those that could not be compared are listed here too.
OUTPUT_REPRODUCED = Rule(
    id="output-reproduced",
    name="재현되는 결과 파일",
    why="커밋된 결과 파일이 커밋된 코드에서 그대로 나오면, 코드와 결과가 같은 시점의 것임을 누구나 확인할 수 있다.",
    theme="results",
    stage=Stage.SEARCH,
)

_LIKENESS = {
    "identical": "바이트까지 같다",
    "same-meaning": "표기나 순서, 마지막 자리만 다르다",
    "within-variation": "실행 간 변동 안에서 같다",
}
_MOST_CITED = 5


@OUTPUT_REPRODUCED.examines
def examine_reproduced(subject: Subject) -> Iterator[Finding | Skip]:
    compared = sorted(subject.derived(comparisons), key=lambda comparison: comparison.output.path)
    if same := [(c, c.run) for c in compared if c.state in _LIKENESS and c.run]:
        files = sum(min(len(comparison.output.paths), len(run.outputs)) for comparison, run in same)
        yield subject.finding(
            OUTPUT_REPRODUCED.id,
            title=f"커밋된 결과 파일 {files}개가 지금의 코드로 재현된다",
            severity="strength",
            path=same[0][0].output.path,
            detail="결과 파일에서 입력과 인자를 알아내 다시 실행하고 대조했다.",
            related=tuple(Place(comparison.output.path) for comparison, _ in same[1:_MOST_CITED]),
            tables=(Table(("결과", "명령", "대조"), tuple(_row(subject, *pair) for pair in same)),),
            evidence=tuple(run.evidence(comparison.output.label) for comparison, run in same[:_MOST_CITED]),
        )
    unchecked = defaultdict(list)
    for comparison in compared:
        if comparison.state == "not-checked":
            unchecked[comparison.reason, comparison.remedy].append(comparison.output)
    for (reason, remedy), outputs in unchecked.items():
        more = f" 외 {len(outputs) - 1}건" if len(outputs) > 1 else ""
        yield Skip(f"커밋된 결과 {outputs[0].label}{more}", reason, remedy, subject.assignment)


def _row(subject: Subject, comparison: Comparison, run: Run) -> tuple[str, str, str]:
    case, likeness = run.experiment.case, _LIKENESS[comparison.state]
    if comparison.state == "same-meaning" and comparison.output.files.keys() != run.outputs.keys():
        likeness = "양쪽에 다 있는 파일만 대조했다"
    call = quote(run.command) + ("" if case.id in subject.cases else f" (입력은 {quote(case.id)})")
    return comparison.output.label, call, likeness


# A committed output is not what the course's or the documented command gives.
STALE_OUTPUT = Rule(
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
_MOST_COMMITS = 6
_SMALL = 0.03  # a distance that another platform's tie-breaks or rounding can cause


@STALE_OUTPUT.examines
def examine_stale(subject: Subject) -> Iterator[Finding]:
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
    finding = _stale_finding(subject, comparison, run)
    try:
        current = if_possible(lambda: sampler.run(replace(run.experiment, era="current")))
        if current and _differs(subject, comparison, current) is False:
            text = f"최신 라이브러리에서 실행하면 {_sameness(comparison)} 결과가 나온다."
            return _extended(finding, text, current, severity="note")
        if earlier := _from_commit(subject, sampler, comparison, finding, run.experiment):
            return earlier
    except BudgetSpent:
        return _unexplained(finding, comparison, "CPU 예산이 모자라 예전 커밋과 다른 옵션을 다 실행해 보지 못했다.")
    return _from_search(subject, sampler, comparison, finding, run.experiment.case)


def _differs(subject: Subject, comparison: Comparison, run: Run) -> bool | None:
    """Say whether a run's output is not the committed one. None if it gave no output."""
    distance = gap(subject.task, run, comparison.output.files)
    return None if distance is None else distance > comparison.tolerance


def _sameness(comparison: Comparison) -> str:
    return "실행 간 변동 안에서 이 파일과 같은" if comparison.tolerance else "이 파일과 같은"


def _stale_finding(subject: Subject, comparison: Comparison, run: Run) -> Finding:
    task, case = subject.task, run.experiment.case
    detail = (
        f"{comparison.output.label}의 내용은 {quote(run.command)} 명령의 결과와 {comparison.distance:.1%}만큼 다르다."
    )
    if comparison.variation:
        detail += f" 시드를 바꿔 {comparison.runs}번 실행한 결과끼리의 차이는 {comparison.variation:.1%} 이하다."
    sides = {"커밋된 파일": comparison.output.files, "지금의 코드": run.outputs}
    scores = {name: task.judge(case, files).metrics.get(task.metric) for name, files in sides.items()}
    rows = tuple((name, number(score)) for name, score in scores.items() if score is not None)
    return subject.finding(
        STALE_OUTPUT.id,
        title="커밋된 결과 파일이 지금의 코드가 내는 결과와 다르다",
        severity="minor",
        scope="extra",
        path=comparison.output.path,
        detail=detail,
        tables=(Table(("결과", task.metric_label), rows),) if len(rows) == len(sides) else (),
        evidence=(run.evidence("지금의 코드"),),
        proposed=True,
    )


def _from_commit(
    subject: Subject, sampler: Sampler, comparison: Comparison, finding: Finding, experiment: Experiment
) -> Finding | None:
    """Start with the code as it was when the file was last committed, and go back; then try the later versions."""
    history, output = subject.history, comparison.output
    code = list(history.touching(subject.sources))
    saved = history.touching(output.paths.values())
    if len(code) < 2 or not saved:
        return None
    timeline = [commit.id for commit in history.touching([*subject.sources, *output.paths.values()])]
    before = set(timeline[: timeline.index(saved[-1].id) + 1])
    order = [c for c in reversed(code[:-1]) if c.id in before] + [c for c in code[:-1] if c.id not in before]
    runs: dict[Commit, Run] = {}

    def differs(commit: Commit) -> bool | None:
        run = if_possible(lambda: sampler.run(replace(experiment, commit=commit.id)))
        if run is None:
            return None
        runs[commit] = run
        return _differs(subject, comparison, run)

    producer = next((commit for commit in order[:_MOST_COMMITS] if differs(commit) is False), None)
    if producer is None:
        return None
    finding = replace(finding, title="커밋된 결과 파일이 예전 코드의 결과다")
    text = f"커밋 {quote(producer.id[:7])}의 코드는 {_sameness(comparison)} 결과를 낸다."
    with suppress(BudgetSpent):
        boundary = bisect(code[code.index(producer) :], differs)
        if not boundary.untested:
            finding = replace(finding, commit=boundary.first_bad.id)
            text += f" 결과는 커밋 {quote(boundary.first_bad.id[:7])}에서 달라졌고, 파일은 다시 만들어지지 않았다."
    return _extended(finding, text, runs[producer])


def _from_search(subject: Subject, sampler: Sampler, comparison: Comparison, finding: Finding, case: Case) -> Finding:
    from rules.experiments.recovery import Recovery, argument_axes, estimates, figures, option_axes  # loads NumPy

    options = list(option_axes(subject))
    arguments = argument_axes(subject, case, comparison.output.settled)
    recovery = Recovery(subject, case, comparison.output.files, sampler.run, arguments, options, comparison.tolerance)
    # Where no other arguments bring the reference closer, the program is not run under them either.
    if not (hints := recovery.hints()):
        recovery = replace(recovery, arguments={})
    if not hints and not options:
        return _unexplained(finding, comparison, "이 파일을 만든 코드나 설정은 찾지 못했다.")
    recovery.find(_MOST_RUNS, hints)
    search = recovery.search
    if recovery.run is None:
        cut = " CPU 예산이 모자라 탐색을 끝내지 못했다." if recovery.stopped else ""
        return _unexplained(
            finding, comparison, f"옵션과 인자 {len(search.tried)}가지를 실행했지만 이 파일은 나오지 않았다.{cut}"
        )
    text = (
        f"설정을 탐색하자 {search.runs_to_match}번째 실행인 {quote(recovery.run.command)} 명령이 "
        f"{_sameness(comparison)} 결과를 냈다. 이 값은 추정이다. 실제로 쓴 설정은 다를 수 있다."
    )
    finding = replace(
        finding,
        title="커밋된 결과 파일이 기본값이 아닌 설정으로 재현된다",
        remedy="결과 파일을 만든 명령을 문서에 적거나, 기본 설정으로 파일을 다시 만든다.",
        tables=(*finding.tables, estimates(search)),
        figures=figures(search),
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
