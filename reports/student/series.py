"""The patches that a report hands out, in the order of its page, and the mark that the program would earn with them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reports.grading.grade import grade
from reports.layout.patches import Weave
from reports.record.model import AssignmentResult, Audit
from rules.finding import Finding
from rules.observation import CASES, Observation

ALL_PATCHES = "all.patch"
_HANDED_OUT = ("verified", "partial", "no-effect")  # run, and seen to do no harm
_CURED_WITH_THEIR_CAUSE = ("probe", "batch", "repeat")


@dataclass(frozen=True)
class Forecast:
    """An assignment's score under all patches. It `is_partial` if the program failed too early for some checks."""

    assignment: AssignmentResult
    score: float
    is_partial: bool


class Series:
    """`diffs` apply one after another, and `whole` does the same in one step. Both are for the findings in `taken`.

    A finding that is taken has no diff of its own if an earlier diff holds its change.
    """

    def __init__(self, findings: Sequence[Finding], offered: Sequence[Finding]) -> None:
        """`findings` are in the record's order. `offered` are those whose patch the page may advise, in its order."""
        first: dict[str, Finding] = {}  # two findings may have the very same fix
        names = {f.id: first.setdefault(f.fix.diff, f).id for f in findings if f.fix and f.fix.diff}
        self._names, self._weave = names, Weave.of(list(first.values()))
        offered = [f for f in offered if f.id in names and f.fix and f.fix.status in _HANDED_OUT]
        self.taken: set[str] = set()
        self.left_out: set[str] = set()  # they change a line that another patch changes too
        chosen: set[str] = set()
        for finding in sorted(offered, key=lambda finding: not finding.reason):
            if self._weave.clash(more := chosen | self._weave.needs(names[finding.id])):
                self.left_out.add(finding.id)
            else:
                chosen = more
                self.taken.add(finding.id)
        self.whole = self._weave.diff(set(), chosen)
        self.diffs: dict[str, str] = {}
        applied: set[str] = set()
        for finding in (finding for finding in offered if finding.id in self.taken):
            before, applied = applied, applied | self._weave.needs(names[finding.id])
            if diff := self._weave.diff(before, applied):
                self.diffs[finding.id] = diff

    def alone(self, finding: Finding) -> str:
        """Return a finding's diff against the submission as it was handed in."""
        return self._weave.diff(set(), self._weave.needs(self._names[finding.id])) if finding.id in self._names else ""

    def files(self) -> dict[str, bytes]:
        """Return the patch files by their paths in the audit's folder."""
        files = {patch_path(name): diff for name, diff in self.diffs.items()}
        return {path: diff.encode() for path, diff in {**files, ALL_PATCHES: self.whole}.items() if diff}


def patch_path(finding_id: str) -> str:
    """Return where a finding's patch is saved."""
    return f"patches/{re.sub(r'[^A-Za-z0-9-]', '_', finding_id)}.patch"


def forecasts(audit: Audit, findings: Sequence[Finding], series: Series) -> list[Forecast]:
    """Return the assignments whose score the patches raise, marked by the same rules on what runs under them showed."""
    mended = {a.id: _mended(a, [f for f in findings if f.assignment == a.id], series) for a in audit.assignments}
    if not any(mended.values()):
        return []
    patched = [a.model_copy(update={"observations": mended[a.id] or a.observations}) for a in audit.assignments]
    regraded = grade(audit.model_copy(update={"assignments": [a.model_copy(update={"repaired": []}) for a in patched]}))
    return [
        Forecast(before, after.score, any(probe.outcome == "not-checked" for probe in before.probes))
        for before, after in zip(audit.assignments, regraded.assignments, strict=True)
        if mended[before.id] and before.score is not None and after.score is not None and after.score > before.score
    ]


def _mended(assignment: AssignmentResult, findings: Sequence[Finding], series: Series) -> list[Observation]:
    """Return the observations under the patches, or none if a patch changes a case that was not judged again."""
    taken = [finding for finding in findings if finding.id in series.taken]
    curing = {f.cause or f.id for f in taken if f.fix and f.fix.status != "no-effect"}
    cured = {finding.id for finding in findings if (finding.cause or finding.id) in curing}
    causes = [finding for finding in findings if finding.reason and finding.fix and finding.fix.diff]
    observations = assignment.observations
    if not taken or any(cause not in taken for cause in causes):
        return []
    if assignment.repaired:
        observations = [*assignment.repaired, *(one for one in observations if one.kind == "time")]
        cured -= {one.finding for one in assignment.repaired if one.failed and one.kind in ("probe", "batch")}
    elif any(one.failed and one.kind in CASES and one.finding in cured for one in observations):
        return []
    own = {finding.id for finding in taken}

    def is_cured(one: Observation) -> bool:
        if one.kind == "code":
            return one.finding in own or one.finding in cured
        return one.kind in _CURED_WITH_THEIR_CAUSE and one.finding in cured

    return [replace(one, verdict="passed") if one.failed and is_cured(one) else one for one in observations]
