"""Which of the roster's students a submission belongs to."""

import re
from collections.abc import Collection, Sequence

from reports.gradebook.class_list import Student as Student
from reports.gradebook.class_list import github_owners
from reports.gradebook.class_list import read_roster as read_roster
from reports.gradebook.sheet import key
from reports.gradebook.worksheet import letters

_SHORTEST_NUMBER = 5  # a shorter number in a file's name is more likely an assignment's


def students_of(
    roster: Sequence[Student],
    name: str,
    platform: str | None,
    people: Sequence[Sequence[str]],
    others: Collection[str] = (),
) -> list[Student]:
    """Return a submission's students, or none if that is in doubt. `people` are what a worksheet says of them.

    `others` are the names of the class's submissions.
    """
    if stated := [student for student in roster if key(name) in student.submissions]:
        return stated
    if people:
        found = [_person(roster, identifiers) for identifiers in people]
        return [student for student in found if student] if all(found) else []
    if not platform and (owners := github_owners(roster, name, others)):
        return owners
    label, _, number = key(name).rpartition("_") if platform else (key(name), "", "")
    if platform == "canvas" and any(student.canvas_id for student in roster):
        return [student for student in roster if student.canvas_id == number]
    numbers = {label, *(digits for digits in re.findall(r"\d+", label) if len(digits) >= _SHORTEST_NUMBER)}
    if numbered := [student for student in roster if key(student.number) in numbers]:
        return numbered
    student = _person(roster, [label])
    return [student] if student else []


def may_be_a_groups(name: str, label: str, students: Sequence[Student]) -> bool:
    """Say whether a Canvas upload may have more students than these. A group's has its name and one member's id.

    `label` is the name on this assignment's upload. The submission's `name` is that of its user's first.
    """
    if not label or len(students) != 1 or key(name) in students[0].submissions or not students[0].canvas_id:
        return False
    # Canvas writes the family name first, and a roster need not.
    return sorted(letters(label)) != sorted(letters(students[0].name))


def _person(roster: Sequence[Student], identifiers: Sequence[str]) -> Student | None:
    """The first identifier is a name, which counts only if no other is known and nobody shares it."""
    name, *exact = identifiers
    found = [student for student in roster if {key(student.number), *student.emails} & set(exact)]
    found = found or [student for student in roster if letters(name) and letters(student.name) == letters(name)]
    return found[0] if len(found) == 1 else None
