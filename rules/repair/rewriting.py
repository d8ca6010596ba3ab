"""Applies edits to a file.

libcst is given one statement at a time. So a fix costs the same in a file of any size, and works in Python 2, Cython
and notebooks wherever that statement is also valid Python 3.
"""

from collections import defaultdict

from reference_impls.common.text import Files
from rules.repair.edit import TOO_LARGE, Declined, Insert, Replace, Unfixable, Unsafe
from rules.source.module import Module
from rules.source.project import Project


def rewrite(project: Project, module: Module, *edits: Replace | Insert, risk: str = "") -> Files:
    """The module's file after the edits, by path. `risk` says in Korean how they could harm a working program."""
    from rules.repair.edit_check import require_exact
    from rules.repair.saving import saved

    try:
        data = saved(project.files[module.path], module, _changes(module, edits))
        require_exact(module, edits, project.files[module.path], data)
    except Unfixable as error:
        return Declined(str(error))
    except RecursionError:
        return Declined(TOO_LARGE)
    return Unsafe({module.path: data}, risk) if risk else {module.path: data}


def _changes(module: Module, edits: tuple[Replace | Insert, ...]) -> dict[range, list[str]]:
    """New lines for ranges of the module's lines, counted from 0."""
    from rules.repair.statement import edited, lines_of

    grouped: dict[range, list[Replace | Insert]] = defaultdict(list)
    for edit in edits:
        grouped[lines_of(module, edit.node)].append(edit)
    return {span: edited(module, span, group) for span, group in grouped.items()}
