"""The program is right on the course's files, and not on other ordinary data for the same command."""

from collections.abc import Iterator, Sequence

from reference_impls.common.text import quote
from rules.checks.runs.wrong_result import flaw_table
from rules.experiments.unseen import Unseen, share, unseen
from rules.finding import Finding, Place
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial

RULE = Rule(
    id="unseen-failure",
    name="처음 보는 데이터에서의 실패",
    why="과제 파일에서 맞은 결과가 형식이 같은 다른 데이터에서 틀린다면, 그 파일에만 있는 성질에 기댄 것이다.",
    remedy="행의 수나 순서, 값의 종류처럼 과제 파일에서만 참인 가정을 코드에서 찾아 입력에서 읽도록 바꾼다.",
    theme="correctness",
    minutes=30,
    stage=Stage.PROBES,
    symptom="failing",
)

_ENDINGS = {"weak": "성능이 제대로 구현한 방법의 수준에 못 미친다", "missing": "결과를 내지 못한다"}


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    found = subject.derived(unseen)
    failed = [trial for trial in found.trials if subject.observations[subject.ids_of([trial], "unseen")[0]].failed]
    if not failed or found.stored or not all(trial.is_right for trial in subject.graded):
        return
    private = subject.marking.private
    # Whatever else it is given, it fails: the course's file alone makes it look right.
    by_luck = len(failed) == len(found.trials) and _fails_relabelled(found) and not subject.tiny.is_sound
    failure = failed[0].run.failure
    place = (failure and failure.place) or Place(subject.entry)
    flaws = [(trial, flaw) for trial in failed for flaw in trial.verdict.errors if trial.produced]
    yield subject.finding(
        RULE.id,
        place,
        title="과제 파일에서는 맞지만, 형식이 같은 새 데이터에서는 "
        + _ENDINGS.get(failed[0].quality, "결과가 맞지 않는다"),
        severity="critical" if by_luck else "major",
        scope="result" if by_luck else "required",
        note="여기서 오류가 난다" if place.line else "",
        detail=" ".join(_account(subject, found, failed)),
        tables=(flaw_table(flaws),) if flaws and not private else (),
        evidence=() if private else tuple(trial.run.evidence("새 데이터") for trial in failed),
        observed=subject.ids_of(failed, "unseen"),
    )


def _fails_relabelled(found: Unseen) -> bool:
    return found.relabelled is not None and not found.relabelled.is_sound


def _account(subject: Subject, found: Unseen, failed: Sequence[Trial]) -> Iterator[str]:
    trial, failure = failed[0], failed[0].run.failure
    yield f"모든 제출물에 똑같이 주는 새 데이터 {len(found.trials)}개 중 {len(failed)}개를 통과하지 못했다."
    if trial.run.ending == "timed-out":
        yield "과제 파일보다 크지 않은 입력인데도 제한 시간 안에 끝나지 않았다."
    if subject.marking.private:
        if trial.produced:
            yield f"결과 가운데 맞은 비율은 {share(subject, trial):.1%}다."
        yield "데이터는 과목이 공개하지 않는다."
    elif trial.run.ok:
        yield trial.verdict.summary
    elif failure:
        yield f"마지막 메시지는 다음과 같다: {quote(f'{failure.kind}: {failure.message}')}."
    if _fails_relabelled(found):
        yield "과제 파일에서 번호나 이름만 바꾼 입력도 통과하지 못했다."
