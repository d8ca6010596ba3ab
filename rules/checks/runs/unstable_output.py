"""Two runs of one command differ: why, by how much, at which line, and since which commit."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.experiments.culprits import drawing_places
from rules.experiments.onset import dated
from rules.experiments.repetition import Repetition, Study, fixed_repetition, repetition
from rules.experiments.suspicions import cleared, effects_of, explaining, promoted
from rules.experiments.symptom import input_name, number
from rules.finding import Finding, Place, Severity, Table, Withdrawal
from rules.lab import Run
from rules.numerics.difference import Difference, line_change
from rules.observation import Observation
from rules.rule import Rule, Stage
from rules.subject import Subject
from rules.variation import UNCONTROLLED_REMEDY, Effect

RULE = Rule(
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


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding | Observation]:
    found = subject.derived(fixed_repetition)
    if found is None:
        return
    yield from effects_of(found)
    yield from (_finding(found, study, effect, _on_tiny(found, effect)) for study, effect in _distinct(found))


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding | Withdrawal]:
    found = subject.derived(repetition)
    if found is None:
        return
    yield from cleared(found)
    undated = []
    for study, effect in _distinct(found):
        small = _on_tiny(found, effect)
        finding = _finding(found, study, effect, small)
        # More runs can place the same cause elsewhere, and it is still the finding that the first pass made.
        finding = replace(finding, id=next((f.id for f in subject.found(RULE.id) if f.key == finding.key), finding.id))
        yield finding
        yield from promoted(found, study, effect, fixed=small is not None)
        # The static finding behind a random draw is dated by reading, which costs no runs.
        by_reading = finding.cause and all(source.generator for source in effect.sources)
        if finding.severity != "note" and effect.sources and not by_reading:
            undated.append((finding, small or effect))
    for finding, effect in undated:
        yield dated(subject, finding, effect)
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
        RULE.id,
        places[0],
        key="+".join(dict.fromkeys(source.cause for source in effect.sources)) or "uncontrolled",
        title=_title(effect),
        severity=severity,
        proposed=severity != "note" and not as_bad_on_tiny,
        related=tuple(places[1:_MOST_PLACES]),
        detail=" ".join(_account(subject, found, study, effect)),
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
    failure = effect.result.failure
    failed = [replace(failure.place, note="여기서 오류가 난다")] if failure and failure.place else []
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


def _account(subject: Subject, found: Repetition, study: Study, effect: Effect[Run]) -> Iterator[str]:
    control = study.variation.control
    where = input_name(subject, study.case)
    if effect.sources:
        changed = ", ".join(source.label for source in effect.sources)
        yield f"{where}에서 다른 조건은 모두 고정하고 {changed}만 바꿔 실행했다."
    elif study.isolated:
        yield f"{where}에서 밖에서 정할 수 있는 조건을 모두 고정하고 다시 실행했다."
    else:
        yield f"{where}에서 여러 조건을 한꺼번에 바꿔 실행했다. 어느 것이 원인인지는 예산 안에서 가리지 못했다."
    if not effect.result.ok:
        failure = effect.result.failure
        said = f"{failure.kind}: {failure.message}" if failure else effect.result.ending
        yield f"이때는 실행이 실패한다: {quote(said)}."
        return
    if change := line_change(control.outputs, effect.result.outputs):
        yield f"출력 {change.total:,}줄 가운데 {change.changed:,}줄의 텍스트가 달랐다."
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
