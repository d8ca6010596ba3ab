"""총평: what ran, the best thing, the worst thing, the recurring pattern and the table of verdicts."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reports.blocks import Block, Grid, Paragraph, Section
from reports.narrative.cards import commit_in, relation, remedy_of
from reports.narrative.decisions import decisions_about
from reports.narrative.issues import Issue, Review
from reports.narrative.patterns import patterns, steps
from reports.narrative.results import has_section, headline_case, score_beside_baseline
from reports.prose import opening, sentence
from reports.record import AssignmentResult, Audit
from reports.rubric import is_wrong, was_set
from reports.words import STATUSES, commit_of, grade_of, named, place_of
from rules.finding import SEVERITY_NAMES, Table

_RAN = ("ran", "ran-adapted")
_POINTS_A_STRENGTH = 4
_FATES = {
    "right": "필수 케이스에서 맞는 결과를 냈다",
    "weak": "끝까지 돌지만 성능이 참조 구현에 크게 못 미친다",
    "wrong": "끝까지 돌지만 필수 케이스의 결과가 맞지 않는다",
    "failed": "필수 케이스에서 결과를 내지 못했다",
    "timed-out": "제한 시간 안에 끝나지 않았다",
    "not-checked": "실행해 볼 수 없었다",
    "absent": "프로그램을 찾지 못했다",
}


def overview(review: Review) -> Section:
    audit = review.audit
    blocks: list[Block] = [
        Paragraph(f"{_what_ran(audit)} {_tally(review)}"),
        *_notices(audit),
        *decisions_about(audit, None),
    ]
    blocks += [*_best(review), *_worst(review)]
    if found := patterns(review):
        blocks.append(Paragraph(found[0].summary, "반복되는 패턴", "patterns"))
    blocks += _first_step(review)
    rows = tuple((a.id, a.title, key_verdict(review, a), grade_of(a)) for a in audit.assignments)
    links = [f"assignment-{a.id}" * has_section(review, a) for a in audit.assignments]
    blocks.append(Grid(Table(("과제", "주제", "핵심 판정", "등급"), rows), links))
    return Section("총평", blocks, "overview")


def key_verdict(review: Review, assignment: AssignmentResult) -> str:
    """An assignment in two or three sentences."""
    if not was_set(assignment):
        return "제출물이 없다. 선택 과제라서 총점에 넣지 않았다."
    faults, fate = review.faults(assignment.id), _fate(assignment)
    serious = " 또 ".join([sentence(issue.lead.title) for issue in faults if issue.lead.severity != "minor"][:2])
    if assignment.status not in (*_RAN, "failed"):
        return f"{opening(assignment.reason) or sentence(STATUSES[assignment.status])} {serious}".strip()
    if is_wrong(assignment) and serious:
        return serious
    case = headline_case(assignment)
    result = sentence(opening(case.summary) if case and case.summary else _FATES[fate])
    if fate != "right":
        return f"{result} {serious}".strip()
    if serious:
        return f"{result} 그러나 {serious}"
    if faults:
        return (
            f"{result} 다만 {sentence(faults[0].lead.title)}"
            + f" 이를 포함해 경미한 지적이 {len(faults)}건이다." * (len(faults) > 1)
        )
    return f"{result} 검사한 범위에서 결함은 찾지 못했다."


def _fate(assignment: AssignmentResult) -> str:
    if assignment.status not in _RAN:
        return assignment.status
    weak = any(case.required and case.quality == "weak" for case in assignment.cases)
    return "wrong" if is_wrong(assignment) else "weak" if weak else "right"


def _what_ran(audit: Audit) -> str:
    assignments = [assignment for assignment in audit.assignments if was_set(assignment)]
    if all(assignment.status == "absent" for assignment in audit.assignments):
        return f"파일 {audit.submission.file_count:,}개를 살펴봤지만 과제 프로그램을 하나도 찾지 못했다."
    if not audit.settings.ran:
        return "프로그램을 실행하지 않고 코드와 문서, 이력만 읽었다. 결과가 맞는지 확인하지 않았으므로 등급은 보류한다."
    fates = {fate: [a for a in assignments if _fate(a) == fate] for fate in _FATES}
    if len(fates["right"]) == len(assignments) > 1:
        sentences = [f"과제 {len(assignments)}개를 모두 직접 실행했고, 전부 {_FATES['right']}."]
    else:
        sentences = [f"{_listed(group)} 과제는 {_FATES[fate]}." for fate, group in fates.items() if group]
    if scores := [text for a in assignments if a.status in _RAN and (text := score_beside_baseline(a))]:
        sentences.append(f"측정한 값은 {', '.join(scores)}이다.")
    if held := [assignment for assignment in assignments if assignment.score is None]:
        sentences.append(
            f"{', '.join(a.id for a in held)} 과제의 등급은 조교가 정할 때까지 보류한다. 0점이라는 뜻이 아니다."
        )
    return " ".join(sentences)


def _tally(review: Review) -> str:
    counts = Counter(issue.lead.severity for issue in review.faults())
    parts = [f"{name} {counts[severity]}건" for severity, name in SEVERITY_NAMES.items() if counts[severity]]
    return f"고칠 것은 {', '.join(parts)}이다." if parts else ""


def _listed(assignments: Sequence[AssignmentResult]) -> str:
    return ", ".join(map(named, assignments))


def _notices(audit: Audit) -> Iterator[Paragraph]:
    submission = audit.submission
    if submission.uncommitted:
        text = f"커밋하지 않은 변경이 파일 {len(submission.uncommitted)}개에 있다. 이 변경은 감사하지 않았다."
        yield Paragraph(text, link="scope", tone="notice")
    if submission.late_commits:
        yield Paragraph(f"마감 뒤의 커밋 {submission.late_commits}개는 감사하지 않았다.", link="scope", tone="notice")
    missed = (a.remedy for a in audit.assignments if a.status == "absent" and was_set(a) and a.remedy)
    yield from (Paragraph(f"찾지 못한 과제가 있다. {remedy}", tone="notice") for remedy in dict.fromkeys(missed))
    if stale := sum(decision.changed for decision in audit.decisions):
        text = f"조교 결정 {stale}건은 제출물이 바뀌기 전에 내린 것이라 다시 확인해야 한다."
        yield Paragraph(text, link="points", tone="notice")


def _best(review: Review) -> Iterator[Paragraph]:
    """The assignment with the most kinds of proven strength for its score."""

    def merit(assignment: AssignmentResult) -> tuple[bool, float]:
        kinds = {issue.lead.rule for issue in review.strengths(assignment.id)}
        return not is_wrong(assignment), (assignment.score or 0) + _POINTS_A_STRENGTH * len(kinds)

    if praised := [assignment for assignment in review.audit.assignments if review.strengths(assignment.id)]:
        best = max(praised, key=merit)
        # The table below gives the result itself, so what else holds comes first.
        strengths = sorted(review.strengths(best.id), key=lambda issue: issue.lead.rule == "matches-reference")
        text = " ".join(sentence(issue.lead.title) for issue in strengths[:3])
        yield Paragraph(f"{named(best)} 과제다. {text}", "가장 잘한 것", strengths[0].lead.id, "strength")


def _worst(review: Review) -> Iterator[Paragraph]:
    serious = [issue for issue in review.faults() if issue.lead.severity != "minor"]
    if serious:
        lead = serious[0].lead
        label = "가장 치명적인 것" if lead.severity == "critical" else "가장 큰 문제"
        yield Paragraph(_story(review, serious[0]), label, lead.id, lead.severity)


def _story(review: Review, issue: Issue) -> str:
    lead = issue.lead
    linked = [finding for finding in issue.linked if review.standing.certain(finding)][:2]
    links = [
        {"원인": "원인은 이렇다. ", "그 결과": "그 결과 " * (index == 0)}.get(relation(review, lead, finding), "")
        + sentence(finding.title)
        for index, finding in enumerate(linked)
    ]
    story = " ".join([sentence(lead.title), *(links or [opening(lead.detail)] * (lead.scope != "result"))])
    if where := "의 ".join(filter(None, [lead.assignment and f"{lead.assignment} 과제", place_of(lead)])):
        story = f"{where}에 있다. {story}"
    if (commit := commit_in(issue)) and commit[:7] not in story:
        story += f" {commit_of(review.audit, commit)} 커밋에서 들어왔다."
    return story


def _first_step(review: Review) -> Iterator[Paragraph]:
    for issue, *_ in steps(review)[:1]:
        where = " ".join(filter(None, [issue.lead.assignment, place_of(issue.lead)]))
        remedy = opening(remedy_of(review, issue)) or sentence(issue.lead.title)
        told = issue is review.faults()[0] and issue.lead.severity != "minor"
        problem = "" if told else f"{sentence(issue.lead.title)} "
        yield Paragraph(f"{where}: " * bool(where) + problem + remedy, "먼저 할 일", "steps")
