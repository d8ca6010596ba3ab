"""A new audit joins the one that its folder holds, so that auditing one assignment erases no other."""

import io
import json
import zipfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from auditor.cache.storage import zipped
from auditor.pipeline.audit import Outcome
from auditor.replay.manifest import FILES, MANIFEST
from auditor.results.output import audit_files
from reports.record.environments import ENVIRONMENTS
from reports.record.model import AssignmentResult, Audit
from reports.record.overrides import submission_of
from rules.diagnosis.resolver import resolve


def kept_from(earlier: Audit, new: Audit, protected: Collection[str] = ()) -> list[str]:
    """Return the assignments whose earlier result stays. `protected` ones do so if a new upload lacks their program."""
    results = {result.id: result for result in new.assignments}

    def stays(old: AssignmentResult) -> bool:
        if old.id not in results:
            return True
        if not new.settings.ran:
            return old.status != "not-checked" and (old.status != "absent" or earlier.settings.ran)
        another_upload = submission_of(earlier, old.id).fingerprint != new.submission.fingerprint
        return old.id in protected and another_upload and old.status != "absent" and results[old.id].status == "absent"

    return [old.id for old in earlier.assignments if stays(old)]


def joined(earlier: Audit, folder: Path, outcome: Outcome, kept: Collection[str], order: list[str]) -> Outcome:
    """Return the new outcome with the kept assignments, their findings and their evidence. `order` is the course's."""
    new = outcome.audit
    if not kept:
        return outcome
    results = {result.id: result for result in new.assignments}
    for old in earlier.assignments:
        if old.id in kept:
            source = submission_of(earlier, old.id)
            results[old.id] = old.model_copy(update={"submission": None if source == new.submission else source})
    findings = [finding for finding in earlier.findings if finding.assignment in kept]
    causes = {finding.cause for finding in findings}
    findings += [finding for finding in earlier.findings if finding.assignment is None and finding.id in causes]
    findings += [finding for finding in new.findings if finding.assignment not in kept]
    findings = list({finding.id: finding for finding in findings}.values())
    skipped = [skip for skip in earlier.skipped if skip.assignment in kept]
    audit = new.model_copy(
        update={
            "assignments": [results[id] for id in dict.fromkeys([*order, *results]) if id in results],
            "findings": findings,
            "faults": resolve(findings),
            "skipped": skipped + [skip for skip in new.skipped if skip.assignment not in kept],
            "rules": earlier.rules | new.rules,
            "commits": earlier.commits | new.commits,
            "settings": new.settings if new.settings.sandbox else earlier.settings,
        }
    )
    return Outcome(audit, _files(audit, folder, outcome.files, kept), outcome.student_cpu)


def _files(audit: Audit, folder: Path, new: Mapping[str, bytes], kept: Collection[str]) -> dict[str, bytes]:
    inputs = {name for finding in audit.findings for evidence in finding.evidence for name in evidence.inputs}
    uploads = {submission_of(audit, id).fingerprint for id in kept}
    earlier = {
        name: (folder / name).read_bytes()
        for name in audit_files(folder)
        if name in {*inputs, MANIFEST, FILES, ENVIRONMENTS} or any(fingerprint in name for fingerprint in uploads)
    }
    files = {**earlier, **new}
    # Earlier evidence that is damaged gives way to the new.
    with suppress(KeyError, ValueError, zipfile.BadZipFile):
        files |= {
            MANIFEST: _joined_json(earlier[MANIFEST], new[MANIFEST], kept),
            ENVIRONMENTS: _joined_json(earlier[ENVIRONMENTS], new[ENVIRONMENTS], kept),
            FILES: _joined_zip(earlier[FILES], new[FILES]),
        }
    return files


def _joined_json(earlier: bytes, new: bytes, kept: Collection[str]) -> bytes:
    """Both files hold tables by run or by assignment, and the manifest a list of scores."""
    old: dict[str, Any] = json.loads(earlier)
    both: dict[str, Any] = json.loads(new)
    for name, value in both.items():
        if isinstance(value, dict):
            both[name] = old.get(name, {}) | value
    if "scores" in both:
        both["scores"] += [score for score in old.get("scores", ()) if score["assignment"] in kept]
    return json.dumps(both, ensure_ascii=False, indent=1).encode()


def _joined_zip(*archives: bytes) -> bytes:
    members: dict[str, bytes] = {}
    for archive in archives:
        with zipfile.ZipFile(io.BytesIO(archive)) as source:
            members |= {name: source.read(name) for name in source.namelist()}
    return zipped(dict(sorted(members.items())))
