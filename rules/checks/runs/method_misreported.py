"""The report says that the program uses one method, and experiments show another."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.experiments.identification import claims, identification
from rules.finding import Finding
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="method-misreported",
    name="보고서와 다른 방법",
    why="읽는 사람은 보고서에 적힌 방법이 그 결과를 냈다고 믿는다. 방법이 다르면 결과의 해석도 달라진다.",
    remedy="보고서에 적은 방법이 실제로 쓰이도록 코드를 고치거나, 보고서를 코드에 맞게 고친다.",
    theme="docs",
    minutes=10,
    stage=Stage.CLAIMS,
)


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    identity = subject.derived(identification)
    if identity is None:
        return
    # A report that also claims the right method describes several, and may well say which one runs.
    if any(claims(subject, trait.pattern) for trait in identity.traits if trait.present):
        return
    for trait in identity.traits:
        claimed = [] if trait.present else claims(subject, trait.pattern)
        if not claimed:
            continue
        document, line = claimed[0]
        runs = [subject.lab.run(Experiment(case), subject.small_limit) for case in identity.cases[::2]]
        same = (f.id for f in subject.found("doc-wrong-default", "doc-missing-feature") if f.path == document.path)
        yield subject.finding(
            RULE.id,
            key=trait.label,
            title=f"보고서에는 {trait.label} 이야기가 있는데, 시험한 입력에서는 {identity.phrase}처럼 동작한다",
            severity="minor",
            basis="suspected",  # the runs show the method, and only a reader can tell what the sentence claims
            scope="hygiene",
            **document.where(line),
            detail=f"방법마다 답이 갈리는 입력으로 확인했다. 보고서의 문장: {quote(line.text.strip())}",
            evidence=tuple(run.evidence("방법을 가리려고 만든 입력") for run in runs),
            cause=next(same, None),
        )
        return
