"""The lines behind a source of variation: what the static rules suspected, held against what repeated runs did."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from rules.experiments.repetition import Repetition, Study, Trace
from rules.finding import Finding, Place, Withdrawal
from rules.lab import Run
from rules.numerics.difference import Difference
from rules.observation import Observation
from rules.variation import Effect, Source

UNSEEDED, SET_ORDER = "unseeded-rng", "set-order"
_GENERATORS = ("python", "numpy", "torch")


def drawing_places(source: Source, trace: Trace) -> list[Place]:
    """The lines that drew from this source's generator while no seed of the program's own was in force."""
    draws = [draw for draw in trace.get("draws", ()) if draw["generator"] == source.generator and not draw["seeded"]]
    return [Place(draw["path"], draw["line"], "시드 없이 난수를 뽑는다") for draw in draws]


def suspects(source: Source, findings: Iterable[Finding], trace: Trace) -> list[Finding]:
    """The static findings that can account for this source, certain ones first."""
    rule = {"rng": UNSEEDED, "hash-seed": SET_ORDER, "addresses": SET_ORDER}.get(source.cause)
    possible = [found for found in findings if found.rule == rule and executed(found, trace) is not False]
    if rule == UNSEEDED:
        possible = [found for found in possible if _generator(found) in (None, source.generator)]
        drawn = drawing_places(source, trace)
        # A library draws when it is used, not where it is set up, and compiled code draws for its caller.
        possible = [found for found in possible if any(_covers(found, place) for place in drawn)] or possible
    else:
        possible = [found for found in possible if ("addresses" in found.key) == (source.cause == "addresses")]
    return sorted(possible, key=lambda found: found.basis == "suspected")


def executed(finding: Finding, trace: Trace) -> bool | None:
    """Whether its line ran. None where a trace cannot tell: it follows only Python source."""
    if not trace.get("coverage") or not finding.path or not finding.line or not finding.path.endswith(".py"):
        return None
    return any(line in _lines(finding) for line in trace["coverage"].get(finding.path, ()))


def draws_at(finding: Finding, trace: Trace) -> list[Mapping[str, Any]]:
    """The draws on a finding's own lines."""
    return [draw for draw in trace.get("draws", ()) if draw["path"] == finding.path and draw["line"] in _lines(finding)]


def _covers(finding: Finding, place: Place) -> bool:
    here = place.path == finding.path and place.line in _lines(finding)
    return here or any((other.path, other.line) == (place.path, place.line) for other in finding.related)


def _lines(finding: Finding) -> range:
    return range(finding.line or 0, (finding.end_line or finding.line or 0) + 1)


def _generator(finding: Finding) -> str | None:
    return next((name for name in _GENERATORS if name in finding.key), None)


def candidates(found: Repetition) -> list[Finding]:
    """Those in the program that was run. Its runs say nothing of a side script, or of what is only printed."""
    subject = found.subject
    return [f for f in subject.found(UNSEEDED, SET_ORDER) if f.path in subject.sources and f.severity != "note"]


def effects_of(found: Repetition) -> Iterator[Observation]:
    """Say of each candidate whether the fixed runs showed something that it could be the cause of."""
    for finding in candidates(found):
        verdict: Literal["failed", "passed"] = "failed" if _could_show(found.deciding, finding) else "passed"
        yield Observation(assignment=found.subject.assignment, kind="effect", case=finding.id, verdict=verdict)


def explaining(found: Repetition, effect: Effect[Run]) -> list[Finding]:
    return list({f.id: f for source in effect.sources for f in _suspects(found, source, effect)}.values())


def _suspects(found: Repetition, source: Source, effect: Effect[Run]) -> list[Finding]:
    """A tie-break changes the result, and an order that is merely written out changes only the text."""
    possible = suspects(source, pool, found.trace) if (pool := candidates(found)) else []
    fitting = [f for f in possible if f.key.startswith("tie") == (effect.difference is Difference.DIFFERENT)]
    return fitting or possible


def promoted(found: Repetition, study: Study, effect: Effect[Run], fixed: bool) -> Iterator[Finding]:
    """A traced draw proves its own line. Otherwise the runs prove a line only if it is the one candidate."""
    if effect.difference is Difference.FLOAT_NOISE:
        return
    for source in effect.sources:
        possible = _suspects(found, source, effect)
        for finding in possible:
            drew = any(not draw["seeded"] for draw in draws_at(finding, found.trace))
            if finding.basis != "proven" and (len(possible) == 1 or (drew and source.generator)):
                shown = f"{source.label} 조건을 바꿔 실행하면 실제로 {effect.difference.change}."
                runs = (study.variation.control.evidence("기준 실행"), effect.result.evidence("조건을 바꾼 실행"))
                yield replace(
                    finding,
                    basis="proven",
                    proposed=finding.proposed or (finding.basis == "suspected" and not fixed),
                    detail=f"{finding.detail} {shown}".strip(),
                    evidence=(*finding.evidence, *runs),
                )


def cleared(found: Repetition) -> Iterator[Finding | Withdrawal]:
    """Only what happened can be withdrawn. A draw or tie that changed nothing is a note: other data may show it."""
    for finding in candidates(found):
        in_file = [draw for draw in found.trace.get("draws", ()) if draw["path"] == finding.path]
        if finding.rule == UNSEEDED and draws_at(finding, found.trace) and all(draw["seeded"] for draw in in_file):
            yield Withdrawal(finding.id, "실행해 보니 이 줄에는 프로그램이 정한 시드가 닿는다.")
        elif not found.tiny or _could_show([found.tiny], finding):
            continue
        elif finding.rule == UNSEEDED or _happened(found, finding):
            yield _without_effect(found, finding)


def _without_effect(found: Repetition, finding: Finding) -> Finding | Withdrawal:
    """The fixed runs showed no effect, so the finding costs nothing, whatever the budget's runs have shown."""
    if _could_show(found.courses, finding):
        return replace(finding, proposed=True)
    if any(study.difference is Difference.FLOAT_NOISE for study in found.studies):
        reason = "조건을 바꿔 실행하면 소수의 마지막 자리만 달라지므로 감점하지 않는다."
    else:
        reason = "조건을 바꿔 여러 번 실행해도 출력은 이것 때문에 달라지지 않았다."
    refuted = finding.basis == "suspected" or (finding.key.startswith("output") and _wrote_alike(found))
    if refuted and _happened(found, finding):
        return Withdrawal(finding.id, reason)
    return replace(finding, severity="note", detail=f"{finding.detail} {reason}".strip())


def _happened(found: Repetition, finding: Finding) -> bool:
    """All its lines ran, and a draw was drawn: `sample(...) if option else ...` runs without one."""
    ran = found.trace.get("coverage", {})
    everywhere = all(place.line in ran.get(place.path, ()) for place in finding.related)
    return everywhere and bool((draws_at if finding.rule == UNSEEDED else executed)(finding, found.trace))


def _wrote_alike(found: Repetition) -> bool:
    return all(study.variation.control.written == study.variation.last.written for study in found.studies)


def _could_show(studies: Sequence[Study], finding: Finding) -> bool:
    causes = ("rng", "clock") if finding.rule == UNSEEDED else ("hash-seed", "addresses")
    effects = [e for study in studies for e in study.effects if e.difference is not Difference.FLOAT_NOISE]
    return any(not e.sources or any(source.cause in causes for source in e.sources) for e in effects)
