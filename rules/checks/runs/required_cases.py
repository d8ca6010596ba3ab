"""The rules that say how the program did on the required cases, public and hidden."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from reference_impls.common.composite import Composite
from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of
from rules.experiments.parts import parts
from rules.experiments.symptom import at_error, case_evidence, case_summaries, flaw_tables
from rules.experiments.unseen import hidden, is_decided, share
from rules.finding import Assessment, Finding, Link, Place, Table
from rules.lab import LIMITS_EXCEEDED, Run
from rules.observation import Observation
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial, largest

# The program does not finish a course case.
RUN_FAILURE = Rule(
    id="run-failure",
    name="실행 실패",
    why="과제가 정한 입력에서 결과를 내지 못하면 알고리즘이 맞는지 확인할 길이 없다.",
    remedy="같은 입력과 명령으로 실패를 재현하고, 마지막 메시지가 가리키는 곳부터 살핀다.",
    theme="correctness",
    minutes=20,
    stage=Stage.CASES,
    kind="form",
    explains=("edge-crash", "option-crash"),
    symptom="failing",
)

_ENDINGS = {
    "ok": "결과를 쓰지 않고 끝난다",
    "crashed": "오류로 끝난다",
    "timed-out": "제한 시간을 훨씬 넘겨도 끝나지 않는다",
    "build-failed": "빌드에 실패한다",
    **LIMITS_EXCEEDED,
}


@RUN_FAILURE.observes
def observe_failures(subject: Subject) -> Iterator[Finding]:
    for part in parts(subject):
        yield from failure_findings(part, part.graded, required=True)
    run = subject.required[0].run
    if run.ok and run.failure_place:
        yield _late_failure(subject, run, run.failure_place)


def failure_findings(subject: Subject, trials: Sequence[Trial], required: bool) -> Iterator[Finding]:
    """One finding for each distinct failure. Running out of time is one only where the limit is binding."""
    alike: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if not trial.produced and is_decided(subject, trial):
            alike[trial.run.failure.kind if trial.run.failure else trial.run.ending].append(trial)
    for kind, group in alike.items():
        run, failure = group[0].run, group[0].run.failure
        cases = ", ".join(quote(trial.case.id) for trial in group)
        named = f"{quote(failure.kind)} " if failure and run.ending == "crashed" else ""
        finding = subject.finding(
            RUN_FAILURE.id,
            key=f"{subject.part} {kind}".strip() if required else f"optional {kind}",
            title=f"{cases} {_noun(required)}에서 {named}{_ENDINGS[run.ending]}",
            severity="critical" if required else "major",
            scope="result" if required else "required",
            proposed=not required,
            detail=_failure_account(subject, run),
            counterexample=counterexample_of(subject, group[0]),
            evidence=case_evidence(group),
            observed=subject.ids_of(group) if required else (),
        )
        yield at_error(finding, run)


def _noun(required: bool) -> str:
    return "케이스" if required else "선택 케이스"


def _failure_account(subject: Subject, run: Run) -> str:
    said = run.failure.message if run.failure else run.error_text
    sentences = [f"{quote(run.command)} {'호출' if subject.part else '명령'}이 {_ENDINGS[run.ending]}."]
    if run.ending == "timed-out":
        timing = subject.marking.timing
        sentences.append(f"제한 시간은 CPU {timing.limit:g}초이고, {timing.wait:g}초까지 기다렸다.")
    elif said:
        sentences.append(f"마지막 메시지는 다음과 같다: {quote(said)}.")
    if subject.working and not subject.part:
        sentences.append(f"{', '.join(quote(trial.case.id) for trial in subject.working)} 케이스에서는 결과를 낸다.")
    elif not subject.tiny.produced and run.ending != "timed-out" and subject.tiny.case.id not in subject.cases:
        sentences.append("아주 작은 입력에서도 결과를 얻지 못했다.")
    return " ".join(sentences)


def _late_failure(subject: Subject, run: Run, place: Place) -> Finding:
    said = run.stderr.strip().splitlines()[-1]
    missing = "No such file" in run.stderr or "does not exist" in run.stderr
    return subject.finding(
        RUN_FAILURE.id,
        Place(place.path, place.line),
        key="after the output",
        title="결과를 다 쓴 뒤에 오류로 끝난다",
        severity="note" if missing else "minor",
        detail=f"결과 파일은 온전해서 그대로 채점했다. 그 뒤의 오류는 다음과 같다: {quote(said)}.",
        evidence=(run.evidence("필수 케이스"),),
    )


# The program's answer to a course case differs from the reference's under every accepted convention.
WRONG_RESULT = Rule(
    id="wrong-result",
    name="틀린 결과",
    why="반올림, 출력 순서, 경계값 해석처럼 과목이 허용한 차이를 모두 인정해도 기대한 결과가 아니다.",
    remedy="틀리는 입력으로 직접 실행해, 기대한 결과와 처음 달라지는 곳부터 따라간다.",
    theme="correctness",
    minutes=40,
    stage=Stage.CASES,
    symptom="failing",
)


def wrong_findings(subject: Subject, trials: Sequence[Trial], required: bool) -> Iterator[Finding]:
    """One finding for all the wrong cases: they nearly always share their cause."""
    wrong = [trial for trial in trials if trial.quality == "wrong"]
    if not wrong:
        return
    lead = next((flaw.text for flaw in wrong[0].verdict.errors), wrong[0].verdict.summary)
    what = f"{quote(subject.part)} 함수" if subject.part else f"{quote(wrong[0].case.id)} {_noun(required)}"
    yield subject.finding(
        WRONG_RESULT.id,
        key=subject.part or ("required" if required else "optional"),
        title=f"{what}의 결과가 틀렸다. {lead.rstrip('.')}",
        severity="critical" if required else "major",
        scope="result" if required else "required",
        proposed=not required,
        detail=case_summaries(wrong),
        tables=flaw_tables((trial.case.id, flaw) for trial in wrong for flaw in trial.verdict.errors),
        counterexample=counterexample_of(subject, wrong[0]),
        evidence=case_evidence(wrong),
        observed=subject.ids_of(wrong) if required else (),
        cause=None if required else next((finding.id for finding in subject.found(WRONG_RESULT.id)), None),
    )


@WRONG_RESULT.observes
def observe_wrong_results(subject: Subject) -> Iterator[Finding | Link]:
    for part in parts(subject):
        for finding in wrong_findings(part, part.graded, required=True):
            yield finding
            # A function's generated calls are one run, in which an error is one more wrong result.
            crashes = (one for one in subject.found("run-failure") if set(one.observed) & set(part.ids_of(part.graded)))
            if part.part and not any(trial.produced for trial in part.graded[:-1]):
                yield from (Link(finding.id, crash.id) for crash in islice(crashes, 1))


# The program works, but scores below every sound method.
WEAK_RESULT = Rule(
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


@WEAK_RESULT.observes
def observe_weak_results(subject: Subject) -> Iterator[Finding]:
    weak = [trial for trial in subject.graded if trial.quality == "weak"]
    if not weak:
        return
    yield subject.finding(
        WEAK_RESULT.id,
        title=f"{quote(weak[0].case.id)} 케이스의 성능이 제대로 구현한 방법의 수준에 못 미친다",
        severity="critical" if min(share(subject, trial) for trial in weak) < _FAR_BELOW else "major",
        detail=case_summaries(weak) if len(weak) > 1 else weak[0].verdict.summary,
        evidence=case_evidence(weak),
        observed=subject.ids_of(weak),
    )


# The program agrees with our independent implementation on every required case.
MATCHES_REFERENCE = Rule(
    id="matches-reference",
    name="기대한 결과와 일치",
    why="따로 만든 구현과 결과가 맞는다는 것은 알고리즘을 제대로 옮겼다는 가장 강한 증거다.",
    theme="correctness",
    stage=Stage.CASES,
)


@MATCHES_REFERENCE.observes
def observe_agreement(subject: Subject) -> Iterator[Finding | Assessment]:
    trials = [trial for trial in subject.graded if is_decided(subject, trial)]
    right = [trial for trial in trials if trial.is_right]
    holds = None if len(right) == len(trials) < len(subject.required) else len(right) == len(trials)
    account = case_summaries(trial for trial in trials if trial.produced)
    detail = account or "비교할 결과를 얻지 못했다."
    yield Assessment("agrees", holds, "입력과 인자", "구현(제출물과 과목의 기준)", detail)
    if holds:
        summary = largest(reversed(right)).verdict.summary
        if isinstance(task := subject.task, Composite):
            summary = f"함수 {len({task.part_of(trial.case) for trial in right})}개의 결과가 모두 풀이와 같다."
        yield subject.finding(
            MATCHES_REFERENCE.id,
            title=summary.split(". ")[0].rstrip("."),
            severity="strength",
            detail=account if len(right) > 1 else summary.partition(". ")[2],
            evidence=case_evidence(right),
        )


# The program does not pass a case whose data the course keeps from students.
HIDDEN_FAILURE = Rule(
    id="hidden-failure",
    name="비공개 케이스 실패",
    why="과목이 공개하지 않은 케이스도 공개한 케이스와 똑같이 점수에 들어간다.",
    remedy="명세를 다시 읽고, 공개된 케이스에 없는 입력(가장 작은 것, 가장 큰 것, 같은 값)을 만들어 실행해 본다.",
    theme="correctness",
    minutes=40,
    stage=Stage.CASES,
)

_OUTCOMES = {"wrong": "틀림", "weak": "성능 낮음", "collapsed": "베이스라인 수준", "missing": "출력 없음"}


@HIDDEN_FAILURE.observes
def observe_hidden_cases(subject: Subject) -> Iterator[Finding]:
    """The finding quotes nothing that a run read, wrote or printed, since a program can print its input."""
    trials = subject.derived(hidden)
    failed = [trial for trial in trials if trial and not trial.is_right]
    if not any(_was_attempted(subject, trial) for trial in failed):
        return
    wrong = any(trial.quality != "weak" for trial in failed)
    rows = tuple((quote(trial.case.id), _hidden_outcome(trial), f"{share(subject, trial):.0%}") for trial in failed)
    yield subject.finding(
        HIDDEN_FAILURE.id,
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


def _hidden_outcome(trial: Trial) -> str:
    if trial.run.ending == "timed-out":
        return "시간 초과"
    return _OUTCOMES[trial.verdict.quality] if trial.run.ok else "실행 실패"


# A function is as the course handed it out, or is not there at all.
NOT_ATTEMPTED = Rule(
    id="not-attempted",
    name="시도하지 않은 함수",
    why="배포한 코드 그대로이거나 정의가 없는 함수는 아직 쓰지 않은 것이다. 우연히 맞은 호출에도 점수가 없다.",
    remedy="명세에 적힌 이름 그대로 함수를 구현한다.",
    theme="correctness",
    minutes=30,
    stage=Stage.CASES,
)


@NOT_ATTEMPTED.observes
def observe_attempts(subject: Subject) -> Iterator[Finding | Observation]:
    """A function that was handed out complete passes its cases, and is not mentioned."""
    for name, line in subject.marking.unattempted.items():
        cases = _cases_of(subject, name)
        if not any(one.failed for one in cases):
            continue
        finding = subject.finding(
            NOT_ATTEMPTED.id,
            Place(subject.entry, line, "배포한 코드 그대로다" if line else ""),
            key=name,
            title=f"{quote(name)} 함수를 시도하지 않았다",
            severity="note",
            scope="required",
            detail="배포한 코드에서 바뀐 곳이 없다."
            if line
            else f"{quote(subject.entry)} 파일에 이 이름의 정의가 없다.",
        )
        if isinstance(subject.task, Composite):
            ending = (f"{name}: not attempted",)
            yield from (replace(one, verdict="failed", share=0, awarded=None, signature=ending) for one in cases)
            finding = replace(finding, severity="critical", scope="result", observed=tuple(one.id for one in cases))
        yield finding


def _cases_of(subject: Subject, name: str) -> list[Observation]:
    """Where the task has no parts, any case may be the function's."""
    task, cases = subject.task, (*subject.cases.values(), *subject.marking.hidden)
    ids = {case.id for case in cases if not isinstance(task, Composite) or task.part_of(case) == name}
    return [one for one in subject.observations.values() if one.kind in ("course", "hidden") and one.case in ids]
