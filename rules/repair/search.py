"""The search for a chain of edits that makes every known input pass.

A *branch* is a chain that is not enough yet, with the edits that are still to be tried after it. The first branches are
the empty chain, once for each way in which the program fails.

The order: a branch's `priority` is the score of its next edit, times the trust that its chain has earned. Branches
wait in three queues: the empty chains, the chains of idioms, and the chains that hold a guess. A longer chain gets a
turn only while its priority is above that of the empty ones, and its queue only up to a fixed share of the work. In
its turn a branch tries its next few edits on one failing input. An edit that brings that input closer to its answer
starts a new branch.

The invariant: a chain is yielded only if every known input passes under it, and a branch that was queued for its gain
gets a turn only once it is seen to break no watched input. Nothing is drawn at random.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reference_impls.common.abilities import Generative
from rules.repair.candidates import Candidates
from rules.repair.edit import Unfixable
from rules.repair.edits import Chain, Edit, are_near, likelihood, without
from rules.repair.evasion import strands_code
from rules.repair.runner import Example, Runner
from rules.repair.shrinking import shrunk

LONGEST_CHAIN = 3
RIVAL_SHARE = 0.8  # a chain that is at least so likely beside another could as well be the cure
_WATCHED_FAILING, _WATCHED_PASSING = 8, 5  # the inputs on which chains are compared with each other
_MOST_TARGETS, _SHRINKING_RUNS, _DEAR_WORK = 3, 25, 2
_TURN_WORK, _LEAST_PER_TURN = 30, 6
_SINGLE_SHARE, _IDIOMS_SHARE, _GUESSES_SHARE = 5, 3, 1  # of the work
_LEAST_TRUST = 0.1  # in a chain that only changes how the program fails
_FAIR_GAIN = 0.3  # that getting past a crash counts for, and looking for a second fault first
_CURING_WEIGHT = 2.5
_STRANDING_WEIGHT = 0.2  # of a chain under which a line that used to run never does
_UNRANKED_SCORE = 2.0  # about what the best edit of a branch has
_WORK_FOR_BETTER, _WORK_FOR_RIVALS = 400, 1500  # to look for other chains once one has passed


@dataclass(eq=False)
class Branch:
    """A chain that helps but is not enough, and the edits that are still to be tried after it."""

    chain: Chain
    gain: float = 0  # the share of what was wrong that it puts right; a guess until it is measured
    is_measured: bool = False
    cured: int = 0
    target: Example | None = None
    waiting: list[tuple[float, Edit]] | None = None  # with their scores, the highest last
    favoured: set[tuple[str, int]] = field(default_factory=set)

    @property
    def priority(self) -> float:
        score = self.waiting[-1][0] if self.waiting else _UNRANKED_SCORE
        return (self.gain + _LEAST_TRUST) * likelihood(self.chain) * score

    def favour(self, curing: Edit) -> None:
        """An edit that cures one input shows that its line decides the result, so the line's other edits move up."""
        line = curing.path, curing.lines[0]
        if line not in self.favoured and self.waiting:
            self.favoured.add(line)
            weighed = ((s * _CURING_WEIGHT if (e.path, e.lines[0]) == line else s, e) for s, e in self.waiting)
            self.waiting = sorted(weighed, key=lambda pair: pair[0])


@dataclass(eq=False)
class _Queue:
    share: float
    branches: list[Branch] = field(default_factory=list)
    work: float = 0  # that it has had

    @property
    def first(self) -> Branch:
        return max(self.branches, key=lambda branch: branch.priority)


@dataclass
class Search:
    """Whoever refuses a chain adds to `known` the input on which it failed."""

    runner: Runner
    known: list[Example]
    base: Chain = ()  # edits that are settled already
    named_only: bool = False
    longest: int = LONGEST_CHAIN
    helpful: list[Branch] = field(default_factory=list)  # the measured branches that break nothing
    found: list[Chain] = field(default_factory=list)  # the chains that have passed every known input

    def __post_init__(self) -> None:
        failing = sorted(self.runner.failing(self.known, self.base), key=lambda example: example.case.size)
        # Most candidates would use up their whole limit on an input that hangs, so any other makes a better target.
        ending = [example for example in failing if self.runner.trial(example, self.base).run.ending != "timed-out"]
        failing.sort(key=lambda example: example not in ending)
        by_failure = {self.runner.trial(each, self.base).failure_mode: each for each in reversed(ending or failing)}
        targets = sorted(by_failure.values(), key=failing.index)[:_MOST_TARGETS]
        self._failing = list(dict.fromkeys((*targets, *failing)))[:_WATCHED_FAILING]
        passing = [example for example in self.known if example not in failing]
        self._passing = passing[:: max(len(passing) // _WATCHED_PASSING, 1)][:_WATCHED_PASSING]
        self._candidates = Candidates(self.runner, self._failing, self._passing)
        self._tried: set[tuple[frozenset[Edit], Example]] = set()
        self._branches: dict[frozenset[Edit], Branch] = {}
        self._behaviours: set[object] = set()
        self._stranding: set[Chain] = set()
        # One edit that mends everything also mends the first target, so the others are only for further faults.
        self._roots = [
            Branch(self.base, gain=_FAIR_GAIN if rank else 1, is_measured=True, target=target)
            for rank, target in enumerate(targets)
        ]
        self._singles = _Queue(_SINGLE_SHARE, list(self._roots))
        self._idioms, self._guesses = _Queue(_IDIOMS_SHARE), _Queue(_GUESSES_SHARE)

    def chains(self, work: float) -> Iterator[Chain]:
        """Yield chains until the work or the runner's time is spent. A later call goes on where this one stopped."""
        runner, limit = self.runner, self.runner.work + work
        while runner.work < limit and runner.has_time:
            least = self._singles.first.priority if self._singles.branches else 0
            queues = [queue for queue in (self._singles, self._idioms, self._guesses) if queue.branches]
            queues = [queue for queue in queues if queue.first.priority >= least]
            if not queues:
                return
            queue, started = min(queues, key=lambda queue: queue.work / queue.share), runner.work
            branch = queue.first
            if branch.is_measured:
                passing, is_live = self._take_turn(branch), bool(branch.waiting)
            else:
                is_live = self._measure(branch)
                passing = self._if_it_passes(branch.chain) if branch.cured and not is_live else None
            if not is_live:
                queue.branches.remove(branch)
            queue.work += runner.work - started
            if passing:
                yield from self._with_alternatives(passing)
                if not self._passes_all(passing):  # it mends a part, and the verifier's input shows the rest
                    partial = Branch(passing, gain=1)
                    if self._measure(partial):
                        self._queue(partial)

    def _take_turn(self, branch: Branch) -> Chain | None:
        """Try the next few edits after a branch, up to the first under which every known input passes."""
        assert branch.target
        if branch.waiting is None:
            # A shrunk input may meet a second fault that hides the cure, so only a dear one is shrunk.
            is_dear = self.runner.weight(branch.target) > _DEAR_WORK
            if is_dear and all(edit.kind.named for edit in branch.chain) and len(self._behaviours) < _MOST_TARGETS:
                branch.target = shrunk(self.runner, branch.target, branch.chain, most_runs=_SHRINKING_RUNS)
            ranked = reversed(self._candidates.ranked(branch.target, branch.chain))
            branch.waiting = [pair for pair in ranked if pair[1].kind.named or not self.named_only]
        started, count = self.runner.work, 0
        while branch.waiting and (count < _LEAST_PER_TURN or self.runner.work - started < _TURN_WORK):
            count += 1
            if passing := self._try(branch, branch.waiting.pop()[1]):
                return passing
        return None

    def _try(self, branch: Branch, edit: Edit) -> Chain | None:
        """Return the longer chain if it passes everything and is new. If it only helps, it becomes a branch."""
        chain, target, runner = (*branch.chain, edit), branch.target, self.runner
        assert target
        if any(edit.overlaps(other) for other in branch.chain) or (frozenset(chain), target) in self._tried:
            return None
        self._tried.add((frozenset(chain), target))
        with suppress(Unfixable):
            before, after = runner.closeness(target, branch.chain), runner.closeness(target, chain)
            if after == 1:
                branch.favour(edit)
                if self._passes_all(chain):
                    return self._if_it_passes(chain)
            if after > before:
                gain = (after - before) / (1 - before) / 2
                if branch.chain:  # the gain of an empty chain only orders the first targets
                    gain += branch.gain
                self._queue(Branch(chain, gain))
            elif after == before == 0 and self._gets_past_crash(target, branch.chain, chain):
                self._queue(Branch(chain, _FAIR_GAIN))
            elif after < 1:
                self._keep_if_it_acts(chain, target)
        return None

    def _if_it_passes(self, chain: Chain) -> Chain | None:
        """Return a chain in its final form, if every known input passes under it and it was not found before."""
        if not self._passes_all(chain):
            return None
        chain = self._everywhere(self._without_surplus(chain))
        if any(set(chain) == set(other) for other in self.found):
            return None
        if strands_code(self.runner, chain, self._candidates.traced, self.known):
            chain = (*chain[:-1], replace(chain[-1], kind=chain[-1].kind.times(_STRANDING_WEIGHT)))
            self._stranding.add(chain)
        self.found.append(chain)
        return chain

    def _queue(self, branch: Branch) -> None:
        if frozenset(branch.chain) not in self._branches:
            self._branches[frozenset(branch.chain)] = branch
            is_guess = not all(edit.kind.named for edit in branch.chain)
            (self._guesses if is_guess else self._idioms).branches.append(branch)

    def _keep_if_it_acts(self, chain: Chain, target: Example) -> None:
        """Of two edits that are both needed, the first may only change how the program fails. That is a guess."""
        before, after = (self.runner.trial(target, each, short_limit=True) for each in (chain[:-1], chain))
        has_effect = (before.run.outputs, before.failure_mode) != (after.run.outputs, after.failure_mode)
        can_grow = chain[-1].kind.named and len(chain) - len(self.base) < self.longest
        if has_effect and can_grow and after.run.ending not in ("timed-out", "build-failed"):
            self._guesses.branches.append(Branch(chain, is_measured=True, target=target))

    def _with_alternatives(self, chain: Chain) -> Iterator[Chain]:
        """Yield a chain that passed and the shorter or likelier ones that pass too, in the order of preference.

        They are looked for if the chain may only work round the fault, and if there are only the given tests.
        """
        runner, added = self.runner, chain[len(self.base) :]
        has_guess = not all(edit.kind.explains for edit in added)
        loses_code = added[0].kind.removes_code or chain in self._stranding
        is_roundabout = (has_guess and len(added) > 1) or loses_code or self._flaw_count(chain) > 0
        has_few_inputs = not isinstance(runner.subject.task, Generative)
        if not (has_few_inputs or is_roundabout):
            yield chain
            return
        starts = [self._roots[0], *(self._branches.get(frozenset(chain[:end])) for end in range(1, len(chain) - 1))]
        untried = [(start, edit) for start in filter(None, starts) for _, edit in reversed(start.waiting or [])]
        # Where there are inputs enough, only a better edit of the same lines is worth a long look.
        untried.sort(key=lambda pair: has_few_inputs or not any(are_near(pair[1], each) for each in added))
        group, limit = [chain], runner.work + (_WORK_FOR_RIVALS if has_few_inputs else _WORK_FOR_BETTER)
        for start, edit in untried:
            if runner.work > limit or not runner.has_time:
                break
            is_beaten = likelihood((*start.chain, edit)) < RIVAL_SHARE * max(map(likelihood, group))
            if (not is_beaten or self._flaw_count(chain)) and (other := self._try(start, edit)):
                group.append(other)
        for each in sorted(group, key=self._preference):
            if self._passes_all(each):  # the verifier may have added an input meanwhile
                yield each

    def _preference(self, chain: Chain) -> tuple[float, ...]:
        """Of two chains that are as neat and as likely, the one that leaves less code wins."""
        growth = sum(len(edit.new) - len(edit.old) for edit in chain)
        return self._flaw_count(chain), -likelihood(chain), growth

    def _gets_past_crash(self, target: Example, before: Chain, after: Chain) -> bool:
        """Say whether a program that still fails now executes lines that it did not reach, or fails in a new way."""
        edit, old = after[-1], self._candidates.crash(target, before)
        if not edit.kind.named and self.runner.trial(target, after, short_limit=True).run.ending == "timed-out":
            return False  # only a trace would tell where it hangs, and that is too dear for a guess
        new = self._candidates.crash(target, after)
        if not old or not new or new[-1] == old[-1]:
            return False
        if new[-1] in self.runner.trail(target, before).lines:
            return edit.kind.named and (edit.path, edit.lines[0]) == old[-1]
        return True

    def _passes_all(self, chain: Chain) -> bool:
        """An input that stops one chain is watched from then on, and is tried first on the next."""
        runner = self.runner
        late: list[Example] = []
        examples = dict.fromkeys((*self._passing[:1], *self._failing, *self._passing, *self.known))
        for count, example in enumerate(examples, 1):
            if runner.trial(example, chain, short_limit=True).run.ending == "timed-out" and len(late) * 2 < count:
                late.append(example)
            elif not runner.passes_patiently(example, chain):
                watched = self._passing if runner.passes(example, self.base) else self._failing
                watched[:] = dict.fromkeys((example, *watched))
                return False
        return all(runner.passes_patiently(example, chain) for example in late)

    def _without_surplus(self, chain: Chain) -> Chain:
        for edit in chain[len(self.base) : -1]:
            shorter = without(chain, edit)
            if self._passes_all(shorter):
                chain = shorter
        return chain

    def _everywhere(self, chain: Chain) -> Chain:
        """A known mistake that was copied is mended in every copy, though the inputs may show it in only one."""
        for edit in chain[len(self.base) :]:
            repeated = self._candidates.repeated(edit)
            if repeated and not any(repeated.overlaps(other) for other in without(chain, edit)):
                wider = tuple(repeated if each is edit else each for each in chain)
                chain = wider if self._passes_all(wider) else chain
        return chain

    def _flaw_count(self, chain: Chain) -> int:
        return len({flaw.kind for example in self._failing for flaw in self.runner.strange_flaws(example, chain)})

    def _measure(self, branch: Branch) -> bool:
        """Run a branch on the watched inputs. Return False if it breaks one, or acts just as an earlier one does."""
        runner, chain = self.runner, branch.chain
        branch.is_measured, guess = True, branch.gain
        guards = self._passing[:_WATCHED_PASSING]
        if broken := next((example for example in guards if not runner.passes(example, chain, short_limit=True)), None):
            self._keep_if_it_acts(chain, broken)
            return False
        watched = self._failing[:_WATCHED_FAILING]
        before, after = (sum(runner.closeness(example, each) for example in watched) for each in (self.base, chain))
        branch.gain = max(after - before, 0) / (len(watched) - before)
        failing = [example for example in watched if not runner.passes(example, chain, short_limit=True)]
        branch.cured = len(watched) - len(failing)
        if branch.cured or branch.gain > 0:
            self.helpful.append(branch)
        if not all(runner.trial(example, self.base).run.ok for example in watched):
            branch.gain = max(branch.gain, min(guess, _FAIR_GAIN))
        trials = (runner.trial(example, chain, short_limit=True) for example in watched)
        behaviour = tuple((tuple(trial.run.outputs.values()), trial.failure_mode) for trial in trials)
        if not failing or behaviour in self._behaviours or len(chain) - len(self.base) >= self.longest:
            return False
        self._behaviours.add(behaviour)
        branch.target = min(failing, key=lambda example: example.case.size)
        return True
