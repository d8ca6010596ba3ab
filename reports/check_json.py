"""`auditor check` for scripts. A finding has the fields that it has in `audit.json`, and says whether it blocks."""

import json
from dataclasses import asdict

from reports.check_text import Checked, blocks


def render_json(checked: Checked) -> str:
    findings = [
        asdict(finding)
        | {
            "why": checked.rules[finding.rule].why,
            "remedy": finding.remedy or checked.rules[finding.rule].remedy,
            "blocking": blocks(finding),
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
