"""One graded function: the course's calls with their answers, and more calls that are made from them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Literal, Protocol

from reference_impls.functions.answers import Answer, Call
from reference_impls.functions.comparison import Tolerance, first_difference
from reference_impls.functions.mutation import Mutator, twins

Step = Literal["read", "listed", "generated", "valid", "helpers", "plain"]
_ROUND = 48  # inputs that are put to the solution at once
_MOST_ROUNDS = 5
_MOST_SMALLER = 24
_LARGEST = 40_000  # bytes of a generated call with its answer
_NOT_FINITE = ("NaN", "Infinity")


class Solution(Protocol):
    """The staff's solution, in a process of its own."""

    def ask(self, function: str, step: Step, calls: Sequence[Call]) -> list[Answer]:
        """Return an answer for each call. Under `generated`, a call that must be dropped has `raised`."""


@dataclass(frozen=True)
class Answered:
    """A call and the solution's answer, as plain data. `text` is the call as the course file has it, if it does."""

    call: Call
    answer: Answer
    text: str = ""
    hidden: bool = False


@dataclass(frozen=True)
class Function:
    """All that is worked out once for a class. `more` are the generated calls on which the mark rests too."""

    name: str
    points: float
    listed: tuple[Answered, ...]
    more: tuple[Answered, ...] = ()
    tolerance: Tolerance = field(default_factory=Tolerance)
    changes: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()  # the other graded functions that the solution calls for it, and that never call it
    spelt: tuple[str, ...] = ()  # the strings among its arguments that the solution itself spells
    has_contract: bool = False  # whether `requires` says which arguments are valid
    seconds: float = 0  # that the solution took on its slowest case

    @property
    def samples(self) -> bool:
        return any("draws" in one.answer for one in self.listed)

    @property
    def is_hidden(self) -> bool:
        return all(one.hidden for one in self.listed)


class Inputs:
    """Generated calls of one function in a fixed order, each with its answer. They are made when first asked for."""

    def __init__(self, function: Function, solution: Solution) -> None:
        self._function, self._solution = function, solution
        usable = (one for one in function.listed if "value" in one.answer and one.hidden == function.is_hidden)
        self.examples = [] if function.samples else list(usable)
        self._made: list[Answered] = []
        self._seen = {json.dumps(one.call["args"]) for one in function.listed}
        self._rounds = 0

    def first(self, count: int) -> list[Answered]:
        """Return so many calls, or fewer if the examples allow no more."""
        while self.examples and len(self._made) < count and self._rounds < _MOST_ROUNDS:
            random, calls = Random(f"{self._function.name} {self._rounds}"), []
            for number in range(_ROUND):
                example = self.examples[number % len(self.examples)].call
                arguments = self._mutator.mutated(example["args"], random)
                if (key := json.dumps(arguments)) not in self._seen:
                    self._seen.add(key)
                    calls.append({**example, "args": arguments})
            self._made += self._answered(calls)
            self._rounds += 1
        return self._made[:count]

    def smaller(self, call: Call) -> list[Answered]:
        reduced = self._mutator.smaller(call["args"]) if self.examples else ()
        return self._answered([{**call, "args": args} for args, _ in zip(reduced, range(_MOST_SMALLER), strict=False)])

    @cached_property
    def _mutator(self) -> Mutator:
        return Mutator([one.call["args"] for one in self.examples], self._function.spelt)

    def _answered(self, calls: list[Call]) -> list[Answered]:
        """Return the calls that the solution answers well, and as steadily as it answers the examples."""
        answers = self._solution.ask(self._function.name, "generated", calls)
        usual = json.dumps([one.answer for one in self.examples])
        strange = [word for word in _NOT_FINITE if word not in usual]
        made = [
            Answered(call, answer)
            for call, answer in zip(calls, answers, strict=True)
            if "value" in answer and not any(word in json.dumps(answer["value"]) for word in strange)
            if len(json.dumps([call, answer])) <= _LARGEST
        ]
        return [one for one, shaky in zip(made, self._shaky(made), strict=True) if shaky <= self._usually_shaky]

    @cached_property
    def _usually_shaky(self) -> set[str]:
        return set().union(*self._shaky(self.examples))

    def _shaky(self, made: Sequence[Answered]) -> Iterable[set[str]]:
        """Return for each call the kinds of twin under which its result changes."""
        pairs = [(n, kind, args) for n, one in enumerate(made) for kind, args in twins(one.call["args"]).items()]
        pairs = [(n, kind, args) for n, kind, args in pairs if args != made[n].call["args"]]
        calls = [{**made[n].call, "args": args} for n, _, args in pairs]
        answers = self._solution.ask(self._function.name, "generated", calls)
        shaky: list[set[str]] = [set() for _ in made]
        for (number, kind, _), answer in zip(pairs, answers, strict=True):
            ours, tolerance = made[number].answer["value"], self._function.tolerance
            if "value" in answer and first_difference(ours, answer["value"], tolerance):
                shaky[number].add(kind)
        return shaky
