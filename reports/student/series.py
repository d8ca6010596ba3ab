"""The patches that a report hands out, in the order of its page, and the mark that the program would earn with them."""

import re
from collections.abc import Iterator, Sequence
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
    """An assignment as it is marked, and as it would be under all patches."""

    before: AssignmentResult
    after: AssignmentResult
    is_rough: bool  # its level or its time is charged, and was not measured under all the patches

    @property
    def is_partial(self) -> bool:
        """Whether the program failed too early for some checks."""
        return any(probe.outcome == "not-checked" for probe in self.before.probes)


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


def forecasts(audit: Audit, findings: Sequence[Finding], series: Series) -> Iterator[Forecast]:
    """Yield the assignments whose score the patches raise, marked by the same rules on what runs under them showed."""
    for before in audit.assignments:
        own = [finding for finding in findings if finding.assignment == before.id]
        taken = [finding for finding in own if finding.id in series.taken]
        if before.score is None or not (mended := _mended(before, own, taken)):
            continue
        patched = before.model_copy(update={"observations": mended, "repaired": []})
        assignments = [patched if other is before else other for other in audit.assignments]
        after = grade(audit.model_copy(update={"assignments": assignments})).result(before.id)
        if after and after.score is not None and after.score > before.score:
            # Only the diagnosed patch was run on every case. Any other can break a tie in another way.
            is_unmeasured = not (before.repaired and all(finding.reason for finding in taken))
            has_level = any(one.level is not None for one in mended)
            is_slow = any(one.kind == "time" and one.failed for one in mended)
            yield Forecast(before, after, is_slow or (has_level and is_unmeasured))


def _mended(assignment: AssignmentResult, findings: Sequence[Finding], taken: Sequence[Finding]) -> list[Observation]:
    """Return the observations under the patches, or none if a patch changes a failure that was not judged again."""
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
    elif any(finding.id in curing and finding not in taken for finding in findings):
        return []  # a patch that is told under another finding mends only a part of that
    own = {finding.id for finding in taken}

    def is_cured(one: Observation) -> bool:
        if one.kind == "code":
            return one.finding in own or one.finding in cured
        return one.kind in _CURED_WITH_THEIR_CAUSE and one.finding in cured

    return [replace(one, verdict="passed") if one.failed and is_cured(one) else one for one in observations]
