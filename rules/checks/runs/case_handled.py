"""The program has a branch of its own for an input that the handout does not mention, and gets that input right."""

import ast
from collections.abc import Iterator

from reference_impls.common.task import Case
from rules.experiments.probing import probing
from rules.experiments.symptom import patience
from rules.finding import Finding, Place
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="case-handled",
    name="명세 밖 입력의 처리",
    why="명세에 없는 입력을 미리 생각해 둔 프로그램은 과제 데이터가 아닌 데이터에도 쓸 수 있다.",
    theme="edges",
    stage=Stage.CLAIMS,
)

_SLOWEST = 3.0  # CPU seconds on the tiny input; tracing a slower program costs more than praise is worth

Lines = set[tuple[str, int]]


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    if subject.language != "python" or not subject.tiny.produced or subject.tiny.run.cpu > _SLOWEST:
        return
    probes = subject.derived(probing)
    failed = {probed.topic for probed in probes if probed.outcome != "passed"}
    # Skipping a blank last line is nothing rare.
    unasked = [p for p in probes if not p.probe.asked and p.topic not in failed and not p.probe.case.other_ending]
    if not unasked or not (ordinary := _executed(subject, subject.tiny.case)):
        return
    branches = _branches(subject) - ordinary
    if not branches:
        return
    for probed in unasked:
        own = branches & _executed(subject, probed.probe.case)
        for other in probes:
            if own and other.topic != probed.topic:
                own -= _executed(subject, other.probe.case)
        if own:
            yield subject.finding(
                RULE.id,
                Place(*min(own), "이 입력에서만 실행되는 분기다"),
                title=f"명세에 없는 경우인 ‘{probed.probe.title}’도 따로 처리한다",
                severity="strength",
                detail=f"시험한 입력 가운데 그 입력에서만 이 분기가 실행되고, 결과도 맞는다. {probed.probe.story}",
            )
            return


def _executed(subject: Subject, case: Case) -> Lines:
    run = subject.lab.run_small(Experiment(case, instruments=("trail",)), patience(subject, subject.tiny.run))
    lines = run.readings.get("trail", {}).get("lines", {})
    return {(path, line) for path, numbers in lines.items() for line in numbers}


def _branches(subject: Subject) -> Lines:
    """Return the first line of each branch of an `if` and of each exception handler."""
    firsts = set()
    for module in filter(None, map(subject.project.module, subject.sources)):
        for node in ast.walk(module.tree):
            if isinstance(node, (ast.If, ast.ExceptHandler)):
                firsts.add((module.path, node.body[0].lineno))
            if isinstance(node, ast.If) and node.orelse and not isinstance(node.orelse[0], ast.If):
                firsts.add((module.path, node.orelse[0].lineno))
    return firsts
