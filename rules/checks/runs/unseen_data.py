"""The rules that ask, on data that the student has not seen, whether the program works its answers out."""

import ast
from collections.abc import Iterator, Sequence

from reference_impls.common.marking import Improvable
from reference_impls.common.text import quote
from rules.experiments.methods import recognised_formulas
from rules.experiments.symptom import case_evidence, case_summaries, flaw_tables
from rules.experiments.unseen import Unseen, share, unseen
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial

# The program is right on the course's files, and not on other ordinary data for the same command.
UNSEEN_FAILURE = Rule(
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


@UNSEEN_FAILURE.observes
def observe_failures(subject: Subject) -> Iterator[Finding]:
    found = subject.derived(unseen)
    failed = [trial for trial in found.trials if subject.observations[subject.ids_of([trial], "unseen")[0]].failed]
    if not failed or found.stored or not all(trial.is_right for trial in subject.graded):
        return
    private = subject.marking.private
    # Whatever else it is given, it fails: the course's file alone makes it look right.
    by_luck = len(failed) == len(found.trials) and found.fails_relabelled and not subject.tiny.is_sound
    place = failed[0].run.failure_place
    contrast = "과제 파일에서는 맞지만, " if subject.graded else ""
    flaws = [(trial.case.id, flaw) for trial in failed for flaw in trial.verdict.errors if trial.produced]
    yield subject.finding(
        UNSEEN_FAILURE.id,
        place,
        title=f"{contrast}형식이 같은 새 데이터에서는 {_ENDINGS.get(failed[0].quality, '결과가 맞지 않는다')}",
        severity="critical" if by_luck else "major",
        scope="result" if by_luck else "required",
        note="여기서 오류가 난다" if place and place.line else "",
        detail=" ".join(_account(subject, found, failed)),
        tables=() if private else flaw_tables(flaws),
        evidence=() if private else tuple(trial.run.evidence("새 데이터") for trial in failed),
        observed=subject.ids_of(failed, "unseen"),
    )


def _account(subject: Subject, found: Unseen, failed: Sequence[Trial]) -> Iterator[str]:
    trial = failed[0]
    yield f"모든 제출물에 똑같이 주는 새 데이터 {len(found.trials)}개 중 {len(failed)}개를 통과하지 못했다."
    if trial.run.ending == "timed-out":
        size = "과제 파일보다 크지 않은 입력인데도 " if trial.case.size <= found.original.case.size else ""
        yield f"{size}제한 시간 안에 끝나지 않았다."
    if subject.marking.private:
        if trial.produced:
            yield f"결과 가운데 맞은 비율은 {share(subject, trial):.1%}다."
        yield "데이터는 과목이 공개하지 않는다."
    elif trial.run.ok:
        yield trial.verdict.summary
    elif trial.run.failure:
        yield f"마지막 메시지는 다음과 같다: {quote(trial.run.error_text)}."
    if found.fails_relabelled:
        yield "과제 파일에서 번호나 이름만 바꾼 입력도 통과하지 못했다."


# The program's answers hold for the course's file alone: the same problem under other names defeats it.
STORED_ANSWERS = Rule(
    id="stored-answers",
    name="입력에서 계산하지 않은 답",
    why="번호나 이름만 바꾼 같은 문제를 풀지 못한다면, 과제 파일에서 맞힌 답은 입력에서 계산한 것이 아니다.",
    remedy="코드나 다른 파일에 적어 둔 답과 규칙을 빼고, 결과를 입력 파일에서만 계산한다.",
    theme="correctness",
    minutes=120,
    stage=Stage.PROBES,
    kind="origin",
)


@STORED_ANSWERS.observes
def observe_stored_answers(subject: Subject) -> Iterator[Finding]:
    found = subject.derived(unseen)
    original, twin = found.original, found.relabelled
    if not found.stored or twin is None:
        return
    evidence = [original.run.evidence("과제 파일")]
    if subject.marking.private:
        measured = f"결과 가운데 맞은 비율은 {share(subject, twin):.0%}다."
    else:
        measured = twin.verdict.summary
        evidence.append(twin.run.evidence("번호나 이름을 바꾼 입력"))
    ending = "는 풀지 못한다" if found.fails_relabelled else "에서는 성능이 크게 떨어진다"
    yield subject.finding(
        STORED_ANSWERS.id,
        title=f"과제 파일의 답은 맞히지만, 번호나 이름만 바꾼 같은 문제{ending}",
        severity="critical",
        scope="result",
        voids=True,
        detail=f"{case_summaries([original])} 번호나 이름만 바꾼 입력: {measured}",
        evidence=tuple(evidence),
    )


# What the program writes does not depend on what it reads.
# That alone may be one bug in a real attempt. So it is marked as having no algorithm only where a run shows that,
# is left alone where a run shows it working out the task's formulas, and is otherwise held for the TA.
NO_ALGORITHM = Rule(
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


@NO_ALGORITHM.observes
def observe_constant_output(subject: Subject) -> Iterator[Finding]:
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
        NO_ALGORITHM.id,
        title=title,
        severity="critical",
        scope="result",
        voids=is_stub,
        holds=not is_stub and not subject.marking.by_cases,
        detail=f"{detail} {reading}",
        evidence=case_evidence(subject.graded[-2:]),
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
    return "모든 행에 같은 값을 예측한다", f"시험한 데이터 {len(telling)}개에서 모두 예측값이 한 가지뿐이다."


def _one_output(trials: Sequence[Trial]) -> tuple[str, str] | None:
    inputs = {tuple(trial.case.inputs.values()) for trial in trials}
    outputs = {tuple(trial.run.outputs.values()) for trial in trials}
    if len(inputs) < _LEAST_INPUTS or len(outputs) > 1 or not all(trial.produced for trial in trials):
        return None
    if not any(outputs.pop()):
        return "시험한 어느 입력에서도 출력이 없다", f"서로 다른 입력 {len(inputs)}개에서 출력이 비어 있었다."
    return "입력이 달라도 같은 내용을 출력한다", f"서로 다른 입력 {len(inputs)}개에서 출력이 바이트까지 같았다."


def _no_output(subject: Subject, trials: Sequence[Trial]) -> tuple[str, str] | None:
    def gave_up(trial: Trial) -> bool:
        failure = trial.run.failure
        return (trial.run.ok and not trial.produced) or (failure is not None and failure.kind == "NotImplementedError")

    if not all(map(gave_up, [*trials, subject.tiny])):
        return None
    return "시험한 어느 입력에서도 결과를 쓰지 않는다", "매번 결과 없이 끝나거나 `NotImplementedError` 오류를 낸다."
