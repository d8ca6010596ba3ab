"""What the TA is told of the marks that changed or wait for them, and of the hand-ins among which they may choose."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from auditor.results.class_folder import ClassFolder, ScoreChange
from auditor.results.hand_ins import HandIn, Standing, shows
from auditor.results.joining import shelved
from reports.grading.grade import awaits_decisions, awaits_review, was_set
from reports.layout.prose import to_plain
from reports.staff.summary import doubt_about
from reports.student.decisions import account
from reports.student.words import HELD, points

Scores = dict[tuple[str, str], float | None]  # by submission and assignment
_CHOOSE = (
    "채점할 제출물은 채점 데스크에서 고르거나 `auditor decisions 폴더 --choose 번호` 명령으로 고른다. "
    "번호 대신 earlier를 주면 모두 앞선 것으로, later를 주면 모두 나중 것으로 정한다."
)
_KEEP = (
    "결정을 지금의 제출물에도 쓰려면 `auditor decisions 폴더 --keep 번호`, 버리려면 `--undo 번호` 명령을 쓴다. "
    "채점 데스크에서도 할 수 있다."
)
_TIME = (
    "제출 시각은 cohort 명령의 --worksheet 옵션이나, cohort 또는 report 명령의 --times 표, --submitted 시각 옵션으로 "
    "준다. 채점 데스크에서 하나씩 적을 수도 있다."
)


@dataclass(frozen=True)
class Option:
    """One hand-in as the TA sees it. `text` has where it came from, its time and the mark that it would get."""

    id: str
    text: str
    counts: bool
    can_count: bool


def options_for(folder: ClassFolder, name: str, id: str) -> list[Option]:
    """Return a member's hand-ins for one assignment, in the order of their arrival."""
    slot, counts = folder.slots(name)[id], folder.standings(name)[id].counts
    return [Option(one.id, _text(folder, name, one), one == counts, not one.failure) for one in slot.hand_ins]


def option_lines(folder: ClassFolder, name: str, id: str) -> Iterator[str]:
    for option in options_for(folder, name, id):
        yield f"  [{option.id}] {option.text}{' (지금 채점하는 것)' if option.counts else ''}"


def closing_lines(folder: ClassFolder, before: Scores, names: Iterable[str]) -> list[str]:
    """Return what a command ends with: its notices, the marks that differ from those `before`, and the doubts."""
    after = saved_scores(folder)
    changes = (ScoreChange(*key, score, after[key]) for key, score in before.items() if after.get(key, score) != score)
    return [*dict.fromkeys(folder.notices), *map(str, changes), *_doubt_lines(folder, names)]


def saved_scores(folder: ClassFolder) -> Scores:
    """Return the score in each record, except of what was neither set nor done."""
    results = ((name, result) for name in folder.names() for result in folder.record(name).assignments)
    return {(name, result.id): result.score for name, result in results if was_set(result)}


def _doubt_lines(folder: ClassFolder, names: Iterable[str]) -> Iterator[str]:
    """Yield a line for each decision that needs another look and each reason to hold marks, and then what to do."""
    held: dict[str, list[str]] = defaultdict(list)
    advice: dict[str, None] = {}
    for name in names:
        audit, standings = folder.audit(name), folder.standings(name)
        for entry, decision in zip(folder.decisions.in_force(name), audit.decisions, strict=True):
            if doubt_about(decision):
                target = decision.override.finding or decision.override.assignment or ""
                yield f"{name} {target} [{entry.id}]: {to_plain(account(decision))}"
            if decision.disputed or awaits_review(audit, decision):
                advice[_KEEP] = None
        for result in (result for result in audit.assignments if result.hold):
            standing = standings.get(result.id, Standing())
            is_untimed = not (result.hand_in and result.hand_in.doubt) and not awaits_decisions(audit, result)
            advice |= {_TIME: None} if is_untimed else {}
            has_offer = is_untimed and standing.counts and len(folder.slots(name)[result.id].hand_ins) > 1
            if standing.counts and (standing.rival or has_offer):
                yield f"{name} {result.id} 보류: {to_plain(result.hold)}"
                yield from option_lines(folder, name, result.id)
                advice[_CHOOSE] = None
            else:
                held[to_plain(result.hold)].append(f"{name} {result.id}")
    for name in folder.failures():
        for id, standing in folder.standings(name).items():
            if standing.counts and standing.rival and folder.only is None:
                yield f"{name} {id} 보류: 나중에 받은 제출물을 감사하지 못했다. 앞선 제출물은 남겨 두었다."
                yield from option_lines(folder, name, id)
                advice[_CHOOSE] = None
    yield from (f"{', '.join(marks)} 보류: {reason}" for reason, marks in held.items())
    yield from advice


def _text(folder: ClassFolder, name: str, one: HandIn) -> str:
    parts = [
        one.download.partition("#")[0].rpartition("/")[2] or "예전 버전으로 채점한 것",
        not one.is_migrated and one.arrived.timestamp() and f"{one.arrived.astimezone():%m-%d %H:%M}에 받음",
        one.times.submitted and f"{one.times.submitted:%m-%d %H:%M}에 제출",
        one.commit and f"{'기한 안의 마지막 ' if one.before else ''}커밋 {one.commit[:7]}",
        "감사하지 못함" if one.failure else _mark(folder, name, one),
    ]
    return ", ".join(str(part) for part in parts if part)


def _mark(folder: ClassFolder, name: str, one: HandIn) -> str:
    """Return the mark that a hand-in would have if it counted."""
    record = folder.readable_record(name)
    if record is None or not shows(record, one):
        outcome = shelved(folder.root, name, one.assignment, one.fingerprint)
        if outcome is None:
            return "채점 전"
        record = outcome.audit
    result = folder.graded(record, instead=one).result(one.assignment)
    if result is None or result.status == "absent":
        return "프로그램 없음"
    return points(result.score) or HELD
