"""Grading a record and saving it with its reports."""

from pathlib import Path

from auditor.intake.submission import name_of
from auditor.pipeline.audit import Outcome, audit_session
from auditor.pipeline.request import Correction, Request
from auditor.pipeline.session import Progress, open_session
from auditor.results.output import prepare_folder, write_audit
from reference_impls.common.errors import InputError
from reports.overrides import Overrides, carry_over
from reports.record import Audit, load_audit
from reports.render import render_files
from reports.rubric import grade


def audit_into(
    source: str, out: Path, request: Request, overrides: Overrides | None = None, progress: Progress = lambda step: None
) -> Audit:
    """Audit one submission and write its folder."""
    corrected = request.corrected(corrections_for(name_of(source), out, overrides))
    with open_session(source, corrected, progress) as session:
        prepare_folder(out)
        outcome = audit_session(session)
    return publish(outcome, out, overrides)


def publish(outcome: Outcome, out: Path, overrides: Overrides | None, stamp: str | None = None) -> Audit:
    audit = grade(carry_over(outcome.audit, out), overrides)
    write_audit(out, outcome.files | render_files(audit), stamp)
    return audit


def corrections_for(name: str, out: Path, overrides: Overrides | None) -> dict[str, Correction]:
    """The TA's word on a submission's programs: from the overrides file, else as the earlier record has it."""
    in_force = overrides or saved_overrides(out)
    return {assignment: Correction(*words) for assignment, words in in_force.corrections(name).items()}


def saved_overrides(out: Path) -> Overrides:
    try:
        return Overrides(overrides=tuple(decision.override for decision in load_audit(out).decisions))
    except InputError:
        return Overrides()
