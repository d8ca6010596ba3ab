"""Gives a diagnosis its donors and its model."""

from collections.abc import Iterable

from auditor.pipeline.request import Request
from auditor.runtimes.languages import runtime_of
from rules.help import Help, Sources


def help_for(request: Request, assignment: str, entry: str) -> Help:
    """Only programs in the language of the student's are of use."""
    language = runtime_of(entry) or ""
    donors = (*request.solutions.get(assignment, ()), *request.classmates.get(assignment, ()))
    return Help(
        donors=_written_in(language, donors),
        starter=_written_in(language, [request.starters.get(assignment, {})]),
        ask_model=request.model.ask if request.model else None,
    )


def _written_in(language: str, programs: Iterable[Sources]) -> tuple[Sources, ...]:
    """A header has no language of its own, and goes with the other files."""
    fitting = (program for program in programs if language in map(runtime_of, program))
    return tuple(
        {path: text for path, text in each.items() if runtime_of(path) in (language, None)} for each in fitting
    )
