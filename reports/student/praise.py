"""What a program does well. Routine checks take one sentence, and only what is rare or hard is praised."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from reports.grading.grade import is_wrong
from reports.layout.blocks import Paragraph, to_appendix
from reports.layout.prose import opening, sentence
from reports.record.model import AssignmentResult
from reports.student.issues import Issue, Review
from reports.student.marks_words import case_marks
from reports.student.words import place_of

_ROUTINE = {"no-leak": "정답 누수", "repeatable": "반복 실행", "output-reproduced": "커밋된 결과 파일의 재현"}
_ABOVE_REFERENCE = 1.05  # the reference's level is 1, and less than this may be luck


def is_distrusted(review: Review, assignment: AssignmentResult) -> bool:
    """Say whether the result may be no work of the program's, however good it looks."""
    findings = (finding for issue in review.faults(assignment.id) for finding in issue.findings)
    return any(finding.voids or finding.holds or finding.rule == "label-leak" for finding in findings)


def is_sound(review: Review, assignment: AssignmentResult) -> bool:
    """Say whether the program ran and its results are right and its own. Nothing else is praised."""
    is_weak = any(case.required and case.quality == "weak" for case in assignment.cases)
    has_run = assignment.status in ("ran", "ran-adapted")
    return has_run and not is_wrong(assignment) and not is_weak and not is_distrusted(review, assignment)


def uncontested(review: Review, assignment: AssignmentResult) -> list[Issue]:
    """Return the strengths of a sound program that no fault contradicts, by its subject or by its line."""
    if not is_sound(review, assignment):
        return []
    faults = [finding for issue in review.faults(assignment.id) for finding in issue.findings]
    themes = {review.rule(finding).theme for finding in faults} & {"variation", "results"}
    lines = {(finding.path, finding.line) for finding in faults if finding.line}
    strengths = review.strengths(assignment.id)
    return [s for s in strengths if review.rule(s.lead).theme not in themes and (s.lead.path, s.lead.line) not in lines]


def routine_checks(review: Review, assignment: AssignmentResult) -> str:
    """Return one sentence on the probes and the ordinary checks that the program passed."""
    outcomes = Counter(probe.outcome for probe in assignment.probes)
    tried, passed = outcomes.total() - outcomes["not-checked"], outcomes["passed"]
    names = [_ROUTINE[issue.lead.rule] for issue in uncontested(review, assignment) if issue.lead.rule in _ROUTINE]
    checks = f"{', '.join(dict.fromkeys(names))} 검사"
    if not passed or not is_sound(review, assignment):
        return f"{checks}를 통과했다." if names else ""
    if passed == tried and any(f.counterexample for issue in review.faults(assignment.id) for f in issue.findings):
        return f"경계 입력 {tried}가지는 통과했지만 새로 만든 입력에서 결함이 드러났다."
    probes = f"경계 입력 {tried}가지를 모두" if passed == tried else f"경계 입력은 {tried}가지 중 {passed}가지를"
    return f"{probes} 통과했고, {checks}에도 문제가 없었다." if names else f"{probes} 통과했다."


def praise(review: Review, assignment: AssignmentResult) -> Iterator[Paragraph]:
    """Yield the strengths that have a line of their own, after a result that beats the reference on unseen data."""
    if not is_sound(review, assignment):
        return
    marks = case_marks(assignment)
    unseen = [mark for mark in marks if mark.kind == "unseen"]
    levels = [mark.level for mark in unseen if mark.level is not None]
    if levels and all(mark.right for mark in marks) and min(levels) >= 1 and fmean(levels) >= _ABOVE_REFERENCE:
        text = (
            "채점용으로 새로 만든 데이터에서 성능이 참조 구현보다 좋다. "
            f"그 데이터만 보면 가장 단순한 답이 0, 참조 구현이 1일 때 {fmean(levels):.2f}이다."
        )
        yield Paragraph(text, "잘한 것", tone="strength")
    for issue in uncontested(review, assignment):
        if issue.lead.line and issue.lead.rule not in _ROUTINE:
            text = f"{issue.lead.title.rstrip('.')}({place_of(issue.lead)}). {sentence(opening(issue.lead.detail))}"
            yield Paragraph(text, "잘한 것", tone="strength", links=[to_appendix("근거", issue.evidence_anchor)])
