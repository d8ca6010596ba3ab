"""반복되는 패턴 and 지금 손본다면: what holds across assignments, and what to do first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reports.layout.blocks import Bullets, Paragraph, Section
from reports.layout.prose import opening, sentence
from reports.student.issues import Issue, Review
from reports.student.wording import action_of, cure_of, further_causes, is_symptom, problem_of, remedy_of
from reports.student.words import place_of, points
from rules.rule import Theme

# What the findings of a theme have in common, and the habit that prevents them. Wrong results have too
# little in common to make a pattern.
_HABITS: dict[Theme, tuple[str, str]] = {
    "wiring": (
        "써 놓은 코드가 실제 동작에 이어지지 않는다",
        "고친 뒤에는 그 부분을 한 번 실행해 출력이 달라지는지 본다.",
    ),
    "edges": ("과제 데이터와 다른 입력에 약하다", "빈 결과, 경계값, 처음 보는 값이 든 입력을 하나씩 돌려 본다."),
    "speed": ("계산이 느리거나 필요한 것보다 많다", "입력을 두 배로 늘려 시간을 재고, 가장 안쪽 반복문부터 살핀다."),
    "variation": (
        "실행 조건에 따라 결과가 달라진다",
        "시드와 순서를 고정하고, 두 번 돌린 출력을 `diff` 명령으로 비교한다.",
    ),
    "docs": ("문서에 틀리거나 빠진 내용이 있다", "제출 직전에 문서의 명령과 수치를 그대로 따라 해 본다."),
    "results": ("결과물에 고칠 곳이 남아 있다", "제출하기 전에 결과의 형식과 값, 점수를 잰 방법을 확인한다."),
    "copying": (
        "다른 곳에 맞춰 쓴 내용이 그대로 남아 있다",
        "파일을 가져다 쓸 때는 머리말과 이름을 고치고 출처를 적는다.",
    ),
    "portability": ("특정한 실행 방법이나 경로, 환경에 기댄다", "빈 폴더에 새로 받아 문서에 적힌 대로만 실행해 본다."),
    "hygiene": (
        "정리하지 않은 것이 저장소에 남아 있다",
        "커밋 전에 바뀐 내용을 훑어보고, 소스가 아닌 파일은 `.gitignore` 파일에 적는다.",
    ),
}
_EXAMPLES, _PATTERNS, _STEPS = 4, 3, 5
_RECHECK_MINUTES = 10  # any fix must be run and checked, so a trivial one is not worth infinitely much


@dataclass(frozen=True)
class Pattern:
    """Faults of one theme in several assignments."""

    theme: Theme
    issues: Sequence[Issue]

    @property
    def assignments(self) -> list[str]:
        return sorted({issue.lead.assignment for issue in self.issues if issue.lead.assignment})

    @property
    def summary(self) -> str:
        return f"{_HABITS[self.theme][0]}. {', '.join(self.assignments)} 과제가 그렇다."


def patterns(review: Review) -> list[Pattern]:
    """Return the themes that several assignments share, the weightiest first. A copied fault counts once."""
    themes: dict[Theme, list[Issue]] = defaultdict(list)
    for issue in review.faults():
        own = (review.rule(finding).theme for finding in (issue.lead, *issue.linked))
        theme = next((theme for theme in own if theme in _HABITS), None)
        if theme and not issue.wrong and review.origin(issue) is None:
            themes[theme].append(issue)
    found = [Pattern(theme, issues) for theme, issues in themes.items()]
    found.sort(key=lambda pattern: -sum(issue.weight for issue in pattern.issues))
    return [pattern for pattern in found if len(pattern.assignments) > 1][:_PATTERNS]


def patterns_section(review: Review) -> Iterator[Section]:
    """Yield each pattern with its occasions and the habit that prevents it."""
    paragraphs = []
    for pattern in patterns(review):
        headline, habit = _HABITS[pattern.theme]
        paragraphs.append(Paragraph(f"{_occasions(review, pattern)} {habit}", sentence(headline)))
    if paragraphs:
        yield Section("반복되는 패턴", paragraphs, "patterns")


def _occasions(review: Review, pattern: Pattern) -> str:
    homes: dict[str, set[str]] = defaultdict(set)
    for issue in pattern.issues:
        rules = (review.rule(finding) for finding in (issue.lead, *issue.linked))
        homes[next(rule.name for rule in rules if rule.theme == pattern.theme)].add(issue.lead.assignment or "저장소")
    listed = ", ".join(f"{name}({', '.join(sorted(where))})" for name, where in list(homes.items())[:_EXAMPLES])
    return f"{listed}에서 드러난다."


def stake(review: Review, issue: Issue) -> float:
    """Return what an issue takes from the total, up to a common factor."""
    return sum(review.cost(issue) * a.weight for a in review.audit.assignments if a.id == issue.lead.assignment)


def costliest(review: Review) -> Issue | None:
    """Return the fault that cost most, of the marks that stand. A hidden failure gives way to a public one."""
    faults = review.faults()
    failing = {issue.lead.assignment for issue in faults if issue.wrong and not issue.is_hidden}
    faults = [issue for issue in faults if issue.lead.assignment not in review.held]
    paid = [i for i in faults if review.cost(i) and not (i.is_hidden and i.lead.assignment in failing)]
    return max(paid, key=lambda issue: stake(review, issue), default=None)


def steps(review: Review) -> list[list[Issue]]:
    """Return what to mend: the costliest fault, wrong results, and serious faults by cost. One remedy is one step.

    Beside a wrong result, a minor fault that costs nothing is no step.
    """
    causes: dict[object, list[Issue]] = defaultdict(list)
    first = costliest(review)
    faults = review.faults()
    if any(issue.wrong for issue in faults):
        faults = [i for i in faults if i.wrong or i.lead.severity != "minor" or i.lead.reason or review.cost(i)]
    for issue in sorted(faults, key=lambda issue: issue is not first):
        root = review.standing.lineage(issue.lead)[-1]
        kind = root.id if root.reason or is_symptom(root) else root.rule
        causes[kind, remedy_of(review, issue)].append(issue)

    def urgency(issues: list[Issue]) -> tuple[float, ...]:
        gain = sum(issue.weight * (0.5 if issue.lead.scope == "hygiene" else 1) for issue in issues)
        issue, lost = issues[0], sum(stake(review, issue) for issue in issues)
        is_slight = issue.lead.severity == "minor" or (bool(first) and not lost)
        for_effort = gain / (_minutes(review, issues) + _RECHECK_MINUTES)
        return issue is not first, not issue.wrong, is_slight, issue.is_hidden, -lost, -for_effort

    return sorted(causes.values(), key=urgency)[:_STEPS]


def steps_section(review: Review) -> Iterator[Section]:
    """Yield the first things to do. One thing alone needs no list."""
    chosen = steps(review)
    if len(chosen) > 1:
        yield Section("지금 손본다면", [Bullets([_step(review, issues) for issues in chosen], ordered=True)], "steps")


def _minutes(review: Review, issues: Sequence[Issue]) -> int:
    return sum(1 if issue.verified else review.rule(cure_of(review, issue)).minutes for issue in issues)


def _step(review: Review, issues: Sequence[Issue]) -> Paragraph:
    issue, cure = issues[0], cure_of(review, issues[0])
    # What is said of several places must hold for each of them.
    problems = {opening(problem_of(review, other)) for other in issues}
    problem = problems.pop() if len(problems) == 1 else sentence(review.rule(cure).name)
    action = f"{problem} 할 일: {action_of(review, issue)}"
    homes = ", ".join(sorted({other.lead.assignment for other in issues if other.lead.assignment}))
    label = f"{homes} {place_of(cure)}".strip() or "저장소"
    if len(issues) > 1:
        label += f" 외 {len(issues) - 1}곳"
    if cost := sum(review.cost(other) for other in issues if other.lead.assignment not in review.held):
        label += f" ({'다른 원인과 합쳐 ' if further_causes(review, issue) else ''}감점 {points(cost)})"
    return Paragraph(action, label, issue.lead.id)
