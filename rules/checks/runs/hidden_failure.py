"""The program does not pass a case whose data the course keeps from students."""

from collections.abc import Iterator

from reference_impls.common.composite import Composite
from reference_impls.common.text import quote
from rules.experiments.unseen import hidden, share
from rules.finding import Finding, Table
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial

RULE = Rule(
    id="hidden-failure",
    name="비공개 케이스 실패",
    why="과목이 공개하지 않은 케이스도 공개한 케이스와 똑같이 점수에 들어간다.",
    remedy="명세를 다시 읽고, 공개된 케이스에 없는 입력(가장 작은 것, 가장 큰 것, 같은 값)을 만들어 실행해 본다.",
    theme="correctness",
    minutes=40,
    stage=Stage.CASES,
)

_OUTCOMES = {"wrong": "틀림", "weak": "성능 낮음", "collapsed": "베이스라인 수준", "missing": "출력 없음"}


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    """The finding quotes nothing that a run read, wrote or printed, since a program can print its input."""
    trials = subject.derived(hidden)
    failed = [trial for trial in trials if trial and not trial.is_right]
    if not any(_was_attempted(subject, trial) for trial in failed):
        return
    wrong = any(trial.quality != "weak" for trial in failed)
    rows = tuple((quote(trial.case.id), _outcome(trial), f"{share(subject, trial):.0%}") for trial in failed)
    yield subject.finding(
        RULE.id,
        title=f"비공개 케이스 {len(trials)}개 중 {len(failed)}개를 통과하지 못했다",
        severity="critical",
        scope="result" if wrong else "required",
        detail="이 케이스의 입력과 정답, 프로그램의 출력은 보고서에 싣지 않는다.",
        tables=(Table(("케이스", "결과", "맞은 비율"), rows),),
        observed=subject.ids_of(failed, "hidden"),
    )


def _was_attempted(subject: Subject, trial: Trial) -> bool:
    """The cases of a function that was not attempted are told by `not-attempted`."""
    task = subject.task
    return not isinstance(task, Composite) or task.part_of(trial.case) not in subject.marking.unattempted


def _outcome(trial: Trial) -> str:
    if trial.run.ending == "timed-out":
        return "시간 초과"
    return _OUTCOMES[trial.verdict.quality] if trial.run.ok else "실행 실패"
