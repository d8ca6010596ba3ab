"""The predictions are the same whatever ratings the test file holds."""

from collections.abc import Iterator

from reference_impls.common.abilities import Leakable
from rules.experiments.leakage import leakage
from rules.finding import Finding, Skip
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="no-leak",
    name="정답 누수 없음",
    why="예측이 정답과 무관하게 만들어졌으므로 RMSE를 처음 보는 데이터에서의 성능으로 읽을 수 있다.",
    theme="correctness",
    stage=Stage.PROBES,
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding | Skip]:
    if not isinstance(subject.task, Leakable):
        return
    test = subject.derived(leakage)
    if test is None:
        yield Skip("정답 누수", "작은 입력에서 비교할 예측을 얻지 못했다.", assignment=subject.assignment)
    elif test.distance and not test.leaks:
        reason = "같은 입력으로도 예측이 매번 달라, 테스트 평점의 작은 영향은 가릴 수 없었다."
        yield Skip("정답 누수", reason, "난수 시드를 고정하면 확인할 수 있다.", subject.assignment)
    elif not test.distance and any(trial.is_sound for trial in subject.working):
        yield subject.finding(
            RULE.id,
            title="테스트 파일의 정답 평점을 예측에 쓰지 않는다",
            severity="strength",
            detail="작은 입력에서 테스트 파일의 평점만 무작위로 바꿔 다시 실행했는데 예측이 하나도 달라지지 않았다.",
            evidence=(test.original.run.evidence("원래 평점"), test.scrambled.run.evidence("바꾼 평점")),
        )
