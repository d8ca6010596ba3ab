"""The program's answer to a course case differs from the reference's under every accepted convention."""

from collections.abc import Iterator, Sequence
from itertools import islice

from reference_impls.common.task import Flaw
from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of
from rules.experiments.parts import parts
from rules.finding import Finding, Link, Table
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial

RULE = Rule(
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
    lead, tables = wrong[0].verdict.summary, []
    if flaws := [(trial, flaw) for trial in wrong for flaw in trial.verdict.errors]:
        _, first = flaws[0]
        lead, tables = first.text, [flaw_table(flaws)]
    what = f"{quote(subject.part)} 함수" if subject.part else f"{quote(wrong[0].case.id)} 케이스"
    yield subject.finding(
        RULE.id,
        key=subject.part or ("required" if required else "optional"),
        title=f"{what}의 결과가 틀렸다. {lead.rstrip('.')}",
        severity="critical" if required else "major",
        scope="result" if required else "required",
        proposed=not required,
        detail=" ".join(f"{quote(trial.case.id)} 케이스: {trial.verdict.summary}" for trial in wrong),
        tables=tuple(tables),
        counterexample=counterexample_of(subject, wrong[0]),
        evidence=tuple(trial.run.evidence(f"{trial.case.id} 케이스") for trial in wrong),
        observed=subject.ids_of(wrong) if required else (),
        cause=None if required else next((finding.id for finding in subject.found(RULE.id)), None),
    )


def flaw_table(flaws: Sequence[tuple[Trial, Flaw]]) -> Table:
    rows = tuple((trial.case.id, flaw.text, ", ".join(map(_shown, flaw.examples[:2]))) for trial, flaw in flaws)
    return Table(("케이스", "차이", "예"), rows)


def _shown(example: str) -> str:
    return example if "`" in example else quote(example)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding | Link]:
    for part in parts(subject):
        for finding in wrong_findings(part, part.graded, required=True):
            yield finding
            # A function's generated calls are one run, in which an error is one more wrong result.
            crashes = (one for one in subject.found("run-failure") if set(one.observed) & set(part.ids_of(part.graded)))
            if part.part and not any(trial.produced for trial in part.graded[:-1]):
                yield from (Link(finding.id, crash.id) for crash in islice(crashes, 1))
