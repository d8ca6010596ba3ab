"""The program's method, as the task identifies it, and the lines of the student's report that claim one."""

import re
from collections.abc import Iterator

from reference_impls.common.abilities import Identifiable, Identity, Shortcoming, Specimen
from reference_impls.common.task import Case, Files
from rules.documents.document import Document, Line
from rules.documents.library import library
from rules.experiments.formulas import recognised_formulas
from rules.lab import Experiment
from rules.subject import Subject

_IN_USE = re.compile(
    r"사용|이용|채택|적용|활용|구현|기준으로|\b(use[sd]?|using|based on|adopt\w*|implement\w*|chose)\b", re.I
)
# A line that denies, compares, offers a choice or speaks of a plan makes no claim about the program as it runs.
_NO_CLAIM = re.compile(
    r"않|없|못|대신|보다|비교|수 있|려고|려 했|예정|면 |옵션|또는|혹은|"
    r"\b(not|no|never|instead|than|compar\w*|can|could|would|may|if|option\w*|or|tried|also|todo|future)\b|n't",
    re.I,
)


def identification(subject: Subject, in_full: Case | None = None) -> Identity | None:
    """Return the program's method, where the task can tell it. Call it through `subject.derived`."""
    task = subject.task
    if not isinstance(task, Identifiable) or not subject.tiny.produced:
        return None
    # Stored answers, a stub or a library's work is no method of the program's.
    if any(finding.voids for finding in subject.findings.values()):
        return None

    def run(case: Case) -> Files | None:
        perform = subject.lab.run if case == in_full else subject.lab.run_small
        ran = perform(Experiment(case), subject.small_limit)
        return ran.outputs if ran.ok else None

    formulas = [each.formula for each in subject.derived(recognised_formulas)]
    quantities = frozenset(formula.quantity for formula in formulas if not formula.error)
    # With a wrong formula, agreeing with some method on a few inputs is luck.
    if wrong := [formula.quantity for formula in formulas if formula.error and formula.error.serious]:
        return Identity(f"{', '.join(dict.fromkeys(wrong))} 계산이 정의와 다른 구현")
    return task.identify(Specimen(run, [(trial.case, trial.run.outputs) for trial in subject.working], quantities))


def is_confirmed(subject: Subject, shortcoming: Shortcoming) -> bool:
    """Tell whether the shortcoming also shows in a full run of its input, which is the run that a finding cites."""
    identity = identification(subject, shortcoming.probe.case)
    return identity is not None and any(other.probe.case == shortcoming.probe.case for other in identity.shortcomings)


def mentions(subject: Subject, pattern: str) -> Iterator[tuple[Document, Line]]:
    """Yield the lines of the student's reports on this program in which a pattern occurs."""
    for document in library(subject.project).about(subject.entry):
        for line in document.lines:
            if re.search(pattern, line.text, re.I):
                yield document, line


def claims(subject: Subject, pattern: str) -> list[tuple[Document, Line]]:
    """Return the lines of prose which say plainly that the program uses what the pattern names."""
    return [
        (document, line)
        for document, line in mentions(subject, pattern)
        if line.style == "prose" and _IN_USE.search(line.text) and not _NO_CLAIM.search(line.text)
    ]


def is_spoken_of(subject: Subject, pattern: str) -> bool:
    """Tell whether a pattern occurs in the program's code or in its reports."""
    sources = (subject.project.files[path].decode(errors="replace") for path in subject.sources)
    return any(re.search(pattern, text, re.I) for text in sources) or any(mentions(subject, pattern))
