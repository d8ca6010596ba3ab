"""The ledger lines about a program's results: no algorithm, an attempt, a slip, or a right result's level."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from reports.grading.standing import Standing
from reports.layout.prose import number
from reports.record.model import Achievement, AssignmentResult, CaseMark, Charge, Rubric
from rules.finding import Finding

FULL = 100.0


@dataclass(frozen=True)
class Results:
    """`live` are the assignment's chargeable findings, dearest first, and `price` gives what one costs by itself."""

    rubric: Rubric
    assignment: AssignmentResult
    now: Standing
    live: Sequence[Finding]
    price: Callable[[Finding], float]

    def charges(self) -> list[Charge]:
        """Return the lines. A finding that has none here is charged as any other is."""
        achieved = self.assignment.achievement
        if achieved is None:
            return self._capped([finding for finding in self.live if finding.scope == "result"])
        # A course that prices a rule itself keeps that price, except for the rules that report a wrong case.
        unpriced = [f for f in self.live if f.rule not in self.rubric.rules or f.id in achieved.answering]
        wrong = [finding for finding in unpriced if finding.scope == "result"]
        if void := next((finding for finding in unpriced if finding.voids), None):
            points = FULL - min(self.rubric.no_algorithm_score, self._ceiling)
            others = (finding for finding in wrong if finding is not void)
            return [Charge(finding=void.id, kind="no-algorithm", points=points), *_same_cause(others, void)]
        attempt = [*self._capped(wrong), *self._share(achieved, wrong)]
        if not achieved.repaired or not all(mark.right for mark in achieved.repaired):
            return attempt or self._level(achieved.cases)
        if not attempt:
            return min(self._level(achieved.cases), self._level(achieved.repaired), key=_total)
        if any(finding.id not in achieved.cured for finding in wrong):
            return attempt
        return min([*self._slips(wrong), *self._level(achieved.repaired)], attempt, key=_total)

    @property
    def _ceiling(self) -> float:
        cases = [case for case in self.assignment.cases if case.required]
        nothing = self.assignment.status == "failed" and all(case.status == "failed" for case in cases)
        return self.rubric.failed_cap if nothing else self.rubric.wrong_cap

    def _capped(self, wrong: Sequence[Finding]) -> list[Charge]:
        if not wrong:
            return []
        first, *others = wrong
        return [Charge(finding=first.id, kind="result", points=FULL - self._ceiling), *_same_cause(others, first)]

    def _share(self, achieved: Achievement, wrong: Sequence[Finding]) -> list[Charge]:
        """Charge for the part of the results that is not right, as long as a finding that reports it stands."""
        reporting = [f for f in self.live if f.id in achieved.answering and f.id not in self.now.lowered]
        share = self._mean(achieved.cases, lambda mark: mark.share)
        if not reporting or share is None:
            return []
        if not wrong and all(finding.rule in self.rubric.rules for finding in reporting):
            return []
        points = round(max(self._ceiling - self.rubric.attempt_score, 0) * (1 - share), 1)
        right = sum(mark.right for mark in achieved.cases)
        note = (
            f"채점한 케이스 {len(achieved.cases)}개 중 맞은 것은 {right}개이고, "
            f"부분 점수와 배점을 반영한 맞은 비율은 {number(round(100 * share, 1))}%다."
        )
        return [Charge(finding=None, kind="share", points=points, instead=reporting[0].id, note=note)] if points else []

    def _slips(self, wrong: Sequence[Finding]) -> list[Charge]:
        """Charge each cause of a wrong result at its own price."""
        causes: dict[str, list[Finding]] = {}
        for finding in wrong:
            causes.setdefault(self.now.lineage(finding)[-1].id, []).append(finding)
        prices = [self.price(first) for first, *_ in causes.values()]
        if prices and self.rubric.cap_slips:
            prices[0] += max(FULL - self._ceiling - sum(prices), 0)
        lines = []
        for (first, *others), price in zip(causes.values(), prices, strict=True):
            lines += [Charge(finding=first.id, kind="slip", points=price), *_same_cause(others, first)]
        return lines

    def _level(self, marks: Sequence[CaseMark]) -> list[Charge]:
        """Charge a right result for what separates it from the best level."""
        best = self.rubric.best_level
        level = self._mean([mark for mark in marks if mark.right], lambda mark: mark.level)
        if level is None or any(mark.kind != "unseen" and not mark.right for mark in marks):
            return []
        points = round(self.rubric.level_points * min(max(1 - level / best, 0), 1), 1)
        note = f"단순한 베이스라인을 0, 참조 구현을 1로 놓은 성능은 {level:.2f}이고, {number(best)}부터 만점이다."
        return [Charge(finding=None, kind="level", points=points, note=note)] if points else []

    def _mean(self, marks: Sequence[CaseMark], value: Callable[[CaseMark], float | None]) -> float | None:
        """Weigh the course's cases by their points, and the unseen cases against those by `unseen_weight`."""
        means = {}
        for unseen in (False, True):
            group = [mark for mark in marks if (mark.kind == "unseen") == unseen]
            known = [(found, mark.points) for mark in group if (found := value(mark)) is not None]
            if known:
                means[unseen] = fmean([found for found, _ in known], [points for _, points in known])
        if len(means) < 2:
            return next(iter(means.values()), None)
        return (1 - self.rubric.unseen_weight) * means[False] + self.rubric.unseen_weight * means[True]


def _same_cause(findings: Iterable[Finding], payer: Finding) -> Iterator[Charge]:
    return (Charge(finding=finding.id, kind="same-cause", instead=payer.id) for finding in findings)


def _total(charges: Sequence[Charge]) -> float:
    return sum(charge.points for charge in charges)
