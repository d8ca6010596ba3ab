"""Marking scheme 1, by which the records of release 0.1.0 keep their marks and take decisions. Never change it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from reports.grading.points import FULL, Ledger, case_mean, finding_hold, price
from reports.grading.standing import FAULTS, Standing, excuse
from reports.layout.prose import number
from reports.record.model import Achievement, AssignmentResult, Audit, CaseMark, Charge, ChargeKind, Rubric
from rules.finding import Finding

_GRADED = ("ran", "ran-adapted", "failed")
_DEFAULTS = {"major": 8, "minor": 2, "minor_extra": 1, "wrong_cap": 74, "findings_cap": 24, "attempt_score": 40}


def rubric_of(audit: Audit) -> Rubric:
    """Return the record's rubric, with this scheme's defaults for the keys that the course left out."""
    return audit.rubric.model_copy(update={k: v for k, v in _DEFAULTS.items() if k not in audit.rubric.stated})


def ledger(audit: Audit, assignment: AssignmentResult, now: Standing) -> Ledger:
    """Return the lines of a program that was handed in."""
    rubric = rubric_of(audit)
    charges = list(_charges(rubric, assignment, now, _payers(audit, rubric, now)))
    if assignment.status not in _GRADED or _unexplained(audit, assignment):
        return Ledger(charges, is_held=True)
    holding = _holding(assignment, now)
    return finding_hold(charges, holding[0].title) if holding else Ledger(charges)


def has_wrong_case(assignment: AssignmentResult) -> bool:
    """Whether a required case failed, came out wrong or was no better than the trivial baseline."""
    bad = ("wrong", "collapsed", "missing")
    cases = [case for case in assignment.cases if case.required and case.status in _GRADED]
    return assignment.status == "failed" or any(case.status == "failed" or case.quality in bad for case in cases)


def _holding(assignment: AssignmentResult, now: Standing) -> list[Finding]:
    own = (finding for finding in now.findings.values() if finding.assignment == assignment.id)
    return [finding for finding in own if finding.holds and finding.id not in now.dismissed]


def _unexplained(audit: Audit, assignment: AssignmentResult) -> bool:
    """A wrong result that no finding answers for is our failure: it earns neither a pass nor a charge."""
    findings = (finding for finding in audit.findings if finding.assignment == assignment.id)
    return has_wrong_case(assignment) and not any(
        f.scope == "result" and f.severity in FAULTS and f.basis != "suspected" and not f.proposed for f in findings
    )


def _price(rubric: Rubric, finding: Finding) -> float:
    return rubric.rules.get(finding.rule, price(rubric, finding.severity, finding.scope != "extra"))


def _payers(audit: Audit, rubric: Rubric, now: Standing) -> dict[str, str]:
    """For each chargeable finding, the one that pays for its cause: the dearest where the cause first appeared."""
    order = {a.id: index for index, a in enumerate(audit.assignments) if a.status != "absent"}
    families: dict[str, list[Finding]] = defaultdict(list)
    for finding in now.findings.values():
        if finding.severity in FAULTS and finding.assignment in order and not excuse(finding, now):
            families[now.lineage(finding)[-1].id].append(finding)
    payers: dict[str, str] = {}
    for family in families.values():
        home = min(family, key=lambda f: (len(now.lineage(f)), order[f.assignment or ""])).assignment
        payer = min(
            (finding for finding in family if finding.assignment == home),
            key=lambda f: (f.scope != "result", -_price(rubric, f), len(now.lineage(f)), f.id),
        )
        payers |= {finding.id: payer.id for finding in family}
    return payers


def _charges(
    rubric: Rubric, assignment: AssignmentResult, now: Standing, payers: Mapping[str, str]
) -> Iterator[Charge]:
    faults = [f for f in now.findings.values() if f.assignment == assignment.id and f.severity in FAULTS]
    faults.sort(key=lambda f: (-_price(rubric, f), f.scope == "extra", f.path or "", f.line or 0, f.id))
    live = [finding for finding in faults if finding.id in payers]
    results = _Results(rubric, assignment, now, live, partial(_price, rubric)).charges()
    yield from results
    settled = {charge.finding for charge in results}
    doubted = [finding for finding in live if finding.id not in settled and finding.charged_with in payers]
    yield from (Charge(finding=f.id, kind="maybe-same-cause", instead=payers[f.charged_with or ""]) for f in doubted)
    others = [finding for finding in live if finding.id not in settled and finding not in doubted]
    floor = rubric.no_algorithm_score if assignment.achievement else 0
    room = min(rubric.findings_cap, max(round(FULL - floor - sum(charge.points for charge in results), 2), 0))
    yield from _within_caps(rubric, [f for f in others if payers[f.id] == f.id], room)
    yield from (Charge(finding=f.id, kind="same-cause", instead=payers[f.id]) for f in others if payers[f.id] != f.id)
    yield from (Charge(finding=finding.id, kind=kind) for finding in faults if (kind := excuse(finding, now)))


def _within_caps(rubric: Rubric, findings: Sequence[Finding], room: float) -> Iterator[Charge]:
    extras_room, seen = rubric.extras_cap, Counter[str]()
    for finding in findings:
        seen[finding.rule] += 1
        if seen[finding.rule] > rubric.repeats:
            yield Charge(finding=finding.id, kind="repeat")
            continue
        full, extra = _price(rubric, finding), finding.scope == "extra"
        points = round(min(full, room, extras_room if extra else room), 2)
        kind: ChargeKind = "charged" if points >= round(full, 2) else "extra-capped" if points < room else "capped"
        yield Charge(finding=finding.id, kind=kind, points=points)
        room = round(room - points, 2)
        if extra:
            extras_room = round(extras_room - points, 2)


@dataclass(frozen=True)
class _Results:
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
        share = case_mean(self.rubric, [(mark.kind, mark.points, mark.share) for mark in achieved.cases])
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
        for (first, *others), points in zip(causes.values(), prices, strict=True):
            lines += [Charge(finding=first.id, kind="slip", points=points), *_same_cause(others, first)]
        return lines

    def _level(self, marks: Sequence[CaseMark]) -> list[Charge]:
        """Charge a right result for what separates it from the best level."""
        best = self.rubric.best_level
        level = case_mean(self.rubric, [(mark.kind, mark.points, mark.level) for mark in marks if mark.right])
        if level is None or any(mark.kind != "unseen" and not mark.right for mark in marks):
            return []
        points = round(self.rubric.level_points * min(max(1 - level / best, 0), 1), 1)
        note = f"단순한 베이스라인을 0, 참조 구현을 1로 놓은 성능은 {level:.2f}이고, {number(best)}부터 만점이다."
        return [Charge(finding=None, kind="level", points=points, note=note)] if points else []


def _same_cause(findings: Iterable[Finding], payer: Finding) -> Iterator[Charge]:
    return (Charge(finding=finding.id, kind="same-cause", instead=payer.id) for finding in findings)


def _total(charges: Sequence[Charge]) -> float:
    return sum(charge.points for charge in charges)
