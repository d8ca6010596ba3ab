"""The experiments behind `auditor repro`."""

import locale
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from auditor.repro.runner import EXIT_STATUS, STDOUT, Attempt, Runner
from auditor.repro.times import Mention, clock_places, has_result, times_between
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.experiments.repetition import TRACE
from rules.experiments.suspicions import drawing_places, suspects
from rules.finding import Finding, Place
from rules.lab import Conditions
from rules.numerics.difference import Difference, compare_files
from rules.rule import rules_in
from rules.source.project import Project
from rules.static import run_static
from rules.variation import CLOCK, CONTROL, SOURCES, Source, Variation, isolate, varied

# A set of two strings keeps its order under half of all hash seeds, so few rounds would often miss it.
_ROUNDS, _REPEATS = 6, 2
_CLOCK_ROUNDS = 3
_OTHER_LOCALES = ("en_US.UTF-8", "ko_KR.UTF-8", "de_DE.UTF-8")
_PATIENCE, _LEAST_WAIT = 20, 60


@dataclass(frozen=True)
class Inquiry:
    """`places` are the lines behind each source. `saw_python` is False if only the environment could be varied.

    `times` are the printed times and dated names that were set apart from the result.
    """

    variation: Variation[Attempt]
    places: dict[Source, list[Place]]
    runs: int
    saw_python: bool
    times: Sequence[Mention] = ()


def inquire(runner: Runner) -> Inquiry:
    control = runner.run(CONTROL)
    _require_usable(control, runner.patterns)
    runs = _Runs(runner, control)
    variation = runs.search(SOURCES, stepped_clock=False)
    times: list[Mention] = []
    # The real clock moves between any two runs. If stopping it makes the control repeat, it is a cause.
    if variation.witness and (not variation.causes or CLOCK in variation.sources):
        if times := _times(runs):
            variation = runs.search([source for source in SOURCES if source != CLOCK], stepped_clock=True)
        elif not variation.causes and (stopped := runs.search(SOURCES, stepped_clock=True)).causes:
            variation = stopped
    sources = [*variation.sources, CLOCK] if times else variation.sources
    places: dict[Source, list[Place]] = {}
    if any(source.cause in ("rng", "hash-seed", "addresses", "clock") for source in sources):
        places = _places(runner, runs.traced(), sources)
    return Inquiry(variation, places, runs.count, control.saw_python, times)


class _Runs:
    """Runs the command, never twice for the same question."""

    def __init__(self, runner: Runner, control: Attempt) -> None:
        self._runner, self._timeout = runner, max(control.seconds * _PATIENCE, _LEAST_WAIT)
        self._known = {(CONTROL, 0, False): control}
        self.count = 1

    def observe(self, conditions: Conditions, repeat: int, stepped_clock: bool) -> Attempt:
        if (key := (conditions, repeat, stepped_clock)) not in self._known:
            self._known[key] = self._runner.run(conditions, (), stepped_clock, self._timeout)
            self.count += 1
        return self._known[key]

    def search(self, sources: Sequence[Source], stepped_clock: bool) -> Variation[Attempt]:
        observe = partial(self.observe, stepped_clock=stepped_clock)
        return isolate(observe, _compare, sources, rounds=_ROUNDS, repeats=_REPEATS, locale=_other_locale())

    def traced(self) -> Attempt:
        self.count += 1
        return self._runner.run(CONTROL, TRACE, timeout=self._timeout)


def _times(runs: _Runs) -> list[Mention]:
    """Return the times in the output, if they are all that the clock changes and there is a result beside them."""
    control = runs.observe(CONTROL, 0, stepped_clock=True)
    mentions: list[Mention] = []
    for number in range(1, _CLOCK_ROUNDS + 1):
        conditions = varied([CLOCK], number)
        later = runs.observe(conditions, 0, stepped_clock=True)
        found = times_between(control.outputs, later.outputs, conditions.clock)
        if not found or control.exit_code != 0 or later.exit_code != 0:
            return []
        mentions += [mention for mention in found if mention not in mentions]
    written = {name: data for name, data in control.outputs.items() if name != EXIT_STATUS}
    return mentions if has_result(written, mentions) else []


def _compare(first: Attempt, second: Attempt) -> Difference:
    return compare_files(first.outputs, second.outputs)


def _require_usable(control: Attempt, patterns: Sequence[str]) -> None:
    if control.exit_code:
        tail = "\n".join(control.stderr.strip().splitlines()[-12:])
        raise InputError(
            f"명령이 종료 코드 {control.exit_code}번으로 실패해서 비교할 결과가 없다. "
            f"명령은 현재 폴더의 사본에서 표준 입력 없이 실행된다.\n{tail}".strip()
        )
    if patterns and control.outputs.keys() == {EXIT_STATUS}:
        raise InputError(f"명령이 쓴 파일 가운데 {', '.join(map(quote, patterns))} 패턴에 맞는 것이 없다.")
    if control.outputs.keys() <= {EXIT_STATUS, STDOUT} and not control.outputs[STDOUT]:
        raise InputError("명령이 표준 출력에도 현재 폴더에도 아무것도 쓰지 않아 비교할 결과가 없다.")


def _other_locale() -> str:
    """An installed locale that sorts and formats unlike the control's."""
    before = locale.setlocale(locale.LC_COLLATE)
    for name in _OTHER_LOCALES:
        try:
            locale.setlocale(locale.LC_COLLATE, name)
        except locale.Error:
            continue
        locale.setlocale(locale.LC_COLLATE, before)
        return name
    return "C"


def _places(runner: Runner, traced: Attempt, sources: Sequence[Source]) -> dict[Source, list[Place]]:
    ran = [path for path in traced.observations.get("coverage", {}) if (runner.folder / path).is_file()]
    project = Project({path: (runner.folder / path).read_bytes() for path in ran})
    findings = [result for result in run_static(project, rules_in("randomness")) if isinstance(result, Finding)]
    places = {}
    for source in sources:
        suspected = [Place(f.path, f.line) for f in suspects(source, findings, traced.observations) if f.path]
        places[source] = drawing_places(source, traced.observations) or suspected
    if CLOCK in sources:
        places[CLOCK] = clock_places(project, traced.observations.get("coverage", {}))
    return places
