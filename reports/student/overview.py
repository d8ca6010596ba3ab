"""총평: what to do first, what ran, the best thing, the recurring pattern and the table of verdicts."""

from collections import Counter
from collections.abc import Iterator

from reference_impls.common.text import quote
from reports.grading.grade import is_wrong, was_set
from reports.layout.blocks import Block, Grid, Link, Paragraph, Section
from reports.layout.prose import number, opening, sentence
from reports.record.model import AssignmentResult, Charge
from reports.student import results
from reports.student.decisions import decisions_about
from reports.student.issues import Issue, Review
from reports.student.ledger import kind_name
from reports.student.patterns import costliest, patterns, stake, steps
from reports.student.series import ALL_PATCHES, Forecast, forecasts
from reports.student.wording import action_of, cure_of, further_causes, price_of, problem_of, symptom_of
from reports.student.words import STATUSES, case_name, grade_of, named, place_of, points
from rules.finding import SEVERITY_NAMES, Table

_COSTLIEST = "가장 크게 깎인 곳"
_RAN = ("ran", "ran-adapted")
_FATES = {
    "right": "필수 케이스를 통과했다",
    "slow": "줄인 입력에서는 맞는 결과를 내지만 과제 데이터 전체는 제한 시간 안에 끝내지 못한다",
    "unfinished": "실행이 오래 걸려 필수 케이스의 결과를 아직 판정하지 못했다",
    "undecided": "키트의 답과 다른 답을 내서 여기서는 판정하지 않는다",
    "weak": "성능이 제대로 구현한 방법의 수준에 못 미친다",
    "distrusted": "결과를 그대로 인정할 수 없다",
    "partly": "필수 케이스 가운데 일부만 통과했다",
    "wrong": "결과가 맞지 않는다",
    "failed": "필수 케이스에서 결과를 내지 못했다",
    "timed-out": "제한 시간 안에 끝나지 않았다",
    "not-checked": "실행해 볼 수 없었다",
    "untouched": "배포한 코드에서 바뀐 곳이 없다",
    "absent": "프로그램을 찾지 못했다",
}


def overview(review: Review) -> Section:
    """Return the report's first section."""
    audit = review.audit
    blocks: list[Block] = [
        *_notices(review),
        *_first_screen(review),
        Paragraph(f"{_what_ran(review)} {_tally(review)}"),
        *decisions_about(audit, None),
        *_best(review),
    ]
    if found := patterns(review):
        blocks.append(Paragraph(found[0].summary, "반복되는 패턴", "patterns"))
    if audit.assignments:
        rows = tuple((named(a), key_verdict(review, a), grade_of(a)) for a in audit.assignments)
        links = [f"assignment-{a.id}" if results.has_section(review, a) else "" for a in audit.assignments]
        blocks.append(Grid(Table(("과제", "핵심 판정", "등급"), rows), links))
    return Section("총평", blocks, "overview")


def _first_screen(review: Review) -> Iterator[Paragraph]:
    """Yield the greatest loss, the fault to mend first if that is another, its first step, and the patches."""
    issue = next((issues[0] for issues in steps(review)), None)
    lost = stake(review, issue) if issue and issue is costliest(review) else 0
    losses = [(a, c) for a in review.audit.assignments if a.score is not None for c in a.charges if _stands_alone(c)]
    greater = [(a, c) for a, c in losses if c.points * a.weight > lost]
    if greater:
        assignment, charge = max(greater, key=lambda loss: loss[0].weight * loss[1].points)
        yield _loss(review, assignment, charge)
    if absent := [a for a, charge in losses if charge.kind == "absent" and not a.entry]:
        names, remedy = ", ".join(map(named, absent)), results.staff_remedy(review, absent[0])
        yield Paragraph(f"{names} 과제의 프로그램을 찾지 못했다. {remedy}", tone="notice")
    if issue:
        is_greatest = bool(lost) and not greater
        if is_greatest and any(other.is_hidden and stake(review, other) > lost for other in review.faults()):
            yield _fault(review, issue, f"직접 실행해 볼 수 있는 것 가운데 {_COSTLIEST}")
        else:
            yield _fault(review, issue, _COSTLIEST if is_greatest else "가장 먼저 고칠 곳")
        yield Paragraph(action_of(review, issue), "먼저 할 일")
    yield from _patches(review)
    gravest = next((other for other in review.faults() if other.lead.severity == "critical"), None)
    if issue and gravest and issue.lead.severity != "critical":
        yield _fault(review, gravest, "가장 치명적인 것")


def _stands_alone(charge: Charge) -> bool:
    return charge.points > 0 and not charge.finding and charge.kind != "share"


def _loss(review: Review, assignment: AssignmentResult, charge: Charge) -> Paragraph:
    """Tell of points that no finding accounts for, such as those of a missing or a late program."""
    anchor = f"assignment-{assignment.id}" if results.has_section(review, assignment) else "points"
    name = kind_name(assignment, charge)
    text = f"{named(assignment)} 과제, 감점 {points(charge.points)}({name}). {sentence(charge.note)}"
    if charge.kind in results.UNREPORTED:
        anchor = results.loss_anchor(assignment, charge)
    return Paragraph(text, _COSTLIEST, anchor, "major")


def _fault(review: Review, issue: Issue, label: str) -> Paragraph:
    cure, symptom, told = cure_of(review, issue), symptom_of(review, issue), problem_of(review, issue)
    effects = (f for f in issue.findings if f is not cure and f.basis == "proven" and review.standing.certain(f))
    if symptom and (cure.reason or cure.id == symptom.cause):
        cause = "원인 가운데 하나" if cure.cause or further_causes(review, issue) else "원인"
        told = f"{opening(sentence(symptom.title))} {cause}: {told}"
    elif not symptom and (effect := next((f.title for f in effects if sentence(f.title) != told), "")):
        told = f"{told} {opening(sentence(effect))}"
    where = "의 ".join(filter(None, [cure.assignment and f"{cure.assignment} 과제", place_of(cure)])) or "저장소"
    if others := further_causes(review, issue):
        where += f" 외 {len(others)}곳"
    price = f", {price_of(review, issue)}" if review.cost(issue) else ""
    return Paragraph(f"{where}{price}. {issue.unattempted or told}", label, issue.lead.id, issue.lead.severity)


def _patches(review: Review) -> Iterator[Paragraph]:
    series = review.series
    if not series.diffs:
        return
    count = f"{len(series.diffs)}개는 실린 순서대로 적용된다. 한 번에" if len(series.diffs) > 1 else "1개를"
    command = quote(f"git apply {ALL_PATCHES}")
    text = f"패치 {count} 적용하려면 {quote(ALL_PATCHES)} 파일을 제출물의 최상위 폴더에 두고 {command} 명령을 실행한다."
    if gains := list(map(_gain, forecasts(review.audit, list(review.standing.findings.values()), series))):
        text += f" 적용한 프로그램의 예상 점수는 {', '.join(gains)}이다."
    yield Paragraph(text, "패치", links=[Link(ALL_PATCHES, ALL_PATCHES, series.whole)])


def _gain(forecast: Forecast) -> str:
    score = f"{'약 ' if forecast.is_rough else ''}{points(forecast.after.score)}"
    caution = "(아직 못 한 검사 제외)" if forecast.is_partial else ""
    return f"{forecast.before.id} {points(forecast.before.score)} → {score}{caution}"


def key_verdict(review: Review, assignment: AssignmentResult) -> str:
    """Return an assignment's result and its worst fault, in two or three sentences."""
    if not was_set(assignment):
        return "프로그램을 찾지 못했다. 선택 과제라서 총점에 넣지 않았다."
    faults, fate = review.faults(assignment.id), _fate(review, assignment)
    serious = [issue for issue in faults if issue.lead.severity != "minor"]
    if fate == "unfinished":  # the assignment's own reason tells of what its mark waits for
        serious = [issue for issue in serious if not review.is_unfinished(issue)]
    worst = _symptom(review, serious[0]) if serious else ""
    if len(serious) > 1:
        worst += f" 큰 문제가 {len(serious) - 1}건 더 있다."
    if assignment.status not in (*_RAN, "failed") or fate in ("unfinished", "undecided"):
        status = opening(assignment.reason) or sentence(STATUSES[assignment.status])
        return f"{status} 찾은 문제: {worst}" if worst else status
    if fate == "partly":
        right, judged = results.passed_cases(assignment)
        return f"필수 케이스 {judged}개 중 {right}개를 통과했다. {worst}".strip()
    if fate in ("wrong", "failed", "distrusted") and worst:
        return worst
    result = _result(assignment) or sentence(_FATES[fate])
    if fate not in ("right", "slow"):
        return f"{result} {worst}".strip()
    if worst:
        return f"{result} 그러나 {worst}"
    return f"{result} " + (f"경미한 지적만 {len(faults)}건 있다." if faults else "검사한 범위에서 결함은 찾지 못했다.")


def _symptom(review: Review, issue: Issue) -> str:
    """Return how an issue shows. A diagnosed cause means little without the failure that it explains."""
    shown = symptom_of(review, issue) if issue.lead.reason else None
    return issue.unattempted or sentence((shown or issue.lead).title)


def _result(assignment: AssignmentResult) -> str:
    """Return the headline case's result. One that can be better or worse stands beside the strongest baseline."""
    case, metric = results.headline_case(assignment), assignment.metric
    right, judged = results.passed_cases(assignment)
    if not case or not case.summary:
        return ""
    if right == judged > 1 and not case.baselines:  # then no one case speaks for the others
        return f"필수 케이스 {judged}개를 모두 통과했다."
    said = f"{case_name(case)}에서 {opening(case.summary).rstrip('.')}"
    baselines = {name: scores[metric] for name, scores in case.baselines.items() if metric in scores}
    has_level = any(mark.level is not None for mark in results.case_marks(assignment))
    if not (has_level and baselines) or case.reference.get(metric) in (None, case.metrics[metric]):
        return sentence(said)
    best = (max if assignment.higher_is_better else min)(baselines, key=lambda name: baselines[name])
    beside = f"{assignment.metric_label}: 참조 구현 {number(case.reference[metric])}, {best} {number(baselines[best])}"
    return f"{said}({beside})."


def _fate(review: Review, assignment: AssignmentResult) -> str:
    if assignment.status == "absent" and assignment.entry:
        return "untouched"
    has_result = any(case.required and case.status in _RAN for case in assignment.cases)
    if assignment.status not in _RAN and not (assignment.status == "failed" and has_result):
        return assignment.status
    if any(case.quality == "undecided" for case in assignment.cases):
        return "undecided"
    if any(one.kind in ("course", "hidden") and one.verdict == "unknown" for one in assignment.observations):
        return "unfinished"
    if results.is_distrusted(review, assignment):
        return "distrusted"
    if is_wrong(assignment) or assignment.status == "failed":
        right, judged = results.passed_cases(assignment)
        return "partly" if 0 < right < judged else "wrong"
    if not results.is_sound(review, assignment):
        return "weak"
    return "slow" if any(case.required and case.status == "timed-out" for case in assignment.cases) else "right"


def _what_ran(review: Review) -> str:
    audit = review.audit
    assignments = [assignment for assignment in audit.assignments if was_set(assignment)]
    if not audit.assignments:
        return _what_was_read(review)
    if all(_fate(review, assignment) == "absent" for assignment in audit.assignments):
        return f"파일 {audit.submission.file_count:,}개를 살펴봤지만 과제 프로그램을 하나도 찾지 못했다."
    if not audit.settings.ran:
        return "프로그램을 실행하지 않고 코드와 문서, 이력만 읽었다. 결과가 맞는지 확인하지 않았으므로 등급은 보류한다."
    fates = {fate: [named(a) for a in assignments if _fate(review, a) == fate] for fate in _FATES}
    if len(fates["right"]) == len(assignments) > 1:
        sentences = [f"과제 {len(assignments)}개를 모두 실행했고, 전부 {_FATES['right']}."]
    else:
        sentences = [f"{', '.join(names)} 과제는 {_FATES[fate]}." for fate, names in fates.items() if names]
    return " ".join(sentences)


def _what_was_read(review: Review) -> str:
    """Open a review without grades."""
    audit = review.audit
    reason = "과목 없이 검토했으므로 점수와 등급은 없다."
    if audit.settings.course:
        reason = "이 과목의 과제로 알아볼 수 있는 프로그램이 없어 채점하지 않고 검토만 했다. 0점이라는 뜻이 아니다."
    ran = "노트북만 실행했다" if audit.settings.sandbox else "아무것도 실행하지 않았다"
    return f"{reason} 파일 {audit.submission.file_count:,}개의 코드와 문서, 이력을 읽었고 {ran}."


def _tally(review: Review) -> str:
    counts = Counter(issue.lead.severity for issue in review.faults())
    parts = [f"{name} {counts[severity]}건" for severity, name in SEVERITY_NAMES.items() if counts[severity]]
    if not parts:
        return "" if review.audit.assignments else "검사한 범위에서 고칠 것은 찾지 못했다."
    return f"고칠 것은 {', '.join(parts)}이다."


def _notices(review: Review) -> Iterator[Paragraph]:
    audit, submission = review.audit, review.audit.submission
    if audit.settings.self_check:
        yield Paragraph(audit.settings.self_check, tone="notice")
    if audit.settings.marks_only:
        yield Paragraph("점수에 필요한 실행만 했다. 원인 진단과 추가 실험은 전체 감사에서 한다.", tone="notice")
    if submission.uncommitted:
        text = f"커밋하지 않은 변경이 파일 {len(submission.uncommitted)}개에 있다. 이 변경은 감사하지 않았다."
        yield Paragraph(text, tone="notice")
    if submission.late_commits:
        yield Paragraph(f"마감 뒤의 커밋 {submission.late_commits}개는 감사하지 않았다.", tone="notice")
    if held := ", ".join(a.id for a in audit.assignments if was_set(a) and a.score is None):
        until = "여기서 정하지 않는다" if audit.settings.self_check else "조교가 정할 때까지 보류한다"
        yield Paragraph(f"{held} 과제의 등급은 {until}. 0점이라는 뜻이 아니다.", tone="notice")
    yield from (Paragraph(f"{named(a)}: {a.hold}", tone="notice") for a in audit.assignments if a.hold)


def _best(review: Review) -> Iterator[Paragraph]:
    """Yield the best-marked assignment that earned praise and has no serious fault, if there are several to compare."""
    praised = (assignment for assignment in review.audit.assignments if any(results.praise(review, assignment)))
    candidates = [a for a in praised if all(issue.lead.severity == "minor" for issue in review.faults(a.id))]
    if candidates and len(review.audit.assignments) > 1:
        best = max(candidates, key=lambda assignment: assignment.score or 0)
        text = f"{named(best)} 과제다. {opening(next(results.praise(review, best)).text)}"
        yield Paragraph(text, "가장 잘한 것", f"assignment-{best.id}", "strength")
