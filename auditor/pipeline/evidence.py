"""The small inputs behind findings, saved beside the report so that a student can try them by hand."""

import posixpath
from collections.abc import Collection, Mapping
from dataclasses import replace

from auditor.lab.workshop import Performed
from rules.finding import Evidence, Finding

_SMALL_BYTES = 16 << 10


def with_inputs(
    finding: Finding, performed: Mapping[str, Performed], course_inputs: Collection[str]
) -> tuple[Finding, dict[str, bytes]]:
    """The finding with its input files named, and those files. `course_inputs` are runs on the course's own data."""
    files: dict[str, bytes] = {}

    def saved(evidence: Evidence) -> Evidence:
        run = performed.get(evidence.run)
        if run is None or evidence.run in course_inputs or sum(map(len, run.recipe.inputs.values())) > _SMALL_BYTES:
            return evidence
        inputs = {f"inputs/{evidence.run[:8]}/{posixpath.basename(path)}": d for path, d in run.recipe.inputs.items()}
        files.update(inputs)
        return replace(evidence, inputs=tuple(inputs))

    if finding.severity == "strength":
        return finding, files
    return replace(finding, evidence=tuple(map(saved, finding.evidence))), files
