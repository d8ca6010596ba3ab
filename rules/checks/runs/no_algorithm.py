"""The program is a stub or a constant: what it writes does not depend on what it reads."""

import ast
from collections.abc import Iterator, Sequence

from reference_impls.common.marking import Improvable
from rules.diagnosis.diagnose import diagnose
from rules.experiments.unseen import is_right, unseen
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial

RULE = Rule(
    id="no-algorithm",
    name="입력과 무관한 결과",
    why="입력이 무엇이든 같은 답을 내는 프로그램은 우연히 맞은 답이 있어도 과제의 알고리즘을 수행한 것이 아니다.",
    remedy="입력에서 답을 계산하는 부분을 구현한다. 이미 구현했다면 그 결과가 출력까지 전달되는지 확인한다.",
    theme="correctness",
    minutes=120,
    stage=Stage.DIAGNOSIS,
)

_LEAST_INPUTS = 3  # a real program may well give one wrong answer to two inputs
_LOOPS = (ast.For, ast.While, ast.comprehension)


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    if all(map(is_right, subject.required)):
        return
    trials = [*subject.required, *subject.derived(unseen).trials]
    observed = _one_prediction(subject, trials) or _one_output([*trials, subject.tiny]) or _stub(subject, trials)
    if observed and not subject.derived(diagnose).patch:
        title, detail = observed
        yield Finding(
            rule=RULE.id,
            title=title,
            severity="critical",
            basis="proven",
            scope="result",
            voids=True,
            assignment=subject.assignment,
            path=subject.entry,
            detail=detail,
            evidence=tuple(trial.run.evidence(f"{trial.case.id} 케이스") for trial in subject.required[-2:]),
        )


def _one_prediction(subject: Subject, trials: Sequence[Trial]) -> tuple[str, str] | None:
    task = subject.task
    if not isinstance(task, Improvable) or not all(trial.produced for trial in trials):
        return None
    telling = [trial for trial in trials if task.gain(trial.case, trial.verdict.metrics) is not None]
    if len(telling) < 2 or not all(task.is_constant(trial.case, trial.run.outputs) for trial in telling):
        return None
    return "모든 행에 같은 값을 예측한다", "과제 데이터에서도 새 데이터에서도 예측값이 한 가지뿐이다."


def _one_output(trials: Sequence[Trial]) -> tuple[str, str] | None:
    inputs = {tuple(trial.case.inputs.values()) for trial in trials}
    outputs = {tuple(trial.run.outputs.values()) for trial in trials}
    if len(inputs) < _LEAST_INPUTS or len(outputs) > 1 or not all(trial.produced for trial in trials):
        return None
    return "입력이 달라도 언제나 같은 내용을 출력한다", f"서로 다른 입력 {len(inputs)}개에서 출력이 바이트까지 같았다."


def _stub(subject: Subject, trials: Sequence[Trial]) -> tuple[str, str] | None:
    def gave_up(trial: Trial) -> bool:
        failure = trial.run.failure
        return (trial.run.ok and not trial.produced) or (failure is not None and failure.kind == "NotImplementedError")

    modules = subject.project.closure(subject.entry) if subject.language == "python" else []
    if not modules or any(module.nodes(*_LOOPS) for module in modules) or not all(map(gave_up, trials)):
        return None
    return "결과를 계산하는 코드가 없다", "어느 케이스에서도 결과를 쓰지 않고, 소스에는 입력을 훑는 반복문이 없다."
