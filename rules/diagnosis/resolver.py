"""The one resolver: from findings and the links between them to faults. It is pure, and runs nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from rules.finding import Fault, Finding, Link, LinkKind


def resolve(findings: Sequence[Finding], links: Iterable[Link] = ()) -> list[Fault]:
    """Return faults that hold each finding exactly once. A finding's own `cause` counts as a link.

    Each finding follows its strongest link, and so on until one has no cause. That one names the fault.
    """
    declared = [Link(finding.id, finding.cause) for finding in findings if finding.cause]
    causes = _strongest({finding.id for finding in findings}, [*declared, *links])
    families: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        families[_root(finding.id, causes)].append(finding)
    return [_fault(root, family) for root, family in families.items()]


def with_causes(findings: Iterable[Finding], faults: Iterable[Fault]) -> list[Finding]:
    """Return the findings with `cause` as a view of the faults: the id of its fault, for all but the root itself."""
    roots = {name: fault.id for fault in faults for name in fault.findings if name != fault.id}
    return [f if f.cause == roots.get(f.id) else replace(f, cause=roots.get(f.id)) for f in findings]


def _strongest(known: set[str], links: list[Link]) -> dict[str, str]:
    """Return each effect's cause. Of equally strong links the first holds. One to a withdrawn finding is void."""
    refuted = {(link.effect, link.cause) for link in links if link.kind == "refuted"}
    causes: dict[str, str] = {}
    for link in sorted(links, key=lambda link: get_args(LinkKind).index(link.kind)):
        if link.cause in known and link.cause != link.effect and (link.effect, link.cause) not in refuted:
            causes.setdefault(link.effect, link.cause)
    return causes


def _root(name: str, causes: Mapping[str, str]) -> str:
    path = [name]
    while path[-1] in causes:
        cause = causes[path[-1]]
        if cause in path:
            # Findings that explain each other have no root. The least id is the same from wherever the ring is entered.
            ring = path[path.index(cause) :]
            return min(ring)
        path.append(cause)
    return path[-1]


def _fault(name: str, family: list[Finding]) -> Fault:
    family = sorted(family, key=lambda finding: finding.id != name)
    root = family[0]
    patched = (f.id for f in family if f.fix and f.fix.status in ("verified", "partial"))
    return Fault(
        id=name,
        findings=tuple(finding.id for finding in family),
        observations=tuple(dict.fromkeys(seen for finding in family for seen in finding.observed)),
        path=root.path,
        line=root.line,
        cell=root.cell,
        patches=tuple(patched),
    )
