"""`auditor check` as SARIF 2.1.0. Numbers in comments are sections of the OASIS standard."""

import json
from typing import Any
from urllib.parse import quote

from reports.check_text import Checked, blocks, within
from rules.finding import Finding, Place
from rules.rule import Rule

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "SRCROOT"
Json = dict[str, Any]


def render_sarif(checked: Checked, version: str, root_uri: str) -> str:
    ids = sorted({finding.rule for finding in checked.shown})
    notifications = [
        {"level": "warning", "message": _message(f"{skip.what}: {skip.reason}", skip.remedy)} for skip in checked.skips
    ]
    run = {
        "tool": {"driver": {"name": "auditor", "version": version, "rules": [_rule(checked.rules[id]) for id in ids]}},
        "language": "ko-KR",
        "columnKind": "unicodeCodePoints",  # required as soon as there are results (3.14.27)
        "originalUriBaseIds": {_ROOT: {"uri": root_uri.removesuffix("/") + "/"}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(found, checked.rules[found.rule], ids.index(found.rule)) for found in checked.shown],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, ensure_ascii=False, indent=2) + "\n"


def _message(*sentences: str) -> Json:
    """Braces would be placeholders (3.11.5), and `[a](b)` a link (3.11.6)."""
    text = " ".join(filter(None, sentences))
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _rule(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "shortDescription": _message(rule.name),
        "fullDescription": _message(rule.why),
        "help": _message(rule.why, rule.remedy),
    }


def _result(finding: Finding, rule: Rule, index: int) -> Json:
    serious = finding.severity in ("critical", "major")
    position = f"({within(finding)})" if within(finding) else ""
    return {
        "ruleId": finding.rule,
        "ruleIndex": index,
        "level": "note" if not blocks(finding) else "error" if serious else "warning",
        "message": _message(f"{finding.title}{position}.", finding.detail, finding.remedy or rule.remedy),
        "locations": [_location(finding)] if finding.path else [],
        "relatedLocations": [{"id": number} | _location(place) for number, place in enumerate(finding.related, 1)],
        "partialFingerprints": {"findingId/v1": finding.id},
        "properties": {"severity": finding.severity, "basis": finding.basis, "blocking": blocks(finding)},
    }


def _location(place: Finding | Place) -> Json:
    """A region counts lines of the file itself, so a cell, page or paragraph goes into the message."""
    physical: Json = {"artifactLocation": {"uri": quote(place.path or ""), "uriBaseId": _ROOT}}
    if place.line and not within(place):
        physical["region"] = {"startLine": place.line}
    message = {"message": _message(within(place), place.note)} if within(place) or place.note else {}
    return {"physicalLocation": physical} | message
