"""The whole diagnosis of one program: gather inputs, find a patch, and say what it explains and what it leaves."""

from dataclasses import dataclass, field

from reference_impls.common.composite import Composite
from reference_impls.common.task import Files
from rules.diagnosis.build_errors import build_errors
from rules.diagnosis.by_parts import failing_parts, joined
from rules.diagnosis.causes import Causes
from rules.diagnosis.unexplained import unexplained
from rules.diagnosis.variants import Variants
from rules.finding import Finding, Result, Skip
from rules.repair.edits import Chain
from rules.repair.examples import gather
from rules.repair.repairing import Repair
from rules.repair.runner import CPU_FOR, Runner
from rules.subject import Subject


@dataclass(frozen=True)
class Diagnosis:
    """`patch` is empty unless it was verified, and then `causes` has one finding for each fault that it mends."""

    patch: Files = field(default_factory=dict)
    causes: tuple[Finding, ...] = ()
    results: tuple[Result, ...] = ()  # all that there is to report, the causes included
    withheld: Files = field(default_factory=dict)  # a verified patch that must be saved nowhere
    edits: Chain = ()  # that make up `patch`


def diagnose(subject: Subject) -> Diagnosis:
    """Use it as `subject.derived(diagnose)`, once the rules that report failures have had their turn."""
    if isinstance(subject.task, Composite) and not subject.part:
        return _by_parts(subject, subject.task)
    # Each run would take the warm interpreter down with it.
    if subject.tiny.run.ending in ("out-of-memory", "process-limit"):
        return Diagnosis()
    # A result that was shown to be no work of the program's has no slip to find.
    is_void = any(finding.voids and not finding.holds for finding in subject.findings.values())
    if is_void and not subject.supplied_patch:
        return Diagnosis()
    if subject.tiny.run.ending == "build-failed" and subject.language != "python" and not subject.supplied_patch:
        return Diagnosis(results=tuple(build_errors(subject)))
    runner = Runner(subject)
    examples = gather(runner)
    repair = Repair(runner, examples)
    refusal = repair.take_supplied() if subject.supplied_patch else None
    results: list[Result] = [refusal] if refusal else []
    generated = (example for example in examples.known if example.origin == "generated")
    is_faulty = examples.shown_by or runner.always_hangs or runner.failing(generated)
    if is_void or not examples.known or not is_faulty:
        return Diagnosis(results=tuple(results))
    if not repair.check:
        repair.search()
    results += repair.lenders.skips
    runner.allow(CPU_FOR["explaining"])
    variants = Variants(runner, examples.known)
    causes = Causes(runner, examples, variants, repair.check) if repair.check else None
    if causes and not causes.confirmed:
        causes = repair.check = None
    results += causes.results if causes else []
    results += unexplained(runner, examples, variants, repair, causes.explained if causes else set())
    if causes and repair.check and repair.check.status == "verified":
        return Diagnosis(repair.check.patch.files, tuple(causes.found), tuple(results), edits=repair.check.patch.edits)
    return Diagnosis(results=tuple(results), withheld=repair.withheld.files if repair.withheld else {})


def _by_parts(subject: Subject, task: Composite) -> Diagnosis:
    """The TA's patch is offered to every part, so one that does not need it is not heard to refuse it."""
    found = [diagnose(part) for part in failing_parts(subject, task)]
    is_taken = any(edit.files is not None for one in found for edit in one.edits)
    results = (result for one in found for result in one.results if not (is_taken and isinstance(result, Skip)))
    patch = joined(subject, [one.edits for one in found if one.edits])
    causes, withheld = (cause for one in found for cause in one.causes), (one.withheld for one in found)
    return Diagnosis(patch, tuple(causes), tuple(results), next(filter(None, withheld), {}))
