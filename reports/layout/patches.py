"""A finding's patch as a report hands it out: short, and applicable to the submission by itself."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from reference_impls.common.text import printable
from rules.finding import Finding
from rules.repair.diffs import Hunk, hunks

_BINARY = "\nGIT binary patch\n"


def patch_path(finding: Finding) -> str | None:
    """Return where a finding's patch is saved. Only a patch that was run, and did no harm, is saved."""
    if finding.fix and finding.fix.diff and finding.fix.status in ("verified", "partial", "no-effect"):
        return f"patches/{re.sub(r'[^A-Za-z0-9-]', '_', finding.id)}.patch"
    return None


def patch_of(finding: Finding, findings: Sequence[Finding]) -> str:
    """Return the finding's diff, after those of its `prerequisites`."""
    return "".join(_diff(each) for each in (*prerequisites(finding, findings), finding))


def prerequisites(finding: Finding, findings: Sequence[Finding]) -> list[Finding]:
    """Return the causes whose patches must come first, in order.

    The diagnosis writes each cause's diff against the program as its earlier patches left it. With one line of context
    that matters only where two edits touch each other.
    """
    if not finding.reason:
        return []
    others = [other for other in findings if other.reason and other.id != finding.id]
    needed: dict[str, Finding] = {}
    for other in others:
        if (other.assignment, other.path) == (finding.assignment, finding.path) and _builds_on(finding, other):
            needed |= {each.id: each for each in (*prerequisites(other, others), other)}
    return list(needed.values())


def can_be_copied(diff: str) -> bool:
    """Say whether a page can show the diff exactly. It cannot show another encoding or a control character."""
    text = diff.replace("\r\n", "\n")
    return _BINARY not in diff and printable(text) == text


def trimmed(diff: str) -> str:
    """Return a diff with one line of context before and after each hunk's changes."""
    if _BINARY in diff:
        return diff
    for hunk in list(hunks(diff)):
        diff = diff.replace(hunk.text, _trimmed_hunk(hunk), 1)
    return diff


def _trimmed_hunk(hunk: Hunk) -> str:
    changed = [index for index, line in enumerate(hunk.lines) if line.startswith(("+", "-"))]
    first = max(min(changed, default=0) - 1, 0)
    kept = hunk.lines[first : max(changed, default=len(hunk.lines)) + 2]
    if kept == hunk.lines:
        return hunk.text
    old, new = (sum(not line.startswith(sign) for line in kept) for sign in "+-")
    return f"@@ -{hunk.old_start + first},{old} +{hunk.new_start + first},{new} @@\n{''.join(kept)}"


def _diff(finding: Finding) -> str:
    return trimmed(finding.fix.diff) if finding.fix else ""


def _builds_on(later: Finding, earlier: Finding) -> bool:
    """Say whether one diff expects two neighbouring lines that only the other's change puts side by side."""
    made = set(_neighbours(_diff(earlier), "+")) - set(_neighbours(_diff(earlier), "-"))
    return not made.isdisjoint(_neighbours(_diff(later), "-"))


def _neighbours(diff: str, side: str) -> Iterator[tuple[str, str]]:
    """Yield each pair of neighbouring lines before (`-`) or after (`+`) the change."""
    for hunk in hunks(diff):
        yield from pairwise(line[1:] for line in hunk.lines if line.startswith((" ", side)))
