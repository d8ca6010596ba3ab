"""Which of an assignment's functions a student has not begun."""

import ast
from collections.abc import Iterator

from auditor.course.model import Assignment
from auditor.lab.definitions import Statement, needed, statements_of
from auditor.runtimes.languages import runtime_of
from rules.handout import code_of
from rules.source.project import Project


def unattempted(assignment: Assignment, project: Project, entry: str) -> dict[str, int | None]:
    """Return each function that is as it was handed out, with its line, and each graded one that is missing."""
    starter = {path: data for path, data in assignment.staff.starter.items() if runtime_of(path) == "python"}
    if runtime_of(entry) != "python" or not (starter or assignment.functions):
        return {}
    given = {code_of(one.node) for path, data in starter.items() for one in statements_of(path, data) if one.node}
    statements = statements_of(entry, project.files[entry])
    if assignment.functions:
        return dict(_graded(statements, [function.name for function in assignment.functions], given))
    last = {one.node.name: one.node for one in statements if isinstance(one.node, ast.FunctionDef)}
    return {name: node.lineno for name, node in last.items() if code_of(node) in given and _is_stub(node)}


def _graded(statements: tuple[Statement, ...], names: list[str], given: set[str]) -> Iterator[tuple[str, int | None]]:
    """A function has been worked on if anything has that it needs, but for the functions with points of their own."""
    for name in names:
        own = [one for one in statements if name in one.binds]
        others = [one for one in statements if name in one.binds or one.binds.isdisjoint(names)]
        used = [one for one in needed(others, [name]) if not isinstance(one.node, ast.Import | ast.ImportFrom)]
        if not own and not any("*" in one.lines[0] for one in statements if isinstance(one.node, ast.ImportFrom)):
            yield name, None
        elif own and used and all(one.node and code_of(one.node) in given for one in (*own, *used)):
            yield name, own[-1].first_line


def _is_stub(function: ast.FunctionDef) -> bool:
    def does_nothing(statement: ast.stmt) -> bool:
        value = getattr(statement, "value", None)
        return isinstance(statement, ast.Pass | ast.Expr | ast.Return) and isinstance(value, ast.Constant | None)

    last = function.body[-1]
    gives_up = isinstance(last, ast.Raise) and "NotImplemented" in ast.unparse(last)
    return gives_up or all(map(does_nothing, function.body))
