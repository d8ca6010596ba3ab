"""An assignment that a course file declares: any command, with expected outputs and a way to judge them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files, Flaw, Metrics, Parameter, Probe, Verdict
from reference_impls.declared.comparison import STREAM
from reference_impls.declared.judges import Judge

LARGEST_SIZE = 10  # that a generator is asked for; the smallest is 1
_TRIES_PER_SIZE = 4


class WithoutAlgorithm:
    """The part of `Task` that is empty where all that is known of an assignment comes from the course file."""

    parameters: tuple[Parameter, ...] = ()

    def baselines(self, case: Case) -> Mapping[str, Metrics]:
        return {}

    def damage(self, case: Case, outputs: Files) -> Sequence[Flaw]:
        return ()

    def generate(self, case_id: str, args: tuple[str, ...], seed: int) -> Case:
        raise InputError(f"{case_id} 케이스는 데이터를 만들 수 없다. 과목 파일에 입력을 적어야 한다.")

    def probes(self) -> Sequence[Probe]:
        return ()


@dataclass
class DeclaredTask(WithoutAlgorithm):
    """Meets `Task` and `Divisible`."""

    name: str
    judging: Judge
    outputs: tuple[str, ...]
    keywords: tuple[str, ...]
    smallest: Case  # of the required cases that students may see

    def __post_init__(self) -> None:
        self.metric, self.metric_label = self.judging.metric, self.judging.metric_label
        self.higher_is_better = self.judging.higher_is_better

    def solve(self, case: Case) -> Files:
        return self.judging.expected(case)

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        """The answers name the outputs, except where they are only hints for a checker."""
        found = {}
        for name in tuple(self.judging.expected(case)) or self.outputs or (STREAM,):
            if paths := [path for path in written if path == name or path.endswith(f"/{name}")]:
                found[name] = min(paths, key=len)
        return found

    def judge(self, case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
        return self.judging.judge(case, outputs) if outputs else Verdict("missing", "결과가 없다.")

    def share(self, case: Case, outputs: Files, verdict: Verdict) -> float:
        return self.judging.share(verdict) if verdict.quality == "wrong" else float(verdict.quality == "right")

    def distance(self, case: Case, first: Files, second: Files) -> float:
        return self.judging.distance(case, first, second)

    def tiny(self) -> Case:
        return self.smallest


@dataclass(kw_only=True)
class GeneratingTask(DeclaredTask):
    """Meets `Generative` too, through the course's generator."""

    make: Callable[[str, int, int], Case]  # from an id, a seed and a size

    def small_case(self, seed: int) -> Case:
        return self._generated(seed, size=1 + seed % LARGEST_SIZE)

    def smaller(self, case: Case) -> Iterator[Case]:
        """Only the generator knows what a valid input is, so this asks it for others of each lesser size."""
        generated = re.fullmatch(r"size(\d+)-seed-?\d+", case.id)
        for size in range(1, int(generated[1]) if generated else LARGEST_SIZE + 1):
            for seed in range(_TRIES_PER_SIZE):
                other = self._generated(seed, size)
                if _bytes_in(other) < _bytes_in(case):
                    yield other

    def _generated(self, seed: int, size: int) -> Case:
        return self.make(f"size{size}-seed{seed}", seed, size)


@dataclass(kw_only=True)
class PractisingTask(DeclaredTask):
    """Meets `Generative` too, through the practice cases of a kit."""

    practice: Sequence[Case]

    def small_case(self, seed: int) -> Case:
        return self.practice[seed % len(self.practice)]

    def smaller(self, case: Case) -> Iterator[Case]:
        return (other for other in sorted(self.practice, key=_bytes_in) if _bytes_in(other) < _bytes_in(case))


def _bytes_in(case: Case) -> int:
    return case.size + sum(map(len, case.args))
