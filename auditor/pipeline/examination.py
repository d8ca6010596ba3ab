"""The dynamic half of an audit: each assignment's first pass, its second within the budget, and the notebooks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from auditor.course.cases import CourseCase
from auditor.course.model import Assignment
from auditor.notebooks.lab import Allowance, KernelLab
from auditor.pipeline.cases import case_results, status_of
from auditor.pipeline.dating import date
from auditor.pipeline.marking import first_pass
from auditor.pipeline.repaired import cured_links, repaired
from auditor.pipeline.session import Session
from auditor.runtimes.languages import language_of
from reference_impls.common.composite import Composite
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.record.model import AssignmentResult, Status
from rules.checks.runs.required_cases import failure_findings, wrong_findings
from rules.experiments.unseen import hidden, is_decided
from rules.finding import Result, Skip
from rules.lab import Experiment, NotChecked
from rules.notebooks.checking import check_notebook, dated
from rules.repair.fix_effects import verify_fixes
from rules.rule import Stage, all_rules
from rules.source.source import kind_of
from rules.subject import Subject, Trial

_FIX_SHARE = 0.25  # of the budget, held back to verify fixes
_CHEAP_SHARE = 0.1  # of the budget: an optional case that costs less goes before the rules
_WORST_FIRST: tuple[Status, ...] = ("failed", "timed-out", "ran-adapted", "ran")
_RUNS_IN_BUDGET = 3  # one run of a notebook may take this part of the budget


def examine(session: Session, assignment: Assignment) -> AssignmentResult:
    """Everything about one assignment but its findings, which go to the session's ledger."""
    result = AssignmentResult(
        id=assignment.id,
        title=assignment.title,
        status="absent",
        scheme=2,
        rubric=session.request.course.rubric_of(assignment),
        weight=assignment.weight,
        optional=session.request.is_optional(assignment),
    )
    return result.model_copy(update=_examined(session, assignment))


def _examined(session: Session, assignment: Assignment) -> dict[str, object]:
    """Return the fields of the result that depend on the submission."""
    name, ledger, marks_only = assignment.id, session.ledger, session.request.marks_only
    if name not in session.choices:
        if lead := session.absence.doubt(name, session.request.is_optional(assignment)):
            return _held(lead.reason, lead.remedy)
        remedy = "제출한 파일이 있다면 `--entry` 옵션으로 지정한다."
        return {"reason": "이 과제의 프로그램을 찾지 못했다.", "remedy": remedy}
    entry = session.choices[name].entry
    fields: dict[str, object] = {"entry": entry, "language": "python" if assignment.functions else language_of(entry)}
    try:
        subject = session.subject(name)
        subject.derived(hidden)  # without these runs there is no grade
    except NotChecked as error:
        return fields | _held(error.reason, error.remedy)
    if all(map(session.handout.is_untouched, subject.sources)) and not all(t.is_right for t in subject.required):
        if lead := session.absence.doubt(name):
            return fields | _held(f"{quote(entry)} 파일은 배포한 코드 그대로다. {lead.reason}", lead.remedy)
        if not assignment.functions:  # each of which is told as not attempted
            return fields | {"reason": "배포한 코드에서 바뀐 곳이 없어, 시도하지 않은 것으로 본다."}
    if doubt := session.choices[name].doubt:
        ledger.add(doubt, name)
        fields |= {"reason": doubt.reason, "remedy": doubt.remedy}
    lab, (_, cases) = session.labs[name], session.prepared(assignment)
    session.progress(f"{name}: 점수의 바탕이 되는 실행을 하는 중")
    is_brief = marks_only and (_waits(subject) or (assignment.declared and subject.marking.by_cases))
    lab.reserve = lab.budget  # no mark may rest on the budget
    fields["observations"] = first_pass(ledger, subject, is_brief)
    lab.reserve = 0
    trials = {trial.case.id: trial for trial in subject.graded}
    if not marks_only:
        _second_pass(session, subject, cases, trials)
        if not ledger.take("고친 프로그램의 점수", partial(cured_links, subject), name):
            fields["repaired"] = subject.derived(repaired)
    return fields | _outcome(session, subject, cases, trials)


def _held(reason: str, remedy: str) -> dict[str, object]:
    return {"status": "not-checked", "reason": reason, "remedy": remedy}


def _waits(subject: Subject) -> bool:
    """Say whether the mark waits for a required case that has not ended."""
    ended = [trial for trial in subject.graded if is_decided(subject, trial)]
    return len(ended) < len(subject.required) or None in subject.derived(hidden)


def _second_pass(session: Session, subject: Subject, cases: list[CourseCase], trials: dict[str, Trial]) -> None:
    """Explain the first pass, and look further. The optional cases that were run are added to `trials`."""
    ledger, lab, name = session.ledger, session.labs[subject.assignment], subject.assignment
    findings = list(subject.findings.values())
    ledger.take("결함이 들어온 커밋 찾기", partial(date, findings, session.opened.history, subject.project), name)
    optional = [case.case.id for case in cases if case.when == "budget" and not case.hidden] if subject.working else []
    _run_optional(subject, optional, trials, lab.budget * _CHEAP_SHARE)
    lab.reserve = lab.budget * _FIX_SHARE
    works = bool(subject.working) or subject.tiny.produced
    for rule in sorted(all_rules().values(), key=lambda rule: (rule.stage, rule.id)):
        if rule.examine and (works or rule.stage in (Stage.CASES, Stage.DIAGNOSIS, Stage.HISTORY)):
            session.progress(f"{name}: 살펴보는 중 ({rule.name})")
            ledger.take(rule.name, partial(rule.examine, subject), name)
    if not works:
        ledger.add(Skip("경계 입력, 옵션, 반복 실행 실험", "프로그램이 결과를 내지 않아 실험할 수 없었다."), name)
    lab.reserve = 0
    session.progress(f"{name}: 수정안을 검증하는 중")
    ledger.take("수정안 검증", partial(verify_fixes, subject), name)
    _run_optional(subject, optional, trials, lab.budget)
    further = [trials[case] for case in optional if case in trials]
    for report in (failure_findings, wrong_findings):
        ledger.take("선택 케이스", partial(report, subject, further, required=False), name)
    for case in sorted(set(optional) - trials.keys()):
        ledger.add(Skip(f"선택 케이스 `{case}`", "CPU 예산이 모자랐다.", f"`--case {case}` 옵션으로 실행한다."), name)


def _run_optional(subject: Subject, ids: list[str], trials: dict[str, Trial], allowance: float) -> None:
    for case in (subject.cases[name] for name in ids if name not in trials):
        # Most programs are quadratic in their input, and a run that the budget cuts off shows nothing.
        linear = subject.estimate(case)
        estimate = linear * max(linear / max(max(trial.run.cpu for trial in subject.working), 0.01), 1)
        try:
            if estimate <= allowance:
                trials[case.id] = subject.judged(subject.lab.spend(Experiment(case), estimate))
        except NotChecked:
            continue


def _outcome(
    session: Session, subject: Subject, cases: list[CourseCase], trials: dict[str, Trial]
) -> dict[str, object]:
    lab, task, adapted = session.labs[subject.assignment], subject.task, bool(subject.adaptations)
    status = min((status_of(trial, adapted) for trial in subject.required), key=_WORST_FIRST.index)
    has_failed = any(not trial.produced and is_decided(subject, trial) for trial in subject.graded)
    if isinstance(task, Composite) and subject.working:  # one function's failure is not the whole assignment's
        status, has_failed = status_of(subject.working[0], adapted), False
    return {
        "status": "failed" if has_failed else status,
        "metric": task.metric,
        "metric_label": task.metric_label,
        "higher_is_better": task.higher_is_better,
        "cases": case_results(subject, cases, trials),
        "adaptations": [adaptation.text for adaptation in subject.adaptations],
        "environment": lab.program.runtime.environment,
        "assessments": list(session.ledger.assessments[subject.assignment].values()),
        "method": session.ledger.methods.get(subject.assignment, ""),
        "probes": list(session.ledger.probes[subject.assignment].values()),
        "commits": [commit.id for commit in subject.history.touching(subject.sources)],
        "budget_spent": round(lab.spent, 1),
    }


def rerun_notebooks(session: Session) -> bool:
    """Run each notebook that has saved outputs from the top, and tell whether any was. They share one budget."""
    request = session.request
    allowance = Allowance(each=request.budget / _RUNS_IN_BUDGET, left=request.budget)
    for path in session.project.sources:
        owner = session.owners.get(path)
        if kind_of(path) != "notebook" or (request.only and owner not in request.only):
            continue
        module = session.project.module(path)
        if module and any(cell.has_output for cell in module.cells):
            session.progress(f"노트북을 처음부터 실행하는 중: {quote(path)}")
            what = f"{quote(path)} 노트북의 저장된 출력"
            session.ledger.take(what, partial(_notebook_results, session, path, allowance), owner)
    return bool(allowance.charged)


def _notebook_results(session: Session, path: str, allowance: Allowance) -> Iterator[Result]:
    lab = KernelLab(session.workshop, session.opened.files, path, allowance)
    try:
        check = dated(check_notebook(lab), lab, session.opened.history, lab.sources)
    except InputError as error:
        raise NotChecked(str(error)) from error
    for rule in all_rules().values():
        if rule.rerun:
            yield from (replace(result, assignment=session.owners.get(path)) for result in rule.rerun(check))
