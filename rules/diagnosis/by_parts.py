"""The diagnosis of a task whose parts fail and are mended one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from reference_impls.common.composite import Composite
from reference_impls.common.task import Files
from rules.experiments.parts import parts
from rules.repair.edits import Chain
from rules.repair.runner import Runner
from rules.subject import Subject


def failing_parts(subject: Subject, task: Composite) -> Iterator[Subject]:
    """Yield each part that fails a public case, with its own task and without the other parts' failures."""
    for part in parts(subject):
        if not all(trial.is_right for trial in part.required):
            own = set(part.ids_of(part.required))
            findings = {
                name: finding
                for name, finding in subject.findings.items()
                if finding.scope != "result" or not finding.observed or not own.isdisjoint(finding.observed)
            }
            yield replace(part, task=task.part(part.part), findings=findings)


def joined(subject: Subject, chains: Sequence[Chain]) -> Files:
    """Return the verified patches of several parts as one. If they cannot be joined, the first stands for them."""
    edits = tuple(dict.fromkeys(edit for chain in chains for edit in chain))
    if any(edit.files is not None for edit in edits) or any(a.overlaps(b) for a, b in combinations(edits, 2)):
        edits = chains[0]
    return Runner(parts(subject)[0]).patch(edits) if edits else {}
