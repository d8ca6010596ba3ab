"""`auditor check` for scripts. A finding has the fields that it has in `audit.json`, and says whether it blocks."""

import json
from collections.abc import Callable
from dataclasses import asdict

from reports.hook.check_text import Checked, blocks
from rules.finding import Finding, Fix, Skip
from rules.repair.fixes import fixed_files, risk_of
from rules.source.project import Project


def render_json(checked: Checked, project_of: Callable[[Finding], Project] | None = None) -> str:
    """With the project in which it was made, each finding carries its fix."""
    findings = [
        asdict(finding)
        | {
            "why": checked.rules[finding.rule].why,
            "remedy": finding.remedy or checked.rules[finding.rule].remedy,
            "blocking": blocks(finding, checked.rules[finding.rule].blocks_from),
            "fix": _fix(project_of(finding), finding) if project_of else None,
        }
        for finding in checked.shown
    ]
    result = {
        "findings": findings,
        "silenced": [asdict(finding) for finding in checked.findings if finding.silenced],
        "fixed": [asdict(finding) for finding in checked.fixed],
        "skips": [asdict(skip) for skip in checked.skips],
    }
    return json.dumps(result, ensure_ascii=False, indent=2) + "\n"


def _fix(project: Project, finding: Finding) -> dict[str, object] | None:
    """The patch that mends this finding alone."""
    files = fixed_files(project, finding)
    if isinstance(files, Skip) or not files:
        return None
    from rules.repair.diffs import git_diff

    risk = risk_of(finding, files)
    return asdict(Fix(git_diff(project.files, files))) | {"safe": not risk, "risk": risk}
