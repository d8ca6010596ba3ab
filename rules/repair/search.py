"""The search for a chain of edits that makes every known input pass.

A *branch* is a chain that is not enough yet, with the edits that are still to be tried after it. The first branches are
the empty chain, once for each way in which the program fails.

The order: branches take turns, the highest `priority` first, and the empty ones get a fixed share of the turns. In its
turn a branch tries its next few edits on one failing input, the likeliest first. An edit that brings that input closer
to its answer starts a new branch.

The invariant: a chain is yielded only if every known input passes under it, and a branch that was queued for its gain
gets a turn only once it is seen to break no watched input. Nothing is drawn at random.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from rules.repair.candidates import Candidates
from rules.repair.edit import Unfixable
from rules.repair.edits import Chain, Edit, are_near, without
from rules.repair.runner import Example, Runner
from rules.repair.shrinking import shrunk

LONGEST_CHAIN = 3
_WATCHED_FAILING, _WATCHED_PASSING = 8, 5  # the inputs on which chains are compared with each other
_MOST_TARGETS, _SHRINKING_RUNS = 3, 25
_TURN_WORK, _LEAST_PER_TURN = 30, 6
_FIRST_TURNS = 2  # that single edits get before any longer chain; after those they get every other turn
_EXPLAINING_GAIN, _TURNS_ONCE_EXPLAINED = 0.5, 6  # or only every sixth, once idioms put half of it right
_GAIN, _NAMED, _UNNAMED, _TURN_COST = 0.6, 0.15, -0.15, 0.08  # the terms of a branch's priority
_WORK_FOR_SHORTER, _WORK_FOR_NEATER = 150, 600  # to look for one edit in place of several, or for fewer format flaws
_NEAR_WEIGHT = 4  # in that look, of an edit beside one of the chain's
_HELPFUL_LINE_WEIGHT = 1.6  # the weight of a line at which an edit has brought the result closer


@dataclass(eq=False)
class Branch:
    """A chain that helps but is not enough, and the edits that are still to be tried after it."""

    chain: Chain
    gain: float = 0  # the share of what was wrong that it puts right; a guess until it is `measured`
    measured: bool = False
    cured: int = 0
    target: Example | None = None
    waiting: list[tuple[float, Edit]] | None = None
    turns: int = 0
    slowness: int = 1  # a branch with twice as much gets half as many turns

    @property
    def priority(self) -> float:
        kinds = [_NAMED if edit.kind.named else _UNNAMED for edit in self.chain]
        worth = _GAIN * self.gain + min(kinds, default=0) + sum(min(k, 0) for k in kinds[1:])
        return worth - _TURN_COST * self.turns * self.slowness


@dataclass
class Search:
    """Whoever refuses a chain adds to `known` the input on which it failed."""

    runner: Runner
    known: list[Example]
    base: Chain = ()  # edits that are settled already
    named_only: bool = False
    longest: int = LONGEST_CHAIN
    helpful: list[Branch] = field(default_factory=list)  # the measured branches that break nothing

    def __post_init__(self) -> None:
        failing = sorted(self.runner.failing(self.known, self.base), key=lambda example: example.case.size)
        by_failure = {self.runner.trial(example, self.base).failure_mode: example for example in reversed(failing)}
        targets = sorted(by_failure.values(), key=failing.index)[:_MOST_TARGETS]
        self._failing = list(dict.fromkeys((*targets, *failing)))[:_WATCHED_FAILING]
        passing = [example for example in self.known if example not in failing]
        self._passing = passing[:: max(len(passing) // _WATCHED_PASSING, 1)][:_WATCHED_PASSING]
        self._candidates = Candidates(self.runner, self._failing, self._passing)
        self._tried: set[tuple[frozenset[Edit], Example]] = set()
        self._queued: set[frozenset[Edit]] = set()
        self._behaviours: set[object] = set()
        # One edit that mends everything also mends the first target, so the others are only for further faults.
        self._roots = [
            Branch(self.base, gain=-0.2 * rank, measured=True, target=target, slowness=1 + 3 * rank)
            for rank, target in enumerate(targets)
        ]
        self._deeper: list[Branch] = []
        self._reserve: list[Branch] = []  # chains that gain nothing yet, for when there is nothing else left

    def chains(self, work: float) -> Iterator[Chain]:
        """Yield chains until the work or the runner's time is spent, or nothing is left to try."""
        limit = self.runner.work + work
        roots, turn = self._roots, 0
        while (roots or self._deeper or self._reserve) and self.runner.work < limit and self.runner.has_time:
            if not roots and not self._deeper:
                self._deeper.append(self._reserve.pop(0))
            best = max((*roots, *self._deeper), key=lambda branch: branch.priority)
            is_explained = any(
                b.gain >= _EXPLAINING_GAIN and all(edit.kind.named for edit in b.chain) for b in self.helpful
            )
            if roots and (turn < _FIRST_TURNS or turn % (_TURNS_ONCE_EXPLAINED if is_explained else 2) == 1):
                best = max(roots, key=lambda branch: branch.priority)
            if not best.measured:
                self._measure(best)
                continue
            turn += 1
            yield from self._take_turn(best)
            if not best.waiting:
                (roots if best in roots else self._deeper).remove(best)

    def simplified(self, chain: Chain) -> Chain:
        """A changed condition may only be a roundabout way of switching its branch off, or on."""
        for edit in chain[len(self.base) :]:
            if edit.kind.explains or edit.kind.removes_code:
                continue
            for removal in self._candidates.removals_at(edit):
                other = tuple(removal if each is edit else each for each in chain)
                if any(removal.overlaps(each) for each in chain if each is not edit):
                    continue
                # Many results can pass, so an edit with a name gives way only to one that does the very same.
                if self._acts_alike(chain, other) or (not edit.kind.named and self._is_as_good(chain, other)):
                    chain = other
                    break
        return chain

    def _is_as_good(self, chain: Chain, other: Chain) -> bool:
        return self._passes_all(other) and self._flaw_count(other) <= self._flaw_count(chain)

    def _acts_alike(self, chain: Chain, other: Chain) -> bool:
        for example in dict.fromkeys((*self._failing, *self.known)):
            first, second = (self.runner.trial(example, each, short_limit=True).run for each in (chain, other))
            if (first.ending, first.outputs) != (second.ending, second.outputs):
                return False
        return True

    def _take_turn(self, branch: Branch, format_flaws_allowed: float = math.inf) -> Iterator[Chain]:
        """Try the next few edits after a branch."""
        assert branch.target
        if branch.waiting is None:
            if all(edit.kind.named for edit in branch.chain) and len(self._behaviours) < _MOST_TARGETS:
                branch.target = shrunk(self.runner, branch.target, branch.chain, most_runs=_SHRINKING_RUNS)
            ranked = self._candidates.ranked(branch.target, branch.chain)
            branch.waiting = [pair for pair in ranked if pair[1].kind.named or not self.named_only]
        branch.turns += 1
        started, count = self.runner.work, 0
        while branch.waiting and (count < _LEAST_PER_TURN or self.runner.work - started < _TURN_WORK):
            _, edit = branch.waiting.pop(0)
            count += 1
            with suppress(Unfixable):
                yield from self._try(branch, edit, branch.target, format_flaws_allowed)

    def _try(self, branch: Branch, edit: Edit, target: Example, format_flaws_allowed: float) -> Iterator[Chain]:
        chain, runner = (*branch.chain, edit), self.runner
        if (frozenset(chain), target) in self._tried:
            return
        self._tried.add((frozenset(chain), target))
        before, after = runner.closeness(target, branch.chain), runner.closeness(target, chain)
        if after == 1 and self._passes_all(chain):
            if self._flaw_count(chain) > format_flaws_allowed:
                return
            chain = self.simplified(self._without_surplus(chain))
            yield from self._single_instead(chain)
            yield chain
            if self._passes_all(chain):  # otherwise the input that the verifier found is watched from now on
                return
        goes_further = after == before == 0 and self._gets_past_crash(target, branch.chain, chain)
        if (after > before or goes_further) and frozenset(chain) not in self._queued:
            self._queued.add(frozenset(chain))
            guess = (after - before) / (1 - before) * (1 - branch.gain) / 2
            self._deeper.append(Branch(chain, max(branch.gain, 0) + guess))
            if after > 0.1 and branch.waiting and not any(e.lines == edit.lines for e in self._others(branch, edit)):
                boosted = (
                    (s * (_HELPFUL_LINE_WEIGHT if e.lines[0] == edit.lines[0] else 1), e) for s, e in branch.waiting
                )
                branch.waiting = sorted(boosted, key=lambda pair: -pair[0])
        elif after < 1 and edit.kind.named:
            self._keep_in_reserve(chain, target)

    def _keep_in_reserve(self, chain: Chain, target: Example) -> None:
        """Of two edits that are both needed, the first may only change how the program fails."""
        before, after = (self.runner.trial(target, each, short_limit=True) for each in (chain[:-1], chain))
        has_effect = (before.run.outputs, before.failure_mode) != (after.run.outputs, after.failure_mode)
        if (
            has_effect
            and after.run.ending not in ("timed-out", "build-failed")
            and len(chain) - len(self.base) < self.longest
        ):
            self._reserve.append(Branch(chain, measured=True, target=target))

    def _others(self, branch: Branch, edit: Edit) -> list[Edit]:
        """Return the other edits that have helped after this branch."""
        longer = (queued for queued in self._queued if len(queued) == len(branch.chain) + 1)
        return [other for queued in longer for other in queued.difference(branch.chain) if other != edit]

    def _gets_past_crash(self, target: Example, before: Chain, after: Chain) -> bool:
        """Say whether a program that still fails now executes lines that it did not reach, or fails in a new way."""
        edit, old = after[-1], self._candidates.crash(target, before)
        new = self._candidates.crash(target, after)
        if not old or not new or new[-1] == old[-1]:
            return False
        if new[-1] in self.runner.trail(target, before).lines:
            return edit.kind.named and (edit.path, edit.lines[0]) == old[-1]
        return True

    def _passes_all(self, chain: Chain) -> bool:
        """An input that stops one chain is watched from then on, and is tried first on the next."""
        for example in dict.fromkeys((*self._passing[:1], *self._failing, *self._passing, *self.known)):
            if not self.runner.passes_patiently(example, chain):
                watched = self._passing if self.runner.passes(example, self.base) else self._failing
                watched[:] = dict.fromkeys((example, *watched))
                return False
        return True

    def _without_surplus(self, chain: Chain) -> Chain:
        for edit in chain[len(self.base) : -1]:
            shorter = without(chain, edit)
            if self._passes_all(shorter):
                chain = shorter
        return chain

    def _single_instead(self, chain: Chain) -> Iterator[Chain]:
        """Several edits, or one that spoils the format, can work round a fault. So a better one is looked for first."""
        added, flaws = chain[len(self.base) :], self._flaw_count(chain)
        is_roundabout = len(added) > 1 and not all(edit.kind.explains for edit in added)
        if not (is_roundabout or flaws) or not (self._roots and self._roots[0].waiting):
            return
        root, limit = self._roots[0], self.runner.work + (_WORK_FOR_NEATER if flaws else _WORK_FOR_SHORTER)

        def nearness(pair: tuple[float, Edit]) -> float:
            is_near = any(are_near(pair[1], edit) for edit in added)
            return pair[0] * (_NEAR_WEIGHT if is_near else 1)

        root.waiting = sorted(root.waiting or [], key=nearness, reverse=True)
        while root.waiting and self.runner.work < limit and self.runner.has_time:
            yield from self._take_turn(root, format_flaws_allowed=flaws if is_roundabout else flaws - 1)

    def _flaw_count(self, chain: Chain) -> int:
        return len({flaw.kind for example in self._failing for flaw in self.runner.strange_flaws(example, chain)})

    def _measure(self, branch: Branch) -> None:
        """Run a branch on the watched inputs. It is dropped if it breaks one, or acts just as an earlier one does."""
        runner, chain = self.runner, branch.chain
        branch.measured = True
        guards = self._passing[:_WATCHED_PASSING]
        if broken := next((example for example in guards if not runner.passes(example, chain, short_limit=True)), None):
            self._keep_in_reserve(chain, broken)
            self._deeper.remove(branch)
            return
        watched = self._failing[:_WATCHED_FAILING]
        before, after = (sum(runner.closeness(example, each) for example in watched) for each in (self.base, chain))
        branch.gain = (after - before) / (len(watched) - before)
        failing = [example for example in watched if not runner.passes(example, chain, short_limit=True)]
        branch.cured = len(watched) - len(failing)
        if branch.cured or branch.gain > 0:
            self.helpful.append(branch)
        trials = (runner.trial(example, chain, short_limit=True) for example in watched)
        behaviour = tuple((tuple(trial.run.outputs.values()), trial.failure_mode) for trial in trials)
        if not failing or behaviour in self._behaviours or len(chain) - len(self.base) >= self.longest:
            self._deeper.remove(branch)
            return
        self._behaviours.add(behaviour)
        branch.target = min(failing, key=lambda example: example.case.size)
