"""One run of a program as contracts see it: its statements in order, with the values that they read and wrote.

A value is None, a number, a string, a tuple for any collection, or a dictionary for a dictionary or an object. A table
is a tuple of its rows. What was too large or too strange to copy is `UNKNOWN`. Equal values are one Python object.
Names serve only to connect a read with an earlier write: a contract recognises a value by its content.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeGuard

UNKNOWN = ...
RESULT = "return"  # the name under which a function's last step writes what it returns
StepKind = Literal["test", "loop", "update", "other"]  # an update changes a value in place


class Fields(dict[object, object]):
    """A dictionary or an object. It can be hashed, since an object may be a key."""

    def __hash__(self) -> int:  # type: ignore[override]
        return len(self)


@dataclass(eq=False)
class Activation:
    """One call of one of the program's functions, or the run of a module, which has the function `<module>`."""

    path: str
    function: str
    line: int
    arguments: Mapping[str, object]
    caller: "Step | None" = None
    steps: list["Step"] = field(default_factory=list)
    result: object = UNKNOWN  # also if it raised; for a constructor, the object that it made

    def outer(self) -> Iterator["Activation"]:
        """Yield the calls within which this one ran, innermost first."""
        step = self.caller
        while step:
            yield step.activation
            step = step.activation.caller

    @property
    def code(self) -> tuple[str, int, str]:
        """What all calls of one function share."""
        return self.path, self.line, self.function


@dataclass(eq=False)
class Step:
    """One run of a statement, or of the head of an `if` or a loop. A variable is named as in `self.rows[i]`."""

    activation: Activation
    line: int
    last_line: int  # of the statement with its body
    kind: StepKind
    computes: bool  # whether the statement holds any arithmetic
    filters: bool  # whether it holds a comprehension with a condition
    reads: Mapping[str, object]
    writes: dict[str, object]
    calls: Sequence[Activation]
    next_line: int | None = None  # in the same activation

    @property
    def place(self) -> tuple[str, int]:
        return self.activation.path, self.line

    @property
    def inputs(self) -> list[object]:
        """The values that it read, and those that its calls returned."""
        return [*self.reads.values(), *(call.result for call in self.calls)]

    @property
    def decision(self) -> object:
        """Which way a test went, or the truth value that a statement worked out. Other steps have None."""
        truths = [value for value in self.writes.values() if isinstance(value, bool)] if self.reads else []
        return (self.next_line or 0, *truths) if self.kind == "test" else tuple(truths) or None

    def writer(self, name: str) -> "Step | None":
        """Return the step of the same activation that last wrote a variable which this one reads."""
        steps = self.activation.steps
        earlier = reversed(steps[: steps.index(self)])
        return next((step for step in earlier if any(overlap(name, written) for written in step.writes)), None)


@dataclass
class History:
    """`steps` are in the order in which they ended, and `activations` in that in which they began."""

    steps: Sequence[Step]
    activations: Sequence[Activation]
    is_complete: bool  # or the watch ended before the program did, and nothing follows from what is absent

    @cached_property
    def series(self) -> Mapping[tuple[tuple[str, int], str], Sequence[tuple[Step, float]]]:
        """The numbers that each line gave to each variable, in the order of their first appearance."""
        found = defaultdict(list)
        for step in self.steps:
            for name, value in step.writes.items():
                if is_number(value):
                    found[step.place, name].append((step, value))
        return found


@dataclass(frozen=True)
class Breach:
    """The first value of a run that departs from what the algorithm defines. The texts are Korean sentences.

    `at` is a step only where the run shows that this line went wrong. An activation names only its function.
    """

    contract: str
    at: Step | Activation
    mistake: str  # what is wrong, in general
    observed: str  # what was seen on this input
    remedy: str
    also: Sequence[Step] = ()  # other lines that do the same
    is_endless: bool = False  # a recursion goes round through this step for ever


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def parts(value: object) -> Sequence[object]:
    """Return what a value holds directly. Those of a dictionary are its keys and then its values."""
    if isinstance(value, dict):
        return [*value, *value.values()]
    return value if isinstance(value, tuple) else ()


def atoms(value: object) -> Iterator[object]:
    """Yield every number, string and other plain value in a value, at any depth."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, (tuple, dict)):
            pending += reversed(parts(item))
        else:
            yield item


def origin(step: Step, is_wrong: Callable[[object], bool]) -> Step | Activation:
    """Follow a wrong value back from a step that has it, to the line that made it out of values that were not wrong.

    The trail ends at a line that takes the value from an argument or a global. Where a loop merely picked the value
    from among others, some test of that function chose it, so only the function is returned.
    """
    while True:
        makers = (
            c for c in reversed(step.calls) if is_wrong(c.result) and not any(map(is_wrong, c.arguments.values()))
        )
        inner = (each for call in makers for each in reversed(call.steps) if any(map(is_wrong, each.writes.values())))
        if made := next(inner, None):
            step = made
            continue
        wrong = [name for name, value in step.reads.items() if is_wrong(value)]
        earlier = next(filter(None, map(step.writer, wrong)), None)
        is_spoiled_here = any(is_wrong(value) and name not in wrong for name, value in step.writes.items())
        if earlier is None or (step.kind == "update" and is_spoiled_here):
            return step
        # A value that was not wrong when it was last written has been changed through some other name.
        if earlier.kind == "loop" or not any(map(is_wrong, earlier.writes.values())):
            return step.activation
        step = earlier


def decisions(steps: Iterable[Step]) -> dict[tuple[str, int], set[object]]:
    """Return the ways in which each line decided in these steps."""
    found = defaultdict(set)
    for step in steps:
        if (decision := step.decision) is not None:
            found[step.place].add(decision)
    return dict(found)


def overlap(first: str, second: str) -> bool:
    """Say whether two variables are the same, or one is a part of the other."""
    short, long = sorted((first, second), key=len)
    return long == short or long.startswith((f"{short}.", f"{short}["))
