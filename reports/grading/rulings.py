"""Observations as they stand after the TA's decisions. A decision reaches only the ids that it covered when made."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reports.record.model import Audit
from reports.record.overrides import applied
from rules.observation import CASES, Observation


@dataclass(frozen=True)
class Ruled:
    """In `observations`, a failure that the TA dismissed or priced has passed.

    Each group in `priced` is the failures to which one decision gave a severity. They carry that severity.
    """

    observations: list[Observation]
    priced: list[list[Observation]]
    confirmed: frozenset[str]


def ruled(audit: Audit, observations: Sequence[Observation]) -> Ruled:
    """Apply the decisions in their order, so that the later one holds."""
    decisions = [(decision.override, set(decision.covers)) for decision in applied(audit)]
    standing, confirmed = [], set()
    priced: dict[str | None, list[Observation]] = defaultdict(list)
    for observation in observations:
        about = [said for said, ids in decisions if observation.id in ids and observation.verdict != "passed"]
        about = [said for said in about if said.dismiss or said.confirm or said.severity]
        pricing = next((said for said in reversed(about) if said.severity), None)
        is_result = observation.failed and observation.kind in (*CASES, "origin")
        if observation.verdict == "unknown" and observation.kind != "origin":
            pass  # no word about a finding tells how a run would have ended
        elif about and about[-1].dismiss:
            observation = _passed(observation)
        elif pricing and not (is_result and pricing.severity == "critical"):
            if pricing.severity and pricing.severity != "note":
                priced[pricing.finding].append(replace(observation, severity=pricing.severity))
            observation = _passed(observation)
        elif any(said.confirm and said.finding == observation.finding for said in about):
            confirmed.add(observation.id)
            observation = replace(observation, verdict="failed")
        standing.append(observation)
    return Ruled(standing, list(priced.values()), frozenset(confirmed))


def _passed(observation: Observation) -> Observation:
    return replace(observation, verdict="passed", quality="right", share=1, awarded=None, level=None)
