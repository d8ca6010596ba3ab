"""The whole diagnosis of one program: generate, shrink, describe, rank, repair, validate and link."""

from rules.diagnosis.causes import Causes
from rules.diagnosis.doubts import same_fault_doubts
from rules.diagnosis.examples import Examples, gather
from rules.diagnosis.repair import Repair, repair
from rules.diagnosis.result import Diagnosis
from rules.diagnosis.runner import Runner
from rules.diagnosis.supplied import validate_supplied
from rules.diagnosis.unexplained import unexplained
from rules.diagnosis.variants import Variants
from rules.finding import Result, Skip
from rules.patches.diffs import changed_lines
from rules.subject import Subject


def diagnose(subject: Subject) -> Diagnosis:
    """Use it as `subject.derived(diagnose)`, once the rules that report failures have had their turn."""
    # A result that is no work of the program's has no slip to find.
    if any(finding.voids for finding in subject.findings.values()):
        return Diagnosis()
    # Each run would take the warm interpreter down with it.
    if subject.tiny.run.ending in ("out-of-memory", "process-limit"):
        return Diagnosis()
    runner = Runner(subject)
    examples = gather(runner)
    results: list[Result] = []
    supplied = validate_supplied(runner, examples) if subject.supplied_patch else None
    if isinstance(supplied, Skip):
        results.append(supplied)
    if not examples.known or not _is_faulty(runner, examples):
        return Diagnosis(results=tuple(results))
    outcome = repair(runner, examples) if supplied is None or isinstance(supplied, Skip) else Repair(supplied)
    variants, validated = Variants(runner, examples.known), outcome.validated
    causes = Causes(runner, examples, variants, validated) if validated else None
    if causes and not causes.confirmed:
        causes, outcome = None, Repair(searched=True)
    explained = causes.explained if causes else []
    results += [*(causes.found if causes else ()), *explained]
    results += unexplained(runner, examples, variants, outcome, {finding.id for finding in explained})
    results += same_fault_doubts(runner, examples, results)
    if not causes or not validated or not validated.complete:
        return Diagnosis(results=tuple(results))
    patch = runner.patch(validated.chain)
    return Diagnosis(
        patch=patch,
        repaired=validated.repaired,
        causes=tuple(causes.found),
        changed_lines=changed_lines(subject.project.files, patch),
        fresh=validated.fresh,
        results=tuple(results),
    )


def _is_faulty(runner: Runner, examples: Examples) -> bool:
    if examples.shown_by or runner.always_hangs:
        return True
    return any(not runner.passes(example) for example in examples.known if example.origin == "generated")
