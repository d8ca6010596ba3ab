"""Applies edits to a file.

libcst is given one statement at a time. So a fix costs the same in a file of any size, and works in Python 2, Cython
and notebooks wherever that statement is also valid Python 3.
"""

from reference_impls.common.text import Files
from rules.repair.edit import TOO_LARGE, Declined, Unfixable
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import Insert, Replace
from rules.source.walks import grouped


def rewrite(project: Project, module: Module, *edits: Replace | Insert) -> Files:
    """The module's file after the edits, by path."""
    from rules.repair.edit_check import require_exact
    from rules.repair.saving import saved
    from rules.repair.statement import edited, lines_of

    try:
        by_lines = grouped(edits, lambda edit: lines_of(module, edit.node))
        changes = {span: edited(module, span, group) for span, group in by_lines.items()}
        data = saved(project.files[module.path], module, changes)
        require_exact(module, edits, project.files[module.path], data)
    except Unfixable as error:
        return Declined(str(error))
    except RecursionError:
        return Declined(TOO_LARGE)
    return {module.path: data}
