"""The experiments behind `auditor repro`."""

import locale
from collections.abc import Sequence
from dataclasses import dataclass

from auditor.repro.runner import EXIT_STATUS, STDOUT, Attempt, Runner
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.experiments.culprits import TRACE, drawing_places, suspects
from rules.experiments.variation import CONTROL, Source, Variation, isolate
from rules.finding import Finding, Place
from rules.lab import Conditions
from rules.numerics.difference import Difference, compare_files
from rules.rule import rules_in
from rules.source.project import Project
from rules.static import run_static

# A set of two strings keeps its order under half of all hash seeds, so few rounds would often miss it.
_ROUNDS, _REPEATS = 6, 2
_OTHER_LOCALES = ("en_US.UTF-8", "ko_KR.UTF-8", "de_DE.UTF-8")
_PATIENCE, _LEAST_WAIT = 20, 60


@dataclass(frozen=True)
class Inquiry:
    """`places` are the lines behind each source. `saw_python` is False if only the environment could be varied."""

    variation: Variation[Attempt]
    places: dict[Source, list[Place]]
    runs: int
    saw_python: bool


def inquire(runner: Runner) -> Inquiry:
    control = runner.run(CONTROL)
    _require_usable(control, runner.patterns)
    timeout = max(control.seconds * _PATIENCE, _LEAST_WAIT)

    def search(stepped_clock: bool) -> Variation[Attempt]:
        def observe(conditions: Conditions, repeat: int) -> Attempt:
            known = (conditions, repeat, stepped_clock) == (CONTROL, 0, False)
            return control if known else runner.run(conditions, (), stepped_clock, timeout)

        return isolate(observe, _compare, rounds=_ROUNDS, repeats=_REPEATS, locale=_other_locale())

    variation = search(stepped_clock=False)
    runs = variation.runs
    if variation.witness and not variation.causes:
        # The real clock moves between any two runs. If stopping it makes the control repeat, it is a cause.
        stopped = search(stepped_clock=True)
        runs += stopped.runs
        variation = stopped if stopped.causes else variation
    places: dict[Source, list[Place]] = {}
    if any(source.cause in ("rng", "hash-seed", "addresses") for source in variation.sources):
        traced = runner.run(CONTROL, TRACE, timeout=timeout)
        places, runs = _places(runner, traced, variation.sources), runs + 1
    return Inquiry(variation, places, runs, control.saw_python)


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
    return {
        source: drawing_places(source, traced.observations)
        or [Place(found.path, found.line) for found in suspects(source, findings, traced.observations) if found.path]
        for source in sources
    }
