"""The end of the report: the history, the points, what was not checked, and what was audited where."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from reference_impls.common.text import quote
from reports.blocks import Block, Bullets, Fold, Grid, Paragraph, Picture, Section
from reports.marks_words import marks_table, results_policy
from reports.narrative.cards import commit_in
from reports.narrative.decisions import account
from reports.narrative.issues import Review
from reports.narrative.results import has_section
from reports.pictures.timeline import timeline
from reports.prose import number, sentence
from reports.record import AssignmentResult, Audit, Charge, ChargeKind, Environment
from reports.rubric import was_set
from reports.words import HELD, commit_of, grade_of, points
from rules.finding import SEVERITY_NAMES, Table

_KINDS: dict[ChargeKind, str] = {
    "charged": "",
    "result": "필수 케이스의 결과",
    "slip": "검증한 수정안으로 맞게 되는 결과",
    "share": "결과 가운데 맞지 않은 몫",
    "level": "더 좋은 성능을 낼 여지",
    "no-algorithm": "알고리즘이 낸 결과로 볼 수 없음",
    "held": "조교가 정할 때까지 등급 보류",
    "capped": "감점 상한 적용",
    "extra-capped": "추가 기능의 감점 상한 적용",
    "same-cause": "같은 원인은 한 번만 감점",
    "repeat": "같은 종류의 반복",
    "suspected": "의심 단계",
    "proposed": "조교 확인 전",
    "hygiene": "저장소 정리 사항",
    "dismissed": "조교가 철회",
    "absent": "프로그램을 찾지 못함",
    "override": "조교가 정한 점수",
    "program-share": "프로그램 배점으로 환산",
    "manual": "조교 채점 항목",
    "late": "제출 기한",
    "adjustment": "조교의 점수 조정",
    "bonus": "가산점",
}
_SOURCES = {
    "checkout": "git 작업 폴더",
    "bare": "git 저장소",
    "folder": "폴더",
    "zip": "zip 파일",
    "url": "원격 git 저장소",
}
_TIERS = {
    "bubblewrap": "bubblewrap 격리 안에서 실행했다. 네트워크, 정답 파일, 홈 폴더에 닿을 수 없다.",
    "landlock": "Landlock 격리 안에서 실행했다. 파일 접근은 막지만 bubblewrap보다 약한 단계다.",
    "none": "격리 없이 자원 한도만 걸고 실행했다.",
    None: "프로그램을 실행하지 않았다.",
}
_LISTED = 10


def history_section(review: Review) -> Iterator[Section]:
    audit = review.audit
    dated = {(commit, issue.lead.id): issue for issue in review.faults() if (commit := commit_in(issue))}
    weights = Counter[tuple[str, str | None]]()
    for (commit, _), issue in dated.items():
        weights[commit, issue.lead.assignment] += issue.weight
    rows = [
        (a.id, [(audit.commits[c], weights[c, a.id]) for c in a.commits if c in audit.commits])
        for a in audit.assignments
    ]
    if not any(weight for _, commits in rows for _, weight in commits[1:]):
        return  # a program that was uploaded whole has no story
    order = sorted(dated, key=lambda key: (audit.commits[key[0]].date if key[0] in audit.commits else "", key[0]))
    cells = tuple((dated[key].lead.assignment or "저장소", commit_of(audit, key[0]), dated[key].title) for key in order)
    table = Grid(Table(("과제", "커밋", "이때 들어온 것"), cells), [anchor for _, anchor in order])
    caption = "과제의 코드를 바꾼 커밋을 순서대로 놓았다. 마름모는 지적한 결함이 들어온 커밋이다."
    yield Section("커밋 이력", [Picture(caption, [timeline(rows)]), Fold("커밋별 지적", [table])], "history")


def points_section(review: Review) -> Section:
    audit, rubric = review.audit, review.audit.rubric
    assignments = [assignment for assignment in audit.assignments if was_set(assignment)]
    rows = [(a.id, number(a.weight), points(a.score) or "–", grade_of(a)) for a in assignments]
    rows.append(("총점(가중 평균)", "", points(audit.score) or "–", audit.grade or HELD))
    blocks: list[Block] = [Table(("과제", "가중치", "점수", "등급"), tuple(rows))]
    for assignment in assignments:
        blocks += _ledger(review, assignment) if has_section(review, assignment) else ()
    if audit.decisions:
        targets = [d.override.finding or d.override.assignment or audit.submission.name for d in audit.decisions]
        decided = tuple((quote(target), account(d)) for target, d in zip(targets, audit.decisions, strict=True))
        blocks.append(Table(("대상", "결정"), decided, "조교의 결정과 의견"))
    cheaper = f"과제가 요구하지 않은 부분의 경미한 지적은 {points(rubric.minor_extra)}이다. "
    policy = (
        f"100점에서 치명적 {points(rubric.critical)}, 중대 {points(rubric.major)}, 경미 {points(rubric.minor)}을 뺀다. "
        f"{cheaper * (rubric.minor_extra < rubric.minor)}"
        f"{'과목이 감점을 따로 정한 규칙도 있다. ' * bool(rubric.rules)}"
        f"이 감점은 과제마다 모두 합쳐 {points(rubric.findings_cap)}, 그중 요구하지 않은 기능에서는 "
        f"{points(rubric.extras_cap)}을 넘지 않는다. 필수 케이스의 결과가 틀리면 {points(rubric.wrong_cap)}, "
        f"결과가 하나도 없으면 {points(rubric.failed_cap)}에서 시작한다."
    )
    policy = " ".join(filter(None, [policy, results_policy(audit), "원인이 같으면 한 번만 감점한다."]))
    return Section("점수", [*blocks, Paragraph(policy, tone="quiet")], "points")


def _ledger(review: Review, assignment: AssignmentResult) -> Iterator[Block]:
    def grid(charges: Sequence[Charge], caption: str) -> Grid:
        rows = tuple(_ledger_row(review, charge) for charge in charges)
        return Grid(
            Table(("지적", "근거", "점수"), rows, caption), [review.anchors.get(c.finding or "", "") for c in charges]
        )

    if paid := [charge for charge in assignment.charges if charge.points or not charge.finding]:
        outcome = (
            "등급을 보류해 아직 반영하지 않은 감점"
            if assignment.score is None
            else f"100점 → {points(assignment.score)}"
        )
        yield grid(paid, f"{assignment.id}: {outcome}")
    if marks := marks_table(assignment):
        yield Fold(marks.caption, [marks])
    if free := [charge for charge in assignment.charges if charge not in paid]:
        yield Fold(f"{assignment.id}에서 감점하지 않은 지적 {len(free)}건", [grid(free, "")])


def _ledger_row(review: Review, charge: Charge) -> tuple[str, str, str]:
    change = f"{'−' if charge.points > 0 else '+' * (charge.points < 0)}{number(abs(charge.points))}"
    if not (finding := review.standing.findings.get(charge.finding or "")):
        return _KINDS[charge.kind], charge.note, change
    return finding.title, ", ".join(filter(None, [SEVERITY_NAMES[finding.severity], _KINDS[charge.kind]])), change


def skipped_section(audit: Audit) -> Iterator[Section]:
    alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for a in audit.assignments:
        if a.status in ("not-checked", "timed-out"):
            alike[a.id, a.reason, a.remedy].append("필수 케이스의 결과")
    for skip in audit.skipped:
        alike[skip.assignment or "저장소", skip.reason, skip.remedy].append(skip.what)
    rows = tuple(
        (where, ", ".join(dict.fromkeys(what)), f"{sentence(reason)} {sentence(remedy)}")
        for (where, reason, remedy), what in sorted(alike.items(), key=lambda item: item[0][0])
    )
    if rows:
        lead = Paragraph("아래 항목은 통과한 것도 틀린 것도 아니며, 감점하지 않았다.", tone="quiet")
        yield Section("검사하지 못한 것", [lead, Table(("과제", "항목", "이유와 방법"), rows)], "skipped")


def scope_section(audit: Audit) -> Section:
    submission, settings = audit.submission, audit.settings
    what = (
        f"{commit_of(audit, submission.commit)} 커밋"
        if submission.audited == "commit" and submission.commit
        else "파일 그대로"
    )
    history = f", 커밋 {submission.commit_count:,}개" * bool(submission.commit_count)
    facts = {
        "대상": f"{_SOURCES[submission.kind]}의 {what}. 파일 {submission.file_count:,}개{history}. "
        f"내용 지문 {quote(submission.fingerprint[:12])}.",
        "마감": submission.deadline
        and f"{quote(submission.deadline)}. 그 뒤의 커밋 {submission.late_commits}개는 뺐다.",
        "커밋하지 않아 뺀 파일": _some(submission.uncommitted),
        "읽을 수 없던 파일": _some(submission.unreadable),
        "이력": submission.shallow and "이력이 잘린 저장소라서 결함이 들어온 커밋은 찾지 않았다.",
        "데이터": any(case.data == "submission" for a in audit.assignments for case in a.cases)
        and "제출물에 든 과제 데이터의 사본을 썼다. 내용이 원본과 같은 것은 지문으로 확인했다.",
        "격리": _TIERS[settings.sandbox],
        "도구": f"auditor {settings.version}. 추가 실험의 예산은 과제마다 CPU {number(settings.budget)}초다.",
    }
    blocks: list[Block] = [Bullets([Paragraph(text, label) for label, text in facts.items() if text])]
    if rows := tuple(_environment_row(a, a.environment) for a in audit.assignments if a.environment):
        blocks.append(Table(("과제", "언어", "라이브러리", "환경 지문", "쓴 예산"), rows))
    return Section("감사 대상과 환경", blocks, "scope")


def _some(paths: Sequence[str]) -> str:
    return ", ".join(map(quote, paths[:_LISTED])) + f" 외 {len(paths) - _LISTED}개" * (len(paths) > _LISTED)


def _environment_row(assignment: AssignmentResult, environment: Environment) -> tuple[str, ...]:
    packages = ", ".join(f"{name} {version}" for name, version in environment.packages.items()) or "없음"
    return (
        assignment.id,
        f"{environment.language.capitalize()} {environment.version}",
        " ".join([sentence(packages), *environment.notes]) if environment.notes else packages,
        quote(environment.fingerprint[:12]),
        f"{number(assignment.budget_spent)}초",
    )
