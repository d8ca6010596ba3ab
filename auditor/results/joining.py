"""A submission's folder shows one result for each assignment: that of the hand-in which counts.

A new audit joins the one that the folder holds, so that auditing one assignment erases no other. The results of the
other hand-ins wait on a shelf, from which they return if the TA chooses them.
"""

import io
import json
import zipfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from auditor.cache.storage import UNREADABLE, digest, zipped
from auditor.pipeline.audit import Outcome
from auditor.replay.manifest import FILES, MANIFEST
from auditor.results.output import audit_files, write_durably
from auditor.results.state import STATE
from reports.record.environments import ENVIRONMENTS
from reports.record.model import AssignmentResult, Audit, dump_audit
from reports.record.overrides import submission_of
from rules.diagnosis.resolver import resolve


def kept_from(earlier: Audit, new: Audit) -> list[str]:
    """Return the assignments whose earlier result stays. Reading the code replaces no result of running it."""
    ids = {result.id for result in new.assignments}

    def has_run(old: AssignmentResult) -> bool:
        return old.status != "not-checked" and (old.status != "absent" or earlier.settings.ran)

    return [old.id for old in earlier.assignments if old.id not in ids or (not new.settings.ran and has_run(old))]


def narrowed(outcome: Outcome, ids: Collection[str]) -> Outcome:
    """Return an outcome with only these assignments, and what it says of the whole submission."""
    audit = outcome.audit
    if all(result.id in ids for result in audit.assignments):
        return outcome
    causes = {finding.cause for finding in audit.findings if finding.assignment in (None, *ids)}
    findings = [finding for finding in audit.findings if finding.assignment in (None, *ids) or finding.id in causes]
    own = {
        "assignments": [result for result in audit.assignments if result.id in ids],
        "findings": findings,
        "faults": resolve(findings),
        "skipped": [skip for skip in audit.skipped if skip.assignment in (None, *ids)],
    }
    return Outcome(audit.model_copy(update=own), outcome.files, outcome.student_cpu)


def shelve(root: Path, name: str, outcome: Outcome, id: str) -> None:
    """Keep one assignment's result in the class at `root`."""
    upload = submission_of(outcome.audit, id)
    audit = narrowed(outcome, [id]).audit.model_copy(update={"submission": upload, "decisions": []})
    files = outcome.files if audit.assignments[0].status != "absent" else {}
    write_durably(_shelf_file(root, name, id, upload.fingerprint), zipped({**files, "audit.json": dump_audit(audit)}))


def shelved(root: Path, name: str, id: str, fingerprint: str) -> Outcome | None:
    """Return a result from the shelf. One that is missing or damaged is audited again."""
    with suppress(*UNREADABLE):
        files = _unzipped(_shelf_file(root, name, id, fingerprint).read_bytes())
        return Outcome(Audit.model_validate_json(files.pop("audit.json")), files)
    return None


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
    return Outcome(audit, _files(evidence_in(audit, folder, kept), outcome.files, kept), outcome.student_cpu)


def evidence_in(audit: Audit, folder: Path, ids: Collection[str]) -> dict[str, bytes]:
    """Return the files in a folder that a record cites, with the saved code of these assignments."""
    inputs = {name for finding in audit.findings for evidence in finding.evidence for name in evidence.inputs}
    uploads = {submission_of(audit, id).fingerprint for id in ids}
    return {
        name: (folder / name).read_bytes()
        for name in audit_files(folder)
        if name in {*inputs, MANIFEST, FILES, ENVIRONMENTS} or any(fingerprint in name for fingerprint in uploads)
    }


def _shelf_file(root: Path, name: str, id: str, fingerprint: str) -> Path:
    return root / STATE / "shelf" / f"{digest([name, id, fingerprint])}.zip"


def _files(earlier: Mapping[str, bytes], new: Mapping[str, bytes], kept: Collection[str]) -> dict[str, bytes]:
    files = {**earlier, **new}
    # Earlier evidence that is damaged gives way to the new.
    with suppress(KeyError, ValueError, zipfile.BadZipFile):
        files |= {
            MANIFEST: _joined_json(earlier[MANIFEST], new[MANIFEST], kept),
            ENVIRONMENTS: _joined_json(earlier[ENVIRONMENTS], new[ENVIRONMENTS], kept),
            FILES: zipped(dict(sorted((_unzipped(earlier[FILES]) | _unzipped(new[FILES])).items()))),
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


def _unzipped(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
