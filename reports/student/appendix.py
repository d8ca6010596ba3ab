"""The appendix: every finding with its evidence, the measurements, the ledger, and what was audited where."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from reference_impls.common.text import quote
from reports.grading.grade import was_set
from reports.layout.blocks import REPORT, Block, Bullets, Card, Grid, Link, Paragraph, Picture, Section
from reports.layout.prose import number, sentence
from reports.pictures.figures import picture
from reports.pictures.timeline import timeline
from reports.record.model import AssignmentResult, Audit, CaseResult, Environment
from reports.student.cards import card
from reports.student.issues import Review
from reports.student.ledger import points_section
from reports.student.words import OUTCOMES, STATUSES, commit_of, named, place_of
from rules.finding import Table

_SOURCES = {
    "checkout": "git 작업 폴더",
    "bare": "git 저장소",
    "folder": "폴더",
    "zip": "zip 파일",
    "url": "원격 git 저장소",
}
TIERS = {
    "bubblewrap": "bubblewrap 격리 안에서 실행했다. 네트워크, 정답 파일, 홈 폴더에 닿을 수 없다.",
    "landlock": "Landlock 격리 안에서 실행했다. 파일 접근은 막지만 bubblewrap보다 약한 단계다.",
    "none": "격리 없이 자원 한도만 걸고 실행했다.",
    None: "프로그램을 실행하지 않았다.",
}
_LISTED = 10
_QUALITIES = {
    "right": "맞음",
    "weak": "성능 낮음",
    "collapsed": "베이스라인 수준",
    "wrong": "틀림",
    "missing": "출력 없음",
    "undecided": "여기서는 판정하지 않음",
}
_LEVELS = {
    "repeats": "같은 환경에서 반복되는가",
    "reproduces": "다른 환경에서 재현되는가",
    "agrees": "독립 구현과 맞는가",
}
_HOLDS = {True: "그렇다", False: "아니다", None: "확인하지 못했다"}


def appendix_sections(review: Review) -> Iterator[Section]:
    """Yield the sections that a reader needs only to check or to dispute the report."""
    audit = review.audit
    how = (
        "보고서가 줄여 적은 것을 모두 싣는다. 실행마다 적은 명령은 프로그램과 입력을 한 폴더에 두고 친 것이다. "
        "패치는 실린 순서대로 적용한다. "
        "줄 끝이 CRLF인 파일에 화면에서 복사한 패치를 적용할 때는 `git apply`에 `--ignore-whitespace` 옵션을 준다."
    )
    yield Section("부록", [Paragraph(how)], "contents")
    for assignment in audit.assignments:
        if blocks := [*_measurements(review, assignment), *_evidence(review, assignment.id)]:
            yield Section(named(assignment), blocks, f"measured-{assignment.id}")
    if shared := _evidence(review, None):
        yield Section("저장소 전체", shared, "measured")
    if any(map(was_set, audit.assignments)):
        yield points_section(review)
        yield from history_section(review)
    if rows := unchecked(audit):
        lead = Paragraph("아래 항목은 통과한 것도 틀린 것도 아니며, 감점하지 않았다.", tone="quiet")
        yield Section(
            "검사하지 못한 것", [lead, Table(("과제", "항목", "이유와, 감사하는 쪽에서 할 일"), rows)], "skipped"
        )
    yield _scope_section(audit)


def _evidence(review: Review, assignment: str | None) -> list[Card]:
    """Return the cards in the report's order, each with a link back to its own there."""
    told = [issue for tier in review.tiers(assignment) for issue in tier]
    back = {issue.lead.id: Link("보고서에서 보기", f"{REPORT}#{issue.lead.id}") for issue in told}
    issues = [*told, *(issue for issue in review.of(assignment) if issue.lead.id not in back)]
    return [replace(card(review, i), anchor=i.evidence_anchor, evidence=back.get(i.lead.id)) for i in issues]


def history_section(review: Review) -> Iterator[Section]:
    """Yield the commits that brought faults, with a picture of each assignment's history."""
    audit = review.audit
    dated = {(issue.commit, issue.lead.id): issue for issue in review.faults() if issue.commit}
    weights = Counter[tuple[str, str | None]]()
    for (commit, _), issue in dated.items():
        weights[commit, issue.lead.assignment] += issue.weight
    rows = [
        (a.id, [(audit.commits[c], weights[c, a.id]) for c in a.commits if c in audit.commits])
        for a in audit.assignments
    ]
    # A program that was uploaded whole has no story.
    has_story = any(weight for _, commits in rows for _, weight in commits[1:]) if rows else bool(dated)
    if not has_story or audit.submission.commit_count == 1:
        return
    order = sorted(dated, key=lambda key: (audit.commits[key[0]].date if key[0] in audit.commits else "", key[0]))
    cells = tuple((commit_of(audit, key[0]), place_of(dated[key].lead), dated[key].title) for key in order)
    blocks: list[Block] = [Grid(Table(("커밋", "위치", "이때 들어온 것"), cells), [anchor for _, anchor in order])]
    if rows:
        caption = "과제의 코드를 바꾼 커밋을 순서대로 놓았다. 마름모는 지적한 결함이 들어온 커밋이다."
        blocks.insert(0, Picture(caption, [timeline(rows)]))
    yield Section("커밋 이력", blocks, "history")


def unchecked(audit: Audit) -> tuple[tuple[str, str, str], ...]:
    """Return a row for what could not be checked for one reason: where, what, and the reason with its remedy."""
    alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for a in audit.assignments:
        if a.status in ("not-checked", "timed-out"):
            alike[a.id, a.reason, a.remedy].append("필수 케이스의 결과")
    for skip in audit.skipped:
        alike[skip.assignment or "저장소", skip.reason, skip.remedy].append(skip.what)
    return tuple(
        (where, ", ".join(dict.fromkeys(what)), f"{sentence(reason)} {sentence(remedy)}")
        for (where, reason, remedy), what in sorted(alike.items(), key=lambda item: item[0][0])
    )


def audited(audit: Audit) -> str:
    """Return what was audited, as a noun phrase."""
    submission = audit.submission
    if submission.audited == "commit" and submission.commit:
        return f"{_SOURCES[submission.kind]}의 {commit_of(audit, submission.commit)} 커밋"
    return f"{_SOURCES[submission.kind]}에 든 파일"


def _scope_section(audit: Audit) -> Section:
    submission, settings = audit.submission, audit.settings
    history = f", 커밋 {submission.commit_count:,}개" if submission.commit_count else ""
    facts = {
        "대상": f"{audited(audit)}. 파일 {submission.file_count:,}개{history}. "
        f"내용 지문 {quote(submission.fingerprint[:12])}.",
        "마감": submission.deadline
        and f"{quote(submission.deadline)}. 그 뒤의 커밋 {submission.late_commits}개는 뺐다.",
        "커밋하지 않아 뺀 파일": _some(submission.uncommitted),
        "읽을 수 없던 파일": _some(submission.unreadable),
        "이력": submission.shallow and "이력이 잘린 저장소라서 결함이 들어온 커밋은 찾지 않았다.",
        "데이터": any(case.data == "submission" for a in audit.assignments for case in a.cases)
        and "제출물에 든 과제 데이터의 사본을 썼다. 내용이 원본과 같은 것은 지문으로 확인했다.",
        "격리": TIERS[settings.sandbox],
        "도구": f"auditor {settings.version}. 추가 실험의 예산은 과제마다 CPU {number(settings.budget)}초다.",
    }
    blocks: list[Block] = [Bullets([Paragraph(text, label) for label, text in facts.items() if text])]
    if rows := tuple(_environment_row(a, a.environment) for a in audit.assignments if a.environment):
        blocks.append(Table(("과제", "언어", "라이브러리", "환경 지문", "쓴 예산"), rows))
    return Section("감사 대상과 환경", blocks, "scope")


def _some(paths: Sequence[str]) -> str:
    listed = ", ".join(map(quote, paths[:_LISTED]))
    return f"{listed} 외 {len(paths) - _LISTED}개" if len(paths) > _LISTED else listed


def _environment_row(assignment: AssignmentResult, environment: Environment) -> tuple[str, ...]:
    packages = ", ".join(f"{name} {version}" for name, version in environment.packages.items()) or "없음"
    if environment.cutoff and environment.packages:
        packages += f" ({environment.cutoff[:10]} 시점)"
    return (
        assignment.id,
        f"{environment.language.capitalize()} {environment.version}",
        " ".join([sentence(packages), *environment.notes]) if environment.notes else packages,
        quote(environment.fingerprint[:12]),
        f"{number(assignment.budget_spent)}초",
    )


def _measurements(review: Review, assignment: AssignmentResult) -> Iterator[Block]:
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
        rows = tuple((probe.title, OUTCOMES[probe.outcome]) for probe in assignment.probes)
        told = {one.case: one.finding or "" for one in assignment.observations if one.kind == "probe" and one.failed}
        anchors = [review.anchors.get(told.get(probe.id, ""), "") for probe in assignment.probes]
        yield Grid(Table(("경계 입력", "결과"), rows), anchors)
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
            _case_label(case),
            _QUALITIES[case.quality] if case.quality else STATUSES[case.status],
            score(case.metrics),
            score(case.reference),
            *(score(case.baselines.get(name, {})) for name in baselines),
            _case_time(case),
        )
        for case in cases
    )
    caption = assignment.metric_label
    if baselines:
        caption += f" ({'높을' if assignment.higher_is_better else '낮을'}수록 좋다)"
    headers = (
        "케이스",
        "판정",
        "제출물",
        "참조 구현" if baselines else "정답",
        *(f"베이스라인: {name}" for name in baselines),
        "CPU 시간",
    )
    return Table(headers, rows, caption)


def _case_label(case: CaseResult) -> str:
    """Return a case's id with what sets it apart from an ordinary required case."""
    if case.stands_for:
        return f"{quote(case.id)} ({quote(case.stands_for)} 케이스를 줄인 입력)"
    if case.hidden:
        return f"{quote(case.id)} (비공개)"
    return quote(case.id) if case.required else f"{quote(case.id)} (선택)"


def _case_time(case: CaseResult) -> str:
    """Return the CPU time that a case took, or would take."""
    if case.estimated_cpu is not None:
        return f"{case.estimated_cpu:,.0f}초 이상(어림)"
    if case.cpu is None:
        return "–"
    return f"{case.cpu:,.1f}초" if case.cpu >= 0.1 else "0.1초 미만"
