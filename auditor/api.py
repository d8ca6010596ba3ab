"""The public Python surface. Every other module is private and may change in any release."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from auditor.cli import main
from auditor.intake.submission import Selection
from auditor.pipeline.request import Request
from auditor.results.publishing import audit_into
from auditor.results.settings import kept_course
from reference_impls.common.abilities import (
    Bounded,
    Call,
    Contracted,
    Delegable,
    Describable,
    Excess,
    Fallible,
    Formula,
    FormulaError,
    Generative,
    Identifiable,
    Identity,
    Leakable,
    Plot,
    Plottable,
    Scalable,
    Shortcoming,
    Shufflable,
    Specimen,
    Traceable,
    Trait,
    Variant,
    Watchable,
)
from reference_impls.common.errors import InputError
from reference_impls.common.history import UNKNOWN, Activation, Breach, History, Step, atoms, origin
from reference_impls.common.marking import Divisible, Improvable, Paced, Renewable, Sampleable
from reference_impls.common.task import Case, Files, Flaw, Metrics, Parameter, Probe, Task, Verdict
from reports.record.model import dump_audit, load_audit

__all__ = [
    "UNKNOWN",
    "Activation",
    "Bounded",
    "Breach",
    "Call",
    "Case",
    "Contracted",
    "Delegable",
    "Describable",
    "Divisible",
    "Excess",
    "Fallible",
    "Files",
    "Flaw",
    "Formula",
    "FormulaError",
    "Generative",
    "History",
    "Identifiable",
    "Identity",
    "Improvable",
    "InputError",
    "Leakable",
    "Metrics",
    "Paced",
    "Parameter",
    "Plot",
    "Plottable",
    "Probe",
    "Renewable",
    "Sampleable",
    "Scalable",
    "Shortcoming",
    "Shufflable",
    "Specimen",
    "Step",
    "Task",
    "Traceable",
    "Trait",
    "Variant",
    "Verdict",
    "Watchable",
    "atoms",
    "audit",
    "load",
    "main",
    "origin",
]

_Path = str | os.PathLike[str]


def audit(
    source: _Path,
    out: _Path,
    *,
    only: Sequence[str] = (),
    run: bool = True,
    budget: float | None = None,
    course: _Path | None = None,
    data: _Path | None = None,
    no_course: bool = False,
    marks_only: bool = False,
) -> dict[str, Any]:
    """Do what `auditor audit` does, silently, and return the content of `audit.json`. Bad input raises `InputError`."""
    request = Request.build(
        course=Path(course) if course else None if no_course else kept_course(Path(out).resolve().parent),
        data=Path(data) if data else None,
        only=only.split(",") if isinstance(only, str) else only,
        budget=budget,
        run=run,
        no_course=no_course,
        marks_only=marks_only,
        selection=Selection(skip=(Path(out).resolve(),)),
    )
    record, _ = audit_into(os.fspath(source), Path(out), request)
    return dict(json.loads(dump_audit(record)))


def load(path: _Path) -> dict[str, Any]:
    """The record in an `audit.json` of any released format, or in its folder, in today's format."""
    return dict(json.loads(dump_audit(load_audit(Path(path)))))
