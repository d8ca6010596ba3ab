"""Every edit that the catalogue offers for one module."""

from collections import defaultdict
from dataclasses import replace

from rules.repair.catalogue import (
    arrays,
    calls,
    conditions,
    constants,
    containers,
    guards,
    missing,
    names,
    numbers,
    operators,
    pairs,
    recursion,
    statements,
    states,
    terms,
)
from rules.repair.catalogue.code import Code, joined
from rules.repair.catalogue.reading import Types
from rules.repair.edits import Edit
from rules.source.module import Module

_IDIOMS = (numbers, guards, recursion, states, calls, containers, arrays)
_GENERAL = (operators, constants, terms, names, conditions, statements, missing, pairs)
_MOST_REPEATS = 6
_TOGETHER = {True: 0.9, False: 0.5}  # how likely a repeated edit is beside a single one, by whether it is named


def edits_of(module: Module, types: Types, samples: str = "") -> list[Edit]:
    """Return the edits in a fixed order. Where two make the same change, the one that has a name stays."""
    code = Code(module, types, samples)
    made = [edit for file in (*_IDIOMS, *_GENERAL) for maker in file.EDITS for edit in maker(code)]
    edits = list(dict.fromkeys(sorted(made, key=lambda edit: (not edit.kind.named, -edit.kind.prior))))
    families: dict[tuple[str, str], list[Edit]] = defaultdict(list)
    for edit in edits:
        members = families[edit.kind.reason, edit.family]
        if edit.family and len(members) <= _MOST_REPEATS and not any(edit.overlaps(other) for other in members):
            members.append(edit)
    for members in families.values():
        if 1 < len(members) <= _MOST_REPEATS:
            kind = members[-1].kind.times(_TOGETHER[members[0].kind.named])
            if code.allows(kind):
                edits.append(replace(joined(sorted(members, key=lambda edit: edit.lines)), kind=kind))
    return edits
