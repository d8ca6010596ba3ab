"""The rules on whether a second run of one command gives the same output."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.experiments.repetition import Repetition, Study, compare_runs, fixed_repetition, repetition
from rules.experiments.suspicions import cleared, drawing_places, effects_of, explaining, promoted
from rules.experiments.symptom import input_name, number
from rules.finding import Assessment, Finding, Place, Severity, Table, Withdrawal
from rules.history import Commit
from rules.lab import BudgetSpent, Conditions, Experiment, Run, if_possible
from rules.numerics.bisection import bisect
from rules.numerics.difference import Difference, line_change
from rules.observation import Observation
from rules.rule import Rule, Stage
from rules.subject import Subject
from rules.variation import CONTROL, UNCONTROLLED_REMEDY, Effect, varied

# The first level of reproducibility: the same program, input and environment give the same output.
REPEATABLE = Rule(
    id="repeatable",
    name="반복 가능",
    why="같은 입력에서 늘 같은 출력이 나와야, 코드를 고친 뒤에 생긴 차이가 수정 때문인지 우연인지 가릴 수 있다.",
    theme="variation",
    stage=Stage.VARIATION,
)

_FIXED = "코드, 입력, 인자, 라이브러리"


@REPEATABLE.examines
def assess(subject: Subject) -> Iterator[Finding | Assessment]:
    found = subject.derived(repetition)
    if found is None:
        yield Assessment("repeats", None, _FIXED, "없음", "비교할 두 번째 실행 결과를 얻지 못했다.")
        return
    varied = ", ".join(source.label for source in found.tried)
    if found.difference:
        causes = ", ".join(source.label for source in found.sources)
        unnamed = "원인은 밖에서 고정할 수 없는 것이다." if found.uncontrolled else "원인은 예산 안에서 가리지 못했다."
        detail = f"다시 실행하면 {found.difference.change}. " + (f"원인은 {causes}다." if causes else unnamed)
        yield Assessment("repeats", False, _FIXED, varied, detail)
    elif not found.courses:
        detail = "작은 입력에서는 출력이 바이트까지 같았다. 필수 케이스는 다시 실행하지 못했다."
        yield Assessment("repeats", None, _FIXED, varied, detail)
    else:
        yield Assessment("repeats", True, _FIXED, varied, _steadiness(found))
        # Being steadily wrong, or steady by luck, earns no praise.
        right = all(trial.verdict.quality == "right" for trial in subject.required)
        is_steady = not any(study.variation.witness for study in found.studies)
        if right and is_steady and len(found.courses) == len(subject.required):
            study = found.courses[-1].variation
            yield subject.finding(
                REPEATABLE.id,
                title="다시 실행해도 출력이 바이트까지 같다",
                severity="strength",
                detail=_steadiness(found),
                evidence=(study.control.evidence("기준 실행"), study.last.evidence("조건을 모두 바꾼 실행")),
            )


def _steadiness(found: Repetition) -> str:
    cases = ", ".join(quote(study.case.id) for study in found.courses)
    runs = sum(study.variation.runs for study in found.courses)
    if machine := dict.fromkeys(source.label for study in found.courses for source in study.variation.sources):
        return f"{cases} 케이스의 출력은 같은 컴퓨터에서는 그대로다. {', '.join(machine)} 조건을 바꿀 때만 달라진다."
    account = f"조건을 바꿔 가며 {cases} 케이스를 모두 {runs}번 실행했고, 출력이 바이트까지 같았다."
    if found.tiny and found.tiny.difference:
        account += f" 다만 따로 만든 작은 입력에서는 {found.tiny.difference.change}."
    return account


# Two runs of one command differ: why, by how much, at which line, and since which commit.
UNSTABLE_OUTPUT = Rule(
    id="unstable-output",
    name="실행마다 달라지는 출력",
    why="같은 입력에서 출력이 달라지면 커밋한 결과를 다시 만들 수 없고, 고친 뒤의 차이가 수정 때문인지 알 수 없다.",
    remedy="난수 생성기에는 시드를 주고, 집합과 파일 목록은 정렬한 뒤에 쓴다. `auditor repro` 명령으로 확인할 수 있다.",
    theme="variation",
    minutes=5,
    stage=Stage.VARIATION,
    kind="repeat",
    symptom="varying",
)

_MOST_PLACES = 4


@UNSTABLE_OUTPUT.observes
def observe_variation(subject: Subject) -> Iterator[Finding | Observation]:
    found = subject.derived(fixed_repetition)
    if found is None:
        return
    yield from effects_of(found)
    yield from (_finding(found, study, effect, _on_tiny(found, effect)) for study, effect in _distinct(found))


@UNSTABLE_OUTPUT.examines
def examine_variation(subject: Subject) -> Iterator[Finding | Withdrawal]:
    found = subject.derived(repetition)
    if found is None:
        return
    yield from cleared(found)
    undated = []
    for study, effect in _distinct(found):
        small = _on_tiny(found, effect)
        finding = _finding(found, study, effect, small)
        # More runs can place the same cause elsewhere, and it is still the finding that the first pass made.
        earlier = (other.id for other in subject.found(UNSTABLE_OUTPUT.id) if other.key == finding.key)
        finding = replace(finding, id=next(earlier, finding.id))
        yield finding
        yield from promoted(found, study, effect, fixed=small is not None)
        # The static finding behind a random draw is dated by reading, which costs no runs.
        by_reading = finding.cause and all(source.generator for source in effect.sources)
        if finding.severity != "note" and effect.sources and not by_reading:
            undated.append((finding, small or effect))
    for finding, effect in undated:
        yield _dated(subject, finding, effect)
    if found.tiny and found.tiny not in found.deciding:
        for effect in found.tiny.effects:
            yield from promoted(found, found.tiny, effect, fixed=True)


def _distinct(found: Repetition) -> list[tuple[Study, Effect[Run]]]:
    """The worst showing of each cause. One that the budget could not name counts only if none was named."""
    shown = [
        (study, effect)
        for study in found.deciding
        for effect in study.variation.causes or study.effects
        if study.isolated or not (found.sources or found.uncontrolled)
    ]
    shown.sort(key=lambda pair: (-pair[1].difference, pair[0] is found.tiny, -_size(pair[1].result)))
    distinct, told = [], set[str]()
    for study, effect in shown:
        causes = {source.cause for source in effect.sources} or {""}
        if not causes <= told:
            distinct.append((study, effect))
            told |= causes
    return distinct


def _size(run: Run) -> int:
    return sum(map(len, run.outputs.values()))


def _on_tiny(found: Repetition, effect: Effect[Run]) -> Effect[Run] | None:
    """The same cause among the runs that are always made."""
    effects = found.tiny.effects if found.tiny and not found.outweighed else []
    return next((e for e in effects if e.sources == effect.sources or set(e.sources) & set(effect.sources)), None)


def _finding(found: Repetition, study: Study, effect: Effect[Run], small: Effect[Run] | None) -> Finding:
    subject, control = found.subject, study.variation.control
    behind = explaining(found, effect)
    places = _places(found, effect, behind)
    severity = _severity(subject, control, effect)
    as_bad_on_tiny = small and found.tiny and _severity(subject, found.tiny.variation.control, small) == severity
    return subject.finding(
        UNSTABLE_OUTPUT.id,
        places[0],
        key="+".join(dict.fromkeys(source.cause for source in effect.sources)) or "uncontrolled",
        title=_title(effect),
        severity=severity,
        proposed=severity != "note" and not as_bad_on_tiny,
        related=tuple(places[1:_MOST_PLACES]),
        detail=" ".join(_account(subject, study, effect)),
        remedy=" ".join(source.remedy for source in effect.sources) or (UNCONTROLLED_REMEDY if study.isolated else ""),
        tables=tuple(_comparison(subject, control, effect.result)),
        evidence=(
            control.evidence("기준 실행"),
            effect.result.evidence("조건을 바꾼 실행" if effect.sources else "다시 실행"),
        ),
        cause=behind[0].id if behind else None,
    )


def _places(found: Repetition, effect: Effect[Run], behind: list[Finding]) -> list[Place]:
    read = [Place(finding.path, finding.line, finding.note) for finding in behind if finding.path]
    reached = [place for finding in behind for place in finding.related]
    drawn = [place for source in effect.sources if source.generator for place in drawing_places(source, found.trace)]
    failed = [replace(place, note="여기서 오류가 난다")] if (place := effect.result.failure_place) else []
    unique: dict[tuple[str, int | None], Place] = {}
    for place in (*read, *drawn, *reached, *failed):
        unique.setdefault((place.path, place.line), place)
    return list(unique.values()) or [Place(found.subject.entry)]


def _severity(subject: Subject, control: Run, effect: Effect[Run]) -> Severity:
    """Major only where chance decides whether there is a right result at all."""
    if effect.difference is Difference.FLOAT_NOISE or any(source.machine for source in effect.sources):
        return "note"
    qualities = {subject.judged(run).quality for run in (control, effect.result)}
    return "major" if len(qualities) > 1 and qualities & {"wrong", "missing"} else "minor"


def _title(effect: Effect[Run]) -> str:
    change = effect.difference.change if effect.result.ok else "실행이 실패하기도 한다"
    if not effect.sources:
        return f"같은 명령을 다시 실행하면 {change}"
    return f"{', '.join(source.label for source in effect.sources)}에 따라 {change}"


def _account(subject: Subject, study: Study, effect: Effect[Run]) -> Iterator[str]:
    control = study.variation.control
    where = input_name(subject, study.case)
    if effect.sources:
        changed = ", ".join(source.label for source in effect.sources)
        yield f"{where}에서 다른 조건은 모두 고정하고 {changed}만 바꿔 실행했다."
    elif effect.conditions == CONTROL:
        yield f"{where}에서 밖에서 정할 수 있는 조건을 모두 고정하고 다시 실행했다."
    elif study.isolated:
        yield f"{where}에서 조건을 바꿔 실행했다. 같은 조건끼리도 출력이 달라서 원인을 가리지 못했다."
    else:
        yield f"{where}에서 여러 조건을 한꺼번에 바꿔 실행했다. 어느 것이 원인인지는 예산 안에서 가리지 못했다."
    if not effect.result.ok:
        said = effect.result.error_text if effect.result.failure else effect.result.ending
        yield f"이때는 실행이 실패한다: {quote(said)}."
        return
    if change := line_change(control.outputs, effect.result.outputs):
        yield f"같은 위치끼리 견주면 출력 {change.total:,}줄 가운데 {change.changed:,}줄이 달랐다."
    if effect.difference is Difference.SAME_MEANING:
        yield "순서와 표기를 맞추면 내용은 같지만, `diff` 명령으로는 두 결과가 같은지 확인할 수 없다."
    elif effect.difference is Difference.FLOAT_NOISE:
        yield "차이는 소수의 마지막 자리에만 있다."
    yield from (source.background for source in effect.sources if source.background)


def _comparison(subject: Subject, control: Run, other: Run) -> Iterator[Table]:
    change = line_change(control.outputs, other.outputs) if other.ok else None
    if change is None:
        return
    rows = [(f"{quote(change.name)} {change.line:,}번째 줄", quote(change.before, 80), quote(change.after, 80))]
    scores = [subject.judged(run).verdict.metrics.get(subject.task.metric) for run in (control, other)]
    if None not in scores:
        rows.append((subject.task.metric_label, number(scores[0]), number(scores[1])))
    yield Table(("", "첫 번째 실행", "두 번째 실행"), tuple(rows))


_SHARE = 0.25  # of the budget that is left
_TRIES = 3  # a commit counts as steady only after this many changes of the conditions


def _dated(subject: Subject, finding: Finding, effect: Effect[Run]) -> Finding:
    """Add the commit since which the output varies, if history and budget can single one out."""
    commits = subject.history.touching(subject.sources) if subject.history.complete else []
    floor = subject.lab.remaining * (1 - _SHARE)
    others = dict.fromkeys([effect.conditions, *(varied(effect.sources, n) for n in range(1, _TRIES + 1))])
    steady: dict[Commit, Run] = {}

    def run(commit: Commit, conditions: Conditions) -> Run | None:
        if subject.lab.remaining - effect.result.cpu < floor:
            raise BudgetSpent("이력을 살필 예산이 모자랐다.")
        experiment = Experiment(effect.result.experiment.case, commit=commit.id, conditions=conditions)
        ran = if_possible(lambda: subject.lab.spend(experiment, effect.result.cpu))
        return ran if ran and ran.ending != "timed-out" else None

    def varies(commit: Commit) -> bool | None:
        control = run(commit, CONTROL)
        if control is None or not control.ok or not any(control.outputs.values()):
            return None
        for conditions in list(others)[:_TRIES]:
            if (other := run(commit, conditions)) is None:
                return None
            if compare_runs(subject, control, other):
                return True
            steady[commit] = other
        return False

    try:
        # The audited files may be newer than the last commit.
        boundary = bisect(commits, varies) if commits and varies(commits[-1]) else None
    except BudgetSpent:
        return finding
    if boundary is None or boundary.untested:
        return finding
    if good := boundary.last_good:
        before = f"그 앞 버전인 {quote(good.id[:7])} 커밋에서는 같은 조건을 바꿔도 출력이 그대로였다."
        evidence = (*finding.evidence, steady[good].evidence("앞 커밋에서 조건을 바꾼 실행"))
        finding = replace(finding, detail=f"{finding.detail} {before}", evidence=evidence)
    return replace(finding, commit=boundary.first_bad.id)
