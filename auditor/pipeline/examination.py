"""The dynamic half of an audit, for one assignment: the first pass, and then the second within its budget."""

from functools import partial

from auditor.course.cases import CourseCase
from auditor.course.model import Assignment
from auditor.pipeline.cases import case_results, status_of
from auditor.pipeline.dating import date
from auditor.pipeline.marking import first_pass
from auditor.pipeline.repaired import cured_links, repaired
from auditor.pipeline.session import Session
from auditor.runtimes.languages import language_of
from reference_impls.common.composite import Composite
from reference_impls.common.text import quote
from reports.record.model import AssignmentResult, Status
from rules.checks.runs.required_cases import failure_findings, wrong_findings
from rules.experiments.unseen import hidden, is_decided
from rules.finding import Skip
from rules.lab import Experiment, NotChecked
from rules.repair.fix_effects import verify_fixes
from rules.rule import Stage, all_rules
from rules.subject import Subject, Trial

_FIX_SHARE = 0.25  # of the budget, held back to verify fixes
_CHEAP_SHARE = 0.1  # of the budget: an optional case that costs less goes before the rules
_WORST_FIRST: tuple[Status, ...] = ("failed", "timed-out", "ran-adapted", "ran")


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
    if assignment.id not in session.choices:
        return result.model_copy(update=_absence(session, result))
    entry = session.choices[assignment.id].entry
    result = result.model_copy(
        update={"entry": entry, "language": "python" if assignment.functions else language_of(entry)}
    )
    try:
        subject = session.subject(assignment.id)
        subject.derived(hidden)  # without these runs there is no grade
    except NotChecked as error:
        return result.model_copy(update={"status": "not-checked", "reason": error.reason, "remedy": error.remedy})
    if all(map(session.handout.is_untouched, subject.sources)) and not all(t.is_right for t in subject.required):
        if lead := session.absence.doubt(assignment.id):
            reason = f"{quote(entry)} 파일은 배포한 코드 그대로다. {lead.reason}"
            return result.model_copy(update={"status": "not-checked", "reason": reason, "remedy": lead.remedy})
        if not assignment.functions:  # each of which is told as not attempted
            return result.model_copy(update={"reason": "배포한 코드에서 바뀐 곳이 없어, 시도하지 않은 것으로 본다."})
    if doubt := session.choices[assignment.id].doubt:
        session.ledger.add(doubt, assignment.id)
        result = result.model_copy(update={"reason": doubt.reason, "remedy": doubt.remedy})
    _, cases = session.prepared(assignment)
    ledger, lab, marks_only = session.ledger, session.labs[assignment.id], session.request.marks_only
    session.progress(f"{assignment.id}: 점수의 바탕이 되는 실행을 하는 중")
    is_brief = marks_only and (_waits(subject) or (assignment.declared and subject.marking.by_cases))
    lab.reserve = lab.budget  # no mark may rest on the budget
    result = result.model_copy(update={"observations": first_pass(ledger, subject, is_brief)})
    lab.reserve = 0
    trials = {trial.case.id: trial for trial in subject.graded}
    if not marks_only:
        _second_pass(session, subject, cases, trials)
        if not ledger.take("고친 프로그램의 점수", partial(cured_links, subject), assignment.id):
            result = result.model_copy(update={"repaired": subject.derived(repaired)})
    return result.model_copy(update=_outcome(session, subject, cases, trials))


def _waits(subject: Subject) -> bool:
    """Say whether the mark waits for a required case that has not ended."""
    ended = [trial for trial in subject.graded if is_decided(subject, trial)]
    return len(ended) < len(subject.required) or None in subject.derived(hidden)


def _absence(session: Session, result: AssignmentResult) -> dict[str, object]:
    if doubt := session.absence.doubt(result.id, result.optional):
        return {"status": "not-checked", "reason": doubt.reason, "remedy": doubt.remedy}
    return {
        "reason": "이 과제의 프로그램을 찾지 못했다.",
        "remedy": "제출한 파일이 있다면 `--entry` 옵션으로 지정한다.",
    }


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
