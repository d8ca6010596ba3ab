"""The program does not finish a course case."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of
from rules.experiments.parts import parts
from rules.experiments.unseen import is_decided
from rules.finding import Finding, Place
from rules.lab import LIMITS_EXCEEDED, Run
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial

RULE = Rule(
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
    "ok": "결과 파일을 쓰지 않고 끝난다",
    "crashed": "오류로 끝난다",
    "timed-out": "제한 시간을 훨씬 넘겨도 끝나지 않는다",
    "build-failed": "빌드에 실패한다",
    **LIMITS_EXCEEDED,
}


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    for part in parts(subject):
        yield from failure_findings(part, part.graded, required=True)
    run = subject.required[0].run
    if run.ok and run.failure and run.failure.place:
        yield _late_failure(subject, run, run.failure.place)


def failure_findings(subject: Subject, trials: Sequence[Trial], required: bool) -> Iterator[Finding]:
    """One finding for each distinct failure. Running out of time is one only where the limit is binding."""
    alike: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if not trial.produced and is_decided(subject, trial):
            alike[trial.run.failure.kind if trial.run.failure else trial.run.ending].append(trial)
    for kind, group in alike.items():
        run, failure = group[0].run, group[0].run.failure
        callers = failure.frames[-3:-1] if failure else ()
        cases = ", ".join(quote(trial.case.id) for trial in group)
        named = f"{quote(failure.kind)} " if failure and run.ending == "crashed" else ""
        yield subject.finding(
            RULE.id,
            failure.place if failure else None,
            key=f"{subject.part} {kind}".strip() if required else f"optional {kind}",
            title=f"{cases} 케이스에서 {named}{_ENDINGS[run.ending]}",
            severity="critical" if required else "major",
            scope="result" if required else "required",
            proposed=not required,
            note=f"여기서 {quote(failure.kind)} 오류가 난다" if failure else "",
            detail=_account(subject, run),
            counterexample=counterexample_of(subject, group[0]),
            related=tuple(Place(f.path, f.line, "여기서 호출한다") for f in callers),
            evidence=tuple(trial.run.evidence(f"{trial.case.id} 케이스") for trial in group),
            observed=subject.ids_of(group) if required else (),
        )


def _account(subject: Subject, run: Run) -> str:
    said = run.failure.message if run.failure else next(reversed((run.stderr or run.stdout).strip().splitlines()), "")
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
        RULE.id,
        Place(place.path, place.line),
        key="after the output",
        title="결과를 다 쓴 뒤에 오류로 끝난다",
        severity="note" if missing else "minor",
        detail=f"결과 파일은 온전해서 그대로 채점했다. 그 뒤의 오류는 다음과 같다: {quote(said)}.",
        evidence=(run.evidence("필수 케이스"),),
    )
