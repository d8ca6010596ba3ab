"""The first pass: the fixed runs of one assignment, and the observations on which its mark rests."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from zlib import crc32

from auditor.cache.storage import digest
from auditor.course.cases import CourseCase
from auditor.course.model import Assignment
from auditor.course.secrets import closed_files
from auditor.lab.definitions import Statement, needed, statements_of
from auditor.lab.program_lab import Program
from auditor.pipeline.cases import yardstick
from auditor.pipeline.ledger import Ledger
from auditor.pipeline.request import Request
from auditor.runtimes.languages import runtime_of
from rules.diagnosis.links import code_around
from rules.experiments import observed
from rules.finding import Assessment, Finding, Link, Result, Withdrawal
from rules.handout import code_of
from rules.observation import CASES, Kind, Observation
from rules.repair.own_fixes import try_own_fixes
from rules.repair.same_fault import shown_by
from rules.rule import SOURCE_PACKAGES, Stage, all_rules, rules_in
from rules.source.project import Project
from rules.subject import Marking, Subject

_SEEDS = 10**9  # so that a generator may read its seed as a 32-bit integer
_LONGEST_FURTHER_RUN = 120  # CPU seconds, unless the limit is higher
_ABOUT_RESULTS = ("correctness", "copying", "speed")  # the themes of a brief pass


def marking_of(request: Request, program: Program, cases: Sequence[CourseCase], project: Project) -> Marking:
    """Return what the rules need to know of the course."""
    course, assignment = request.course, program.assignment
    timing = request.timings[assignment.id]
    return Marking(
        hidden=tuple(case.case for case in cases if case.hidden and case.when == "required"),
        seed=crc32((course.seed or "public").encode()) % _SEEDS,
        private=course.seed is not None,
        case_cpu=min(timing.wait, max(timing.limit, _LONGEST_FURTHER_RUN)),
        timing=timing,
        points={case.case.id: case.points for case in cases if case.when == "required"},
        by_cases=course.rubric_of(assignment).marking == "cases",
        by_checker=bool(assignment.functions) or (assignment.declared and assignment.compare.kind == "command"),
        several_answers=assignment.kit.several_answers,
        closed_files=frozenset(closed_files(assignment)),
        unattempted=_unattempted(assignment, project, program.entry),
        reference_metrics=lambda case: yardstick(program.task, case).reference,
    )


def _unattempted(assignment: Assignment, project: Project, entry: str) -> dict[str, int | None]:
    """Return each function that is as it was handed out, with its line, and each graded one that is missing."""
    starter = {path: data for path, data in assignment.staff.starter.items() if runtime_of(path) == "python"}
    if runtime_of(entry) != "python" or not (starter or assignment.functions):
        return {}
    given = {code_of(one.node) for path, data in starter.items() for one in statements_of(path, data) if one.node}
    statements = statements_of(entry, project.files[entry])
    if assignment.functions:
        return dict(_unbegun(statements, [function.name for function in assignment.functions], given))
    last = {one.node.name: one.node for one in statements if isinstance(one.node, ast.FunctionDef)}
    return {name: node.lineno for name, node in last.items() if code_of(node) in given and _is_stub(node)}


def _unbegun(statements: tuple[Statement, ...], names: list[str], given: set[str]) -> Iterator[tuple[str, int | None]]:
    """A function has been worked on if anything has that it needs, but for the functions with points of their own."""
    for name in names:
        own = [one for one in statements if name in one.binds]
        others = [one for one in statements if name in one.binds or one.binds.isdisjoint(names)]
        used = [one for one in needed(others, [name]) if not isinstance(one.node, ast.Import | ast.ImportFrom)]
        if not own and not any("*" in one.lines[0] for one in statements if isinstance(one.node, ast.ImportFrom)):
            yield name, None
        elif own and used and all(one.node and code_of(one.node) in given for one in (*own, *used)):
            yield name, own[-1].first_line


def _is_stub(function: ast.FunctionDef) -> bool:
    def does_nothing(statement: ast.stmt) -> bool:
        value = getattr(statement, "value", None)
        return isinstance(statement, ast.Pass | ast.Expr | ast.Return) and isinstance(value, ast.Constant | None)

    last = function.body[-1]
    gives_up = isinstance(last, ast.Raise) and "NotImplemented" in ast.unparse(last)
    return gives_up or all(map(does_nothing, function.body))


def first_pass(ledger: Ledger, subject: Subject, is_brief: bool) -> list[Observation]:
    """Make the fixed runs. A brief pass stops after the required cases, where nothing else could decide the mark."""
    name = subject.assignment
    steps: dict[Kind, Callable[[Subject], Iterable[Observation]]] = {"course": observed.required_cases}
    unfinished = Observation(assignment=name, kind="batch", case="unfinished", verdict="unknown")
    if is_brief:
        reason = "필수 케이스만 실행했다."
        rest = [replace(unfinished, reason=reason, remedy="과목 파일을 주고 `--marks-only` 옵션 없이 다시 감사한다.")]
        steps["batch"] = lambda _: rest
    else:
        steps |= {"unseen": observed.unseen_cases, "batch": observed.small_inputs}
    for kind, step in steps.items():
        if skip := ledger.take("점수의 바탕이 되는 실행", partial(step, subject), name):
            ledger.add(replace(unfinished, id="", kind=kind, reason=skip.reason, remedy=skip.remedy))
    works = bool(subject.working) or subject.tiny.produced
    for rule in sorted(all_rules().values(), key=lambda rule: (rule.stage, rule.id)):
        if is_brief:
            is_due = rule.stage == Stage.CASES and rule.theme in _ABOUT_RESULTS
        else:
            is_due = works or rule.stage == Stage.CASES or rule.kind == "origin"
        if rule.observe and is_due:
            ledger.take(rule.name, partial(rule.observe, subject), name)
    if not is_brief:
        ledger.take("수정안으로 지적을 확인하기", partial(try_own_fixes, subject), name)
    ledger.take("결과의 출처", partial(_cancelled, subject), name)
    _seal(ledger, subject)
    return list(subject.observations.values())


def _seal(ledger: Ledger, subject: Subject) -> None:
    """Tie each failure to the finding that reports it. From here on, nothing changes what the mark rests on."""
    for finding in list(subject.findings.values()):
        is_certain = finding.basis != "suspected" and not finding.proposed and finding.scope != "hygiene"
        if finding.severity not in ("critical", "major", "minor") or not is_certain:
            continue
        reported = [subject.observations[name] for name in finding.observed if name in subject.observations]
        _report(ledger, finding, reported or [_stood_for(subject, finding)])
    cases = [one for one in subject.observations.values() if one.kind in CASES and one.failed]
    # A program that fails the course's cases is not told again that it fails the unseen ones.
    lead = next((one.finding for one in cases if one.finding), None)
    if lead and not subject.marking.by_cases:
        _report(ledger, subject.findings[lead], [one for one in cases if one.finding in (None, lead)])
    for static in [one for one in subject.observations.values() if one.kind == "code"]:
        ledger.add(replace(static, shown_by=shown_by(static, list(subject.observations.values()), subject.findings)))
    refuted = {one.case for one in subject.observations.values() if one.kind == "effect" and not one.failed}
    ledger.sealed |= {one.finding for one in subject.observations.values() if one.finding} - refuted
    ledger.take("같은 실패 잇기", partial(_same_failures, subject), subject.assignment)


def _report(ledger: Ledger, finding: Finding, observations: Sequence[Observation]) -> None:
    assert finding.severity != "note" and finding.severity != "strength"
    for one in observations:
        ledger.add(replace(one, finding=finding.id, rule=finding.rule, severity=finding.severity))
    ledger.add(replace(finding, observed=tuple(one.id for one in observations)))


def _stood_for(subject: Subject, finding: Finding) -> Observation:
    """Return the observation of a rule that makes its own experiment, or of a static finding."""
    rule = all_rules()[finding.rule]
    is_in_source = any(rule in rules_in(package) for package in SOURCE_PACKAGES)
    code = code_around(subject.project, finding) if is_in_source else None
    return Observation(
        id=finding.id if rule.kind == "code" else "",
        assignment=subject.assignment,
        kind=rule.kind,
        case=finding.id if rule.kind == "code" else f"{rule.id} {finding.key}".strip(),
        verdict="unknown" if finding.holds else "failed",
        reason=finding.title if finding.holds else "",
        asked=finding.scope != "extra",
        signature=(digest([rule.id, finding.key, code]),) if code else (),
        share=0 if finding.voids or finding.holds else 1,
    )


def _same_failures(subject: Subject) -> Iterator[Link]:
    """Tell as one the failures that are charged as one: those that end alike, or that have one topic."""
    failed = [one for one in subject.observations.values() if one.failed and one.finding and one.signature]
    failed = [one for one in failed if one.kind != "code"]
    for place, one in enumerate(failed):
        for other in failed[:place]:
            if one.finding != other.finding and (one.fails_like(other) or (one.topic and one.topic == other.topic)):
                yield Link(str(one.finding), str(other.finding))
                break


def _cancelled(subject: Subject) -> Iterator[Result]:
    """Where the result may not be the program's own work, that explains its score and withdraws the praise for it."""
    findings = list(subject.findings.values())
    if void := next((finding for finding in findings if finding.voids), None):
        poor = subject.found("wrong-result", "baseline-collapse", "weak-result", "run-failure")
        yield from (Link(finding.id, void.id) for finding in poor)
    if not any(finding.voids or finding.rule == "label-leak" for finding in findings):
        return
    reason = "결과를 프로그램이 입력에서 스스로 계산했다고 볼 수 없어, 참조 구현과 견주지 않는다."
    yield from (Withdrawal(finding.id, reason) for finding in findings if finding.severity == "strength")
    yield Assessment("agrees", None, "입력과 인자", "구현(제출물과 참조 구현)", reason)
