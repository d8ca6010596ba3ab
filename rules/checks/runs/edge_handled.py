"""The edge cases that the program gets right, and every probe's outcome for the class overview."""

from collections.abc import Iterator

from rules.experiments.probing import probing
from rules.finding import Result, Skip
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="edge-handled",
    name="경계 입력 처리",
    why="흔한 실수를 겨냥해 만든 작은 입력에서도 맞는 결과를 낸다.",
    theme="edges",
    stage=Stage.PROBES,
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Result]:
    probes = subject.derived(probing)
    yield from (probed.result for probed in probes if probed.probe.case != subject.tiny.case)
    if unchecked := [probed.probe.title for probed in probes if probed.outcome == "not-checked"]:
        reason = "평범한 작은 입력에서도 맞는 결과를 얻지 못해 경계 조건의 영향을 가릴 수 없었다."
        yield Skip(f"경계 입력 {len(unchecked)}가지", reason, assignment=subject.assignment)
    passed = [probed for probed in probes if probed.result.outcome == "passed"]
    # One constant answer passes every probe that only asks for some answer.
    if passed and any(trial.is_sound for trial in subject.working):
        titles = [probed.probe.title for probed in passed]
        count = (
            f"{len(passed)}가지를 모두" if len(passed) == len(probes) else f"{len(probes)}가지 중 {len(passed)}가지를"
        )
        yield subject.finding(
            RULE.id,
            title=f"경계 입력 {count} 올바르게 처리한다",
            severity="strength",
            detail=f"통과한 입력은 다음과 같다: {', '.join(titles)}.",
            evidence=(subject.lab.run(passed[0].trial.run.experiment).evidence(titles[0]),),
        )
