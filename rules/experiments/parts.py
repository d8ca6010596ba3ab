"""An assignment whose parts fail and are mended one by one, as separate functions are."""

from dataclasses import replace

from reference_impls.common.composite import Composite
from rules.subject import Subject


def parts(subject: Subject) -> list[Subject]:
    """Return a subject for each part that has public cases and was attempted. Most tasks are one part."""
    task = subject.task
    if not isinstance(task, Composite):
        return [subject]
    found = []
    for name in dict.fromkeys(task.part_of(trial.case) for trial in subject.required):
        required = tuple(trial for trial in subject.required if task.part_of(trial.case) == name)
        slow = tuple(one for one in subject.slow if task.part_of(one.case) == name)
        if name not in subject.marking.unattempted:
            tiny = min(required, key=lambda trial: trial.case.size)
            found.append(replace(subject, part=name, required=required, tiny=tiny, slow=slow, _derived={}))
    return found
