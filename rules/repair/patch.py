"""A patch, whoever wrote it."""

from dataclasses import dataclass
from typing import Literal

from reference_impls.common.task import Files
from rules.finding import Finding, Skip
from rules.repair.diffs import changed_lines
from rules.repair.edits import Chain, Edit, Kind, Splice
from rules.repair.fixes import fixed_files
from rules.source.project import Project

Origin = Literal["search", "rule", "ta", "donor", "model"]


@dataclass(frozen=True)
class Patch:
    """`files` is what the `edits` make of the files that they change, and `size` counts the changed lines."""

    edits: Chain
    files: Files
    size: int
    origin: Origin
    reason: str = ""  # a Korean sentence on why the program was wrong, where the author knows


def whole_patch(project: Project, files: Files, lines: tuple[int, ...], origin: Origin, reason: str) -> Patch:
    """Return a patch that comes as finished files, in any language. `lines` are the faulty ones in the first file."""
    identity = Splice(0, 0, repr(sorted(files.items())))  # edits are told apart by their splices
    edit = Edit(next(iter(files)), (identity,), Kind(reason, 1, named=True), lines, files=files)
    return Patch((edit,), files, changed_lines(project.files, files), origin, reason)


def own_fix(project: Project, finding: Finding) -> Patch | None:
    """Return the patch that a static rule has for its finding. Code that cannot be rewritten gets none."""
    files = fixed_files(project, finding)
    if isinstance(files, Skip) or not files:
        return None
    return whole_patch(project, files, (finding.line or 1,), "rule", f"{finding.title.removesuffix('.')}.")
