"""A small valid input gets a wrong answer, even under the conventions that the program itself follows."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reference_impls.common.text import quote
from rules.experiments.probing import Probed, edge_finding, failures, symptom
from rules.finding import Finding, Place, Table
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.source.module import Module
from rules.source.origins import options_behind
from rules.source.syntax import last_name
from rules.subject import Subject, Trial

RULE = Rule(
    id="edge-wrong",
    name="경계 입력에서 틀리는 결과",
    why="오류 메시지 없이 틀린 답이 나오므로, 다른 데이터에 쓰면 틀린 줄도 모르고 넘어간다.",
    remedy="보고서 옆에 저장한 입력을 `auditor reference` 명령에도 넣어 보고, 결과가 갈리는 곳을 따라간다.",
    theme="edges",
    minutes=15,
    stage=Stage.PROBES,
    symptom="failing",
)


_CONVERSIONS = ("int", "float", "round", "floor", "ceil")
_MOST_OWN_LINES = 4  # beyond these, the lines that only a probe runs point at nothing in particular


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    for group in failures(subject, "wrong"):
        trial = group[0].trial
        ending = "결과를 쓰지 않는다" if trial.verdict.quality == "missing" else "결과가 틀린다"
        account = trial.verdict.summary
        if trial.verdict.quality == "missing" and trial.run.stderr.strip():
            account += f" 정상 종료하지만 오류 메시지를 낸다: {quote(trial.run.stderr.strip().splitlines()[0])}."
        finding = edge_finding(subject, RULE.id, group, ending, account)
        rows = tuple(
            (probed.probe.title, flaw.text, ", ".join(flaw.examples[:2]))
            for probed in group
            for flaw in probed.trial.verdict.errors
        )
        tables = (Table(("입력", "차이", "예"), rows), *finding.tables) if rows else finding.tables
        finding = replace(finding, tables=tables, cause=_cause(subject, group))
        if places := _places(subject, group[0]):
            first, *others = places
            finding = replace(finding, id="", path=first.path, line=first.line, note=first.note, related=tuple(others))
        yield finding


def _cause(subject: Subject, group: Sequence[Probed]) -> str | None:
    """The same fault, already reported on a course case or as a crash on a sibling probe."""
    kinds = {kind for probed in group for kind in symptom(probed.trial)}
    if any(kinds.intersection(symptom(trial)) for trial in subject.working if trial.verdict.quality == "wrong"):
        return next((finding.id for finding in subject.found("wrong-result")), None)
    return next((finding.id for finding in subject.found("edge-crash") if finding.key == group[0].topic), None)


def _places(subject: Subject, probed: Probed) -> list[Place]:
    if subject.language != "python" or probed.trial is subject.tiny:
        return []
    if probed.probe.argument is not None:
        return _uses(subject, probed.probe.argument, probed.trial)
    usual, here = (_coverage(subject, trial) for trial in (subject.tiny, probed.trial))
    own = sorted(here - usual) if usual else []
    return [Place(*own[0], "평범한 입력에서는 실행되지 않는 줄이다")] if 0 < len(own) <= _MOST_OWN_LINES else []


def _coverage(subject: Subject, trial: Trial) -> set[tuple[str, int]]:
    run = subject.lab.run(Experiment(trial.case, instruments=("coverage",)))
    lines = run.observations.get("coverage", {}) if run.ok else {}
    return {(path, line) for path in lines for line in lines[path]}


def _uses(subject: Subject, position: int, trial: Trial) -> list[Place]:
    """Where the program works out a limit from one of its arguments, and where it compares with that limit."""
    typed = trial.run.command.split()
    flag = typed[typed.index(value) - 1] if (value := trial.case.args[position]) in typed else ""

    def reached(module: Module, node: ast.AST) -> bool:
        options = options_behind(subject.project, module, node, _operands)
        return any(option.position == position or flag in option.flags for option in options)

    sums, tests = [], []
    for module in subject.project.closure(subject.entry):
        sums += [
            module.place(node, "여기서 기준을 계산한다")
            for node in module.nodes(ast.BinOp)
            if isinstance(node.op, (ast.Mult, ast.Div, ast.FloorDiv)) and reached(module, node)
        ]
        tests += [
            module.place(node, "여기서 기준과 비교한다")
            for node in module.nodes(ast.Compare)
            if module.loops(node) and any(reached(module, side) for side in (node.left, *node.comparators))
        ]
    places = [*sums[:1], *tests[:1]]
    return places[:1] if len({(place.path, place.line) for place in places}) == 1 else places


def _operands(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.BinOp):
        return [node.left, node.right]
    return node.args[:1] if isinstance(node, ast.Call) and last_name(node.func) in _CONVERSIONS else []
