"""반복되는 패턴 and 지금 손본다면: what holds across assignments, and what to do first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reports.blocks import Block, Bullets, Paragraph, Section
from reports.narrative.cards import cure_of, patch_path, remedy_of
from reports.narrative.issues import Issue, Review
from reports.prose import opening, sentence
from reports.words import place_of, points
from rules.finding import Finding
from rules.rule import Theme

# What the findings of a theme have in common, and the habit that prevents them.
_HABITS: dict[Theme, tuple[str, str]] = {
    "correctness": (
        "계산이 의도한 대로 되지 않는 곳이 있다",
        "손으로 풀 수 있는 작은 입력을 만들어 답을 먼저 맞춰 본다.",
    ),
    "wiring": (
        "써 놓은 코드가 실제 동작에 이어지지 않는다",
        "고친 뒤에는 그 부분을 한 번 실행해 출력이 달라지는지 본다.",
    ),
    "edges": ("과제 데이터를 조금만 벗어나면 깨진다", "빈 결과, 경계값, 처음 보는 값이 든 입력을 하나씩 돌려 본다."),
    "speed": ("하지 않아도 되는 계산에 시간을 쓴다", "입력을 두 배로 늘려 시간을 재고, 가장 안쪽 반복문부터 살핀다."),
    "variation": (
        "실행 조건에 따라 결과가 달라진다",
        "시드와 순서를 고정하고, 두 번 돌린 출력을 `diff` 명령으로 비교한다.",
    ),
    "docs": ("문서가 코드와 결과를 제대로 설명하지 못한다", "제출 직전에 문서의 명령과 수치를 그대로 따라 해 본다."),
    "results": ("결과물에 확인하지 않은 곳이 남아 있다", "마지막 코드로 결과를 다시 만들고, 열어 본 뒤에 커밋한다."),
    "copying": (
        "다른 곳에 맞춰 쓴 내용이 그대로 남아 있다",
        "파일을 가져다 쓸 때는 머리말과 이름을 고치고 출처를 적는다.",
    ),
    "portability": ("특정한 폴더 구조나 환경에서만 돌아간다", "빈 폴더에 새로 받아 문서에 적힌 대로만 실행해 본다."),
    "hygiene": (
        "정리하지 않은 것이 저장소에 남아 있다",
        "커밋 전에 바뀐 내용을 훑어보고, 소스가 아닌 파일은 `.gitignore` 파일에 적는다.",
    ),
}
_EXAMPLES, _STEPS, _LONE_REPEATS = 7, 8, 3
_RECHECK_MINUTES = 10  # any fix must be run and checked, so a trivial one is not worth infinitely much


@dataclass(frozen=True)
class Pattern:
    theme: Theme
    findings: Sequence[Finding]

    @property
    def assignments(self) -> list[str]:
        return sorted({finding.assignment for finding in self.findings if finding.assignment})

    @property
    def summary(self) -> str:
        headline, habit = _HABITS[self.theme]
        where = f"{', '.join(self.assignments)} 과제" if self.assignments else "저장소"
        return f"{headline}. {where}에서 {len(self.findings)}건이 나왔다. {habit}"


def patterns(review: Review) -> list[Pattern]:
    """Themes that several assignments share, or that one shows in several ways, the weightiest first."""
    themes: dict[Theme, list[Issue]] = defaultdict(list)
    for issue in review.faults():
        themes[review.rule(issue.lead).theme].append(issue)
    found = []
    for theme, issues in sorted(themes.items(), key=lambda item: -sum(issue.weight for issue in item[1])):
        pattern = Pattern(theme, [issue.lead for issue in issues])
        if len(pattern.assignments) > 1 or len({issue.lead.rule for issue in issues}) >= _LONE_REPEATS:
            found.append(pattern)
    return found


def patterns_section(review: Review) -> Iterator[Section]:
    blocks: list[Block] = []
    for pattern in patterns(review):
        headline, habit = _HABITS[pattern.theme]
        blocks += [Paragraph(habit, sentence(headline)), Bullets(list(_examples(pattern)))]
    if blocks:
        yield Section("반복되는 패턴", blocks, "patterns")


def _examples(pattern: Pattern) -> Iterator[Paragraph]:
    alike: dict[str, list[Finding]] = defaultdict(list)
    for finding in pattern.findings:
        alike[finding.title].append(finding)
    for title, findings in list(alike.items())[:_EXAMPLES]:
        where = ", ".join(sorted({finding.assignment or "저장소" for finding in findings}))
        yield Paragraph(f"{where}: {sentence(title)}", link=findings[0].id)


def steps(review: Review) -> list[list[Issue]]:
    """Wrong results first, and then by gain for effort. One cause is one step, wherever it was copied."""
    causes: dict[object, list[Issue]] = defaultdict(list)
    for issue in review.faults():
        causes[review.standing.lineage(issue.lead)[-1].title, remedy_of(review, issue)].append(issue)

    def urgency(issues: list[Issue]) -> tuple[bool, float]:
        gain = sum(issue.weight * (0.5 if issue.lead.scope == "hygiene" else 1) for issue in issues)
        return not issues[0].wrong, -gain / (_minutes(review, issues) + _RECHECK_MINUTES)

    return sorted(causes.values(), key=urgency)[:_STEPS]


def steps_section(review: Review) -> Iterator[Section]:
    if chosen := steps(review):
        first = "틀린 결과를 맨 앞에 두고, " * chosen[0][0].wrong
        lead = Paragraph(f"{first}들이는 시간에 비해 얻는 것이 큰 순서로 적었다. 시간은 어림값이다.", tone="quiet")
        yield Section(
            "지금 손본다면", [lead, Bullets([_step(review, issues) for issues in chosen], ordered=True)], "steps"
        )


def _minutes(review: Review, issues: Sequence[Issue]) -> int:
    return sum(1 if _verified(issue) else review.rule(cure_of(review, issue)).minutes for issue in issues)


def _verified(issue: Issue) -> Finding | None:
    return next((f for f in (issue.lead, *issue.linked) if f.fix and f.fix.status == "verified"), None)


def _step(review: Review, issues: Sequence[Issue]) -> Paragraph:
    issue, cost = issues[0], sum(map(review.cost, issues))
    places = list(dict.fromkeys(filter(None, (place_of(other.lead) for other in issues))))
    fixed = _verified(issue)
    facts = [*places[:2], f"약 {_minutes(review, issues)}분", cost and f"감점 {points(cost)}"]
    parts = [
        opening(remedy_of(review, issue), 2),
        fixed and patch_path(fixed) and "실행해서 확인한 패치가 있다.",
        f"({' · '.join(fact for fact in facts if fact)})",
    ]
    where = ", ".join(sorted({other.lead.assignment or "저장소" for other in issues}))
    return Paragraph(" ".join(part for part in parts if part), f"{where}: {sentence(issue.lead.title)}", issue.lead.id)
