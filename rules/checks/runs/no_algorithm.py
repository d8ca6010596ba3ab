"""What the program writes does not depend on what it reads.

That alone may be one bug in a real attempt. So the program is marked as having no algorithm only where a run shows it,
is left alone where a run shows it working out the task's formulas, and is otherwise held for the TA.
"""

import ast
from collections.abc import Iterator, Sequence

from reference_impls.common.marking import Improvable
from rules.experiments.formulas import recognised_formulas
from rules.experiments.unseen import unseen
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial

RULE = Rule(
    id="no-algorithm",
    name="입력과 무관한 결과",
    why="입력이 무엇이든 같은 답을 내는 프로그램은 우연히 맞은 답이 있어도 그 답을 입력에서 얻은 것이 아니다.",
    remedy="입력에서 답을 계산하는 부분을 구현한다. 이미 구현했다면 그 결과가 출력까지 전달되는지 확인한다.",
    theme="correctness",
    minutes=120,
    stage=Stage.PROBES,
    kind="origin",
)

_LEAST_INPUTS = 3  # a real program may well give one wrong answer to two inputs
_LOOPS = (ast.For, ast.While, ast.comprehension)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    if not subject.graded or all(trial.is_right for trial in subject.graded):
        return
    trials = [*subject.graded, *subject.derived(unseen).trials]
    observed = _one_prediction(subject, trials) or _one_output([*trials, subject.tiny]) or _no_output(subject, trials)
    if observed is None:
        return
    title, detail = observed
    # Where only the cases count, this is told and decides nothing.
    is_stub = not subject.marking.by_cases and not subject.working and _has_no_loop(subject)
    if not is_stub and (subject.derived(recognised_formulas) or (subject.marking.by_cases and not subject.working)):
        return
    reading = "소스에는 입력을 훑는 반복문도 없다." if is_stub else "구현한 알고리즘의 결함 하나 때문일 수도 있다."
    yield subject.finding(
        RULE.id,
        title=title,
        severity="critical",
        scope="result",
        voids=is_stub,
        holds=not is_stub and not subject.marking.by_cases,
        detail=f"{detail} {reading}",
        evidence=tuple(trial.run.evidence(f"{trial.case.id} 케이스") for trial in subject.graded[-2:]),
    )


def _has_no_loop(subject: Subject) -> bool:
    return subject.language == "python" and not any(m.nodes(*_LOOPS) for m in subject.project.closure(subject.entry))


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
    if not any(outputs.pop()):
        return "입력이 무엇이든 아무것도 출력하지 않는다", f"서로 다른 입력 {len(inputs)}개에서 출력이 비어 있었다."
    return "입력이 달라도 언제나 같은 내용을 출력한다", f"서로 다른 입력 {len(inputs)}개에서 출력이 바이트까지 같았다."


def _no_output(subject: Subject, trials: Sequence[Trial]) -> tuple[str, str] | None:
    def gave_up(trial: Trial) -> bool:
        failure = trial.run.failure
        return (trial.run.ok and not trial.produced) or (failure is not None and failure.kind == "NotImplementedError")

    if not all(map(gave_up, [*trials, subject.tiny])):
        return None
    return "어느 입력에서도 결과를 쓰지 않는다", "모든 케이스에서 결과 없이 끝나거나 `NotImplementedError` 오류를 낸다."
