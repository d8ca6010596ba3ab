"""The predictions depend on the ratings that they are meant to predict."""

from collections.abc import Iterator

from rules.experiments.leakage import leak_places, leakage
from rules.finding import Finding, Place
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="label-leak",
    name="정답 누수",
    why="맞혀야 할 값을 보고 낸 예측의 RMSE는 처음 보는 데이터에서의 성능을 말해 주지 못한다.",
    remedy="테스트 파일에서는 사용자와 아이템 번호만 읽는다. 조기 종료나 모델 선택에는 학습 데이터의 일부를 떼어 쓴다.",
    theme="correctness",
    minutes=30,
    stage=Stage.PROBES,
    kind="origin",
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    test = subject.derived(leakage)
    if test is None or not test.leaks:
        return
    if test.follows:
        fall = f"{test.blind_error:.2f}에서 {test.error:.2f}까지"
        measured = f"예측이 바꾼 평점을 따라가서, 그 평점에 대한 RMSE가 {fall} 내려간다."
    else:
        measured = f"같은 입력으로는 결과가 같은데, 이때는 예측이 평균 {4 * test.distance:.2g}점 달라진다."
    read = next((found for found in subject.found("test-data-in-fit") if found.path in subject.sources), None)
    places = leak_places(subject, test)
    if read:
        places.insert(0, Place(read.path or subject.entry, read.line, read.note))
    yield subject.finding(
        RULE.id,
        places[0] if places else None,
        title="테스트 파일의 정답 평점이 예측에 영향을 준다",
        severity="critical",
        scope="result",
        voids=test.follows,
        related=tuple(places[1:]),
        detail=f"학습 파일과 난수 시드는 그대로 두고 테스트 파일의 평점만 무작위로 바꿨다. {measured}",
        evidence=(test.original.run.evidence("원래 평점"), test.scrambled.run.evidence("바꾼 평점")),
        cause=read.id if read and read.basis != "suspected" else None,
    )
