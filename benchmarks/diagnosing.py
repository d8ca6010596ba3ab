"""What the diagnosis benchmarks share: a diagnosis without the rest of an audit, and the CPU time that it takes."""

from contextlib import suppress
from functools import partial

import psutil

from auditor.pipeline.session import Session
from rules.diagnosis.diagnose import Diagnosis, diagnose
from rules.rule import all_rules
from rules.subject import Subject

_ALWAYS = ("run-failure", "wrong-result", "weak-result")
_IF_IT_WORKS = ("edge-crash", "edge-wrong", "baseline-collapse")


def cpu_seconds() -> float:
    """Return the CPU time of this process and of all its descendants, living or ended."""
    total, own = 0.0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def diagnosed(session: Session, assignment: str) -> tuple[Subject, Diagnosis, float]:
    """Run the rules that report failures, and then the diagnosis. The time is that of the diagnosis alone."""
    subject = session.subject(assignment)
    works = bool(subject.working) or subject.tiny.produced
    for name in (*_ALWAYS, *_IF_IT_WORKS) if works else _ALWAYS:
        if examine := all_rules()[name].examine:
            session.ledger.take(name, partial(examine, subject), assignment)
    started = cpu_seconds()
    diagnosis = subject.derived(diagnose)
    spent = cpu_seconds() - started
    session.labs[assignment].warm.close()  # if it ended during the next measurement, its time would vanish from that
    for result in diagnosis.results:
        session.ledger.add(result, assignment)
    return subject, diagnosis, spent
