"""Predicted values leave their scale."""

from collections.abc import Iterator

from reference_impls.common.abilities import Bounded
from rules.checks.runs.output_format import writing_line
from rules.experiments.symptom import case_evidence
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="out-of-range",
    name="범위를 벗어난 예측",
    why="평점은 1에서 5 사이이므로 그 밖의 예측은 맞을 수가 없고 오차만 키운다.",
    remedy="쓰기 전에 `min(5, max(1, 예측))`으로 자른다.",
    theme="results",
    minutes=2,
    stage=Stage.PROBES,
    kind="form",
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    if not isinstance(subject.task, Bounded):
        return
    for trial in (trial for trial in subject.graded if trial.produced):
        excess = subject.task.excess(trial.case, trial.run.outputs)
        if excess is None:
            continue
        yield subject.finding(
            RULE.id,
            writing_line(subject),
            title=excess.title,
            severity="minor",
            detail=excess.detail,
            evidence=case_evidence([trial]),
        )
        return
