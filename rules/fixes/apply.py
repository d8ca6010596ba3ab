"""The fix for a finding, whichever rule made it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reference_impls.text import quote
from rules.finding import Finding, Skip
from rules.fixes.edit import Declined
from rules.model.project import Project
from rules.rule import static_rules

if TYPE_CHECKING:
    from reference_impls.task import Files


def fixed_files(project: Project, found: Finding) -> Files | Skip:
    """The files that the fix changes, which are none where no fix is clear; or why a clear fix could not be made."""
    fix = next((rule.fix for rule in static_rules() if rule.id == found.rule), None)
    what = f"{quote(found.path)} 파일의 {quote(found.rule)} 자동 수정"
    try:
        files = fix(project, found) if fix else {}
    except Exception as error:
        return Skip(what, f"검사 도구의 내부 오류로 고치지 못했다: {quote(repr(error))}", assignment=found.assignment)
    return Skip(what, files.reason, assignment=found.assignment) if isinstance(files, Declined) else files
