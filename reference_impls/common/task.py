"""What the auditor needs to know about an assignment. All prose in these values is Korean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from reference_impls.common.text import Files as Files

Metrics = Mapping[str, float]
Quality = Literal["right", "weak", "collapsed", "wrong", "missing", "undecided"]


@dataclass(frozen=True)
class Case:
    """One call of a program: the course's arguments, and files by their bare names."""

    id: str
    args: tuple[str, ...]
    inputs: Files
    answers: Files = field(default_factory=dict)  # for judging only; they never enter the sandbox
    other_ending: bool = False  # its files end with a line break only if the course's own files do not
    secret: bool = field(default=False, compare=False)  # no run of it is saved for a student

    @property
    def size(self) -> int:
        """The bytes of all its input files."""
        return sum(map(len, self.inputs.values()))


@dataclass(frozen=True)
class Flaw:
    """One way in which an output is off. `text` gives counts and never reveals a hidden answer."""

    kind: str
    text: str
    examples: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Verdict:
    """A fair comparison of one output with the reference.

    `weak` is far below the reference, `collapsed` no better than the trivial baseline, `missing` no output at all.
    `undecided` is a kit's word for an output that only the staff can judge.
    """

    quality: Quality
    summary: str
    metrics: Metrics = field(default_factory=dict)
    errors: tuple[Flaw, ...] = ()
    format_flaws: tuple[Flaw, ...] = ()  # the content can be right despite these
    conventions: frozenset[str] = frozenset()  # the accepted conventions under which the output is right
    counts: bool = True  # False where the staff's own code left the case out on this machine


@dataclass(frozen=True)
class Probe:
    """A tiny valid input that aims at one common bug."""

    case: Case
    title: str
    asked: bool  # whether the handout covers this input
    story: str = ""  # what the input holds and what should come of it
    topic: str = ""  # probes of one topic fail for one cause


@dataclass(frozen=True)
class Parameter:
    """One position of the course's command line."""

    role: Literal["input", "output", "number", "text"]
    words: tuple[str, ...]  # lower-case words that programs use for it in flags and prompts, most telling first


class Task(Protocol):
    """An assignment's algorithm, file format and comparison. `outputs` are always keyed by the course's names."""

    name: str
    metric: str  # the headline key of `Verdict.metrics`
    metric_label: str
    higher_is_better: bool
    keywords: tuple[str, ...]  # lower-case words that mark this task's code and documents
    parameters: tuple[Parameter, ...]

    def solve(self, case: Case) -> Files:
        """The reference implementation's output files. Malformed inputs raise `InputError`."""

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        """Pick the outputs among the files that a program wrote, in any folder: course name to written path."""

    def judge(self, case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
        """Compare under any accepted convention, or under the given ones only. Never raises on a bad output."""

    def baselines(self, case: Case) -> Mapping[str, Metrics]:
        """Scores of trivial methods, by their Korean names."""

    def distance(self, case: Case, first: Files, second: Files) -> float:
        """How far two outputs are apart in meaning, from 0 (only their text differs) to 1."""

    def damage(self, case: Case, outputs: Files) -> Sequence[Flaw]:
        """Impossible values and cut-off files: what no choice of options could have produced."""

    def generate(self, case_id: str, args: tuple[str, ...], seed: int) -> Case:
        """Course-sized data with its own true answers, under the file names in `args`."""

    def tiny(self) -> Case:
        """An easy input, shaped and named like the course's, that any working program solves within a second or two."""

    def probes(self) -> Sequence[Probe]:
        """The edge cases."""
