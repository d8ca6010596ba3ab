"""The search for the smallest part of a donor that repairs the program.

The order: first sets of up to three changes from the nearest donors, the likeliest first. A draft that cures some
inputs and breaks none is aligned anew, so that two donors can each mend one fault. Then whole functions are taken
over, and every change that is not needed is taken out again.

The invariant: a chain is yielded only if every known input passes under it, and `shown` yields only what `Disclosure`
allows. So a student who applies it has nothing left to borrow, and cannot collect a solution by handing in again and
again. Nothing is drawn at random, and the order of the donors makes no difference.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from rules.help import Sources
from rules.repair.donors.alignment import Alignment, Change
from rules.repair.donors.disclosure import MOST_LINES, Disclosure
from rules.repair.donors.drafts import Draft, choices
from rules.repair.donors.naming import nearest, renamed
from rules.repair.donors.outline import Function, outline
from rules.repair.donors.words import differences, rewritten
from rules.repair.edit import Unfixable
from rules.repair.edits import Chain
from rules.repair.languages.language import Language
from rules.repair.runner import Example, Runner

_MOST_DONORS = 64  # that are aligned with one program, shared among its suspect functions
_MOST_WHOLE = 6  # donors whose whole function is tried
_PER_TURN, _AHEAD = 12, 72  # drafts that are run in one turn, and that a compiled language builds together
_WATCHED = 6  # inputs on which drafts are compared with each other
_TRACED = 2


@dataclass
class _Stream:
    """The drafts that are still to be tried after one, which cures so many of the watched inputs."""

    base: Draft
    waiting: Iterator[Draft]
    cured: int = 0
    turns: int = 0
    ahead: list[Draft] = field(default_factory=list)

    def next_turn(self, language: Language) -> list[Draft]:
        self.turns += 1
        self.ahead = self.ahead or list(islice(self.waiting, _AHEAD))
        language.expect([edit for draft in self.ahead for edit in draft.chain])
        drafts, self.ahead = self.ahead[:_PER_TURN], self.ahead[_PER_TURN:]
        return drafts


class Borrowing:
    """Whoever refuses a chain adds to `known` the input on which it failed."""

    def __init__(self, runner: Runner, known: list[Example], donors: Sequence[Sources]) -> None:
        self._runner, self._known, language = runner, known, runner.subject.language
        self._donors = [outline(donor, language) for donor in donors]
        self._start = Draft({path: each.text for path, each in runner.patcher.texts.items()}, language)
        self._failing = sorted(runner.failing(known), key=lambda example: example.case.size)
        self._stoppers = self._failing[:1]  # the inputs that have stopped a draft, the latest first
        self._tried: set[Chain] = set()
        self._aligned: dict[Draft, dict[Alignment, int]] = {}
        self._limit = 0.0

    def shown(self, work: float) -> Iterator[Chain]:
        """Yield the repairs that a student may see, until the work or the runner's time is spent."""
        self._limit = self._runner.work + work
        for draft in self._small():
            if self._may_show(smallest := self._smallest(draft)):
                yield smallest.chain
        self._limit = self._runner.work + work
        yield from (draft.chain for draft in islice(self._whole(), 2) if self._may_show(draft))

    def withheld(self, work: float) -> Iterator[Chain]:
        """Yield repairs of any size. They tell where the fault lies, and no student may see them."""
        self._limit = self._runner.work + work
        return (draft.chain for draft in self._whole())

    @cached_property
    def suspects(self) -> list[Function]:
        """The functions of the program as it was handed in that may be at fault."""
        return self._suspects(self._start)

    @property
    def _has_work(self) -> bool:
        return self._runner.work < self._limit and self._runner.has_time

    @cached_property
    def _disclosure(self) -> Disclosure:
        subject, seen = self._runner.subject, self._known[: _WATCHED * 2]
        files = (data for each in seen for data in (*each.case.inputs.values(), *self._runner.expected(each).values()))
        public = [*self._start.sources.values(), *(data.decode(errors="replace") for data in files)]
        return Disclosure(public, (outline(each, subject.language) for each in subject.help.starter), subject.forbidden)

    def _small(self) -> Iterator[Draft]:
        """The program as it was handed in gets every other turn, and the drafts that cure most get the rest."""
        root = _Stream(self._start, self._drafts_after(self._start))
        streams, turn = [root], 0
        while streams and self._has_work:
            turn += 1
            others = [stream for stream in streams if stream is not root]
            is_roots = root in streams and (turn % 2 == 1 or not others)
            stream = root if is_roots else max(others, key=lambda each: each.cured / (1 + each.turns))
            drafts = stream.next_turn(self._runner.language)
            target = self._target(stream.base)
            if not drafts or target is None:
                streams.remove(stream)
            for draft in (draft for draft in drafts if target and self._has_work and self._passes(target, draft)):
                if self._passes_all(draft, self._known):
                    yield draft
                # The verifier may have found an input that it fails.
                can_grow = draft.size < MOST_LINES and not self._passes_all(draft, self._known)
                if can_grow and (cured := self._cured(draft)) > stream.cured:
                    streams.append(_Stream(draft, self._drafts_after(draft), cured))

    def _drafts_after(self, base: Draft) -> Iterator[Draft]:
        most = MOST_LINES - base.size
        for alignment, changes in choices(self._alignments(base), most, self._disclosure.may_lend):
            draft = base.changed(alignment, changes)
            if draft and draft.chain and draft.chain not in self._tried and draft.size <= MOST_LINES:
                self._tried.add(draft.chain)
                yield draft

    def _whole(self) -> Iterator[Draft]:
        """Take over one donor's function after another, for as long as that cures more inputs and breaks none."""
        base = self._start
        while self._has_work:
            best, most = None, self._cured(base)
            for draft in self._taken_over(base):
                if self._passes_all(draft, self._known):
                    yield self._smallest(draft)
                elif len(self.suspects) > 1 and (cured := self._cured(draft)) > most:
                    best, most = draft, cured
            if best is None:
                return
            base = self._smallest(best, [example for example in self._known if self._passes(example, best)])

    def _taken_over(self, base: Draft) -> Iterator[Draft]:
        by_function: dict[Function, list[Draft]] = {}
        for alignment in sorted(self._alignments(base), key=lambda alignment: len(alignment.changes)):
            drafts = by_function.setdefault(alignment.function, [])
            if len(drafts) < _MOST_WHOLE and (draft := base.changed(alignment, alignment.changes)):
                drafts.append(draft)
        ordered = [drafts[rank] for rank in range(_MOST_WHOLE) for drafts in by_function.values() if drafts[rank:]]
        self._runner.language.expect([edit for draft in ordered for edit in draft.chain])
        target = self._target(base)
        for draft in (draft for draft in ordered if target and self._has_work):
            # A right function may take far longer than the stub in whose place it comes.
            with suppress(Unfixable):
                if target and self._runner.passes_patiently(target, draft.chain):
                    yield draft

    def _target(self, base: Draft) -> Example | None:
        return next((example for example in self._failing if not self._passes(example, base)), None)

    def _alignments(self, base: Draft) -> dict[Alignment, int]:
        if base not in self._aligned:
            suspects = self._suspects(base)
            most = max(_MOST_DONORS // max(len(suspects), 1), _MOST_WHOLE)
            self._aligned[base] = {
                Alignment(function, donor, renamed(donor, function, base.outline)): count
                for function in suspects
                for donor, count in nearest(function, self._donors, most)
            }
        return self._aligned[base]

    def _suspects(self, base: Draft) -> list[Function]:
        """Return the functions that a failing input runs. Where no run can be traced, any of them may be at fault."""
        runner, own = self._runner, self._runner.patcher.original_line
        failing = (example for example in self._failing if not self._passes(example, base))
        lines = {line for example in islice(failing, _TRACED) for line in runner.trail(example, base.chain).lines}

        def is_run(function: Function) -> bool:
            editable = [each for each in function.statements if not each.is_fixed]
            ran = ((function.path, own(base.chain, function.path, each.line)) in lines for each in editable)
            return any(ran) or (bool(function.name) and not (lines and editable))

        return [function for function in base.outline.functions if is_run(function)]

    def _smallest(self, draft: Draft, inputs: Sequence[Example] | None = None) -> Draft:
        """Take out what the inputs do not need. Only those that have stopped a draft are run, until the end."""
        inputs = self._known if inputs is None else inputs
        while True:
            few = [example for example in dict.fromkeys((*self._stoppers, *self._failing[:2])) if example in inputs]
            smaller = _reduced(draft, lambda other: self._runner.has_time and self._passes_all(other, few))  # noqa: B023
            if self._passes_all(smaller, inputs):
                return smaller
            if self._stoppers[0] in few:
                return draft

    def _may_show(self, draft: Draft) -> bool:
        """A statement counts as needed if one of a few inputs needs it, so a doubt speaks against showing."""
        by_size = sorted(self._known, key=lambda example: -example.case.size)
        few = [*by_size[:2], *self._stoppers][:_WATCHED]

        def works(other: Draft) -> bool:
            # A sifting run is not made once a compiled language has used up its builds, and that shows nothing.
            is_built = self._runner.trial(few[0], other.chain, short_limit=True).run.ending != "build-failed"
            return all(self._runner.passes(example, other.chain, short_limit=is_built) for example in few)

        return self._disclosure.allows(draft, works)

    def _cured(self, draft: Draft) -> int:
        """Count the watched inputs that a draft cures. If it breaks one that has stopped a draft, it cures none."""
        if not all(self._passes(each, draft) for each in self._stoppers[:_WATCHED] if self._runner.passes(each)):
            return 0
        return sum(self._passes(example, draft) for example in self._failing[:: -(-len(self._failing) // _WATCHED)])

    def _passes(self, example: Example, draft: Draft) -> bool:
        with suppress(Unfixable):
            return self._runner.passes(example, draft.chain, short_limit=True)
        return False

    def _passes_all(self, draft: Draft, inputs: Sequence[Example]) -> bool:
        # The last known input is the one on which the verifier refused a chain, if it has.
        for example in dict.fromkeys((*self._stoppers, *inputs[-1:], *self._failing, *inputs)):
            if example in inputs and not self._passes(example, draft):
                self._stoppers = list(dict.fromkeys((example, *self._stoppers)))
                if example not in self._failing and not self._runner.passes(example):
                    self._failing.append(example)
                return False
        return True


def _reduced(draft: Draft, works: Callable[[Draft], bool]) -> Draft:
    """Leave out changes of the last step, in runs that get shorter, and then the needless words of a rewrite."""
    base, alignment = draft.base, draft.alignment
    assert base and alignment

    def attempt(changes: Sequence[Change]) -> Draft | None:
        other = base.changed(alignment, changes) if changes else None
        return other if other and other.chain and works(other) else None

    length = len(draft.changes) // 2
    while length:
        changes = draft.changes
        others = (attempt((*changes[:at], *changes[at + length :])) for at in range(0, len(changes), length))
        smaller = next(filter(None, others), None)
        draft, length = smaller or draft, min(length, len(smaller.changes) // 2) if smaller else length // 2
    is_short = len(draft.changes) <= 2 * MOST_LINES
    for at, change in enumerate(draft.changes):
        ours = alignment.rows[change.row][0]
        runs = differences(ours.words, change.words) if is_short and ours and change.action == "rewrite" else []
        for run in runs[:]:
            rest = [other for other in runs if other is not run]
            if ours and rest:
                narrower = replace(change, words=rewritten(ours.words, change.words, rest))
                if smaller := attempt((*draft.changes[:at], narrower, *draft.changes[at + 1 :])):
                    draft, runs = smaller, rest
    while smaller := next((other for other in draft.with_fewer_lines() if other.chain and works(other)), None):
        draft = smaller
    return draft
