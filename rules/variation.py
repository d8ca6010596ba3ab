"""Finding what makes a program's output vary: vary everything, then one condition at a time against a control."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from rules.lab import Conditions
from rules.numerics.difference import Difference

T = TypeVar("T")
CONTROL = Conditions()


@dataclass(frozen=True)
class Source:
    """A condition that can be varied. `cause` is its public name; a `machine` one stays put between plain reruns."""

    field: str
    cause: str
    label: str
    remedy: str
    background: str = ""
    machine: bool = False

    @property
    def generator(self) -> str | None:
        return self.field.removesuffix("_seed") if self.cause == "rng" else None


CLOCK = Source("clock", "clock", "시계", "시각과 걸린 시간은 결과와 따로 기록하고, 시드로 쓰지 않는다.")
# Addresses come first, since a change of any other condition moves objects in memory too.
SOURCES = (
    Source(
        "addresses",
        "addresses",
        "메모리 주소",
        "객체를 담은 집합은 번호 같은 키로 정렬한 뒤에 순회한다.",
        "해시 함수를 따로 정하지 않은 객체는 실행마다 달라지는 주소로 순서가 정해진다.",
    ),
    Source(
        "hash_seed",
        "hash-seed",
        "해시 시드",
        "문자열을 담은 집합은 `sorted()` 함수로 정렬한 뒤에 순회하고, "
        "최빈값처럼 동점이 생기는 곳에는 고르는 기준을 정한다.",
        "Python은 실행할 때마다 해시 시드를 새로 뽑고, 문자열 집합의 순회 순서는 그 시드를 따른다.",
    ),
    Source("numpy_seed", "rng", "NumPy 난수", "`np.random.seed(0)`, `default_rng(0)`처럼 고정된 시드를 준다."),
    Source("python_seed", "rng", "`random` 모듈의 난수", "처음에 `random.seed(0)`처럼 고정된 시드를 준다."),
    Source("torch_seed", "rng", "PyTorch 난수", "처음에 `torch.manual_seed(0)`처럼 고정된 시드를 준다."),
    CLOCK,
    Source("threads", "threads", "스레드 수", "스레드 수를 고정하고 결과와 함께 기록한다.", machine=True),
    Source("listing", "directory-order", "폴더 나열 순서", "파일 목록을 `sorted()` 함수로 정렬한다.", machine=True),
    Source("locale", "locale", "로캘", "인코딩과 정렬 기준을 코드에 명시한다.", machine=True),
)
UNCONTROLLED_REMEDY = "운영체제의 난수, 시각, 프로세스 번호, 병렬 작업이 끝나는 순서가 결과에 들어가는지 확인한다."


@dataclass(frozen=True)
class Effect(Generic[T]):
    """What came of changing `sources`, and nothing else, from the control."""

    sources: tuple[Source, ...]
    conditions: Conditions
    result: T
    difference: Difference


@dataclass(frozen=True)
class Variation(Generic[T]):
    """`causes` change the output, each by itself. With none, a `witness` shows a source beyond our conditions."""

    control: T
    runs: int
    last: T  # the result of the last run
    witness: Effect[T] | None = None  # the run that differs most from the control
    causes: tuple[Effect[T], ...] = ()

    @property
    def difference(self) -> Difference:
        return self.witness.difference if self.witness else Difference.IDENTICAL

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(source for effect in self.causes for source in effect.sources)


def varied(sources: Iterable[Source], number: int, locale: str = "C") -> Conditions:
    """The control with these sources changed, differently for each `number` from 1."""
    # Three threads come first: halving a pairwise sum leaves its order as it was.
    special = {"threads": 2 + number % 2, "clock": number * 34_567_891, "locale": locale}
    values: dict[str, Any] = {source.field: special.get(source.field, number) for source in sources}
    return replace(CONTROL, **values)


def reseeded(number: int) -> Conditions:
    """Another hash seed and other random numbers, as a plain rerun would have. 0 gives the control."""
    return varied((source for source in SOURCES if source.cause in ("hash-seed", "rng")), number)


def isolate(
    observe: Callable[[Conditions, int], T],
    compare: Callable[[T, T], Difference],
    sources: Sequence[Source] = SOURCES,
    *,
    rounds: int = 2,
    repeats: int = 1,
    locale: str = "C",
) -> Variation[T]:
    """`observe(conditions, repeat)` runs the program; another `repeat` must really run it again.

    Everything is varied up to `rounds` times, and if nothing changes, that is all: those runs have repeated the control
    too. Otherwise the control and each cause must repeat `repeats` times, or chance would pass for a cause.
    """
    search = _Search(observe, compare, repeats, locale)
    worst, number = search.change(sources, 1), 1
    for other in range(2, rounds + 1):
        if worst.difference is Difference.DIFFERENT:
            break
        if (effect := search.change(sources, other)).difference > worst.difference:
            worst, number = effect, other
    if not worst.difference:
        return Variation(search.control, search.runs, search.last)
    if unsteady := search.unsteady(Effect((), CONTROL, search.control, Difference.IDENTICAL)):
        return Variation(search.control, search.runs, search.last, unsteady)
    causes = search.single_causes(worst, number) or [search.joint_cause(worst, number)]
    by_chance = any(search.unsteady(cause) for cause in causes if not cause.conditions.addresses)
    witness = max([*causes, worst], key=lambda effect: effect.difference)
    return Variation(search.control, search.runs, search.last, witness, () if by_chance else tuple(causes))


class _Search(Generic[T]):
    def __init__(
        self, observe: Callable[[Conditions, int], T], compare: Callable[[T, T], Difference], repeats: int, locale: str
    ) -> None:
        self._observe, self._compare, self._repeats, self._locale = observe, compare, repeats, locale
        self._results: dict[tuple[Conditions, int], T] = {}
        self.control = self.last = self._result(CONTROL)

    @property
    def runs(self) -> int:
        return len(self._results)

    def change(self, sources: Sequence[Source], number: int) -> Effect[T]:
        conditions = varied(sources, number, self._locale)
        result = self._result(conditions)
        return Effect(tuple(sources), conditions, result, self._compare(self.control, result))

    def unsteady(self, effect: Effect[T]) -> Effect[T] | None:
        """A run under the very same conditions that came out otherwise."""
        for repeat in range(1, self._repeats + 1):
            result = self._result(effect.conditions, repeat)
            if difference := self._compare(effect.result, result):
                return replace(effect, result=result, difference=difference)
        return None

    def single_causes(self, everything: Effect[T], number: int) -> list[Effect[T]]:
        """Stops as soon as the causes so far account for all that changed."""
        causes: list[Effect[T]] = []
        floor = Difference.IDENTICAL
        for source in everything.sources:
            effect = self.change([source], number)
            if effect.difference <= floor:
                continue
            causes.append(effect)
            if source.field == "addresses":
                floor = effect.difference  # whatever else is changed may do this much through addresses alone
                accounted = floor >= everything.difference
            else:
                together = self.change([cause.sources[0] for cause in causes], number)
                accounted = not self._compare(together.result, everything.result)
            if accounted:
                break
        return causes

    def joint_cause(self, everything: Effect[T], number: int) -> Effect[T]:
        """No condition is enough by itself, so drop each one that is not needed."""
        least = everything
        for source in everything.sources:
            effect = self.change([other for other in least.sources if other != source], number)
            least = effect if effect.difference else least
        return least

    def _result(self, conditions: Conditions, repeat: int = 0) -> T:
        if (conditions, repeat) not in self._results:
            self.last = self._results[conditions, repeat] = self._observe(conditions, repeat)
        return self._results[conditions, repeat]
