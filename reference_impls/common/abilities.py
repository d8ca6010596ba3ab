"""What a task may offer beyond `Task`. General code asks for one of these protocols, and never for a task's name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from reference_impls.common.history import Breach, History
from reference_impls.common.task import Case, Files, Probe

# The arguments that an output gives away: candidates by position, likeliest first.
Implied = Mapping[int, Sequence[str]]
Side = Literal["limit", "measure"] | None  # of a comparison with a threshold
MOST = 2 / 3  # of an output's lines must fit the input; the rest may be damaged


@runtime_checkable
class Scalable(Protocol):
    """A task that can be solved in nearly linear time, with inputs of any size to measure a program's growth on."""

    unit: str  # what a size counts
    speed_remedy: str

    def scaled(self, size: int) -> Case:
        """Return an input whose difficulty for each unit is the same at every size."""


@dataclass(frozen=True)
class Plot:
    """Points with the program's and the reference's group. Matching groups share a number, and -1 is no group."""

    x: tuple[float, ...]
    y: tuple[float, ...]
    program: tuple[int, ...]
    reference: tuple[int, ...]


@runtime_checkable
class Plottable(Protocol):
    """A task whose result is a grouping of points in the plane."""

    def plot(self, case: Case, outputs: Files) -> Plot:
        """Return the program's groups beside the reference's."""


@runtime_checkable
class Leakable(Protocol):
    """A task whose inputs hold the answers that the program is meant to predict. Its metric is an error."""

    leak_margin: float  # predictions that come this much closer to made-up answers have seen them

    def scrambled(self, case: Case) -> Case:
        """Return the case with made-up answers in its inputs, and nothing else changed."""


@dataclass(frozen=True)
class Excess:
    """Says in Korean how many values lie outside their range, and what that costs."""

    title: str
    detail: str


@runtime_checkable
class Bounded(Protocol):
    """A task whose output values have a fixed range."""

    def excess(self, case: Case, outputs: Files) -> Excess | None:
        """Describe the values outside the range, if there are any."""


@runtime_checkable
class Shufflable(Protocol):
    """A task whose result should not depend on the order of the training rows."""

    def shuffled(self, case: Case, seed: int) -> Case:
        """Return the case with its training rows in another order."""


@runtime_checkable
class GainDriven(Protocol):
    """A task whose programs split by a gain, and may stop at a minimum gain."""

    gain_threshold: float

    def gain_case(self, args: tuple[str, ...], large: bool) -> Case:
        """Return a table whose splits gain more than `gain_threshold` and leave less impurity, or the reverse."""

    def rows_learnt(self, case: Case, outputs: Files) -> tuple[int, int]:
        """Count the test rows of a `gain_case` that are right, and all of them."""


@runtime_checkable
class Generative(Protocol):
    """A task that can make any number of small valid inputs, on which `judge` passes every legitimate method."""

    def small_case(self, seed: int) -> Case:
        """Return a small input under the course's file names. One seed always gives the same case."""

    def smaller(self, case: Case) -> Iterable[Case]:
        """Yield valid cases that are one step simpler, the most reduced first."""


@runtime_checkable
class Describable(Protocol):
    """A task that can say what the wrong parts of an output have in common."""

    def describe(self, case: Case, outputs: Files) -> Sequence[str]:
        """Return Korean sentences that state what was observed, and never a cause."""


@dataclass(frozen=True)
class Variant:
    """The reference with one known mistake switched on. `mistake` and `remedy` are Korean sentences.

    `argument` is the position of a whole number that the mistake misuses. Give it only for an argument that picks among
    results which are worked out without it, as a threshold does: the line where it meets the data is then named.
    `side` says that the mistake is not in the comparison, but in how its limit or its measure is worked out.
    """

    id: str
    mistake: str
    remedy: str
    solve: Callable[[Case], Files]
    argument: int | None = None
    side: Side = None


@runtime_checkable
class Fallible(Protocol):
    """A task that knows its common mistakes. A program follows a variant where their outputs' `distance` is 0."""

    def variants(self) -> Sequence[Variant]:
        """Return the faulty variants of the reference."""

    def separating_cases(self) -> Sequence[Case]:
        """Return small inputs on which each variant differs from the reference and from every other variant."""


@runtime_checkable
class Contracted(Protocol):
    """A task that knows what its algorithm's intermediate values must be, in every legitimate implementation."""

    def contract_cases(self) -> Sequence[Case]:
        """Return one or two small inputs on which those values are easy to tell apart."""

    def breaches(self, case: Case, outputs: Files, history: History) -> Iterable[Breach]:
        """Yield what departs from the algorithm in one run on any small input, the earliest first.

        `outputs` is empty if the run crashed. A value that is not recognised for certain is no breach.
        """


@dataclass(frozen=True)
class Call:
    """One call of a function of the program that returned a number.

    An argument is a number, a string or nested lists of them, with a dictionary as its values. Anything else is None.
    """

    arguments: tuple[object, ...]
    value: float
    line: int  # where it returned
    variables: Mapping[str, float]  # its local numbers at that moment


@dataclass(frozen=True)
class FormulaError:
    """How a function departs from its formula, in Korean sentences. `call` is the first call that shows it."""

    call: Call
    mistake: str
    remedy: str
    variable: str = ""  # the local variable that holds the wrong part, where one does
    serious: bool = True  # False where the formula is unusual but still does its job
    is_in_argument: bool = False  # True where the function is given wrong numbers, and may itself be sound


@dataclass(frozen=True)
class Formula:
    """The quantity that a function computes, by its Korean name, and what is wrong with it."""

    quantity: str
    error: FormulaError | None = None


@runtime_checkable
class Watchable(Protocol):
    """A task with formulas, such as an entropy, that can be recognised from the numbers that a function returns."""

    def watch_case(self) -> Case:
        """Return a small input on which different formulas give different numbers."""

    def recognise(self, name: str, calls: Sequence[Call]) -> Formula | None:
        """Say what the function with this name computed on `watch_case`, or return None if that is not clear."""


@dataclass(frozen=True)
class Trait:
    """Something that the program was seen to do or not to do. `pattern` finds its name in a report, in any case."""

    label: str
    pattern: str
    present: bool


@dataclass(frozen=True)
class Shortcoming:
    """A probe that the program fails, and that can be held only against a program of the identified kind."""

    probe: Probe  # its title states the fault, and its story what was observed
    remedy: str
    control: Case | None = None  # the same input without what brings the fault about
    unless: str = ""  # a pattern for words in the code or the report that would make it legitimate
    only_if: str = ""  # a pattern for words that show that the program is meant to pass


@dataclass(frozen=True)
class Identity:
    """A program's method. `phrase` is a short Korean noun phrase, and `cases` are the inputs that showed it."""

    phrase: str
    cases: tuple[Case, ...] = ()
    traits: tuple[Trait, ...] = ()
    shortcomings: tuple[Shortcoming, ...] = ()


@dataclass(frozen=True)
class Specimen:
    """A program as a task may examine it."""

    run: Callable[[Case], Files | None]  # its outputs on a small input, or None if it gave none
    results: Sequence[tuple[Case, Files]] = ()  # its outputs on the required cases
    quantities: frozenset[str] = frozenset()  # what its functions were recognised to compute, without an error


@runtime_checkable
class Identifiable(Protocol):
    """A task with several legitimate methods, which inputs on which they disagree can tell apart."""

    def identify(self, program: Specimen) -> Identity | None:
        """Return the program's method, or None if it cannot be told."""


@runtime_checkable
class Delegable(Protocol):
    """A task that a library can do for the student."""

    libraries: tuple[str, ...]  # dotted names of the modules, classes and functions that do the whole task


@runtime_checkable
class Traceable(Protocol):
    """A task that can tell its outputs by their content."""

    def implied_arguments(self, case: Case, outputs: Files) -> Implied | None:
        """None unless these are outputs for the case's input files. They may be wrong, damaged or cut off."""
