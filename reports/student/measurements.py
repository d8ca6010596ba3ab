"""An assignment's measurements, for the appendix: its cases, its reproducibility and its probes."""

from collections.abc import Iterator, Mapping, Sequence

from reference_impls.common.text import quote
from reports.layout.blocks import Block, Bullets, Paragraph
from reports.layout.prose import number
from reports.pictures.figures import picture
from reports.record.model import AssignmentResult, CaseResult
from reports.student.marks_words import case_label, case_time
from reports.student.words import OUTCOMES, STATUSES
from rules.finding import Table

_QUALITIES = {
    "right": "맞음",
    "weak": "성능 낮음",
    "collapsed": "베이스라인 수준",
    "wrong": "틀림",
    "missing": "출력 없음",
}
_LEVELS = {
    "repeats": "같은 환경에서 반복되는가",
    "reproduces": "다른 환경에서 재현되는가",
    "agrees": "독립 구현과 맞는가",
}
_HOLDS = {True: "그렇다", False: "아니다", None: "확인하지 못했다"}


def measurements(assignment: AssignmentResult) -> Iterator[Block]:
    """Yield the tables and pictures of everything that was measured."""
    yield from (Paragraph(adaptation) for adaptation in assignment.adaptations)
    if cases := [case for case in assignment.cases if case.status != "not-checked"]:
        yield _case_table(assignment, cases)
        yield from (Paragraph(f"{quote(case.id)} 케이스: {case.summary}") for case in cases if case.summary)
        yield from filter(None, (picture(figure) for case in cases for figure in case.figures))
    if generated := ", ".join(quote(case.id) for case in cases if case.data == "generated"):
        text = "과제 데이터가 없어 같은 형식으로 생성한 데이터를 썼다. 수치를 과제 데이터의 것과 견줄 수 없다."
        yield Paragraph(f"{generated} 케이스는 {text}", tone="quiet")
    if assignment.probes:
        yield Table(("경계 입력", "결과"), tuple((probe.title, OUTCOMES[probe.outcome]) for probe in assignment.probes))
    known = {str(assessment.level): assessment for assessment in assignment.assessments}
    if levels := [(name, known[level]) for level, name in _LEVELS.items() if level in known]:
        yield Bullets([Paragraph(found.detail, f"{name}: {_HOLDS[found.holds]}.") for name, found in levels])
        yield Table(
            ("실험", "고정한 것", "바꾼 것"), tuple((name, found.fixed, found.varied) for name, found in levels)
        )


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
    caption = assignment.metric_label
    if baselines:
        caption += f" ({'높을' if assignment.higher_is_better else '낮을'}수록 좋다)"
    headers = ("케이스", "판정", "제출물", "참조 구현", *(f"베이스라인: {name}" for name in baselines), "CPU 시간")
    return Table(headers, rows, caption)
