"""The same training rows in another order give other predictions."""

from collections.abc import Iterator

from reference_impls.common.abilities import Shufflable
from rules.experiments.repetition import repetition
from rules.experiments.symptom import input_name
from rules.finding import Finding, Table
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="row-order-dependence",
    name="행 순서에 따라 달라지는 예측",
    why="같은 데이터라면 같은 트리가 나와야 정확도의 작은 차이를 해석할 수 있다. 동률을 먼저 나온 값으로 가르거나 "
    "행의 위치로 데이터를 나누면, 정확도에 파일의 순서라는 우연이 섞인다.",
    remedy="다수결과 속성 선택의 동률을 이름순처럼 행 순서와 무관한 기준으로 가른다.",
    theme="variation",
    minutes=10,
    stage=Stage.ALGORITHM,
)


_MOST_SHUFFLES = 3
_SHARE = 0.15  # of the budget that is left, for shuffles after the first


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    if not isinstance(subject.task, Shufflable) or not subject.working:
        return
    steady = subject.derived(repetition)
    if steady is None or steady.uncontrolled or any(source.cause == "rng" for source in steady.sources):
        return  # a program that samples its rows differs from run to run anyway
    trial = max(subject.working, key=lambda trial: len(trial.case.inputs[trial.case.args[0]]))
    count = min(_MOST_SHUFFLES, 1 + int(subject.lab.remaining * _SHARE / max(trial.run.cpu, 0.1)))
    cases = [subject.task.shuffled(trial.case, seed) for seed in range(count)]
    tried = [subject.judged(subject.lab.spend(Experiment(case), trial.run.cpu)) for case in cases]
    shuffles = [shuffle for shuffle in tried if shuffle.produced]
    shares = [subject.task.distance(trial.case, trial.run.outputs, shuffle.run.outputs) for shuffle in shuffles]
    if not any(shares):
        return
    total = int(trial.verdict.metrics.get("total", 0))
    labels = ["원래 순서", *(f"섞은 순서 {index + 1}" for index in range(len(shuffles)))]
    accuracies = [f"{each.verdict.metrics['correct'] / total:.2%}" if total else "" for each in (trial, *shuffles)]
    rows = zip(labels, (f"{share:.1%}" for share in (0, *shares)), accuracies, strict=True)
    yield subject.finding(
        RULE.id,
        title=f"학습 행의 순서만 바꿔도 예측의 {max(shares):.1%}가 달라진다",
        severity="note",
        detail=f"{input_name(subject, trial.case)}의 학습 행을 섞어 {len(shuffles)}번 다시 실행했다. "
        "행의 내용과 테스트 파일, 난수 시드는 그대로다.",
        tables=(Table(("학습 행", "달라진 예측", "정확도"), tuple(rows)),),
        evidence=(trial.run.evidence("원래 순서"), shuffles[shares.index(max(shares))].run.evidence("섞은 순서")),
    )
