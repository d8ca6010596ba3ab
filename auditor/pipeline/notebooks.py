"""The notebooks of a submission, run from the top. Together they get one assignment's budget."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from auditor.notebooks.lab import Allowance, KernelLab
from auditor.pipeline.session import Session
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.finding import Finding, Place, Result
from rules.lab import NotChecked
from rules.notebooks.checking import check_notebook, dated
from rules.rule import all_rules
from rules.source.project import Project
from rules.source.source import kind_of

_RUNS_IN_BUDGET = 3  # one run of a notebook may take this part of the budget


def rerun_notebooks(session: Session) -> bool:
    """Add the results for each notebook that has saved outputs to the ledger. Tell whether any of them was run."""
    request = session.request
    allowance = Allowance(each=request.budget / _RUNS_IN_BUDGET, left=request.budget)
    for path in session.project.sources:
        owner = session.owners.get(path)
        if kind_of(path) != "notebook" or (request.only and owner not in request.only):
            continue
        module = session.project.module(path)
        if module and any(cell.has_output for cell in module.cells):
            session.progress(f"노트북을 처음부터 실행하는 중: {quote(path)}")
            what = f"{quote(path)} 노트북의 저장된 출력"
            session.ledger.take(what, partial(_results, session, path, allowance), owner)
    return bool(allowance.charged)


def in_cells(finding: Finding, project: Project) -> Finding:
    """Return the finding with cells in its places. A run of a notebook counts lines through all of its code cells."""
    related = tuple(_in_cell(place, project) for place in finding.related)
    place = _in_cell(Place(finding.path or "", finding.line, cell=finding.cell), project)
    if place.cell == finding.cell:
        return replace(finding, related=related)
    return replace(finding, cell=place.cell, line=place.line, end_line=None, related=related)


def _in_cell(place: Place, project: Project) -> Place:
    module = project.module(place.path) if kind_of(place.path) == "notebook" else None
    if module is None or place.cell or not place.line:
        return place
    return module.place_of_line(place.line, place.note)


def _results(session: Session, path: str, allowance: Allowance) -> Iterator[Result]:
    lab = KernelLab(session.workshop, session.opened.files, path, allowance)
    try:
        check = dated(check_notebook(lab), lab, session.opened.history, lab.sources)
    except InputError as error:
        raise NotChecked(str(error)) from error
    for rule in all_rules().values():
        if rule.rerun:
            yield from (replace(result, assignment=session.owners.get(path)) for result in rule.rerun(check))
