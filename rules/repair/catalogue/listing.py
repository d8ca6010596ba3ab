"""Every edit that the catalogue offers for one module."""

from collections import defaultdict
from dataclasses import replace

from rules.repair.catalogue import calls, expressions, guards, lists, numbers, recursion, statements, states
from rules.repair.catalogue.code import Code, Types, joined
from rules.repair.edits import Edit, Kind
from rules.source.module import Module

_MAKERS = (
    *numbers.IDIOMS,
    *guards.IDIOMS,
    *recursion.IDIOMS,
    *states.IDIOMS,
    *calls.IDIOMS,
    *lists.IDIOMS,
    *expressions.CHANGES,
    *statements.CHANGES,
)
_MOST_REPEATS = 6
_TOGETHER = {True: 0.9, False: 0.5}  # how likely a repeated edit is beside a single one, by whether it is named


def edits_of(module: Module, types: Types) -> list[Edit]:
    """Return the edits in a fixed order. Where two make the same change, the one that has a name stays."""
    code = Code(module, types)
    made = [edit for maker in _MAKERS for edit in maker(code)]
    edits = list(dict.fromkeys(sorted(made, key=lambda edit: (not edit.kind.named, -edit.kind.prior))))
    families: dict[tuple[Kind, str], list[Edit]] = defaultdict(list)
    for edit in edits:
        members = families[edit.kind, edit.family]
        if edit.family and not any(edit.overlaps(other) for other in members):
            members.append(edit)
    for (kind, _), members in families.items():
        if 1 < len(members) <= _MOST_REPEATS:
            together = joined(sorted(members, key=lambda edit: edit.lines))
            edits.append(replace(together, kind=replace(kind, prior=kind.prior * _TOGETHER[kind.named])))
    return edits
