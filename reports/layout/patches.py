"""A finding's patch as a report hands it out: short, and applicable to the submission by itself."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from reference_impls.common.text import printable
from rules.finding import Finding

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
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
    parts = re.split(r"(?m)^(?=@@ -|diff --git )", diff)
    return "".join(_trimmed_hunk(part) if _HUNK.match(part) else part for part in parts)


def _trimmed_hunk(hunk: str) -> str:
    header, *lines = re.findall(r"[^\n]*\n(?:\\[^\n]*\n)?", hunk)
    changed = [index for index, line in enumerate(lines) if line.startswith(("+", "-"))]
    numbers = _HUNK.match(header)
    if not numbers or not changed:
        return hunk
    first = max(changed[0] - 1, 0)
    kept = lines[first : changed[-1] + 2]
    if kept == lines:
        return hunk
    old, new = (sum(not line.startswith(sign) for line in kept) for sign in "+-")
    return f"@@ -{int(numbers[1]) + first},{old} +{int(numbers[3]) + first},{new} @@\n{''.join(kept)}"


def _diff(finding: Finding) -> str:
    return trimmed(finding.fix.diff) if finding.fix else ""


def _builds_on(later: Finding, earlier: Finding) -> bool:
    """Say whether one diff expects two neighbouring lines that only the other's change puts side by side."""
    made = set(_neighbours(_diff(earlier), "+")) - set(_neighbours(_diff(earlier), "-"))
    return not made.isdisjoint(_neighbours(_diff(later), "-"))


def _neighbours(diff: str, side: str) -> Iterator[tuple[str, str]]:
    """Yield each pair of neighbouring lines before (`-`) or after (`+`) the change."""
    for hunk in re.split(r"(?m)^@@ .*\n", diff)[1:]:
        lines = [line[1:] for line in hunk.partition("\ndiff --git ")[0].split("\n") if line.startswith((" ", side))]
        yield from pairwise(lines)
