"""The output can be read, but is not in the form that the handout asks for."""

from collections.abc import Iterator

from rules.checks.runs.wrong_result import flaw_table
from rules.finding import Finding
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="output-format",
    name="출력 형식",
    why="결과 파일은 다른 프로그램이 읽는다. 형식이 어긋나면 내용이 맞아도 틀린 것으로 처리될 수 있다.",
    remedy="명세의 예시와 결과 파일의 첫 몇 줄을 글자 단위로 맞춘다.",
    theme="results",
    minutes=5,
    stage=Stage.CASES,
)


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    flaws = {flaw.kind: (trial, flaw) for trial in subject.working for flaw in trial.verdict.format_flaws}
    if flaws:
        trial, first = next(iter(flaws.values()))
        yield Finding(
            rule=RULE.id,
            title=f"출력 형식이 명세와 다르다. {first.text.rstrip('.')}",
            severity="minor",
            basis="proven",
            assignment=subject.assignment,
            path=subject.entry,
            detail="내용은 형식의 차이를 걷어 내고 채점했다.",
            tables=(flaw_table(list(flaws.values())),),
            evidence=(trial.run.evidence(f"{trial.case.id} 케이스"),),
        )
