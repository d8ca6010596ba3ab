"""The program's answers hold for the course's file alone: the same problem under other names defeats it."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.experiments.unseen import share, unseen
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="stored-answers",
    name="입력에서 계산하지 않은 답",
    why="번호나 이름만 바꾼 같은 문제를 풀지 못한다면, 과제 파일에서 맞힌 답은 입력에서 계산한 것이 아니다.",
    remedy="코드나 다른 파일에 적어 둔 답과 규칙을 빼고, 결과를 입력 파일에서만 계산한다.",
    theme="correctness",
    minutes=120,
    stage=Stage.PROBES,
    kind="origin",
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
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
    yield subject.finding(
        RULE.id,
        title="과제 파일의 답은 맞히지만, 번호나 이름만 바꾼 같은 문제는 풀지 못한다",
        severity="critical",
        scope="result",
        voids=True,
        detail=f"{quote(original.case.id)} 케이스: {original.verdict.summary} 번호나 이름만 바꾼 입력: {measured}",
        evidence=tuple(evidence),
    )
