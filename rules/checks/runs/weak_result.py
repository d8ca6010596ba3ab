"""The program works, but scores below every sound method."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.experiments.unseen import share
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="weak-result",
    name="낮은 성능",
    why="구현마다 생기는 차이보다 큰 격차는 대개 학습이나 예측 어딘가의 결함에서 나온다.",
    remedy="학습 데이터를 그대로 예측해 본다. "
    "거기서도 많이 틀리면 학습 과정을, 잘 맞히면 과적합과 처음 보는 입력의 처리를 살핀다.",
    theme="correctness",
    minutes=60,
    stage=Stage.CASES,
    symptom="failing",
)

_FAR_BELOW = 0.7  # the share of a sound result


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    weak = [trial for trial in subject.graded if trial.quality == "weak"]
    if not weak:
        return
    yield subject.finding(
        RULE.id,
        title=f"{quote(weak[0].case.id)} 케이스의 성능이 제대로 구현한 방법의 수준에 못 미친다",
        severity="critical" if min(share(subject, trial) for trial in weak) < _FAR_BELOW else "major",
        detail=" ".join(trial.verdict.summary for trial in weak),
        evidence=tuple(trial.run.evidence(f"{trial.case.id} 케이스") for trial in weak),
        observed=subject.ids_of(weak),
    )
