"""The static half of an audit: run the rules, and give each finding its assignment."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from auditor.cache.memo import Memo
from auditor.pipeline.ledger import Ledger
from rules.documents.library import library
from rules.finding import Finding
from rules.handout import Handout
from rules.source.project import Project
from rules.static import run_static


def read_statically(project: Project, owners: Mapping[str, str], only: Collection[str], handout: Handout) -> Ledger:
    library(project).memo = Memo("documents")
    ledger = Ledger(is_given=handout.covers)
    for result in run_static(project):
        attributed = replace(result, assignment=_owner(result, owners)) if isinstance(result, Finding) else result
        if not only or attributed.assignment in (None, *only):
            ledger.add(attributed)
    return ledger


def _owner(finding: Finding, owners: Mapping[str, str]) -> str | None:
    """Hygiene that spans assignments belongs to the repository."""
    owner = owners.get(finding.path or "")
    elsewhere = any(owners.get(place.path, owner) != owner for place in finding.related)
    return None if finding.scope == "hygiene" and elsewhere else owner
