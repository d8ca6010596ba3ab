"""Which failures of the first pass are a static finding seen again, so that one fault is charged once.

Sharing a line is not enough: a loop's test can both raise an error and never change, and those are two faults.
"""

from collections.abc import Mapping, Sequence

from rules.experiments.symptom import explains
from rules.finding import Finding
from rules.observation import Observation
from rules.repair.candidates import RESULT_THEMES
from rules.rule import all_rules


def shown_by(
    static: Observation, observations: Sequence[Observation], findings: Mapping[str, Finding]
) -> tuple[str, ...]:
    """Return the ids of the failed observations that are the same fault as a static one."""
    finding = findings[static.case]
    effect = next((one for one in observations if one.kind == "effect" and one.case == static.case), None)
    failed = [one for one in observations if one.failed and one.kind != "effect" and one.id != static.id]
    cured = [one.id for one in failed if effect and one.id in effect.cures]
    linked = [one.id for one in failed if (other := findings.get(one.finding or "")) and _are_one(finding, other)]
    # The time of a run includes every slow step, and reruns cannot always tell which unseeded line they show.
    theme, measured = all_rules()[finding.rule].theme, []
    if theme == "speed":
        measured = [one.id for one in failed if one.kind == "time"]
    elif theme == "variation" and effect and not linked:
        measured = [one.id for one in failed if one.kind == "repeat"]
    return tuple(dict.fromkeys([*cured, *linked, *measured]))


def _are_one(static: Finding, other: Finding) -> bool:
    """They are if a rule says so, or if both put a fault of one sort at one line.

    The line of a symptom, such as a crash, is only where it shows. So there the static rule must declare it.
    """
    if static.id == other.cause or other.id == static.cause or explains(static, other):
        return True
    if not static.line or (static.path, static.cell, static.line) != (other.path, other.cell, other.line):
        return False
    ours, theirs = all_rules()[static.rule], all_rules()[other.rule]
    return theirs.symptom is None and (ours.theme == theirs.theme or {ours.theme, theirs.theme} <= set(RESULT_THEMES))
