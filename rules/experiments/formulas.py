"""The task's formulas among the program's functions, recognised from the numbers that they return in one run."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from reference_impls.common.abilities import Call, Formula, FormulaError, Watchable
from rules.finding import Place
from rules.lab import Experiment, Run
from rules.subject import Subject


@dataclass(frozen=True)
class Recognised:
    """A function of the program, and what it computes."""

    path: str
    name: str
    formula: Formula
    run: Run


def recognised_formulas(subject: Subject) -> Sequence[Recognised]:
    """Return the functions that the task recognises. Call it through `subject.derived`."""
    task = subject.task
    if not isinstance(task, Watchable) or subject.language != "python" or not subject.tiny.produced:
        return []
    run = subject.lab.run(Experiment(task.watch_case(), instruments=("values",)), 3 * subject.small_limit)
    found = []
    for function in run.readings.get("values", ()):
        calls = [Call(tuple(c["arguments"]), c["value"], c["line"], c["variables"]) for c in function["calls"]]
        if formula := task.recognise(function["name"], calls):
            found.append(Recognised(function["path"], function["name"], formula, run))
    return found


def place_of(subject: Subject, path: str, error: FormulaError) -> Place:
    """Return the line that works out the wrong number: its variable's last assignment, or else the `return`."""
    line, module = error.call.line, subject.project.module(path)
    returns = [] if module is None else module.nodes(ast.Return)
    exit_node = next((node for node in returns if node.lineno <= line <= (node.end_lineno or 0)), None)
    if module is None or exit_node is None:
        return Place(path, line)
    name = error.variable or getattr(exit_node.value, "id", "")
    stores = [
        node.lineno
        for node in module.nodes(ast.Name)
        if node.id == name and isinstance(node.ctx, ast.Store) and node.lineno <= line
        if module.function_of(node) is module.function_of(exit_node)
    ]
    return module.place_of_line(max(stores, default=exit_node.lineno))
