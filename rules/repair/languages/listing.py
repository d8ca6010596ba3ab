"""Every edit that is offered for one file of C, C++ or Java."""

from collections import defaultdict
from dataclasses import replace

from rules.repair.catalogue.code import joined
from rules.repair.edits import Edit, Kind
from rules.repair.languages import expressions, guards, idioms, missing, printing, statements
from rules.repair.languages.variables import Program

_MAKERS = (*idioms.IDIOMS, *guards.IDIOMS, *expressions.CHANGES, *statements.CHANGES, *missing.CHANGES)
# By whether a kind is named: how often one mistake may be repeated, and how likely that is beside a single one.
_MOST_REPEATS = {True: 24, False: 4}
_TOGETHER = {True: 1.05, False: 0.5}


def edits_of(program: Program, outputs: printing.Outputs) -> list[Edit]:
    """Return the edits in a fixed order. Where two make the same change, the one that has a name stays."""
    made = [*printing.presentation(program, outputs), *(edit for maker in _MAKERS for edit in maker(program))]
    made = sorted((edit for edit in made if edit.splices), key=lambda edit: (not edit.kind.named, -edit.kind.prior))
    families: dict[tuple[str, Kind | None], list[Edit]] = defaultdict(list)
    for edit in made:
        members = families[edit.family, None if edit.kind in printing.KINDS else edit.kind]
        if edit.family and not any(map(edit.overlaps, members)):
            members.append(edit)
    for members in families.values():
        if len(members) > 1 and len(members) <= _MOST_REPEATS[members[0].kind.named]:
            together = joined(sorted(members, key=lambda edit: edit.lines))
            made.append(replace(together, kind=together.kind.times(_TOGETHER[together.kind.explains])))
    return list(dict.fromkeys(made))
