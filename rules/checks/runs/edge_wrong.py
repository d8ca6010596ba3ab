"""A small valid input gets a wrong answer, even under the conventions that the program itself follows."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of
from rules.experiments.probing import cited_in, edge_finding, failures
from rules.finding import Finding, Table
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="edge-wrong",
    name="입력을 바꾸면 틀리는 결과",
    why="오류 메시지 없이 틀린 답이 나오므로, 다른 데이터에 쓰면 틀린 줄도 모르고 넘어간다.",
    remedy="실린 입력으로 직접 실행해, 기대한 결과와 처음 달라지는 곳부터 따라간다.",
    theme="edges",
    minutes=15,
    stage=Stage.PROBES,
    kind="probe",
    symptom="failing",
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    for group in failures(subject, "wrong"):
        trial = group[0].trial
        ending = "결과를 쓰지 않는다" if trial.verdict.quality == "missing" else "결과가 틀린다"
        account = trial.verdict.summary
        if trial.verdict.quality == "missing" and trial.run.stderr.strip():
            account += f" 정상 종료하지만 오류 메시지를 낸다: {quote(trial.run.stderr.strip().splitlines()[0])}."
        finding = edge_finding(subject, RULE.id, group, ending, account)
        rows = tuple(
            (probed.probe.title, flaw.text, ", ".join(flaw.examples[:2]))
            for probed in cited_in(subject, group)
            for flaw in probed.trial.verdict.errors
        )
        tables = (Table(("입력", "차이", "예"), rows), *finding.tables) if rows else finding.tables
        shown = counterexample_of(subject, trial, group[0].probe.title) if cited_in(subject, group) else None
        yield replace(finding, tables=tables, counterexample=shown)
