"""What the diagnosis benchmarks share: a diagnosis without the rest of an audit, and the CPU time that it takes."""

from contextlib import suppress

import psutil

from auditor.pipeline.marking import first_pass
from auditor.pipeline.session import Session
from rules.diagnosis.diagnose import Diagnosis, diagnose
from rules.subject import Subject


def cpu_seconds() -> float:
    """Return the CPU time of this process and of all its descendants, living or ended."""
    total, own = 0.0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def diagnosed(session: Session, assignment: str, is_brief: bool = False) -> tuple[Subject, Diagnosis, float]:
    """Run the first pass, and then the diagnosis. The time is that of the diagnosis alone."""
    subject = session.subject(assignment)
    first_pass(session.ledger, subject, is_brief)
    started = cpu_seconds()
    diagnosis = subject.derived(diagnose)
    spent = cpu_seconds() - started
    session.workshop.close()  # if it ended during the next measurement, its time would vanish from that
    if subject.language != "python":
        session.labs[assignment].toolchain.close()
    for result in diagnosis.results:
        session.ledger.add(result, assignment)
    return subject, diagnosis, spent
