"""`auditor check` as SARIF 2.1.0. Numbers in comments are sections of the OASIS standard."""

import json
import re
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from reference_impls.common.text import Files
from reports.hook.check_text import About, Checked, blocks, within
from rules.finding import Finding, Place

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "SRCROOT"
Json = dict[str, Any]


def _start_line(place: Finding | Place, files: Files) -> int:
    """The line of a file at which a place starts. Code-scanning services need one, so a whole file starts at 1."""
    if not within(place):
        return place.line or 1
    sources = _cell_sources(files.get(place.path or "", b"")) if place.cell else []
    if not place.cell or place.cell > len(sources):
        return 1
    key_line, is_listed = sources[place.cell - 1]
    return key_line + (place.line or 1) if is_listed else key_line


@lru_cache(maxsize=8)
def _cell_sources(notebook: bytes) -> list[tuple[int, bool]]:
    """The line of each cell's `source` key, and whether its lines follow one by one, as Jupyter writes them."""
    lines = enumerate(notebook.splitlines(), 1)
    keys = [(number, key) for number, line in lines if (key := re.match(rb'(\s*)"source": ?(\[$)?', line))]
    depth = min((len(key[1]) for _, key in keys), default=0)  # outputs may have a deeper key of that name
    return [(number, bool(key[2])) for number, key in keys if len(key[1]) == depth]


def render_sarif(checked: Checked, version: str, root_uri: str, files: Files | None = None) -> str:
    """With the `files`, a place in a notebook gets its line in the notebook's JSON."""
    files = files or {}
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
        "results": [_result(found, checked.rules[found.rule], ids.index(found.rule), files) for found in checked.shown],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, ensure_ascii=False, indent=2) + "\n"


def _message(*sentences: str) -> Json:
    """Braces would be placeholders (3.11.5), and `[a](b)` a link (3.11.6)."""
    text = " ".join(filter(None, sentences))
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _rule(rule: About) -> Json:
    return {
        "id": rule.id,
        "shortDescription": _message(rule.name),
        "fullDescription": _message(rule.why),
        "help": _message(rule.why, rule.remedy),
    }


def _result(finding: Finding, rule: About, index: int, files: Files) -> Json:
    serious = finding.severity in ("critical", "major")
    blocking = blocks(finding, rule.blocks_from)
    position = f"({within(finding)})" if within(finding) else ""
    return {
        "ruleId": finding.rule,
        "ruleIndex": index,
        "level": "note" if not blocking else "error" if serious else "warning",
        "message": _message(f"{finding.title}{position}.", finding.detail, finding.remedy or rule.remedy),
        "locations": [_location(finding, files)] if finding.path else [],
        "relatedLocations": [
            {"id": number} | _location(place, files) for number, place in enumerate(finding.related, 1)
        ],
        "partialFingerprints": {"findingId/v1": finding.id},
        "properties": {"severity": finding.severity, "basis": finding.basis, "blocking": blocking},
    }


def _location(place: Finding | Place, files: Files) -> Json:
    """A region counts lines of the file itself, so a cell, page or paragraph also goes into the message."""
    physical = {
        "artifactLocation": {"uri": quote(place.path or ""), "uriBaseId": _ROOT},
        "region": {"startLine": _start_line(place, files)},
    }
    message = {"message": _message(within(place), place.note)} if within(place) or place.note else {}
    return {"physicalLocation": physical} | message
