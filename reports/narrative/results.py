"""One assignment's section: its results beside the reference and the baselines, then its findings."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from reference_impls.common.text import quote
from reports.blocks import Block, Bullets, Fold, Paragraph, Section
from reports.marks_words import case_label, case_time
from reports.narrative.cards import card
from reports.narrative.decisions import decisions_about
from reports.narrative.issues import Review
from reports.pictures.figures import picture
from reports.prose import number, sentence
from reports.record import AssignmentResult, CaseResult
from reports.rubric import was_set
from reports.words import OUTCOMES, STATUSES, grade_of, points
from rules.finding import Assessment, Table

_QUALITIES = {
    "right": "맞음",
    "weak": "성능 낮음",
    "collapsed": "베이스라인 수준",
    "wrong": "틀림",
    "missing": "출력 없음",
}
_LEVELS: dict[str, str] = {
    "repeats": "같은 환경에서 반복되는가",
    "reproduces": "다른 환경에서 재현되는가",
    "agrees": "독립 구현과 맞는가",
}
_HOLDS = {True: "그렇다", False: "아니다", None: "확인하지 못했다"}


def headline_case(assignment: AssignmentResult) -> CaseResult | None:
    """The required case that speaks for the assignment: the last one with a score."""
    return next((c for c in reversed(assignment.cases) if c.required and assignment.metric in c.metrics), None)


def score_beside_baseline(assignment: AssignmentResult) -> str:
    """The headline score with the strongest baseline, or with the reference where it equals that."""
    if not (case := headline_case(assignment)):
        return ""
    metric = assignment.metric
    baselines = [scores[metric] for scores in case.baselines.values() if metric in scores]
    beside = f"(참조 구현 {number(case.reference[metric])})" if metric in case.reference else ""
    if baselines and case.metrics[metric] != case.reference.get(metric):
        beside = f"(베이스라인 {number((max if assignment.higher_is_better else min)(baselines))})"
    return f"{assignment.id} {assignment.metric_label} {number(case.metrics[metric])}{beside}"


def has_section(review: Review, assignment: AssignmentResult) -> bool:
    """Of a missing program there is usually no more to say than the overview does."""
    return assignment.status != "absent" or bool(
        review.of(assignment.id) or [*decisions_about(review.audit, assignment.id)]
    )


def assignment_section(review: Review, assignment: AssignmentResult) -> Section:
    blocks = [
        Paragraph(_introduction(assignment)),
        *decisions_about(review.audit, assignment.id),
        *_cases(assignment),
        *findings_of(review, assignment.id),
        *_reproducibility(assignment),
    ]
    badge = " · ".join(filter(None, [grade_of(assignment), points(assignment.score)]))
    return Section(f"{assignment.id} — {assignment.title}", blocks, f"assignment-{assignment.id}", badge)


def findings_of(review: Review, assignment: str | None) -> Iterator[Block]:
    """Serious issues in full, lesser ones folded, then the strengths."""
    strengths = review.strengths(assignment)
    others = [issue for issue in review.of(assignment) if issue not in strengths]
    certain = [issue for issue in others if review.standing.certain(issue.lead)]
    groups = {
        "고칠 것": certain,
        "참고할 것 (감점 없음)": [issue for issue in others if issue not in certain],
        "잘한 것": strengths,
    }
    return (Section(title, [card(review, issue) for issue in issues]) for title, issues in groups.items() if issues)


def _introduction(assignment: AssignmentResult) -> str:
    if not was_set(assignment):
        return "이 과제의 프로그램을 찾지 못했다. 선택 과제라서 총점에 넣지 않았다."
    parts = []
    if assignment.entry and (environment := assignment.environment):
        period = f", {environment.cutoff[:10]} 시점의 라이브러리" if environment.cutoff and environment.packages else ""
        language = f"{environment.language.capitalize()} {environment.version}"
        parts.append(f"{quote(assignment.entry)} 프로그램을 소스 그대로 실행했다({language}{period}).")
    elif assignment.entry:
        parts.append(f"이 과제의 프로그램은 {quote(assignment.entry)} 파일이다.")
    parts += [*assignment.adaptations, assignment.reason, assignment.remedy]
    if assignment.score is None and not assignment.reason:
        parts.append("결과를 판정하는 검사를 끝내지 못해 등급을 보류한다. 조교가 확인해서 정한다.")
    return " ".join(filter(None, map(sentence, parts)))


def _cases(assignment: AssignmentResult) -> Iterator[Block]:
    cases = [case for case in assignment.cases if case.status != "not-checked"]
    if not cases:
        return
    yield _case_table(assignment, cases)
    telling = (case for case in cases if case.summary and case.quality != "right")
    yield from (Paragraph(f"{quote(case.id)} 케이스: {case.summary}") for case in telling)
    if generated := ", ".join(quote(case.id) for case in cases if case.data == "generated"):
        text = "과제 데이터가 없어 같은 형식으로 생성한 데이터를 썼다. 수치를 과제 데이터의 것과 견줄 수 없다."
        yield Paragraph(f"{generated} 케이스는 {text}", tone="quiet")
    pictures = [(case, drawn) for case in cases for figure in case.figures if (drawn := picture(figure))]
    # What is wrong is the most worth seeing; else the case that speaks for the assignment.
    pictures.sort(key=lambda pair: (pair[0].quality == "right", pair[0] is not headline_case(assignment)))
    yield from (drawn for _, drawn in pictures[:1])
    if pictures[1:]:
        yield Fold("다른 케이스의 그림", [drawn for _, drawn in pictures[1:]])


def _case_table(assignment: AssignmentResult, cases: Sequence[CaseResult]) -> Table:
    def score(metrics: Mapping[str, float]) -> str:
        return number(metrics[assignment.metric]) if assignment.metric in metrics else "–"

    baselines = list(dict.fromkeys(name for case in cases for name in case.baselines))
    rows = tuple(
        (
            case_label(case),
            _QUALITIES[case.quality] if case.quality else STATUSES[case.status],
            score(case.metrics),
            score(case.reference),
            *(score(case.baselines.get(name, {})) for name in baselines),
            case_time(case),
        )
        for case in cases
    )
    better = f" ({'높을' if assignment.higher_is_better else '낮을'}수록 좋다)" * bool(baselines)
    headers = ("케이스", "판정", "제출물", "참조 구현", *(f"베이스라인: {name}" for name in baselines), "CPU 시간")
    return Table(headers, rows, f"{assignment.metric_label}{better}")


def _reproducibility(assignment: AssignmentResult) -> Iterator[Section]:
    blocks: list[Block] = []
    if assignment.assessments:
        known: dict[str, Assessment] = {assessment.level: assessment for assessment in assignment.assessments}
        levels = [(name, known.get(level)) for level, name in _LEVELS.items()]
        verdicts = [
            Paragraph(a.detail if a else "이 실험은 하지 않았다.", f"{name}: {_HOLDS[a.holds if a else None]}.")
            for name, a in levels
        ]
        conditions = Table(
            ("실험", "고정한 것", "바꾼 것"), tuple((name, a.fixed, a.varied) for name, a in levels if a)
        )
        blocks += [Bullets(verdicts), Fold("실험마다 고정한 것과 바꾼 것", [conditions])]
    if assignment.probes:
        counts = Counter(probe.outcome for probe in assignment.probes)
        tally = ", ".join(f"{name} {counts[outcome]}개" for outcome, name in OUTCOMES.items() if counts[outcome])
        probes = Table(("입력", "결과"), tuple((probe.title, OUTCOMES[probe.outcome]) for probe in assignment.probes))
        blocks.append(Fold(f"경계 입력 {len(assignment.probes)}개: {tally}", [probes]))
    if blocks:
        yield Section("재현성과 경계 입력" if assignment.probes else "재현성", blocks)
