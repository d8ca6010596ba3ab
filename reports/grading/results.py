"""The result part of a mark: what the program achieved on the course's, the hidden and the unseen cases."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from reports.grading.points import FULL, case_mean, shared
from reports.layout.prose import number
from reports.record.model import Charge, ChargeKind, Rubric
from rules.observation import CASES, Observation


def by_cases(observations: Sequence[Observation]) -> list[Charge]:
    """Charge the points of the required cases that did not pass."""
    cases = [one for one in observations if one.kind in ("course", "hidden")]
    failed, whole = [one for one in cases if one.failed], sum(one.weight for one in cases)
    lost = [one.weight * (1 - (one.awarded or 0)) for one in failed]
    note = f"케이스 배점 {number(whole)}점 중 {number(round(whole - sum(lost), 2))}점을 얻었다."
    return _lines("result", round(FULL * sum(lost) / whole, 2), failed, lost, note)


def by_rubric(rubric: Rubric, observations: Sequence[Observation]) -> list[Charge]:
    """Charge by the share of the results that is right and, where no required case is wrong, by their level."""
    cases = [one for one in observations if one.kind in CASES and one.verdict != "unknown"]
    failed = [one for one in observations if one.failed and one.kind in (*CASES, "origin")]
    # A case that is too small to show a level must not make up for a weak result on one that can.
    groups = (cases, [one for one in cases if one.level is not None])
    share = min((s for group in groups if (s := _mean(rubric, group, lambda one: one.share)) is not None), default=1)
    lost = [one.weight * (1 - one.share) for one in failed]
    note = f"부분 점수와 배점을 반영한 맞은 비율은 {number(round(100 * share, 1))}%다."
    if (top := ceiling(rubric, observations)) < FULL or any(map(_is_wrong, failed)):
        points = FULL - top + max(top - rubric.attempt_score, 0) * (1 - share)
        span = f"{number(min(rubric.attempt_score, top))}점부터 {number(top)}점까지 그 비율만큼 준다."
        return _lines("result", round(points, 1), failed, lost, f"{note} 결과가 틀리면 {span}")
    points = max(FULL - rubric.level_points - rubric.attempt_score, 0) * (1 - share)
    return [*_lines("shortfall", round(points, 1), failed, lost, note), *_level(rubric, cases)]


def ceiling(rubric: Rubric, observations: Sequence[Observation]) -> float:
    """Return the best score that these results allow."""
    required = [one for one in observations if one.kind in ("course", "hidden")]
    if required and all(one.failed and one.quality == "missing" for one in required):
        return rubric.failed_cap
    return rubric.wrong_cap if any(map(_is_wrong, observations)) else FULL


def _is_wrong(one: Observation) -> bool:
    return one.failed and (one.kind == "origin" or (one.kind in ("course", "hidden") and one.quality != "weak"))


def _level(rubric: Rubric, cases: Sequence[Observation]) -> list[Charge]:
    level, best = _mean(rubric, cases, lambda one: one.level), rubric.best_level
    if level is None:
        return []
    points = round(rubric.level_points * min(max(1 - level / best, 0), 1), 1)
    note = f"가장 단순한 답을 0, 참조 구현을 1로 놓은 성능은 {level:.2f}이고, {number(best)}부터 만점이다."
    observed = [one.id for one in cases if one.level is not None]
    weak = next((one.finding for one in cases if one.failed and one.quality == "weak"), None)
    return [Charge(finding=weak, kind="level", points=points, note=note, observed=observed)] if points else []


def _mean(rubric: Rubric, cases: Sequence[Observation], value: Callable[[Observation], float | None]) -> float | None:
    return case_mean(rubric, [(one.kind, one.weight, value(one)) for one in cases])


def _lines(
    kind: ChargeKind, points: float, failed: Sequence[Observation], lost: Sequence[float], note: str
) -> list[Charge]:
    """Share the points among the findings that report the failures, by what each failure lost."""
    groups: dict[str | None, dict[str, float]] = defaultdict(dict)
    for observation, weight in zip(failed, lost, strict=True):
        groups[observation.finding][observation.id] = weight
    shares = shared(points, [sum(group.values()) for group in groups.values()])
    return [
        Charge(finding=finding, kind=kind, points=share, note=note, observed=list(group))
        for (finding, group), share in zip(groups.items(), shares, strict=True)
    ]
