"""The lab as rules see it: experiments go in, runs come out, and every dynamic check compares runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar

from reference_impls.common.task import Case, Files
from rules.finding import Evidence, Place

Ending = Literal["ok", "crashed", "build-failed", "timed-out", "out-of-memory", "output-limit", "process-limit"]
LIMITS_EXCEEDED = {
    "out-of-memory": "메모리 한도를 넘는다",
    "output-limit": "출력 한도를 넘는다",
    "process-limit": "프로세스 수 한도를 넘는다",
}
RAISE_BUDGET = "`--budget` 값을 늘려 다시 감사한다."
# Each variant of a schema stands between these two comments, so that the compiler's errors can be traced to it.
VARIANT_OPENS, VARIANT_CLOSES = "/*@{}*/", "/*@*/"
# How a C or C++ schema treats undefined behaviour: unset variables hold zeros, or a pattern, or sanitizers end the run.
Strictness = Literal["zeros", "pattern", "sanitizers"]
T = TypeVar("T")


@dataclass(frozen=True)
class Upgrade:
    """The period's environment with one library as new as its interpreter allows, and no more changed than must be."""

    library: str


Era = Literal["period", "current"] | Upgrade


@dataclass(frozen=True)
class Conditions:
    """Sources of variation, set from outside the program. The defaults pin all that can be pinned."""

    hash_seed: int = 0
    python_seed: int = 0
    numpy_seed: int = 0
    torch_seed: int = 0
    threads: int = 1
    addresses: int = 0  # 0 turns address randomisation off; each other value is one run with it on
    clock: int = 0  # seconds added to the time that the program sees
    locale: str = "C.UTF-8"
    listing: int = 0  # 0 lists folders in sorted order; any other value seeds a shuffle


@dataclass(frozen=True)
class Experiment:
    """One call of the assignment's program. The lab adds the adaptations that discovery found necessary."""

    case: Case
    options: tuple[str, ...] = ()  # the program's own flags, after the course's arguments
    commit: str | None = None  # None is the audited tree
    patch: Files = field(default_factory=dict)  # new content by path, laid over the tree
    era: Era = "period"  # libraries of the submission's time, or today's
    conditions: Conditions = Conditions()
    instruments: tuple[str, ...] = ()  # names of modules in `auditor.agent`; Python programs only
    repeat: int = 0  # another value makes the same experiment really run again


@dataclass(frozen=True)
class Failure:
    """Why a run or build failed. `frames` are in the submission's own files, innermost last."""

    kind: str
    message: str
    frames: tuple[Place, ...] = ()

    @property
    def place(self) -> Place | None:
        return self.frames[-1] if self.frames else None


@dataclass(frozen=True)
class Run:
    """How an experiment went."""

    key: str
    experiment: Experiment
    command: str  # as a student would type it
    ending: Ending
    cpu: float
    memory: int
    outputs: Files  # the task's outputs, by the course's names
    written: Files  # every file that it made or changed, relative to its working folder
    stdout: str = ""
    stderr: str = ""
    failure: Failure | None = None
    readings: Mapping[str, Any] = field(default_factory=dict)  # by instrument
    pace: float = 1  # how many times slower than the standard the machine was

    @property
    def calibrated_cpu(self) -> float:
        """The CPU seconds that it would have taken on the standard machine."""
        return self.cpu / self.pace

    @property
    def ok(self) -> bool:
        return self.ending == "ok"

    @property
    def failure_place(self) -> Place | None:
        return self.failure.place if self.failure else None

    @property
    def error_text(self) -> str:
        """The error that ended it, or else the last line that it printed."""
        if self.failure:
            return f"{self.failure.kind}: {self.failure.message}".strip(": ")
        return next(reversed((self.stderr or self.stdout).strip().splitlines()), "")

    @property
    def recurses_endlessly(self) -> bool:
        return self.failure is not None and "maximum recursion depth" in self.failure.message

    @property
    def covered(self) -> frozenset[tuple[str, int]]:
        """The lines that ran under the `coverage` instrument."""
        return frozenset((path, line) for path, lines in self.readings.get("coverage", {}).items() for line in lines)

    def evidence(self, label: str) -> Evidence:
        """Cite this run in a finding, which also puts it in the bundle."""
        seed = self.experiment.conditions.hash_seed
        command = f"PYTHONHASHSEED={seed} {self.command}" if seed else self.command
        return Evidence(label, command, self.key, self.ending)


class NotChecked(Exception):
    """An experiment could not be made, through no fault of the student. Left uncaught, it is listed as a skip."""

    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(reason, remedy)
        self.reason, self.remedy = reason, remedy


class BudgetSpent(NotChecked):
    """The budget for further evidence cannot pay for this run."""


def if_possible(attempt: Callable[[], T]) -> T | None:
    """Return None for an experiment that cannot be made. A spent budget still raises, since it ends a whole search."""
    try:
        return attempt()
    except BudgetSpent:
        raise
    except NotChecked:
        return None


@dataclass(frozen=True)
class SchemaBuild:
    """`name` is empty if it did not compile. Then `refused` has the variants with errors, and `stray` the other errors.

    The note of a stray error is the word at which it lies, where the compiler tells.
    """

    name: str
    cpu: float
    refused: frozenset[int] = frozenset()
    stray: tuple[Place, ...] = ()
    undeclared: frozenset[str] = frozenset()  # GCC reports such a name only where it first meets it


@dataclass(frozen=True)
class SchemaRun:
    """`visits` counts, by unit, how often the run came there."""

    run: Run
    visits: Mapping[int, int]


@dataclass(frozen=True)
class Inspection:
    """What the sanitizers saw on one input, and the compiler's warnings. A warning's kind is the name of its option."""

    error: Failure | None = None
    warnings: tuple[Failure, ...] = ()
    cpu: float = 0


class Toolchain(Protocol):
    """One build that holds many candidates, and the compiler's own checks. It takes only public cases.

    A *schema* is a program's source in which some pieces, its *units*, stand beside numbered *variants* of themselves.
    On reaching a unit it calls `_Schema_at(unit)`, which counts the visit and returns the variant that this run has
    chosen, or 0. `_Schema_on(unit)` returns the same without counting. No run of a schema is kept for the bundle.
    """

    def adapted(self) -> Files:
        """Return the code as it is run, as without its prompts. Every line has kept its number."""

    def build(self, texts: Files, units: int, strictness: Strictness) -> SchemaBuild:
        """Compile the program with these files, which get no adaptation, in place of its own."""

    def run(self, build: str, case: Case, chosen: Mapping[int, int], cpu_limit: float, most_visits: int) -> SchemaRun:
        """Run a build with a variant for some units. It times out at either limit."""

    def inspect(self, case: Case, patch: Files, cpu_limit: float) -> Inspection:
        """Run the program, as ordinary source, under the sanitizers. Where there are none, the inspection is empty."""


class Lab(Protocol):
    """Runs experiments on one program. Asking twice for the same experiment costs nothing more."""

    def run(self, experiment: Experiment, cpu_limit: float | None = None) -> Run:
        """One of the fixed experiments on which marks rest. It always runs, by default under the probe limit."""

    def run_small(self, experiment: Experiment, cpu_limit: float) -> Run:
        """Run one of many small experiments, at a fraction of the cost of `run` and outside the budget.

        The limit and `Run.cpu` leave out the time to import libraries. The run is not kept for the bundle, so repeat it
        with `run` before citing it.
        """

    @property
    def toolchain(self) -> Toolchain:
        """Only a compiled program has one."""

    def spend(self, experiment: Experiment, estimate: float = 0, cpu_limit: float | None = None) -> Run:
        """Further evidence, paid from the budget. Raises `BudgetSpent`, without running if `estimate` is too dear.

        A run that takes more than `cpu_limit` times out, so that code which may hang cannot use up the budget.
        """

    def recall(self, key: str) -> Run | None:
        """The run that a piece of evidence cites, if this lab made it."""

    @property
    def remaining(self) -> float:
        """CPU seconds of budget left."""

    def environment(self, era: Era) -> Mapping[str, str]:
        """Versions by name: the interpreter or compiler, then each library. Raises `NotChecked` if there is none."""
