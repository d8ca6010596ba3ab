"""The lines behind a source of variation: what the static rules suspected, held against what a traced run did."""

from collections.abc import Iterable, Mapping
from typing import Any

from rules.finding import Finding, Place
from rules.variation import Source

TRACE = ("coverage", "draws")
Trace = Mapping[str, Any]  # the observations of those instruments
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
